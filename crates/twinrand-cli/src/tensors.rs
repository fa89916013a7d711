//! Tensors that are whole in memory: their limit, and how numbers become one.

use anyhow::{Result, ensure};
use bytemuck::bytes_of;
use twinrand::{AnyBuffer, DType, Device, Float, bf16, f16};
use twinrand_core::{Class, FloatType};

/// Four times the largest output that the project's cases have.
const MOST_BYTES: u64 = 16 << 30;

/// `n` as a length, if that many elements are within the limit.
pub fn length(dtype: DType, n: u64) -> Result<usize> {
    ensure!(
        n <= MOST_BYTES / dtype.size() as u64,
        "{n} elements are past the limit of {} GiB for a tensor",
        MOST_BYTES >> 30
    );
    Ok(n.try_into()?)
}

/// A tensor of `n` elements that repeats `list`, rounded to `dtype`.
pub fn tiled(
    device: &Device,
    dtype: DType,
    list: impl IntoIterator<Item = f64>,
    n: u64,
) -> Result<AnyBuffer> {
    let len = length(dtype, n)?;
    let (mut bytes, size) = (Vec::new(), len * dtype.size());
    bytes.try_reserve_exact(size)?;
    for number in list.into_iter().take(len) {
        push_rounded(&mut bytes, dtype, number);
    }
    ensure!(!bytes.is_empty() || n == 0, "a list is empty");
    while bytes.len() < size {
        bytes.extend_from_within(..bytes.len().min(size - bytes.len()));
    }
    Ok(AnyBuffer::from_bytes(device, dtype, &bytes)?)
}

/// Rounds to nearest, ties to even. As in the originals, a 16-bit float is reached through f32.
fn push_rounded(bytes: &mut Vec<u8>, dtype: DType, number: f64) {
    let (size, values) = (dtype.size(), 1_i128 << (8 * dtype.size()));
    let integer = |least: i128| {
        let whole = number.round_ties_even() as i128;
        whole.clamp(least, least + values - 1).to_le_bytes()
    };
    match dtype.class() {
        Class::Float(FloatType::F16) => bytes.extend(bytes_of(&f16::narrow(number as f32))),
        Class::Float(FloatType::BF16) => bytes.extend(bytes_of(&bf16::narrow(number as f32))),
        Class::Float(FloatType::F32) => bytes.extend(bytes_of(&(number as f32))),
        Class::Float(FloatType::F64) => bytes.extend(bytes_of(&number)),
        Class::Signed => bytes.extend(&integer(-values / 2)[..size]),
        Class::Unsigned => bytes.extend(&integer(0)[..size]),
        Class::Bool => bytes.push((number != 0.0).into()),
    }
}
