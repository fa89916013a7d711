//! Paddle 3's operators, beyond their recordings and their published values.

use twinrand::paddle::{Generator, Release, Request};
use twinrand::{
    AnyInput, AnyView, Backend, Card, Device, Element, Error, Float, Layout, Result, Window, bf16,
    f16,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            windows_are_parts_of_the_whole,
            a_strided_dropout_follows_the_coordinates,
            a_dropout_of_all_or_nothing_draws_nothing,
            a_truncated_normal_starts_again_where_its_count_wraps,
            bad_arguments_are_named_and_change_nothing,
        ]
    );
    register!(suite.once, Nothing, [releases_parse_as_paddle_prints_them]);
}

fn generator(backend: &Device, offset: u64) -> Generator {
    let mut rng =
        Generator::new(backend, 3, Card::new(2, 512).unwrap()).with_release(Release::V3_3);
    rng.set_offset(offset);
    rng
}

fn windows_are_parts_of_the_whole(backend: Device) {
    let requests: [fn(AnyInput) -> Request; 5] = [
        |_| Request::Exponential { rate: 2.0 },
        |_| Request::TruncatedNormal {
            mean: 0.5,
            std: 2.0,
            a: -1.0,
            b: 3.0,
        },
        |p| Request::Bernoulli { p },
        |rate| Request::Poisson { rate },
        |input| Request::Dropout { input, p: 0.3 },
    ];
    check(
        60,
        (0..5usize, 0..9000usize, 0..4000usize, 0..4000usize, 0..8u64),
        |(op, start, len, rest, offset)| {
            let total = start + len + rest;
            let input = Vec::from_iter((0..total).map(|i| (i % 97) as f32 / 97.0));
            let draw = |start: usize, len| {
                let (mut rng, input) = (
                    generator(&backend, offset),
                    backend.upload(&input[start..start + len]).unwrap(),
                );
                let values = filled::<f32>(&backend, len, start % 4, |out| {
                    let out = &mut Window::new(out, start as u64, total as u64)?;
                    rng.fill(requests[op](AnyInput::new(&input)), AnyView::new(out))
                });
                (values, rng.state())
            };
            let ((whole, after_all), (part, after_part)) = (draw(0, total), draw(start, len));
            assert_same_bits(&part, &whole[start..start + len], "the window");
            assert_eq!(after_part, after_all);
        },
    );
}

fn a_strided_dropout_follows_the_coordinates(backend: Device) {
    fn compare<T: Float>(backend: &Device) {
        let (rows, columns) = (70, 91);
        let values = filled::<T>(backend, rows * columns, 0, |out| {
            generator(backend, 0).normal(out, 0.0, 1.0)
        });
        let turned =
            Vec::from_iter((0..values.len()).map(|i| values[i % rows * columns + i / rows]));
        let (values, turned) = (
            backend.upload(&values).unwrap(),
            backend.upload(&turned).unwrap(),
        );
        let expected = filled(backend, rows * columns, 0, |out| {
            generator(backend, 5).dropout(out, &values, 0.4)
        });
        let found = filled::<T>(backend, rows * columns, 0, |out| {
            let (by_columns, by_rows) = (
                Layout::strided(&[70, 91], &[1, 70])?,
                Layout::packed(&[70, 91]),
            );
            let input = AnyInput::new(&turned).strided(&by_columns)?;
            let out = AnyView::new(out).strided(&by_rows)?;
            generator(backend, 5).fill(Request::Dropout { input, p: 0.4 }, out)
        });
        assert_same_bits(&found, &expected, T::DTYPE);
    }
    compare::<f16>(&backend);
    compare::<bf16>(&backend);
    compare::<f32>(&backend);
    compare::<f64>(&backend);
}

fn a_dropout_of_all_or_nothing_draws_nothing(backend: Device) {
    let values = [1.5f32, -0.0, f32::INFINITY, -2.0, 7.0];
    let (mut rng, input) = (generator(&backend, 8), backend.upload(&values).unwrap());
    assert_same_bits(
        &filled(&backend, 5, 0, |out| rng.dropout(out, &input, 0.0)),
        &values,
        0,
    );
    assert_same_bits(
        &filled(&backend, 5, 0, |out| rng.dropout(out, &input, 1.0)),
        &[0.0; 5],
        1,
    );
    assert_eq!(rng.offset(), 8);
}

