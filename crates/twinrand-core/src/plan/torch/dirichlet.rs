//! `_sample_dirichlet`: gamma variates over their row's sum.

use super::row_sums::Rows;
use crate::math::Intrinsics;
use crate::plan::any_span::FloatSpan;
use crate::plan::{Floatwise, Footprint, Held};
use crate::{FloatType, bf16, f16};

/// Divides in place, and holds each result strictly between 0 and 1, as `launch_dirichlet_kernel` does.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Normalise {
    gammas: Rows,
    least: f64,
    greatest: f64,
}

impl Normalise {
    pub fn new(gammas: Rows) -> Self {
        let (least, epsilon) = match gammas.values.float {
            FloatType::F16 => (f16::MIN_POSITIVE.into(), f16::EPSILON.into()),
            FloatType::BF16 => (bf16::MIN_POSITIVE.into(), bf16::EPSILON.into()),
            FloatType::F32 => (f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
            FloatType::F64 => (f64::MIN_POSITIVE, f64::EPSILON),
        };
        Self {
            gammas,
            least,
            greatest: 1.0 - epsilon,
        }
    }
}

// SAFETY: the items are the matrix's elements, which it also writes, and `Rows` answers for the sums.
unsafe impl Footprint for Normalise {
    fn fits(&self, memory: &Held) -> bool {
        self.gammas.fits(memory) && memory.writes(self.gammas.values)
    }
}

impl Floatwise for Normalise {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.gammas.values
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let (least, greatest) = (R::from_f64(self.least), R::from_f64(self.greatest));
        // SAFETY: an index below the count is inside the matrix. No item reads another's element, only the sums.
        unsafe {
            let held = match self.gammas.share::<R>(index).0 {
                share if share < least => least,
                share if share > greatest => greatest,
                share => share,
            };
            self.gammas.values.write(index, held);
        }
    }
}
