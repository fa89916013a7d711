//! cudarc's slices and views.

use std::thread;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};
use twinrand_core::plan::Span;

use super::stream::PER_THREAD;
use super::{Cuda, Owner};
use crate::memory::sealed::{Located, Place};
use crate::{AnyInput, Memory, Storable};

/// cudarc hands out an address once it has made the stream wait for the memory's earlier uses. Its guard would
/// record the end of ours too early, so the call does that.
fn place(stream: &CudaStream, (_, mut guard): (CUdeviceptr, SyncOnDrop)) -> Place {
    let event = match &mut guard {
        SyncOnDrop::Record(target) => target.take().map(|(event, _)| event.cu_event().cast()),
        SyncOnDrop::Sync(_) => None,
    };
    let (context, handle) = (stream.context(), stream.cu_stream().cast());
    Place::Owned(Owner {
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

fn place_to_read<T>(memory: &impl DevicePtr<T>) -> Place {
    place(memory.stream(), memory.device_ptr(memory.stream()))
}

macro_rules! device_memory {
    ($($type:ty),*) => {$(
        impl<T> Located<Cuda, T> for $type {
            fn span(&self) -> Span<T> {
                span(self)
            }

            fn place(&self) -> Place {
                place_to_read(self)
            }

            fn place_mut(&mut self) -> Place {
                let stream = DeviceSlice::stream(self).clone();
                place(&stream, self.device_ptr_mut(&stream))
            }
        }

        impl<T> Memory<Cuda, T> for $type {}
    )*};
}

device_memory!(CudaSlice<T>, CudaViewMut<'_, T>);

/// A `CudaView` is no [`Memory`], because that can be written. A request can read it.
impl<'a, T: Storable> From<&'a CudaView<'_, T>> for AnyInput<'a> {
    fn from(view: &'a CudaView<'_, T>) -> Self {
        Self::over(span(view).into(), place_to_read(view))
    }
}
