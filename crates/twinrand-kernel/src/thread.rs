//! Where a thread is, and how it waits for its block.

use crate::{UVec2, UVec3, target};

macro_rules! places {
    ($($(#[$doc:meta])* $all:ident: $x:ident $y:ident $z:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $all() -> UVec3 {
            target::$all()
        }

        places!(@ $all.x $x);
        places!(@ $all.y $y);
        places!(@ $all.z $z);
    )*};
    (@ $all:ident.$axis:ident $name:ident) => {
        #[doc = concat!("The `", stringify!($axis), "` of [`", stringify!($all), "`].")]
        #[inline(always)]
        pub fn $name() -> u32 {
            $all().$axis
        }
    };
}

places! {
    /// The thread's place in its block.
    #[doc(alias = "threadIdx")]
    thread_idx: thread_idx_x thread_idx_y thread_idx_z;
    /// The block's place in the grid.
    #[doc(alias = "blockIdx")]
    block_idx: block_idx_x block_idx_y block_idx_z;
    /// The size of a block, in threads.
    #[doc(alias = "blockDim")]
    block_dim: block_dim_x block_dim_y block_dim_z;
    /// The size of the grid, in blocks.
    #[doc(alias = "gridDim")]
    grid_dim: grid_dim_x grid_dim_y grid_dim_z;
}

/// The thread's place along x in the whole grid.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// The thread's place along x and y in the whole grid.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    let UVec3 { x, y, .. } = index_3d();
    UVec2 { x, y }
}

/// The thread's place in the whole grid.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    UVec3 {
        x: index_1d(),
        y: block_idx_y() * block_dim_y() + thread_idx_y(),
        z: block_idx_z() * block_dim_z() + thread_idx_z(),
    }
}

/// The thread's number in the whole grid, block by block.
#[inline(always)]
pub fn index() -> u32 {
    let size = block_dim();
    block_idx().rank_in(grid_dim()) * (size.x * size.y * size.z) + thread_idx().rank_in(size)
}

/// Whether this is the first thread of the first block.
#[inline(always)]
pub fn first() -> bool {
    thread_idx() == UVec3::ZERO && block_idx() == UVec3::ZERO
}

/// [`warp::SIZE`](crate::warp::SIZE).
#[inline(always)]
pub fn warp_size() -> u32 {
    crate::warp::SIZE
}

/// Waits for the block's threads, and orders their memory accesses.
///
/// # Faults
/// If a thread of the block has returned, or waits somewhere else.
#[doc(alias = "__syncthreads")]
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    target::sync_threads();
}

/// [`sync_threads`], which returns how many threads gave a `predicate` other than 0.
#[doc(alias = "__syncthreads_count")]
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(predicate: u32) -> u32 {
    target::sync_threads_count(predicate != 0)
}

/// [`sync_threads`], which returns 1 if no thread gave a `predicate` of 0, or else 0.
#[doc(alias = "__syncthreads_and")]
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(predicate: u32) -> u32 {
    (target::sync_threads_count(predicate == 0) == 0).into()
}

/// [`sync_threads`], which returns 0 if every thread gave a `predicate` of 0, or else 1.
#[doc(alias = "__syncthreads_or")]
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(predicate: u32) -> u32 {
    (sync_threads_count(predicate) != 0).into()
}

/// Who sees the order that a fence sets.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Block,
    Device,
    System,
}

/// The block sees this thread's earlier writes before its later ones. It waits for no other thread.
#[doc(alias = "__threadfence_block")]
#[inline(always)]
pub fn block_fence() {
    target::fence(Scope::Block);
}

/// [`device_fence`], since a grid runs on one device.
#[inline(always)]
pub fn grid_fence() {
    device_fence();
}

/// As [`block_fence`], for the whole device.
#[doc(alias = "__threadfence")]
#[inline(always)]
pub fn device_fence() {
    target::fence(Scope::Device);
}

/// As [`block_fence`], for the host and other devices too.
#[doc(alias = "__threadfence_system")]
#[inline(always)]
pub fn system_fence() {
    target::fence(Scope::System);
}
