//! The CUDA generator's saved state.

use super::Release;
use crate::Card;
use crate::format::{Format, family};

/// Everything that decides a [`Generator`](super::Generator)'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct State {
    pub(super) format: Format<{ family::TORCH }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    pub(super) seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    pub(super) offset: u64,
    pub(super) card: Card,
    pub(super) release: Release,
}

/// Format 1 has no release, and stands for the default one.
#[cfg(feature = "serde")]
mod saved {
    use std::fmt;

    use serde::de::value::MapAccessDeserializer;
    use serde::de::{Error, MapAccess, SeqAccess, Visitor};
    use serde::{Deserialize, Deserializer};

    use super::{Card, Format, Release, State, family};
    use crate::format::{Exact, Version};

    #[derive(Deserialize)]
    #[serde(remote = "State", deny_unknown_fields)]
    struct Named {
        format: Format<{ family::TORCH }>,
        #[serde(with = "crate::format::exact")]
        seed: u64,
        #[serde(with = "crate::format::exact")]
        offset: u64,
        card: Card,
        #[serde(default)]
        release: Release,
    }

    impl<'de> Deserialize<'de> for State {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let fields = &["format", "seed", "offset", "card", "release"];
            deserializer.deserialize_struct("State", fields, StateVisitor)
        }
    }

    /// A format that stores no field names cannot say that the release is absent, so the version does.
    struct StateVisitor;

    impl<'de> Visitor<'de> for StateVisitor {
        type Value = State;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("the state of a torch generator")
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<State, A::Error> {
            Named::deserialize(MapAccessDeserializer::new(fields))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<State, A::Error> {
            let missing = A::Error::missing_field;
            let version: Version<{ family::TORCH }> =
                fields.next_element()?.ok_or_else(|| missing("format"))?;
            let Exact(seed) = fields.next_element()?.ok_or_else(|| missing("seed"))?;
            let Exact(offset) = fields.next_element()?.ok_or_else(|| missing("offset"))?;
            Ok(State {
                format: Format,
                seed,
                offset,
                card: fields.next_element()?.ok_or_else(|| missing("card"))?,
                release: match version {
                    Version(1) => Release::V2_11,
                    _ => fields.next_element()?.ok_or_else(|| missing("release"))?,
                },
            })
        }
    }
}
