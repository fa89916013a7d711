//! PyTorch's fills, beyond their recordings.

use std::ops::Range;

use proptest::prelude::*;
use twinrand::device::State;
use twinrand::torch::{Generator, VectorWidth};
use twinrand::{
    Backend, Card, Cpu, Cuda, Device, Element, Error, Float, Memory, View, Window, bf16, curand,
    f16,
};
use twinrand_tests::graph::Stream;
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

use crate::grid_model::{LENGTHS, elements, small_card, threads};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            published_values,
            the_nv_layout_has_a_subsequence_for_each_element,
            a_uniform_of_one_is_never_returned,
            boundaries_of_fills_match_the_model,
            boundaries_of_dropout_match_the_model,
            boundaries_of_tensor_bernoulli_match_the_model,
            randint_is_the_remainder,
            windows_are_parts_of_the_whole,
            windows_of_split_tensors_match_the_model,
            a_saved_state_goes_on,
            bad_arguments_are_refused,
            hostile_arguments_give_a_value_or_an_error,
        ]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [a_replayed_graph_goes_on_and_takes_a_new_seed]
    );
    register!(suite.once, Nothing, [the_rng_state_is_pytorchs]);
}

/// Values that users have published are given to a few decimals, so these tests compare the text.
fn published_values(backend: Device) {
    let new = |seed, card| Generator::new(backend.clone(), seed, card);
    let randn = filled::<f32>(&backend, 3, 0, |out| new(10, Card::T4).randn(out));
    assert_eq!(format!("{randn:.4?}"), "[-0.1029, 1.6810, -0.2708]");
    let rand = filled::<f32>(&backend, 5, 0, |out| new(0, Card::T4).rand(out));
    assert_eq!(format!("{:.4?}", &rand[..3]), "[0.3990, 0.5167, 0.0249]");
    for (card, end) in [
        (Card::A100, "[0.1549, -0.6797, -0.1656]"),
        (Card::H100_SXM, "[-0.6970, -0.7780, 0.3267]"),
    ] {
        let last = filled::<f32>(&backend, 3, 0, |out| {
            new(1, card).randn(&mut Window::new(out, 9_483_261, 9_483_264)?)
        });
        assert_eq!(format!("{last:.4?}"), end);
    }
    let nv = filled::<f32>(&backend, 3, 0, |out| new(0, Card::NV).randn(out));
    assert_eq!(format!("{nv:.5?}"), "[-0.92466, -0.42534, -2.64385]");
}

fn the_nv_layout_has_a_subsequence_for_each_element(backend: Device) {
    let (mut rng, total) = (Generator::new(backend.clone(), 7, Card::NV), 1 << 29);
    for (call, start) in [0, 303_000, total - 500].into_iter().enumerate() {
        let found = filled(&backend, 500, 0, |out| {
            rng.randn(&mut Window::new(out, start, total)?)
        });
        let normal = |i| State::philox(7, i, 4 * call as u64).normal();
        assert_same_bits(
            &found,
            &Vec::from_iter((start..start + 500).map(normal)),
            start,
        );
    }
}

fn a_uniform_of_one_is_never_returned(backend: Device) {
    const SEED: u64 = 16_390_493;
    let new = || Generator::new(backend.clone(), SEED, Card::A100);
    let first =
        |fill: &dyn Fn(&mut View<f32>) -> twinrand::Result<()>| filled(&backend, 1, 0, fill)[0];
    assert_eq!(
        first(&|out| curand::Generator::philox(backend.clone(), SEED).uniform(out)),
        1.0
    );
    assert_eq!(first(&|out| new().rand(out)).to_bits(), 0);
    assert!(first(&|out| new().randn(out)).is_finite());
    assert_eq!(
        first(&|out| new().exponential(out, 1.0)),
        f32::EPSILON / 2.0
    );

    fn stays_below_one<T: Float<Real = f32>>(backend: &impl Backend, mut rng: Generator) {
        let values = filled::<T>(backend, 100_000, 0, |out| rng.rand(out));
        assert!(values.iter().all(|x| (0.0..1.0).contains(&x.widen())));
        assert!(
            values.iter().filter(|x| x.widen() == 0.0).count() > 9,
            "those that round to 1 become 0"
        );
    }
    stays_below_one::<f16>(&backend, new());
    stays_below_one::<bf16>(&backend, new());
}

