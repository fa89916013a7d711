//! The plans and transforms of PyTorch's operators.

pub mod attention;
pub mod bar;
pub mod bernoulli;
pub mod binomial;
mod bracket;
pub mod compiled;
pub mod dirichlet;
pub mod distributions;
pub mod dropout;
pub mod integers;
pub mod multinomial;
pub mod noise;
pub mod normal;
#[cfg(target_has_atomic = "64")]
pub mod race;
pub mod recurrent;
pub mod replacement;
pub mod row_scan;
pub mod row_sums;
pub mod shortlist;
pub mod ties;
pub mod tile_scan;
pub mod truncated;
