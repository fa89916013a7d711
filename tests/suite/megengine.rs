//! MegEngine's operators, beyond what the recordings hold.

use std::collections::BTreeSet;

use proptest::prelude::*;
use twinrand::megengine::{Beta, Gamma, Gaussian, Permutation, Poisson, Shuffle, State, Uniform};
use twinrand::{Backend, Cpu, Device, Element, Error, Result, bf16, curand, device, f16};
use twinrand_tests::harness::Suite;
use twinrand_tests::permutation::{key_bits, shuffle, sorted_with_ties};
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            permutations_match_the_model_at_boundaries,
            long_permutations_match_the_model,
            every_kind_of_tie_matches_the_model,
            shuffles_move_whole_rows_and_back_at_boundaries,
            the_callers_scratch_serves_at_its_boundaries,
            backward_refuses_what_is_no_permutation,
            odd_gaussians_draw_the_last_value_first,
            a_seed_that_is_taken_back_changes_nothing,
            samplers_fill_every_element_at_boundaries,
            extreme_parameters_give_the_documented_values,
            refused_calls_change_nothing,
            hostile_arguments_give_the_cpus_bytes_or_an_error,
            saved_states_go_on,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [damaged_states_are_refused, sizes_past_the_limit_are_refused]
    );
}

/// The permutation, and which kinds of tie it had.
fn model(seed: u64, offset: u64, n: usize) -> (Vec<i32>, Vec<&'static str>) {
    let bits = key_bits(n);
    let key = |index| {
        let mut rng = device::State::philox(seed, index as u64, offset);
        let (first, second) = (u64::from(rng.word()), u64::from(rng.word()));
        let key = if bits <= 32 {
            first
        } else {
            first << 32 | second
        };
        u64::MAX - key % (1 << bits)
    };
    let (mut order, ties) = sorted_with_ties(&(0..n).map(key).collect::<Vec<_>>());
    let mut kinds = Vec::new();
    for (start, len) in ties {
        let (kind, shuffled) = match start {
            0 => ("front", false),
            _ if start == n - 2 && start % 32 == 31 => ("end, across warps", true),
            _ if start == n - 2 => ("end", false),
            _ if len > 2 => ("long", true),
            _ => ("pair", true),
        };
        if shuffled {
            shuffle(
                &mut order[start..][..len],
                (seed, start, offset),
                0x7FFF_FFFF,
            );
        }
        kinds.push(kind);
    }
    (order.into_iter().map(|index| index as i32).collect(), kinds)
}

fn permutations_match(backend: Device, lengths: &[usize]) {
    let mut operator = Permutation::new(backend.clone(), 5);
    for (call, &n) in lengths.iter().enumerate() {
        let found = filled(&backend, n, call % 4, |out| operator.fill::<i32>(out));
        assert_same_bits(&found, &model(5, 8 * call as u64, n).0, n);
    }
}

fn permutations_match_the_model_at_boundaries(backend: Device) {
    permutations_match(
        backend,
        &[
            1, 2, 3, 511, 513, 2047, 2048, 2049, 4096, 4097, 6145, 8192, 8193, 9216, 9217,
        ],
    );
}

/// Keys have 32 bits from 21,273 to 30,083 elements. A GPU's sort has its most buckets without groups at 787,968,
/// and they are more than a block has threads.
fn long_permutations_match_the_model(backend: Device) {
    permutations_match(backend, &[21_272, 21_273, 30_083, 30_084, 787_968, 787_969]);
}

fn every_kind_of_tie_matches_the_model(backend: Device) {
    let mut seen = BTreeSet::new();
    for (n, seeds) in [(5, 0..3000), (33, 0..6000)] {
        for seed in seeds {
            let (expected, kinds) = model(seed, 0, n);
            // Ties are rare, so run the operator only where the model has one.
            if !kinds.is_empty() {
                let found = filled(&backend, n, 0, |out| {
                    Permutation::new(backend.clone(), seed).fill::<i32>(out)
                });
                assert_same_bits(&found, &expected, (n, seed));
            }
            seen.extend(kinds);
        }
    }
    assert_eq!(seen.len(), 5, "{seen:?}");
}

