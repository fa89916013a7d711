//! Faster ways to global memory, for kernels that work with raw pointers.

use crate::target;

/// Starts to fetch global memory into a GPU's second-level cache. Any address will do.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    target::prefetch(address);
}

/// Stores to global memory: 4, 8 or 16 bytes with one instruction, other sizes as a plain copy.
///
/// # Safety
/// `to` has room for `values`, and nothing else is using it. For those three sizes it is aligned to the size, which a
/// CPU checks.
#[inline(always)]
#[track_caller]
pub unsafe fn store_vector<T: Copy>(to: *mut T, values: &[T]) {
    // SAFETY: each target asks what this does.
    unsafe { target::store_vector(to, values) }
}
