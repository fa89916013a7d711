//! PyTorch's CPU generator: what its recordings cannot show.

use std::ops::Range;

use proptest::prelude::*;
use twinrand::torch::{MtGenerator, MtState, Platform, Release, Request};
use twinrand::{AnyBuffer, AnyView, Backend, Cpu, Cuda, DType, Device, Error, Window, bf16, f16};
use twinrand_core::engine::Mt19937;
use twinrand_tests::graph::Stream;
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            gives_pytorchs_check_values,
            windows_normals_differ_from_linuxs_in_one_in_a_hundred,
            a_window_is_a_part_of_the_whole_and_leaves_the_same_state,
            a_long_fill_is_the_plain_engines_words,
            far_jumps_add_up,
            gives_mkls_published_values,
            a_refused_call_changes_nothing,
        ]
    );
    register!(
        suite.on_every_cpu,
        Nothing,
        [the_number_of_threads_changes_nothing]
    );
    register!(
        suite.once,
        Nothing,
        [
            a_state_goes_on_in_either_form,
            a_damaged_state_is_refused,
            unknown_last_bits_are_refused_by_name,
            a_small_stack_is_enough
        ]
    );
    register!(suite.alone_on_gpu, Nothing, [a_capture_is_refused]);
}

fn seeded(backend: &impl Backend, seed: u64) -> MtGenerator {
    MtGenerator::new(backend.clone(), seed, Platform::Linux)
}

fn gives_pytorchs_check_values(backend: Device) {
    let rng = || seeded(&backend, 42);
    let bits = |values: Vec<f32>| values.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    let rand = filled(&backend, 3, 1, |out| rng().rand(out));
    assert_eq!(bits(rand), [0x3f61_dc66, 0x3f6a_3db3, 0x3ec4_06b8]);
    let pairs = filled(&backend, 3, 1, |out| rng().randn(out));
    assert_eq!(bits(pairs), [0x3eac_62ae, 0x3e03_e69d, 0x3e70_16e7]);
    for (platform, fifth) in [
        (Platform::Linux, 0x3f2d_acd5),
        (Platform::Windows, 0x3f2d_acd4),
    ] {
        let mut rng = MtGenerator::new(backend.clone(), 42, platform);
        let block = bits(filled(&backend, 16, 1, |out| rng.randn(out)));
        assert_eq!(
            block[..5],
            [0x3ff6_a529, 0x3fbe_5f53, 0x3f66_9567, 0xc006_c0db, fifth]
        );
    }
    let brain: Vec<bf16> = filled(&backend, 16, 1, |out| rng().randn(out));
    assert_eq!(brain[..3], [0xbf4f, 0xbfc4, 0x3ed0].map(bf16::from_bits));
    let half: Vec<f16> = filled(&backend, 16, 1, |out| rng().randn(out));
    assert_eq!(half[..3], [0x3631, 0x3de2, 0x30b3].map(f16::from_bits));
    let integers: Vec<i16> = filled(&backend, 4, 1, |out| rng().randint(out, 0, 1000));
    assert_eq!(integers, [542, 67, 876, 414]);
    let order: Vec<u8> = filled(&backend, 8, 1, |out| rng().randperm(out));
    assert_eq!(order, [6, 3, 0, 7, 2, 1, 4, 5]);
}

/// The main loop of the Windows wheel, run alone, differs in 0.98% of the values, by less than 5e-7.
fn windows_normals_differ_from_linuxs_in_one_in_a_hundred(backend: Device) {
    let [linux, windows] = [Platform::Linux, Platform::Windows].map(|platform| {
        let mut rng = MtGenerator::new(backend.clone(), 1, platform);
        filled::<f32>(&backend, 1 << 20, 0, |out| rng.randn(out))
    });
    let gaps = linux.iter().zip(&windows).map(|(a, b)| (a - b).abs());
    let gaps: Vec<_> = gaps.filter(|&gap| gap > 0.0).collect();
    assert!((9900..10_700).contains(&gaps.len()), "{}", gaps.len());
    assert!(gaps.iter().all(|&gap| gap < 5e-7));
}

const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];
const WINDOWED_OPERATORS: usize = 15;
/// Its number among those.
const EXPONENTIAL: usize = 5;