fn shuffles_move_whole_rows_and_back_at_boundaries(backend: Device) {
    fn run<T: Element>(backend: &impl Backend, value: fn(usize) -> T) {
        for (rows, columns, misalignment) in [
            (0, 0, 0),
            (4, 0, 0),
            (1, 5, 1),
            (33, 1, 0),
            (70, 16, 0),
            (70, 16, 1),
            (9, 3 * 5, 0),
        ] {
            let input: Vec<_> = (0..rows * columns).map(value).collect();
            let mut indices = backend.zeros(rows).unwrap();
            let mut operator = Shuffle::new(backend.clone(), 3);
            let source = backend.upload(&input).unwrap();
            let shuffled = filled(backend, input.len(), misalignment, |out| {
                operator.forward(out, &mut indices, &source)
            });

            let order = model(3, 0, rows).0;
            let row = |&row: &i32| &input[row as usize * columns..][..columns];
            assert_eq!(backend.download(&indices).unwrap(), order);
            assert_same_bits(
                &shuffled,
                &order.iter().map(row).collect::<Vec<_>>().concat(),
                (rows, columns),
            );

            let source = backend.upload(&shuffled).unwrap();
            let restored = filled(backend, input.len(), misalignment, |out| {
                operator.backward(out, &indices, &source)
            });
            assert_same_bits(&restored, &input, (rows, columns));
            assert_eq!(operator.offset(), 8);
        }
    }
    run(&backend, |index| (index % 251) as u8);
    run(&backend, |index| f16::from_bits(index as u16));
    run(&backend, |index| index as f32);
    run(&backend, |index| index as i64);
}

fn the_callers_scratch_serves_at_its_boundaries(backend: Device) {
    for (n, misalignment) in [(1, 1), (100, 15), (5000, 0), (9000, 3)] {
        let expected = model(9, 0, n).0;
        let (mut out, mut indices) = (backend.zeros::<i32>(n).unwrap(), backend.zeros(n).unwrap());
        let input = backend.upload(&(0..n as i32).collect::<Vec<_>>()).unwrap();

        let mut permutation = Permutation::new(backend.clone(), 9);
        let bytes = permutation.scratch_bytes(n).unwrap();
        let refusal =
            permutation.fill_with_scratch(&mut out, &mut backend.zeros(bytes - 1).unwrap());
        assert!(matches!(refusal, Err(Error::Parameter { .. })));
        filled(&backend, bytes, misalignment, |scratch| {
            permutation.fill_with_scratch(&mut out, scratch)
        });
        assert_eq!(backend.download(&out).unwrap(), expected);

        let mut shuffle = Shuffle::new(backend.clone(), 9);
        let mut restored = backend.zeros(n).unwrap();
        filled(
            &backend,
            shuffle.scratch_bytes(n).unwrap(),
            misalignment,
            |scratch| {
                shuffle.forward_with_scratch(&mut out, &mut indices, &input, scratch)?;
                shuffle.backward_with_scratch(&mut restored, &indices, &out, scratch)
            },
        );
        assert_eq!(backend.download(&out).unwrap(), expected);
        assert_eq!(backend.download(&restored), backend.download(&input));
    }
}

fn backward_refuses_what_is_no_permutation(backend: Device) {
    let input = backend.upload(&[1, 2, 3]).unwrap();
    for (indices, cause) in [
        ([0, 1, 3], "out of range"),
        ([-1, 0, 1], "out of range"),
        ([2, 0, 2], "repeats"),
    ] {
        let (mut out, indices) = (backend.zeros(3).unwrap(), backend.upload(&indices).unwrap());
        let error = Shuffle::new(backend.clone(), 0)
            .backward(&mut out, &indices, &input)
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(backend.download(&out).unwrap(), [0; 3]);
    }
}

