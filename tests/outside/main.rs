//! A user's program, which `cargo xtask outside` builds outside the checkout.

use candle_core::{DType, Device};
use twinrand::{Cpu, curand};
use twinrand_candle::{Generator, Platform};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = [0u32; 2];
    curand::Generator::philox(Cpu::new(), 1234).bits(&mut words)?;
    println!("{} {}", words[0], words[1]);
    println!(
        "{}",
        twinrand_core::device::State::philox(1234, 0, 0).word()
    );

    let mut rng = Generator::torch_cpu(&Device::Cpu, 42, Platform::Linux)?;
    for normal in rng.randn(3, DType::F32)?.to_vec1::<f32>()? {
        println!("{normal:.4}");
    }
    Ok(())
}
