//! cudarc's `curand` module, on whichever libcurand the loader finds. Nothing here knows of twinrand.
//!
//! It prints hashes of its outputs, or with the argument `times` its microseconds for a fill.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use cudarc::curand::CudaRng;
use cudarc::driver::CudaContext;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn bytes() -> Result {
    let stream = CudaContext::new(0)?.new_stream()?;
    let mut rng = CudaRng::new(1234, stream.clone())?;
    macro_rules! show {
        ($type:ty, $len:expr, $fill:ident($($parameter:expr),*)) => {
            let mut out = stream.alloc_zeros::<$type>($len)?;
            let status = rng.$fill(&mut out $(, $parameter)*);
            let mut hasher = DefaultHasher::new();
            for value in stream.clone_dtoh(&out)? {
                value.to_le_bytes().hash(&mut hasher);
            }
            let (call, name, hash) = (stringify!($fill), stringify!($type), hasher.finish());
            println!("{call} of {} {name} | {status:?} | {hash:016x}", $len);
        };
    }
    for len in [2, 1001, 1 << 22] {
        show!(u32, len, fill_with_uniform());
        show!(f32, len, fill_with_uniform());
        show!(f64, len, fill_with_uniform());
        show!(f32, len, fill_with_normal(0.5, 2.0));
        show!(f64, len, fill_with_normal(0.5, 2.0));
        show!(f32, len, fill_with_log_normal(0.5, 0.3));
        show!(f64, len, fill_with_log_normal(0.5, 0.3));
        rng.set_seed(len as u64)?;
        show!(f32, len, fill_with_uniform());
        rng.set_offset(1 << 40)?;
    }
    Ok(())
}

fn times() -> Result {
    let stream = CudaContext::new(0)?.new_stream()?;
    let rng = CudaRng::new(1234, stream.clone())?;
    for (power, calls) in [(10, 200), (20, 200), (28, 1)] {
        let mut out = stream.alloc_zeros::<f32>(1 << power)?;
        let mut batch = || -> Result<f64> {
            let start = Instant::now();
            for _ in 0..calls {
                rng.fill_with_normal(&mut out, 0.0, 1.0)?;
            }
            stream.synchronize()?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(calls))
        };
        let mut times = (0..18)
            .map(|_| batch())
            .collect::<Result<Vec<_>>>()?
            .split_off(3);
        times.sort_by(f64::total_cmp);
        println!(
            "`fill_with_normal`, f32 | 2^{power} | {}",
            times[times.len() / 2]
        );
    }
    Ok(())
}

fn main() -> Result {
    match std::env::args().nth(1).as_deref() {
        Some("times") => times(),
        _ => bytes(),
    }
}
