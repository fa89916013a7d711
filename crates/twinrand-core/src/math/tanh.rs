//! CUDA's `tanhf`. The coefficients are those of CUDA 13.0.

use core::f32::consts::LOG2_E;

use super::polynomial::{f32s, horner};
use super::{fma, select, sfu};

/// `tanh(x) / x - 1` on [0, 0.6], in powers of `x^2`.
const TANH_SERIES: [f32; 5] = f32s([0x3C80_F082, 0xBD56_3CAE, 0x3E08_5941, 0xBEAA_A9ED, 0]);

/// CUDA's `tanhf`.
#[inline(always)]
pub fn tanhf(x: f32) -> f32 {
    /// About 9.01, from where the result rounds to 1.
    const FLAT: f32 = f32::from_bits(0x4110_2CB4);

    either!(
        x.abs() >= 0.6,
        {
            let inverse = sfu::rcp_ftz(sfu::ex2_ftz(x.abs() * (2.0 * LOG2_E)) + 1.0);
            select(x.abs() >= FLAT, 1.0, fma(inverse, -2.0, 1.0)).copysign(x)
        },
        fma(horner(x * x, TANH_SERIES), x, x),
    )
}
