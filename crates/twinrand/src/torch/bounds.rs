//! PyTorch's checks and adjustments of a range's bounds, which depend on the element type.

use twinrand_core::math::Real;

use crate::error::require;
use crate::{DType, Float, Result, bf16, f16};

const IN_RANGE: &str = "within the range of the element type";

/// The least and the greatest finite value of a type.
fn limits(dtype: DType) -> (f64, f64) {
    let greatest = match dtype {
        DType::F16 => f16::MAX.to_f64(),
        DType::BF16 => bf16::MAX.to_f64(),
        DType::F32 => f32::MAX.into(),
        DType::F64 => f64::MAX,
        DType::U8 | DType::U32 | DType::U64 => {
            return (0.0, (1u128 << (8 * dtype.size())) as f64 - 1.0);
        }
        _ => {
            let half = (1u64 << (8 * dtype.size() - 1)) as f64;
            return (-half, half - 1.0);
        }
    };
    (-greatest, greatest)
}

/// The bounds of `uniform_`, rounded to `E`.
pub(super) fn uniform<E: Float>(low: f64, high: f64) -> Result<(E, E)> {
    let (least, greatest) = limits(E::DTYPE);
    require((least..=greatest).contains(&low), "low", IN_RANGE, low)?;
    require((least..=greatest).contains(&high), "high", IN_RANGE, high)?;
    require(low <= high, "high", "at least low", high)?;
    require(high - low <= greatest, "high - low", IN_RANGE, high - low)?;
    let round = |bound| E::narrow(E::Real::from_f64(bound));
    Ok((round(low), round(high)))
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
    let (first, end) = match dtype {
        DType::F16 => pulled_in(low, high, 11, |x| f16::narrow(x as f32).to_f64()),
        DType::BF16 => pulled_in(low, high, 8, |x| bf16::narrow(x as f32).to_f64()),
        DType::F32 => pulled_in(low, high, 24, |x| (x as f32).into()),
        DType::F64 => pulled_in(low, high, 53, |x| x as f64),
        _ => (low.into(), high.into()),
    };
    let apart = "still apart once rounded to the element type";
    require(first < end, "low and high", apart, low..high)?;
    Ok((first as i64, (end - first) as u64))
}

/// Moves a bound in by one step of a float with `digits` bits, where rounding would overstep it.
fn pulled_in(low: i64, high: i64, digits: u32, round: fn(i64) -> f64) -> (i128, i128) {
    let step = |near: i64| 1 << (near.unsigned_abs().ilog2() + 1 - digits);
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
