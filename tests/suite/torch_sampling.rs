//! PyTorch's `randperm`, `multinomial`, `poisson` and `_standard_gamma`, beyond the recordings.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use proptest::prelude::*;
use twinrand::math::Real;
use twinrand::torch::{Generator, Release, Request};
use twinrand::{
    AnyInput, AnyView, Backend, Card, Cpu, Cuda, Device, Element, Error, Float, Isa, Layout,
    Result, Window, bf16, f16,
};
use twinrand_core::plan::torch::shortlist::Sampling;
use twinrand_tests::graph::Stream;
use twinrand_tests::harness::Suite;
use twinrand_tests::permutation::{key_bits, shuffle, sorted_with_ties};
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            randperm_matches_the_model_at_boundaries,
            randperm_breaks_ties_at_every_key_width,
            randperm_fills_each_type_to_its_limit,
            multinomial_matches_the_model_at_boundaries,
            multinomial_sorts_crowded_scores_at_boundaries,
            one_sample_matches_the_model_at_boundaries,
            one_sample_is_the_first_of_several_with_any_strides,
            selection_matches_the_model_at_boundaries,
            filtered_vocabularies_match_the_model,
            a_misleading_survey_is_taken_again,
            batches_of_rows_match_the_model,
            ties_fall_as_in_cudas_topk,
            release_2_16_races_narrow_weights_in_f32,
            multinomial_names_what_it_refuses,
            without_a_wait_a_bad_row_gives_minus_one,
            extreme_parameters_give_the_documented_values,
            empty_tensors_reserve_what_pytorch_does,
            hostile_arguments_give_the_cpus_bytes_or_an_error,
        ]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [
            a_graph_takes_the_samplers_but_not_the_sorts,
            a_graph_draws_new_tokens_at_each_replay
        ]
    );
    register!(suite.on_gpu, Nothing, [long_tensors_give_the_cpus_draws]);
    register!(suite.once, Nothing, [permutations_of_four_are_unbiased]);
}

fn generator(backend: &impl Backend, seed: u64) -> Generator {
    // So small a card that short fills already take several rounds.
    Generator::new(backend.clone(), seed, Card::new(2, 1024).unwrap())
}

/// `randperm` by way of `randint`, and whether any keys tied.
fn randperm_model(rng: &mut Generator, n: usize) -> (Vec<i64>, bool) {
    let bits = key_bits(n);
    let keys: Vec<u64> = if bits <= 32 {
        let mut keys = vec![0i32; n];
        rng.randint(&mut keys, i32::MIN.into(), i32::MAX.into())
            .unwrap();
        keys.iter()
            .map(|&key| key.abs_diff(i32::MIN).into())
            .collect()
    } else {
        let mut keys = vec![0i64; n];
        rng.randint(&mut keys, i64::MIN, i64::MAX).unwrap();
        keys.iter().map(|&key| key.abs_diff(i64::MIN)).collect()
    };
    let (mut order, ties) =
        sorted_with_ties(&keys.iter().map(|key| key % (1 << bits)).collect::<Vec<_>>());
    let (seed, offset) = (rng.initial_seed().unwrap(), rng.offset().unwrap());
    for &(start, len) in &ties {
        shuffle(&mut order[start..][..len], (seed, start, offset), u32::MAX);
    }
    rng.set_offset(offset + n.next_multiple_of(4) as u64)
        .unwrap();
    (
        order.into_iter().map(|index| index as i64).collect(),
        !ties.is_empty(),
    )
}

fn randperm_matches_the_model_at_boundaries(backend: Device) {
    let (mut rng, mut model) = (generator(&backend, 3), generator(&Cpu::new(), 3));
    for n in [0, 1, 2, 2047, 2049, 8192, 8193] {
        let found = filled(&backend, n, 1, |out| rng.randperm::<i64>(out));
        assert_same_bits(&found, &randperm_model(&mut model, n).0, n);
        assert_eq!(rng.offset(), model.offset());
    }
}

