//! The Mersenne Twisters. The recordings and the real library fix their words; here every way of
//! reaching a word must give the same one.

use proptest::prelude::*;
use twinrand::curand::{Generator, Kind, Ordering, State};
use twinrand::{Backend, Cpu, Device, Error, Float, Window, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

const MTGP32_ROUND: usize = 49_152;
const MT19937_ROUND: usize = 5_111_808;

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            boundaries_of_mtgp32,
            boundaries_of_the_first_mt19937_lanes,
            mt19937_goes_on_across_rounds,
            mtgp32_spends_its_round_before_it_restarts,
            half_precision_is_rounded_f32,
            bad_input_changes_nothing,
            saved_states_go_on,
        ]
    );
    register!(suite.once, Nothing, [mtgp32_jumps_to_where_it_would_walk]);
    register!(
        suite.once,
        Time,
        [
            a_resumed_twister_goes_on_at_once,
            the_farthest_windows_are_reached
        ]
    );
}

fn words(backend: &impl Backend, rng: &mut Generator, len: usize) -> Vec<u32> {
    filled(backend, len, len % 4, |out| rng.bits(out))
}

/// The last `len` of the next `skip + len` words.
fn window(backend: &impl Backend, rng: &mut Generator, skip: usize, len: usize) -> Vec<u32> {
    filled(backend, len, 1, |out| {
        rng.bits(&mut Window::new(out, skip as u64, (skip + len) as u64)?)
    })
}

/// The start of the stream of seed 7, made in one call.
fn whole(kind: Kind, len: usize) -> Vec<u32> {
    let mut rng = Generator::new(Cpu::new(), kind).unwrap();
    rng.seed(7).unwrap();
    words(&Cpu::new(), &mut rng, len)
}

/// Each piece skips some words and takes some.
fn pieces_match(
    backend: &impl Backend,
    mut rng: Generator,
    expected: &[u32],
    pieces: &[(usize, usize)],
) {
    let mut position = 0;
    for &(skip, len) in pieces {
        position += skip;
        assert_same_bits(
            &window(backend, &mut rng, skip, len),
            &expected[position..][..len],
            position,
        );
        position += len;
    }
}

fn boundaries_of_mtgp32(backend: Device) {
    let expected = whole(Kind::Mtgp32, 9 * MTGP32_ROUND);
    let size = || prop_oneof![0..3usize, 254..259usize, MTGP32_ROUND - 2..MTGP32_ROUND + 2];
    check(6, prop::collection::vec((size(), size()), 4), |pieces| {
        pieces_match(
            &backend,
            Generator::mtgp32(backend.clone(), 7),
            &expected,
            &pieces,
        );
    });
}

fn boundaries_of_the_first_mt19937_lanes(backend: Device) {
    let pieces = [
        (0, 1),
        (0, 7),
        (0, 119),
        (0, 1),
        (0, 1),
        (126, 2),
        (0, 0),
        (3, 250),
    ];
    pieces_match(
        &backend,
        Generator::mt19937(backend.clone(), 7),
        &whole(Kind::Mt19937, 512),
        &pieces,
    );
}

fn mt19937_goes_on_across_rounds(backend: Device) {
    const ROUND: usize = MT19937_ROUND;
    static EXPECTED: std::sync::LazyLock<Vec<u32>> =
        std::sync::LazyLock::new(|| whole(Kind::Mt19937, 3 * ROUND + 9));
    // The first piece is reached by a jump; the others by walking.
    let pieces = [
        (ROUND, 5),
        (65_525, 12),
        (ROUND - 65_543, 1),
        (0, 70_000),
        (ROUND - 70_009, 18),
    ];
    pieces_match(
        &backend,
        Generator::mt19937(backend.clone(), 7),
        &EXPECTED,
        &pieces,
    );
}

fn mtgp32_spends_its_round_before_it_restarts(backend: Device) {
    let (old, new) = (
        words(
            &backend,
            &mut Generator::mtgp32(backend.clone(), 1),
            MTGP32_ROUND,
        ),
        whole(Kind::Mtgp32, 20_000),
    );
    let mut rng = Generator::mtgp32(backend.clone(), 1);
    words(&backend, &mut rng, 100);
    rng.set_seed_without_rewind(7).unwrap();
    rng.set_ordering(Ordering::Legacy).unwrap();
    let across = window(&backend, &mut rng, MTGP32_ROUND - 110, 20);
    assert_eq!(across, [&old[MTGP32_ROUND - 10..], &new[..10]].concat());
    // The legacy ordering has the first 64 lanes of the default one.
    let legacy = words(&backend, &mut rng, 16_384);
    assert!(legacy[..16_374] == new[10..16_384] && legacy[16_374..] != new[16_384..16_394]);
    rng.seed(7).unwrap();
    assert_eq!(words(&backend, &mut rng, 10), new[..10]);
}

