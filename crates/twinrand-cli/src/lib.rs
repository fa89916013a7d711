//! The insides of the `twinrand` binary that the Python package and the test suite share. This is not a stable API.
#![doc(hidden)]
#![allow(missing_docs)]

pub mod cases;
mod check;
pub mod command;
mod generate;
mod info;
pub mod tensors;

use twinrand::request::Argument;

/// What a family's `Request::from_arguments` takes.
pub type Arguments<'a> = Vec<(&'static str, Argument<'a>)>;
