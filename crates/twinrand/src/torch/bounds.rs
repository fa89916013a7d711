//! What depends on the element type: its limits, and PyTorch's checks and adjustments of bounds.

use twinrand_core::{Class, FloatType};

use crate::error::{require, require_output_type};
use crate::{DType, Float, Result, bf16, f16};

const IN_RANGE: &str = "within the range of the element type";

/// The least and the greatest finite value of a type.
fn limits(dtype: DType) -> (f64, f64) {
    let values = (1u128 << (8 * dtype.size())) as f64;
    let greatest = match dtype.class() {
        Class::Bool => return (0.0, 1.0),
        Class::Unsigned => return (0.0, values - 1.0),
        Class::Signed => return (-values / 2.0, values / 2.0 - 1.0),
        Class::Float(FloatType::F16) => f16::MAX.to_f64(),
        Class::Float(FloatType::BF16) => bf16::MAX.to_f64(),
        Class::Float(FloatType::F32) => f32::MAX.into(),
        Class::Float(FloatType::F64) => f64::MAX,
    };
    (-greatest, greatest)
}

/// How many whole numbers, from 0 on, a type holds without a gap.
pub(super) fn whole_numbers(dtype: DType) -> u64 {
    match dtype.class() {
        Class::Bool | Class::Unsigned | Class::Signed => (limits(dtype).1 + 1.0) as u64,
        Class::Float(float) => (1 << digits(float)) + 1,
    }
}

pub(super) fn digits(float: FloatType) -> u32 {
    match float {
        FloatType::F16 => f16::MANTISSA_DIGITS,
        FloatType::BF16 => bf16::MANTISSA_DIGITS,
        FloatType::F32 => f32::MANTISSA_DIGITS,
        FloatType::F64 => f64::MANTISSA_DIGITS,
    }
}

/// The checks of `uniform_impl_` in `DistributionTemplates.h`.
pub(super) fn uniform(dtype: DType, low: f64, high: f64) -> Result<()> {
    let (least, greatest) = limits(dtype);
    require((least..=greatest).contains(&low), "low", IN_RANGE, low)?;
    require((least..=greatest).contains(&high), "high", IN_RANGE, high)?;
    require(low <= high, "high", "at least low", high)?;
    require(high - low <= greatest, "high - low", IN_RANGE, high - low)
}

/// The least value of `randint` and the number of its values.
pub(super) fn integers(dtype: DType, low: i64, high: i64) -> Result<(i64, u64)> {
    require(low < high, "high", "above low", high)?;
    let (least, greatest) = limits(dtype);
    require(low as f64 >= least, "low", IN_RANGE, low)?;
    require(
        (high - 1) as f64 <= greatest,
        "high - 1",
        IN_RANGE,
        high - 1,
    )?;
    let (first, end) = match dtype.class() {
        Class::Float(float) => pulled_in(low, high, float),
        Class::Bool | Class::Unsigned | Class::Signed => (low.into(), high.into()),
    };
    let apart = "still apart once rounded to the element type";
    require(first < end, "low and high", apart, low..high)?;
    Ok((first as i64, (end - first) as u64))
}

/// The least value of `random_(low, None)` and the number of its values, where 0 stands for 2^64: the branches
/// of `random_from_to_impl` that have no upper bound.
pub(super) fn integers_from(dtype: DType, low: i64) -> Result<(i64, u64)> {
    let end = whole_numbers(dtype);
    if low == i64::MIN {
        let wide_enough = [DType::I64, DType::BF16, DType::F32, DType::F64];
        return require_output_type("random from -2^63", dtype, &wide_enough).map(|()| (0, 0));
    }
    if dtype == DType::I64 {
        return Ok((low, end.wrapping_sub(low as u64)));
    }
    require(
        low < end as i64,
        "low",
        "at most the greatest of the type's unbroken whole numbers",
        low,
    )?;
    integers(dtype, low, end as i64)
}

/// Moves a bound in by one step of the float, where rounding would overstep it: `update_from` and
/// `update_to` in `DistributionTemplates.h`.
fn pulled_in(low: i64, high: i64, float: FloatType) -> (i128, i128) {
    let round = |whole: i64| match float {
        FloatType::F16 => f16::narrow(whole as f32).to_f64(),
        FloatType::BF16 => bf16::narrow(whole as f32).to_f64(),
        FloatType::F32 => (whole as f32).into(),
        FloatType::F64 => whole as f64,
    };
    let step = |near: i64| 1 << (near.unsigned_abs().ilog2() + 1 - digits(float));
    let (above, below) = (round(low + 1) as i128, round(high - 1) as i128);
    let first = if above < low.into() {
        above + step(low + 1)
    } else {
        low.into()
    };
    // On x86, PyTorch's cast of 2^63 wraps to the least i64, so such a bound stays.
    let end = if (high.into()..1 << 63).contains(&below) {
        below - step(high - 1)
    } else {
        high.into()
    };
    (first, end)
}
