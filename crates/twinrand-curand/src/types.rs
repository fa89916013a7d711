//! The names and numbers of cuRAND's C interface. These comments become those of `include/curand.h`.
#![allow(non_camel_case_types, clippy::upper_case_acronyms)]
#![allow(dead_code, reason = "C callers make the values, and use the names")]

use std::ffi::{c_uint, c_ulonglong};
use std::mem::MaybeUninit;

use bytemuck::CheckedBitPattern;

use crate::distribution::{
    curandDiscreteDistribution_st, curandDistributionM2Shift_st, curandHistogramM2_st,
};

/// The release of cuRAND that this library stands in for where it finds no other.
pub const CURAND_VER_MAJOR: i32 = 10;
pub const CURAND_VER_MINOR: i32 = 4;
pub const CURAND_VER_PATCH: i32 = 0;
pub const CURAND_VER_BUILD: i32 = 35;
pub const CURAND_VERSION: i32 = CURAND_VER_MAJOR * 1000 + CURAND_VER_MINOR * 100 + CURAND_VER_PATCH;

/// What every function returns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum curandStatus {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_VERSION_MISMATCH = 100,
    /// A handle or a pointer is null.
    CURAND_STATUS_NOT_INITIALIZED = 101,
    CURAND_STATUS_ALLOCATION_FAILED = 102,
    /// There is no such generator, or it has no such setting or output.
    CURAND_STATUS_TYPE_ERROR = 103,
    CURAND_STATUS_OUT_OF_RANGE = 104,
    /// The length would split a pair of normals, or a Sobol point.
    CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED = 106,
    /// The GPU could not be given the work. Standard error has the cause.
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_PREEXISTING_FAILURE = 202,
    /// There is no usable GPU, or no libcurand to read the scramble from. Standard error says which.
    CURAND_STATUS_INITIALIZATION_FAILED = 203,
    CURAND_STATUS_ARCH_MISMATCH = 204,
    CURAND_STATUS_INTERNAL_ERROR = 999,
}
pub type curandStatus_t = curandStatus;

/// The generators. The defaults are XORWOW and Sobol32.
#[derive(Clone, Copy, Debug, CheckedBitPattern)]
#[repr(C)]
pub enum curandRngType {
    /// Not served.
    CURAND_RNG_TEST = 0,
    CURAND_RNG_PSEUDO_DEFAULT = 100,
    CURAND_RNG_PSEUDO_XORWOW = 101,
    CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141,
    CURAND_RNG_PSEUDO_MT19937 = 142,
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    CURAND_RNG_QUASI_DEFAULT = 200,
    CURAND_RNG_QUASI_SOBOL32 = 201,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 = 202,
    CURAND_RNG_QUASI_SOBOL64 = 203,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 = 204,
}
pub type curandRngType_t = curandRngType;

/// The orders in which a generator can fill its output.
#[derive(Clone, Copy, Debug, CheckedBitPattern)]
#[repr(C)]
pub enum curandOrdering {
    CURAND_ORDERING_PSEUDO_BEST = 100,
    CURAND_ORDERING_PSEUDO_DEFAULT = 101,
    CURAND_ORDERING_PSEUDO_SEEDED = 102,
    CURAND_ORDERING_PSEUDO_LEGACY = 103,
    /// Served with the default ordering.
    CURAND_ORDERING_PSEUDO_DYNAMIC = 104,
    CURAND_ORDERING_QUASI_DEFAULT = 201,
}
pub type curandOrdering_t = curandOrdering;

/// The tables of Sobol direction numbers.
#[derive(Clone, Copy, Debug, CheckedBitPattern)]
#[repr(C)]
pub enum curandDirectionVectorSet {
    CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101,
    CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6 = 102,
    CURAND_DIRECTION_VECTORS_64_JOEKUO6 = 103,
    CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6 = 104,
}
pub type curandDirectionVectorSet_t = curandDirectionVectorSet;

/// cuRAND's own names for its ways of drawing counts.
#[derive(Clone, Copy, Debug, CheckedBitPattern)]
#[repr(C)]
pub enum curandMethod {
    CURAND_CHOOSE_BEST = 0,
    CURAND_ITR = 1,
    CURAND_KNUTH = 2,
    CURAND_HITR = 3,
    CURAND_M1 = 4,
    CURAND_M2 = 5,
    CURAND_BINARY_SEARCH = 6,
    CURAND_DISCRETE_GAUSS = 7,
    CURAND_REJECTION = 8,
    CURAND_DEVICE_API = 9,
    CURAND_FAST_REJECTION = 10,
    CURAND_3RD = 11,
    CURAND_DEFINITION = 12,
    CURAND_POISSON = 13,
}
pub type curandMethod_t = curandMethod;

/// A Poisson distribution in GPU memory.
pub type curandDiscreteDistribution_t = *mut curandDiscreteDistribution_st;
/// One dimension's direction numbers.
pub type curandDirectionVectors32_t = [c_uint; 32];
pub type curandDirectionVectors64_t = [c_ulonglong; 64];

/// The rest are for `curand_kernel.h`, which takes this header for its own.
pub type curandDistribution_t = *mut f64;
pub type curandDistributionShift_t = *mut curandDistributionShift_st;
pub type curandDistributionM2Shift_t = *mut curandDistributionM2Shift_st;
pub type curandHistogramM2_t = *mut curandHistogramM2_st;
pub type curandHistogramM2K_t = *mut c_uint;
pub type curandHistogramM2V_t = *mut f64;
pub struct curandDistributionShift_st;

/// cbindgen:ignore
pub type cudaStream_t = *mut std::ffi::c_void;
/// cbindgen:ignore
pub type libraryPropertyType = std::ffi::c_int;

/// An argument of a C enum's type, if it is one of the variants. C lets it be any integer.
pub fn known<T: CheckedBitPattern>(argument: MaybeUninit<T>) -> Option<T> {
    // SAFETY: C passed an integer, so every byte is set.
    let bytes = unsafe { std::slice::from_raw_parts(argument.as_ptr().cast(), size_of::<T>()) };
    bytemuck::checked::try_pod_read_unaligned(bytes).ok()
}
