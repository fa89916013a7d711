//! Poisson's three methods, for a tile.

use std::array;

use twinrand_core::device::Proposal;
use twinrand_core::plan::order::sample::Poisson;
use twinrand_core::sampler::poisson_estimate::estimate_rejection;
use twinrand_core::sampler::poisson_rounds::{self, NORMAL, REJECTION};

use super::batch::{InRounds, Tile, places_of};
use crate::backend::cpu::planes::{Plane, TILE};

impl<const MEGENGINE: bool> InRounds for Poisson<MEGENGINE> {
    /// The rejection leaves one element in 300, which are too few for a vector. The other methods take one round.
    const ROUNDS: u64 = 4;

    fn round(tile: &mut Tile<f64>, group: usize, number: u64) {
        match group {
            REJECTION => by_rejection(tile, number, Self::unfused(tile.out)),
            NORMAL => by_normal(tile),
            _ => by_product(tile),
        }
    }
}

/// What the product carries from block to block, for the elements that are still counting.
struct Counting {
    /// Where each was in the tile at first.
    places: [u8; TILE],
    products: [f32; TILE],
    counts: Plane,
    is_whole: [bool; TILE],
}

/// Takes all the blocks.
fn by_product(tile: &mut Tile<f64>) {
    let rates = narrow_rates(tile);
    let mut counting = Counting {
        places: array::from_fn(|place| place as u8),
        products: tile.map(
            #[inline(always)]
            |i| poisson_rounds::first_product(rates[i]),
        ),
        counts: [0; TILE],
        is_whole: [false; TILE],
    };
    let mut number = 0;
    while tile.len > 0 {
        tile.draw(number);
        number += 1;
        let ([a, b, c, d], end) = (&tile.words, tile.places().end);
        tile.cpu.vectorized(
            &mut counting,
            #[inline(always)]
            |counting, pace| {
                for i in pace.up_to(end.min(TILE)) {
                    let (product, block) = (&mut counting.products[i], [a[i], b[i], c[i], d[i]]);
                    let (more, is_whole) = poisson_rounds::by_product(product, block);
                    (counting.counts[i], counting.is_whole[i]) =
                        (counting.counts[i] + more, is_whole);
                }
            },
        );
        // To close the gaps costs about as much as a block, so it waits until half are whole.
        let whole = counting.is_whole[..tile.len]
            .iter()
            .map(|&whole| u16::from(whole));
        if 2 * usize::from(whole.sum::<u16>()) >= tile.len {
            counting.close_gaps(tile);
        }
    }
    tile.is_done = [true; TILE];
}

impl Counting {
    /// Hands the counts to the tile, and keeps only the elements whose counts are not whole.
    fn close_gaps(&mut self, tile: &mut Tile<f64>) {
        for (&place, &count) in self.places.iter().zip(&self.counts[..tile.len]) {
            tile.values[usize::from(place)] = count.into();
        }
        let kept = places_of(false, &self.is_whole[..tile.len]);
        tile.len = kept.len();
        for (to, from) in kept.into_iter().map(usize::from).enumerate() {
            (self.places[to], tile.lanes[to]) = (self.places[from], tile.lanes[from]);
            (self.products[to], self.counts[to]) = (self.products[from], self.counts[from]);
        }
    }
}

/// The rates as the product and the rejection take them. A loop that read an `f64` would get half as wide a vector.
fn narrow_rates(tile: &Tile<f64>) -> [f32; TILE] {
    tile.map(
        #[inline(always)]
        |i| tile.parameters[0][i] as f32,
    )
}

/// A round takes half a block. The first `unfused` elements of the plan have that form of the proposal.
fn by_rejection(tile: &mut Tile<f64>, number: u64, unfused: u64) {
    tile.draw(number / 2);
    let [first, second] = &tile.words.as_chunks().0[number as usize % 2];
    let (rates, end) = (narrow_rates(tile), tile.places().end);
    let mut estimates = ([0.0; TILE], [false; TILE], [false; TILE]);
    tile.cpu.vectorized(
        &mut estimates,
        #[inline(always)]
        |(counts, is_accepted, is_sure), pace| {
            for i in pace.up_to(end.min(TILE)) {
                let it = estimate_rejection(rates[i], [first[i], second[i]]);
                (counts[i], is_accepted[i], is_sure[i]) = (it.count, it.is_accepted, it.is_sure);
            }
        },
    );
    let (counts, is_accepted, is_sure) = estimates;
    (tile.values, tile.is_done) = (counts.map(f64::from), is_accepted);

    // The others take the exact round, side by side.
    let unsure = places_of(false, &is_sure[..tile.len]);
    let unsure = unsure.iter().copied().map(usize::from);
    let rounds: Vec<_> = unsure
        .clone()
        .map(|i| {
            let proposal = if u64::from(tile.lanes[i]) < unfused {
                Proposal::Unfused
            } else {
                Proposal::Fused
            };
            (rates[i], [first[i], second[i]], proposal)
        })
        .collect();
    let mut exact = [(0, false); TILE];
    tile.cpu.vectorized(
        &mut exact,
        #[inline(always)]
        |exact, pace| {
            for i in pace.up_to(rounds.len().min(TILE)) {
                let (rate, words, proposal) = rounds[i];
                exact[i] = poisson_rounds::by_rejection(rate, words, proposal);
            }
        },
    );
    for (i, (count, is_accepted)) in unsure.zip(exact) {
        (tile.values[i], tile.is_done[i]) = (count.into(), is_accepted);
    }
}

fn by_normal(tile: &mut Tile<f64>) {
    tile.draw(0);
    tile.take(
        #[inline(always)]
        |tile, i| {
            let [a, b, c, d] = &tile.words;
            let count = poisson_rounds::by_normal(tile.parameters[0][i], [a[i], b[i], c[i], d[i]]);
            (count.into(), true)
        },
    );
}
