//! What the 32 neighbouring threads of a warp do together.
//!
//! Each function waits for the lanes in `mask` that have not returned. A shuffle moves a value of up to eight bytes
//! within each group of `width` lanes, a power of two up to 32. It returns the other lane's value and `true`, or the
//! thread's own and `false` if that lane is outside the group.
//!
//! # Faults
//! If `mask` lacks the thread's own lane. If one of its lanes waits at a barrier, in another function or with another
//! mask. If a shuffle reads a lane that has returned, does not exist or is not in `mask`.

use bytemuck::Pod;

use crate::target;
use crate::words::{narrow, widen};

/// The threads in a warp.
#[doc(alias = "warpSize")]
pub const SIZE: u32 = 32;

/// The mask of all lanes.
pub const FULL_MASK: u32 = u32::MAX;

/// The thread's place in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    target::lane_id()
}

/// Waits for the lanes, and orders their memory accesses. Votes and shuffles order none.
#[doc(alias = "__syncwarp")]
#[inline(always)]
#[track_caller]
pub fn sync_warp(mask: u32) {
    target::sync_warp(mask);
}

/// A bit for each lane whose `predicate` holds.
#[doc(alias = "__ballot_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    target::ballot(mask, predicate)
}

/// Whether `predicate` holds in every lane.
#[doc(alias = "__all_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    warp_vote_ballot(mask, !predicate) == 0
}

/// Whether `predicate` holds in any lane.
#[doc(alias = "__any_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    warp_vote_ballot(mask, predicate) != 0
}

/// The value of the group's lane `idx`.
#[doc(alias = "__shfl_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_shuffle_idx<T: Pod>(mask: u32, value: T, idx: u32, width: u32) -> (T, bool) {
    Shuffle {
        mode: Mode::Index,
        operand: idx,
        width,
    }
    .apply(mask, value)
}

/// The value of the lane `delta` below.
#[doc(alias = "__shfl_up_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_shuffle_up<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    Shuffle {
        mode: Mode::Up,
        operand: delta,
        width,
    }
    .apply(mask, value)
}

/// The value of the lane `delta` above.
#[doc(alias = "__shfl_down_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_shuffle_down<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    Shuffle {
        mode: Mode::Down,
        operand: delta,
        width,
    }
    .apply(mask, value)
}

/// The value of the lane whose number is the thread's own, with the bits of `lane_mask` inverted. As in CUDA, it may
/// be in an earlier group.
#[doc(alias = "__shfl_xor_sync")]
#[inline(always)]
#[track_caller]
pub fn warp_shuffle_xor<T: Pod>(mask: u32, value: T, lane_mask: u32, width: u32) -> (T, bool) {
    Shuffle {
        mode: Mode::Xor,
        operand: lane_mask,
        width,
    }
    .apply(mask, value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Index,
    Up,
    Down,
    Xor,
}

#[derive(Clone, Copy)]
pub(crate) struct Shuffle {
    pub mode: Mode,
    pub operand: u32,
    pub width: u32,
}

impl Shuffle {
    /// The lane that this thread reads, by the rules of PTX's `shfl`.
    #[inline(always)]
    pub fn source(self) -> Option<u32> {
        let (lane, operand, within) = (lane_id(), self.operand % SIZE, self.width.wrapping_sub(1));
        let (first, last) = (lane & !within, lane | within);
        match self.mode {
            Mode::Index => Some(first | operand & within),
            Mode::Up => lane.checked_sub(operand).filter(|&source| source >= first),
            Mode::Down => Some(lane + operand).filter(|&source| source <= last),
            Mode::Xor => Some(lane ^ operand).filter(|&source| source <= last),
        }
    }

    #[inline(always)]
    #[track_caller]
    fn apply<T: Pod>(self, mask: u32, value: T) -> (T, bool) {
        let bits = target::shuffle(self, mask, widen(value), size_of::<T>() > 4);
        (narrow(bits), self.source().is_some())
    }
}
