//! A program written against the last release. If it stops compiling, so has some user's.
//!
//! Each line of `api.rs` uses one public item just as that release declared it. `SHA256SUMS`
//! keeps the file from being edited.
#![allow(warnings, clippy::all)]

include!("api.rs");
