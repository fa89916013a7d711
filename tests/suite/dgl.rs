//! What DGL's recordings leave out, and twinrand's parallel `choice`.

use std::collections::HashMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use twinrand::device::State;
use twinrand::dgl::Replacement::{self, With, Without};
use twinrand::dgl::{self, Engine, Generator, Index, ParallelGenerator, Weight};
use twinrand::{Backend, Cpu, Device, Error, View, curand, math};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            engines_of_other_threads_and_huge_populations,
            exhausted_weights_give_dgls_filler,
            the_gpu_generator_is_xorwow,
            parallel_uniform_matches_the_model_at_boundaries,
            parallel_weighted_matches_the_model_at_boundaries,
            parallel_frequencies_fit,
            saved_states_go_on,
            bad_input_is_named_and_changes_nothing,
            hostile_arguments_never_panic,
        ]
    );
    register!(suite.once, Nothing, [parallel_orders_fit]);
}

/// `std::uniform_int_distribution<long>` on `std::default_random_engine(-2)`, in libstdc++ 12: three
/// draws below each bound in turn.
const LIBSTDCXX_DRAWS: [(u64, [i64; 3]); 5] = [
    (2147483645, [16806, 282475248, 1622650072]),
    (2147483646, [984943657, 1144108929, 470211271]),
    (2147483647, [1457850877, 1115438164, 1137522502]),
    (1099511627776, [738750905952, 421050337227, 461036333412]),
    (
        9223372036854775807,
        [
            8902566977283693651,
            5035799209394608901,
            7845356865780460176,
        ],
    ),
];

/// Either generator, with weights from the host.
trait Chooser {
    fn uniform<I: Index>(
        &mut self,
        out: &mut View<I>,
        population: u64,
        mode: Replacement,
    ) -> twinrand::Result<()>;
    fn weighted<I: Index, W: Weight>(
        &mut self,
        backend: &impl Backend,
        out: &mut View<I>,
        weights: &[W],
        mode: Replacement,
    ) -> twinrand::Result<()>;
    fn position(&self) -> String;
}

macro_rules! choosers {
    ($($type:ident),*) => {$(
        impl Chooser for $type {
            fn uniform<I: Index>(&mut self, out: &mut View<I>, population: u64, mode: Replacement) -> twinrand::Result<()> {
                self.choice(out, population, mode)
            }

            fn weighted<I: Index, W: Weight>(&mut self, backend: &impl Backend, out: &mut View<I>, weights: &[W], mode: Replacement) -> twinrand::Result<()> {
                self.weighted_choice(out, &backend.upload(weights)?, mode)
            }

            fn position(&self) -> String {
                serde_json::to_string(&self.state()).unwrap()
            }
        }
    )*};
}

choosers!(Generator, ParallelGenerator);

fn uniform(
    backend: &impl Backend,
    rng: &mut impl Chooser,
    n: usize,
    population: u64,
    mode: Replacement,
) -> Vec<i64> {
    filled(backend, n, 1, |out| rng.uniform(out, population, mode))
}

fn weighted(
    backend: &impl Backend,
    rng: &mut impl Chooser,
    n: usize,
    weights: &[impl Weight],
    mode: Replacement,
) -> Vec<i64> {
    filled(backend, n, 1, |out| {
        rng.weighted(backend, out, weights, mode)
    })
}

fn engines_of_other_threads_and_huge_populations(backend: Device) {
    let mut rng = Generator::for_thread(backend.clone(), Engine::Minstd, -5, 3);
    for (population, draws) in LIBSTDCXX_DRAWS {
        assert_eq!(uniform(&backend, &mut rng, 3, population, With), draws);
    }
    // PCG's published outputs for seed 42 and stream 54.
    let mut rng = Generator::for_thread(backend.clone(), Engine::Pcg32, 42, 54);
    let words = [0xa15c_02b7, 0x7b47_f409, 0xba1d_3330];
    assert_eq!(uniform(&backend, &mut rng, 3, 1 << 32, With), words);
    rng.set_seed(42);
    let high = words[0] / (i64::from(u32::MAX) / 256);
    assert_eq!(
        uniform(&backend, &mut rng, 1, 1 << 40, With),
        [high << 32 | words[1]]
    );
}

