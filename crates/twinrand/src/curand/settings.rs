//! cuRAND's setters on Philox, XORWOW and MRG32k3a.

use super::algorithm::Change;
use super::{Kind, Ordering};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct Settings {
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub seed: u64,
    /// Where the lanes start when they are next set up. Each unit of output adds 1.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub offset: u64,
    pub ordering: Ordering,
}

impl Settings {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            offset: 0,
            ordering: Ordering::Default,
        }
    }

    /// Checks settings that were loaded.
    pub fn check(&self, kind: Kind) -> Result<()> {
        if has_ordering(kind, self.ordering) {
            Ok(())
        } else {
            Err(Error::DamagedState("the generator has no such ordering"))
        }
    }

    /// Applies a setter, and says whether the lanes must be set up again. Setting the seed or the
    /// ordering to the value that it has does nothing.
    pub fn apply(&mut self, kind: Kind, change: Change) -> Result<bool> {
        let before = *self;
        match change {
            Change::Restart(seed) => (self.seed, self.offset) = (seed, 0),
            Change::Seed(seed) => self.seed = seed,
            Change::Offset(offset) => self.offset = offset,
            Change::Ordering(ordering) if has_ordering(kind, ordering) => self.ordering = ordering,
            Change::Initialize => {}
            _ => return Err(change.refused_by(kind)),
        }
        Ok(*self != before || !matches!(change, Change::Seed(_) | Change::Ordering(_)))
    }
}

pub(super) fn has_ordering(kind: Kind, ordering: Ordering) -> bool {
    match ordering {
        Ordering::Default | Ordering::Best | Ordering::Legacy => true,
        Ordering::Seeded => kind == Kind::Xorwow,
        Ordering::Dynamic | Ordering::Interleaved => false,
    }
}
