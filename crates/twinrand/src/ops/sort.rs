//! The scratch memory of the stable sort, which permutations and draws without replacement share.
//!
//! Lay a plan over memory with [`plan`] or [`plan_in`], write the keys to
//! `plan.pairs.keys`, run the plan, and read each row's columns in order from `plan.pairs.indices`.

use twinrand_core::plan::Span;
use twinrand_core::plan::sort::{Level, Order, Pair, Pairs, Sort, Tally};

use crate::Result;
use crate::error::{at_most, require};
use crate::memory::{Call, Scratch};

/// The sizes in bytes of a plan's arrays. Each leaves the next one aligned.
fn parts(order: &Order) -> [u128; 6] {
    let pairs = u128::from(order.rows) * u128::from(order.columns);
    [
        order.spare_len() * size_of::<Pair>() as u128,
        u128::from(order.groups().tallies()) * size_of::<Tally>() as u128,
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
        lens: Span::EMPTY,
        spare: spare.cast(),
        tallies: tallies.cast(),
        buckets: order.buckets(),
        levels: levels.cast(),
        crowded: crowded.cast(),
    })
}

#[cfg(test)]
mod tests {
    use twinrand_core::plan::sort::{BUCKET_KEYS, Spread, TILE};

    use super::*;

    fn row_of(columns: u32) -> Order {
        Order {
            rows: 1,
            columns,
            keep: columns,
            bits: 64,
            spread: Spread::Even,
            flip: 0,
        }
    }

    fn grouped_lengths() -> impl Iterator<Item = u32> {
        (513..5000)
            .map(|buckets| buckets * BUCKET_KEYS + 1)
            .chain([1 << 24, 1 << 31, u32::MAX])
    }

    #[test]
    fn a_wave_fills_buckets_only_where_earlier_groups_lay() {
        for columns in grouped_lengths() {
            let order = row_of(columns);
            let scratch = Span {
                start: std::ptr::null_mut(),
                len: scratch_bytes(&order).unwrap(),
            };
            let sort = plan(order, scratch).unwrap();
            let (buckets, Some(groups)) = order.groups().piles(&sort) else {
                panic!("{columns} keys have no groups");
            };
            let room = u64::from(groups.room());
            assert_eq!(
                buckets.pairs.indices.len,
                u64::from(sort.buckets) * u64::from(TILE)
            );
            assert_eq!(groups.pairs.indices.len, groups.tallies.len * room);
            let mut dealt = 0;
            for wave in order.groups().waves() {
                assert_eq!(wave.start, dealt);
                dealt = wave.end;
                let written_end =
                    buckets.pairs.keys.start.addr() as u64 + 8 * room * u64::from(wave.end);
                let unread_start =
                    groups.pairs.keys.start.addr() as u64 + 8 * room * u64::from(wave.start);
                assert!(written_end <= unread_start, "{columns} keys, {wave:?}");
            }
            assert!(dealt << groups.shift >= sort.buckets);
        }
    }

    #[test]
    fn the_scratch_stays_within_its_stated_size() {
        // The first key of another bucket costs the most.
        let ungrouped = (1..513).map(|buckets| buckets * BUCKET_KEYS + 1);
        for columns in ungrouped.chain(grouped_lengths()) {
            let bytes = scratch_bytes(&row_of(columns)).unwrap();
            assert!(bytes <= 34 * u64::from(columns), "{bytes} for {columns}");
        }
    }
}
