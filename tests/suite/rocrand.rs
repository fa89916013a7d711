//! rocRAND's host API beyond its recordings, and the frameworks on an AMD card, against plain models.

use twinrand::device::rocrand::State;
use twinrand::engine::Philox;
use twinrand::rocrand::{Generator, Kind, Request};
use twinrand::torch::VectorWidth;
use twinrand::{
    AnyView, Backend, Card, DType, Device, Error, Result, Vendor, Window, bf16, paddle, torch,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend};

use crate::grid_model::{small_card, threads};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            philox_is_one_subsequence_at_any_place,
            xorwow_goes_round_its_lanes,
            a_saved_state_goes_on,
            frameworks_take_rocrands_uniforms,
            a_mask_parts_from_nvidias_between_their_uniforms,
            integers_and_permutations_are_nvidias,
            amds_own_math_is_refused_by_name,
        ]
    );
}

const LANES: u64 = 131_072;

fn philox_is_one_subsequence_at_any_place(backend: Device) {
    check(
        60,
        (0..9u64, 0..9usize, 0..3000usize, 0..4usize),
        |(offset, start, len, shift)| {
            // The block counter carries into its second word.
            let (offset, total) = ((1 << 34) - 40 + offset, start + len + 3);
            let (mut rng, mut model) =
                (Generator::philox(&backend, 7), State::philox(7, 0, offset));
            rng.set_offset(offset);
            macro_rules! compare {
                ($fill:ident, $draw:ident) => {
                    let found = filled(&backend, len, shift, |out| {
                        rng.$fill(&mut Window::new(out, start as u64, total as u64)?)
                    });
                    let expected = Vec::from_iter((0..total).map(|_| model.$draw()));
                    assert_same_bits(&found, &expected[start..start + len], stringify!($draw));
                };
            }
            compare!(bits, word);
            compare!(uniform, uniform_double);
            compare!(uniform, uniform);
        },
    );
}

fn xorwow_goes_round_its_lanes(backend: Device) {
    let (offset, singles, doubles) = (5 * LANES - 9, LANES + 77, 2 * LANES + 5);
    let mut rng = Generator::xorwow(&backend, u64::MAX - 4);
    rng.set_offset(offset);
    let first = filled::<f32>(&backend, singles as usize, 1, |out| rng.uniform(out));
    let second = filled::<f64>(&backend, doubles as usize, 1, |out| rng.uniform(out));
    for lane in [0, 67, 68, 72, 73, 9999, LANES - 10, LANES - 9, LANES - 1] {
        let mut model = State::xorwow(
            u64::MAX - 4,
            lane,
            offset / LANES + u64::from(lane < offset % LANES),
        );
        let places = |from: u64, len: u64| {
            ((lane + LANES - from % LANES) % LANES..len).step_by(LANES as usize)
        };
        for place in places(offset, singles) {
            assert_same_bits(&[first[place as usize]], &[model.uniform()], (lane, place));
        }
        for place in places(offset + singles, doubles) {
            assert_same_bits(
                &[second[place as usize]],
                &[model.uniform_double()],
                (lane, place),
            );
        }
    }
}

fn a_saved_state_goes_on(backend: Device) {
    for kind in [Kind::Philox, Kind::Xorwow] {
        let next =
            |rng: &mut Generator| filled::<f64>(&backend, 140_001, 0, |out| rng.uniform(out));
        let mut rng = Generator::new(&backend, kind, 42);
        rng.set_offset(3);
        next(&mut rng);
        let saved = serde_json::to_string(&rng.state()).unwrap();
        let mut resumed =
            Generator::resume(&backend, &serde_json::from_str(&saved).unwrap()).unwrap();
        assert_same_bits(&next(&mut resumed), &next(&mut rng), kind);
        resumed.set_seed(9);
        rng.seed(9);
        rng.set_offset(3);
        assert_same_bits(
            &next(&mut resumed),
            &next(&mut rng),
            "the offset is saved too",
        );
    }
}

fn amd_card() -> Card {
    small_card().with_vendor(Vendor::Amd)
}

fn paddle_on(backend: &Device, card: Card) -> paddle::Generator {
    paddle::Generator::new(backend, 5, card).with_release(paddle::Release::V3_3)
}

/// A fill of `n` elements whose threads each call `draw` in a loop.
fn grid<T: Copy, const N: usize>(n: u64, draw: impl Fn(&mut State<Philox>) -> [T; N]) -> Vec<T> {
    let threads = threads(amd_card(), n);
    let element = |i: u64| {
        draw(&mut State::philox(
            5,
            i % threads,
            4 * (i / threads / N as u64),
        ))[(i / threads) as usize % N]
    };
    (0..n).map(element).collect()
}

