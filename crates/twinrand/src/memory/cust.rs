//! cust's own types.

use cust::memory::{DeviceBuffer, DeviceCopy, DeviceSlice};
use cust::stream::Stream;
use twinrand_core::plan::Span;

use crate::Cuda;
use crate::memory::sealed::{Located, Residence};
use crate::{Memory, Result};

impl Cuda {
    /// The back end on a cust stream.
    ///
    /// # Errors
    /// If the driver does not know the stream.
    ///
    /// # Safety
    /// As [`on_raw_stream`](Self::on_raw_stream).
    pub unsafe fn on_stream(&self, stream: &Stream) -> Result<Self> {
        // SAFETY: the handle is this stream's, which the caller keeps alive for long enough.
        unsafe { self.on_raw_stream(stream.as_inner().cast()) }
    }
}

macro_rules! device_memory {
    ($($type:ident),*) => {$(
        impl<T: DeviceCopy> Located<T> for $type<T> {
            fn span(&self) -> Span<T> {
                Span { start: self.as_device_ptr().as_mut_ptr(), len: self.len() as u64 }
            }

            fn residence(&self) -> Residence {
                Residence::Gpu
            }
        }

        impl<T: DeviceCopy> Memory<T> for $type<T> {}
    )*};
}

device_memory!(DeviceSlice, DeviceBuffer);
