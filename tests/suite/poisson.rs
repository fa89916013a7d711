//! The host API's Poisson counts, beyond what random calls reach.

use proptest::prelude::*;
use twinrand::curand::{Generator, Kind};
use twinrand::{Backend, Cpu, Cuda, Device, Error, Window};
use twinrand_tests::graph::Stream;
use twinrand_tests::harness::Suite;
use twinrand_tests::libcurand::{Distribution, Reference};
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

/// One generator for each choice of methods that needs no libcurand.
const KINDS: [Kind; 7] = [
    Kind::Philox,
    Kind::Xorwow,
    Kind::Mrg32k3a,
    Kind::Mtgp32,
    Kind::Mt19937,
    Kind::Sobol32,
    Kind::SeededSobol64,
];

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [boundaries_of_every_method, a_bad_rate_changes_nothing]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [a_captured_fill_keeps_its_table]
    );
    register!(
        suite.once,
        Nothing,
        [
            any_rate_gives_counts_or_an_error,
            the_last_word_stays_inside_the_alias_table,
            mt19937_looks_up_the_middle_of_a_word,
        ]
    );
    register!(
        suite.once,
        Libcurand,
        [counts_change_at_the_same_words_as_curands]
    );
}

/// Windows against whole fills on a CPU. There are more rates than a generator keeps tables for.
fn boundaries_of_every_method(backend: Device) {
    let rates = [
        0.1, 1.5, 2.5, 9.0, 11.0, 31.0, 33.0, 100.0, 1999.0, 3000.0, 9000.0, 0.1, 9000.0, 100.0,
    ];
    for kind in KINDS {
        let (mut rng, mut model) = (
            Generator::new(backend.clone(), kind).unwrap(),
            Generator::new(Cpu::new(), kind).unwrap(),
        );
        for (index, rate) in rates.into_iter().enumerate() {
            let (total, start) = (if kind == Kind::Mt19937 { 9 } else { 4099 }, index % 3);
            let expected = filled(&Cpu::new(), total, 0, |out| model.poisson(out, rate));
            let found = filled(&backend, total - start, index % 4, |out| {
                rng.poisson(&mut Window::new(out, start as u64, total as u64)?, rate)
            });
            assert_same_bits(&found, &expected[start..], (kind, rate));
        }
    }
}

fn a_bad_rate_changes_nothing(backend: Device) {
    for kind in KINDS {
        let (mut rng, mut out) = (
            Generator::new(backend.clone(), kind).unwrap(),
            backend.upload(&[7; 3]).unwrap(),
        );
        let before = rng.state().unwrap();
        for rate in [0.0, -1.0, f64::NAN, f64::INFINITY, 400_000f64.next_up()] {
            assert!(matches!(
                rng.poisson(&mut out, rate),
                Err(Error::Parameter {
                    name: "the rate",
                    ..
                })
            ));
        }
        assert_eq!(
            (rng.state().unwrap(), backend.download(&out).unwrap()),
            (before, vec![7; 3])
        );
    }
}

fn a_captured_fill_keeps_its_table(gpu: Cuda) {
    let stream = Stream::new(&gpu);
    let gpu = stream.backend();
    let (mut rng, mut model) = (
        Generator::philox(gpu.clone(), 5),
        Generator::philox(Cpu::new(), 5),
    );
    let (mut out, mut expected) = (gpu.zeros(1001).unwrap(), [0; 1001]);
    rng.make_capturable().unwrap();
    rng.poisson(&mut out.view(..0).unwrap(), 3.5).unwrap();
    let graph = stream.capture(|| {
        assert!(matches!(
            rng.poisson(&mut out, 4.5),
            Err(Error::Parameter { .. })
        ));
        rng.poisson(&mut out, 3.5).unwrap();
    });
    for rate in 1..20 {
        rng.poisson(&mut out.view(..0).unwrap(), rate.into())
            .unwrap();
        graph.launch();
        model.poisson(&mut expected, 3.5).unwrap();
        assert_same_bits(&gpu.download(&out).unwrap(), &expected, rate);
    }
}