/// `elements` of a tensor whose values run through [0, 1].
fn ramp(device: &Device, dtype: DType, elements: Range<u64>) -> AnyBuffer {
    let bytes = |index: u64| {
        let value = (index % 17) as f32 / 16.0;
        match dtype {
            DType::F16 => f16::from_f32(value).to_ne_bytes().to_vec(),
            DType::BF16 => bf16::from_f32(value).to_ne_bytes().to_vec(),
            DType::F32 => value.to_ne_bytes().to_vec(),
            _ => f64::from(value).to_ne_bytes().to_vec(),
        }
    };
    AnyBuffer::from_bytes(device, dtype, &elements.flat_map(bytes).collect::<Vec<_>>()).unwrap()
}

/// The bytes of `elements` of a call of `total`, and those of its mask.
fn run(
    rng: &mut MtGenerator,
    device: &Device,
    (operator, dtype): (usize, DType),
    elements: Range<u64>,
    total: u64,
) -> [Vec<u8>; 2] {
    let len = (elements.end - elements.start) as usize;
    let tensor = ramp(device, dtype, elements.clone());
    // The output has a guard at each end.
    let mut out = AnyBuffer::zeros(device, dtype, len + 2).unwrap();
    let mut mask = AnyBuffer::zeros(device, DType::Bool, len).unwrap();
    let (input, mean, std, p, width) = (tensor.as_input(), 0.3, 1.7, 0.3, None);
    let channel_len = (1..40).rfind(|&len| total.is_multiple_of(len)).unwrap();
    let requests: [_; WINDOWED_OPERATORS] = [
        Request::Uniform {
            low: -0.3,
            high: 1.9,
        },
        Request::Normal { mean, std },
        Request::NormalNonContiguous { mean, std },
        Request::NormalEach {
            mean: input,
            std: input,
        },
        Request::LogNormal { mean, std },
        Request::Exponential { rate: 2.5 },
        Request::Cauchy {
            median: mean,
            sigma: std,
        },
        Request::Geometric { p },
        Request::Bernoulli { p },
        Request::BernoulliEach { p: input },
        Request::Randint { low: -7, high: 99 },
        Request::Random { low: None },
        Request::Dropout { input, p, width },
        Request::NativeDropout {
            mask: mask.view(..).unwrap(),
            input,
            p,
            width,
        },
        Request::FeatureDropout {
            input,
            p,
            channel_len,
        },
    ];
    let window = out
        .view(1..=len)
        .unwrap()
        .window(elements.start, total)
        .unwrap();
    rng.fill(requests.into_iter().nth(operator).unwrap(), window)
        .unwrap();
    let (bytes, size) = (out.to_bytes().unwrap(), dtype.size());
    assert!(
        [&bytes[..size], &bytes[(len + 1) * size..]]
            .concat()
            .iter()
            .all(|&byte| byte == 0)
    );
    [
        bytes[size..][..len * size].to_vec(),
        mask.to_bytes().unwrap(),
    ]
}

fn a_window_is_a_part_of_the_whole_and_leaves_the_same_state(backend: Device) {
    let device: Device = backend;
    let totals = prop_oneof![4 => 0..50u64, 2 => 50..3000u64, 1 => 70_000..150_000u64];
    // Distances from the two ends of the fill, which are often within a block.
    let margin = || prop_oneof![0..20u64, any::<u64>()];
    let calls = (0..WINDOWED_OPERATORS, prop::sample::select(&FLOATS[..]));
    let releases = prop::sample::select(
        &[
            Release::V2_6,
            Release::V2_11,
            Release::V2_12,
            Release::V2_16,
        ][..],
    );
    let builds = (prop::sample::select(Platform::ALL), releases);
    check(
        600,
        (calls, builds, totals, margin(), margin(), 0..4usize),
        |(call, (platform, release), total, before, after, earlier)| {
            // MKL's exponentials are refused in this type.
            let release = if call == (EXPONENTIAL, DType::F64) {
                Release::V2_11
            } else {
                release
            };
            let start = before % (total + 1);
            let end = total - after % (total - start + 1);
            let mut whole_rng =
                MtGenerator::new(device.clone(), total, platform).with_release(release);
            // An odd number of these leaves a spare normal.
            whole_rng
                .sample::<f32>(
                    Request::Normal {
                        mean: 0.0,
                        std: 1.0,
                    },
                    earlier,
                )
                .unwrap();
            let mut part_rng = MtGenerator::resume(device.clone(), &whole_rng.state()).unwrap();
            let whole = run(&mut whole_rng, &device, call, 0..total, total);
            let part = run(&mut part_rng, &device, call, start..end, total);
            for ((whole, part), size) in whole.iter().zip(&part).zip([call.1.size(), 1]) {
                assert_same_bits(
                    part,
                    &whole[start as usize * size..end as usize * size],
                    "bytes",
                );
            }
            assert!(whole_rng.state() == part_rng.state());
        },
    );
}

