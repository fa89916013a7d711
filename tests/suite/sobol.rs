//! Sobol's layouts, scrambles and device states.

use proptest::prelude::*;
use twinrand::curand::{Generator, Kind, Ordering, State};
use twinrand::device::Sobol;
use twinrand::engine::SobolWord;
use twinrand::{Backend, Cpu, Device, Element, Error, Float, View, Window, bf16};
use twinrand_cli::cases::Outcome;
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            boundaries_of_both_layouts,
            long_fills_and_their_windows,
            fills_equal_the_device_functions,
            bad_input_changes_nothing,
            a_saved_state_goes_on,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [
            direction_numbers_are_curands,
            the_seeded_scramble_keeps_nets,
            the_seeded_scramble_is_the_documented_one,
            the_seeded_scramble_beats_monte_carlo,
            device_poisson_is_curands,
            device_poisson_inverts_the_distribution,
        ]
    );
}

fn generator(backend: &impl Backend, kind: Kind, dimensions: u32, ordering: Ordering) -> Generator {
    let mut rng = Generator::new(backend.clone(), kind).unwrap();
    rng.set_dimensions(dimensions).unwrap();
    rng.set_ordering(ordering).unwrap();
    rng
}

/// A fill of `points` points against the device API, which steps through them one at a time.
struct Fill {
    ordering: Ordering,
    points: usize,
    /// The window, in thousandths of the fill.
    part: [usize; 2],
    misalignment: usize,
}

impl Fill {
    fn matches<W: SobolWord, T: Element>(
        &self,
        backend: &impl Backend,
        rng: &mut Generator,
        host: impl FnOnce(&mut Generator, &mut View<T>) -> twinrand::Result<()>,
        device: impl Fn(&mut Sobol<W>) -> T,
    ) {
        let mut states = rng.sobol_states::<W>().unwrap();
        let (dimensions, total) = (states.len(), states.len() * self.points);
        let interleaved = self.ordering == Ordering::Interleaved;
        let dimension = |i| {
            if interleaved {
                i % dimensions
            } else {
                i / self.points
            }
        };
        let expected: Vec<T> = (0..total)
            .map(|i| device(&mut states[dimension(i)]))
            .collect();

        let [start, end] = self.part.map(|part| part * total / 1000);
        let found = filled(
            backend,
            end - start,
            self.misalignment,
            |out: &mut View<T>| host(rng, &mut Window::new(out, start as u64, total as u64)?),
        );
        assert_same_bits(
            &found,
            &expected[start..end],
            (rng.kind(), self.ordering, dimensions, self.points, start),
        );
        assert_eq!(rng.sobol_states::<W>().unwrap()[0].word(), states[0].word());
    }
}

fn words_match(backend: Device, cases: u32, shapes: impl Strategy<Value = (u32, usize)>) {
    let near = |end: u64| end - 300..=end;
    let offset = prop_oneof![0..9u64, near(1 << 32), near(u64::MAX), any::<u64>()];
    let part = prop_oneof![Just([0, 1000]), [0..=1000usize, 0..=1000]];
    check(
        cases,
        (shapes, offset, part, 0..4usize, any::<[bool; 2]>()),
        |((dimensions, points), offset, mut part, misalignment, [wide, interleaved])| {
            let ordering = if interleaved {
                Ordering::Interleaved
            } else {
                Ordering::Default
            };
            let kind = if wide {
                Kind::SeededSobol64
            } else {
                Kind::SeededSobol32
            };
            let mut rng = generator(&backend, kind, dimensions, ordering);
            rng.set_offset(offset).unwrap();
            part.sort();
            let fill = Fill {
                ordering,
                points,
                part,
                misalignment,
            };
            if wide {
                fill.matches(
                    &backend,
                    &mut rng,
                    |rng, out| rng.bits(out),
                    Sobol::<u64>::word,
                );
            } else {
                fill.matches(
                    &backend,
                    &mut rng,
                    |rng, out| rng.bits(out),
                    Sobol::<u32>::word,
                );
            }
        },
    );
}