fn exhausted_weights_give_dgls_filler(backend: Device) {
    for (engine, filler) in [(Engine::Minstd, 0), (Engine::Pcg32, -1)] {
        let mut rng = Generator::new(backend.clone(), engine, 1);
        let picks = weighted(&backend, &mut rng, 3, &[0.0f32, 0.0, 4.0], Without);
        assert_eq!(picks, [2, filler, filler]);
        // The newer DGL draws nothing for a filler.
        let mut shorter = Generator::new(backend.clone(), engine, 1);
        weighted(&backend, &mut shorter, 1, &[0.0f32, 0.0, 4.0], Without);
        assert_eq!(rng.state() == shorter.state(), engine == Engine::Pcg32);
    }
}

fn the_gpu_generator_is_xorwow(backend: Device) {
    let found: Vec<u32> = filled(&backend, 9, 0, |out| {
        dgl::gpu_generator(backend.clone(), -2).bits(out)
    });
    let mut expected = [0; 9];
    curand::Generator::xorwow(Cpu::new(), u64::MAX - 1)
        .bits(&mut expected)
        .unwrap();
    assert_eq!(found, expected);
}

/// One call of the parallel stream, as `docs/dgl.md` defines it.
struct Model {
    seed: u64,
    call: u64,
}

impl Model {
    fn words(&self, item: u64) -> [u32; 4] {
        State::philox(self.seed, self.call, 4 * item).word4()
    }

    fn below(&self, item: u64, bound: u64) -> u64 {
        let carry = |carry: u128, word: u32| (carry + u128::from(word) * u128::from(bound)) >> 32;
        self.words(item).into_iter().fold(0, carry) as u64
    }

    fn fraction(&self, item: u64) -> f64 {
        (self.below(item, 1 << 52) as f64 + 0.5) / (1u64 << 52) as f64
    }

    fn uniform(&self, n: usize, population: u64, mode: Replacement) -> Vec<i64> {
        let mut moved = HashMap::new();
        let sample = |i| {
            if mode == With {
                return self.below(i, population);
            }
            let (target, own) = (
                i + self.below(i, population - i),
                *moved.get(&i).unwrap_or(&i),
            );
            moved.insert(target, own).unwrap_or(target)
        };
        (0..n as u64)
            .map(sample)
            .map(|member| member as i64)
            .collect()
    }

    fn weighted(&self, n: usize, weights: &[f64], mode: Replacement) -> Vec<i64> {
        if mode == Without {
            let time =
                |j: usize| math::log(-math::log(self.fraction(j as u64))) - math::log(weights[j]);
            let mut members: Vec<_> = (0..weights.len()).map(|j| (time(j), j as i64)).collect();
            members.sort_by(|a, b| a.0.total_cmp(&b.0));
            return members[..n].iter().map(|member| member.1).collect();
        }
        let mut levels = vec![weights.to_vec()];
        while levels[0].len() > 1 {
            levels.insert(
                0,
                levels[0]
                    .chunks(8)
                    .map(|group| group.iter().sum())
                    .collect(),
            );
        }
        let sample = |i| {
            let (mut point, mut node) = (self.fraction(i) * levels[0][0], 0);
            for level in &levels[1..] {
                let group = level.chunks(8).nth(node).unwrap();
                let before = |child: usize| group[..child].iter().sum::<f64>();
                let child = (0..group.len())
                    .rfind(|&c| group[c] > 0.0 && before(c) <= point)
                    .unwrap();
                (point, node) = (point - before(child), 8 * node + child);
            }
            node as i64
        };
        (0..n as u64).map(sample).collect()
    }
}

const SEED: u64 = 0xFEDC_BA98_7654_3210;