/// Each length is reached by another mix of lanes, walks and jumps.
fn a_long_fill_is_the_plain_engines_words(backend: Device) {
    let (mut rng, mut engine) = (seeded(&backend, 5), Mt19937::new(5));
    for (len, shown) in [
        (624, 624),
        (1, 1),
        (65_537, 65_537),
        (3_000_001, 3_000_001),
        (9_000_000, 700),
        (623, 623),
    ] {
        let found: Vec<i32> = filled(&backend, shown, 0, |out| {
            rng.random(
                &mut Window::new(out, (len - shown) as u64, len as u64)?,
                None,
            )
        });
        let words = (0..len).map(|_| engine.word() as i32 & i32::MAX);
        let expected: Vec<_> = words.collect();
        assert_same_bits(&found, &expected[len - shown..], len);
    }
}

fn far_jumps_add_up(backend: Device) {
    let window = |rng: &mut MtGenerator, len, start, total| {
        filled::<f32>(&backend, len, 0, |out| {
            rng.rand(&mut Window::new(out, start, total)?)
        })
    };
    let (mut at_once, mut in_steps) = (seeded(&backend, 9), seeded(&backend, 9));
    let (first, second, total) = (0x1234_5678_9ABC, 0x0FED_CBA9_8765, 1 << 48);
    let expected = window(&mut at_once, 1000, first + second, total);
    window(&mut in_steps, 0, 0, first);
    assert_same_bits(
        &window(&mut in_steps, 1000, second, total - first),
        &expected,
        "values",
    );
    assert!(at_once.state() == in_steps.state());
}

/// The values that PyTorch's issue tracker shows for releases up to 2.6.
fn gives_mkls_published_values(backend: Device) {
    let old = |seed| seeded(&backend, seed).with_release(Release::V2_4);
    let coins: Vec<u8> = filled(&backend, 5, 1, |out| old(0).bernoulli(out, 0.5));
    assert_eq!(coins, [1, 0, 0, 1, 1]);
    let mut rng = old(42);
    filled::<f32>(&backend, 5, 1, |out| rng.rand(out));
    let times: Vec<f32> = filled(&backend, 5, 1, |out| rng.exponential(out, 1.0));
    assert_eq!(
        format!("{times:.4?}"),
        "[0.5809, 0.0436, 2.0548, 1.9680, 0.3315]"
    );
}

fn unknown_last_bits_are_refused_by_name() {
    let (mean, std, a, b) = (0.0, 1.0, -2.0, 2.0);
    let mut rng = seeded(&Cpu::new(), 1).with_release(Release::V2_6);
    let before = rng.state();
    let errors = [
        rng.sample_vec::<f64>(Request::Exponential { rate: 1.0 }, 9)
            .unwrap_err(),
        rng.sample_vec::<f32>(Request::TruncNormal { mean, std, a, b }, 9)
            .unwrap_err(),
    ];
    for (error, name) in errors
        .iter()
        .zip(["exponential in f64", "trunc_normal in f32"])
    {
        assert!(error.to_string().starts_with(name), "{error}");
    }
    assert!(rng.state() == before);
    let [inverted, named] = [
        Request::TruncNormal { mean, std, a, b },
        Request::TruncNormalInverting { mean, std, a, b },
    ]
    .map(|request| {
        seeded(&Cpu::new(), 1)
            .sample_vec::<bf16>(request, 999)
            .unwrap()
    });
    assert_same_bits(&named, &inverted, "bf16");
    rng.sample_vec::<f32>(Request::TruncNormalInverting { mean, std, a, b }, 9)
        .unwrap();
}

fn the_number_of_threads_changes_nothing(cpu: Cpu) {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(7)
        .build()
        .unwrap();
    let make = |threads| {
        let mut rng = seeded(&cpu.with_threads(threads), 2);
        let normals = rng.sample_vec::<f32>(
            Request::Normal {
                mean: 0.0,
                std: 1.0,
            },
            3_100_003,
        );
        (normals.unwrap(), rng.state())
    };
    let (expected, state) = make(1);
    for threads in [2, 7] {
        let found = pool.install(|| make(threads));
        assert_same_bits(&found.0, &expected, threads);
        assert!(found.1 == state);
    }
}

