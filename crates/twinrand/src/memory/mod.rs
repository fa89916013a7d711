//! The memory that generators fill.

mod allocation;
mod buffer;
mod erased;
mod view;
mod window;

pub(crate) use allocation::Scratch;
pub use buffer::Buffer;
pub(crate) use erased::Target;
pub use view::View;
pub use window::Window;

use twinrand_core::plan::Span;

use crate::Cpu;

pub(crate) mod sealed {
    use super::Span;

    /// Says where elements of `T` lie in back end `B`'s memory.
    pub trait Located<B, T> {
        /// A span to read through, live as long as the borrow.
        fn span(&self) -> Span<T>;

        /// A span to write through, live as long as the borrow.
        fn span_mut(&mut self) -> Span<T> {
            self.span()
        }

        /// The index of the first element in the whole fill, and that fill's length.
        fn window(&self) -> (u64, u64) {
            (0, self.span().len)
        }
    }
}

/// What a fill can write to: any [`Memory`], or a [`Window`] of a longer fill.
pub trait Output<B, T>: sealed::Located<B, T> {}

impl<B, T, M: sealed::Located<B, T> + ?Sized> Output<B, T> for M {}

/// Contiguous elements of `T` in back end `B`'s memory.
///
/// | Back end | Types |
/// |---|---|
/// | [`Cpu`] | `[T]`, `[T; N]`, `Vec<T>` |
/// | [`Cuda`](crate::Cuda) | cust's `DeviceSlice<T>` and `DeviceBuffer<T>` |
/// | either | [`Buffer`], [`View`] |
pub trait Memory<B, T>: Output<B, T> {}

macro_rules! host_memory {
    ($($type:ty $(where $len:ident)?),*) => {$(
        impl<T $(, const $len: usize)?> sealed::Located<Cpu, T> for $type {
            fn span(&self) -> Span<T> {
                Span { start: self.as_ptr().cast_mut(), len: self.len() as u64 }
            }

            fn span_mut(&mut self) -> Span<T> {
                Span { len: self.len() as u64, start: self.as_mut_ptr() }
            }
        }

        impl<T $(, const $len: usize)?> Memory<Cpu, T> for $type {}
    )*};
}

host_memory!([T], Vec<T>, [T; N] where N);
