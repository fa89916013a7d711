//! Conversions of MRG32k3a's output, which runs from 1 to its modulus and not over all 32 bits.

use core::f32::consts::TAU;
use core::marker::PhantomData;

use super::Transform;
use super::normal::{pair_f32, pair_f64};
use crate::math::Real;

/// cuRAND's 2^32 / modulus.
const STRETCH: f64 = f64::from_bits(0x3FF0_0000_0D10_06F5);
/// cuRAND's 1 / modulus.
const NORM: f64 = f64::from_bits(0x3DF0_0000_0D10_000B);

#[inline(always)]
fn unit(step: u32) -> f64 {
    f64::from(step) * NORM
}

/// MRG32k3a's output, stretched to 32 bits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct MrgBits;

impl Transform for MrgBits {
    type Value = u32;
    const WORDS: usize = 1;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [u32]) {
        values[0] = (f64::from(words[0]) * STRETCH) as u32;
    }
}

/// A uniform in (0, 1] from one step of MRG32k3a.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct MrgUniform<R>(PhantomData<R>);

impl<R: Real> Transform for MrgUniform<R> {
    type Value = R;
    const WORDS: usize = 1;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [R]) {
        values[0] = R::from_f64(unit(words[0]));
    }
}

/// A pair of standard normals from two steps of MRG32k3a.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct MrgNormal<R>(PhantomData<R>);

impl Transform for MrgNormal<f32> {
    type Value = f32;
    const WORDS: usize = 2;
    const VALUES: usize = 2;
    const HAS_PAIR: bool = true;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f32]) {
        let [uniform, radians] = self.pair_arguments(words);
        pair_f32(uniform, radians, values);
    }

    #[inline(always)]
    fn pair_arguments(&self, words: &[u32]) -> [f32; 2] {
        [unit(words[0]) as f32, unit(words[1]) as f32 * TAU]
    }

    #[inline(always)]
    fn apply_with(&self, _: &[u32], pair: [f32; 2], values: &mut [f32]) {
        [values[0], values[1]] = pair;
    }
}

impl Transform for MrgNormal<f64> {
    type Value = f64;
    const WORDS: usize = 2;
    const VALUES: usize = 2;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f64]) {
        pair_f64(unit(words[0]), unit(words[1]), values);
    }
}
