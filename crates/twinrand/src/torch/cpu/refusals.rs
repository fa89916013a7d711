//! The calls whose bits are not known, and which are therefore refused.

use twinrand_core::Class;
use twinrand_core::plan::any_span::stored_as;

use super::serve::MtCall;
use crate::torch::Request;
use crate::{DType, Error, Result};

/// Whether the greatest integer of a range becomes 2^63 in this type, which C++ cannot convert back.
fn overflows(dtype: DType, high: i64) -> bool {
    matches!(dtype.class(), Class::Float(float) if stored_as(float, high as f64) >= i64::MAX as f64)
}

impl MtCall<'_> {
    pub fn refuse_unknown(&self, request: &Request, dtype: DType) -> Result<()> {
        let is_arm = !self.platform.is_x86();
        let reason = match *request {
            Request::Exponential { rate } if dtype == DType::F64 && self.has_mkl_for(rate) => {
                "up to release 2.6, PyTorch takes its logarithm from MKL. Draw it in f32, or name a later release"
            }
            Request::TruncNormal { .. }
                if dtype.size() > 2 && !self.release.truncates_by_rejection() =>
            {
                "up to release 2.11, the last bit of PyTorch's `erfinv` depends on the processor. \
                `trunc_normal_inverting` gives its values but for that bit"
            }
            Request::Dirichlet { .. } | Request::AlphaDropout { .. }
                if is_arm && dtype == DType::F64 =>
            {
                "on Arm, PyTorch's last bits depend on its build. Draw it in f32"
            }
            Request::Randint { high, .. } if is_arm && overflows(dtype, high) => {
                "so high a bound overflows in PyTorch, and on Arm with another result than on x86"
            }
            _ => return Ok(()),
        };
        Err(Error::NotReproducible {
            operation: request.name(),
            dtype,
            reason,
        })
    }
}
