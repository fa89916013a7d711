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
pub fn filled<T: Element>(
    backend: &impl Backend,
    n: usize,
    misalignment: usize,
    call: impl FnOnce(&mut View<T>) -> twinrand::Result<()>,
) -> Vec<T> {
    const GUARD_BYTES: usize = 64;
    const UNWRITTEN: u8 = 0xA5;

    let guard = GUARD_BYTES / size_of::<T>();
    let output = guard + misalignment..guard + misalignment + n;
    let unwritten: T = bytemuck::pod_read_unaligned(&[UNWRITTEN; 8][..size_of::<T>()]);
    let mut buffer = backend
        .upload(&vec![unwritten; output.end + guard])
        .unwrap();
    call(&mut buffer.view(output.clone()).unwrap()).unwrap();

    let mut values = backend.download(&buffer).unwrap();
    let mut guards = values.split_off(output.end);
    guards.extend(values.drain(..output.start));
    let guards: &[u8] = bytemuck::cast_slice(&guards);
    assert!(
        guards.iter().all(|&byte| byte == UNWRITTEN),
        "the call wrote outside its output"
    );
    values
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
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }
    pages! {
        cutlass: "docs/cutlass.md",
        dgl: "docs/dgl.md",
        fog: "docs/fog.md",
        interop: "docs/interop.md",
        megengine: "docs/megengine.md",
        paddle: "docs/paddle.md",
        porting: "docs/porting.md",
        rocrand: "docs/rocrand.md",
        shards: "docs/shards.md",
        sobol: "docs/sobol.md",
        start: "docs/start.md",
        torch: "docs/torch.md",
        torch_releases: "docs/torch-releases.md",
        readme: "README.md",
        library: "crates/twinrand/README.md",
        core: "crates/twinrand-core/README.md",
        kernel: "crates/twinrand-kernel/README.md",
        released: "tests/release/manual.md",
    }
}
