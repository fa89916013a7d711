//! The values that Paddle's own tests state for a V100, in their classes `TestRandomValue`.

use twinrand::engine::Mt19937;
use twinrand::math::Real;
use twinrand::paddle::{Generator, Release};
use twinrand::{Backend, Card, Device, Element, Float, Result, View, Window, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [randint, randperm, poisson, exponential, dropout_values]
    );
    on_every_backend!(suite, Time, [dropout_masks, bernoulli, multinomial]);
}

const MEBI: usize = 1 << 20;

fn seeded(backend: &Device, seed: u64) -> Generator {
    Generator::new(backend, seed, Card::V100).with_release(Release::V3_3)
}

/// `len` elements from `start` on, of a call over `total`.
fn part<T: Element>(
    backend: &Device,
    [start, len, total]: [usize; 3],
    call: impl FnOnce(&mut View<T>) -> Result<()>,
) -> Vec<T> {
    filled(backend, len, 0, |out| {
        call(&mut Window::new(out, start as u64, total as u64)?)
    })
}

fn randint(backend: Device) {
    fn five<T: Element>(backend: &Device, rng: &mut Generator, start: usize) -> Vec<T> {
        part(backend, [start, 5, 96 * MEBI], |out| {
            rng.randint(out, -10_000, 10_000)
        })
    }
    let (early, late) = (30 * MEBI + 100 * 1025, 92 * MEBI + 1000 * 1025);
    let rng = &mut seeded(&backend, 100);
    assert_eq!(
        five::<i32>(&backend, rng, early),
        [2535, 2109, 5916, -5011, -261]
    );
    assert_eq!(
        five::<i64>(&backend, rng, early),
        [7213, -9597, 754, 8129, -1158]
    );
    rng.seed(100);
    assert_eq!(
        five::<i32>(&backend, rng, late),
        [881, 1560, 1100, 9664, 1669]
    );
}

fn randperm(backend: Device) {
    fn five<T: Element>(backend: &Device, rng: &mut Generator) -> Vec<T> {
        filled(backend, 30_000, 0, |out| rng.randperm(out))[..5].to_vec()
    }
    let rng = &mut seeded(&backend, 2021);
    assert_eq!(
        five::<i32>(&backend, rng),
        [24562, 8409, 9379, 10328, 20503]
    );
    assert_eq!(five::<i64>(&backend, rng), [6587, 1909, 5525, 23001, 6488]);
    assert_eq!(
        five::<f32>(&backend, rng),
        [5154., 10537., 14362., 29843., 27185.]
    );
    assert_eq!(
        five::<f64>(&backend, rng),
        [19051., 2449., 21940., 11121., 282.]
    );
}

fn poisson(backend: Device) {
    let ten = |rng: &mut Generator, rate: f32, start, total| {
        let rates = backend.upload(&[rate; 10]).unwrap();
        part::<f32>(&backend, [start, 10, total], |out| rng.poisson(out, &rates))
    };
    let (rng, total) = (&mut seeded(&backend, 2021), 72 * MEBI);
    assert_eq!(
        ten(rng, 10.0, 0, total),
        [13., 13., 11., 8., 12., 6., 9., 15., 16., 6.]
    );
    assert_eq!(
        ten(rng, 5.0, 100, 16 * MEBI),
        [4., 5., 2., 9., 8., 7., 4., 7., 4., 7.]
    );
    rng.seed(2021);
    assert_eq!(
        ten(rng, 10.0, total - 20, total),
        [15., 5., 11., 13., 12., 12., 13., 16., 9., 9.]
    );
}

fn exponential(backend: Device) {
    let mut rng = seeded(&backend, 2021);
    let found = part(&backend, [0, 5, 192 * MEBI], |out| {
        rng.exponential(out, 1.0)
    });
    assert_same_bits::<f32>(
        &found,
        &[0.80073667, 0.2249291, 0.07734892, 1.25392, 0.14013891],
        1,
    );
    // The rest are published to eight places, and the `f64` ones are older than Paddle 3's `f32` logarithm.
    let found = part::<f32>(&backend, [50, 3, 100], |out| rng.exponential(out, 3.0));
    assert_eq!(format!("{:.8}", found[0]), "0.02831675");
    assert_same_bits(&found[1..], &[0.1691551, 0.6798956], 3);
    let mut rng = rng.with_release(Release::V2022);
    let found = part::<f64>(&backend, [100, 3, 24 * MEBI], |out| {
        rng.exponential(out, 0.25)
    });
    assert_eq!(
        format!("{found:.8?}"),
        "[10.05412290, 12.67860643, 1.09850734]"
    );
}

