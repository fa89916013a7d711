//! Philox, XORWOW and MRG32k3a against the plain model.

use proptest::prelude::*;
use proptest::sample::select;
use twinrand::curand::{Generator, Kind, Ordering};
use twinrand::{Backend, Cpu, Device, Element, Float, Memory, View, Window, bf16, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

use crate::lane_model::{Draw, MEAN, Model, STD};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            mixed_calls_follow_the_model,
            any_split_gives_the_same_bytes,
            many_small_mixed_calls_then_a_long_one,
            thousands_of_mixed_calls_follow_the_model,
            spare_normals_outlast_mixed_calls_and_windows,
            windows_are_parts_of_the_whole,
            windows_in_a_loop_follow_the_model,
            a_window_deep_in_a_huge_fill_is_an_offset,
            sizes_around_boundaries,
            halves_are_the_singles_rounded,
            the_counter_carries_into_its_high_word,
        ]
    );
    register!(
        suite.on_every_cpu,
        Nothing,
        [
            any_thread_count_gives_the_same_bytes,
            long_fills_are_cut_into_chunks_unseen
        ]
    );
}

const DRAWS: [Draw; 7] = [
    Draw::Bits,
    Draw::Uniform,
    Draw::Normal,
    Draw::LogNormal,
    Draw::UniformDouble,
    Draw::NormalDouble,
    Draw::LogNormalDouble,
];
const KINDS: [Kind; 3] = [Kind::Philox, Kind::Xorwow, Kind::Mrg32k3a];

#[derive(Clone, Copy, Debug)]
struct Setup {
    kind: Kind,
    ordering: Ordering,
    seed: u64,
    offset: u64,
}

impl Setup {
    /// The legacy ordering gives MRG32k3a few enough lanes for short fills to have many rows.
    fn plain(kind: Kind) -> Self {
        Self {
            kind,
            ordering: Ordering::Legacy,
            seed: 1234,
            offset: 0,
        }
    }

    fn generator(self, backend: &impl Backend) -> Generator {
        let mut rng = Generator::new(backend.clone(), self.kind).unwrap();
        rng.seed(self.seed).unwrap();
        rng.set_ordering(self.ordering).unwrap();
        rng.set_offset(self.offset).unwrap();
        rng
    }

    fn model(self) -> Model {
        Model::new(self.kind, self.seed, self.ordering, self.offset)
    }
}

fn offsets() -> impl Strategy<Value = u64> {
    prop_oneof![
        select(vec![0, 1, 4095, 4097, u64::MAX - 2]),
        0..1u64 << 20,
        any::<u64>()
    ]
}

fn setups() -> impl Strategy<Value = Setup> {
    let shapes = vec![
        (Kind::Philox, Ordering::Default),
        (Kind::Philox, Ordering::Legacy),
        (Kind::Xorwow, Ordering::Best),
        (Kind::Xorwow, Ordering::Seeded),
        (Kind::Mrg32k3a, Ordering::Default),
        (Kind::Mrg32k3a, Ordering::Legacy),
    ];
    (select(shapes), any::<u64>(), offsets()).prop_map(|((kind, ordering), seed, offset)| Setup {
        kind,
        ordering,
        seed,
        offset,
    })
}

fn lengths() -> impl Strategy<Value = usize> {
    prop_oneof![3 => 0..10usize, 3 => 0..20_000usize, 1 => 260_000..270_000usize]
}

/// Where a call's values go: `len` of them from `start` on of `total`, off a 16-byte boundary.
#[derive(Clone, Copy, Debug)]
struct Part {
    start: u64,
    len: usize,
    total: u64,
    misalignment: usize,
}

fn whole(len: usize, misalignment: usize) -> Part {
    Part {
        start: 0,
        len,
        total: len as u64,
        misalignment,
    }
}

fn real<T: Float>(
    rng: &mut Generator,
    draw: Draw,
    out: &mut impl Memory<T>,
) -> twinrand::Result<()> {
    use twinrand::math::Real;
    let (mean, std) = (T::Real::from_f64(MEAN), T::Real::from_f64(STD));
    match draw {
        Draw::Normal | Draw::NormalDouble => rng.normal(out, mean, std),
        Draw::LogNormal | Draw::LogNormalDouble => rng.log_normal(out, mean, std),
        _ => rng.uniform(out),
    }
}

