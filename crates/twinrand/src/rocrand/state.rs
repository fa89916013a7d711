//! Which engine a generator has, and its saved state.

use std::fmt;
use std::str::FromStr;

use crate::curand::lanes::LaneState;
use crate::state::{Format, family};
use crate::{Error, Result};

/// One of rocRAND's engines. It parses from `philox` or `xorwow`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Philox4x32-10.
    Philox,
    /// XORWOW.
    #[default]
    Xorwow,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Philox => "philox",
            Self::Xorwow => "xorwow",
        })
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |kind: &Self| kind.to_string().eq_ignore_ascii_case(name);
        let kind = [Self::Philox, Self::Xorwow].into_iter().find(is_named);
        kind.ok_or_else(|| Error::Parameter {
            name: "rocRAND's generator",
            expected: "`philox` or `xorwow`",
            value: format!("{name:?}"),
        })
    }
}

/// Everything that decides a [`Generator`](super::Generator)'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    pub(super) format: Format<{ family::ROCRAND }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) offset: u64,
    pub(super) position: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(super) enum Position {
    Philox(NextWord),
    Xorwow(LaneState),
}

/// A place in Philox's subsequence 0, which has 2^66 words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct NextWord {
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub block: u64,
    pub phase: u32,
}

impl NextWord {
    pub const FIRST: Self = Self { block: 0, phase: 0 };

    pub fn after(self, words: u64) -> Self {
        let within = u64::from(self.phase) + words % 4;
        Self {
            block: self.block.wrapping_add(words / 4 + within / 4),
            phase: (within % 4) as u32,
        }
    }
}