/// Keys have 32 bits from 21,273 to 30,083 elements.
fn randperm_breaks_ties_at_every_key_width(backend: Device) {
    for n in [3, 100, 21_272, 21_273, 30_083, 30_084] {
        let modelled = |seed| (seed, randperm_model(&mut generator(&Cpu::new(), seed), n));
        let (seed, (expected, _)) = (0..1000)
            .map(modelled)
            .find(|(_, (_, tied))| *tied)
            .unwrap();
        let found = filled(&backend, n, 0, |out| {
            generator(&backend, seed).randperm::<i64>(out)
        });
        assert_same_bits(&found, &expected, (n, seed));
    }
}

fn randperm_fills_each_type_to_its_limit(backend: Device) {
    fn run<T: Element + Into<f64>>(backend: &impl Backend, n: usize, is_limit: bool) {
        let mut rng = generator(backend, 8);
        if is_limit {
            let refusal = rng.randperm::<T>(&mut backend.zeros(n + 1).unwrap());
            assert!(
                matches!(refusal, Err(Error::TooLarge { .. })),
                "{}",
                T::DTYPE
            );
        }
        let found = filled(backend, n, 1, |out| rng.randperm::<T>(out));
        let expected = randperm_model(&mut generator(&Cpu::new(), 8), n).0;
        assert!(
            found
                .into_iter()
                .map(Into::into)
                .eq(expected.iter().map(|&index| index as f64)),
            "{}",
            T::DTYPE
        );
    }
    run::<i8>(&backend, 128, true);
    run::<u8>(&backend, 256, true);
    run::<i16>(&backend, 32_768, true);
    run::<f16>(&backend, 2049, true);
    run::<f32>(&backend, 100, false);
    run::<f64>(&backend, 100, false);
    let refusal = generator(&backend, 8).randperm::<bf16>(&mut backend.zeros(1).unwrap());
    assert!(matches!(refusal, Err(Error::ElementType { .. })));
}

/// One call in twenty has a tie, which a stable sort alone would always settle the same way.
fn permutations_of_four_are_unbiased() {
    let (mut rng, mut counts) = (
        Generator::new(Cpu::new(), 54_113, Card::A100),
        BTreeMap::new(),
    );
    for _ in 0..240_000 {
        let mut order = [0u8; 4];
        rng.randperm(&mut order).unwrap();
        *counts.entry(order).or_insert(0.0) += 1.0;
    }
    let chi_square: f64 = counts
        .values()
        .map(|count| (count - 1e4) * (count - 1e4) / 1e4)
        .sum();
    assert_eq!(counts.len(), 24);
    // The 99.9th percentile for 23 degrees of freedom.
    assert!(chi_square < 49.73, "{chi_square}");
}

/// The classes that CUDA's `topk` gives for one row without NaN.
fn top_k(scores: &[f64], k: usize) -> Vec<usize> {
    let mut chosen: Vec<_> = (0..scores.len()).collect();
    if k > 1 {
        // It selects by the bits, so -0 is below +0, and gathers the classes at the edge last.
        chosen.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        chosen.truncate(k);
        let edge = scores[chosen[k - 1]];
        chosen.sort_by_key(|&class| (scores[class].total_cmp(&edge).is_eq(), class));
    }
    if k == 1 || k > 32 {
        chosen.sort_by(|&a, &b| scores[b].partial_cmp(&scores[a]).unwrap());
        return chosen[..k].to_vec();
    }
    let mut slots: Vec<_> = (0..32).map(|slot| chosen.get(slot).copied()).collect();
    for size in [2, 4, 8, 16, 32] {
        for stride in [16, 8, 4, 2, 1].into_iter().filter(|&stride| stride < size) {
            for a in (0..32).filter(|a| a & stride == 0) {
                let is_ordered = slots[a + stride]
                    .is_none_or(|y| slots[a].is_some_and(|x| scores[x] > scores[y]));
                if is_ordered == (a & size != 0) {
                    slots.swap(a, a + stride);
                }
            }
        }
    }
    slots.into_iter().flatten().collect()
}

