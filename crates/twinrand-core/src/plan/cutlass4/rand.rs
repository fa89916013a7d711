//! glibc's `rand`: each word is the sum of those 31 and 3 places before it, modulo 2^32.
//!
//! That is linear, so moving `k` places on is applying `x^k` modulo `x^31 - x^28 - 1`. Many threads can then each
//! make a *stretch* of the one stream.

use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;

/// The last words, the oldest first. Also the coefficients of a polynomial, the lowest power first.
pub type Lags = [u32; LONG_LAG];

/// The words of a stretch.
pub const STRETCH: u64 = 8 * LONG_LAG as u64;

/// Calls `step` for each place of the lags, with no loop, so that they stay in a GPU's registers.
#[inline(always)]
fn each_lag(mut step: impl FnMut(usize)) {
    unrolled(
        4,
        #[inline(always)]
        |eighth| {
            unrolled(
                (LONG_LAG - 8 * eighth).min(8),
                #[inline(always)]
                |place| step(8 * eighth + place),
            )
        },
    );
}

/// Replaces the lags by the next 31 words.
#[inline(always)]
fn renew(lags: &mut Lags) {
    each_lag(
        #[inline(always)]
        |i| lags[i] = lags[i].wrapping_add(lags[(i + LONG_LAG - SHORT_LAG) % LONG_LAG]),
    );
}

/// The lags after `srand(seed)`.
pub fn seeded(seed: u32) -> Lags {
    let mut word = i64::from(seed.max(1).cast_signed());
    let mut lags = core::array::from_fn(|place| {
        if place > 0 {
            word = (16_807 * word).rem_euclid(i32::MAX.into());
        }
        word as u32
    });
    lags.rotate_left(SHORT_LAG);
    (0..10).for_each(|_| renew(&mut lags));
    lags
}

/// The polynomials that leap over 1, 2, 4 and so on stretches.
pub fn leaps() -> impl Iterator<Item = Lags> {
    let times_x = |mut terms: Lags| {
        terms.rotate_right(1);
        terms[LONG_LAG - SHORT_LAG] = terms[LONG_LAG - SHORT_LAG].wrapping_add(terms[0]);
        terms
    };
    let square = move |terms: &Lags| {
        terms.iter().rev().fold([0; LONG_LAG], |sum, factor| {
            let sum = times_x(sum);
            core::array::from_fn(|i| sum[i].wrapping_add(terms[i].wrapping_mul(*factor)))
        })
    };
    let one = core::array::from_fn(|power| u32::from(power == 0));
    let first = (0..STRETCH).fold(one, |terms, _| times_x(terms));
    core::iter::successors(Some(first), move |terms| Some(square(terms)))
}

/// Sets each of `to` to the lags that a polynomial leads to from those of `from`. The two are apart, or the same.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Leap {
    pub polynomial: Span<u32>,
    pub from: Span<Lags>,
    pub to: Span<Lags>,
}

// SAFETY: the items are the elements of `to`, of which `from` has as many, and the polynomial is read to its length.
unsafe impl Footprint for Leap {
    fn fits(&self, memory: &Held) -> bool {
        (memory.reads(self.polynomial) && memory.reads(self.from) && memory.writes(self.to))
            && self.from.len >= self.to.len
    }
}

/// # Safety
/// As [`Span::read`].
#[inline(always)]
unsafe fn read(all: Span<Lags>, index: u64) -> Lags {
    let (words, mut lags) = (all.cast::<u32>(), [0; LONG_LAG]);
    each_lag(
        #[inline(always)]
        // SAFETY: the word is part of the element that the caller named.
        |i| lags[i] = unsafe { words.read(index * LONG_LAG as u64 + i as u64) },
    );
    lags
}

/// # Safety
/// `words` is live and has room for the lags from `first` on, which nothing else is using.
#[inline(always)]
unsafe fn write(words: Span<u32>, first: u64, lags: &Lags) {
    each_lag(
        #[inline(always)]
        // SAFETY: the word is one that the caller named.
        |i| unsafe { words.write(first + i as u64, lags[i]) },
    );
}

impl Elementwise for Leap {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.to.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: both spans have this element, and no other item uses it in either.
        unsafe {
            let (mut lags, mut sum) = (read(self.from, index), [0u32; LONG_LAG]);
            for power in 0..self.polynomial.len {
                let factor = self.polynomial.read(power);
                let next = lags[0].wrapping_add(lags[LONG_LAG - SHORT_LAG]);
                each_lag(
                    #[inline(always)]
                    |i| {
                        sum[i] = sum[i].wrapping_add(lags[i].wrapping_mul(factor));
                        lags[i] = if i + 1 < LONG_LAG { lags[i + 1] } else { next };
                    },
                );
            }
            write(self.to.cast(), index * LONG_LAG as u64, &sum);
        }
    }
}

/// Writes the stretch that follows each of `starts`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Words {
    pub starts: Span<Lags>,
    pub out: Span<u32>,
}

// SAFETY: the items are the starts, and `out` has a stretch for each.
unsafe impl Footprint for Words {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.starts)
            && memory.writes(self.out)
            && self.out.len == self.starts.len * STRETCH
    }
}

impl Elementwise for Words {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.starts.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the item has a start, and a stretch of `out` of its own.
        unsafe {
            let mut lags = read(self.starts, index);
            for turn in 0..STRETCH / LONG_LAG as u64 {
                renew(&mut lags);
                write(self.out, index * STRETCH + turn * LONG_LAG as u64, &lags);
            }
        }
    }
}