fn parallel_uniform_matches_the_model_at_boundaries(backend: Device) {
    let sizes = [
        (0, 0),
        (1, 1),
        (2, 2),
        (33, 40),
        (2047, 2048),
        (2049, 2049),
        (4097, 5000),
        (8193, 8193),
        (9000, i32::MAX as u64),
        (100, (1 << 32) + 1),
        (100, i64::MAX as u64),
    ];
    let (mut rng, mut calls) = (ParallelGenerator::new(backend.clone(), SEED), 0..);
    for ((n, population), mode) in sizes
        .into_iter()
        .flat_map(|size| [(size, With), (size, Without)])
    {
        let call = calls.next().unwrap();
        let expected = Model { seed: SEED, call }.uniform(n, population, mode);
        assert_same_bits(
            &uniform(&backend, &mut rng, n, population, mode),
            &expected,
            (n, population, mode),
        );
        if population <= i32::MAX as u64 {
            rng.set_seed(SEED);
            rng.skip(call);
            let narrow: Vec<i32> = filled(&backend, n, 3, |out| rng.choice(out, population, mode));
            assert!(
                narrow.into_iter().map(i64::from).eq(expected),
                "{n} of {population}"
            );
        }
    }
}

fn parallel_weighted_matches_the_model_at_boundaries(backend: Device) {
    let (mut rng, mut calls) = (ParallelGenerator::new(backend.clone(), SEED), 0..);
    let mut source = State::philox(3, 0, 0);
    for (n, population) in [
        (1, 1),
        (0, 2),
        (5, 8),
        (6, 9),
        (40, 64),
        (41, 65),
        (7, 513),
        (2049, 4097),
        (3000, 9000),
    ] {
        let weight = |j| {
            if j % 5 == 3 {
                0.0
            } else {
                source.log_normal(0.0, 3.0)
            }
        };
        let narrow: Vec<f32> = (0..population).map(weight).collect();
        let wide: Vec<f64> = narrow
            .iter()
            .map(|&weight| f64::from(weight) / 3.0)
            .collect();
        for mode in [With, Without] {
            let mut model = || Model {
                seed: SEED,
                call: calls.next().unwrap(),
            };
            let exact: Vec<f64> = narrow.iter().copied().map(f64::from).collect();
            let context = (n, population, mode);
            assert_same_bits(
                &weighted(&backend, &mut rng, n, &narrow, mode),
                &model().weighted(n, &exact, mode),
                context,
            );
            assert_same_bits(
                &weighted(&backend, &mut rng, n, &wide, mode),
                &model().weighted(n, &wide, mode),
                context,
            );
        }
    }
}

/// Pearson's test. By the Wilson-Hilferty approximation, a sound sampler fails it once in a million.
#[track_caller]
fn assert_fits(samples: impl IntoIterator<Item = i64>, weights: &[f64]) {
    let mut counts = vec![0.0; weights.len()];
    samples
        .into_iter()
        .for_each(|sample| counts[sample as usize] += 1.0);
    let (n, total) = (counts.iter().sum::<f64>(), weights.iter().sum::<f64>());
    let (mut statistic, mut freedom) = (0.0, -1.0);
    for (count, weight) in counts.iter().zip(weights) {
        let expected = n * (weight / total);
        if expected == 0.0 {
            assert_eq!(*count, 0.0, "an impossible outcome came up");
        } else {
            statistic += (count - expected).powi(2) / expected;
            freedom += 1.0;
        }
    }
    let variance: f64 = 2.0 / (9.0 * freedom);
    let limit = freedom * (1.0 - variance + 4.75 * variance.sqrt()).powi(3);
    assert!(
        statistic < limit,
        "chi-square is {statistic} with {freedom} degrees of freedom"
    );
}