/// Compares with `exponential_`, a division and `topk`.
fn multinomial_matches<T: Float>(
    backend: &impl Backend,
    [rows, classes, samples]: [usize; 3],
    weight: impl Fn(usize) -> f64,
) {
    let weights: Vec<_> = (0..rows * classes)
        .map(|index| T::narrow(Real::from_f64(weight(index % classes))))
        .collect();
    let (mut model, mut noise) = (generator(&Cpu::new(), 6), weights.clone());
    model.exponential(&mut noise, 1.0).unwrap();
    let mut expected = Vec::new();
    for (weights, noise) in weights.chunks(classes).zip(noise.chunks(classes)) {
        let scores: Vec<_> = weights
            .iter()
            .zip(noise)
            .map(|(p, q)| T::narrow(p.widen() / q.widen()).widen().to_f64())
            .collect();
        expected.extend(
            top_k(&scores, samples)
                .into_iter()
                .map(|class| class as i64),
        );
    }

    let (mut rng, weights) = (generator(backend, 6), backend.upload(&weights).unwrap());
    let found = filled(backend, rows * samples, 1, |out| {
        rng.multinomial(out, &weights, rows)
    });
    assert_same_bits(&found, &expected, (T::DTYPE, rows, classes, samples));
    assert_eq!(rng.offset(), model.offset());
    if samples == 1 {
        let mut rng = generator(backend, 6);
        let found = filled(backend, rows, 1, |out| {
            rng.multinomial_no_wait(out, &weights)
        });
        assert_same_bits(&found, &expected, ("no wait", T::DTYPE, rows, classes));
        assert_eq!(rng.offset(), model.offset());
    }
}

fn ties_fall_as_in_cudas_topk(backend: Device) {
    for samples in [2, 3, 7, 16, 17, 31, 32, 33] {
        multinomial_matches::<bf16>(&backend, [50, 3000, samples], |_| 1.0);
        multinomial_matches::<f16>(&backend, [9, 40, samples], |_| 60_000.0);
        multinomial_matches::<f64>(&backend, [9, 33, samples], |class| {
            f64::from(class % 9 == 4)
        });
        multinomial_matches::<f32>(&backend, [9, 40, samples], |class| {
            [-0.0, 1.0, 0.0, -0.0][class % 4]
        });
    }
}

fn release_2_16_races_narrow_weights_in_f32(backend: Device) {
    fn classes<T: Float<Real = f32>>(
        backend: &impl Backend,
        release: Release,
        samples: usize,
    ) -> Vec<i64> {
        let weights = Vec::from_iter((0..400_000).map(|i| T::narrow((i % 7 + 1) as f32)));
        let (mut rng, weights) = (
            generator(backend, 4).with_release(release),
            backend.upload(&weights).unwrap(),
        );
        filled(backend, 4000 * samples, 0, |out| {
            rng.multinomial(out, &weights, 4000)
        })
    }
    for samples in [1, 5, 100] {
        let expected = classes::<f32>(&backend, Release::V2_16, samples);
        assert!(classes::<f16>(&backend, Release::V2_16, samples) == expected);
        assert!(classes::<bf16>(&backend, Release::V2_16, samples) == expected);
        let earlier = classes::<f32>(&backend, Release::V2_15, samples);
        assert!(classes::<bf16>(&backend, Release::V2_15, samples) != earlier);
    }
}

/// Rows end inside a warp's stretch, at its end, and rounds after they began.
fn one_sample_matches_the_model_at_boundaries(backend: Device) {
    fn run<T: Float>(backend: &impl Backend, weight: fn(usize) -> f64) {
        for [rows, classes] in [[1, 255], [700, 13], [40, 256], [33, 257], [3, 20_001]] {
            multinomial_matches::<T>(backend, [rows, classes, 1], weight);
        }
    }
    let weight = |class: usize| ((class + 1) % 7) as f64;
    run::<f16>(&backend, weight);
    run::<bf16>(&backend, weight);
    run::<f32>(&backend, weight);
    run::<f64>(&backend, weight);
    // Scores so small that they are coarsely rounded.
    run::<f16>(&backend, |_| 1e-7);
    run::<f32>(&backend, |_| 1e-44);
    // Scores that overflow tie at the top. Those that underflow tie with the classes of weight 0.
    run::<f16>(&backend, |_| 60_000.0);
    run::<f64>(&backend, |_| f64::MAX);
    run::<f32>(&backend, |class| if class == 9 { 1e-45 } else { -0.0 });
    run::<f64>(&backend, |class| if class == 9 { 5e-324 } else { 0.0 });
}

