//! What the macros' expansions call.

pub use twinrand_kernel_macros::with_unique_name;

use crate::Global;
pub use crate::shared::{ArrayType, array_at};
pub use crate::target::print;

/// `start` is borrowed so that a kernel cannot ask for a longer lifetime than its launch.
///
/// # Safety
/// These are `len` aligned elements, not at null, that nothing writes during the launch.
#[inline(always)]
pub unsafe fn slice<T>(start: &*const T, len: usize) -> &[T] {
    // SAFETY: the elements are live and unchanged for as long as the entry point's parameter is.
    unsafe { core::slice::from_raw_parts(*start, len) }
}

/// # Safety
/// As [`Global::from_raw_parts`], during the launch.
#[inline(always)]
pub unsafe fn global<T>(start: &*mut T, len: usize) -> Global<'_, T> {
    // SAFETY: the result cannot outlive the entry point's parameter, and so the launch.
    unsafe { Global::from_raw_parts(*start, len) }
}

/// Prints a line from a kernel on a CPU. On a GPU it does nothing.
#[macro_export]
macro_rules! println {
    ($($format:tt)+) => {
        $crate::entry::print(::core::format_args!($($format)+))
    };
}
