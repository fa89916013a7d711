//! Paddle's `TruncatedNormal`: the inverse of the CDF, at the uniforms of Thrust's `minstd_rand`.

use core::f64::consts::SQRT_2;

use crate::Float;
use crate::math::{Real, Toolkit, fma, glibc};
use crate::plan::{Elementwise, Footprint, Held, Span};

const MODULUS: u32 = (1 << 31) - 1;
const MULTIPLIER: u32 = 48_271;

/// The product of two numbers that are above 0 and below the modulus.
#[inline(always)]
const fn times(a: u32, b: u32) -> u32 {
    let product = a as u64 * b as u64;
    let folded = (product >> 31) as u32 + (product as u32 & MODULUS);
    (folded >> 31) + (folded & MODULUS)
}

/// The state `steps` steps after `state`.
#[inline(always)]
const fn ahead(mut state: u32, steps: u32) -> u32 {
    let (mut power, mut bit) = (MULTIPLIER, 0);
    while bit < 32 {
        state = times(state, if steps >> bit & 1 == 1 { power } else { 1 });
        (power, bit) = (times(power, power), bit + 1);
    }
    state
}

/// From the engine's output to a value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Truncation<R> {
    mean: R,
    std: R,
    bounds: [R; 2],
    /// The CDF at the lower bound, and its rise to the upper.
    least: R,
    mass: R,
    toolkit: Toolkit,
}

impl<R: Real> Truncation<R> {
    pub fn new(mean: f32, std: f32, bounds: [f32; 2], toolkit: Toolkit) -> Self {
        let (mean, std, bounds) = (R::from_f32(mean), R::from_f32(std), bounds.map(R::from_f32));
        let [least, most] = bounds.map(|bound| {
            let argument = (bound - mean) / std / R::from_f32(SQRT_2 as f32);
            R::from_f64((1.0 + f64::from(glibc::erff(argument.to_f32()))) / 2.0)
        });
        Self {
            mean,
            std,
            bounds,
            least,
            mass: most - least,
            toolkit,
        }
    }

    #[inline(always)]
    fn value(&self, output: u32) -> R {
        let fraction = R::from_f64((output - 1).into()) / R::from_f64((MODULUS - 1).into());
        let least_normal = match size_of::<R>() {
            8 => R::from_f64(f64::MIN_POSITIVE),
            _ => R::from_f32(f32::MIN_POSITIVE),
        };
        let p = fma(self.mass, fraction + least_normal, self.least);
        let quantile = self.toolkit.erfinvf((p + p - R::ONE).to_f32());
        let value = fma(
            SQRT_2 * f64::from(quantile),
            self.std.to_f64(),
            self.mean.to_f64(),
        );
        match (R::from_f64(value), self.bounds) {
            (value, [low, _]) if value < low => low,
            (value, [_, high]) if value > high => high,
            (value, _) => value,
        }
    }
}

/// Element `i` takes the output that follows `skipped + i` others. That count stays below 2^32.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Truncated<E: Float> {
    pub seed: u32,
    pub skipped: u32,
    pub out: Span<E>,
    pub truncation: Truncation<E::Real>,
}

// SAFETY: each index is compared with the length of `out`.
unsafe impl<E: Float> Footprint for Truncated<E> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

/// The elements of an item. They lie a warp apart, so that a warp writes neighbours.
const SHARE: u64 = 64;
const WARP: u64 = super::WARP as u64;

impl<E: Float> Elementwise for Truncated<E> {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len.div_ceil(SHARE).next_multiple_of(WARP)
    }

    #[inline(always)]
    unsafe fn item(&self, item: u64) {
        let mut index = item / WARP * WARP * SHARE + item % WARP;
        let end = self.out.len.min(index + WARP * SHARE);
        let first = times((self.seed % MODULUS).max(1), MULTIPLIER);
        let mut output = ahead(first, self.skipped.wrapping_add(index as u32));
        while index < end {
            // SAFETY: the index is inside `out`, and is this item's alone.
            unsafe {
                self.out
                    .write(index, E::narrow(self.truncation.value(output)))
            };
            output = times(output, const { ahead(1, WARP as u32) });
            index += WARP;
        }
    }
}
