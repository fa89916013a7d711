//! Generators on a GPU whose memory has run out.

use twinrand::curand::{Generator, Kind};
use twinrand::dgl::{ParallelGenerator, Replacement};
use twinrand::{Backend, Buffer, Card, Cpu, Cuda, Error, megengine, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, register};

const LEN: usize = 100_000;

pub fn register(suite: &mut Suite) {
    register!(
        suite.alone_on_gpu,
        Time,
        [a_generator_outlives_running_out_of_memory]
    );
}

/// All the memory that is left.
fn hoard(gpu: &Cuda) -> Vec<Buffer<u8>> {
    let while_there_is_room =
        |bits: u32| std::iter::from_fn(move || gpu.zeros(1usize << bits).ok());
    (0..40).rev().flat_map(while_there_is_room).collect()
}

fn a_generator_outlives_running_out_of_memory(gpu: Cuda) {
    macro_rules! outlives {
        ($type:ty, $new:expr, |$rng:ident, $out:ident| $call:expr) => {{
            let (mut $rng, $out) = ($new(gpu.clone()), &mut gpu.zeros::<$type>(LEN).unwrap());
            let rest = hoard(&gpu);
            let refusal = $call;
            drop(rest);
            assert!(
                matches!(refusal, Err(Error::OutOfMemory { .. })),
                "{}: {refusal:?}",
                stringify!($new)
            );
            assert_eq!(gpu.download($out).unwrap(), [0; LEN]);

            $call.unwrap();
            let mut $rng = $new(Cpu::new());
            let expected = filled(&Cpu::new(), LEN, 0, |$out| $call);
            assert_same_bits(&gpu.download($out).unwrap(), &expected, stringify!($new));
        }};
    }
    for kind in [
        Kind::Philox,
        Kind::Xorwow,
        Kind::Mrg32k3a,
        Kind::Mtgp32,
        Kind::Mt19937,
        Kind::Sobol32,
    ] {
        outlives!(u32, |on| Generator::new(on, kind).unwrap(), |rng, out| rng
            .poisson(out, 3.5));
        // Philox's other fills need no memory.
        if kind != Kind::Philox {
            outlives!(u32, |on| Generator::new(on, kind).unwrap(), |rng, out| rng
                .bits(out));
        }
    }
    outlives!(
        i64,
        |on| torch::Generator::new(on, 1, Card::A100),
        |rng, out| rng.randperm(out)
    );
    outlives!(i32, |on| megengine::Permutation::new(on, 1), |rng, out| rng
        .fill(out));
    outlives!(i64, |on| ParallelGenerator::new(on, 1), |rng, out| rng
        .choice(out, 1 << 40, Replacement::Without));
}
