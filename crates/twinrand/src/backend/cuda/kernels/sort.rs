use twinrand_core::plan::sort::{
    CountLevels, Deal, DealGroups, MergeRuns, SortBuckets, SortRuns, SumBuckets, SumLevels,
};

family!("sort");

kernel!("sort_count_levels", CountLevels);
kernel!("sort_sum_levels", SumLevels);
kernel!("sort_deal", Deal);
kernel!("sort_deal_groups", DealGroups);
kernel!("sort_sum_buckets", SumBuckets);
kernel!("sort_buckets", SortBuckets);
kernel!("sort_runs", SortRuns);
kernel!("sort_merge_runs", MergeRuns);
