//! Checking a tensor of weights on its device.

use std::num::NonZeroU32;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::FloatSpan;
use twinrand_core::plan::weights::CheckWeights;
use twinrand_core::{FloatType, bf16, f16};

use crate::memory::Call;
use crate::{Error, Result};

/// The error for a weight that is negative or not finite.
pub(crate) fn unsound(weight: f64, index: u64) -> Error {
    Error::Parameter {
        name: "each weight",
        expected: "finite and not negative",
        value: format!("{weight} at index {index}"),
    }
}

/// Refuses unsound weights, and says for each row of `classes` whether it has a positive one. There are
/// fewer than 2^32, and the first has index `first` in the user's tensor.
pub(crate) fn live_rows(
    call: &mut Call,
    weights: FloatSpan,
    first: u64,
    classes: NonZeroU32,
) -> Result<impl Iterator<Item = bool> + use<>> {
    let rows = weights.len.div_ceil(classes.get().into());
    let verdict = call.inspect(1 + rows, |words| {
        Each(CheckWeights {
            weights,
            first_fault: words.part(0, 1),
            live_rows: words.part(1, rows),
            classes,
        })
    })?;
    if verdict[0] == 0 {
        return Ok(verdict.into_iter().skip(1).map(|word| word != 0));
    }
    let index = u64::from(!verdict[0]);
    let bytes = weights.part(index, 1).bytes();
    let weight = match weights.float {
        FloatType::F16 => call.download::<f16>(bytes.cast())?[0].into(),
        FloatType::BF16 => call.download::<bf16>(bytes.cast())?[0].into(),
        FloatType::F32 => call.download::<f32>(bytes.cast())?[0].into(),
        FloatType::F64 => call.download(bytes.cast())?[0],
    };
    Err(unsound(weight, first + index))
}