fn odd_gaussians_draw_the_last_value_first(backend: Device) {
    let mut operator = Gaussian::new(backend.clone(), 11);
    let mut host = curand::Generator::xorwow(Cpu::new(), 11);
    for n in [1, 2, 3, 8191, 8192, 8193] {
        let (mut expected, mut pair) = (vec![0.0f32; n / 2 * 2], vec![0.0f32; n % 2 * 2]);
        host.normal(&mut pair, 1.0, 2.0).unwrap();
        host.normal(&mut expected, 1.0, 2.0).unwrap();
        expected.extend(pair.first());
        assert_same_bits(
            &filled(&backend, n, 1, |out| operator.fill(out, 1.0, 2.0)),
            &expected,
            n,
        );
    }
}

fn a_seed_that_is_taken_back_changes_nothing(backend: Device) {
    let run = |detour: u64| {
        let mut operator = Gaussian::new(backend.clone(), 1);
        filled(&backend, 5001, 0, |out| operator.fill(out, 0.0, 1.0));
        operator.set_seed_without_rewind(detour);
        assert!(
            operator
                .fill(&mut backend.zeros(2).unwrap(), f32::NAN, 1.0)
                .is_err()
        );
        operator.set_seed_without_rewind(1);
        filled(&backend, 9000, 0, |out| operator.fill(out, 0.0, 1.0))
    };
    assert_same_bits(&run(2), &run(1), "after a detour");
}

/// An element depends on its index alone, so a short fill is the front of a long one.
fn samplers_fill_every_element_at_boundaries(backend: Device) {
    fn all(backend: &impl Backend, n: usize) -> [Vec<bf16>; 3] {
        let tiled = |list: &[f32]| {
            let values: Vec<_> = list
                .iter()
                .cycle()
                .take(n)
                .map(|&value| bf16::from_f32(value))
                .collect();
            backend.upload(&values).unwrap()
        };
        let (first, second) = (tiled(&[0.3, 2.0, 100.0, 5000.0]), tiled(&[0.7, 3.0, 1.0]));
        [
            filled(backend, n, 1, |out| {
                Gamma::new(backend.clone(), 4).fill(out, &first, &second)
            }),
            filled(backend, n, 1, |out| {
                Beta::new(backend.clone(), 4).fill(out, &first, &second)
            }),
            filled(backend, n, 1, |out| {
                Poisson::new(backend.clone(), 4).fill(out, &first)
            }),
        ]
    }
    let long = all(&Cpu::new(), 9000);
    for n in [1, 31, 33, 1023, 1025, 8447, 8449] {
        for (found, expected) in all(&backend, n).iter().zip(&long) {
            assert_same_bits(found, &expected[..n], n);
        }
    }
}

fn extreme_parameters_give_the_documented_values(backend: Device) {
    const N: usize = 200;
    let (inf, nan) = (f32::INFINITY, f32::from_bits(0x7FFF_FFFF));
    let tensor = |value: f32| backend.upload(&[value; N]).unwrap();
    for (a, b, gamma, beta) in [
        (0.0, nan, 0.0, 0.0),
        (-inf, 1.0, 0.0, 0.0),
        (nan, 1.0, nan, nan),
        (2.0, nan, nan, nan),
        (inf, 1.0, inf, nan),
        (2.0, inf, inf, 0.0),
        (inf, 0.0, nan, 0.0),
    ] {
        let found = filled(&backend, N, 0, |out| {
            Gamma::new(backend.clone(), 1).fill(out, &tensor(a), &tensor(b))
        });
        assert_same_bits(&found, &[gamma; N], ("gamma", a, b));
        let found = filled(&backend, N, 0, |out| {
            Beta::new(backend.clone(), 1).fill(out, &tensor(a), &tensor(b))
        });
        assert_same_bits(&found, &[beta; N], ("beta", a, b));
    }
    let most = u32::MAX as f32;
    for (rate, count) in [
        (nan, 0.0),
        (-1.0, 0.0),
        (-inf, 0.0),
        (0.0, 0.0),
        (f32::MAX, most),
    ] {
        let found = filled(&backend, N, 0, |out| {
            Poisson::new(backend.clone(), 1).fill(out, &tensor(rate))
        });
        assert_same_bits(&found, &[count; N], ("poisson", rate));
    }
}