fn half_precision_is_rounded_f32(backend: Device) {
    for make in [Generator::mtgp32, Generator::mt19937] {
        let single: Vec<f32> = filled(&backend, 127, 0, |out| {
            make(backend.clone(), 3).normal(out, 1.0, 2.0)
        });
        let half: Vec<f16> = filled(&backend, 127, 1, |out| {
            make(backend.clone(), 3).normal(out, 1.0, 2.0)
        });
        assert_same_bits(
            &half,
            &single.into_iter().map(f16::narrow).collect::<Vec<_>>(),
            "f16",
        );
    }
}

fn bad_input_changes_nothing(backend: Device) {
    for mut rng in [
        Generator::mtgp32(backend.clone(), 1),
        Generator::mt19937(backend.clone(), 1),
    ] {
        words(&backend, &mut rng, 3);
        let before = rng.state().unwrap();
        assert!(matches!(
            rng.set_offset(0),
            Err(Error::Unsupported { what: "offset", .. })
        ));
        assert!(matches!(
            rng.set_ordering(Ordering::Seeded),
            Err(Error::Parameter { .. })
        ));
        assert_eq!(
            rng.set_ordering(Ordering::Dynamic),
            Err(Error::DynamicOrdering)
        );
        assert!(matches!(
            rng.bits(&mut backend.zeros::<u64>(1).unwrap()),
            Err(Error::ElementType { .. })
        ));
        assert_eq!(rng.state().unwrap(), before);
    }
}

fn saved_states_go_on(backend: Device) {
    let resume = |text: &str| {
        Generator::resume(
            backend.clone(),
            &serde_json::from_str::<State>(text).unwrap(),
        )
    };
    for (kind, saved) in [
        (Kind::Mtgp32, include_str!("../states/mtgp32.json")),
        (Kind::Mt19937, include_str!("../states/mt19937.json")),
    ] {
        assert_eq!(
            words(&backend, &mut resume(saved).unwrap(), 20),
            whole(kind, 120)[100..]
        );
        for (sound, damaged) in [("100", "18446744073709551615"), ("default", "seeded")] {
            assert!(matches!(
                resume(&saved.replace(sound, damaged)),
                Err(Error::DamagedState(_))
            ));
        }
        let mut at_the_end = resume(&saved.replace("100", &(1u64 << 63).to_string())).unwrap();
        assert!(matches!(
            at_the_end.bits(&mut backend.zeros::<u32>(1).unwrap()),
            Err(Error::TooLarge { .. })
        ));
    }
}

fn mtgp32_jumps_to_where_it_would_walk() {
    // The longest walk is 4096 rounds.
    let (cpu, step) = (Cpu::new(), 3000 * MTGP32_ROUND);
    let mut walker = Generator::mtgp32(cpu, 7);
    window(&cpu, &mut walker, step - 1, 1);
    let jumped = window(&cpu, &mut Generator::mtgp32(cpu, 7), 2 * step, 100_000);
    assert_same_bits(
        &jumped,
        &window(&cpu, &mut walker, step, 100_000),
        "the jump",
    );
}

/// The measure is a run of 2·10^9 words, which a replay would take longer than.
fn a_resumed_twister_goes_on_at_once() {
    let cpu = Cpu::new();
    let mut runner = Generator::mtgp32(cpu, 7);
    let (mut out, start) = (vec![0u32; 1 << 20], std::time::Instant::now());
    (0..2000).for_each(|_| runner.bits(&mut out).unwrap());
    let run = start.elapsed();
    let expected = words(
        &cpu,
        &mut Generator::resume(cpu, &runner.state().unwrap()).unwrap(),
        60_000,
    );
    assert_same_bits(&words(&cpu, &mut runner, 60_000), &expected, "resumed");

    for make in [Generator::mtgp32, Generator::mt19937] {
        for position in [3_000_000_000, 10_000_000_000, 1 << 40] {
            let mut saved = make(cpu, 7);
            window(
                &cpu,
                &mut saved,
                position / MT19937_ROUND * MT19937_ROUND,
                0,
            );
            let seconds = [(); 3].map(|()| {
                let start = std::time::Instant::now();
                words(
                    &cpu,
                    &mut Generator::resume(cpu, &saved.state().unwrap()).unwrap(),
                    4,
                );
                start.elapsed()
            });
            assert!(
                seconds.iter().any(|&time| time < run),
                "{seconds:?} at {position}, and the run {run:?}"
            );
        }
    }
}

fn the_farthest_windows_are_reached() {
    let (cpu, last) = (Cpu::new(), (1 << 48) - 10);
    for (make, round) in [
        (Generator::mtgp32 as fn(_, _) -> _, MTGP32_ROUND),
        (Generator::mt19937, MT19937_ROUND),
    ] {
        let longer = window(&cpu, &mut make(cpu, 7), last - round, round + 10);
        assert_eq!(window(&cpu, &mut make(cpu, 7), last, 10), longer[round..]);
    }
}
