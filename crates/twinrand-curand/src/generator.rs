//! A generator behind a handle, and what cuRAND refuses that twinrand does not.
#![allow(non_camel_case_types)]

use std::sync::{Mutex, PoisonError};

use twinrand::Element;
use twinrand::curand::{Kind, Ordering, Request};
use twinrand::internal::drop_in::{DropIn, Setting};

use crate::fork;
use crate::status::{OrStatus, Result, explained, guarded};
use crate::types::curandOrdering::{self, *};
use crate::types::curandRngType::{self, *};
use crate::types::curandStatus::{self, *};

pub struct curandGenerator_st {
    generator: Mutex<DropIn>,
    /// The [`fork::generation`] in which a GPU generator was made. One on the host has none.
    gpu_process: Option<u32>,
}

/// A generator, on a GPU or on the host.
// Only `handle` and C make one, so by the contract of `functions` it is null or points at a live generator.
#[repr(transparent)]
pub struct curandGenerator_t(*mut curandGenerator_st);

impl curandGenerator_st {
    fn is_a_parents(&self) -> bool {
        self.gpu_process
            .is_some_and(|made| made != fork::generation())
    }
}

pub fn destroy(handle: curandGenerator_t) -> Result {
    if handle.0.is_null() {
        return Err(CURAND_STATUS_NOT_INITIALIZED);
    }
    // SAFETY: a handle that is not null is the box that `handle` made, and this is its last use.
    let owner = unsafe { Box::from_raw(handle.0) };
    // Another thread may have been changing it at the fork, and its memory is the parent's.
    if owner.is_a_parents() {
        std::mem::forget(owner);
    }
    Ok(())
}

pub fn kind(name: Option<curandRngType>) -> Result<Kind> {
    Ok(match name {
        Some(CURAND_RNG_PSEUDO_DEFAULT | CURAND_RNG_PSEUDO_XORWOW) => Kind::Xorwow,
        Some(CURAND_RNG_PSEUDO_MRG32K3A) => Kind::Mrg32k3a,
        Some(CURAND_RNG_PSEUDO_MTGP32) => Kind::Mtgp32,
        Some(CURAND_RNG_PSEUDO_MT19937) => Kind::Mt19937,
        Some(CURAND_RNG_PSEUDO_PHILOX4_32_10) => Kind::Philox,
        Some(CURAND_RNG_QUASI_DEFAULT | CURAND_RNG_QUASI_SOBOL32) => Kind::Sobol32,
        Some(CURAND_RNG_QUASI_SCRAMBLED_SOBOL32) => Kind::ScrambledSobol32,
        Some(CURAND_RNG_QUASI_SOBOL64) => Kind::Sobol64,
        Some(CURAND_RNG_QUASI_SCRAMBLED_SOBOL64) => Kind::ScrambledSobol64,
        Some(CURAND_RNG_TEST) | None => return Err(CURAND_STATUS_TYPE_ERROR),
    })
}

pub fn ordering(generator: &DropIn, name: Option<curandOrdering>) -> Result<Ordering> {
    let (is_sobol, is_mt19937) = (
        generator.kind().sobol_bits().is_some(),
        generator.kind() == Kind::Mt19937,
    );
    let on_host = generator.is_on_host();
    Ok(match name {
        Some(CURAND_ORDERING_QUASI_DEFAULT) if is_sobol => Ordering::Default,
        _ if is_sobol => return Err(CURAND_STATUS_OUT_OF_RANGE),
        Some(CURAND_ORDERING_PSEUDO_DEFAULT) => Ordering::Default,
        Some(CURAND_ORDERING_PSEUDO_LEGACY) => Ordering::Legacy,
        Some(CURAND_ORDERING_PSEUDO_SEEDED) => Ordering::Seeded,
        Some(CURAND_ORDERING_PSEUDO_BEST) if !(is_mt19937 && on_host) => Ordering::Best,
        Some(CURAND_ORDERING_PSEUDO_DYNAMIC) if !(is_mt19937 || on_host) => {
            return Err(explained(
                CURAND_STATUS_OUT_OF_RANGE,
                "the values of the dynamic ordering depend on the GPU, and only NVIDIA's libcurand has them: \
                 use CURAND_ORDERING_PSEUDO_DEFAULT",
            ));
        }
        _ => return Err(CURAND_STATUS_OUT_OF_RANGE),
    })
}

pub fn handle(made: twinrand::Result<DropIn>) -> Result<curandGenerator_t> {
    let generator = made.or_status(CURAND_STATUS_INITIALIZATION_FAILED)?;
    Ok(curandGenerator_t(Box::into_raw(Box::new(
        curandGenerator_st {
            gpu_process: (!generator.is_on_host()).then(fork::generation),
            generator: Mutex::new(generator),
        },
    ))))
}

pub fn with(handle: curandGenerator_t, body: impl FnOnce(&mut DropIn) -> Result) -> curandStatus {
    guarded(|| {
        // SAFETY: a handle that is not null points at a live generator, which is only changed under its lock.
        let owner = unsafe { handle.0.as_ref() }.ok_or(CURAND_STATUS_NOT_INITIALIZED)?;
        if owner.is_a_parents() {
            let cause = "a GPU generator cannot be used after `fork`, since CUDA cannot";
            return Err(explained(CURAND_STATUS_LAUNCH_FAILURE, cause));
        }
        let _no_fork = owner.gpu_process.is_none().then(fork::hold_off);
        // A call that fails, even by a panic, leaves the stream where it was.
        body(
            &mut owner
                .generator
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    })
}

pub fn set(handle: curandGenerator_t, setting: Setting) -> curandStatus {
    with(handle, |generator| {
        generator
            .set(setting)
            .or_status(CURAND_STATUS_INTERNAL_ERROR)
    })
}

/// # Safety
/// The generator's stream is live, and `output` is null or has room for `len` values.
pub unsafe fn fill<T: Element>(
    handle: curandGenerator_t,
    output: *mut T,
    len: usize,
    request: Request,
) -> curandStatus {
    let fill = |generator: &mut DropIn| {
        // cuRAND looks at nothing else of an empty call.
        if len == 0 {
            return Ok(());
        }
        let makes_pairs = matches!(generator.kind(), Kind::Xorwow | Kind::Mrg32k3a)
            && matches!(request, Request::Normal { .. } | Request::LogNormal { .. });
        if makes_pairs && !len.is_multiple_of(2) {
            return Err(CURAND_STATUS_LENGTH_NOT_MULTIPLE);
        }
        if output.is_null() {
            return Err(CURAND_STATUS_NOT_INITIALIZED);
        }
        let address = output.expose_provenance() as u64;
        // SAFETY: the stream is live, and an output that is not null has room for `len` values of `T`.
        unsafe { generator.fill(request, address, T::DTYPE, len) }
            .or_status(CURAND_STATUS_LAUNCH_FAILURE)
    };
    with(handle, fill)
}
