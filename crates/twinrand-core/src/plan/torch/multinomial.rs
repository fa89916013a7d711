//! Weighted draws without replacement, as a race: each class gets the score weight / noise, with
//! exponential noise, and the highest scores win (Efraimidis and Spirakis, IPL 97(5), 2006).

use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::FloatType;
use crate::math::Real;
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// The low bits of a [key](key_of), which only the score of an `f64` uses. They have room for a class.
pub const CLASS_BITS: u64 = (1 << 24) - 1;

pub(super) const KEY_OF_ZERO: u64 = 1 << 63;
/// `topk` selects by the scores' bits, so there -0 is below +0.
const KEY_OF_NEGATIVE_ZERO: u64 = KEY_OF_ZERO - (1 << 32);
const KEY_OF_NAN: u64 = 0xFFFF_FFFE << 32;
/// The key of a weight that is negative or not finite. It wins its row, and so is noticed.
const KEY_OF_UNSOUND: u64 = 0xFFFF_FFFF << 32;

/// In the working type `R`, for noise of type `float`.
#[inline(always)]
pub fn score_of<R: Real>(float: FloatType, weight: R, noise: R) -> R {
    rounded_to(float, weight / noise)
}

#[inline(always)]
pub fn is_sound<R: Real>(weight: R) -> bool {
    (weight >= R::ZERO) & (weight < R::from_f32(f32::INFINITY))
}

/// An integer that grows with the score. As in PyTorch, NaN beats every number, and the two zeros tie.
#[inline(always)]
pub fn key_of_score<R: Real>(score: R) -> u64 {
    // Adding zero turns -0 into +0.
    let score = score + R::ZERO;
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

/// Turns weights and noise into sort keys that grow with the score, which has the noise's type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Score {
    pub weights: FloatSpan,
    pub noise: FloatSpan,
    pub keys: Span<u64>,
}

// SAFETY: the items are the elements of `keys`, and both inputs are as long.
unsafe impl Footprint for Score {
    fn fits(&self, memory: &Held) -> bool {
        let serves = |span: FloatSpan| memory.reads(span) && span.len == self.keys.len;
        serves(self.weights) && serves(self.noise) && memory.writes(self.keys)
    }
}

impl Elementwise for Score {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.keys.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let Self { weights, noise, .. } = *self;
        // SAFETY: the three spans have one length, which `index` is below.
        unsafe {
            let weight = weights.read::<f64>(index);
            let key = match noise.float {
                FloatType::F64 => key_of(noise.float, weight, noise.read(index)),
                FloatType::F16 | FloatType::BF16 | FloatType::F32 => {
                    key_of(noise.float, weight as f32, noise.read(index))
                }
            };
            let is_negative_zero = (key == KEY_OF_ZERO) & weight.is_sign_negative();
            self.keys.write(
                index,
                if is_negative_zero {
                    KEY_OF_NEGATIVE_ZERO
                } else {
                    key
                },
            );
        }
    }
}

/// Sets `status` unless each row's first key [proves it sound](proves_sound).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FindDoubt {
    /// As a descending sort leaves them: inverted.
    pub sorted: Span<u64>,
    pub classes: NonZeroU32,
    pub status: Span<u32>,
}

// SAFETY: an item reads the first key of a whole row of `sorted`, and the status is one word.
unsafe impl Footprint for FindDoubt {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.sorted) && memory.writes(self.status) && self.status.len == 1
    }
}

impl Elementwise for FindDoubt {
    #[inline(always)]
    fn items(&self) -> u64 {
        (self.sorted.len as u32 / self.classes).into()
    }

    #[inline(always)]
    unsafe fn item(&self, row: u64) {
        // SAFETY: there is an item for each whole row of `sorted`, and the status is only used atomically.
        unsafe {
            if !proves_sound(!self.sorted.read(row * u64::from(self.classes.get()))) {
                AtomicU32::from_ptr(self.status.start).store(1, Relaxed);
            }
        }
    }
}

/// Copies the first `samples` of each row's sorted classes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Winners {
    pub sorted: Span<u32>,
    pub out: Span<i64>,
    pub classes: u32,
    pub samples: NonZeroU32,
}

// SAFETY: `sorted` has a row for each row of `out`, with at least `samples` classes.
unsafe impl Footprint for Winners {
    fn fits(&self, memory: &Held) -> bool {
        let rows = self.out.len.div_ceil(self.samples.get().into());
        memory.reads(self.sorted)
            && memory.writes(self.out)
            && self.samples.get() <= self.classes
            && self.sorted.len == rows * u64::from(self.classes)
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
                self.sorted.read((row * self.classes + place).into()).into(),
            )
        }
    }
}
