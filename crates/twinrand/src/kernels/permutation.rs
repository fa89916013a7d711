use twinrand_core::layout::Each;
use twinrand_core::layout::permutation::{BreakTies, DrawKeys};
use twinrand_core::layout::race::{CheckWeights, Score, Winners};
use twinrand_core::layout::rows::{GatherRows, Invert, Wide};

family!("permutation");

kernel!("permutation_draw_keys", Each<DrawKeys>);
kernel!("permutation_break_ties", Each<BreakTies>);
kernel!("permutation_invert", Each<Invert>);
kernel!("permutation_gather_1", Each<GatherRows<u8>>);
kernel!("permutation_gather_2", Each<GatherRows<u16>>);
kernel!("permutation_gather_4", Each<GatherRows<u32>>);
kernel!("permutation_gather_16", Each<GatherRows<Wide>>);
kernel!("permutation_check_weights", Each<CheckWeights>);
kernel!("permutation_score", Each<Score>);
kernel!("permutation_winners", Each<Winners>);
