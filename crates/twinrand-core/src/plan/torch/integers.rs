//! The integer-valued transforms of PyTorch's operators.

use core::marker::PhantomData;

use crate::math::{Real, mul_wide};
use crate::transform::{Map, Transform};
use crate::{Float, bf16, f16};

/// What an integer can be stored as. An unsigned type stands for the signed one of its size too.
pub trait FromInteger: Copy + Default + Send + Sync {
    fn from_integer(value: i64) -> Self;
}

macro_rules! from_integer {
    ($($type:ty),+: |$value:ident| $body:expr) => {$(
        impl FromInteger for $type {
            #[inline(always)]
            fn from_integer($value: i64) -> Self {
                $body
            }
        }
    )+};
}

from_integer!(u8, u16, u32, u64, f32, f64: |value| value as Self);
from_integer!(f16, bf16: |value| Self::narrow(value as f32));

/// `low + w mod range` without rejection, for a `w` of one word or of two, the high one first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Integers<E, const WORDS: usize> {
    low: i64,
    range: u64,
    /// The greatest `w` divided by the range. A product with it is the quotient, or one less.
    reciprocal: u64,
    element: PhantomData<E>,
}

impl<E, const WORDS: usize> Integers<E, WORDS> {
    /// `range` is at most the number of values of `WORDS` words. Zero stands for every value of so many words.
    pub fn new(low: i64, range: u64) -> Self {
        Self {
            low,
            range,
            reciprocal: (u64::MAX >> (64 - 32 * WORDS)) / range.max(1),
            element: PhantomData,
        }
    }
}

impl<E: FromInteger, const WORDS: usize> Transform for Integers<E, WORDS> {
    type Value = E;
    const WORDS: usize = WORDS;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [E]) {
        // If the quotient was right, taking the range off once more wraps, and the minimum undoes that.
        let remainder = if WORDS == 1 {
            let [_, quotient] = mul_wide(words[0], self.reciprocal as u32);
            let rest = words[0].wrapping_sub(quotient.wrapping_mul(self.range as u32));
            rest.min(rest.wrapping_sub(self.range as u32)).into()
        } else {
            let wide = u64::from(words[0]) << 32 | u64::from(words[1]);
            let quotient = (u128::from(wide).wrapping_mul(self.reciprocal.into()) >> 64) as u64;
            let rest = wide.wrapping_sub(quotient.wrapping_mul(self.range));
            rest.min(rest.wrapping_sub(self.range))
        };
        values[0] = E::from_integer(self.low.wrapping_add_unsigned(remainder));
    }
}

/// C's cast of an `f32` to an integer, as a GPU does it: it saturates at 64 or 32 bits, and a narrower
/// type takes the low bits of that.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Truncate<U> {
    signed: bool,
    element: PhantomData<U>,
}

impl<U> Truncate<U> {
    pub fn new(signed: bool) -> Self {
        Self {
            signed,
            element: PhantomData,
        }
    }
}

impl<U: FromInteger> Map<f32> for Truncate<U> {
    type Out = U;

    #[inline(always)]
    fn map(&self, value: f32) -> U {
        U::from_integer(match size_of::<U>() {
            8 if Real::is_nan(value) => i64::MIN,
            8 => value as i64,
            1 if !self.signed => (value as u32).into(),
            _ => (value as i32).into(),
        })
    }
}
