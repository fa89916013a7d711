//! Philox's blocks for a tile of lanes, kept in *planes*: one for each word of a block. So a loop over the
//! lanes reads whole vectors, and has nothing to shuffle.

use std::array;
use std::mem::MaybeUninit;
use std::ops::Range;

use twinrand_core::engine::Philox;
use twinrand_core::transform::Transform;

use super::Cpu;
use super::pairs::Coming;

/// It divides every launch's thread count.
pub(super) const TILE: usize = 256;

pub(super) type Plane = [u32; TILE];

/// The subsequence at each place of a tile.
#[derive(Clone, Copy)]
pub(super) enum Lanes<'a> {
    /// Neighbours, from this one on.
    From(u32),
    Each(&'a Plane),
}

impl Cpu {
    /// Makes block `index` of the lane at each of `places`, and perhaps at others.
    #[inline(never)]
    pub(super) fn draw_planes(
        self,
        seed: u64,
        lanes: Lanes,
        index: u64,
        places: Range<usize>,
        planes: &mut [Plane; 4],
    ) {
        #[cfg(target_arch = "x86_64")]
        super::x86::return_on_vectors!(
            self,
            x86::philox::planes(seed, lanes, index, places, planes)
        );
        let lanes = match lanes {
            Lanes::From(first) => &array::from_fn(|place| first.wrapping_add(place as u32)),
            Lanes::Each(lanes) => lanes,
        };
        let (start, end) = (places.start, places.end);
        self.vectorized(
            planes,
            #[inline(always)]
            move |[a, b, c, d], pace| {
                for i in pace.over(start..end.min(TILE)) {
                    [a[i], b[i], c[i], d[i]] = Philox::block(seed, lanes[i].into(), index);
                }
            },
        );
    }

    /// Applies `transform` at each of `places`, taking a word from each plane and giving a value to
    /// each row.
    #[inline(never)]
    pub(super) fn transform_planes<T: Transform>(
        self,
        transform: T,
        planes: &[Plane],
        places: Range<usize>,
        rows: &mut [[T::Value; TILE]; 2],
        coming: Coming,
    ) {
        let (start, end) = (places.start, places.end);
        let [a, b, c, d]: [&Plane; 4] = array::from_fn(|word| &planes[word % T::WORDS]);
        let mut room = MaybeUninit::uninit();
        let pairs = self.pairs::<T>(
            places,
            &mut room,
            coming,
            #[inline(always)]
            move |i| transform.pair_arguments(&[a[i], b[i], c[i], d[i]][..T::WORDS]),
        );
        self.vectorized(
            rows,
            #[inline(always)]
            move |[first, second], pace| {
                for i in pace.over(start..end.min(TILE)) {
                    let words = &[a[i], b[i], c[i], d[i]][..T::WORDS];
                    let mut values = [T::Value::default(); 2];
                    transform.apply_with(words, pairs.at(i), &mut values[..T::VALUES]);
                    first[i] = values[0];
                    if T::VALUES == 2 {
                        second[i] = values[1];
                    }
                }
            },
        );
    }
}
