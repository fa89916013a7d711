//! The parts of the device API that its recordings do not reach.

use proptest::prelude::*;
use proptest::sample::select;
use rand_core::{Rng, SeedableRng};
use twinrand::Cpu;
use twinrand::curand::Generator;
use twinrand::device::{Proposal, Sobol, State};
use twinrand::engine::{
    Engine, LaneError, Mrg32k3a, Mt19937, Mtgp32, Philox, SubsequenceError, Xorwow,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{check, filled, register};

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [
            rand_core_gives_curands_words,
            the_twisters_are_lanes_of_the_host_generators,
            rand_core_takes_one_sobol_point_for_a_number,
            skipping_equals_stepping,
            large_subsequences_are_refused,
            no_rate_or_seed_hangs_poisson,
            states_have_curands_size,
            fast_normals_are_those_of_use_fast_math,
            poisson_has_both_of_the_assemblers_forms,
        ]
    );
}

/// cuRAND's first words for seed 0, subsequence 0.
fn rand_core_gives_curands_words() {
    fn first<R: Rng + SeedableRng>(words: [u32; 2]) {
        let joined = u64::from(words[1]) << 32 | u64::from(words[0]);
        assert_eq!(R::seed_from_u64(0).next_u64(), joined);
        let mut bytes = [0; 7];
        R::from_seed(Default::default()).fill_bytes(&mut bytes);
        assert_eq!(bytes, joined.to_le_bytes()[..7]);
    }
    first::<Philox>([0x6627_e8d5, 0xe169_c58d]);
    first::<Xorwow>([0xbd7f_03b6, 0x703e_556d]);
    first::<State<Xorwow>>([0xbd7f_03b6, 0x703e_556d]);
    first::<Mrg32k3a>([0x2083_cd07, 0x518b_05c4]);
    assert_eq!(
        Xorwow::seed_from_u64(42).next_u32(),
        State::xorwow(42, 0, 0).next_u32()
    );
}

/// The recordings fix the host generators' words.
fn the_twisters_are_lanes_of_the_host_generators() {
    let (cpu, seed) = (Cpu::new(), 1 << 40 | 42);
    let take = |rng: &mut dyn Rng, len| (0..len).map(|_| rng.next_u32()).collect::<Vec<_>>();

    let host: Vec<u32> = filled(&cpu, 3 * 192 * 256, 0, |out| {
        Generator::mtgp32(cpu, seed).bits(out)
    });
    let lane = |lane| {
        host.chunks(256)
            .skip(lane)
            .step_by(192)
            .collect::<Vec<_>>()
            .concat()
    };
    assert_eq!(take(&mut Mtgp32::seed_from_u64(seed), 3 * 256), lane(0));
    assert_eq!(
        take(&mut Mtgp32::new(seed, 191).unwrap(), 3 * 256),
        lane(191)
    );
    assert_eq!(Mtgp32::new(seed, 192).unwrap_err(), LaneError(192));

    // Each of the host's first eight rows of 65,536 words starts with the next word of lane 0.
    let mut host = Generator::mt19937(cpu, seed);
    let rows: Vec<u32> = filled(&cpu, 8 << 16, 0, |out| host.bits(out));
    let first_column: Vec<u32> = rows.into_iter().step_by(1 << 16).collect();
    assert_eq!(take(&mut Mt19937::seed_from_u64(seed), 8), first_column);
}

fn rand_core_takes_one_sobol_point_for_a_number() {
    let mut narrow = Sobol::<u32>::new(std::array::from_fn(|k| 1 << (31 - k)), 1);
    let mut wide = Sobol::<u64>::new(std::array::from_fn(|k| 1 << (63 - k)), 1);
    for points in [&mut narrow as &mut dyn Rng, &mut wide] {
        // Van der Corput's 1/2, 3/4 and 1/4.
        let found = (points.next_u64(), points.next_u32(), points.next_u64());
        assert_eq!(found, (1 << 63, 3 << 30, 1 << 62));
    }
}

