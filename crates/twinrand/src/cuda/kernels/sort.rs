use twinrand_core::plan::sort::{Deal, MergeRuns, SortBuckets, SortRuns, SumBuckets};

family!("sort");

kernel!("sort_deal", Deal);
kernel!("sort_sum_buckets", SumBuckets);
kernel!("sort_buckets", SortBuckets);
kernel!("sort_runs", SortRuns);
kernel!("sort_merge_runs", MergeRuns);