fn a_truncated_normal_starts_again_where_its_count_wraps(backend: Device) {
    let draw = |offset| {
        filled::<f32>(&backend, 1000, 0, |out| {
            generator(&backend, offset).truncated_normal(out, 0.0, 1.0, -2.0, 2.0)
        })
    };
    // 2^32 is 4,294,967 calls of 1000, and 296 more.
    assert_same_bits(&draw(4_294_967)[296..], &draw(0)[..704], "after the wrap");
}

fn bad_arguments_are_named_and_change_nothing(backend: Device) {
    #[track_caller]
    fn refuses<T: Element>(
        backend: &Device,
        cause: &str,
        call: impl Fn(&mut Generator, &mut twinrand::View<T>) -> Result<()>,
    ) {
        let mut rng = generator(backend, 8);
        let found = filled(backend, 4, 0, |out| {
            let message = call(&mut rng, out).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
            Ok(())
        });
        assert_same_bits(&found, &filled(backend, 4, 0, |_| Ok(())), cause);
        assert_eq!(rng.offset(), 8);
    }
    let (on, tensor) = (&backend, |values: &[f32]| backend.upload(values).unwrap());
    refuses::<f32>(on, "deviation", |rng, out| {
        rng.truncated_normal(out, 0.0, 0.0, -2.0, 2.0)
    });
    refuses::<f32>(on, "at least a", |rng, out| {
        rng.truncated_normal(out, 0.0, 1.0, 2.0, f32::NAN)
    });
    refuses::<i32>(on, "above low", |rng, out| rng.randint(out, 3, 3));
    refuses::<u8>(on, "u8", |rng, out| rng.randint(out, 0, 3));
    refuses::<f16>(on, "f16", |rng, out| rng.randperm(out));
    refuses(on, "probabilit", |rng, out| {
        rng.bernoulli(out, &tensor(&[0.5, 0.5, 0.5, 1.5]))
    });
    refuses(on, "rates", |rng, out| rng.poisson(out, &tensor(&[1.0; 3])));
    refuses(on, "from 0 to 1", |rng, out| {
        rng.dropout(out, &tensor(&[1.0; 4]), f64::NAN)
    });
    refuses(on, "row 1", |rng, out| {
        rng.multinomial(out, &tensor(&[1.0, 2.0, 3.0, 0.0, 0.0, 1.0]), 2)
    });
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let weights = tensor(&[1.0, 1.0, 1.0, 1.0, 1.0, bad]);
        refuses(on, "weight", |rng, out| rng.multinomial(out, &weights, 1));
        refuses(on, "weight", |rng, out| {
            rng.multinomial_with_replacement(out, &weights, 1)
        });
    }
    refuses(on, "weight", |rng, out| {
        rng.multinomial_with_replacement(out, &tensor(&[1.0, 0.0]), 2)
    });
    let halves = backend.upload(&[f16::ONE; 4]).unwrap();
    refuses(on, "16-bit", |rng, out| {
        rng.multinomial_with_replacement(out, &halves, 1)
    });

    let of_2022 = Generator::new(on, 1, Card::V100).randperm(&mut backend.zeros::<i64>(4).unwrap());
    assert!(matches!(of_2022, Err(Error::Unsupported { .. })));
}

fn releases_parse_as_paddle_prints_them() {
    for (text, release) in [
        ("2022", Release::V2022),
        ("3.3.1", Release::V3_3),
        ("3.3+cu126", Release::V3_3),
        ("3.3.0+cu130", Release::V3_3Cuda13),
    ] {
        assert_eq!(text.parse(), Ok(release));
        assert_eq!(release.to_string().parse(), Ok(release));
    }
    for text in ["", "2.6.2", "3.2", "3.4", "3.3+rocm", "3.3+cu14"] {
        assert!(text.parse::<Release>().is_err(), "{text}");
    }
}
