//! `torch.normal` with tensors: the arithmetic that follows a plain fill, in both of PyTorch's generators.

use core::sync::atomic::{AtomicU32, Ordering};

use crate::math::{Intrinsics, Real};
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Floatwise, Footprint, Held, Span};

/// Sets `found` if a value is negative or NaN.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FindNegative {
    pub values: FloatSpan,
    /// One word.
    pub found: Span<u32>,
}

// SAFETY: the items are the elements of `values`, and `found` is one word.
unsafe impl Footprint for FindNegative {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.values) && memory.writes(self.found) && self.found.len == 1
    }
}

impl Floatwise for FindNegative {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.values
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: an index below the count is inside `values`, and the word is only used atomically.
        unsafe {
            if !(R::ZERO..).contains(&self.values.read::<R>(index)) {
                AtomicU32::from_ptr(self.found.start).store(1, Ordering::Relaxed);
            }
        }
    }
}

/// A tensor, or where that is empty, one number for every element.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Operand {
    pub tensor: FloatSpan,
    pub number: f64,
}

impl Operand {
    /// # Safety
    /// As [`FloatSpan::read`], unless the tensor is empty.
    #[inline(always)]
    unsafe fn read<R: Real>(self, index: u64) -> R {
        match self.tensor.len {
            0 => rounded_to(self.tensor.float, R::from_f64(self.number)),
            // SAFETY: the tensor is not empty, so it has this element.
            _ => unsafe { self.tensor.read(index) },
        }
    }
}

/// `out.mul_(std).add_(mean)`, which rounds to the tensors' type twice.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ScaleEach {
    pub out: FloatSpan,
    pub mean: Operand,
    pub std: Operand,
}

// SAFETY: the items are `out`'s elements, and an operand is as long or is never read.
unsafe impl Footprint for ScaleEach {
    fn fits(&self, memory: &Held) -> bool {
        let is_read = |Operand { tensor, .. }| {
            memory.reads(tensor) && [0, self.out.len].contains(&tensor.len)
        };
        memory.writes(self.out) && is_read(self.mean) && is_read(self.std)
    }
}

impl Floatwise for ScaleEach {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.out
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: `index` is this item's element of `out`, and each operand is as long or is a number.
        unsafe {
            let product = self.out.read::<R>(index) * self.std.read(index);
            let sum = rounded_to(self.out.float, product) + self.mean.read(index);
            self.out.write(index, sum);
        }
    }
}
