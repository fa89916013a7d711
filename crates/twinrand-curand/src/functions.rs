//! The functions of libcurand 10.4. These comments become those of `include/curand.h`.
//!
//! All have one contract. A handle is null, or came from this library and has not been destroyed. Any other
//! pointer is null, or has room for what is written through it. A generator's stream is live while it is used.
//! Where a parameter's type can say that, the function is safe. The others need a stream, or a pointer and a length.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes that contract on"
)]

use std::ffi::{c_int, c_uint, c_ulonglong};
use std::mem::MaybeUninit;

use twinrand::curand::Request;
use twinrand::internal::drop_in::{DropIn, Setting, current_gpu};

use crate::generator::{curandGenerator_t, destroy, fill, handle, kind, ordering, set, with};
use crate::status::{OrStatus, answer, explained, guarded};
use crate::types::curandDirectionVectorSet::*;
use crate::types::curandMethod::{CURAND_3RD, CURAND_CHOOSE_BEST, CURAND_DEVICE_API};
use crate::types::curandStatus::*;
use crate::types::*;
use crate::{distribution, fork, replaced, tables};

/// Its presence tells this library from NVIDIA's, which it must never be taken for.
#[unsafe(no_mangle)]
pub extern "C" fn twinrand_stand_in() {}

/// Makes a generator for GPU memory, with seed 0, offset 0, the default ordering and one dimension.
#[unsafe(no_mangle)]
pub extern "C" fn curandCreateGenerator(
    generator: Option<&mut MaybeUninit<curandGenerator_t>>,
    rng_type: MaybeUninit<curandRngType_t>,
) -> curandStatus_t {
    let create = || {
        let gpu = current_gpu().or_status(CURAND_STATUS_INITIALIZATION_FAILED)?;
        handle(DropIn::on_gpu(
            gpu,
            kind(known(rng_type))?,
            replaced::checked_version()?,
        ))
    };
    answer(generator, create)
}

/// Makes a generator for host memory. Its normals are not a GPU generator's, unless `TWINRAND_HOST` is `gpu`.
#[unsafe(no_mangle)]
pub extern "C" fn curandCreateGeneratorHost(
    generator: Option<&mut MaybeUninit<curandGenerator_t>>,
    rng_type: MaybeUninit<curandRngType_t>,
) -> curandStatus_t {
    let create = || {
        let (kind, dialect) = (kind(known(rng_type))?, replaced::host_dialect()?);
        let _no_fork = fork::hold_off();
        handle(DropIn::on_host(kind, dialect))
    };
    answer(generator, create)
}

/// Frees a generator. Its stream may have been destroyed already.
#[unsafe(no_mangle)]
pub extern "C" fn curandDestroyGenerator(generator: curandGenerator_t) -> curandStatus_t {
    guarded(|| destroy(generator))
}

/// Gives the version of the cuRAND that this library replaces, or `CURAND_VERSION` if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetVersion(version: Option<&mut MaybeUninit<c_int>>) -> curandStatus_t {
    answer(version, replaced::version)
}

/// Gives one of the version's three numbers.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetProperty(
    property: libraryPropertyType,
    value: Option<&mut MaybeUninit<c_int>>,
) -> curandStatus_t {
    let number = || match property {
        0..=2 => Ok(replaced::parts(replaced::version()?)[property as usize]),
        _ => Err(CURAND_STATUS_OUT_OF_RANGE),
    };
    answer(value, number)
}

/// Puts later work on `stream`, where it runs after the generator's earlier work.
#[unsafe(no_mangle)]
pub extern "C" fn curandSetStream(
    generator: curandGenerator_t,
    stream: cudaStream_t,
) -> curandStatus_t {
    with(generator, |generator| {
        generator.set_stream(stream);
        Ok(())
    })
}

/// Sets the seed. It does not rewind: for that, set the offset to 0 too.
#[unsafe(no_mangle)]
pub extern "C" fn curandSetPseudoRandomGeneratorSeed(
    generator: curandGenerator_t,
    seed: c_ulonglong,
) -> curandStatus_t {
    set(generator, Setting::Seed(seed))
}

