//! A generator's position, apart from any back end.

use twinrand_core::engine::{Mrg32k3a, Xorwow};

use super::Kind;
use super::algorithm::Algorithm;
use super::lanes::{LaneState, LaneStream};
use super::philox::{PhiloxState, PhiloxStream};
use super::settings::Settings;
use super::sobol::SobolState;
use super::twister::{TwisterState, TwisterStream};
use super::twister_lanes::{Mt19937, Mtgp32};
use crate::Result;
use crate::state::{Format, family};

/// Everything that decides a [`Generator`](super::Generator)'s next bytes.
///
/// It belongs to no back end, so a run can stop on one and go on on the other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    pub(super) format: Format<{ family::CURAND }>,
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
    Mtgp32(TwisterState),
    Mt19937(TwisterState),
    Sobol(SobolState),
}

impl Saved {
    /// A generator as `curandCreateGenerator` leaves it, but for the seed of those that have one.
    pub fn new(kind: Kind, seed: u64) -> Self {
        match kind {
            Kind::Philox => Self::Philox(PhiloxState::new(seed)),
            Kind::Xorwow => Self::Xorwow(LaneState::new(kind, Settings::new(seed))),
            Kind::Mrg32k3a => Self::Mrg32k3a(LaneState::new(kind, Settings::new(seed))),
            Kind::Mtgp32 => Self::Mtgp32(TwisterState::new(seed)),
            Kind::Mt19937 => Self::Mt19937(TwisterState::new(seed)),
            _ => Self::Sobol(SobolState::new(kind, seed)),
        }
    }

    /// The stream at this position, which is checked first: it may have come from a file.
    pub fn resume(self) -> Result<Box<dyn Algorithm>> {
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
            Self::Mtgp32(state) => Box::new(TwisterStream::<Mtgp32>::new(state)?),
            Self::Mt19937(state) => Box::new(TwisterStream::<Mt19937>::new(state)?),
            Self::Sobol(state) => state.resume()?,
        })
    }
}