fn a_refused_call_changes_nothing(backend: Device) {
    let device: Device = backend;
    let tensor = |values: [f32; 4]| {
        AnyBuffer::from_bytes(&device, DType::F32, bytemuck::cast_slice(&values)).unwrap()
    };
    let (sound, late_fault, dead_row) = (
        tensor([0.5; 4]),
        tensor([0.5, 0.5, 0.5, -1.0]),
        tensor([1.0, 1.0, 0.0, 0.0]),
    );
    let (good, bad, dead) = (sound.as_input(), late_fault.as_input(), dead_row.as_input());
    let refusals = [
        (
            Request::Normal {
                mean: 0.0,
                std: -1.0,
            },
            DType::F32,
            4,
            "std",
        ),
        (
            Request::NormalNonContiguous {
                mean: 0.0,
                std: f64::NAN,
            },
            DType::F32,
            4,
            "std",
        ),
        (
            Request::NormalEach {
                mean: good,
                std: bad,
            },
            DType::F32,
            4,
            "every std",
        ),
        (
            Request::NormalEach {
                mean: good,
                std: good,
            },
            DType::F32,
            3,
            "the mean has 4",
        ),
        (
            Request::Normal {
                mean: 0.0,
                std: 1.0,
            },
            DType::I32,
            4,
            "i32",
        ),
        (Request::Random { low: Some(256) }, DType::U8, 4, "low"),
        (
            Request::Random {
                low: Some(i64::MIN),
            },
            DType::I32,
            4,
            "i32",
        ),
        (Request::Random { low: None }, DType::U32, 4, "u32"),
        (
            Request::BernoulliEach { p: bad },
            DType::U8,
            4,
            "every probability",
        ),
        (
            Request::FeatureDropout {
                input: good,
                p: 0.5,
                channel_len: 3,
            },
            DType::F32,
            4,
            "channel",
        ),
        (
            Request::FeatureDropout {
                input: good,
                p: 0.5,
                channel_len: 0,
            },
            DType::F32,
            4,
            "channel",
        ),
        (
            Request::FeatureDropout {
                input: good,
                p: 1.5,
                channel_len: 2,
            },
            DType::F32,
            4,
            "p must",
        ),
        (
            Request::Dropout {
                input: good,
                p: 0.5,
                width: None,
            },
            DType::F64,
            4,
            "the input",
        ),
        (Request::Randperm, DType::U8, 257, "256"),
        (
            Request::Poisson { rate: bad },
            DType::F32,
            4,
            "-1 at index 3",
        ),
        (
            Request::Gamma { alpha: bad },
            DType::F32,
            4,
            "-1 at index 3",
        ),
        (Request::Gamma { alpha: good }, DType::F16, 4, "f16"),
        (
            Request::Multinomial {
                weights: good,
                rows: 1,
            },
            DType::I64,
            5,
            "samples",
        ),
        (
            Request::Multinomial {
                weights: bad,
                rows: 1,
            },
            DType::I64,
            2,
            "index 3",
        ),
        (
            Request::MultinomialWithReplacement {
                weights: dead,
                rows: 2,
            },
            DType::I64,
            6,
            "row 1",
        ),
    ];
    let mut rng = seeded(&device, 1);
    for (request, dtype, len, cause) in refusals {
        let mut out = AnyBuffer::zeros(&device, dtype, len).unwrap();
        let error = rng
            .fill(request, out.view(..).unwrap())
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
        assert!(
            out.to_bytes().unwrap().iter().all(|&byte| byte == 0),
            "{error}"
        );
    }
    let mut out = AnyBuffer::zeros(&device, DType::I64, 4).unwrap();
    let window = out.view(..).unwrap().window(1, 9).unwrap();
    assert!(rng.fill(Request::Randperm, window).is_err());
    assert!(rng.state() == seeded(&device, 1).state());
}

