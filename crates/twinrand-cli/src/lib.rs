//! The insides of the `twinrand` binary that the test suite shares. This is not a stable API.
#![doc(hidden)]
#![allow(missing_docs)]

#[macro_use]
mod dtype;

pub mod cases;
