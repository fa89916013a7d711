//! The scratch memory of the stable sort, which permutations and draws without replacement share.
//!
//! Lay a plan over memory with [`plan`] or [`plan_in`], write the keys to
//! `plan.pairs.keys`, run the plan, and read each row's columns in order from `plan.pairs.indices`.

use twinrand_core::plan::Span;
use twinrand_core::plan::sort::{Level, Order, Pair, Pairs, Sort, TILE, Tally};

use crate::Result;
use crate::error::{at_most, require};
use crate::memory::{Call, Scratch};

/// The sizes in bytes of a plan's arrays. Each leaves the next one aligned.
fn parts(order: &Order) -> [u128; 6] {
    let pairs = u128::from(order.rows) * u128::from(order.columns);
    let buckets = u128::from(order.buckets());
    [
        pairs.max(buckets * u128::from(TILE)) * size_of::<Pair>() as u128,
        buckets * size_of::<Tally>() as u128,
        u128::from(order.levels()) * size_of::<Level>() as u128,
        pairs * size_of::<u64>() as u128,
        pairs * size_of::<u32>() as u128,
        size_of::<u32>() as u128,
    ]
}

/// The bytes that a sort needs, at any alignment and on either back end: 28 to 34 for each key, and
/// 256 KiB for any levels.
pub(crate) fn scratch_bytes(order: &Order) -> Result<u64> {
    let bytes = parts(order).iter().sum::<u128>() + align_of::<Pair>() as u128;
    at_most("the scratch size in bytes", bytes, isize::MAX as u64)
}

/// A sort that works in a generator's own memory, which grows to fit.
pub(crate) fn plan_in(call: &mut Call, scratch: &mut Scratch, order: Order) -> Result<Sort> {
    plan(order, scratch.reserve(call, scratch_bytes(&order)?)?)
}

/// A sort that works in `scratch`.
pub(crate) fn plan(order: Order, scratch: Span<u8>) -> Result<Sort> {
    require(
        scratch.len >= scratch_bytes(&order)?,
        "the scratch memory's length",
        "at least the size that the operator reports",
        scratch.len,
    )?;
    let padding = scratch.start.addr().wrapping_neg() % align_of::<Pair>();
    let mut start = padding as u64;
    let [spare, tallies, levels, keys, indices, crowded] = parts(&order).map(|bytes| {
        let part = scratch.part(start, bytes as u64);
        start += part.len;
        part
    });
    Ok(Sort {
        order: Order {
            keep: order.keep.min(order.columns),
            ..order
        },
        pairs: Pairs {
            keys: keys.cast(),
            indices: indices.cast(),
        },
        spare: spare.cast(),
        tallies: tallies.cast(),
        levels: levels.cast(),
        crowded: crowded.cast(),
    })
}