/// Moves to a place in the stream. The Mersenne Twisters have no offset.
#[unsafe(no_mangle)]
pub extern "C" fn curandSetGeneratorOffset(
    generator: curandGenerator_t,
    offset: c_ulonglong,
) -> curandStatus_t {
    set(generator, Setting::Offset(offset))
}

/// Sets the order in which the output is filled. It does not rewind.
#[unsafe(no_mangle)]
pub extern "C" fn curandSetGeneratorOrdering(
    generator: curandGenerator_t,
    order: MaybeUninit<curandOrdering_t>,
) -> curandStatus_t {
    with(generator, |generator| {
        let ordering = ordering(generator, known(order))?;
        let result = generator.set(Setting::Ordering(ordering));
        result.or_status(CURAND_STATUS_INTERNAL_ERROR)
    })
}

/// Sets a Sobol generator's dimensions, from 1 to 20,000. Each length must then be a multiple of them.
#[unsafe(no_mangle)]
pub extern "C" fn curandSetQuasiRandomGeneratorDimensions(
    generator: curandGenerator_t,
    dimensions: c_uint,
) -> curandStatus_t {
    set(generator, Setting::Dimensions(dimensions))
}

/// Sets the generator up now from its seed and offset, and waits for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateSeeds(generator: curandGenerator_t) -> curandStatus_t {
    with(generator, |generator| {
        unsafe { generator.generate_seeds() }.or_status(CURAND_STATUS_PREEXISTING_FAILURE)
    })
}

/// Makes 32-bit words, on any generator but the 64-bit Sobols.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerate(
    generator: curandGenerator_t,
    output: *mut c_uint,
    n: usize,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Bits) }
}

/// Makes 64-bit words, on the 64-bit Sobols alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateLongLong(
    generator: curandGenerator_t,
    output: *mut c_ulonglong,
    n: usize,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Bits) }
}

/// Makes values in (0, 1].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateUniform(
    generator: curandGenerator_t,
    output: *mut f32,
    n: usize,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Uniform) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateUniformDouble(
    generator: curandGenerator_t,
    output: *mut f64,
    n: usize,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Uniform) }
}

/// Makes normal values. On XORWOW and MRG32k3a, `n` must be even.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateNormal(
    generator: curandGenerator_t,
    output: *mut f32,
    n: usize,
    mean: f32,
    std: f32,
) -> curandStatus_t {
    let (mean, std) = (mean.into(), std.into());
    unsafe { fill(generator, output, n, Request::Normal { mean, std }) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateNormalDouble(
    generator: curandGenerator_t,
    output: *mut f64,
    n: usize,
    mean: f64,
    std: f64,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Normal { mean, std }) }
}

/// Makes the exponentials of normal values. On XORWOW and MRG32k3a, `n` must be even.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateLogNormal(
    generator: curandGenerator_t,
    output: *mut f32,
    n: usize,
    mean: f32,
    std: f32,
) -> curandStatus_t {
    let (mean, std) = (mean.into(), std.into());
    unsafe { fill(generator, output, n, Request::LogNormal { mean, std }) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGenerateLogNormalDouble(
    generator: curandGenerator_t,
    output: *mut f64,
    n: usize,
    mean: f64,
    std: f64,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::LogNormal { mean, std }) }
}

/// Makes Poisson counts, at a rate above 0 and up to 400,000.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGeneratePoisson(
    generator: curandGenerator_t,
    output: *mut c_uint,
    n: usize,
    rate: f64,
) -> curandStatus_t {
    unsafe { fill(generator, output, n, Request::Poisson { rate }) }
}

/// In place of cuRAND 10.4.5 this is `curandGeneratePoisson`, for the three methods that it takes. Earlier ones
/// fail with `CURAND_STATUS_INTERNAL_ERROR` for all methods but two, and in their place this always does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn curandGeneratePoissonMethod(
    generator: curandGenerator_t,
    output: *mut c_uint,
    n: usize,
    rate: f64,
    method: MaybeUninit<curandMethod_t>,
) -> curandStatus_t {
    let version = match replaced::version() {
        Ok(version) => version,
        Err(status) => return status,
    };
    match (version, known(method)) {
        (10_405.., Some(CURAND_CHOOSE_BEST | CURAND_DEVICE_API | CURAND_3RD)) => unsafe {
            fill(generator, output, n, Request::Poisson { rate })
        },
        (10_405.., _) => CURAND_STATUS_OUT_OF_RANGE,
        (_, Some(method @ (CURAND_DEVICE_API | CURAND_3RD))) => explained(
            CURAND_STATUS_INTERNAL_ERROR,
            format_args!("only NVIDIA's libcurand has {method:?}: call curandGeneratePoisson"),
        ),
        _ => CURAND_STATUS_INTERNAL_ERROR,
    }
}