/// The recordings hold several samples to PyTorch with strides. Of 33, the lowest class comes first in a tie, as it
/// does of one.
fn one_sample_is_the_first_of_several_with_any_strides(backend: Device) {
    fn run<T: Float>(backend: &impl Backend, release: Release, strides: [usize; 2]) {
        const SHAPE: [usize; 2] = [7, 1700];
        let layout = Layout::strided(&SHAPE, &strides).unwrap();
        let weights =
            Vec::from_iter((0..12_000).map(|i| T::narrow(Real::from_f64(f64::from(i % 11 + 1)))));
        let weights = backend.upload(&weights).unwrap();
        let draw = |samples: usize| {
            let mut rng = generator(backend, 2).with_release(release);
            let (weights, rows) = (
                AnyInput::new(&weights).strided(&layout).unwrap(),
                SHAPE[0] as u64,
            );
            let classes: Vec<i64> = filled(backend, SHAPE[0] * samples, 0, |out| {
                rng.fill(Request::Multinomial { weights, rows }, AnyView::new(out))
            });
            (
                Vec::from_iter(classes.into_iter().step_by(samples)),
                rng.offset(),
            )
        };
        assert_eq!(draw(1), draw(33), "{} in {release}, {strides:?}", T::DTYPE);
    }
    for release in [Release::V2_4, Release::V2_11, Release::V2_16] {
        for strides in [[1700, 1], [1710, 1], [1, 7], [0, 2]] {
            run::<f16>(&backend, release, strides);
            run::<bf16>(&backend, release, strides);
            run::<f32>(&backend, release, strides);
            run::<f64>(&backend, release, strides);
        }
    }
}

/// A GPU selects up to 32 from each tile, and from one long row it drops the levels that cannot be wanted.
fn selection_matches_the_model_at_boundaries(backend: Device) {
    let weight = |class: usize| ((class + 1) % 7) as f64;
    let few_positive = |class: usize| f64::from(class % 1500 == 3);
    for shape in [
        [3, 1025, 32],
        [2, 2050, 32],
        [2, 2050, 33],
        [1, 30_000, 2],
        [1, 30_000, 2049],
    ] {
        multinomial_matches::<f32>(&backend, shape, weight);
        multinomial_matches::<f32>(&backend, shape, few_positive);
    }
    multinomial_matches::<f32>(&backend, [1, 30_000, 25_000], weight);
    multinomial_matches::<f64>(&backend, [1, 30_000, 7000], weight);
}

/// After a filter for the top few, nearly all of a vocabulary's weights are zero. After one for the top share, they
/// are also sorted.
fn filtered_vocabularies_match_the_model(backend: Device) {
    fn run<T: Float>(backend: &impl Backend, samples: usize) {
        let shape = [3, 12_001, samples];
        multinomial_matches::<T>(backend, shape, |class| f64::from(class % 2000 == 1999));
        multinomial_matches::<T>(backend, shape, |class| (class as f64 / 100.0 - 120.0).exp());
        multinomial_matches::<T>(backend, shape, |class| (class as f64 / -100.0).exp());
    }
    for samples in [1, 4, 50] {
        run::<f16>(&backend, samples);
        run::<bf16>(&backend, samples);
        run::<f32>(&backend, samples);
        run::<f64>(&backend, samples);
    }
}

/// Weights that know which classes the first survey takes make its list overflow, or leave it too short.
fn a_misleading_survey_is_taken_again(backend: Device) {
    let shape @ [_, classes, samples] = [2, 20_000, 300];
    let [classes, samples] = [classes, samples].map(|it| NonZeroU32::new(it as u32).unwrap());
    let sampling = Sampling::new(classes, samples);
    assert!(sampling.strata > 0 && sampling.rank + 1 < samples.get());
    let is_surveyed =
        |class: usize| sampling.class(class as u32 / sampling.stride, 0) == class as u32;
    for surveyed in [1e-9, 1e9] {
        multinomial_matches::<f32>(&backend, shape, |class| {
            if is_surveyed(class) { surveyed } else { 1.0 }
        });
    }
}