/// One fill of each element size, since the size decides the vector.
fn boundaries_of_fills_match_the_model(backend: Device) {
    let card = small_card();
    let mut rng = Generator::new(backend.clone(), 9, card);
    rng.set_offset((1 << 34) - 600).unwrap();
    for (n, shift) in LENGTHS
        .into_iter()
        .flat_map(|n| (0..4).map(move |shift| (n, shift)))
    {
        macro_rules! compare {
            ($method:ident($($argument:expr),*), $lanes:literal, $draw:expr) => {
                let offset = rng.offset().unwrap();
                let found = filled(&backend, n as usize, shift, |out| rng.$method(out $(, $argument)*));
                let expected = elements::<_, $lanes>(card, (9, offset), n, 0..n, $draw);
                assert_same_bits(&found, &expected, (stringify!($method), n, shift));
                let words = 4 * n.div_ceil($lanes * threads(card, n).max(1));
                assert_eq!(rng.offset(), Ok(offset + words));
            };
        }
        compare!(bernoulli(0.3), 4, |state| state
            .uniform4()
            .map(|u| u8::from(u < 0.3)));
        compare!(randn(), 4, |state| state.normal4().map(bf16::from_f32));
        compare!(rand(), 4, |state| state.uniform4().map(|u| u % 1.0));
        compare!(normal(1.0, 3.0), 2, |state| state
            .normal2_double()
            .map(|z| z.mul_add(3.0, 1.0)));
    }
}

/// The uniform that PyTorch's dropout kernel gives element `i` of `n`.
fn dropout_uniform(width: VectorWidth, n: u64, i: u64) -> f32 {
    let (width, threads) = (width as u64, threads(small_card(), n));
    let (thread, row) = (i / width % threads, i / width / threads);
    let (draw, lane) = match width {
        1 => (row / 4, row % 4),
        8 => (2 * row + i % 8 / 4, i % 4),
        _ => (row, i % width),
    };
    State::philox(9, thread, 4 * draw).uniform4()[lane as usize]
}

fn boundaries_of_dropout_match_the_model(backend: Device) {
    use VectorWidth::{Eight, Four, One, Two};
    for (turn, vectors) in LENGTHS[..18].iter().enumerate() {
        for width in [One, Two, Four, Eight] {
            let n = vectors * width as u64;
            // The whole, or a window that cuts a vector at both ends.
            for part in [0..n, n / 3..n - n / 5] {
                let value = |i: u64| f16::from_f32(i as f32 % 61.0 - 30.0);
                let keep = |i| u8::from(dropout_uniform(width, n, i) < 0.25);
                let scaled = |i| f16::from_f32(value(i).to_f32() * f32::from(keep(i)) * 4.0);
                let input = backend
                    .upload(&Vec::from_iter(part.clone().map(value)))
                    .unwrap();
                let (mut rng, mut mask) =
                    (Generator::new(backend.clone(), 9, small_card()), Vec::new());
                let found = filled(&backend, input.len(), turn % 4, |out| {
                    let out = &mut Window::new(out, part.start, n)?;
                    mask = filled(&backend, input.len(), turn % 3, |mask| {
                        rng.native_dropout(out, mask, &input, 0.75, width)
                    });
                    Ok(())
                });
                assert_same_bits(
                    &found,
                    &Vec::from_iter(part.clone().map(scaled)),
                    (width, &part),
                );
                assert_same_bits(
                    &mask,
                    &Vec::from_iter(part.clone().map(keep)),
                    (width, &part),
                );
                assert_eq!(rng.offset(), Ok(4 * n.div_ceil(4 * 768)));
            }
        }
    }
}

