//! Paddle's fills, beyond their recordings.

use proptest::prelude::*;
use twinrand::math::{fast_logf, log, logf};
use twinrand::paddle::{Generator, HostExponential, Interval};
use twinrand::transform::{Map, Transform, Uniform};
use twinrand::{Backend, Card, Cpu, Device, Error, Window, bf16, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

use crate::grid_model::{LENGTHS, elements, small_card, threads};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            boundaries_match_the_model_at_any_offset,
            a_uniform_of_one_is_the_lower_bound,
            windows_are_parts_of_the_whole,
            a_saved_state_goes_on,
            bad_arguments_are_refused,
            hostile_arguments_give_a_value_or_an_error,
        ]
    );
    register!(
        suite.on_every_cpu,
        Nothing,
        [the_general_form_takes_any_transform]
    );
    register!(suite.once, Nothing, [a_reserved_launch_gives_the_fill]);
}

fn boundaries_match_the_model_at_any_offset(backend: Device) {
    let card = small_card();
    for (turn, n) in LENGTHS.into_iter().enumerate() {
        // The block counter carries into its second word during the longer fills.
        let (offset, shift) = ((1 << 34) - 12 + turn as u64 % 7, turn % 4);
        let mut rng = Generator::new(backend.clone(), 9, card);
        rng.set_offset(offset);
        let found = filled(&backend, n as usize, shift, |out| rng.exponential(out, 4.0));
        let draw =
            |state: &mut _| twinrand::device::State::uniform4(state).map(|u| -0.25 * fast_logf(u));
        assert_same_bits::<f32>(&found, &elements(card, (9, offset), n, 0..n, draw), n);

        let words = 4 * n.div_ceil(4 * threads(card, n).max(1));
        let found = filled(&backend, n as usize, shift, |out| rng.normal(out, 1.0, 3.0));
        let expected = elements(card, (9, offset + words), n, 0..n, |state| {
            state.normal2_double().map(|z| z.mul_add(3.0, 1.0))
        });
        assert_same_bits(&found, &expected, n);
        assert_eq!(rng.offset(), offset + 2 * words, "f64 reserves as f32 does");
    }
}

fn a_uniform_of_one_is_the_lower_bound(backend: Device) {
    let mut rng = Generator::new(backend.clone(), 16_390_493, Card::V100);
    assert_same_bits(
        &filled(&backend, 1, 0, |out| rng.uniform(out, 2.0, 3.0)),
        &[2.0f32],
        "uniform",
    );
    rng.seed(16_390_493);
    assert_same_bits(
        &filled(&backend, 1, 0, |out| rng.exponential(out, 1.0)),
        &[-0.0f32],
        "exponential",
    );
}

fn windows_are_parts_of_the_whole(backend: Device) {
    let new = |offset| {
        let mut rng = Generator::new(backend.clone(), 3, small_card());
        rng.set_offset(offset);
        rng
    };
    check(
        40,
        (0..9000usize, 0..4000usize, 0..4000usize, 0..4usize, 0..4u64),
        |(start, len, rest, shift, offset)| {
            let (mut all, mut part, total) = (new(offset), new(offset), start + len + rest);
            let whole = filled::<f16>(&backend, total, 0, |out| all.normal(out, 0.5, 2.0));
            let found = filled(&backend, len, shift, |out| {
                part.normal(&mut Window::new(out, start as u64, total as u64)?, 0.5, 2.0)
            });
            assert_same_bits(&found, &whole[start..start + len], "the window");
            assert_eq!(part.state(), all.state());
        },
    );
}

fn the_general_form_takes_any_transform(cpu: Cpu) {
    #[derive(Clone, Copy)]
    struct Die;
    impl Map<f32> for Die {
        type Out = u8;
        fn map(&self, uniform: f32) -> u8 {
            (6.0 * uniform).ceil() as u8
        }
    }
    let (card, n) = (small_card(), 5000);
    let mut rng = Generator::new(cpu, 5, card);
    let singles = Uniform::<f32>::default();

    let rolls = filled(&cpu, n as usize, 1, |out| {
        rng.distribution_and_transform(out, singles.then(Die))
    });
    let expected = elements(card, (5, 0), n, 0..n, |state| {
        state.uniform4().map(|u| Die.map(u))
    });
    assert_same_bits(&rolls, &expected, "dice");

    let waits = singles.then(HostExponential { rate: 3.0 });
    let found = filled(&cpu, n as usize, 0, |out| {
        rng.distribution_and_transform(out, waits)
    });
    let expected = elements(card, (5, 8), n, 0..n, |state| {
        state.uniform4().map(|u| -logf(1.0 - u) / 3.0)
    });
    assert_same_bits(&found, &expected, "f32");

    let waits = Uniform::<f64>::default().then(HostExponential { rate: 3.0 });
    let found = filled(&cpu, n as usize, 0, |out| {
        rng.distribution_and_transform(out, waits)
    });
    let expected = elements(card, (5, 16), n, 0..n, |state| {
        state.uniform2_double().map(|u| -log(1.0 - u) / 3.0)
    });
    assert_same_bits(&found, &expected, "f64");
    assert_eq!(HostExponential { rate: 3.0 }.map(1.0), f32::INFINITY);
}

