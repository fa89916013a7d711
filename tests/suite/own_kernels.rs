//! The kernels of `tests/kernels`, launched through cust as a user would launch theirs.

#[path = "../kernels/src/shared.rs"]
mod shared;

use cust::prelude::*;
use twinrand::{Backend, Cuda};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(
        suite.on_gpu,
        Nothing,
        [
            the_model_equals_each_instruction_on_all_inputs,
            rand_core_keeps_within_array_boundaries
        ]
    );
}

/// One word from each of `threads` threads.
fn run(gpu: &Cuda, kernel: &str, threads: u32, argument: u32) -> Vec<u32> {
    // Makes the context current on this thread.
    let _current = Cuda::new(0).unwrap();
    let module = Module::from_ptx(include_str!("../ptx/tests.ptx"), &[]).unwrap();
    let (function, out) = (
        module.get_function(format!("tests_{kernel}")).unwrap(),
        gpu.zeros(threads as usize).unwrap(),
    );
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    // SAFETY: every test kernel takes these arguments, and writes one word a thread.
    unsafe {
        cust::launch!(function<<<threads / 64, 64, 0, stream>>>(argument, out.address())).unwrap()
    };
    stream.synchronize().unwrap();
    gpu.download(&out).unwrap()
}

fn the_model_equals_each_instruction_on_all_inputs(gpu: Cuda) {
    let instructions = [
        "sin",
        "cos",
        "sin_cos",
        "lg2",
        "lg2_ftz",
        "ex2",
        "ex2_ftz",
        "rcp_ftz",
        "rsqrt_ftz",
        "div",
        "rcp_f64",
        "rsqrt_f64",
    ];
    for instruction in instructions {
        let agreeing: u64 = run(&gpu, instruction, 1 << 20, 1 << 12)
            .into_iter()
            .map(u64::from)
            .sum();
        assert_eq!(agreeing, 1 << 32, "{instruction}");
    }
}

fn rand_core_keeps_within_array_boundaries(gpu: Cuda) {
    let on_cpu: Vec<_> = (0..64)
        .map(|thread| shared::user_code(thread, 10_000))
        .collect();
    assert_eq!(run(&gpu, "user_code", 64, 10_000), on_cpu);
}
