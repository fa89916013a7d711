//! Case files: short programs for one generator, with the bytes that the original system gave.
//! `docs/cases.md` has the format.

mod apis;
mod file;
mod outputs;
mod verify;

pub use file::{CaseError, read};
pub use outputs::{Outcome, Outputs};
pub use verify::{Finding, Recording, Tally};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;
use twinrand::Backend;

/// The state of one case of some `api`.
trait Api<B: Backend>: Sized {
    type Setup: DeserializeOwned + 'static;
    /// An enum tagged by `op`, whose `#[serde(other)]` variant makes [`call`](Self::call) fail.
    type Call: DeserializeOwned + 'static;

    fn start(backend: &B, setup: &Self::Setup) -> Result<Self>;

    /// Returns the outcome of a call that has an output.
    fn call(&mut self, call: &Self::Call, outputs: &Outputs<B>) -> Result<Option<Outcome>>;
}

/// Runs a case's calls as they are asked for.
type Steps<'a> = Box<dyn Iterator<Item = Result<Option<Outcome>>> + 'a>;
type Program<B> = Box<dyn for<'a> Fn(&'a Outputs<B>) -> Result<Steps<'a>>>;

/// A case that has been checked, ready to run on back end `B`.
pub struct Case<B> {
    pub id: String,
    line: usize,
    /// Each call's `expect`, unread.
    expectations: Vec<Option<Value>>,
    program: Program<B>,
}

impl<B: Backend> Case<B> {
    /// The index and the outcome of each call that has an output. A call that cannot run is the last.
    pub fn run<'a>(
        &self,
        outputs: &'a Outputs<B>,
    ) -> impl Iterator<Item = (usize, Result<Outcome>)> + 'a {
        let steps =
            (self.program)(outputs).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
        let mut steps = Some(
            steps
                .enumerate()
                .filter_map(|(index, step)| Some((index, step.transpose()?))),
        );
        std::iter::from_fn(move || {
            let step = steps.as_mut()?.next()?;
            steps.take_if(|_| step.1.is_err());
            Some(step)
        })
    }
}
