//! The plans and transforms of Paddle's operators.

pub mod distributions;
pub mod dropout;
pub mod poisson;
pub mod race;
pub mod row_scan;
pub mod row_sums;
pub mod truncated;

use super::unrolled;

/// The threads of a warp, and the places of a tile of Paddle's scan.
const WARP: usize = 32;

/// Calls `step` for each place in a warp, with no loop, so that an array of them stays in a GPU's registers.
#[inline(always)]
fn each_place(mut step: impl FnMut(usize)) {
    unrolled(
        WARP / 8,
        #[inline(always)]
        |eighth| {
            unrolled(
                8,
                #[inline(always)]
                |place| step(8 * eighth + place),
            )
        },
    );
}