/// Rows are taken in batches once their lists would take more memory than most of the weights.
fn batches_of_rows_match_the_model(backend: Device) {
    multinomial_matches::<f32>(&backend, [701, 101, 3], |class| class as f64);
    multinomial_matches::<bf16>(&backend, [131, 3001, 5], |class| class as f64);

    let (rows, classes) = (131, 3001);
    let mut weights = vec![1f32; rows * classes];
    let draw = |weights: &[f32], strides: [usize; 2]| {
        let (mut rng, layout) = (
            generator(&backend, 1),
            Layout::strided(&[rows, classes], &strides).unwrap(),
        );
        let (weights, mut out) = (
            backend.upload(weights).unwrap(),
            backend.upload(&vec![-7i64; rows * 33]).unwrap(),
        );
        let weights = AnyInput::new(&weights).strided(&layout).unwrap();
        let result = rng.fill(
            Request::Multinomial {
                weights,
                rows: rows as u64,
            },
            AnyView::new(&mut out),
        );
        (result, backend.download(&out).unwrap())
    };
    let mut noise = weights.clone();
    generator(&Cpu::new(), 1)
        .exponential(&mut noise, 1.0)
        .unwrap();
    let winners = |row: usize| {
        let scores = noise[row..]
            .iter()
            .step_by(rows)
            .map(|noise| (1.0 / noise).into());
        top_k(&Vec::from_iter(scores), 33)
    };
    let expected = Vec::from_iter((0..rows).flat_map(winners).map(|class| class as i64));
    assert!(draw(&weights, [1, rows]) == (Ok(()), expected));

    weights[rows * classes - 1] = -1.0;
    let (result, out) = draw(&weights, [classes, 1]);
    assert!(result.is_err() && out.iter().all(|&class| class == -7));
}

fn without_a_wait_a_bad_row_gives_minus_one(backend: Device) {
    fn run<T: Float>(backend: &impl Backend) {
        let (nan, inf) = (f64::NAN, f64::INFINITY);
        let rows = [
            [0.0, 2.0],
            [1.0, -1.0],
            [nan, 1.0],
            [1.0, inf],
            [0.0, -0.0],
            [3.0, -0.0],
        ];
        let weights = Vec::from_iter(
            rows.as_flattened()
                .iter()
                .map(|&x| T::narrow(Real::from_f64(x))),
        );
        let (mut rng, weights) = (generator(backend, 0), backend.upload(&weights).unwrap());
        let found = filled(backend, rows.len(), 1, |out| {
            rng.multinomial_no_wait(out, &weights)
        });
        assert_eq!((found, rng.offset()), (vec![1, -1, -1, -1, -1, 0], Ok(4)));
    }
    run::<f16>(&backend);
    run::<f32>(&backend);
    run::<f64>(&backend);
}

/// A GPU changes its ways for these: a warp takes longer stretches, and probabilities are read only once.
fn long_tensors_give_the_cpus_draws(gpu: Cuda) {
    const ROWS: usize = 61;
    const LEN: usize = ROWS * 100_003;

    fn draws<T: Float>(backend: &impl Backend) -> (Vec<i64>, Vec<u8>, Vec<T>) {
        let mut rng = Generator::new(backend.clone(), 9, Card::A100);
        let mut tensor = backend.zeros::<T>(LEN).unwrap();
        rng.rand(&mut tensor).unwrap();
        let mut classes = filled(backend, ROWS, 0, |out| rng.multinomial(out, &tensor, ROWS));
        classes.extend(filled(backend, LEN / 4, 0, |out| {
            rng.multinomial(out, &tensor, 1)
        }));
        let coins = filled(backend, LEN, 1, |out| rng.bernoulli_each(out, &tensor));
        let part = filled(backend, LEN, 0, |out| {
            rng.bernoulli_each(&mut Window::new(out, 1000, 2 * LEN as u64)?, &tensor)
        });

        let mut spoiled = backend.download(&tensor).unwrap();
        spoiled[LEN - 1] = T::narrow(Real::from_f64(-0.5));
        let (spoiled, offset) = (backend.upload(&spoiled).unwrap(), rng.offset());
        let mut out = backend.upload(&vec![7u8; LEN]).unwrap();
        assert!(rng.bernoulli_each(&mut out, &spoiled).is_err());
        assert!(backend.download(&out).unwrap() == vec![7; LEN] && rng.offset() == offset);
        (classes, coins, part)
    }
    fn compare<T: Float>(gpu: &Cuda) {
        let (found, expected) = (draws::<T>(gpu), draws::<T>(&Cpu::new()));
        assert_same_bits(&found.0, &expected.0, ("classes", T::DTYPE));
        assert_same_bits(&found.1, &expected.1, ("coins", T::DTYPE));
        assert_same_bits(&found.2, &expected.2, ("a window of coins", T::DTYPE));
    }
    compare::<f32>(&gpu);
    compare::<f64>(&gpu);
}