fn a_state_goes_on_in_either_form() {
    let next = |rng: &mut MtGenerator| {
        let request = Request::LogNormal {
            mean: 0.3,
            std: 1.7,
        };
        rng.sample_vec::<f64>(request, 700).unwrap()
    };
    // A new seed, a spare normal, and words that are all spent.
    for earlier in [0, 3, 312] {
        let mut rng = MtGenerator::new(Cpu::new(), u64::MAX - 11, Platform::Windows)
            .with_release(Release::V2_13);
        rng.log_normal(&mut vec![0f32; earlier], 0.0, 1.0).unwrap();
        let (bytes, text) = (
            rng.rng_state(),
            serde_json::to_string(&rng.state()).unwrap(),
        );
        let mut from_text =
            MtGenerator::resume(Cpu::new(), &serde_json::from_str(&text).unwrap()).unwrap();
        assert_eq!(from_text.release(), Release::V2_13);
        let mut from_bytes = MtGenerator::new(Cpu::new(), 0, Platform::Windows);
        from_bytes.set_rng_state(&bytes).unwrap();
        let expected = next(&mut rng);
        for resumed in [&mut from_text, &mut from_bytes] {
            assert!(resumed.rng_state() == bytes && resumed.initial_seed() == u64::MAX - 11);
            assert_same_bits(&next(resumed), &expected, earlier);
        }
    }
    // PyTorch's second spare normal passes through, and a new seed clears it.
    let mut rng = seeded(&Cpu::new(), 1);
    let mut bytes = rng.rng_state();
    bytes[5048..5053].copy_from_slice(&[1, 2, 3, 4, 1]);
    rng.set_rng_state(&bytes).unwrap();
    next(&mut rng);
    assert_eq!(rng.rng_state()[5048..], bytes[5048..]);
    rng.manual_seed(1);
    assert!(rng.state() == seeded(&Cpu::new(), 1).state());
}

fn a_damaged_state_is_refused() {
    let mut rng = seeded(&Cpu::new(), 1);
    rng.rand(&mut [0f32; 10]).unwrap();
    let (sound, state) = (rng.rng_state(), rng.state());
    for len in [0, 16, 5048, 5057] {
        let error = rng.set_rng_state(&vec![1; len]).unwrap_err();
        assert!(matches!(error, Error::Parameter { .. }), "{error}");
    }
    // The count of words left, the flag of a seed, the position, and the words.
    for (bytes, value) in [
        (8..12, 0),
        (8..9, 0x70),
        (12..16, 0),
        (16..18, 3),
        (24..5016, 0),
    ] {
        let mut damaged = sound;
        damaged[bytes].fill(value);
        let error = rng.set_rng_state(&damaged).unwrap_err();
        assert!(matches!(error, Error::DamagedState(_)), "{error}");
    }
    assert!(rng.state() == state);

    for (field, value) in [("words", serde_json::json!([1, 2])), ("next", 625.into())] {
        let mut saved = serde_json::to_value(&state).unwrap();
        saved[field] = value;
        let damaged: MtState = serde_json::from_value(saved).unwrap();
        let error = MtGenerator::resume(Cpu::new(), &damaged).unwrap_err();
        assert!(matches!(error, Error::DamagedState(_)), "{error}");
    }
}

fn a_small_stack_is_enough() {
    let work = || {
        let device = Device::from(Cpu::new());
        let mut rng = seeded(&device, 4);
        let mut bytes = Vec::new();
        for operator in 0..WINDOWED_OPERATORS {
            let call = (operator, DType::F64);
            bytes.extend(
                run(
                    &mut rng,
                    &device,
                    call,
                    1 << 30..(1 << 30) + 70_000,
                    1 << 40,
                )
                .concat(),
            );
        }
        let (mut order, ones) = ([0; 100], ramp(&device, DType::F32, 0..100));
        let mut rng = MtGenerator::resume(Cpu::new(), &rng.state()).unwrap();
        rng.data_loader_order(&mut order).unwrap();
        rng.fill(
            Request::Multinomial {
                weights: ones.as_input(),
                rows: 1,
            },
            AnyView::new(&mut order),
        )
        .unwrap();
        rng.poisson(&mut [0f32; 2], &[3.0, 30.0]).unwrap();
        (bytes, order, rng.state())
    };
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    assert!(thread.spawn(work).unwrap().join().unwrap() == work());
}

fn a_capture_is_refused(gpu: Cuda) {
    let stream = Stream::new(&gpu);
    let mut out = stream.backend().zeros::<f32>(64).unwrap();
    let mut rng = seeded(&stream.backend(), 1);
    let before = rng.state();
    stream.capture(|| {
        assert!(
            rng.randn(&mut out)
                .unwrap_err()
                .to_string()
                .contains("graph")
        )
    });
    assert!(rng.state() == before);
}
