//! What the suite's tests and the benchmark share.
#![allow(missing_docs)]

pub mod graph;
pub mod harness;
pub mod libcurand;
pub mod permutation;

use std::fmt::Debug;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use twinrand::{Backend, Element, View};
use twinrand_cli::cases::Outputs;

/// Runs `test` on `cases` inputs, the same ones in every run. A panic is a failure.
/// `TWINRAND_MOST_CASES` lowers the number, for a run under a sanitizer.
pub fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let most = std::env::var("TWINRAND_MOST_CASES").map_or(cases, |most| most.parse().unwrap());
    let config = Config {
        cases: cases.min(most),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&inputs, |input| {
        test(input);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
}

/// The values that `call` writes to `n` elements, which start `misalignment` elements past a 16-byte
/// boundary. It must succeed, and leave the guard bytes around them alone.
#[track_caller]
pub fn filled<B: Backend, T: Element>(
    backend: &B,
    n: usize,
    misalignment: usize,
    call: impl FnOnce(&mut View<B, T>) -> twinrand::Result<()>,
) -> Vec<T> {
    Outputs {
        backend: backend.clone(),
        misalignment,
    }
    .values(n as u64, call)
    .unwrap()
}

/// Compares bits, and names the first element that differs.
#[track_caller]
pub fn assert_same_bits<T: Element>(found: &[T], expected: &[T], context: impl Debug) {
    assert_eq!(found.len(), expected.len(), "{context:?}: lengths");
    if bytemuck::cast_slice::<T, u8>(found) != bytemuck::cast_slice::<T, u8>(expected) {
        let differs =
            |i: &usize| bytemuck::bytes_of(&found[*i]) != bytemuck::bytes_of(&expected[*i]);
        let i = (0..found.len())
            .find(differs)
            .expect("some element differs");
        panic!(
            "{context:?}: element {i} of {} is {:?}, not {:?}",
            found.len(),
            found[i],
            expected[i]
        );
    }
}

/// The manual's Rust examples run as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
            mod $page {}
        )*};
    }
    pages!(cutlass dgl fog interop megengine paddle sobol torch);

    #[doc = include_str!("../../README.md")]
    mod readme {}
}
