//! The CUDA streams on which other libraries use their arrays.

use pyo3::prelude::*;
use twinrand::{Backend, Cpu, Cuda, Device};

use crate::error::Result;
use crate::memory::Memory;

/// `CU_STREAM_LEGACY` in `cuda.h`. Like null, it names the default stream.
const LEGACY_STREAM: usize = 1;

/// An array's stream. Its library vouches for it during one call, and may destroy it afterwards.
#[pyclass(frozen, from_py_object, module = "twinrand._native")]
#[derive(Clone, Copy)]
pub struct Stream {
    ordinal: Option<u32>,
    handle: usize,
    /// The library may go on with another stream, so a call waits for its own work.
    is_a_guess: bool,
}

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (ordinal, handle, is_a_guess = false))]
    fn new(ordinal: Option<u32>, handle: usize, is_a_guess: bool) -> Self {
        let handle = if handle == LEGACY_STREAM { 0 } else { handle };
        Self {
            ordinal,
            handle,
            is_a_guess,
        }
    }
}

impl Stream {
    fn backend(self, array: &Memory) -> Result<Cuda> {
        let handle = std::ptr::with_exposed_provenance_mut(self.handle);
        // SAFETY: the array's library orders its uses and its frees on this stream, and keeps both during
        // the call. An engine leaves the stream before the call ends.
        Ok(unsafe { Cuda::of_array(array.address(), self.ordinal, handle) }?)
    }
}

/// The device of one call, and the streams of its other arrays.
pub struct Streams {
    pub device: Device,
    others: Vec<Cuda>,
    must_wait: bool,
}

impl Streams {
    pub fn of<'a>(out: &Memory, others: impl Iterator<Item = &'a Memory>) -> Result<Self> {
        let mut streams = Self {
            device: Cpu::new().into(),
            others: Vec::new(),
            must_wait: false,
        };
        if let Some(own) = out.stream {
            streams.device = own.backend(out)?.into();
            streams.must_wait = own.is_a_guess;
            for (stream, array) in others.filter_map(|array| Some((array.stream?, array))) {
                streams.others.push(stream.backend(array)?);
                streams.must_wait |= stream.is_a_guess;
            }
        }
        Ok(streams)
    }

    /// Runs `work` after all that the other streams have enqueued, and before all that they will.
    pub fn in_order<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Device::Cuda(own) = &self.device else {
            return work();
        };
        let mut must_wait = own.wait_for_other_default_stream()? || self.must_wait;
        for other in &self.others {
            must_wait |= other.wait_for_other_default_stream()?;
            own.run_after(other)?;
        }
        let result = work()?;
        if must_wait {
            own.synchronize()?;
        } else {
            for other in &self.others {
                other.run_after(own)?;
            }
        }
        Ok(result)
    }
}