fn boundaries_of_tensor_bernoulli_match_the_model(backend: Device) {
    let mut rng = Generator::new(backend.clone(), 9, small_card());
    for (turn, n) in LENGTHS.into_iter().enumerate() {
        for start in [0, 1021, u64::from(u32::MAX) - n] {
            let offset = rng.offset().unwrap();
            let uniform = |i: u64| State::philox(9, i / 4, offset).uniform4()[i as usize % 4];
            // Every other probability is the uniform itself, which counts as a success.
            let p = |i| [uniform(i), 0.4][i as usize % 2];
            let probabilities = backend
                .upload(&Vec::from_iter((start..start + n).map(p)))
                .unwrap();
            let found = filled(&backend, n as usize, turn % 4, |out| {
                rng.bernoulli_each(&mut Window::new(out, start, start + n)?, &probabilities)
            });
            let expected = (start..start + n).map(|i| i64::from(uniform(i) <= p(i)));
            assert_same_bits(&found, &Vec::from_iter(expected), (start, n));
            assert_eq!(
                rng.offset(),
                Ok(offset + if start + n > 0 { 12 } else { 0 })
            );
        }
    }
}

fn randint_is_the_remainder(backend: Device) {
    let near_a_power = (0..64u32, -1..2i64)
        .prop_map(|(bits, step)| 2u64.pow(bits).wrapping_add_signed(step).max(1));
    let ranges = prop_oneof![near_a_power, 1..1u64 << 28, 1u64.., Just(u64::MAX)];
    check(120, ranges, |range| {
        let (low, card, n) = (i64::MIN, small_card(), 1600);
        let high = low.wrapping_add_unsigned(range);
        let found = filled(&backend, n as usize, 0, |out| {
            Generator::new(backend.clone(), 4, card).randint(out, low, high)
        });
        let value = |word: u64| low.wrapping_add_unsigned(word % range);
        let expected = if range < 1 << 28 {
            elements(card, (4, 0), n, 0..n, |state| {
                state.word4().map(|word| value(word.into()))
            })
        } else {
            elements(card, (4, 0), n, 0..n, |state| {
                let [a, b, c, d] = state.word4().map(u64::from);
                [value(a << 32 | b), value(c << 32 | d)]
            })
        };
        assert_same_bits(&found, &expected, range);
    });
}

const FILLS: usize = 8;

/// Fill number `which`, with parameters made from `a` and `b`.
fn any_fill<T: Float>(
    rng: &mut Generator,
    out: &mut impl Memory<T>,
    which: usize,
    (a, b): (f64, f64),
) -> twinrand::Result<()> {
    match which {
        0 => rng.uniform(out, a, b),
        1 => rng.normal(out, a, b),
        2 => rng.log_normal(out, a, b),
        3 => rng.exponential(out, a),
        4 => rng.cauchy(out, a, b),
        5 => rng.geometric(out, a),
        6 => rng.bernoulli(out, a),
        _ => rng.randint(out, a as i64, b as i64),
    }
}

fn windows_are_parts_of_the_whole(backend: Device) {
    fn compare<T: Float>(
        backend: &impl Backend,
        which: usize,
        part: Range<usize>,
        total: usize,
        shift: usize,
    ) {
        let [mut all, mut rng] = [(); 2].map(|()| Generator::new(backend.clone(), 3, small_card()));
        let whole = filled::<T>(backend, total, 0, |out| {
            any_fill(&mut all, out, which, (0.3, 5.0))
        });
        let found = filled(backend, part.len(), shift, |out| {
            let out = &mut Window::new(out, part.start as u64, total as u64)?;
            any_fill(&mut rng, out, which, (0.3, 5.0))
        });
        assert_same_bits(&found, &whole[part], T::DTYPE);
        assert_eq!(rng.state(), all.state());
    }
    let len = prop_oneof![0..9usize, 700..800usize, 0..4000usize];
    let start = prop_oneof![
        0..9000usize,
        (1..9usize, 1..9usize).prop_map(|(row, back)| 768 * row - back)
    ];
    check(
        120,
        (0..FILLS, start, len, 0..4000usize, 0..4usize),
        |(which, start, len, rest, shift)| {
            compare::<bf16>(
                &backend,
                which,
                start..start + len,
                start + len + rest,
                shift,
            );
            compare::<f64>(
                &backend,
                which,
                start..start + len,
                start + len + rest,
                shift,
            );
        },
    );
}

/// The launches of a tensor of 4-byte elements, found by halving it until each part fits.
fn pieces(whole: Range<u64>) -> Vec<Range<u64>> {
    if (whole.end - whole.start - 1) * 4 < i32::MAX as u64 {
        return vec![whole];
    }
    let middle = whole.start + (whole.end - whole.start) / 2;
    [pieces(whole.start..middle), pieces(middle..whole.end)].concat()
}

