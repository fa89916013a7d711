//! cudarc's slices and views.

use std::thread;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};
use twinrand_core::plan::Span;

use crate::backend::cuda::Owner;
use crate::backend::cuda::stream::PER_THREAD;
use crate::memory::sealed::{Located, Residence};
use crate::{AnyInput, Memory, Storable};

/// cudarc hands out an address once it has made the stream wait for the memory's earlier uses. Its guard would
/// record the end of ours too early, so the call does that.
fn residence(stream: &CudaStream, (_, mut guard): (CUdeviceptr, SyncOnDrop)) -> Residence {
    let event = match &mut guard {
        SyncOnDrop::Record(target) => target.take().map(|(event, _)| event.cu_event().cast()),
        SyncOnDrop::Sync(_) => None,
    };
    let (context, handle) = (stream.context(), stream.cu_stream().cast());
    Residence::Owned(Owner {
        ordinal: context.ordinal() as u32,
        context: context.cu_ctx().cast(),
        stream: handle,
        home_thread: (handle == PER_THREAD).then(|| thread::current().id()),
        event: event.filter(|_| context.is_managing_stream_synchronization()),
    })
}

fn span<T>(memory: &impl DevicePtr<T>) -> Span<T> {
    let (address, mut guard) = memory.device_ptr(memory.stream());
    if let SyncOnDrop::Record(target) = &mut guard {
        *target = None;
    }
    Span {
        start: std::ptr::with_exposed_provenance_mut(address as usize),
        len: memory.len() as u64,
    }
}

fn place_to_read<T>(memory: &impl DevicePtr<T>) -> Residence {
    residence(memory.stream(), memory.device_ptr(memory.stream()))
}

macro_rules! device_memory {
    ($($type:ty),*) => {$(
        impl<T> Located<T> for $type {
            fn span(&self) -> Span<T> {
                span(self)
            }

            fn residence(&self) -> Residence {
                place_to_read(self)
            }

            fn residence_mut(&mut self) -> Residence {
                let stream = DeviceSlice::stream(self).clone();
                residence(&stream, self.device_ptr_mut(&stream))
            }
        }

        impl<T> Memory<T> for $type {}
    )*};
}

device_memory!(CudaSlice<T>, CudaViewMut<'_, T>);

/// A `CudaView` is no [`Memory`], because that can be written. A request can read it.
impl<'a, T: Storable> From<&'a CudaView<'_, T>> for AnyInput<'a> {
    fn from(view: &'a CudaView<'_, T>) -> Self {
        Self::over(span(view).into(), place_to_read(view))
    }
}
