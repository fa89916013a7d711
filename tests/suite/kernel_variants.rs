//! The kernels that no recording reaches, beside the CPU back end. Most are another type's copy of one that is recorded.

use twinrand::DType::{self, BF16, F16, F32, F64, I16, I32, I64, U8, U32};
use twinrand::curand::{self, Kind};
use twinrand::internal::drop_in::{Dialect, DropIn};
use twinrand::{
    AnyBuffer, AnyView, Backend, Card, Cpu, Cuda, Device, Layout, Result, rocrand, torch,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, register};

pub fn register(suite: &mut Suite) {
    register!(
        suite.on_gpu,
        Nothing,
        [
            curands_halves,
            long_xorwow_fills,
            long_rocrand_fills,
            the_normals_of_cuda_12,
            positions_in_memory,
            strided_tensors,
            long_tensors_of_probabilities,
            windows_normals,
            fused_draws,
        ]
    );
}

const FLOATS: [DType; 4] = [F16, BF16, F32, F64];
const QUANTILE_KINDS: [Kind; 4] = [Kind::Mtgp32, Kind::Mt19937, Kind::Sobol32, Kind::Sobol64];
const REAL_REQUESTS: [curand::Request; 3] = [
    curand::Request::Uniform,
    curand::Request::Normal {
        mean: 0.5,
        std: 2.0,
    },
    curand::Request::LogNormal {
        mean: 0.5,
        std: 0.7,
    },
];

/// `fill` must write the same to `len` zeros on both devices, and must write something.
#[track_caller]
fn compare(gpu: &Device, dtype: DType, len: usize, fill: impl Fn(&Device, AnyView) -> Result<()>) {
    const PIECE: usize = 1 << 22;

    let [mut found, mut expected] = [gpu, &Cpu::new().into()].map(|device| {
        let mut out = AnyBuffer::zeros(device, dtype, len).unwrap();
        fill(device, out.view(..).unwrap()).unwrap();
        out
    });
    for start in (0..len).step_by(PIECE) {
        let [found, expected] = [&mut found, &mut expected]
            .map(|out| out.part_to_bytes(start..len.min(start + PIECE)).unwrap());
        assert!(
            found == expected,
            "{dtype} differs in the piece from {start} of {len}"
        );
        assert!(found.iter().any(|&byte| byte != 0));
    }
}

fn curands_halves(gpu: Device) {
    for kind in QUANTILE_KINDS {
        for (request, dtype) in REAL_REQUESTS
            .into_iter()
            .flat_map(|it| [(it, F16), (it, BF16)])
        {
            compare(&gpu, dtype, 1002, |device, out| {
                curand::Generator::new(device, kind)?.fill(request, out)
            });
        }
    }
}

/// From these lengths on, a thread runs several lanes. The lightest fills need a gibibyte for that.
fn long_xorwow_fills(gpu: Device) {
    let reals = REAL_REQUESTS
        .into_iter()
        .flat_map(|request| FLOATS.map(|dtype| (request, dtype)));
    for (request, dtype) in reals.chain([
        (curand::Request::Bits, U32),
        (curand::Request::Poisson { rate: 3.0 }, U32),
    ]) {
        let is_light = matches!(request, curand::Request::Bits | curand::Request::Uniform)
            && dtype.size() >= 4;
        let len = if is_light {
            (1 << 30) / dtype.size()
        } else {
            1 << 24
        };
        compare(&gpu, dtype, len + 2, |device, out| {
            curand::Generator::xorwow(device, 5).fill(request, out)
        });
    }
}

fn long_rocrand_fills(gpu: Device) {
    for dtype in [F32, F64] {
        compare(&gpu, dtype, (1 << 30) / dtype.size() + 2, |device, out| {
            rocrand::Generator::xorwow(device, 5).fill(rocrand::Request::Uniform, out)
        });
    }
}

/// Only the stand-in for libcurand has them.
fn the_normals_of_cuda_12(gpu: Cuda) {
    const LEN: usize = 10_000;
    let dialect = Dialect {
        version: 10_305,
        of_host: false,
    };
    for kind in QUANTILE_KINDS {
        let mut on_gpu = DropIn::on_gpu(gpu.clone(), kind, dialect.version).unwrap();
        let mut on_cpu = DropIn::on_host(kind, dialect).unwrap();
        for (request, dtype) in [
            (REAL_REQUESTS[1], F32),
            (REAL_REQUESTS[2], F32),
            (curand::Request::Poisson { rate: 1e5 }, U32),
        ] {
            let (found, expected) = (
                gpu.zeros::<u32>(LEN).unwrap(),
                Cpu::new().zeros::<u32>(LEN).unwrap(),
            );
            for (rng, out) in [(&mut on_gpu, &found), (&mut on_cpu, &expected)] {
                // SAFETY: the stream is the default one, and the buffer has this many words on the generator's device.
                unsafe { rng.fill(request, out.address(), dtype, LEN) }.unwrap();
            }
            assert_same_bits(
                &gpu.download(&found).unwrap(),
                &expected[..],
                (kind, request),
            );
        }
    }
}

