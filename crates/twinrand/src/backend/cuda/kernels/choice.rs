use twinrand_core::plan::Each;
use twinrand_core::plan::dgl::{
    LastSwaps, RaceTimes, SumLevel, SwapResults, SwapTargets, TreePicks, UniformPicks, Winners,
};

family!("choice");

kernel!("choice_uniform_picks", Each<UniformPicks>);
kernel!("choice_swap_targets", Each<SwapTargets>);
kernel!("choice_last_swaps", Each<LastSwaps>);
kernel!("choice_swap_results", Each<SwapResults>);
kernel!("choice_sum_level", Each<SumLevel>);
kernel!("choice_tree_picks", Each<TreePicks>);
kernel!("choice_race_times", Each<RaceTimes>);
kernel!("choice_winners", Each<Winners>);
