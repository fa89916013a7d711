//! Gamma's first round, for a tile.

use std::mem::MaybeUninit;

use twinrand_core::math::Real;
use twinrand_core::plan::order::sample::{ScaledGamma, StandardGamma};
use twinrand_core::sampler::{FirstDraws, FirstRoundOfGamma, first_round_of_scaled_gamma};
use twinrand_core::transform::{Normal, Transform, unit_f32};

use super::batch::{InRounds, Tile};

/// Takes a gamma's first `round`, which serves at least 19 elements in 20. Group 1 has the shapes below 1.
#[inline(always)]
fn first_gamma_round<R: Real>(
    tile: &mut Tile<R>,
    group: usize,
    round: impl Fn([R; 2], FirstDraws) -> (R, bool) + Copy,
) {
    tile.draw(0);
    // A shape below 1 draws one word before the normal's.
    let (first, second) = (&tile.words[group], &tile.words[group + 1]);
    let mut room = MaybeUninit::uninit();
    let pairs = tile.cpu.pairs::<Normal<f32>>(
        tile.places(),
        &mut room,
        None,
        #[inline(always)]
        |i| Normal::<f32>::default().pair_arguments(&[first[i], second[i]]),
    );
    #[inline(always)]
    fn draws<R, const IS_SMALL: bool>(tile: &Tile<R>, i: usize, normal: f32) -> FirstDraws {
        FirstDraws {
            boost: IS_SMALL.then_some(unit_f32(tile.words[0][i])),
            normal,
            uniform: unit_f32(tile.words[2 + usize::from(IS_SMALL)][i]),
        }
    }
    match group {
        0 => tile.take(
            #[inline(always)]
            move |tile, i| {
                round(
                    tile.parameters_at(i),
                    draws::<R, false>(tile, i, pairs.first[i]),
                )
            },
        ),
        _ => tile.take(
            #[inline(always)]
            move |tile, i| {
                round(
                    tile.parameters_at(i),
                    draws::<R, true>(tile, i, pairs.first[i]),
                )
            },
        ),
    }
}

impl<R: Real, const CUDA_11: bool> InRounds for StandardGamma<R, CUDA_11> {
    const ROUNDS: u64 = 1;

    fn round(tile: &mut Tile<R>, group: usize, _: u64) {
        let round = FirstRoundOfGamma::<R, CUDA_11>::new(tile.out.float);
        first_gamma_round(
            tile,
            group,
            #[inline(always)]
            move |[shape, _], draws| round.take(shape, draws),
        );
    }
}

impl InRounds for ScaledGamma {
    const ROUNDS: u64 = 1;
    const PARAMETERS: usize = 2;

    fn round(tile: &mut Tile<f32>, group: usize, _: u64) {
        first_gamma_round(
            tile,
            group,
            #[inline(always)]
            |[shape, scale], draws| first_round_of_scaled_gamma(shape, scale, draws),
        );
    }
}