fn any_rate_gives_counts_or_an_error() {
    let rate = prop_oneof![
        prop::num::f64::ANY,
        Just(5e-324),
        (-750.0..13.0).prop_map(f64::exp),
        0.0..9000.0
    ];
    check(
        200,
        (prop::sample::select(&KINDS[3..]), rate),
        |(kind, rate)| {
            let mut counts = [u32::MAX; 16];
            let result = Generator::new(Cpu::new(), kind)
                .unwrap()
                .poisson(&mut counts, rate);
            assert_eq!(result.is_ok(), rate > 0.0 && rate <= 4e5);
            let plausible =
                |&count: &u32| (f64::from(count) - rate).abs() < 9.0 * rate.sqrt() + 9.0;
            assert_eq!(counts.iter().all(plausible), result.is_ok(), "{counts:?}");
        },
    );
}

/// The point of Sobol's first dimension that has this word.
fn index_of(word: u64) -> u64 {
    (0..64).fold(0, |index, shift| index ^ word.reverse_bits() >> shift)
}

fn count_at(rng: &mut Generator, word: u64, rate: f64) -> u32 {
    let mut count = [0];
    rng.set_offset(index_of(word)).unwrap();
    rng.poisson(&mut count, rate).unwrap();
    count[0]
}

/// cuRAND reads past its table for this word.
fn the_last_word_stays_inside_the_alias_table() {
    let mut rng = Generator::new(Cpu::new(), Kind::Sobol32).unwrap();
    let [last, before] =
        [0xFFFF_FFFF, 0xFFFF_FFFE].map(|word: u64| count_at(&mut rng, word << 32, 9.0));
    assert_eq!(last, before);
}

/// The first count that the other generators' rule would change. The value is cuRAND's.
fn mt19937_looks_up_the_middle_of_a_word() {
    let counts = filled(&Cpu::new(), 536_791, 0, |out| {
        Generator::mt19937(Cpu::new(), 0).poisson(out, 1999.0)
    });
    assert_eq!(counts.last(), Some(&1913));
}

/// Bisects for neighbouring words with different counts, where a table that is off by a rounding error
/// would show, and asks cuRAND for both.
fn counts_change_at_the_same_words_as_curands() {
    // At 64 bits the last few depend on how the C library rounds `exp`.
    for (kind, bits, rates) in [
        (Kind::Sobol32, 32, [0.3, 9.9, 10.0, 777.7, 8000.0]),
        (Kind::Sobol64, 46, [0.3, 1.99, 2.0, 123.4, 1999.0]),
    ] {
        let (mut ours, mut theirs) = (
            Generator::new(Cpu::new(), kind).unwrap(),
            Reference::new(Cpu::new(), kind),
        );
        let (unit, last) = (64 - bits, (1u64 << bits) - 1);
        for rate in rates {
            let mut count = |word: u64| count_at(&mut ours, word << unit, rate);
            let mut words = vec![0, last - 1];
            words.extend((rate >= 10.0).then_some(last));
            for part in 0..100 {
                let (mut low, mut high) = (last / 100 * part, last / 100 * (part + 1));
                while high - low > 1 && count(low) != count(high) {
                    let middle = low.midpoint(high);
                    *(if count(middle) == count(low) {
                        &mut low
                    } else {
                        &mut high
                    }) = middle;
                }
                words.extend([low, high]);
            }
            for word in words {
                theirs.set_offset(index_of(word << unit)).unwrap();
                let expected = theirs
                    .values::<u32>(Distribution::Poisson { rate }, 1)
                    .unwrap();
                assert_eq!(
                    [count(word)],
                    *expected,
                    "{kind}, rate {rate}, word {word:#x}"
                );
            }
        }
    }
}
