//! PyTorch's operators that call a math routine which CUDA has changed.
//!
//! The digests are from an H200, for seed 2024. Those of gamma are from the kernels of PyTorch 2.5.1 for CUDA
//! 11.8, and of the wheels of 2.1, 2.7, 2.10 and 2.11. Those of `trunc_normal_` are from PyTorch 2.11, and from
//! its uniforms through `tests/originals/kernels/operators.cu` as CUDA 11.8 and 12.6 built it.

use sha2::{Digest, Sha256};
use twinrand::torch::Generator;
use twinrand::{Backend, Card, Device, Window};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend};

const LEN: usize = 50_000;

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            gamma_has_its_builds_power,
            dirichlet_divides_its_builds_gammas,
            trunc_normal_has_its_builds_tail
        ]
    );
}

fn generator(backend: &impl Backend, release: &str) -> Generator {
    Generator::new(backend.clone(), 2024, Card::A100).with_release(release.parse().unwrap())
}

fn digest(values: &[f32]) -> String {
    hex::encode(Sha256::digest(bytemuck::cast_slice::<_, u8>(values)))
}

fn shapes() -> Vec<f32> {
    (0..LEN).map(|i| (i % 97 + 1) as f32 / 100.0).collect()
}

fn gammas(backend: &impl Backend, release: &str) -> Vec<f32> {
    let shapes = backend.upload(&shapes()).unwrap();
    filled(backend, LEN, 0, |out| {
        generator(backend, release).standard_gamma(out, &shapes)
    })
}

fn gamma_has_its_builds_power(backend: Device) {
    const OLD: &str = "836520e1db1e75c6a248a6dd9bf6967e86a81f8dc826bdaa730e3db70d381514";
    const NEW: &str = "7f0e0ee35b3d43c3b2b1ef736d878edd5d91e6b6c6504e6f9d79215b49c20a59";
    let later_shapes = backend.upload(&shapes()[1000..]).unwrap();
    for (release, expected) in [
        ("2.5.1+cu118", OLD),
        ("2.1", NEW),
        ("2.10", NEW),
        ("2.11", NEW),
    ] {
        let whole = gammas(&backend, release);
        assert_eq!(digest(&whole), expected, "{release}");
        let part = filled(&backend, LEN - 1000, 0, |out| {
            let window = &mut Window::new(out, 1000, LEN as u64)?;
            generator(&backend, release).standard_gamma(window, &later_shapes)
        });
        assert_same_bits(&part, &whole[1000..], release);
    }
}

fn dirichlet_divides_its_builds_gammas(backend: Device) {
    let alpha = backend.upload(&shapes()).unwrap();
    for release in ["2.5.1+cu118", "2.5.1"] {
        let found = filled(&backend, LEN, 0, |out| {
            generator(&backend, release).dirichlet(out, &alpha, LEN / 2)
        });
        let gammas = gammas(&backend, release);
        let shares = (gammas.as_chunks().0.iter()).flat_map(|&[a, b]| [a / (a + b), b / (a + b)]);
        let held = |share: f32| share.clamp(f32::MIN_POSITIVE, 1.0 - f32::EPSILON);
        assert_same_bits(&found, &shares.map(held).collect::<Vec<_>>(), release);
    }
}

fn trunc_normal_has_its_builds_tail(backend: Device) {
    const OLD: &str = "be37fb99015f9fd71d64b3ccccc7379dcaaa4b063f81b5f96d3e052bc94e99db";
    const NEW: &str = "ecd7bdba1ce7b57175298505476d91c1a077b5f0367d6f6b30b2bdb521752711";
    for (release, expected) in [
        ("2.4.1+cu118", OLD),
        ("2.1", OLD),
        ("2.10", OLD),
        ("2.11.0+cu126", OLD),
        ("2.10.0+cu130", NEW),
        ("2.11", NEW),
    ] {
        let values = filled(&backend, LEN, 0, |out| {
            generator(&backend, release).trunc_normal(out, 0.0, 1.0, -6.0, 6.0)
        });
        assert_eq!(digest(&values), expected, "{release}");
    }
}
