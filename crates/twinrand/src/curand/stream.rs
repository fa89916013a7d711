//! What every kind of generator does.

use std::fmt::Debug;

use super::recipe::Recipe;
use super::state::Saved;
use super::{Kind, Ordering};
use crate::memory::{Call, Target, Workspace};
use crate::{Error, Result};

/// One of cuRAND's setters.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    /// A new seed, and back to the start.
    Restart(u64),
    /// `curandSetPseudoRandomGeneratorSeed`.
    Seed(u64),
    Offset(u64),
    Ordering(Ordering),
    Dimensions(u32),
    /// `curandGenerateSeeds`.
    Initialize,
}

impl Change {
    /// The error of a generator that has no such setting.
    pub fn refused_by(self, generator: Kind) -> Error {
        let what = match self {
            Self::Ordering(Ordering::Dynamic) => return Error::DynamicOrdering,
            Self::Ordering(ordering) => {
                return Error::Ordering {
                    generator,
                    ordering,
                };
            }
            Self::Restart(_) | Self::Seed(_) => "seed",
            Self::Offset(_) => "offset",
            Self::Dimensions(_) => "dimensions",
            Self::Initialize => "state to initialise",
        };
        Error::Unsupported { generator, what }
    }
}

/// A generator's state and rules. All its calls are in one workspace. A method that fails leaves the stream where it was.
pub(super) trait Stream: Debug + Send + Sync {
    fn kind(&self) -> Kind;

    fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()>;

    fn change(&mut self, call: &mut Call, change: Change) -> Result<()>;

    fn save(&self, workspace: &Workspace) -> Result<Saved>;

    /// Moves the position into the device's memory.
    fn make_capturable(&mut self, _: &mut Call) -> Result<()> {
        Err(Error::Unsupported {
            generator: self.kind(),
            what: "form that a CUDA graph can capture",
        })
    }

    fn is_capturable(&self) -> bool {
        false
    }
}