fn a_graph_draws_new_tokens_at_each_replay(gpu: Cuda) {
    const WEIGHTS: [f32; 3000] = [2.5; 3000];
    let stream = Stream::new(&gpu);
    let gpu = stream.backend();
    let (weights, mut tokens) = (gpu.upload(&WEIGHTS).unwrap(), gpu.zeros(3).unwrap());
    let doubles = gpu.upload(&[1f64; 3]).unwrap();
    let (mut rng, mut eager) = (generator(&gpu, 4), generator(&Cpu::new(), 4));
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        assert_eq!(
            rng.multinomial_no_wait(&mut tokens, &doubles),
            Err(Error::NotCapturable)
        );
        rng.multinomial_no_wait(&mut tokens, &weights).unwrap();
    });
    for replay in 0..3 {
        graph.launch();
        let mut expected = [0; 3];
        eager.multinomial(&mut expected, &WEIGHTS, 3).unwrap();
        assert_same_bits(&gpu.download(&tokens).unwrap(), &expected, replay);
    }
    assert_eq!(rng.offset(), eager.offset());
}

fn multinomial_matches_the_model_at_boundaries(backend: Device) {
    let weight = |class: usize| ((class + 1) % 7) as f64;
    for shape in [
        [1, 1, 1],
        [2049, 1, 1],
        [513, 3, 2],
        [3, 1024, 1024],
        [2, 1025, 1],
        [3, 2049, 2049],
        [2, 6145, 5],
        [2, 9000, 4097],
    ] {
        multinomial_matches::<f32>(&backend, shape, weight);
    }
    multinomial_matches::<f16>(&backend, [3, 700, 650], weight);
    multinomial_matches::<bf16>(&backend, [3, 700, 650], weight);
    multinomial_matches::<f64>(&backend, [3, 700, 650], weight);
}

/// One long row is dealt into buckets first, which these scores overflow, or in the last case fit.
fn multinomial_sorts_crowded_scores_at_boundaries(backend: Device) {
    let all_but_one_tie = |class| {
        if class == 5000 {
            1.0
        } else {
            [0.0, -0.0][class % 2]
        }
    };
    multinomial_matches::<f32>(&backend, [1, 8193, 8193], all_but_one_tie);
    multinomial_matches::<bf16>(&backend, [1, 14_337, 2049], |_| 1.0);
    let spread = |class: usize| f64::from_bits((class as u64 % 2000 + 20) << 52);
    multinomial_matches::<f64>(&backend, [1, 9000, 9000], spread);
    // So many classes that a GPU deals them into groups first: one overflows, and then most keys are dropped.
    multinomial_matches::<f32>(&backend, [1, 790_001, 790_001], all_but_one_tie);
    multinomial_matches::<bf16>(&backend, [1, 790_001, 2049], |_| 1.0);
    multinomial_matches::<f32>(&backend, [1, 790_001, 200_000], |class| class as f64);
}