fn widened<T: Element + Into<f64>>(
    backend: &impl Backend,
    part: Part,
    call: impl FnOnce(&mut View<T>) -> twinrand::Result<()>,
) -> Vec<f64> {
    let values = filled(backend, part.len, part.misalignment, |out| {
        call(&mut Window::new(out, part.start, part.total)?)
    });
    values.into_iter().map(Into::into).collect()
}

fn drawn(backend: &impl Backend, rng: &mut Generator, draw: Draw, part: Part) -> Vec<f64> {
    match draw {
        Draw::Bits => widened::<u32>(backend, part, |out| rng.bits(out)),
        Draw::Uniform | Draw::Normal | Draw::LogNormal => {
            widened::<f32>(backend, part, |out| real(rng, draw, out))
        }
        _ => widened::<f64>(backend, part, |out| real(rng, draw, out)),
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Draw(Draw, usize, usize),
    Seed(u64),
    Offset(u64),
    /// Saves the state as text, and goes on with a generator made from it.
    Resume,
}

fn mixed_calls_follow_the_model(backend: Device) {
    let step = prop_oneof![
        8 => (select(&DRAWS), lengths(), 0..4usize).prop_map(|(draw, n, shift)| Step::Draw(draw, n, shift)),
        1 => (0..3u64).prop_map(Step::Seed),
        1 => offsets().prop_map(Step::Offset),
        1 => Just(Step::Resume),
    ];
    check(
        16,
        (setups(), prop::collection::vec(step, 1..8)),
        |(setup, steps)| {
            let (mut rng, mut model) = (setup.generator(&backend), setup.model());
            for step in steps {
                match step {
                    Step::Draw(draw, n, shift) => {
                        assert_same_bits(
                            &drawn(&backend, &mut rng, draw, whole(n, shift)),
                            &model.draw(draw, n),
                            step,
                        );
                    }
                    Step::Seed(seed) => {
                        rng.set_seed_without_rewind(seed).unwrap();
                        model.set_seed(seed);
                    }
                    Step::Offset(offset) => {
                        rng.set_offset(offset).unwrap();
                        model.set_offset(offset);
                    }
                    Step::Resume => {
                        let text = serde_json::to_string(&rng.state().unwrap()).unwrap();
                        rng = Generator::resume(
                            backend.clone(),
                            &serde_json::from_str(&text).unwrap(),
                        )
                        .unwrap();
                    }
                }
            }
        },
    );
}

fn any_split_gives_the_same_bytes(backend: Device) {
    let pieces = prop::collection::vec((lengths(), 0..4usize), 1..5);
    check(
        12,
        (setups(), select(&DRAWS), pieces),
        |(setup, draw, pieces)| {
            let is_pair = setup.kind != Kind::Philox
                && !matches!(draw, Draw::Bits | Draw::Uniform | Draw::UniformDouble);
            let mut rng = setup.generator(&backend);
            let piece = |(n, shift): (usize, _)| {
                drawn(
                    &backend,
                    &mut rng,
                    draw,
                    whole(if is_pair { n & !1 } else { n }, shift),
                )
            };
            let values: Vec<_> = pieces.into_iter().flat_map(piece).collect();
            assert_same_bits(
                &values,
                &setup.model().draw(draw, values.len()),
                "the pieces",
            );
        },
    );
}

/// Leaves the lanes at hundreds of different places, more than a plan holds by value.
fn many_small_mixed_calls_then_a_long_one(backend: Device) {
    for setup in KINDS.map(Setup::plain) {
        let (mut rng, mut model) = (setup.generator(&backend), setup.model());
        let short = (0..300).map(|i| (DRAWS[i * 5 % 7], i % 23));
        for (draw, n) in short.chain([(Draw::Normal, 600_001), (Draw::UniformDouble, 270_000)]) {
            if n > 1000 {
                rng = Generator::resume(backend.clone(), &rng.state().unwrap()).unwrap();
            }
            assert_same_bits(
                &drawn(&backend, &mut rng, draw, whole(n, 0)),
                &model.draw(draw, n),
                (setup, draw, n),
            );
        }
    }
}

/// Enough calls that the lanes' places are taken into a table several times.
fn thousands_of_mixed_calls_follow_the_model(backend: Device) {
    for kind in KINDS {
        let setup = Setup {
            // Some of Philox's lanes are about to carry into the counter's high word.
            offset: (u64::from(u32::MAX) << 18) - 9000,
            ..Setup::plain(kind)
        };
        let (mut rng, mut model) = (setup.generator(&backend), setup.model());
        let short = (0..2000).map(|i| (DRAWS[i * 4 % 7], i % 23));
        let long = [(Draw::Bits, 600_001), (Draw::UniformDouble, 270_000)];
        let calls = short.clone().chain(long).chain(short).chain(long);
        for (index, (draw, n)) in calls.enumerate() {
            if index % 1500 == 1499 {
                let text = serde_json::to_string(&rng.state().unwrap()).unwrap();
                let state = serde_json::from_str(&text).unwrap();
                rng = Generator::resume(backend.clone(), &state).unwrap();
            }
            let part = Part {
                start: n as u64 / 3 * (index as u64 % 2),
                len: n - n / 3 * (index % 2),
                ..whole(n, 0)
            };
            assert_same_bits(
                &drawn(&backend, &mut rng, draw, part),
                &model.draw(draw, n)[part.start as usize..],
                (kind, index),
            );
        }
    }
}

/// One generator keeps its engines, which hold their own spares. The other takes windows, and sets its
/// engines up from the host's record.
fn spare_normals_outlast_mixed_calls_and_windows(backend: Device) {
    for setup in [Kind::Xorwow, Kind::Mrg32k3a].map(Setup::plain) {
        let [mut kept, mut other] = [(); 2].map(|()| setup.generator(&backend));
        for round in 0..6 {
            for (i, rng) in (0..900).flat_map(|i| [(i, 0), (i, 1)]) {
                let rng = if rng == 0 { &mut kept } else { &mut other };
                if i % 3 == round % 3 {
                    filled(&backend, i % 11, 0, |out| rng.poisson(out, 9000.0));
                } else {
                    drawn(&backend, rng, DRAWS[i % 7], whole(i % 13, 0));
                }
            }
            let text = serde_json::to_string(&other.state().unwrap()).unwrap();
            let state = serde_json::from_str(&text).unwrap();
            assert_eq!(kept.state().unwrap(), state);
            other = Generator::resume(backend.clone(), &state).unwrap();
            // The lanes step over the rest of the short fill, and jump in the long one.
            let total = [9001, 300_001][round % 2];
            let all = filled(&backend, total, 0, |out| kept.poisson(out, 9000.0));
            let part = filled(&backend, 4200, 1, |out| {
                other.poisson(&mut Window::new(out, 3001, total as u64)?, 9000.0)
            });
            assert_same_bits(&part, &all[3001..7201], (setup, round));
        }
    }
}

/// Short fills, whose rest the lanes step over, between ones that are too long for that.
fn windows_in_a_loop_follow_the_model(backend: Device) {
    let parts = [
        (3001, 2, 60_000),
        (3001, 1000, 8000),
        (0, 999, 8001),
        (7, 0, 50),
        (0, 4100, 1_200_000),
        (600_001, 9000, 700_000),
        (0, 9000, 9000),
    ];
    for (kind, draw) in [
        (Kind::Xorwow, Draw::Uniform),
        (Kind::Xorwow, Draw::NormalDouble),
        (Kind::Mrg32k3a, Draw::Normal),
    ] {
        let setup = Setup::plain(kind);
        let (mut rng, mut model) = (setup.generator(&backend), setup.model());
        for (start, len, total) in parts {
            let part = Part {
                start: start as u64,
                len,
                ..whole(total, 0)
            };
            assert_same_bits(
                &drawn(&backend, &mut rng, draw, part),
                &model.draw(draw, total)[start..][..len],
                (kind, draw, part),
            );
        }
    }
}

fn windows_are_parts_of_the_whole(backend: Device) {
    let parts = (lengths(), lengths(), lengths(), 0..4usize);
    check(
        16,
        (setups(), select(&DRAWS), parts),
        |(setup, draw, (before, len, after, misalignment))| {
            let (mut rng, mut model) = (setup.generator(&backend), setup.model());
            assert_same_bits(
                &drawn(&backend, &mut rng, Draw::Bits, whole(3, 0)),
                &model.draw(Draw::Bits, 3),
                "before",
            );
            let part = Part {
                start: before as u64,
                len,
                total: (before + len + after) as u64,
                misalignment,
            };
            let all = model.draw(draw, before + len + after);
            assert_same_bits(
                &drawn(&backend, &mut rng, draw, part),
                &all[before..before + len],
                "the window",
            );
            assert_same_bits(
                &drawn(&backend, &mut rng, draw, whole(9, 0)),
                &model.draw(draw, 9),
                "after",
            );
        },
    );
}

fn a_window_deep_in_a_huge_fill_is_an_offset(backend: Device) {
    let start = (1 << 47) + 12_345;
    for setup in KINDS.map(Setup::plain) {
        let part = Part {
            start,
            len: 5000,
            total: 1 << 48,
            misalignment: 0,
        };
        let found = drawn(
            &backend,
            &mut setup.generator(&backend),
            Draw::Uniform,
            part,
        );
        assert_same_bits(
            &found,
            &Setup {
                offset: start,
                ..setup
            }
            .model()
            .draw(Draw::Uniform, 5000),
            setup,
        );
    }
}

/// The edges of a vector, a block, a row, and of each way of cutting a fill into chunks.
fn sizes_around_boundaries(backend: Device) {
    for (setup, draw) in [
        (Kind::Philox, Draw::Normal),
        (Kind::Philox, Draw::UniformDouble),
        (Kind::Xorwow, Draw::Bits),
        (Kind::Xorwow, Draw::Normal),
        (Kind::Mrg32k3a, Draw::Uniform),
    ]
    .map(|(kind, draw)| (Setup::plain(kind), draw))
    {
        let longest = if setup.kind == Kind::Philox {
            1 << 19
        } else {
            1 << 22
        };
        let expected = setup.model().draw(draw, longest + 1);
        let mut rng = setup.generator(&backend);
        for edge in [
            1,
            4,
            32,
            128,
            1024,
            4096,
            8192,
            5 * 4096,
            1 << 18,
            1 << 19,
            longest,
        ] {
            for (n, misalignment) in [(edge - 1, 0), (edge, 0), (edge + 1, 0), (edge + 1, 1)] {
                rng.seed(setup.seed).unwrap();
                let found = drawn(&backend, &mut rng, draw, whole(n, misalignment));
                assert_same_bits(&found, &expected[..n], (setup, draw, misalignment));
            }
        }
    }
}

fn halves_are_the_singles_rounded(backend: Device) {
    for (kind, n, shift) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, 4097, 0), (kind, 4097, 1), (kind, (1 << 22) + 3, 0)])
    {
        for draw in [Draw::Uniform, Draw::Normal, Draw::LogNormal] {
            let rng = || Setup::plain(kind).generator(&backend);
            let singles: Vec<f32> = filled(&backend, n, 0, |out| real(&mut rng(), draw, out));
            let rounded: Vec<_> = singles.iter().map(|&x| f16::from_f32(x)).collect();
            assert_same_bits(
                &filled(&backend, n, shift, |out| real(&mut rng(), draw, out)),
                &rounded,
                (kind, draw),
            );
            let rounded: Vec<_> = singles.iter().map(|&x| bf16::from_f32(x)).collect();
            assert_same_bits(
                &filled(&backend, n, shift, |out| real(&mut rng(), draw, out)),
                &rounded,
                (kind, draw),
            );
        }
    }
}

