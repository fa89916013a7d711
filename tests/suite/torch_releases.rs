//! Where PyTorch's releases differ, beyond their recordings.

use twinrand::device::State;
use twinrand::math::Toolkit;
use twinrand::torch::{Generator, Release, Request, VectorWidth};
use twinrand::{AnyInput, Backend, Cpu, DType, Device, Error, Float, Window, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend, register};

use crate::grid_model::{LENGTHS, elements, small_card, threads};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            dropout_of_each_release_matches_the_model,
            a_short_permutation_sorts_single_words_before_2_7,
            multinomial_divides_by_its_releases_noise,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [
            releases_parse_as_people_have_them,
            each_stream_changes_at_its_own_release,
            a_state_keeps_its_release,
            a_width_that_the_release_lacks_is_refused,
        ]
    );
}

fn generator(backend: &impl Backend, release: Release) -> Generator {
    Generator::new(backend.clone(), 9, small_card()).with_release(release)
}

fn releases_parse_as_people_have_them() {
    for (minor, &release) in (1..).zip(Release::ALL) {
        assert_eq!(release.to_string(), format!("2.{minor}"));
        for form in [
            "2.#",
            "v2.#.1",
            " 2.#.0+cpu\n",
            "2.#.0a0+df5bbc09d1.nv24.12",
        ] {
            let text = form.replace('#', &minor.to_string());
            assert_eq!(text.parse(), Ok(release), "{text}");
        }
    }
    let newest = format!("`{}`", Release::ALL.last().unwrap());
    for text in ["", "2", "2.", "2.0.1", "2.17", "2.110", "2.1."] {
        let error = text.parse::<Release>().unwrap_err();
        assert!(matches!(error, Error::Parameter { .. }), "{text}");
        assert!(error.to_string().contains(&newest), "{error}");
    }
    for (text, cause) in [
        ("2.7.1+rocm6.3", "ROCm"),
        ("2.16.0+cu136", "CUDA"),
        ("2.16.0+cu140", "CUDA"),
        ("3.0", "release=\"2.16\""),
    ] {
        let error = text.parse::<Release>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for (text, toolkit) in [
        ("2.1", Toolkit::Cuda12_1),
        ("2.7.1+cu118", Toolkit::Cuda11),
        ("2.1.0+cu120", Toolkit::Cuda11),
        ("2.10.0+cpu", Toolkit::Cuda12_1),
        ("2.10.0+cu130", Toolkit::Cuda13),
        ("2.11.0", Toolkit::Cuda13),
        ("2.11.0+cu126", Toolkit::Cuda12_1),
    ] {
        let release: Release = text.parse().unwrap();
        assert_eq!(release.toolkit(), toolkit, "{text}");
        assert_eq!(release.to_string().parse(), Ok(release));
    }
}

fn each_stream_changes_at_its_own_release() {
    /// The releases whose values or offset are not those of the one before.
    fn changes<T: PartialEq>(call: impl Fn(&mut Generator) -> twinrand::Result<T>) -> Vec<Release> {
        let outcome = |release| {
            let mut rng = generator(&Cpu::new(), release);
            (call(&mut rng).unwrap(), rng.offset().unwrap())
        };
        let differs = |pair: &&[Release]| outcome(pair[0]) != outcome(pair[1]);
        let pairs = Release::ALL.windows(2).filter(differs);
        pairs.map(|pair| pair[1]).collect()
    }
    const N: usize = 7680;
    macro_rules! changes {
        ($type:ty, $($request:tt)+) => {
            changes(|rng| rng.sample_vec::<$type>(Request::$($request)+, N))
        };
    }
    fn of_dropout<T: Float>(one: T) -> Vec<Release> {
        let ones = vec![one; N];
        changes(|rng| {
            let (input, p, width) = (AnyInput::new::<T>(&ones), 0.5, None);
            rng.sample_vec::<T>(Request::Dropout { input, p, width }, N)
        })
    }
    let (mean, std, a, b) = (0.0, 1.0, -2.0, 2.0);
    assert_eq!(changes!(f32, Normal { mean, std }), []);
    assert_eq!(changes!(f64, Normal { mean, std }), [Release::V2_5]);
    assert_eq!(changes!(f32, Exponential { rate: 1.0 }), [Release::V2_16]);
    assert_eq!(changes!(f64, Exponential { rate: 1.0 }), [Release::V2_5]);
    assert_eq!(
        changes!(f32, TruncNormal { mean, std, a, b }),
        [Release::V2_12]
    );
    for (high, expected) in [
        (1 << 27, &[][..]),
        (1 << 28, &[Release::V2_7]),
        (1 << 32, &[Release::V2_5]),
    ] {
        assert_eq!(changes!(i64, Randint { low: 0, high }), expected);
    }
    assert_eq!(changes!(i32, Randperm), [Release::V2_7]);
    assert_eq!(of_dropout(f16::ONE), [Release::V2_7, Release::V2_16]);
    assert_eq!(of_dropout(1f32), []);
    assert_eq!(of_dropout(1f64), [Release::V2_7, Release::V2_16]);
}

fn a_state_keeps_its_release() {
    let saved = serde_json::to_string(&generator(&Cpu::new(), Release::V2_10).state().unwrap());
    let saved = saved.unwrap();
    let resumed = |text: &str| {
        let state = serde_json::from_str(text).map_err(|error| error.to_string())?;
        Ok::<_, String>(Generator::resume(Cpu::new(), &state).unwrap().release())
    };
    assert_eq!(resumed(&saved), Ok(Release::V2_10));
    let format_1 = include_str!("../states/torch.json");
    assert_eq!(resumed(format_1), Ok(Release::V2_11));
    let unknown = resumed(&saved.replace("\"2.10\"", "\"2.99\"")).unwrap_err();
    assert!(unknown.contains("the release must be"), "{unknown}");
}

fn a_width_that_the_release_lacks_is_refused() {
    let (mut rng, mut out) = (generator(&Cpu::new(), Release::V2_6), [f16::ONE; 8]);
    let error = rng.dropout(&mut out, &[f16::PI; 8], 0.5, VectorWidth::Eight);
    assert!(error.unwrap_err().to_string().contains("release 2.7"));
    assert_eq!((out, rng.offset()), ([f16::ONE; 8], Ok(0)));
    let width = |address| Release::V2_6.dropout_width(DType::F64, 8, address) as u32;
    assert_eq!([32, 16, 8].map(width), [4, 2, 1]);
}

fn dropout_of_each_release_matches_the_model(backend: Device) {
    use VectorWidth::{Eight, Four, Two};

    /// Each thread takes the next words of its subsequence for its next vector.
    fn compare<T: Float>(backend: &impl Backend, release: Release, width: VectorWidth, one: T) {
        let lanes = width as u64;
        for (turn, vectors) in LENGTHS[..18].iter().enumerate() {
            let (n, round) = (vectors * lanes, lanes.max(4));
            let threads = threads(small_card(), n).max(1);
            let keep = |i: u64| {
                let word = i / lanes / threads * lanes + i % lanes;
                u8::from(State::philox(9, i / lanes % threads, word).uniform() < 0.25)
            };
            for part in [0..n, n / 3..n - n / 5] {
                let input = backend.upload(&vec![one; part.clone().count()]).unwrap();
                let (mut rng, mut mask) = (generator(backend, release), Vec::new());
                let found = filled::<T>(backend, input.len(), turn % 2, |out| {
                    let out = &mut Window::new(out, part.start, n)?;
                    mask = filled(backend, input.len(), turn % 3, |mask| {
                        rng.native_dropout(out, mask, &input, 0.75, width)
                    });
                    Ok(())
                });
                let expected = Vec::from_iter(part.clone().map(keep));
                let kept = Vec::from_iter(found.iter().map(|&x| u8::from(x > one)));
                assert_same_bits(&mask, &expected, (release, width, &part));
                assert_same_bits(&kept, &expected, (release, width, &part));
                assert_eq!(rng.offset(), Ok(round * n.div_ceil(round * threads)));
            }
        }
    }
    compare(&backend, Release::V2_6, Four, 1f64);
    compare(&backend, Release::V2_16, Two, 1f64);
    compare(&backend, Release::V2_16, Two, 1f32);
    compare(&backend, Release::V2_16, Eight, f16::ONE);
}

fn a_short_permutation_sorts_single_words_before_2_7(backend: Device) {
    // So many elements are sorted by the low 27 bits of their keys.
    let (n, mask) = (5000, (1 << 27) - 1);
    let keys = elements(small_card(), (9, 0), n, 0..n, |state| {
        state.word4().map(|word| (word % u32::MAX) & mask)
    });
    let mut expected = Vec::from_iter(0..n as i32);
    expected.sort_by_key(|&index| keys[index as usize]);
    let mut rng = generator(&backend, Release::V2_6);
    let found = filled(&backend, n as usize, 0, |out| rng.randperm(out));
    let keys_of = |order: &[i32]| Vec::from_iter(order.iter().map(|&i| keys[i as usize]));
    assert_same_bits(&keys_of(&found), &keys_of(&expected), "the sorted keys");
    assert_eq!(rng.offset(), Ok(8 + n));
}

fn multinomial_divides_by_its_releases_noise(backend: Device) {
    let (rows, classes) = (40, 100);
    let new = || generator(&backend, Release::V2_16);
    let noise: Vec<f32> = filled(&backend, rows * classes, 0, |out| {
        new().exponential(out, 1.0)
    });
    let weights = backend.upload(&vec![1f32; rows * classes]).unwrap();
    let found = filled(&backend, rows, 0, |out| {
        new().multinomial(out, &weights, rows)
    });
    let least = |row: &[f32]| (0..classes).min_by_key(|&i| row[i].to_bits()).unwrap() as i64;
    let expected = Vec::from_iter(noise.chunks(classes).map(least));
    assert_same_bits(&found, &expected, "the winners");
}
