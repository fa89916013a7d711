//! Elementwise work on floats whose type is known only when the plan runs.

use super::Elementwise;
use super::any_span::FloatSpan;
use crate::FloatType;
use crate::math::Intrinsics;

/// An [`Elementwise`] plan that is written once for both working types, and has one kernel.
pub trait Floatwise: Copy + Send + Sync {
    /// As [`Elementwise::GRAIN`].
    const GRAIN: u64 = 1 << 14;

    /// The tensor whose type decides the working type `R`.
    fn tensor(&self) -> FloatSpan;

    /// Unless the plan says otherwise, the items are that tensor's elements.
    #[inline(always)]
    fn items(&self) -> u64 {
        self.tensor().len
    }

    /// # Safety
    /// As [`Elementwise::item`].
    unsafe fn item<R: Intrinsics>(&self, index: u64);
}

impl<P: Floatwise> Elementwise for P {
    const GRAIN: u64 = <P as Floatwise>::GRAIN;

    #[inline(always)]
    fn items(&self) -> u64 {
        Floatwise::items(self)
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: both traits have the same items, and one arm runs.
        unsafe {
            match self.tensor().float {
                FloatType::F64 => Floatwise::item::<f64>(self, index),
                FloatType::F16 | FloatType::BF16 | FloatType::F32 => {
                    Floatwise::item::<f32>(self, index)
                }
            }
        }
    }
}
