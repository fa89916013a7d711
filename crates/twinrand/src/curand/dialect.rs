//! How the values of one libcurand differ from those of 10.4.0's GPU generators.

use twinrand_core::transform::host::Spread;

use super::Kind;
use super::recipe::{Moments, Recipe};
use crate::DType;

/// From this version on, Philox moves on rightly within a group of four values.
const MENDED_PHILOX: i32 = 10_304;
/// The first cuRAND that CUDA 13 built, as `curandGetVersion` numbers it.
const OF_CUDA_13: i32 = 10_400;
/// From this version on, MTGP32's doubles and scrambled Sobol's offset have all their bits on the host too.
const MENDED_HOST: i32 = 10_405;

/// Whose values a generator gives.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// What that library's `curandGetVersion` gives.
    pub version: i32,
    /// Whether they are those of its host generators.
    pub of_host: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            version: OF_CUDA_13,
            of_host: false,
        }
    }
}

impl Dialect {
    /// This library's form of a recipe.
    pub(super) fn recipe(self, recipe: Recipe, kind: Kind, dtype: DType) -> Recipe {
        let spread = |Moments { mean, std }, is_log_normal| Spread {
            mean,
            std,
            is_log_normal,
        };
        if self.of_host {
            let widens = kind == Kind::Mtgp32 && dtype == DType::F64 && self.version < MENDED_HOST;
            return match recipe {
                Recipe::Normal(moments) if widens => Recipe::WidenedOnHost(spread(moments, false)),
                Recipe::Normal(moments) => Recipe::OnHost(spread(moments, false)),
                Recipe::LogNormal(moments) => Recipe::OnHost(spread(moments, true)),
                Recipe::RoundedNormal(rate) => Recipe::RoundedOnHost(rate),
                _ => recipe,
            };
        }
        let makes_pairs = matches!(kind, Kind::Philox | Kind::Xorwow | Kind::Mrg32k3a);
        match recipe {
            _ if self.version >= OF_CUDA_13 || makes_pairs => recipe,
            Recipe::Normal(moments) if dtype == DType::F32 => Recipe::NormalOfCuda12(moments),
            Recipe::LogNormal(moments) if dtype == DType::F32 => Recipe::LogNormalOfCuda12(moments),
            Recipe::RoundedNormal(rate) => Recipe::RoundedOfCuda12(rate),
            _ => recipe,
        }
    }

    pub(super) fn has_faulty_philox(self) -> bool {
        self.version < MENDED_PHILOX
    }

    /// Whether it reads only 32 bits of this generator's offset.
    pub(super) fn cuts_offset(self, kind: Kind) -> bool {
        self.of_host && kind == Kind::ScrambledSobol64 && self.version < MENDED_HOST
    }
}