fn the_counter_carries_into_its_high_word(backend: Device) {
    let setup = Setup {
        offset: (u64::from(u32::MAX) - 2) << 18,
        ..Setup::plain(Kind::Philox)
    };
    for draw in [Draw::Bits, Draw::UniformDouble] {
        let found = drawn(
            &backend,
            &mut setup.generator(&backend),
            draw,
            whole(5 << 18, 0),
        );
        assert_same_bits(&found, &setup.model().draw(draw, 5 << 18), draw);
    }
}

fn any_thread_count_gives_the_same_bytes(cpu: Cpu) {
    check(
        8,
        (setups(), select(&DRAWS), 1..40usize),
        |(setup, draw, threads)| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let found =
                pool.install(|| drawn(&cpu, &mut setup.generator(&cpu), draw, whole(100_003, 0)));
            assert_same_bits(&found, &setup.model().draw(draw, 100_003), threads);
        },
    );
}

/// Many threads cut a long fill into chunks of rows, and jump to them. One thread does not.
fn long_fills_are_cut_into_chunks_unseen(cpu: Cpu) {
    for (kind, draw, n) in [
        (Kind::Xorwow, Draw::NormalDouble, 3 * (1 << 22) + 8195),
        (Kind::Mrg32k3a, Draw::Bits, (1 << 24) + 5),
    ] {
        let [alone, shared] = [1, 16].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let mut rng = Setup {
                offset: 77,
                ..Setup::plain(kind)
            }
            .generator(&cpu);
            pool.install(|| {
                [n, 9000]
                    .map(|n| drawn(&cpu, &mut rng, draw, whole(n, 1)))
                    .concat()
            })
        });
        assert_same_bits(&shared, &alone, kind);
    }
}