fn boundaries_of_both_layouts(backend: Device) {
    words_match(
        backend,
        200,
        prop_oneof![4 => (1..10u32, 0..300usize), 4 => (1..4u32, 1020..1030usize), 1 => (1022..1027u32, 0..7usize)],
    );
}

fn long_fills_and_their_windows(backend: Device) {
    words_match(
        backend,
        10,
        prop_oneof![
            (1..4u32, 200_000..400_000usize),
            (30..2100u32, 60..200usize)
        ],
    );
}

fn fills_equal_the_device_functions(backend: Device) {
    fn at_width<W: SobolWord>(backend: &impl Backend, kind: Kind, ordering: Ordering) {
        let (rng, fill) = (
            &mut generator(backend, kind, 3, ordering),
            Fill {
                ordering,
                points: 1001,
                part: [0, 1000],
                misalignment: 1,
            },
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.uniform(out),
            Sobol::<W>::uniform,
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.uniform(out),
            Sobol::<W>::uniform_double,
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.normal(out, 0.0, 1.0),
            Sobol::<W>::normal,
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.normal(out, 0.0, 1.0),
            Sobol::<W>::normal_double,
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.normal(out, 0.0, 1.0),
            |state: &mut Sobol<W>| bf16::narrow(state.normal()),
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.log_normal(out, 0.5, 2.0),
            |state: &mut Sobol<W>| state.log_normal(0.5, 2.0),
        );
        fill.matches(
            backend,
            rng,
            |rng, out| rng.log_normal(out, 0.5, 2.0),
            |state: &mut Sobol<W>| state.log_normal_double(0.5, 2.0),
        );
    }
    at_width::<u32>(&backend, Kind::Sobol32, Ordering::Default);
    at_width::<u64>(&backend, Kind::Sobol64, Ordering::Interleaved);
}

fn bad_input_changes_nothing(backend: Device) {
    let mut rng = generator(&backend, Kind::Sobol32, 3, Ordering::Default);
    let (before, mut out) = (rng.state().unwrap(), backend.upload(&[7u32; 4]).unwrap());
    assert_eq!(
        rng.bits(&mut out),
        Err(Error::PartialPoint {
            len: 4,
            dimensions: 3
        })
    );
    assert!(matches!(
        rng.bits(&mut backend.zeros::<u64>(3).unwrap()),
        Err(Error::ElementType { .. })
    ));
    assert!(matches!(
        rng.sobol_states::<u64>(),
        Err(Error::ElementType { .. })
    ));
    for dimensions in [0, 20_001, u32::MAX] {
        assert!(matches!(
            rng.set_dimensions(dimensions),
            Err(Error::Parameter { .. })
        ));
    }
    assert!(matches!(
        rng.seed(1),
        Err(Error::Unsupported { what: "seed", .. })
    ));
    assert!(matches!(
        rng.set_ordering(Ordering::Legacy),
        Err(Error::Parameter { .. })
    ));
    assert_eq!(
        (rng.state().unwrap(), backend.download(&out).unwrap()),
        (before, vec![7; 4])
    );

    let mut philox = Generator::philox(backend, 1);
    assert!(matches!(
        philox.set_dimensions(1),
        Err(Error::Unsupported { .. })
    ));
    assert!(matches!(
        philox.set_ordering(Ordering::Interleaved),
        Err(Error::Parameter { .. })
    ));
    assert!(matches!(
        philox.sobol_states::<u32>(),
        Err(Error::Unsupported { .. })
    ));
}

