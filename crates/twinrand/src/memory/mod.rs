//! The memory that generators fill, and the one way to run a plan over it: a [`Call`].

mod allocation;
mod any_buffer;
mod any_view;
mod arrangement;
mod buffer;
mod call;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod shard;
mod view;
mod window;
mod workspace;

#[cfg(feature = "ndarray")]
pub use self::ndarray::fill_array;
pub(crate) use allocation::with_room;
pub use any_buffer::AnyBuffer;
pub use any_view::{AnyInput, AnyView};
pub(crate) use arrangement::{Arranged, Order};
pub use buffer::Buffer;
pub(crate) use buffer::filled_vec;
pub(crate) use call::{Call, Runnable, Target};
pub use layout::Layout;
pub use shard::Shard;
pub use view::View;
pub use window::Window;
pub(crate) use workspace::{Scratch, Workspace};

use twinrand_core::plan::Span;

use crate::Cpu;

pub(crate) mod sealed {
    use super::{Layout, Shard, Span};

    /// Which kind of device holds some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Place {
        Host,
        Gpu,
        /// On a GPU, in order with another library's stream.
        Owned(crate::cuda::Owner),
        /// On the host, but not where the span says. Every call refuses it.
        Scattered,
    }

    /// Says where elements of `T` lie in back end `B`'s memory.
    pub trait Located<B, T> {
        /// A span to read through, live as long as the borrow.
        fn span(&self) -> Span<T>;

        /// A span to write through, live as long as the borrow.
        fn span_mut(&mut self) -> Span<T> {
            self.span()
        }

        /// The place, for reading.
        fn place(&self) -> Place;

        /// The place, for writing.
        fn place_mut(&mut self) -> Place {
            self.place()
        }

        /// The index of the first element in the whole fill, and that fill's length.
        fn window(&self) -> (u64, u64) {
            (0, self.span().len)
        }

        /// The strides in memory and the box in the whole fill, where the elements are not just neighbours.
        fn arrangement(&self) -> (Option<&Layout>, Option<&Shard>) {
            (None, None)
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
/// | [`Cpu`], with the feature `ndarray` | arrays and views in row-major order. Pass a read-only view as `&*view`. |
/// | [`Cuda`](crate::Cuda), with `cuda` | cust's `DeviceSlice<T>` and `DeviceBuffer<T>` |
/// | [`Cuda`](crate::Cuda), with `cudarc` | `CudaSlice<T>` and `CudaViewMut<T>`. A call runs in order with their streams. |
/// | those, and [`Device`](crate::Device) | [`Buffer`], [`View`] |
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

            fn place(&self) -> sealed::Place {
                sealed::Place::Host
            }
        }

        impl<T $(, const $len: usize)?> Memory<Cpu, T> for $type {}
    )*};
}

host_memory!([T], Vec<T>, [T; N] where N);
