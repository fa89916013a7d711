//! From errors and panics to statuses.

use std::fmt::Display;
use std::io::{Write, stderr};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use twinrand::Error;

use crate::types::curandStatus::{self, *};

pub type Result<T = ()> = std::result::Result<T, curandStatus>;

/// `CUDA_ERROR_DEINITIALIZED`: the process is exiting, and the driver has gone first.
const DRIVER_HAS_GONE: u32 = 4;

/// Runs the body of a C function.
pub fn guarded(body: impl FnOnce() -> Result) -> curandStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => result.err().unwrap_or(CURAND_STATUS_SUCCESS),
        Err(_) => CURAND_STATUS_INTERNAL_ERROR,
    }
}

/// A status that does not tell its cause, with a line that does.
pub fn explained(status: curandStatus, cause: impl Display) -> curandStatus {
    // One write, so that threads do not mix their lines. With no standard error the status has to do.
    let _ = stderr().write_all(format!("twinrand-curand: {cause}\n").as_bytes());
    status
}

pub trait OrStatus<T> {
    /// The error's status. One of the GPU or of its driver is `on_gpu`, which differs by function.
    fn or_status(self, on_gpu: curandStatus) -> Result<T>;
}

impl<T> OrStatus<T> for twinrand::Result<T> {
    fn or_status(self, on_gpu: curandStatus) -> Result<T> {
        self.map_err(|error| match error {
            Error::ElementType { .. } | Error::Unsupported { .. } => CURAND_STATUS_TYPE_ERROR,
            Error::Parameter { .. } | Error::TooLarge { .. } => {
                CURAND_STATUS_OUT_OF_RANGE
            }
            Error::PartialPoint { .. } => CURAND_STATUS_LENGTH_NOT_MULTIPLE,
            Error::OutOfMemory { .. } => CURAND_STATUS_ALLOCATION_FAILED,
            Error::Driver {
                code: DRIVER_HAS_GONE,
                ..
            } => on_gpu,
            Error::NoLibcurand { reason } => explained(
                CURAND_STATUS_INITIALIZATION_FAILED,
                format_args!(
                    "only NVIDIA's libcurand has the tables of scrambled Sobol, and it was not found \
                     ({reason}): set TWINRAND_LIBCURAND to its file"
                ),
            ),
            Error::NotCapturable => explained(
                on_gpu,
                "MTGP32 cannot be captured in a graph until it has made values in its new ordering",
            ),
            _ => explained(on_gpu, error),
        })
    }
}

/// Stores what `make` gives through a caller's pointer, which is checked first.
pub fn answer<T>(
    place: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T>,
) -> curandStatus {
    guarded(|| {
        place.ok_or(CURAND_STATUS_NOT_INITIALIZED)?.write(make()?);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_status() {
        assert_eq!(guarded(|| panic!("a bug")), CURAND_STATUS_INTERNAL_ERROR);
    }
}
