//! Case files: short programs for one generator, with the bytes that the original system gave.
//! `docs/cases.md` has the format.

mod apis;
mod case;
mod file;
mod fill;
mod json;
mod outputs;
mod verify;

pub use case::Case;
pub use file::{CaseError, CaseFile};
pub use outputs::Outcome;
pub use verify::{Finding, Recording, Tally};
