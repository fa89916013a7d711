//! The order in which libstdc++'s `std::unordered_set` gives back integers.
//!
//! It keeps one list. A member goes in front of the others of its bucket, and the first of a bucket in front of
//! all. When the table grows, the members are put in again, from the front of the list.

use super::serial::collect;
use crate::Result;

/// The table's sizes in GCC 12's library. It grows when a member would outnumber its buckets.
const BUCKETS: [u64; 30] = [
    13,
    29,
    59,
    127,
    257,
    541,
    1109,
    2357,
    5087,
    10_273,
    20_753,
    42_043,
    85_229,
    172_933,
    351_061,
    712_697,
    1_447_153,
    2_938_679,
    5_967_347,
    12_117_689,
    24_607_243,
    49_969_847,
    101_473_717,
    206_062_531,
    418_451_333,
    849_749_479,
    1_725_587_117,
    3_504_151_727,
    8_589_934_583,
    25_769_803_693,
];

/// Turns distinct `members`, none of them negative, from the order of insertion into that of iteration.
pub(super) fn arrange(members: &mut [i64]) -> Result<()> {
    for buckets in BUCKETS {
        let len = buckets.min(members.len() as u64) as usize;
        let bucket = |member: i64| (member as u64 % buckets) as usize;
        let mut opened_at = collect(buckets, |_| 0)?;
        for (place, &member) in members[..len].iter().enumerate().rev() {
            opened_at[bucket(member)] = place;
        }
        members[..len].sort_by_key(|&member| opened_at[bucket(member)]);
        members[..len].reverse();
        if len == members.len() {
            break;
        }
    }
    Ok(())
}
