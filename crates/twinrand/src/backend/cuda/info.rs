//! Describing a GPU.

use std::ffi::CStr;

use super::driver;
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
        let driver_version = driver::version()?;
        if driver_version < OLDEST_DRIVER {
            let [found, needed] = [driver_version, OLDEST_DRIVER]
                .map(|version| format!("{}.{}", version / 1000, version % 1000 / 10));
            let reason =
                format!("the driver is too old: it supports CUDA {found}, and {needed} is needed");
            return Err(Error::NoGpu { reason });
        }
        let count = driver::device_count()?;
        if ordinal >= count {
            return Err(Error::NoSuchGpu { ordinal, count });
        }
        let attribute = |which| driver::device_attribute(which, ordinal);
        let (major, minor) = (
            attribute(COMPUTE_CAPABILITY_MAJOR)?,
            attribute(COMPUTE_CAPABILITY_MINOR)?,
        );
        if major < 7 {
            return Err(Error::GpuTooOld { major, minor });
        }
        let mut name = [0u8; 256];
        // SAFETY: the driver writes no more bytes than it is told, and `name` has that many.
        unsafe { driver::device_name(name.as_mut_ptr().cast(), 255, ordinal)? };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        Ok(Self {
            ordinal,
            name: name.to_string_lossy().into_owned(),
            capability: (major, minor),
            sm_count: attribute(MULTIPROCESSOR_COUNT)?,
            threads_per_sm: attribute(MAX_THREADS_PER_MULTIPROCESSOR)?,
            driver_version,
        })
    }
}
