//! CUTLASS 4's fills, beyond their recordings.

use std::num::NonZeroU32;

use twinrand::cutlass4::{Generator, Request, Source};
use twinrand::device::State;
use twinrand::{AnyView, Backend, Card, Device, Element, Layout, Window, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            threads_take_the_elements_in_turn,
            strides_move_the_values_and_leave_the_gaps,
            bad_arguments_are_named_and_change_nothing,
        ]
    );
}

fn threads(count: u32) -> Source {
    Source::Threads(NonZeroU32::new(count).unwrap())
}

fn threads_take_the_elements_in_turn(backend: Device) {
    for (source, count) in [
        (threads(1), 1),
        (threads(77), 77),
        (Source::Device(Card::T4), 5120),
    ] {
        let mut rng = Generator::new(&backend, 9, source);
        let mut states =
            Vec::from_iter((0..count).map(|thread| State::xorwow(9, thread as u64, 0)));
        let expected =
            Vec::from_iter((0..11_003).map(|i| states[i % count].uniform().mul_add(-2.5, 2.0)));
        for turn in 0..2 {
            let found = filled(&backend, expected.len(), turn, |out| {
                rng.uniform(out, -0.5, 2.0, None)
            });
            assert_same_bits(&found, &expected, (count, turn));
        }
    }
}

fn strides_move_the_values_and_leave_the_gaps(backend: Device) {
    fn compare<T: Element>(backend: &Device, source: Source, request: Request) {
        let (shape, strides) = ([2, 3, 2, 5, 3, 4], [1, 3, 1300, 11, 60, 200]);
        let mut rng = Generator::new(backend, 9, source);
        let packed = filled::<T>(backend, 720, 0, |out| rng.fill(request, AnyView::new(out)));
        let mut expected = filled(backend, 2100, 0, |_| Ok(()));
        for (i, value) in (0..).zip(packed) {
            let axes = shape.into_iter().zip(strides).rev();
            let (_, place) = axes.fold((i, 0), |(rest, place), (extent, stride)| {
                (rest / extent, place + rest % extent * stride)
            });
            expected[place] = value;
        }
        let found = filled(backend, 2100, 0, |out| {
            rng.fill(
                request,
                AnyView::new(out).strided(&Layout::strided(&shape, &strides)?)?,
            )
        });
        assert_same_bits(&found, &expected, (source, request));
    }
    for source in [Source::Host, threads(96)] {
        for request in [
            Request::Uniform {
                low: -3.0,
                high: 5.0,
                bits: None,
            },
            Request::Gaussian {
                mean: 1.0,
                std: 9.0,
                bits: Some(2),
            },
        ] {
            compare::<f16>(&backend, source, request);
            compare::<f64>(&backend, source, request);
        }
    }
}

fn bad_arguments_are_named_and_change_nothing(backend: Device) {
    let (mut rng, mut out) = (
        Generator::new(&backend, 1, threads(32)),
        backend.zeros::<i8>(8).unwrap(),
    );
    for (cause, result) in [
        ("at least low", rng.uniform(&mut out, 8.0, -8.0, None)),
        ("low", rng.uniform(&mut out, f64::NAN, 8.0, None)),
        ("bits", rng.uniform(&mut out, -8.0, 8.0, Some(31))),
        (
            "range of the element type",
            rng.uniform(&mut out, 0.0, 128.0, None),
        ),
        ("std", rng.gaussian(&mut out, 0.0, f64::INFINITY, None)),
        (
            "window",
            rng.uniform(&mut Window::new(&mut out, 1, 20).unwrap(), 0.0, 1.0, None),
        ),
        (
            "u64",
            rng.uniform(&mut backend.zeros::<u64>(8).unwrap(), 0.0, 1.0, None),
        ),
        (
            "vendor",
            Generator::new(&backend, 1, Source::Device(Card::MI300X))
                .uniform(&mut out, 0.0, 9.0, None),
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(backend.download(&out).unwrap(), [0; 8]);
}