fn a_saved_state_goes_on(backend: Device) {
    let next = |rng: &mut Generator| filled::<u64>(&backend, 500, 0, |out| rng.bits(out));
    let resume = |text: &str| {
        Generator::resume(
            backend.clone(),
            &serde_json::from_str::<State>(text).unwrap(),
        )
    };
    let mut rng = generator(&backend, Kind::SeededSobol64, 5, Ordering::Interleaved);
    rng.seed(42).unwrap();
    next(&mut rng);
    let saved = include_str!("../states/sobol.json");
    assert_eq!(next(&mut resume(saved).unwrap()), next(&mut rng));
    for (sound, damaged) in [
        ("\"dimensions\": 5", "\"dimensions\": 0"),
        ("seeded_sobol64", "philox"),
    ] {
        assert!(matches!(
            resume(&saved.replace(sound, damaged)),
            Err(Error::DamagedState(_))
        ));
    }
}

/// Neighbouring points differ by one direction number.
fn numbers(start: Sobol<u64>) -> [u64; 64] {
    std::array::from_fn(|k| {
        let mut state = start;
        state.skip((1 << k) - 1);
        state.word() ^ state.word()
    })
}

fn direction_numbers_are_curands() {
    let states = generator(&Cpu::new(), Kind::Sobol64, 20_000, Ordering::Default)
        .sobol_states()
        .unwrap();
    let table: Vec<u64> = states.into_iter().flat_map(numbers).collect();
    // Of what `curandGetDirectionVectors64` gives in cuRAND 10.4.0.35.
    let digest = "426cd71aa88cd5bd391c0d69c30b7b415fe7c1c3f9224ba8eb1dfa6a7bd0de11";
    assert_eq!(Outcome::of(&table).sha256(), digest);
}

fn the_seeded_scramble_keeps_nets() {
    const LOG2: u32 = 10;
    let mut rng = generator(&Cpu::new(), Kind::SeededSobol32, 40, Ordering::Default);
    let mut points = vec![[0u32; 1 << LOG2]; 40];
    let cell = |word: u32, digits: u32| (u64::from(word) << digits >> 32) as usize;
    let one_in_each_box = |x: &[u32], y: &[u32], x_digits: u32| {
        let mut boxes: Vec<_> = x
            .iter()
            .zip(y)
            .map(|(&x, &y)| (cell(x, x_digits), cell(y, LOG2 - x_digits)))
            .collect();
        boxes.sort();
        boxes.windows(2).all(|pair| pair[0] != pair[1])
    };
    for seed in 0..4 {
        rng.seed(seed).unwrap();
        for _block in 0..3 {
            rng.bits(points.as_flattened_mut()).unwrap();
            assert!(points.iter().all(|x| one_in_each_box(x, x, LOG2)));
            assert!((0..=LOG2).all(|digits| one_in_each_box(&points[0], &points[1], digits)));
        }
    }
}

/// The scramble is our own, so a plain model of its definition is what holds it fixed.
fn the_seeded_scramble_is_the_documented_one() {
    let states = |kind| {
        let mut rng = generator(&Cpu::new(), kind, 7, Ordering::Default);
        if kind != Kind::Sobol64 {
            rng.seed(99).unwrap();
        }
        rng
    };
    let mut plain = states(Kind::Sobol64).sobol_states::<u64>().unwrap()[6];
    let mut wide = states(Kind::SeededSobol64).sobol_states::<u64>().unwrap()[6];
    let mut narrow = states(Kind::SeededSobol32).sobol_states::<u32>().unwrap()[6];
    let mut philox = twinrand::device::State::philox(99, 6, 0);
    let random: [u64; 65] =
        std::array::from_fn(|_| u64::from(philox.word()) | u64::from(philox.word()) << 32);
    for _ in 0..100 {
        let (x, mut expected) = (plain.word(), random[0]);
        for bit in (0..64).filter(|bit| x >> bit & 1 == 1) {
            expected ^= (1 << bit) + random[64 - bit] % (1 << bit);
        }
        assert_eq!(
            (wide.word(), narrow.word()),
            (expected, (expected >> 32) as u32)
        );
        plain.skip(1_234_567);
        wide.skip(1_234_567);
        narrow.skip(1_234_567);
    }
}

