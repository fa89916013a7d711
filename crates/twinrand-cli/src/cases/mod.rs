//! Case files: short programs for one generator, with the bytes that the original system gave.
//! `docs/cases.md` has the format.

mod apis;
mod case;
mod file;
mod json;
mod outputs;
mod verify;

pub use case::Case;
pub use file::{CaseError, CaseFile};
pub use outputs::{Outcome, Outputs};
pub use verify::{Finding, Recording, Tally};

use anyhow::Result;
use serde::de::DeserializeOwned;
use twinrand::Backend;

use json::Object;

/// The state of one case of some `api`.
trait Api<B: Backend>: Sized {
    type Setup: DeserializeOwned;
    type Call: Operation;

    fn start(backend: &B, setup: &Self::Setup) -> Result<Self>;

    /// Returns the outcome of a call that has an output.
    fn call(&mut self, call: &Self::Call, outputs: &Outputs<B>) -> Result<Option<Outcome>>;
}

/// A call as its `api` understands it.
trait Operation: Sized {
    /// Refuses an argument that the op does not take. An unknown op is read, and fails when it is run.
    fn read(op: &str, arguments: Object) -> Result<Self>;
}

/// An enum with a variant for each op, and a `#[serde(other)]` one.
impl<T: DeserializeOwned> Operation for T {
    fn read(op: &str, arguments: Object) -> Result<Self> {
        arguments.into_variant(op)
    }
}

/// Runs a case's calls as they are asked for.
type Steps<'a> = Box<dyn Iterator<Item = Result<Option<Outcome>>> + 'a>;