fn a_reserved_launch_gives_the_fill() {
    let mut rng = Generator::new(Cpu::new(), 5, small_card());
    rng.set_offset(7);
    let mut twin = Generator::resume(Cpu::new(), &rng.state()).unwrap();
    let uniform = Uniform::<f64>::default().then(Interval {
        low: -1.0,
        high: 2.0,
    });
    for n in LENGTHS {
        let (launch, mut found) = (rng.reserve(n), vec![f64::NAN; n as usize]);
        for thread in 0..launch.threads + 9 {
            launch.run(thread, &uniform, |index, value| {
                found[index as usize] = value
            });
        }
        let expected = filled(&Cpu::new(), n as usize, 0, |out| {
            twin.uniform(out, -1.0, 2.0)
        });
        assert_same_bits(&found, &expected, n);
    }
}

fn a_saved_state_goes_on(backend: Device) {
    let next =
        |rng: &mut Generator| filled::<f32>(&backend, 50_000, 0, |out| rng.normal(out, 0.0, 1.0));
    let mut rng = Generator::new(backend.clone(), 42, Card::T4);
    rng.set_offset(3);
    next(&mut rng);
    let saved = serde_json::from_str(include_str!("../states/paddle.json")).unwrap();
    let mut resumed = Generator::resume(backend.clone(), &saved).unwrap();
    assert_eq!(resumed.card(), Card::T4);
    assert_same_bits(&next(&mut resumed), &next(&mut rng), "resumed");
}

fn bad_arguments_are_refused(backend: Device) {
    let mut rng = Generator::new(backend.clone(), 1, Card::V100);
    let mut out = backend.upload(&[7.0f32; 9]).unwrap();
    for result in [
        rng.uniform(&mut out, 1.0, 0.0),
        rng.uniform(&mut out, f32::NEG_INFINITY, 0.0),
        rng.uniform(&mut out, 0.0, f32::NAN),
        rng.normal(&mut out, f32::NAN, 1.0),
        rng.normal(&mut out, 0.0, f32::INFINITY),
        rng.exponential(&mut out, 0.0),
        rng.exponential(&mut out, f32::NAN),
    ] {
        assert!(matches!(result, Err(Error::Parameter { .. })), "{result:?}");
    }
    let result = rng.normal(&mut backend.zeros::<bf16>(9).unwrap(), 0.0, 1.0);
    assert!(matches!(result, Err(Error::ElementType { .. })));
    assert_eq!(
        (backend.download(&out).unwrap(), rng.offset()),
        (vec![7.0; 9], 0)
    );
}

fn hostile_arguments_give_a_value_or_an_error(backend: Device) {
    let real = || prop::num::f32::ANY;
    let offset = prop_oneof![any::<u64>(), u64::MAX - 9..];
    let card = prop::sample::select(vec![small_card(), Card::T4, Card::NV]);
    let inputs = (
        0..3,
        real(),
        real(),
        offset,
        card,
        0..(1u64 << 48) - 99,
        0..99usize,
    );
    check(150, inputs, |(op, a, b, offset, card, start, len)| {
        let mut rng = Generator::new(backend.clone(), u64::MAX, card);
        rng.set_offset(offset);
        filled::<f64>(&backend, len, 1, |out| {
            let out = &mut Window::new(out, start, 1 << 48)?;
            let result = match op {
                0 => rng.uniform(out, a, b),
                1 => rng.normal(out, a, b),
                _ => rng.exponential(out, a),
            };
            assert_eq!(result.is_err(), rng.offset() == offset);
            Ok(())
        });
        assert!(rng.reserve(u64::MAX).threads > 0);
    });
}
