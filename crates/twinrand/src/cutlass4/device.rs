//! The fills of `cutlass::reference::device`.

use twinrand_core::math::Real;
use twinrand_core::plan::cutlass4::{DeviceScale, Rounding};
use twinrand_core::plan::order::round_robin::RoundRobinFill;
use twinrand_core::plan::strided::{Kind, Strided};
use twinrand_core::transform::{Normal, Uniform};

use super::Request;
use super::request::as_element;
use crate::Result;
use crate::error::require_finite;
use crate::memory::{Call, Runnable};

pub(super) fn fill(
    call: &mut Call,
    seed: u64,
    threads: u32,
    request: Request,
    out: Strided,
) -> Result<()> {
    match out.kind {
        Kind::F64 => fill_in::<f64>(call, seed, threads.into(), request, out),
        _ => fill_in::<f32>(call, seed, threads.into(), request, out),
    }
}

/// `R` is the working type.
fn fill_in<R: Real>(
    call: &mut Call,
    seed: u64,
    lanes: u64,
    request: Request,
    out: Strided,
) -> Result<()>
where
    RoundRobinFill<Uniform<R>, DeviceScale<R>>: Runnable,
    RoundRobinFill<Normal<R>, DeviceScale<R>>: Runnable,
{
    let parameter = |name, number| as_element(name, out.kind, number).map(R::from_f64);
    let scale = |factor, shift, bits| DeviceScale {
        factor,
        shift,
        rounding: Rounding::new(bits),
    };
    match request {
        Request::Uniform { low, high, bits } => {
            let (low, high) = (parameter("low", low)?, parameter("high", high)?);
            require_finite("high - low", (high - low).to_f64())?;
            let (scale, draw) = (scale(-(high - low), high, bits), Uniform::<R>::default());
            call.run(&RoundRobinFill {
                out,
                seed,
                lanes,
                scale,
                draw,
            })
        }
        Request::Gaussian { mean, std, bits } => {
            let (mean, std) = (parameter("mean", mean)?, parameter("std", std)?);
            let (scale, draw) = (scale(std, mean, bits), Normal::<R>::default());
            call.run(&RoundRobinFill {
                out,
                seed,
                lanes,
                scale,
                draw,
            })
        }
    }
}
