//! `libtwinrand_curand.so`: the C functions of libcurand 10, over twinrand.
//!
//! It is for C callers, and `docs/libcurand.md` is its manual. From Rust, use `twinrand::curand`.

mod distribution;
mod fork;
mod functions;
mod generator;
mod replaced;
mod status;
mod tables;
mod types;
