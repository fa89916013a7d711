//! The memory that generators fill, and the one way to run a plan over it: a [`Call`].

mod allocation;
mod any_buffer;
mod any_view;
mod arrangement;
mod buffer;
mod call;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cuda")]
mod cust;
#[cfg(feature = "kernel")]
mod launch;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod shard;
mod transfer;
mod view;
mod workspace;

#[cfg(feature = "ndarray")]
pub use self::ndarray::fill_array;
pub use any_buffer::AnyBuffer;
pub use any_view::{AnyInput, AnyView};
pub(crate) use arrangement::{Arranged, Order};
pub use buffer::Buffer;
pub(crate) use buffer::filled_vec;
pub(crate) use call::{Call, Runnable, Target, Use};
#[cfg(feature = "kernel")]
pub use launch::{Argument, Arguments};
pub use layout::Layout;
pub use shard::Shard;
pub use transfer::Backend;
pub use view::{View, Window};
pub(crate) use workspace::{Scratch, Workspace, Zeros};

use twinrand_core::plan::Span;

pub(crate) mod sealed {
    use super::{AnyInput, AnyView, Span};
    use crate::{DType, Device};
    use twinrand_core::plan::any_span::AnySpan;

    /// Which kind of device holds some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Residence {
        Host,
        Gpu,
        /// On a GPU, in order with another library's stream.
        Owned(crate::backend::cuda::Owner),
        /// On the host, but not where the span says. Every call refuses it.
        Scattered,
    }

    impl Residence {
        pub fn of(device: &Device) -> Self {
            if device.is_gpu() {
                Self::Gpu
            } else {
                Self::Host
            }
        }
    }

    /// Says where elements of `T` lie.
    pub trait Located<T> {
        /// A span to read through, live as long as the borrow.
        fn span(&self) -> Span<T>;

        /// A span to write through, live as long as the borrow.
        fn span_mut(&mut self) -> Span<T> {
            self.span()
        }

        /// The residence, for reading.
        fn residence(&self) -> Residence;

        /// The residence, for writing.
        fn residence_mut(&mut self) -> Residence {
            self.residence()
        }

        /// What a [`Window`](crate::Window) has made of the memory.
        fn window(&mut self) -> Option<AnyView<'_>> {
            None
        }

        fn window_to_read(&self) -> Option<AnyInput<'_>> {
            None
        }

        /// For a `T` that may have no [`DType`].
        fn bytes_to_read(&self) -> AnyInput<'_> {
            (self.window_to_read())
                .unwrap_or_else(|| AnyInput::over(bytes_of(self.span()), self.residence()))
        }

        fn bytes_to_write(&mut self) -> AnyView<'_> {
            let residence = self.residence_mut();
            AnyView::whole(AnyInput::over(bytes_of(self.span_mut()), residence))
        }
    }

    fn bytes_of<T>(span: Span<T>) -> AnySpan {
        AnySpan::new(
            span.start.cast(),
            span.len.saturating_mul(size_of::<T>() as u64),
            DType::U8,
        )
    }
}

/// Elements of `T` that a call can read or write.
///
/// | Device | Types |
/// |---|---|
/// | the CPU | `[T]`, `[T; N]`, `Vec<T>` |
/// | the CPU, with the feature `ndarray` | arrays and views in row-major order. Pass a read-only view as `&*view`. |
/// | a GPU, with `cuda` | cust's `DeviceSlice<T>` and `DeviceBuffer<T>` |
/// | a GPU, with `cudarc` | `CudaSlice<T>` and `CudaViewMut<T>`. A call runs in order with their streams. |
/// | either | [`Buffer`], and a [`View`] of any of these |
pub trait Memory<T>: sealed::Located<T> {}

macro_rules! host_memory {
    ($($type:ty $(where $len:ident)?),*) => {$(
        impl<T $(, const $len: usize)?> sealed::Located<T> for $type {
            fn span(&self) -> Span<T> {
                Span { start: self.as_ptr().cast_mut(), len: self.len() as u64 }
            }

            fn span_mut(&mut self) -> Span<T> {
                Span { len: self.len() as u64, start: self.as_mut_ptr() }
            }

            fn residence(&self) -> sealed::Residence {
                sealed::Residence::Host
            }
        }

        impl<T $(, const $len: usize)?> Memory<T> for $type {}
    )*};
}

host_memory!([T], Vec<T>, [T; N] where N);