fn skipping_equals_stepping() {
    fn agrees(mut walker: impl Engine, lead: u64, steps: u64) {
        (0..lead).for_each(|_| _ = walker.step());
        let mut jumper = walker;
        (0..steps).for_each(|_| _ = walker.step());
        jumper.skip(steps);
        assert_eq!(
            [(); 9].map(|()| jumper.step()),
            [(); 9].map(|()| walker.step())
        );
    }
    check(
        64,
        (any::<u64>(), any::<u64>(), 0..9u64, 0..20_000u64),
        |(seed, offset, lead, steps)| {
            agrees(Philox::new(seed, u64::MAX, offset), lead, steps);
            agrees(Xorwow::new(seed, u64::MAX, offset), lead, steps);
            agrees(
                Mrg32k3a::new(seed, (1 << 51) - 1, offset).unwrap(),
                lead,
                steps,
            );
        },
    );
}

fn large_subsequences_are_refused() {
    assert_eq!(Mrg32k3a::new(1, 1 << 51, 0), Err(SubsequenceError(1 << 51)));
    let mut engine = Mrg32k3a::new(1, 0, 0).unwrap();
    assert!(engine.skip_subsequences(u64::MAX).is_err());
    assert_eq!(Ok(engine), Mrg32k3a::new(1, 0, 0));
}

fn no_rate_or_seed_hangs_poisson() {
    let seeds = prop_oneof![Just(0xAAAA_AAAA_5555_5555), any::<u64>()];
    let edges = vec![
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::MAX,
        -1.0,
        0.0,
        5e-324,
        63.999_999_999,
        64.0,
        4000.0,
    ];
    check(
        200,
        (seeds, prop_oneof![select(edges), 0.0..5000.0]),
        |(seed, rate)| {
            let counts = [
                State::mrg32k3a(seed, 0, 0).unwrap().poisson(rate),
                State::xorwow(seed, 0, 0).poisson(rate),
                State::philox(seed, 0, 0).poisson4(rate)[3],
            ];
            if rate.is_nan() || rate <= 0.0 {
                assert_eq!(counts, [0; 3]);
            } else if rate < 5000.0 {
                assert!(counts.iter().all(|&count| count < 6000), "{counts:?}");
            }
        },
    );
}

fn states_have_curands_size() {
    assert_eq!(
        (size_of::<State<Xorwow>>(), align_of::<State<Xorwow>>()),
        (48, 8)
    );
    assert_eq!(
        (size_of::<State<Mrg32k3a>>(), align_of::<State<Mrg32k3a>>()),
        (48, 8)
    );
}

fn checksum(words: impl Iterator<Item = u32>) -> u32 {
    words.fold(0, |sum, word| sum.wrapping_mul(31).wrapping_add(word))
}

/// The checksums are from cuRAND's header, built by nvcc 13.0 with that flag and run on an H200.
fn fast_normals_are_those_of_use_fast_math() {
    fn checksums(mut state: State<impl Engine>) -> [u32; 2] {
        [
            checksum((0..10_000).map(|_| state.fast_normal().to_bits())),
            checksum((0..10_000).map(|_| state.fast_log_normal(0.5, 1.25).to_bits())),
        ]
    }
    assert_eq!(
        checksums(State::philox(1234, 5, 7)),
        [0x5546_cd08, 0x0c7d_c776]
    );
    assert_eq!(
        checksums(State::xorwow(1234, 5, 7)),
        [0x1133_5fb7, 0xa8bf_98c9]
    );
    assert_eq!(
        checksums(State::mrg32k3a(1234, 5, 7).unwrap()),
        [0x56eb_8126, 0x4bb5_6bd0]
    );
}

/// The checksums are from two kernels that call `curand_poisson` once a thread, built by nvcc 13.0 and run on an H200.
/// The seed is a parameter of the first, and a constant in the second.
fn poisson_has_both_of_the_assemblers_forms() {
    let checksums = [Proposal::Fused, Proposal::Unfused].map(|proposal| {
        let count = |thread| State::philox(1, thread, 0).poisson_with(3900.25, proposal);
        checksum((0..1 << 20).map(count))
    });
    assert_eq!(checksums, [0x842d_67c7, 0x7e35_e388]);
}