fn windows_of_split_tensors_match_the_model(backend: Device) {
    // A round of this card divides 2^28, so pieces that differ by one element reserve differently.
    let card = Card::new(2, 512).unwrap();
    let words = |n: u64| 4 * n.div_ceil(4 * threads(card, n));
    let longest = 1 << 29;
    for total in [
        longest,
        longest + 1,
        2 * longest,
        2 * longest + 1,
        4 * longest + 3,
        8 * longest - 1,
        12 * longest + 5,
    ] {
        let pieces = pieces(0..total);
        let mut offsets = vec![if pieces.len() > 1 { words(total) } else { 0 }];
        for piece in &pieces {
            offsets.push(offsets[offsets.len() - 1] + words(piece.end - piece.start));
        }
        for window in pieces
            .iter()
            .map(|piece| piece.end - 9..total.min(piece.end + 9))
        {
            let mut expected = Vec::new();
            for (piece, &offset) in pieces.iter().zip(&offsets) {
                let inside = |index: u64| index.clamp(piece.start, piece.end) - piece.start;
                let part = inside(window.start)..inside(window.end);
                expected.extend(elements(
                    card,
                    (6, offset),
                    piece.end - piece.start,
                    part,
                    State::normal4,
                ));
            }
            let mut rng = Generator::new(backend.clone(), 6, card);
            let found = filled(&backend, expected.len(), 0, |out| {
                rng.randn(&mut Window::new(out, window.start, total)?)
            });
            assert_same_bits(&found, &expected, (total, window));
            assert_eq!(rng.offset(), Ok(offsets[pieces.len()]), "{total}");
        }
    }
}

fn a_saved_state_goes_on(backend: Device) {
    let next = |rng: &mut Generator| filled::<f32>(&backend, 50_000, 0, |out| rng.randn(out));
    let mut rng = Generator::new(backend.clone(), 42, Card::T4);
    let first = next(&mut rng);
    let saved = include_str!("../states/torch.json");
    let resume = |text: &str| {
        serde_json::from_str(text).map(|state| Generator::resume(backend.clone(), &state))
    };
    assert_same_bits(
        &next(&mut resume(saved).unwrap().unwrap()),
        &next(&mut rng),
        "resumed",
    );
    assert!(
        resume(&saved.replace("\"offset\": 4", "\"offset\": 5"))
            .unwrap()
            .is_err()
    );
    assert!(resume(&saved.replace("40", "0")).is_err());
    rng.manual_seed(42).unwrap();
    assert_same_bits(&next(&mut rng), &first, "seeded again");
}