fn dropout_values(backend: Device) {
    let (mut rng, place) = (
        seeded(&backend, 100),
        [10 * MEBI + 100 * 1024 + 500, 10, 32 * MEBI],
    );
    let input = part::<f32>(&backend, place, |out| rng.uniform(out, 0.0, 1.0));
    let input = backend.upload(&input).unwrap();
    let expected = [
        0.6914956, 0.5294584, 0.19032137, 0.6996228, 0.3338527, 0.8442094, 0.96965003, 1.1726775,
        0.0, 0.28037727,
    ];
    assert_same_bits(
        &part(&backend, place, |out| rng.dropout(out, &input, 0.25)),
        &expected,
        "kept",
    );
}

/// For each axis of a tensor of 32 x 1024 x 1024, the sum of the coordinates of the elements that are not 0.
fn coordinate_sums<T: Float>(values: &[T]) -> [usize; 3] {
    let places = (0..values.len()).filter(|&i| values[i].widen().to_f64() != 0.0);
    places.fold([0; 3], |[a, b, c], i| {
        [a + i / MEBI, b + i / 1024 % 1024, c + i % 1024]
    })
}

fn dropout_masks(backend: Device) {
    fn sums<T: Float>(
        backend: &Device,
        rng: &mut Generator,
        input: Option<T>,
        p: f64,
    ) -> [usize; 3] {
        let input = match input {
            Some(value) => vec![value; 32 * MEBI],
            None => filled(backend, 32 * MEBI, 0, |out| rng.uniform(out, 0.0, 1.0)),
        };
        let input = backend.upload(&input).unwrap();
        coordinate_sums::<T>(&filled(backend, 32 * MEBI, 0, |out| {
            rng.dropout(out, &input, p)
        }))
    }
    let rng = &mut seeded(&backend, 100);
    assert_eq!(
        sums::<f32>(&backend, rng, None, 0.25),
        [390094540, 12871475125, 12872777397]
    );
    assert_eq!(
        sums::<f64>(&backend, rng, None, 0.5),
        [260065137, 8582636095, 8582219962]
    );
    assert_eq!(
        sums(&backend, rng, Some(f16::ONE), 0.75),
        [130086900, 4291190105, 4292243807]
    );
}

fn bernoulli(backend: Device) {
    fn sums<T: Float>(backend: &Device, rng: &mut Generator, p: &[T]) -> [usize; 3] {
        let on_device = backend.upload(p).unwrap();
        coordinate_sums::<T>(&filled(backend, p.len(), 0, |out| {
            rng.bernoulli(out, &on_device)
        }))
    }
    // The probabilities are NumPy's `rand` after `seed(100)`.
    let mut twister = Mt19937::new(100);
    let mut bits = |count: u32| u64::from(twister.word() >> (32 - count));
    let p = Vec::from_iter(
        (0..32 * MEBI).map(|_| (bits(27) << 26 | bits(26)) as f64 / (1u64 << 53) as f64),
    );
    let rng = &mut seeded(&backend, 100);
    assert_eq!(sums(&backend, rng, &p), [260028995, 8582429431, 8581445798]);
    let p = Vec::from_iter(p.into_iter().map(|p| p as f32));
    assert_eq!(sums(&backend, rng, &p), [260092343, 8583509076, 8582778540]);
}

fn multinomial(backend: Device) {
    const ROWS: usize = 1024;
    let mut rng = seeded(&backend, 100);
    let weights = filled::<i64>(&backend, ROWS * 10_000, 0, |out| rng.randint(out, 0, 100));
    let weights = Vec::from_iter(weights.into_iter().map(|weight| weight as f32));
    let weights = backend.upload(&weights).unwrap();
    for (samples, sum, start, five) in [
        (1, 5187793, 100, Some([9982, 1655, 4741, 1323, 9319])),
        (
            5000,
            25603962316,
            501_000,
            Some([7300, 6055, 8714, 5401, 7360]),
        ),
        (
            5000,
            25592855710,
            1_503_000,
            Some([5700, 6567, 4399, 5688, 7472]),
        ),
        (
            20_000,
            102371362581,
            2_000_000,
            Some([7630, 8235, 8445, 3275, 5580]),
        ),
        (20_000, 102400672117, 0, None),
    ] {
        let classes = filled(&backend, ROWS * samples, 0, |out| match samples {
            20_000 => rng.multinomial_with_replacement(out, &weights, ROWS),
            _ => rng.multinomial(out, &weights, ROWS),
        });
        assert_eq!(classes.iter().sum::<i64>(), sum, "{samples} samples");
        assert!(
            five.is_none_or(|five| classes[start..start + 5] == five),
            "{samples} samples"
        );
    }
}
