//! A candle tensor on the CPU with the numbers of candle's CUDA device, which draws from cuRAND's
//! XORWOW: `cargo run -p ecosystem --example candle --features candle`.

use candle_core::{Device, Tensor};
use twinrand::{Cpu, curand};

/// The seed of a new CUDA device in candle.
const CANDLE_SEED: u64 = 299_792_458;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = curand::Generator::xorwow(Cpu::new(), CANDLE_SEED);

    // Tensor::randn(0f32, 1f32, (3, 4), &Device::new_cuda(0)?)
    let mut values = vec![0.0f32; 12];
    rng.normal(&mut values, 0.0, 1.0)?;
    println!("{}", Tensor::from_vec(values, (3, 4), &Device::Cpu)?);
    Ok(())
}
