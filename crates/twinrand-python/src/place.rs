//! Where a fill runs.

use pyo3::prelude::*;
use twinrand::{Cpu, Cuda, Device};

use crate::error::Result;

/// `CU_STREAM_LEGACY` in `cuda.h`. Like null, it names the default stream.
const LEGACY_STREAM: usize = 1;

/// A stream of a GPU, and the object that keeps that stream alive.
#[pyclass(frozen, module = "twinrand._native")]
pub struct Gpu {
    cuda: Cuda,
    stream: usize,
    _owner: Py<PyAny>,
}

#[pymethods]
impl Gpu {
    /// With no `ordinal`, the GPU is the stream's, or the calling thread's current one.
    #[new]
    fn new(ordinal: Option<u32>, stream: usize, owner: Py<PyAny>) -> Result<Self> {
        let stream = if stream == LEGACY_STREAM { 0 } else { stream };
        let mut cuda = Cuda::new(ordinal.unwrap_or(0))?;
        if stream != 0 || ordinal.is_none() {
            // SAFETY: `owner` keeps the stream, and an engine keeps this object while it is on that stream.
            // The stream is the one on which the array's own library orders its uses and its frees.
            cuda = unsafe { cuda.on_raw_stream(std::ptr::with_exposed_provenance_mut(stream)) }?;
        }
        Ok(Self {
            cuda,
            stream,
            _owner: owner,
        })
    }

    /// Waits for the stream.
    fn synchronize(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| twinrand::Backend::synchronize(&self.cuda))?)
    }
}

/// The CPU, or a GPU's stream.
pub struct Place(pub Option<Py<Gpu>>);

impl Place {
    pub fn device(&self) -> Device {
        match &self.0 {
            Some(gpu) => gpu.get().cuda.clone().into(),
            None => Cpu::new().into(),
        }
    }

    /// The GPU's number, or `None` for the CPU.
    pub fn ordinal(&self) -> Option<u32> {
        Some(self.0.as_ref()?.get().cuda.info().ordinal)
    }

    pub fn stream(&self) -> Option<usize> {
        Some(self.0.as_ref()?.get().stream)
    }
}
