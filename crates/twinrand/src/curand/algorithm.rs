//! What every kind of generator does.

use std::fmt::Debug;

use super::dialect::Dialect;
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
                return Error::Parameter {
                    name: "the ordering",
                    expected: "one that the generator has",
                    value: format!("{ordering}, which {generator} lacks"),
                };
            }
            Self::Restart(_) | Self::Seed(_) => "seed",
            Self::Offset(_) => "offset",
            Self::Dimensions(_) => "dimensions",
            Self::Initialize => "state to initialise",
        };
        Error::Unsupported {
            generator: generator.to_string(),
            what,
        }
    }
}

/// A generator's state and rules. All its calls are in one workspace. A method that fails leaves the stream where it was.
pub(super) trait Algorithm: Debug + Send + Sync {
    fn kind(&self) -> Kind;

    fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()>;

    fn change(&mut self, call: &mut Call, change: Change) -> Result<()>;

    /// Comes before each fill of the stand-in, for where that library's stream goes on in a way of its own.
    fn follow(&mut self, _: Dialect) {}

    fn save(&self, workspace: &Workspace) -> Result<Saved>;

    /// Sets up on the device, now, what fills would set up when they needed it.
    fn set_up(&mut self, call: &mut Call) -> Result<()>;

    /// Readies the next fill to be captured in a graph as cuRAND's is. A replay keeps what the host decided,
    /// such as the first lane, and moves on what is in the device's memory, as later fills then find.
    fn prepare_for_graph(&mut self, call: &mut Call) -> Result<()>;

    /// Moves the position into the device's memory.
    fn make_capturable(&mut self, _: &mut Call) -> Result<()> {
        Err(Error::Unsupported {
            generator: self.kind().to_string(),
            what: "form that a CUDA graph can capture",
        })
    }

    fn is_capturable(&self) -> bool {
        false
    }
}

/// The first and the last of the next `len` words.
#[cfg(test)]
pub(super) fn fill_ends(
    stream: &mut dyn Algorithm,
    workspace: &mut Workspace,
    len: usize,
) -> [u32; 2] {
    let (mut out, mut call) = (vec![0u32; len], workspace.call());
    let target = call.target(crate::AnyView::new(&mut out)).unwrap();
    stream.fill(&mut call, Recipe::Bits, target).unwrap();
    [out[0], out[len - 1]]
}