fn parallel_frequencies_fit(backend: Device) {
    let rng = &mut ParallelGenerator::new(backend.clone(), 1);
    assert_fits(uniform(&backend, rng, 100_000, 97, With), &[1.0; 97]);
    for mode in [With, Without] {
        let picks = uniform(&backend, rng, 20_000, 3 << 61, mode);
        assert_fits(picks.iter().map(|pick| pick >> 56), &[1.0; 96]);
        assert_fits(picks.iter().map(|pick| pick % 64), &[1.0; 64]);
    }
    for scale in [1.0, f64::from_bits(1), 1e305] {
        let weights: Vec<f64> = (0..100).map(|j| f64::from(j % 7) * scale).collect();
        assert_fits(weighted(&backend, rng, 50_000, &weights, With), &weights);
    }
}

/// Every ordered outcome of three draws without replacement is as likely as successive draws make it.
fn parallel_orders_fit() {
    let chances = |weights: [f64; 5]| -> Vec<f64> {
        let total: f64 = weights.iter().sum();
        let chance = |outcome: usize| {
            let (mut left, mut chance) = (weights, 1.0);
            for member in [outcome / 25, outcome / 5 % 5, outcome % 5] {
                chance *= left[member] / total / (left.iter().sum::<f64>() / total);
                left[member] = 0.0;
            }
            chance
        };
        (0..125).map(chance).collect()
    };
    let mut rng = ParallelGenerator::new(Cpu::new(), 2);
    let mut outcomes = |weights: Option<[f64; 5]>| -> Vec<i64> {
        let outcome = |_| {
            let mut picks = [0i64; 3];
            match weights {
                Some(weights) => rng.weighted_choice(&mut picks, &weights, Without).unwrap(),
                None => rng.choice(&mut picks, 5, Without).unwrap(),
            }
            picks[0] * 25 + picks[1] * 5 + picks[2]
        };
        (0..60_000).map(outcome).collect()
    };
    assert_fits(outcomes(None), &chances([1.0; 5]));
    for scale in [1.0, f64::from_bits(1), 1e307] {
        let weights = [1.0, 5.0, 0.0, 2.0, 3.0].map(|weight| weight * scale);
        assert_fits(outcomes(Some(weights)), &chances(weights));
    }
}

fn saved_states_go_on(backend: Device) {
    fn go_on<C: Chooser>(backend: &impl Backend, mut whole: C, mut resumed: C) {
        uniform(backend, &mut whole, 10, 1000, With);
        assert_eq!(resumed.position(), whole.position());
        assert_eq!(
            uniform(backend, &mut resumed, 50, 60, Without),
            uniform(backend, &mut whole, 50, 60, Without)
        );
    }
    let text = include_str!("../states/dgl.json");
    let load =
        |text: &str| serde_json::from_str::<([dgl::State; 2], dgl::ParallelState)>(text).unwrap();
    let (serial, parallel) = load(text);
    for (engine, state) in [Engine::Minstd, Engine::Pcg32].into_iter().zip(&serial) {
        let whole = Generator::for_thread(backend.clone(), engine, 42, 1);
        go_on(
            &backend,
            whole,
            Generator::resume(backend.clone(), state).unwrap(),
        );
    }
    let whole = ParallelGenerator::new(backend.clone(), 42);
    go_on(
        &backend,
        whole,
        ParallelGenerator::resume(backend.clone(), &parallel).unwrap(),
    );

    let ([_, damaged], _) = load(&text.replace("pcg32", "minstd"));
    assert!(matches!(
        Generator::resume(backend, &damaged),
        Err(Error::DamagedState(_))
    ));
}

