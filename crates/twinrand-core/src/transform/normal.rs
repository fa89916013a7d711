//! cuRAND's Box-Muller pairs.

use core::marker::PhantomData;

use super::{Transform, unit_f32, unit_f64};
use crate::math::{box_muller_radius, box_muller_radius_f64, fma, sfu, sincospi_of_one_turn};

/// 2π / 2^32.
pub(super) const RADIANS_PER_STEP: f32 = f32::from_bits(0x30C9_0FDB);

/// A pair of standard normals, the sine first: `f32` from two words, or `f64` from four.
///
/// They are `√(-2 ln u)` times `sin 2πv` and `cos 2πv`, for uniforms `u` and `v`: Box and Muller's transform
/// (1958), as cuRAND rounds it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Normal<R>(PhantomData<R>);

/// The normals of a uniform in (0, 1] and an angle.
#[inline(always)]
pub fn pair_f32(uniform: f32, radians: f32, pair: &mut [f32]) {
    let (radius, (sin, cos)) = (box_muller_radius(uniform), sfu::sin_cos(radians));
    (pair[0], pair[1]) = (radius * sin, radius * cos);
}

#[inline(always)]
pub(super) fn pair_f64(uniform: f64, turns: f64, pair: &mut [f64]) {
    let (radius, (sin, cos)) = (
        box_muller_radius_f64(uniform),
        sincospi_of_one_turn(2.0 * turns),
    );
    (pair[0], pair[1]) = (radius * sin, radius * cos);
}

impl Transform for Normal<f32> {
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
        let radians = fma(words[1] as f32, RADIANS_PER_STEP, RADIANS_PER_STEP / 2.0);
        [unit_f32(words[0]), radians]
    }

    #[inline(always)]
    fn apply_with(&self, _: &[u32], pair: [f32; 2], values: &mut [f32]) {
        [values[0], values[1]] = pair;
    }
}

impl Transform for Normal<f64> {
    type Value = f64;
    const WORDS: usize = 4;
    const VALUES: usize = 2;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f64]) {
        pair_f64(
            unit_f64(words[0], words[1]),
            unit_f64(words[2], words[3]),
            values,
        );
    }
}
