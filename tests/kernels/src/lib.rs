//! Kernels that only the GPU tests launch.
#![no_std]

use twinrand_core::math::sfu::{self, model};
use twinrand_core::math::{self, Toolkit};
use twinrand_kernel::{kernel, thread};

mod kit;
mod shared;

/// Each kernel compares an instruction with its model on `count` inputs a thread, and writes how many
/// agree.
macro_rules! proofs {
    ($($name:ident: $input:expr, $instruction:path, $model:path;)*) => {$(
        #[kernel(name = concat!("tests_", stringify!($name)))]
        unsafe fn $name(count: u32, out: *mut u32) {
            let inputs = (0..count).map(|i| $input(thread::index_1d() * count + i));
            let agreeing = inputs.filter(|&x| $instruction(x).to_bits() == $model(x).to_bits()).count();
            // SAFETY: `out` has a word for each thread.
            unsafe { out.add(thread::index_1d() as usize).write(agreeing as u32) }
        }
    )*};
}

/// The f64 seeds read only the high word.
fn high_word(bits: u32) -> f64 {
    f64::from_bits(u64::from(bits) << 32)
}

/// A different dividend for every divisor.
fn dividend(divisor: f32) -> f32 {
    f32::from_bits(divisor.to_bits().wrapping_mul(0x9E37_79B9))
}

/// `sin_cos` is defined up to 256.
fn angle(bits: u32) -> f32 {
    f32::from_bits(bits % (256f32.to_bits() + 1))
}

fn paired((sin, cos): (f32, f32)) -> f64 {
    f64::from_bits(u64::from(sin.to_bits()) << 32 | u64::from(cos.to_bits()))
}

macro_rules! both_ways {
    ($($side:ident = $source:ident),*) => {$(
        mod $side {
            pub fn div(x: f32) -> f32 {
                super::$source::div(super::dividend(x), x)
            }

            pub fn sin_cos(x: f32) -> f64 {
                super::paired(super::$source::sin_cos(x))
            }
        }
    )*};
}

both_ways!(real = sfu, modelled = model);

proofs! {
    sin: f32::from_bits, sfu::sin, model::sin;
    cos: f32::from_bits, sfu::cos, model::cos;
    lg2: f32::from_bits, sfu::lg2, model::lg2;
    lg2_ftz: f32::from_bits, sfu::lg2_ftz, model::lg2_ftz;
    ex2: f32::from_bits, sfu::ex2, model::ex2;
    ex2_ftz: f32::from_bits, sfu::ex2_ftz, model::ex2_ftz;
    rcp_ftz: f32::from_bits, sfu::rcp_ftz, model::rcp_ftz;
    rsqrt_ftz: f32::from_bits, sfu::rsqrt_ftz, model::rsqrt_ftz;
    rcp_f64: high_word, sfu::rcp_f64, model::rcp_f64;
    rsqrt_f64: high_word, sfu::rsqrt_f64, model::rsqrt_f64;
    div: f32::from_bits, real::div, modelled::div;
    sin_cos: angle, real::sin_cos, modelled::sin_cos;
}

/// Each kernel writes the bits of `count` results of a routine in this version of CUDA. The bits of result
/// `i`'s arguments are `x + i * x_step` and `y + i * y_step`.
macro_rules! routines {
    ($float:ty, |$toolkit:ident, $x:ident, $y:ident| $($name:ident: $result:expr,)*) => {$(
        #[kernel(name = concat!("tests_", stringify!($name)))]
        #[allow(unused_variables, reason = "few routines have two arguments or two forms")]
        unsafe fn $name(
            x: u64,
            x_step: u64,
            y: u64,
            y_step: u64,
            count: u32,
            out: *mut u64,
            major: u32,
            minor: u32,
        ) {
            // A version that is new is tried as the last one.
            let $toolkit = Toolkit::of(major, minor).unwrap_or(Toolkit::Cuda13_2);
            let mut i = u64::from(thread::index_1d());
            while i < count.into() {
                let argument = |first: u64, step| <$float>::from_bits(first.wrapping_add(i.wrapping_mul(step)) as _);
                let ($x, $y) = (argument(x, x_step), argument(y, y_step));
                // SAFETY: `out` has `count` elements.
                unsafe { out.add(i as usize).write($result.to_bits().into()) };
                i += u64::from(thread::grid_dim_x() * thread::block_dim_x());
            }
        }
    )*};
}

routines! {
    f32, |toolkit, x, y|
    logf: math::logf(x),
    expf: math::expf(x),
    sinf: math::sinf(x),
    cosf: math::cosf(x),
    erff: toolkit.erff(x),
    erfcf: math::erfcf(x),
    normcdff: math::normcdff(x),
    erfinvf: toolkit.erfinvf(x),
    erfcinvf: toolkit.erfcinvf(x),
    fast_logf: math::fast_logf(x),
    fast_expf: math::fast_expf(x),
    fast_tanf: math::fast_tanf(x),
    powf: toolkit.powf(x, y),
    tanf: math::tanf(x),
    rsqrtf: math::rsqrtf(x),
    acosf: math::acosf(x),
    asinf: math::asinf(x),
    tanhf: math::tanhf(x),
    log1pf: math::log1pf(x),
    expm1f: math::expm1f(x),
    exp2f: math::exp2f(x),
    log2f: math::log2f(x),
    cbrtf: math::cbrtf(x),
    lgammaf: math::lgammaf(x),
    normcdfinvf: math::normcdfinvf(x),
    sincosf_sin: math::sincosf(x).0,
    sincosf_cos: math::sincosf(x).1,
    atan2f: math::atan2f(x, y),
    fast_powf: math::fast_powf(x, y),
}

routines! {
    f64, |toolkit, x, y|
    log: math::log(x),
    log1p: math::log1p(x),
    exp: math::exp(x),
    tan: math::tan(x),
    sinpi: math::sincospi(x).0,
    cospi: math::sincospi(x).1,
    erfcinv: math::erfcinv(x),
    pow: math::pow(x, y),
    sin_f64: math::sin(x),
    cos_f64: math::cos(x),
    erf: math::erf(x),
    normcdf: math::normcdf(x),
}

#[kernel]
unsafe fn tests_user_code(rounds: u32, out: *mut u32) {
    // SAFETY: `out` has a word for each thread.
    unsafe {
        out.add(thread::index_1d() as usize)
            .write(shared::user_code(thread::index_1d(), rounds))
    }
}
