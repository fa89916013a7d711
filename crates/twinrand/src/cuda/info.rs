//! Describing a GPU.

use std::ffi::CStr;

use super::driver::{self, returned};
use crate::{Error, Result};

/// The first CUDA with every call that the back end makes and the PTX version that it loads.
const OLDEST_DRIVER: u32 = 11_000;

// Values of `CUdevice_attribute` in `cuda.h`, less the prefix `CU_DEVICE_ATTRIBUTE_`.
const MULTIPROCESSOR_COUNT: u32 = 16;
const MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
const COMPUTE_CAPABILITY_MINOR: u32 = 76;

/// What the driver says about a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// The number that [`Cuda::new`](super::Cuda::new) takes.
    pub ordinal: u32,
    /// The product name.
    pub name: String,
    /// The compute capability, major and minor.
    pub capability: (u32, u32),
    /// The number of multiprocessors.
    pub sm_count: u32,
    /// The most threads that a multiprocessor holds.
    pub threads_per_sm: u32,
    /// The newest CUDA that the driver supports: 13000 is 13.0.
    pub driver_version: u32,
}

impl GpuInfo {
    /// Describes a GPU, if the back end can run on it.
    pub(super) fn query(ordinal: u32) -> Result<Self> {
        // SAFETY: each call stores into a local of the type and size that it is told.
        unsafe {
            let driver_version = returned(|value| driver::version(value))?;
            if driver_version < OLDEST_DRIVER {
                return Err(Error::DriverTooOld {
                    found: driver_version,
                    needed: OLDEST_DRIVER,
                });
            }
            let count = returned(|value| driver::device_count(value))?;
            if ordinal >= count {
                return Err(Error::NoSuchGpu { ordinal, count });
            }
            let attribute =
                |which| returned(|value| driver::device_attribute(value, which, ordinal));
            let (major, minor) = (
                attribute(COMPUTE_CAPABILITY_MAJOR)?,
                attribute(COMPUTE_CAPABILITY_MINOR)?,
            );
            if major < 7 {
                return Err(Error::GpuTooOld { major, minor });
            }
            let mut name = [0; 256];
            driver::device_name(name.as_mut_ptr(), 255, ordinal)?;
            Ok(Self {
                ordinal,
                name: CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned(),
                capability: (major, minor),
                sm_count: attribute(MULTIPROCESSOR_COUNT)?,
                threads_per_sm: attribute(MAX_THREADS_PER_MULTIPROCESSOR)?,
                driver_version,
            })
        }
    }
}