/// Puts a Poisson distribution in GPU memory, for `curand_discrete` in a kernel.
#[unsafe(no_mangle)]
pub extern "C" fn curandCreatePoissonDistribution(
    rate: f64,
    distribution: Option<&mut MaybeUninit<curandDiscreteDistribution_t>>,
) -> curandStatus_t {
    answer(distribution, || distribution::create(rate))
}

/// Frees a distribution.
#[unsafe(no_mangle)]
pub extern "C" fn curandDestroyDistribution(
    distribution: curandDiscreteDistribution_t,
) -> curandStatus_t {
    guarded(|| distribution::destroy(distribution))
}

/// Points at the 32-bit direction numbers of 20,000 dimensions, in host memory. The scrambled set needs
/// NVIDIA's library.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetDirectionVectors32(
    vectors: Option<&mut MaybeUninit<*mut curandDirectionVectors32_t>>,
    set: MaybeUninit<curandDirectionVectorSet_t>,
) -> curandStatus_t {
    let table = || match known(set) {
        Some(CURAND_DIRECTION_VECTORS_32_JOEKUO6) => tables::NARROW.directions(false),
        Some(CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6) => tables::NARROW.directions(true),
        _ => Err(CURAND_STATUS_OUT_OF_RANGE),
    };
    answer(vectors, table)
}

/// Points at the 32-bit scramble constants of 20,000 dimensions, in host memory. It needs NVIDIA's library.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetScrambleConstants32(
    constants: Option<&mut MaybeUninit<*mut c_uint>>,
) -> curandStatus_t {
    answer(constants, || tables::NARROW.constants())
}

/// Points at the 64-bit direction numbers of 20,000 dimensions, in host memory. The scrambled set needs
/// NVIDIA's library.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetDirectionVectors64(
    vectors: Option<&mut MaybeUninit<*mut curandDirectionVectors64_t>>,
    set: MaybeUninit<curandDirectionVectorSet_t>,
) -> curandStatus_t {
    let table = || match known(set) {
        Some(CURAND_DIRECTION_VECTORS_64_JOEKUO6) => tables::WIDE.directions(false),
        Some(CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6) => tables::WIDE.directions(true),
        _ => Err(CURAND_STATUS_OUT_OF_RANGE),
    };
    answer(vectors, table)
}

/// Points at the 64-bit scramble constants of 20,000 dimensions, in host memory. It needs NVIDIA's library.
#[unsafe(no_mangle)]
pub extern "C" fn curandGetScrambleConstants64(
    constants: Option<&mut MaybeUninit<*mut c_ulonglong>>,
) -> curandStatus_t {
    answer(constants, || tables::WIDE.constants())
}

/// The directive has to be in the module that defines the function.
macro_rules! give_version {
    ($($name:ident)*) => {
        #[cfg(all(versioned_symbols, not(test)))]
        std::arch::global_asm!($(concat!(".symver ", stringify!($name), ", ", stringify!($name), "@@@libcurand.so.10")),*);
    };
}

give_version! {
    curandCreateGenerator curandCreateGeneratorHost curandDestroyGenerator curandGetVersion
    curandGetProperty curandSetStream curandSetPseudoRandomGeneratorSeed curandSetGeneratorOffset
    curandSetGeneratorOrdering curandSetQuasiRandomGeneratorDimensions curandGenerateSeeds
    curandGenerate curandGenerateLongLong curandGenerateUniform curandGenerateUniformDouble
    curandGenerateNormal curandGenerateNormalDouble curandGenerateLogNormal
    curandGenerateLogNormalDouble curandGeneratePoisson curandGeneratePoissonMethod
    curandCreatePoissonDistribution curandDestroyDistribution curandGetDirectionVectors32
    curandGetScrambleConstants32 curandGetDirectionVectors64 curandGetScrambleConstants64
}
