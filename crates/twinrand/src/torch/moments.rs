//! `torch.normal` with tensors, for both generators: `normal_out_impl` in `DistributionTemplates.h`.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::torch::normal::{FindNegative, Operand, ScaleEach};

use super::tensors::like_output;
use crate::error::{require, require_floats};
use crate::memory::{Call, Use};
use crate::{AnyInput, Result};

#[derive(Clone, Copy)]
pub(super) enum Moment<'a> {
    Number(f64),
    Tensor(AnyInput<'a>),
}

/// Lends and checks the tensors. Returns the std of a fill of `out` with mean 0, and the plan to run after it.
pub(super) fn steps<'a>(
    call: &mut Call<'a>,
    out: AnySpan,
    [mean, std]: [Moment<'a>; 2],
) -> Result<(f64, Each<ScaleEach>)> {
    // A std that is a number goes into the fill, and so is not rounded to the tensor's type.
    let (filled_std, std) = match std {
        Moment::Number(number) => (number, Moment::Number(1.0)),
        Moment::Tensor(_) => (1.0, std),
    };
    let mut operand = |what, moment| -> Result<Operand> {
        let (tensor, number) = match moment {
            Moment::Number(number) => (require_floats(what, out.part(0, 0))?, number),
            Moment::Tensor(tensor) => (
                like_output(what, call.lend(what, Use::Read(tensor))?, out)?,
                0.0,
            ),
        };
        Ok(Operand { tensor, number })
    };
    let (mean, std) = (operand("the mean", mean)?, operand("std", std)?);
    if std.tensor.len > 0 && !call.device().is_capturing()? {
        let values = std.tensor;
        let verdict = call.inspect(1, |found| Each(FindNegative { values, found }))?;
        let value = format_args!("negative or NaN for one of them");
        require(verdict == [0], "every std", "at least 0", value)?;
    }
    let out = require_floats("the output", out)?;
    Ok((filled_std, Each(ScaleEach { out, mean, std })))
}