/// One operator of each kind.
struct Operators(
    Uniform,
    Gaussian,
    Gamma,
    Beta,
    Poisson,
    Permutation,
    Shuffle,
);

impl Operators {
    fn new(backend: &impl Backend, seed: u64) -> Self {
        let b = || backend.clone();
        Self(
            Uniform::new(b(), seed),
            Gaussian::new(b(), seed),
            Gamma::new(b(), seed),
            Beta::new(b(), seed),
            Poisson::new(b(), seed),
            Permutation::new(b(), seed),
            Shuffle::new(b(), seed),
        )
    }

    fn resume(backend: &impl Backend, states: &[State; 7]) -> Result<Self> {
        let b = || backend.clone();
        Ok(Self(
            Uniform::resume(b(), &states[0])?,
            Gaussian::resume(b(), &states[1])?,
            Gamma::resume(b(), &states[2])?,
            Beta::resume(b(), &states[3])?,
            Poisson::resume(b(), &states[4])?,
            Permutation::resume(b(), &states[5])?,
            Shuffle::resume(b(), &states[6])?,
        ))
    }

    fn states(&self) -> [State; 7] {
        [
            self.0.state(),
            self.1.state(),
            self.2.state(),
            self.3.state(),
            self.4.state(),
            self.5.state(),
            self.6.state(),
        ]
    }

    /// The bits that each operator writes to `n` elements. A refusal must leave all as it was.
    fn run(
        &mut self,
        backend: &impl Backend,
        n: usize,
        first: &[f32],
        second: &[f32],
    ) -> Vec<Result<Vec<u32>>> {
        let (a, b) = (
            backend.upload(first).unwrap(),
            backend.upload(second).unwrap(),
        );
        let scalar = |list: &[f32]| list.first().copied().unwrap_or(1.0);
        let mut indices = backend.zeros(second.len()).unwrap();
        let call = |which: usize| {
            let (before, mut out) = (self.states(), backend.upload(&vec![7.5f32; n]).unwrap());
            let result = match which {
                0 => self.0.fill(&mut out),
                1 => self.1.fill(&mut out, scalar(first), scalar(second)),
                2 => self.2.fill(&mut out, &a, &b),
                3 => self.3.fill(&mut out, &a, &b),
                4 => self.4.fill(&mut out, &a),
                5 => self.5.fill(&mut out),
                6 => self.6.forward(&mut out, &mut indices, &a),
                _ => self.6.backward(&mut out, &indices, &a),
            };
            let values = backend.download(&out).unwrap();
            if result.is_err() {
                assert_eq!((self.states(), &values), (before, &vec![7.5; n]));
            }
            result.map(|()| values.into_iter().map(f32::to_bits).collect())
        };
        (0..8).map(call).collect()
    }
}

fn refused_calls_change_nothing(backend: Device) {
    let mut operators = Operators::new(&backend, 2);
    let mut verdicts = |n: usize, first: &[f32], second: &[f32]| -> String {
        let letter = |result| match result {
            Ok(_) => '.',
            Err(Error::Parameter { .. }) => 'P',
            Err(Error::LengthMismatch { .. }) => 'L',
            Err(error) => panic!("{error}"),
        };
        operators
            .run(&backend, n, first, second)
            .into_iter()
            .map(letter)
            .collect()
    };
    assert_eq!(verdicts(0, &[], &[]), ".PPPPP..");
    assert_eq!(verdicts(2, &[1.0; 3], &[1.0; 2]), "..LLL.LL");
    assert_eq!(verdicts(3, &[1.0; 3], &[f32::NAN; 2]), ".PLL..PP");
    assert_eq!(verdicts(3, &[1.0; 3], &[]), "..LL..PP");

    let mut operator = Permutation::new(backend.clone(), 2);
    let refusal = operator.fill::<i16>(&mut backend.zeros(32_766).unwrap());
    assert!(matches!(
        refusal,
        Err(Error::TooLarge { limit: 32_765, .. })
    ));
    let longest = filled(&backend, 32_765, 0, |out| operator.fill::<i16>(out));
    assert!(longest.into_iter().map(i32::from).eq(model(2, 0, 32_765).0));
}

