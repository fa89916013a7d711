//! The kernel's thread that is running on this host thread.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;

use corosensei::Yielder;

use super::Arguments;
use crate::UVec3;
use crate::warp::Mode;

const ONE: UVec3 = UVec3 { x: 1, y: 1, z: 1 };

thread_local! {
    pub(super) static THREAD_IDX: Cell<UVec3> = const { Cell::new(UVec3::ZERO) };
    pub(super) static BLOCK_IDX: Cell<UVec3> = const { Cell::new(UVec3::ZERO) };
    pub(super) static BLOCK_DIM: Cell<UVec3> = const { Cell::new(ONE) };
    pub(super) static GRID_DIM: Cell<UVec3> = const { Cell::new(ONE) };
    /// Whether any thread of the block has waited.
    pub(super) static HAS_WAITED: Cell<bool> = const { Cell::new(false) };
    /// The running coroutine's way back to the scheduler. It is null outside a launch.
    pub(super) static YIELDER: Cell<*const Yielder<u64, Wait>> = const { Cell::new(ptr::null()) };
}

/// What a thread waits for. The scheduler answers with a `u64`.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub event: Event,
    /// The lanes to wait for, if the event is a warp's.
    pub mask: u32,
    /// The value to shuffle, or a predicate.
    pub value: u64,
    /// The lane that a shuffle reads.
    pub source: u8,
    pub place: &'static Location<'static>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Barrier,
    SyncWarp,
    Vote,
    Shuffle(Mode),
}

/// The thread's number in its block.
#[inline]
pub(super) fn rank() -> u32 {
    THREAD_IDX.get().rank_in(BLOCK_DIM.get())
}

#[inline]
#[track_caller]
pub(super) fn wait(event: Event, mask: u32, value: u64, source: u32) -> u64 {
    let (yielder, place) = (YIELDER.get(), Location::caller());
    assert!(!yielder.is_null(), "only a kernel's threads can wait");
    // SAFETY: it is the yielder of the coroutine that is running this, and lives on that coroutine's stack.
    let answer = unsafe { &*yielder }.suspend(Wait {
        event,
        mask,
        value,
        source: source as u8,
        place,
    });
    YIELDER.set(yielder);
    answer
}

/// Runs the block's threads from the first, for as long as none has waited. After that it runs the current one alone.
#[doc(hidden)]
#[inline(always)]
pub fn run_threads(arguments: Arguments, body: impl Fn()) {
    // The baseline of x86-64 has no fused multiply-add, so each would be a call.
    #[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
    if arguments.use_fma && is_x86_feature_detected!("fma") && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2,fma")]
        fn with_fma(body: impl Fn()) {
            in_turn(body);
        }
        // SAFETY: the processor has the instructions.
        return unsafe { with_fma(body) };
    }
    let _ = arguments.use_fma;
    in_turn(body);
}

#[inline(always)]
fn in_turn(body: impl Fn()) {
    let (first, size) = (THREAD_IDX.get(), BLOCK_DIM.get());
    for z in first.z..size.z {
        for y in first.y..size.y {
            THREAD_IDX.set(UVec3 { x: first.x, y, z });
            for x in first.x..size.x {
                // Only `x` is stored, and the body's read of it needs no load.
                THREAD_IDX.set(UVec3 {
                    x,
                    ..THREAD_IDX.get()
                });
                body();
                if HAS_WAITED.get() {
                    return;
                }
            }
        }
    }
}
