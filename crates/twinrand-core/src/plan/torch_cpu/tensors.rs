//! The tensor arithmetic that follows a draw in some operators.

use core::num::NonZeroU64;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::FloatType;
use crate::math::Real;
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// Sets `found` if a value is negative or NaN.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FindNegative {
    pub values: FloatSpan,
    /// One word.
    pub found: Span<u32>,
}

impl Footprint for FindNegative {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.values.bytes()) && memory.writes(self.found) && self.found.len == 1
    }
}

impl Elementwise for FindNegative {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.values.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise; every access to the word during the plan is atomic.
        unsafe {
            if !(0.0..).contains(&self.values.read::<f64>(index)) {
                AtomicU32::from_ptr(self.found.start).store(1, Ordering::Relaxed);
            }
        }
    }
}

/// `out.mul_(std).add_(mean)`, which rounds to the tensors' type twice.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ScaleEach {
    pub out: FloatSpan,
    pub mean: FloatSpan,
    pub std: FloatSpan,
}

impl Footprint for ScaleEach {
    fn fits(&self, memory: &Held) -> bool {
        let is_read = |input: FloatSpan| memory.reads(input.bytes()) && input.len == self.out.len;
        memory.writes(self.out.bytes()) && is_read(self.mean) && is_read(self.std)
    }
}

impl ScaleEach {
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn scale<R: Real>(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let product = self.out.read::<R>(index) * self.std.read(index);
            self.out.write(
                index,
                rounded_to(self.out.float, product) + self.mean.read(index),
            );
        }
    }
}

impl Elementwise for ScaleEach {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.out.float == FloatType::F64 {
                true => self.scale::<f64>(index),
                false => self.scale::<f32>(index),
            }
        }
    }
}

/// Multiplies the elements of each channel by `scale` if it is kept, and by zero if not.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DropChannels {
    pub input: FloatSpan,
    pub out: FloatSpan,
    /// A byte for each channel.
    pub is_kept: Span<u8>,
    pub channel_len: NonZeroU64,
    /// How many elements of the first channel lie before the tensors.
    pub skip: u64,
    /// A value of the tensors' type, so that a product of narrower floats is exact in `f64`.
    pub scale: f64,
}

impl Footprint for DropChannels {
    fn fits(&self, memory: &Held) -> bool {
        let channels = (self.skip + self.out.len).div_ceil(self.channel_len.get());
        (memory.reads(self.input.bytes()) && self.input.len == self.out.len)
            && (memory.reads(self.is_kept) && self.is_kept.len == channels)
            && memory.writes(self.out.bytes())
    }
}

impl Elementwise for DropChannels {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let is_kept = self.is_kept.read((self.skip + index) / self.channel_len) != 0;
            let factor = if is_kept { self.scale } else { 0.0 };
            self.out
                .write(index, self.input.read::<f64>(index) * factor);
        }
    }
}