/// After `make_capturable` a kernel moves the position on, so the second fill shows it.
fn positions_in_memory(gpu: Device) {
    let is_gpu = |device: &Device| matches!(device, Device::Cuda(_));
    compare(&gpu, U32, 1001, |device, mut out| {
        let mut rng = curand::Generator::philox(device, 5);
        is_gpu(device).then(|| rng.make_capturable()).transpose()?;
        (0..2).try_for_each(|_| rng.fill(curand::Request::Bits, out.reborrow()))
    });
    compare(&gpu, F32, 1001, |device, mut out| {
        let mut rng = torch_rng(device);
        is_gpu(device).then(|| rng.make_capturable()).transpose()?;
        (0..2).try_for_each(|_| rng.fill(UNIT_UNIFORM, out.reborrow()))
    });
}

const UNIT_UNIFORM: torch::Request = torch::Request::Uniform {
    low: 0.0,
    high: 1.0,
};

fn torch_rng(device: &Device) -> torch::Generator {
    torch::Generator::new(device, 5, Card::A100).with_release(torch::Release::V2_16)
}

fn probabilities(device: &Device, dtype: DType, len: usize) -> Result<AnyBuffer> {
    let mut tensor = AnyBuffer::zeros(device, dtype, len)?;
    torch::Generator::new(device, 6, Card::A100).fill(UNIT_UNIFORM, tensor.view(..)?)?;
    Ok(tensor)
}

fn strided_tensors(gpu: Device) {
    let (gaps, packed) = (
        Layout::strided(&[30, 7], &[16, 2]).unwrap(),
        Layout::packed(&[30, 7]),
    );
    let fill = |device: &Device, request: torch::Request, out: AnyView| {
        torch_rng(device).fill(request, out.strided(&gaps)?)
    };
    for dtype in FLOATS {
        compare(&gpu, dtype, 480, |device, out| {
            fill(device, torch::Request::Exponential { rate: 2.0 }, out)
        });
        compare(&gpu, dtype, 480, |device, out| {
            fill(device, torch::Request::Randint { low: -5, high: 200 }, out)
        });
        for outcome in [U8, I16, I32, I64] {
            compare(&gpu, outcome, 480, |device, out| {
                let p = probabilities(device, dtype, 210)?;
                fill(
                    device,
                    torch::Request::BernoulliEach {
                        p: p.as_input().strided(&packed)?,
                    },
                    out,
                )
            });
        }
    }
    for dtype in [BF16, F32] {
        compare(&gpu, dtype, 480, |device, out| {
            fill(
                device,
                torch::Request::Randint {
                    low: 0,
                    high: 1 << 40,
                },
                out,
            )
        });
    }
}

/// From 16 MiB on, a GPU checks them and draws in one pass.
fn long_tensors_of_probabilities(gpu: Device) {
    for (dtype, outcome) in [(F64, U8), (F64, I16), (F64, I32), (F32, I64)] {
        let len = (1 << 24) / dtype.size() + 1001;
        compare(&gpu, outcome, len, |device, out| {
            let p = probabilities(device, dtype, len)?;
            torch_rng(device).fill(torch::Request::BernoulliEach { p: p.as_input() }, out)
        });
    }
}

fn windows_normals(gpu: Device) {
    compare(&gpu, F32, 100_000, |device, out| {
        let request = torch::Request::Normal {
            mean: 0.5,
            std: 2.0,
        };
        torch::MtGenerator::new(device, 5, torch::Platform::Windows).fill(request, out)
    });
}

fn fused_draws(gpu: Device) {
    use torch::fused::{Request, rnn_states_len};

    let (p, queries, keys, seed) = (0.3, 70, 130, 5);
    for (dtype, request) in [
        (
            U8,
            &(|| Request::FlashMask { p, queries, keys }) as &dyn Fn() -> Request<'static>,
        ),
        (U8, &|| Request::CudnnMask { p, queries, keys }),
        (U8, &|| Request::EfficientMask { p }),
        (F32, &|| Request::CompiledRand { seed }),
        (F32, &|| Request::CompiledRandn { seed }),
        (I64, &|| Request::CompiledRandint {
            seed,
            low: -3,
            high: 1000,
        }),
    ] {
        compare(&gpu, dtype, 3 * 70 * 130, |device, out| {
            torch_rng(device).fused().fill(request(), out)
        });
    }
    compare(&gpu, U8, 300_001, |device, out| {
        let (mut rng, mut states) = (torch_rng(device), device.zeros(rnn_states_len(Card::A100))?);
        rng.fused().rnn_states(&mut states)?;
        rng.fused().fill(
            Request::RnnMask {
                states: AnyView::new(&mut states),
                p,
            },
            out,
        )
    });
}