fn hostile_arguments_give_the_cpus_bytes_or_an_error(backend: Device) {
    let value = prop_oneof![
        prop::num::f32::ANY,
        prop::sample::select(vec![
            0.0,
            1.0,
            1e-45,
            1e-3,
            0.999_999_94,
            64.0,
            4000.0,
            f32::MAX,
            f32::NAN
        ]),
        0.0f32..3.0,
    ];
    let pairs = prop::collection::vec((value.clone(), value), 0..40);
    let offset = prop::sample::select(vec![0, 4, u64::MAX - 3]);
    check(
        64,
        (any::<u64>(), offset, pairs, 0..4usize),
        |(seed, offset, pairs, cut)| {
            let (first, second): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let second = &second[..if cut == 0 {
                second.len() / 2
            } else {
                second.len()
            }];
            let mut states = serde_json::to_value(Operators::new(&backend, seed).states()).unwrap();
            for (state, name) in (2..).zip(["gamma", "beta", "poisson", "permutation", "shuffle"]) {
                states[state]["operator"][name]["offset"] = offset.into();
            }
            let states = serde_json::from_value(states).unwrap();
            let cpu = Cpu::with_isa(twinrand::Isa::Scalar).unwrap();
            assert_eq!(
                Operators::resume(&backend, &states).unwrap().run(
                    &backend,
                    first.len(),
                    &first,
                    second
                ),
                Operators::resume(&cpu, &states)
                    .unwrap()
                    .run(&cpu, first.len(), &first, second),
            );
        },
    );
}

const SAVED: &str = include_str!("../states/megengine.json");

fn saved_states_go_on(backend: Device) {
    let parameters = [1.5; 101];
    let mut uninterrupted = Operators::new(&backend, 2021);
    uninterrupted.run(&backend, 101, &parameters, &parameters);
    uninterrupted.1.set_seed_without_rewind(7);
    uninterrupted.2.set_seed_without_rewind(7);

    let mut resumed = Operators::resume(&backend, &serde_json::from_str(SAVED).unwrap()).unwrap();
    assert_eq!(resumed.states(), uninterrupted.states());
    assert_eq!(
        resumed.run(&backend, 101, &parameters, &parameters),
        uninterrupted.run(&backend, 101, &parameters, &parameters),
    );
}

fn damaged_states_are_refused() {
    let resume =
        |text: String| Operators::resume(&Cpu::new(), &serde_json::from_str(&text).unwrap()).err();
    for (sound, damaged) in [
        ("\"offset\": 16", "\"offset\": 17"),
        ("gamma", "beta"),
        ("uniform", "gaussian"),
        ("xorwow", "mrg32k3a"),
    ] {
        assert!(
            matches!(
                resume(SAVED.replace(sound, damaged)),
                Some(Error::DamagedState(_))
            ),
            "{damaged}"
        );
    }
}

fn sizes_past_the_limit_are_refused() {
    let (operator, longest) = (Permutation::new(Cpu::new(), 0), 1_394_115_657);
    assert_eq!([key_bits(longest), key_bits(longest + 1)], [63, 64]);
    assert!(operator.scratch_bytes(longest).is_ok());
    for len in [longest + 1, usize::MAX] {
        assert!(matches!(
            operator.scratch_bytes(len),
            Err(Error::TooLarge { .. })
        ));
    }
}
