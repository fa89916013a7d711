//! Prices the option on the CPU and, with a GPU feature, on a GPU, and compares every path.

#[cfg(feature = "cuda-dynamic")]
mod with_cudarc;
#[cfg(feature = "cuda")]
mod with_cust;

use std::error::Error;

use option_pricing::Call;

const CALL: Call = Call::EXAMPLE;
const SEED: u64 = 2024;
const PATHS: u32 = 1 << 17;

fn on_cpu() -> Vec<f32> {
    (0..PATHS).map(|path| CALL.payoff(SEED, path)).collect()
}

/// The mean payoff and its standard error.
fn price(payoffs: &[f32]) -> (f64, f64) {
    let count = payoffs.len() as f64;
    let mean = payoffs.iter().map(|&x| f64::from(x)).sum::<f64>() / count;
    let squares: f64 = payoffs.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0) / count).sqrt())
}

#[cfg(any(feature = "cuda", feature = "cuda-dynamic"))]
fn compare(launcher: &str, on_gpu: &[f32], on_cpu: &[f32]) -> Result<(), &'static str> {
    let pairs = on_gpu.iter().zip(on_cpu);
    let differing = pairs.filter(|(a, b)| a.to_bits() != b.to_bits()).count();
    let (mean, _) = price(on_gpu);
    println!("GPU, through {launcher}: {mean:.4}, and {differing} paths differ from the CPU's");
    match differing {
        0 => Ok(()),
        _ => Err("the GPU and the CPU disagree"),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let payoffs = on_cpu();
    let (mean, error) = price(&payoffs);
    println!("CPU: {mean:.4} ± {error:.4} over {PATHS} paths");

    #[cfg(feature = "cuda-dynamic")]
    match with_cudarc::payoffs()? {
        Some(twins) => compare("cudarc", &twins, &payoffs)?,
        None => println!("GPU: this machine has none"),
    }
    #[cfg(feature = "cuda")]
    compare("cust", &with_cust::payoffs()?, &payoffs)?;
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
