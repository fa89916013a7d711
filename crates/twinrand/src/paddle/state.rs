//! The generator's saved state.

use super::Release;
use crate::Card;
use crate::state::{Format, family};

/// Everything that decides a [`Generator`](super::Generator)'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct State {
    pub(super) format: Format<{ family::PADDLE }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) offset: u64,
    pub(super) card: Card,
    pub(super) release: Release,
}

/// Formats 1 and 2 have no release, and stand for that of 2022.
#[cfg(feature = "serde")]
mod saved {
    use serde::{Deserialize, Deserializer};

    use super::{Card, Format, Release, State, family};
    use crate::state::{Grown, read_grown};

    #[derive(Deserialize)]
    #[serde(remote = "State", deny_unknown_fields)]
    struct Named {
        format: Format<{ family::PADDLE }>,
        #[serde(with = "crate::state::exact")]
        seed: u64,
        #[serde(with = "crate::state::exact")]
        offset: u64,
        card: Card,
        #[serde(default)]
        release: Release,
    }

    impl Grown<{ family::PADDLE }> for State {
        const FIELDS: &[&str] = &["format", "seed", "offset", "card", "release"];

        fn fields_in(version: u32) -> usize {
            if version < 3 { 4 } else { 5 }
        }

        fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Named::deserialize(deserializer)
        }
    }

    impl<'de> Deserialize<'de> for State {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            read_grown(deserializer)
        }
    }
}