/// The product of 3x^2 over five coordinates, each shrunk halfway to 1, has the integral 1.
fn the_seeded_scramble_beats_monte_carlo() {
    let mut points = vec![[0.0f64; 5]; 4096];
    let mut errors = |mut rng: Generator| {
        let error = |seed| {
            rng.seed(seed).unwrap();
            rng.uniform(points.as_flattened_mut()).unwrap();
            let value = |point: &[f64; 5]| point.iter().map(|x| 0.5 + 1.5 * x * x).product::<f64>();
            points.iter().map(value).sum::<f64>() / points.len() as f64 - 1.0
        };
        let errors: Vec<f64> = (0..32).map(error).collect();
        let mean_of = |power| errors.iter().map(|error| error.powi(power)).sum::<f64>() / 32.0;
        (mean_of(1), mean_of(2).sqrt())
    };
    let (bias, sobol) = errors(generator(
        &Cpu::new(),
        Kind::SeededSobol32,
        5,
        Ordering::Interleaved,
    ));
    let (_, monte_carlo) = errors(Generator::philox(Cpu::new(), 0));
    println!("root mean square errors: Sobol {sobol:.2e}, Monte Carlo {monte_carlo:.2e}");
    assert!(sobol * 10.0 < monte_carlo);
    assert!(
        bias.abs() < 3.0 * sobol / 32f64.sqrt(),
        "the replicates are biased by {bias}"
    );
}

fn device_poisson_is_curands() {
    fn digest<W: SobolWord>(kind: Kind) -> String {
        let mut rng = generator(&Cpu::new(), kind, 3, Ordering::Default);
        rng.set_offset(7).unwrap();
        let start = rng.sobol_states::<W>().unwrap()[2];
        let counts = |rate| {
            let mut state = start;
            (0..5000).map(move |_| state.poisson(rate))
        };
        let rates = [0.01, 3.5, 499.0, 500.5, 999.0, 1000.0, 123_456.0];
        Outcome::of(&rates.into_iter().flat_map(counts).collect::<Vec<_>>()).sha256()
    }
    // Of `curand_poisson` in cuRAND 10.4.0 on an H100, where both widths gave the same counts.
    let recorded = "32cdd4cf5a696d352120e4e3f17658374adbb1819c0c406f0378c8e847986c8d";
    assert_eq!(digest::<u32>(Kind::Sobol32), recorded);
    assert_eq!(digest::<u64>(Kind::Sobol64), recorded);
}

fn device_poisson_inverts_the_distribution() {
    let mut rng = generator(&Cpu::new(), Kind::SeededSobol32, 1, Ordering::Default);
    rng.seed(3).unwrap();
    let mut state = rng.sobol_states::<u32>().unwrap()[0];
    for rate in [0.01f64, 3.5, 499.0, 500.5, 999.0] {
        for _ in 0..200 {
            let uniform = (f64::from({ state }.word()) + 0.5) / 2f64.powi(32);
            let (mut count, mut ln_term, mut sum) = (0, -rate, (-rate).exp());
            while sum < uniform {
                count += 1;
                ln_term += (rate / f64::from(count)).ln();
                sum += ln_term.exp();
            }
            assert_eq!(state.poisson(rate), count, "rate {rate}");
        }
    }
    let normal = { state }.normal_double();
    assert_eq!(
        state.poisson(1000.0),
        (1000.0 + 1000f64.sqrt() * normal).round() as u32
    );
    assert_eq!(
        [0.0, -1.0, f64::NAN, f64::NEG_INFINITY].map(|rate| state.poisson(rate)),
        [0; 4]
    );
    // The largest uniform can lie above every sum, where cuRAND's search never ends.
    let mut last = Sobol::<u64>::scrambled([0; 64], u64::MAX, 0);
    assert!((1..1000).all(|rate| (rate..2 * rate + 30).contains(&last.poisson(rate.into()))));
}
