//! The primitives on a CPU. `nvptx.rs` has the same names.

use std::panic::Location;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::arithmetic::{Space, updated};
pub use super::shared::SharedAddress;
use super::thread::{self, BLOCK_DIM, BLOCK_IDX, Event, GRID_DIM, THREAD_IDX};
use crate::UVec3;
use crate::atomic::{Number, Operation};
use crate::thread::Scope;
use crate::warp::{self, Shuffle};
use crate::words::{join, narrow, split, widen, with_word};

/// The array goes by the address of a static.
#[doc(hidden)]
#[macro_export]
macro_rules! declare_shared {
    ($name:literal) => {
        #[inline(always)]
        pub fn locate() -> usize {
            static SITE: u8 = 0;
            (&raw const SITE).addr()
        }
    };
}

#[cold]
#[track_caller]
pub fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!(
        "at {} it uses element {} of a buffer of {len}",
        Location::caller(),
        index as isize
    )
}

#[doc(hidden)]
pub fn print(line: std::fmt::Arguments) {
    std::println!("{line}");
}

#[inline(always)]
pub fn thread_idx() -> UVec3 {
    THREAD_IDX.get()
}

#[inline(always)]
pub fn block_idx() -> UVec3 {
    BLOCK_IDX.get()
}

#[inline(always)]
pub fn block_dim() -> UVec3 {
    BLOCK_DIM.get()
}

#[inline(always)]
pub fn grid_dim() -> UVec3 {
    GRID_DIM.get()
}

#[inline]
pub fn lane_id() -> u32 {
    thread::rank() % warp::SIZE
}

#[inline]
#[track_caller]
pub fn sync_threads() {
    sync_threads_count(false);
}

#[inline]
#[track_caller]
pub fn sync_threads_count(predicate: bool) -> u32 {
    thread::wait(Event::Barrier, 0, predicate.into(), 0) as u32
}

#[inline]
pub fn fence(_: Scope) {
    atomic::fence(SeqCst);
}

#[inline]
#[track_caller]
fn wait_for_lanes(event: Event, mask: u32, value: u64, source: u32) -> u64 {
    let (place, lane) = (Location::caller(), lane_id());
    assert!(
        mask >> lane & 1 == 1,
        "at {place} its lane, {lane}, is not in the mask {mask:#x}"
    );
    thread::wait(event, mask, value, source)
}

#[inline]
#[track_caller]
pub fn sync_warp(mask: u32) {
    wait_for_lanes(Event::SyncWarp, mask, 0, 0);
}

#[inline]
#[track_caller]
pub fn ballot(mask: u32, predicate: bool) -> u32 {
    wait_for_lanes(Event::Vote, mask, predicate.into(), 0) as u32
}

#[inline]
#[track_caller]
pub fn shuffle(shuffle: Shuffle, mask: u32, bits: u64, _is_wide: bool) -> u64 {
    let (place, width) = (Location::caller(), shuffle.width);
    assert!(
        width.is_power_of_two() && width <= warp::SIZE,
        "at {place} a shuffle's width must be a power of two up to 32, but is {width}"
    );
    wait_for_lanes(
        Event::Shuffle(shuffle.mode),
        mask,
        bits,
        shuffle.source().unwrap_or(lane_id()),
    )
}

/// Blocks run on several cores, so every access to a `Global` is atomic, if only a word at a time.
trait GlobalWord: Sized {
    unsafe fn load(place: *mut Self) -> Self;
    unsafe fn store(self, place: *mut Self);
}

macro_rules! global_words {
    ($($word:ty: $atomic:ty),*) => {$(
        impl GlobalWord for $word {
            #[inline(always)]
            unsafe fn load(place: *mut Self) -> Self {
                // SAFETY: the word is live and aligned, and every access to it is atomic and of this size.
                unsafe { <$atomic>::from_ptr(place) }.load(Relaxed)
            }

            #[inline(always)]
            unsafe fn store(self, place: *mut Self) {
                // SAFETY: as above.
                unsafe { <$atomic>::from_ptr(place) }.store(self, Relaxed);
            }
        }
    )*};
}

global_words!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

#[inline(always)]
pub unsafe fn read_global<T: Pod>(place: *mut T) -> T {
    // SAFETY: these are the words of a live element, for which it is aligned.
    with_word!(T, |W| join(|index| unsafe {
        W::load(place.cast::<W>().add(index))
    }))
}

#[inline(always)]
pub unsafe fn write_global<T: Pod>(place: *mut T, value: T) {
    // SAFETY: these are the words of a live element, for which it is aligned.
    with_word!(T, |W| split(value, |index, word: W| unsafe {
        word.store(place.cast::<W>().add(index))
    }));
}

#[inline]
pub unsafe fn modify_global<T: Number>(place: *mut T, operation: Operation, value: T) -> T {
    let new = |old: u64| widen(updated(Space::Global, narrow(old), operation, value));
    // SAFETY: the element is live, aligned and only used atomically, and each arm has the type of its size.
    narrow(unsafe {
        match size_of::<T>() {
            4 => AtomicU32::from_ptr(place.cast())
                .update(Relaxed, Relaxed, |old| new(old.into()) as u32)
                .into(),
            _ => AtomicU64::from_ptr(place.cast()).update(Relaxed, Relaxed, new),
        }
    })
}

#[inline(always)]
pub fn prefetch<T>(_: *const T) {}

#[inline(always)]
#[track_caller]
pub unsafe fn store_vector<T: Copy>(to: *mut T, values: &[T]) {
    let (place, bytes) = (Location::caller(), size_of_val(values));
    let is_aligned = !matches!(bytes, 4 | 8 | 16) || to.addr().is_multiple_of(bytes);
    assert!(
        is_aligned,
        "at {place} it stores a misaligned vector of {bytes} bytes"
    );
    // SAFETY: `to` has room for them, and is this thread's alone.
    unsafe { to.copy_from_nonoverlapping(values.as_ptr(), values.len()) }
}
