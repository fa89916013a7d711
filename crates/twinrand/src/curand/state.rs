//! A generator's position, apart from any back end.

use twinrand_core::engine::{Mrg32k3a, Xorwow};

use super::Kind;
use super::lanes::{LaneState, LaneStream};
use super::philox::{PhiloxState, PhiloxStream};
use super::settings::Settings;
use super::stream::Stream;
use crate::Result;
use crate::format::Format;

/// Everything that decides a [`Generator`](super::Generator)'s next bytes.
///
/// It belongs to no back end, so a run can stop on one and go on on the other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct State {
    pub(super) format: Format,
    pub(super) generator: Saved,
}

/// New variants go last: some formats store a variant's index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(super) enum Saved {
    Philox(PhiloxState),
    Xorwow(LaneState),
    Mrg32k3a(LaneState),
}

impl Saved {
    /// A generator as `curandCreateGenerator` leaves it, but for the seed of those that have one.
    pub fn new(kind: Kind, seed: u64) -> Self {
        match kind {
            Kind::Philox => Self::Philox(PhiloxState::new(seed)),
            Kind::Xorwow => Self::Xorwow(LaneState::new(kind, Settings::new(seed))),
            Kind::Mrg32k3a => Self::Mrg32k3a(LaneState::new(kind, Settings::new(seed))),
        }
    }

    /// The stream at this position, which is checked first: it may have come from a file.
    pub fn resume(self) -> Result<Box<dyn Stream>> {
        Ok(match self {
            Self::Philox(state) => {
                state.check()?;
                Box::new(PhiloxStream::from(state))
            }
            Self::Xorwow(state) => {
                state.check(Kind::Xorwow)?;
                Box::new(LaneStream::<Xorwow>::new(Kind::Xorwow, state))
            }
            Self::Mrg32k3a(state) => {
                state.check(Kind::Mrg32k3a)?;
                Box::new(LaneStream::<Mrg32k3a>::new(Kind::Mrg32k3a, state))
            }
        })
    }
}
