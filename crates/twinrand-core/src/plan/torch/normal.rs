//! `torch.normal` with tensors: the arithmetic that follows a plain fill, in both of PyTorch's generators.

use core::sync::atomic::{AtomicU32, Ordering};

use crate::FloatType;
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

impl Footprint for FindNegative {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.values.bytes()) && memory.writes(self.found) && self.found.len == 1
    }
}

impl Floatwise for FindNegative {
    #[inline(always)]
    fn float(&self) -> FloatType {
        self.values.float
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.values.len
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: the caller's promise; every access to the word during the plan is atomic.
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
            // SAFETY: the caller's promise.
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

impl Footprint for ScaleEach {
    fn fits(&self, memory: &Held) -> bool {
        let is_read = |Operand { tensor, .. }| {
            memory.reads(tensor.bytes()) && [0, self.out.len].contains(&tensor.len)
        };
        memory.writes(self.out.bytes()) && is_read(self.mean) && is_read(self.std)
    }
}

impl Floatwise for ScaleEach {
    #[inline(always)]
    fn float(&self) -> FloatType {
        self.out.float
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let product = self.out.read::<R>(index) * self.std.read(index);
            let sum = rounded_to(self.out.float, product) + self.mean.read(index);
            self.out.write(index, sum);
        }
    }
}
