//! A GPU and a CPU's vectors sort a sampler's elements into groups, and take their rounds together. The scalar path
//! does neither, so it is the model here.

use twinrand::math::Real;
use twinrand::megengine::{Beta, Gamma, Poisson};
use twinrand::torch::Generator;
use twinrand::{Backend, Card, Cpu, Device, Float, Isa, bf16, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            torchs_mixed_parameters_give_the_plain_loops_values,
            megengines_mixed_parameters_give_the_plain_loops_values,
            each_poisson_proposal_keeps_its_rounding,
        ]
    );
}

/// Both sides of each change of method, and what no method is meant for.
const EDGES: [f32; 15] = [
    0.0,
    -0.0,
    -0.2,
    -3.0,
    1e-40,
    1e-3,
    0.999_999_9,
    1.0,
    63.999_996,
    64.0,
    4000.0,
    4000f32.next_up(),
    1e30,
    f32::INFINITY,
    f32::NAN,
];

fn scalar() -> Device {
    Cpu::with_isa(Isa::Scalar).unwrap().into()
}

/// A length that ends inside a tile. A GPU forms groups only if it has fewer threads than elements.
fn grouped_len(backend: &Device) -> usize {
    let threads = match backend {
        Device::Cuda(gpu) => gpu.info().sm_count * gpu.info().threads_per_sm,
        _ => 0,
    };
    threads as usize + 20_011
}

/// One in `period` is an edge, and the others run from 0.02 to 8000.
fn mixed<T: Float>(len: usize, period: usize) -> Vec<T> {
    let parameter = |i: usize| match i % period {
        0 => EDGES[i / period % EDGES.len()],
        _ => 1.013f32.powi((i * (2 * period + 1) % 1000) as i32 - 300),
    };
    let narrowed = |i| T::narrow(T::Real::from_f32(parameter(i)));
    (0..len).map(narrowed).collect()
}

fn torchs_mixed_parameters_give_the_plain_loops_values(backend: Device) {
    fn compare<T: Float>(backend: &Device, release: &str) {
        let len = grouped_len(backend);
        let [found, expected] = [backend, &scalar()].map(|device| {
            let tensor = device.upload(&mixed::<T>(len, 3)).unwrap();
            let mut rng =
                Generator::new(device, 5, Card::A100).with_release(release.parse().unwrap());
            // The kernels then read the key from memory.
            if matches!(device, Device::Cuda(_)) && size_of::<T>() == 2 {
                rng.make_capturable().unwrap();
            }
            [
                filled(device, len, 1, |out| rng.standard_gamma(out, &tensor)),
                filled(device, len, 1, |out| rng.poisson(out, &tensor)),
            ]
        });
        for (k, name) in ["gamma", "poisson"].into_iter().enumerate() {
            assert_same_bits(&found[k], &expected[k], (name, T::DTYPE, release));
        }
    }
    compare::<f16>(&backend, "2.11.0");
    compare::<bf16>(&backend, "2.11.0");
    compare::<f32>(&backend, "2.11.0");
    compare::<f64>(&backend, "2.11.0");
    compare::<f32>(&backend, "2.5.1+cu118");
}

fn megengines_mixed_parameters_give_the_plain_loops_values(backend: Device) {
    fn compare<T: Float<Real = f32>>(backend: &Device) {
        let len = grouped_len(backend);
        let [found, expected] = [backend, &scalar()].map(|device| {
            let [first, second] =
                [3, 7].map(|period| device.upload(&mixed::<T>(len, period)).unwrap());
            [
                filled(device, len, 1, |out| {
                    Gamma::new(device, 5).fill(out, &first, &second)
                }),
                filled(device, len, 1, |out| {
                    Beta::new(device, 5).fill(out, &first, &second)
                }),
                filled(device, len, 1, |out| {
                    Poisson::new(device, 5).fill(out, &first)
                }),
            ]
        });
        for (k, name) in ["gamma", "beta", "poisson"].into_iter().enumerate() {
            assert_same_bits(&found[k], &expected[k], (name, T::DTYPE));
        }
    }
    compare::<f16>(&backend);
    compare::<bf16>(&backend);
    compare::<f32>(&backend);
}

/// MegEngine rounds the proposals of a tensor's first half in its own way, and the rest as PyTorch does.
fn each_poisson_proposal_keeps_its_rounding(backend: Device) {
    const LEN: usize = 1280 * 250;
    /// The roundings differ so seldom that most seeds would not show it.
    const SEED: u64 = 55;

    let rates: Vec<f32> = (0..LEN).map(|i| 64.0 + (i % 3937) as f32).collect();
    let [found, expected] = [&backend, &scalar()].map(|device| {
        let rates = device.upload(&rates).unwrap();
        let mut torch = Generator::new(device, SEED, Card::A100);
        [
            filled(device, LEN, 0, |out| {
                Poisson::new(device, SEED).fill(out, &rates)
            }),
            filled(device, LEN, 0, |out| torch.poisson(out, &rates)),
        ]
    });
    assert_same_bits(&found[0], &expected[0], "MegEngine");
    assert_same_bits(&found[1], &expected[1], "PyTorch");
    let [megengine, torch] = found.each_ref().map(|counts| counts.split_at(LEN / 2));
    assert!(megengine.0 != torch.0, "no proposal showed its rounding");
    assert_same_bits(megengine.1, torch.1, "the second half");
}