fn multinomial_names_what_it_refuses(backend: Device) {
    let cases: [(&[f32], usize, usize, &str); 12] = [
        (&[1.0, -1.0, 1.0], 1, 2, "but is -1 at index 1"),
        (&[1.0, 1.0, 0.0, 0.0], 2, 4, "0 in row 1"),
        (&[1.0, -1.0, f32::NAN], 1, 1, "but is -1 at index 1"),
        (&[1.0, 1.0, f32::NAN], 1, 1, "but is NaN at index 2"),
        (&[f32::INFINITY], 1, 1, "but is inf at index 0"),
        (&[1.0, 1.0, 0.0, -0.0, 0.0, 0.0], 3, 3, "0 in row 1"),
        (&[1.0, 1.0], 1, 3, "samples without replacement is 3"),
        (&[1.0, 1.0], 1, 0, "the output's length"),
        (&[1.0, 1.0], 2, 3, "the output's length"),
        (&[1.0, 1.0], 0, 1, "the number of rows must"),
        (&[1.0, 1.0], usize::MAX, 1, "the number of weights"),
        (&[], 1, 1, "the number of weights"),
    ];
    let mut rng = generator(&backend, 0);
    for (weights, rows, len, cause) in cases {
        let mut out = backend.upload(&vec![-1; len]).unwrap();
        let error = rng
            .multinomial(&mut out, &backend.upload(weights).unwrap(), rows)
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(
            (backend.download(&out).unwrap(), rng.offset()),
            (vec![-1; len], Ok(0))
        );
    }
    // The fault comes long after the row has a leader.
    for fault in [-1e-9, f32::NAN, f32::INFINITY] {
        let weights = backend
            .upload(&[vec![1.0; 50_000], vec![fault]].concat())
            .unwrap();
        let error = rng
            .multinomial(&mut backend.zeros(1).unwrap(), &weights, 1)
            .unwrap_err();
        assert!(error.to_string().contains("at index 50000"), "{error}");
    }
    let too_many = backend.zeros::<f16>((1 << 24) + 1).unwrap();
    let refusal = rng.multinomial(&mut backend.zeros(1).unwrap(), &too_many, 1);
    assert!(matches!(
        refusal,
        Err(Error::TooLarge {
            what: "the number of classes",
            ..
        })
    ));
}

fn extreme_parameters_give_the_documented_values(backend: Device) {
    fn run<T: Float>(backend: &impl Backend, least: f64) {
        let all = |value: f64| [T::narrow(Real::from_f64(value)); 200];
        let (inf, nan, mut rng) = (f64::INFINITY, f64::NAN, generator(backend, 1));
        for (parameter, gamma, count) in [
            (0.0, least, 0.0),
            (nan, nan, 0.0),
            (-1.0, nan, 0.0),
            (-inf, nan, 0.0),
            (-0.0, least, 0.0),
        ] {
            let tensor = backend.upload(&all(parameter)).unwrap();
            let found = filled(backend, 200, 1, |out| rng.standard_gamma(out, &tensor));
            assert_same_bits(&found, &all(gamma), ("gamma", parameter));
            let found = filled(backend, 200, 1, |out| rng.poisson(out, &tensor));
            assert_same_bits(&found, &all(count), ("poisson", parameter));
        }
        let infinite = backend.upload(&all(inf)).unwrap();
        let found = filled(backend, 200, 1, |out| rng.standard_gamma(out, &infinite));
        assert_same_bits(&found, &all(inf), "gamma of infinity");
        // PyTorch 2.11 gives these two on an H100.
        let counts = [1u32 << 31, u32::MAX].map(|count| all(count.into())[0]);
        let found = filled(backend, 200, 1, |out| rng.poisson(out, &infinite));
        assert!(found.iter().all(|count| counts.contains(count)));
        assert!(counts.iter().all(|count| found.contains(count)));
    }
    run::<f16>(&backend, f16::MIN_POSITIVE.into());
    run::<bf16>(&backend, bf16::MIN_POSITIVE.into());
    run::<f32>(&backend, f32::MIN_POSITIVE.into());
    run::<f64>(&backend, f64::MIN_POSITIVE);
}

fn empty_tensors_reserve_what_pytorch_does(backend: Device) {
    let (mut rng, empty) = (generator(&backend, 1), || backend.zeros::<f32>(0).unwrap());
    rng.randperm(&mut empty()).unwrap();
    assert_eq!(rng.offset(), Ok(0));
    rng.poisson(&mut empty(), &empty()).unwrap();
    assert_eq!(rng.offset(), Ok(20));
    rng.standard_gamma(&mut empty(), &empty()).unwrap();
    assert_eq!(rng.offset(), Ok(32));
}

