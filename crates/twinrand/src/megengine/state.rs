//! An operator's position, apart from any back end.

use crate::state::{Format, family};
use crate::{Error, curand};

/// Everything that decides one operator's next bytes. It belongs to no back end, but only an operator
/// of the same type resumes from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::MEGENGINE }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) seed: u64,
    pub(super) operator: Position,
}

/// New variants go last: some formats store a variant's index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(super) enum Position {
    Uniform(curand::State),
    Gaussian(curand::State),
    Gamma {
        #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
        offset: u64,
    },
    Beta {
        #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
        offset: u64,
    },
    Poisson {
        #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
        offset: u64,
    },
    Permutation {
        #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
        offset: u64,
    },
    Shuffle {
        #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
        offset: u64,
    },
}

impl State {
    pub(super) fn new(seed: u64, operator: Position) -> Self {
        Self {
            format: Format,
            seed,
            operator,
        }
    }
}

pub(super) const ANOTHER_OPERATOR: Error = Error::DamagedState("it was saved by another operator");
