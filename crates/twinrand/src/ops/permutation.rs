//! What MegEngine's and PyTorch's permutations share: both sort random keys, and then break ties.

use twinrand_core::plan::sort::{Order, Spread};

use crate::Result;
use crate::error::at_most;

/// One more needs keys of 64 bits, whose mask the originals compute with an undefined shift.
const MOST_ELEMENTS: u64 = 1_394_115_657;

/// The ascending sort of `n` keys, on enough bits that nine calls in ten have no tie.
pub(crate) fn order(n: u64) -> Result<Order> {
    const LN_NINE_TENTHS: f64 = -0.105_360_515_657_826_28;

    let columns = at_most("the permutation's length", n, MOST_ELEMENTS)? as u32;
    let n = f64::from(columns);
    let keys = n - (6.0 * n * n + 1.0) / (12.0 * LN_NINE_TENTHS);
    Ok(Order {
        rows: 1,
        columns,
        keep: columns,
        bits: (keys.ceil() as u64).next_power_of_two().ilog2(),
        spread: Spread::Even,
        flip: 0,
    })
}