fn a_graph_takes_the_samplers_but_not_the_sorts(gpu: Cuda) {
    const PARAMETERS: [f32; 100] = [2.5; 100];
    let stream = Stream::new(&gpu);
    let gpu = stream.backend();
    let (parameters, mut classes) = (gpu.upload(&PARAMETERS).unwrap(), gpu.zeros(1).unwrap());
    let (mut gammas, mut counts) = (gpu.zeros(100).unwrap(), gpu.zeros(100).unwrap());
    let (mut rng, mut eager) = (generator(&gpu, 4), generator(&Cpu::new(), 4));
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        assert_eq!(rng.randperm(&mut classes), Err(Error::NotCapturable));
        assert_eq!(
            rng.multinomial(&mut classes, &parameters, 1),
            Err(Error::NotCapturable)
        );
        rng.standard_gamma(&mut gammas, &parameters).unwrap();
        rng.poisson(&mut counts, &parameters).unwrap();
    });
    for replay in 0..3 {
        graph.launch();
        let mut expected = [0.0; 100];
        eager.standard_gamma(&mut expected, &PARAMETERS).unwrap();
        assert_same_bits(&gpu.download(&gammas).unwrap(), &expected, replay);
        eager.poisson(&mut expected, &PARAMETERS).unwrap();
        assert_same_bits(&gpu.download(&counts).unwrap(), &expected, replay);
    }
    // Outside a capture, the sorts read the position that the replays left.
    let found = filled(&gpu, 100, 0, |out| rng.randperm::<i64>(out));
    assert_same_bits(
        &found,
        &randperm_model(&mut eager, 100).0,
        "after the replays",
    );
}

/// Every operator's bytes or refusal. A refusal must leave all as it was.
fn outcomes<T: Float>(
    backend: &impl Backend,
    offset: u64,
    values: &[f64],
    len: usize,
    rows: usize,
) -> Vec<Result<Vec<u8>>> {
    let values: Vec<_> = values
        .iter()
        .map(|&value| T::narrow(Real::from_f64(value)))
        .collect();
    let (mut rng, tensor) = (
        generator(backend, u64::MAX),
        backend.upload(&values).unwrap(),
    );
    rng.set_offset(offset).unwrap();
    let call = |which| {
        let (mut out, mut classes) = (
            backend.zeros::<T>(len).unwrap(),
            backend.zeros(len).unwrap(),
        );
        let before = rng.offset();
        let result = match which {
            0 => rng.multinomial(&mut classes, &tensor, rows),
            1 => rng.poisson(&mut out, &tensor),
            2 => rng.standard_gamma(&mut out, &tensor),
            _ => rng.randperm(&mut out),
        };
        let mut bytes = bytemuck::cast_slice(&backend.download(&out).unwrap()).to_vec();
        bytes.extend(bytemuck::cast_slice::<i64, u8>(
            &backend.download(&classes).unwrap(),
        ));
        assert!(result.is_ok() || (rng.offset() == before && bytes.iter().all(|&byte| byte == 0)));
        result.map(|()| bytes)
    };
    (0..4).map(call).collect()
}

fn hostile_arguments_give_the_cpus_bytes_or_an_error(backend: Device) {
    let value = prop_oneof![
        prop::num::f64::ANY,
        prop::sample::select(vec![
            0.0,
            5e-324,
            1e-45,
            -2.0 / 3.0,
            -0.5,
            64.0,
            4000.0,
            f64::MAX
        ]),
        0.0..3.0,
    ];
    let inputs = (
        prop::sample::select(vec![0, u64::MAX - 7, u64::MAX - 3]),
        prop::collection::vec(value, 0..7),
        prop::option::weighted(0.3, 0..8usize),
        prop::sample::select(vec![0, 1, 1, 1, 2, usize::MAX]),
    );
    let cpu = Cpu::with_isa(Isa::Scalar).unwrap();
    check(100, inputs, |(offset, values, len, rows)| {
        let len = len.unwrap_or(values.len());
        macro_rules! compare {
            ($($type:ty),*) => {$(assert_eq!(
                outcomes::<$type>(&backend, offset, &values, len, rows),
                outcomes::<$type>(&cpu, offset, &values, len, rows),
            );)*};
        }
        compare!(f16, f32, f64);
    });
}