fn frameworks_take_rocrands_uniforms(backend: Device) {
    const N: usize = 20_001;
    let (singles, doubles) = (
        grid(N as u64, State::uniform4),
        grid(N as u64, State::uniform_double2),
    );
    let torch = || torch::Generator::new(&backend, 5, amd_card());
    assert_same_bits(
        &filled(&backend, N, 0, |out| torch().rand(out)),
        &singles,
        "PyTorch",
    );
    assert_same_bits(
        &filled(&backend, N, 0, |out| torch().rand(out)),
        &doubles,
        "PyTorch",
    );
    let paddle = || paddle_on(&backend, amd_card());
    assert_same_bits(
        &filled(&backend, N, 0, |out| paddle().uniform(out, 0.0, 1.0)),
        &singles,
        "Paddle",
    );
    assert_same_bits(
        &filled(&backend, N, 0, |out| paddle().uniform(out, 0.0, 1.0)),
        &doubles,
        "Paddle",
    );
    let coins = Vec::from_iter(doubles.iter().map(|&u| f64::from(u < 0.3)));
    assert_same_bits(
        &filled(&backend, N, 0, |out| torch().bernoulli(out, 0.3)),
        &coins,
        "coins",
    );
    assert_eq!(torch().dropout_width(DType::F64, 8, 0), VectorWidth::Four);
}

/// Only a small word gives two uniforms, so each operator is given a probability that lies between them.
fn a_mask_parts_from_nvidias_between_their_uniforms(backend: Device) {
    let small = |&seed: &u64| (1 << 10..1 << 22).contains(&State::philox(seed, 0, 0).word());
    let seed = (0..).find(small).unwrap();
    let amds = State::philox(seed, 0, 0).uniform();
    let nvidias = twinrand::device::State::philox(seed, 0, 0).uniform();
    assert!(nvidias < amds);
    for (card, expected) in [(small_card(), 1.0f32), (amd_card(), 0.0)] {
        let first = |call: &dyn Fn(&mut twinrand::View<f32>) -> Result<()>| {
            filled(&backend, 1, 0, call)[0].min(1.0)
        };
        let torch = || torch::Generator::new(&backend, seed, card);
        let paddle =
            || paddle::Generator::new(&backend, seed, card).with_release(paddle::Release::V3_3);
        let (p, one) = (
            backend.upload(&[nvidias]).unwrap(),
            backend.upload(&[1.0]).unwrap(),
        );
        assert_eq!(first(&|out| torch().bernoulli(out, amds.into())), expected);
        assert_eq!(first(&|out| torch().bernoulli_each(out, &p)), expected);
        assert_eq!(
            first(&|out| torch().dropout(out, &one, 1.0 - f64::from(amds), VectorWidth::One)),
            expected
        );
        assert_eq!(first(&|out| paddle().bernoulli(out, &p)), expected);
    }
}

fn integers_and_permutations_are_nvidias(backend: Device) {
    let [nvidias, amds] = [small_card(), amd_card()].map(|card| {
        let (mut torch, mut paddle) = (
            torch::Generator::new(&backend, 5, card),
            paddle_on(&backend, card),
        );
        [
            filled::<i64>(&backend, 5000, 0, |out| torch.randint(out, -7, 1 << 40)),
            filled(&backend, 5000, 0, |out| torch.randperm(out)),
            filled(&backend, 5000, 0, |out| paddle.randint(out, -7, 1000)),
            filled(&backend, 5000, 0, |out| paddle.randperm(out)),
        ]
    });
    assert_eq!(amds, nvidias);
}

fn amds_own_math_is_refused_by_name(backend: Device) {
    let (mut out, rates) = (
        backend.zeros::<f32>(8).unwrap(),
        backend.upload(&[1.0; 8]).unwrap(),
    );
    let (mut classes, mut halves) = (backend.zeros(1).unwrap(), backend.zeros::<bf16>(8).unwrap());
    let (mut host, mut paddle) = (
        Generator::xorwow(&backend, 5),
        paddle_on(&backend, Card::MI300X),
    );
    let mut torch = torch::Generator::new(&backend, 5, Card::MI300X);
    for (name, result) in [
        (
            "normal",
            host.fill(
                Request::Normal {
                    mean: 0.0,
                    std: 1.0,
                },
                AnyView::new(&mut out),
            ),
        ),
        (
            "poisson",
            host.fill(Request::Poisson { rate: 1.0 }, AnyView::new(&mut out)),
        ),
        ("normal", torch.randn(&mut out)),
        ("exponential", torch.exponential(&mut out, 1.0)),
        ("poisson", torch.poisson(&mut out, &rates)),
        ("multinomial", torch.multinomial(&mut classes, &rates, 1)),
        ("normal", paddle.normal(&mut out, 0.0, 1.0)),
        (
            "truncated_normal",
            paddle.truncated_normal(&mut out, 0.0, 1.0, -2.0, 2.0),
        ),
        ("multinomial", paddle.multinomial(&mut classes, &rates, 1)),
        ("uniform", paddle.uniform(&mut halves, 0.0, 1.0)),
    ] {
        let is_named =
            matches!(result, Err(Error::NotReproducible { operation, .. }) if operation == name);
        assert!(is_named, "{name}: {result:?}");
    }
    assert_eq!(host.state(), Generator::xorwow(&backend, 5).state());
    assert_eq!((torch.offset(), paddle.offset()), (Ok(0), 0));
    assert_eq!(backend.download(&out).unwrap(), [0.0; 8]);
}
