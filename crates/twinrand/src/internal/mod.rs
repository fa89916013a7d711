//! What the binding crates need, and users do not. None of it is promised.
#![allow(missing_docs)]

pub mod drop_in;
pub mod probe;