fn the_rng_state_is_pytorchs() {
    let mut rng = Generator::new(Cpu::new(), 0x0102, Card::A100);
    rng.rand(&mut [0.0f32; 5]).unwrap();
    let bytes = [2, 1, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(rng.rng_state(), Ok(bytes));

    let mut other = Generator::new(Cpu::new(), 9, Card::A100);
    other.set_rng_state(&bytes).unwrap();
    for bad in [&bytes[..0], &bytes[..9], &[0; 24], &[1; 16]] {
        assert!(matches!(
            other.set_rng_state(bad),
            Err(Error::Parameter { .. })
        ));
    }
    assert_eq!(other.state(), rng.state());
    other.set_rng_state(&bytes[8..]).unwrap();
    assert_eq!((other.initial_seed(), other.offset()), (Ok(4), Ok(0)));
}

fn bad_arguments_are_refused(backend: Device) {
    fn sevens<T: Element>(backend: &impl Backend, seven: T) -> twinrand::Buffer<T> {
        backend.upload(&[seven; 10]).unwrap()
    }
    let mut rng = Generator::new(backend.clone(), 1, Card::A100);
    let (mut out, mut bytes) = (sevens(&backend, 7.0f32), sevens(&backend, 7u8));
    let (mut halves, input) = (sevens(&backend, f16::ONE), sevens(&backend, 0.5f32));
    let mut parameter_errors = vec![
        rng.set_offset(2),
        rng.uniform(&mut out, 1.0, 0.0),
        rng.uniform(&mut out, 0.0, 1e39),
        rng.uniform(&mut out, -3e38, 3e38),
        rng.uniform(&mut halves, 0.0, 65_505.0),
        rng.normal(&mut out, 0.0, -1.0),
        rng.log_normal(&mut out, 0.0, 0.0),
        rng.exponential(&mut out, 0.0),
        rng.cauchy(&mut out, 0.0, 0.0),
        rng.geometric(&mut out, 0.0),
        rng.geometric(&mut out, 1.0),
        rng.bernoulli(&mut out, 1.1),
        rng.randint(&mut out, 5, 5),
        rng.randint(&mut out, (1 << 40) + 1, (1 << 40) + 9),
        rng.randint(&mut bytes, -1, 5),
        rng.randint(&mut bytes, 0, 257),
        rng.randint(&mut halves, 0, 65_506),
        rng.dropout(&mut out, &input, -0.1, VectorWidth::One),
        rng.dropout(&mut out, &input, f64::NAN, VectorWidth::One),
        rng.dropout(&mut out, &input, 0.5, VectorWidth::Four),
        rng.normal(&mut out.view(..0).unwrap(), 0.0, -1.0),
    ];
    parameter_errors
        .extend((0..FILLS).map(|which| any_fill(&mut rng, &mut out, which, (f64::NAN, f64::NAN))));
    for (place, bad) in [(0, -0.1), (4, f32::NAN), (9, 1.1)] {
        let mut p = [0.5; 10];
        p[place] = bad;
        parameter_errors.push(rng.bernoulli_each(&mut out, &backend.upload(&p).unwrap()));
    }
    for (index, result) in parameter_errors.iter().enumerate() {
        assert!(
            matches!(result, Err(Error::Parameter { .. })),
            "{index}: {result:?}"
        );
    }
    for result in [
        rng.bernoulli_each(&mut out.view(1..).unwrap(), &input),
        rng.dropout(&mut out.view(1..).unwrap(), &input, 0.5, VectorWidth::One),
        rng.native_dropout(
            &mut out,
            &mut bytes.view(1..).unwrap(),
            &input,
            0.5,
            VectorWidth::One,
        ),
    ] {
        assert!(
            matches!(result, Err(Error::LengthMismatch { .. })),
            "{result:?}"
        );
    }
    let words = &mut sevens(&backend, 7u32);
    for result in [
        rng.geometric(words, 0.5),
        rng.bernoulli(words, 0.5),
        rng.bernoulli_each(words, &input),
    ] {
        assert!(
            matches!(result, Err(Error::ElementType { .. })),
            "{result:?}"
        );
    }
    let result = rng.bernoulli_each(&mut Window::new(&mut out, 0, 1 << 32).unwrap(), &input);
    assert!(matches!(result, Err(Error::TooLarge { .. })), "{result:?}");
    assert_eq!(backend.download(&out).unwrap(), [7.0; 10]);
    assert_eq!(
        (backend.download(&bytes).unwrap(), rng.offset()),
        (vec![7; 10], Ok(0))
    );
}

/// Whatever the arguments, each back end does what the best CPU path does.
fn hostile_arguments_give_a_value_or_an_error(backend: Device) {
    #[derive(Clone, Copy, Debug)]
    struct Call {
        which: usize,
        reals: (f64, f64),
        bounds: (i64, i64),
        card: Card,
        offset: u64,
        start: u64,
    }
    fn outcome<T: Float>(
        backend: &impl Backend,
        call: Call,
    ) -> (Vec<T>, twinrand::Result<()>, u64) {
        let (mut rng, mut result) = (Generator::new(backend.clone(), u64::MAX, call.card), Ok(()));
        rng.set_offset(call.offset).unwrap();
        let input = backend
            .upload(&[T::narrow(twinrand::math::Real::from_f64(call.reals.1)); 40])
            .unwrap();
        let values = filled(backend, 40, 1, |out| {
            let total = (2 * call.start + 40).min(1 << 48);
            let out = &mut Window::new(out, call.start, total)?;
            result = match call.which.checked_sub(FILLS) {
                None => any_fill(&mut rng, out, call.which, call.reals),
                Some(0) => rng.randint(out, call.bounds.0, call.bounds.1),
                Some(1) => rng.bernoulli_each(out, &input),
                Some(_) => rng.dropout(out, &input, call.reals.0, VectorWidth::aligned::<T>(total)),
            };
            Ok(())
        });
        assert!(result.is_ok() || rng.offset() == Ok(call.offset));
        (values, result, rng.offset().unwrap())
    }
    fn agrees<T: Float>(backend: &impl Backend, call: Call) {
        let (found, expected) = (outcome::<T>(backend, call), outcome::<T>(&Cpu::new(), call));
        assert_same_bits(&found.0, &expected.0, T::DTYPE);
        assert_eq!((found.1, found.2), (expected.1, expected.2));
    }
    let real = || {
        prop_oneof![
            prop::num::f64::ANY,
            prop::num::f32::ANY.prop_map(f64::from),
            0.0..1.0,
            Just(1.0)
        ]
    };
    let bound = || {
        prop_oneof![
            any::<i64>(),
            -70_000..70_000i64,
            i64::MAX - 9..,
            ..i64::MIN + 9
        ]
    };
    let card = prop::sample::select(vec![small_card(), Card::T4, Card::NV]);
    let offset = prop_oneof![any::<u64>(), u64::MAX - 9..].prop_map(|offset| offset & !3);
    let start = prop_oneof![0..9999u64, 0..(1u64 << 48) - 40];
    let inputs = (
        0..FILLS + 3,
        (real(), real()),
        (bound(), bound()),
        card,
        offset,
        start,
    );
    check(
        400,
        inputs,
        |(which, reals, bounds, card, offset, start)| {
            let call = Call {
                which,
                reals,
                bounds,
                card,
                offset,
                start,
            };
            agrees::<f16>(&backend, call);
            agrees::<bf16>(&backend, call);
            agrees::<f32>(&backend, call);
            agrees::<f64>(&backend, call);
        },
    );
}

fn a_replayed_graph_goes_on_and_takes_a_new_seed(gpu: Cuda) {
    const N: usize = 5000;
    /// Every kind of plan, and a fill that is split.
    fn step(rng: &mut Generator, out: &mut twinrand::Buffer<f32>, halves: &twinrand::Buffer<f32>) {
        rng.randn(&mut out.view(..N).unwrap()).unwrap();
        rng.dropout(
            &mut out.view(N..2 * N).unwrap(),
            halves,
            0.5,
            VectorWidth::Four,
        )
        .unwrap();
        rng.bernoulli_each(&mut out.view(2 * N..3 * N).unwrap(), halves)
            .unwrap();
        let mut last = out.view(3 * N..).unwrap();
        rng.rand(&mut Window::new(&mut last, (1 << 29) - 99, 1 << 30).unwrap())
            .unwrap();
    }
    let (stream, cpu) = (Stream::new(&gpu), Cpu::new());
    let gpu = stream.backend();
    let (mut out, halves) = (gpu.zeros(4 * N).unwrap(), gpu.upload(&[0.5; N]).unwrap());
    let (mut expected, host_halves) = (cpu.zeros(4 * N).unwrap(), cpu.upload(&[0.5; N]).unwrap());
    let (mut rng, mut eager) = (
        Generator::new(gpu.clone(), 1, small_card()),
        Generator::new(cpu, 1, small_card()),
    );

    stream.capture(|| {
        assert_eq!(rng.randn(&mut out), Err(Error::NotCapturable));
        assert_eq!(rng.make_capturable(), Err(Error::NotCapturable));
    });
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        step(&mut rng, &mut out, &halves);
        assert_eq!(rng.manual_seed(5), Err(Error::NotCapturable));
    });
    for replay in 0..5 {
        if replay == 3 {
            rng.manual_seed(2).unwrap();
            eager.manual_seed(2).unwrap();
        }
        // A plain call goes on from the replays.
        match replay {
            4 => step(&mut rng, &mut out, &halves),
            _ => graph.launch(),
        }
        step(&mut eager, &mut expected, &host_halves);
        assert_same_bits(
            &gpu.download(&out).unwrap(),
            expected.as_slice().unwrap(),
            replay,
        );
        assert_eq!(rng.state(), eager.state());
    }
}
