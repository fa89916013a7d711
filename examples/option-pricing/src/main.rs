//! Prices the option on the CPU and, with the `cuda` feature, on a GPU, and compares every path.

use std::error::Error;

use option_pricing::Call;

const CALL: Call = Call {
    spot: 100.0,
    strike: 105.0,
    interest: 0.05,
    volatility: 0.2,
    years: 1.0,
    steps: 12,
};
const SEED: u64 = 2024;
const PATHS: u32 = 1 << 17;

fn on_cpu() -> Vec<f32> {
    (0..PATHS).map(|path| CALL.payoff(SEED, path)).collect()
}

#[cfg(feature = "cuda")]
fn on_gpu() -> Result<Vec<f32>, Box<dyn Error>> {
    use cust::memory::{DeviceBox, DeviceCopy};
    use cust::prelude::*;

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    struct OnDevice(Call);
    // SAFETY: a `Call` is plain numbers.
    unsafe impl DeviceCopy for OnDevice {}

    let _context = cust::quick_init()?;
    let module = Module::from_ptx(include_str!("../ptx/option.ptx"), &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let call = DeviceBox::new(&OnDevice(CALL))?;
    let payoffs = DeviceBuffer::<f32>::zeroed(PATHS as usize)?;
    let blocks = PATHS.div_ceil(256);
    // SAFETY: the arguments are those that the kernel declares, and they outlive the wait.
    unsafe {
        launch!(module.option_payoffs<<<blocks, 256, 0, stream>>>(
            call.as_device_ptr(), SEED, payoffs.as_device_ptr(), PATHS
        ))?;
    }
    stream.synchronize()?;
    Ok(payoffs.as_host_vec()?)
}

/// The mean payoff and its standard error.
fn price(payoffs: &[f32]) -> (f64, f64) {
    let count = payoffs.len() as f64;
    let mean = payoffs.iter().map(|&x| f64::from(x)).sum::<f64>() / count;
    let squares: f64 = payoffs.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0) / count).sqrt())
}

fn main() -> Result<(), Box<dyn Error>> {
    let payoffs = on_cpu();
    let (mean, error) = price(&payoffs);
    println!("CPU: {mean:.4} ± {error:.4} over {PATHS} paths");

    #[cfg(feature = "cuda")]
    {
        let twins = on_gpu()?;
        let differing = payoffs
            .iter()
            .zip(&twins)
            .filter(|(a, b)| a.to_bits() != b.to_bits())
            .count();
        println!(
            "GPU: {:.4}, and {differing} paths differ from the CPU's",
            price(&twins).0
        );
        if differing > 0 {
            return Err("the GPU and the CPU disagree".into());
        }
    }
    Ok(())
}

#[test]
fn the_black_scholes_price_is_within_four_standard_errors() {
    let (mean, error) = price(&on_cpu());
    assert!(
        error < 0.05 && (mean - 8.0214).abs() < 4.0 * error,
        "{mean} ± {error}"
    );
}
