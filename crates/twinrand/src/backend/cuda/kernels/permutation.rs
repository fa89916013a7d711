use twinrand_core::plan::Each;
use twinrand_core::plan::sort::permutation::{BreakTies, DrawKeys};
use twinrand_core::plan::sort::rows::{GatherRows, Invert, Wide};
use twinrand_core::plan::torch::multinomial::Winners;
use twinrand_core::plan::torch::shortlist::CheckLists;
use twinrand_core::plan::torch::ties::FewWinners;
use twinrand_core::plan::weights::CheckWeights;

family!("permutation");

kernel!("permutation_draw_keys", Each<DrawKeys>);
kernel!("permutation_break_ties", Each<BreakTies>);
kernel!("permutation_invert", Each<Invert>);
kernel!("permutation_gather_1", Each<GatherRows<u8>>);
kernel!("permutation_gather_2", Each<GatherRows<u16>>);
kernel!("permutation_gather_4", Each<GatherRows<u32>>);
kernel!("permutation_gather_16", Each<GatherRows<Wide>>);
kernel!("permutation_check_weights", Each<CheckWeights>);
kernel!("permutation_check_lists", Each<CheckLists>);
kernel!("permutation_winners", Each<Winners>);
kernel!("permutation_few_winners", Each<FewWinners>);