fn bad_input_is_named_and_changes_nothing(backend: Device) {
    fn refuses<C: Chooser>(
        backend: &impl Backend,
        rng: &mut C,
        cause: &str,
        call: impl FnOnce(&mut C, &mut View<i32>) -> twinrand::Result<()>,
    ) {
        let (before, mut out) = (rng.position(), backend.upload(&[7; 3]).unwrap());
        let message = call(rng, &mut View::new(&mut out))
            .expect_err(cause)
            .to_string();
        assert!(
            message.contains(cause),
            "{message:?} does not name {cause:?}"
        );
        assert_eq!(
            (rng.position(), backend.download(&out).unwrap()),
            (before, vec![7; 3])
        );
    }
    fn refuses_all(backend: &impl Backend, rng: &mut impl Chooser) {
        refuses(backend, rng, "without replacement is 3", |rng, out| {
            rng.uniform(out, 2, Without)
        });
        refuses(backend, rng, "without replacement is 3", |rng, out| {
            rng.weighted(backend, out, &[1f32; 2], Without)
        });
        refuses(backend, rng, "population must be at least 1", |rng, out| {
            rng.uniform(out, 0, With)
        });
        refuses(backend, rng, "population must be at least 1", |rng, out| {
            rng.weighted(backend, out, &[0f32; 0], With)
        });
        refuses(backend, rng, "index type", |rng, out| {
            rng.uniform(out, 1 << 31, With)
        });
        for mode in [With, Without] {
            for bad in [-1e-30, f32::NAN, f32::INFINITY] {
                let mut weights = [1.0; 100];
                weights[77] = bad;
                refuses(backend, rng, "at index 77", |rng, out| {
                    rng.weighted(backend, out, &weights, mode)
                });
            }
            for weights in [[0.0; 9], [f64::MAX; 9]] {
                refuses(backend, rng, "sum of the weights", |rng, out| {
                    rng.weighted(backend, out, &weights, mode)
                });
            }
        }
    }
    refuses_all(
        &backend,
        &mut Generator::new(backend.clone(), Engine::Minstd, 1),
    );
    refuses_all(
        &backend,
        &mut Generator::new(backend.clone(), Engine::Pcg32, 1),
    );
    let rng = &mut ParallelGenerator::new(backend.clone(), 1);
    refuses_all(&backend, rng);
    refuses(&backend, rng, "positive weights", |rng, out| {
        rng.weighted(&backend, out, &[1.0, -0.0, 0.0, 2.0], Without)
    });
}

fn hostile_arguments_never_panic(backend: Device) {
    /// Either every index is in its range, or the error is about an argument.
    fn survives(
        backend: &impl Backend,
        rng: &mut impl Chooser,
        n: usize,
        population: u64,
        weights: &[f64],
        mode: Replacement,
    ) {
        let narrow: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
        for call in 0..3 {
            let mut outcome = Ok(());
            let picks: Vec<i64> = filled(backend, n, 0, |out| {
                outcome = match call {
                    0 => rng.uniform(out, population, mode),
                    1 => rng.weighted(backend, out, weights, mode),
                    _ => rng.weighted(backend, out, &narrow, mode),
                };
                Ok(())
            });
            let range = if call == 0 {
                0..population as i64
            } else {
                -1..weights.len() as i64
            };
            match outcome {
                Ok(()) => assert!(picks.iter().all(|pick| range.contains(pick)), "{picks:?}"),
                Err(error) => assert!(
                    matches!(error, Error::Parameter { .. } | Error::TooLarge { .. }),
                    "{error}"
                ),
            }
        }
    }
    let populations = [
        0,
        1,
        5,
        100,
        (1 << 31) - 2,
        1 << 32,
        i64::MAX as u64,
        u64::MAX,
    ];
    let weight = prop_oneof![
        9 => select(&[0.0, -0.0, 5e-324, 1e-45, 1.0, 3e38][..]),
        1 => select(&[-1.0, f64::MAX, f64::INFINITY, f64::NAN][..]),
    ];
    let seed = || select(&[0, 1, i32::MAX as u64, 1 << 31, u64::MAX][..]);
    let inputs = (
        0..7usize,
        select(populations.to_vec()),
        vec(weight, 0..10),
        select(&[With, Without][..]),
        [seed(), seed()],
    );
    check(
        150,
        inputs,
        |(n, population, weights, mode, [seed, other])| {
            for engine in [Engine::Minstd, Engine::Pcg32] {
                let rng =
                    &mut Generator::for_thread(backend.clone(), engine, seed as i32, other as u32);
                survives(&backend, rng, n, population, &weights, mode);
            }
            let rng = &mut ParallelGenerator::new(backend.clone(), seed);
            rng.skip(other);
            survives(&backend, rng, n, population, &weights, mode);
        },
    );
}
