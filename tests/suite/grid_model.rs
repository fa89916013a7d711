//! A plain model of the grid-stride fill: each element from a fresh state of cuRAND's device API.

use std::ops::Range;

use twinrand::Card;
use twinrand::device::State;
use twinrand::engine::Philox;

/// The threads of a launch over `n` elements.
pub fn threads(card: Card, n: u64) -> u64 {
    let most = u64::from(card.sm_count() * (card.threads_per_sm() / 256));
    256 * n.div_ceil(256).min(most)
}

/// The elements `range` of a launch over `n` elements, whose threads each call `draw` in a loop.
pub fn elements<T: Copy, const LANES: usize>(
    card: Card,
    (seed, offset): (u64, u64),
    n: u64,
    range: Range<u64>,
    draw: impl Fn(&mut State<Philox>) -> [T; LANES],
) -> Vec<T> {
    let (threads, lanes) = (threads(card, n), LANES as u64);
    let element = |i: u64| {
        let mut state = State::philox(seed, i % threads, offset);
        state.skip(4 * (i / threads / lanes));
        draw(&mut state)[(i / threads % lanes) as usize]
    };
    range.map(element).collect()
}

/// Three blocks of threads, so that a few thousand elements take several rounds.
pub fn small_card() -> Card {
    Card::new(3, 256).unwrap()
}

/// Lengths around a vector, a block, a row and a round of [`small_card`].
pub const LENGTHS: [u64; 19] = [
    0, 1, 2, 3, 4, 5, 255, 256, 257, 767, 768, 769, 1535, 1537, 3071, 3072, 3073, 6146, 20_001,
];
