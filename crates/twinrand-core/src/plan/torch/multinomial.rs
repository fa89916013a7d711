//! Weighted draws without replacement, as a race: each class gets the score weight / noise, with
//! exponential noise, and the highest scores win (Efraimidis and Spirakis, IPL 97(5), 2006).

use core::num::NonZeroU32;

use crate::FloatType;
use crate::math::Real;
use crate::plan::any_span::rounded_to;
use crate::plan::{Elementwise, Footprint, Held, Span};

/// The low bits of a [key](key_of), which only the score of an `f64` uses. They have room for a class.
pub const CLASS_BITS: u64 = (1 << 24) - 1;

pub(super) const KEY_OF_ZERO: u64 = 1 << 63;
const KEY_OF_NAN: u64 = 0xFFFF_FFFE << 32;
/// The key of a weight that is negative or not finite. It wins its row, and so is noticed.
const KEY_OF_UNSOUND: u64 = 0xFFFF_FFFF << 32;

/// In the working type `R`, for noise of type `float`.
#[inline(always)]
fn score_of<R: Real>(float: FloatType, weight: R, noise: R) -> R {
    rounded_to(float, weight / noise)
}

#[inline(always)]
fn is_sound<R: Real>(weight: R) -> bool {
    (weight >= R::ZERO) & (weight < R::from_f32(f32::INFINITY))
}

/// An integer that grows with the score. As in PyTorch's `topk`, NaN beats every number, and +0 beats -0.
#[inline(always)]
fn key_of_score<R: Real>(score: R) -> u64 {
    let (bits, used) = match size_of::<R>() {
        8 => (score.to_f64().to_bits(), u64::MAX),
        _ => (u64::from(score.to_f32().to_bits()) << 32, u64::MAX << 32),
    };
    let key = bits ^ ((bits as i64 >> 63) as u64 & used | KEY_OF_ZERO);
    if score.is_nan() { KEY_OF_NAN } else { key }
}

/// The key of a class's score, unless its weight is not sound.
#[inline(always)]
pub fn key_of<R: Real>(float: FloatType, weight: R, noise: R) -> u64 {
    let key = key_of_score(score_of(float, weight, noise));
    if is_sound(weight) {
        key
    } else {
        KEY_OF_UNSOUND
    }
}

/// Whether a row's greatest key proves that its weights are sound, and that one is positive. The scores of
/// a sound row can also be NaN, or all underflow, so without that proof it takes a closer look.
#[inline(always)]
pub fn proves_sound(greatest: u64) -> bool {
    greatest & !CLASS_BITS > KEY_OF_ZERO && greatest < KEY_OF_NAN
}

/// Whether a row's greatest key is that of a weight which is negative or not finite.
#[inline(always)]
pub fn proves_unsound(greatest: u64) -> bool {
    greatest >= KEY_OF_UNSOUND
}

/// Copies the first `samples` of each row's sorted classes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Winners {
    pub sorted: Span<u32>,
    pub out: Span<i64>,
    /// The length of a row of `sorted`.
    pub listed: u32,
    pub samples: NonZeroU32,
}

// SAFETY: `sorted` has a row for each row of `out`, with at least `samples` classes.
unsafe impl Footprint for Winners {
    fn fits(&self, memory: &Held) -> bool {
        let rows = self.out.len.div_ceil(self.samples.get().into());
        memory.reads(self.sorted)
            && memory.writes(self.out)
            && self.samples.get() <= self.listed
            && self.sorted.len == rows * u64::from(self.listed)
    }
}

impl Elementwise for Winners {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let (row, place) = (index as u32 / self.samples, index as u32 % self.samples);
        // SAFETY: `index` is this item's element of `out`. `sorted` has its row, with at least `samples` classes.
        unsafe {
            self.out.write(
                index,
                self.sorted.read((row * self.listed + place).into()).into(),
            )
        }
    }
}
