//! Fills a slice of a cudarc stream: `cargo run -p ecosystem --example cudarc --features cudarc`.
#![forbid(unsafe_code)]

use cudarc::driver::CudaContext;
use twinrand::{Cpu, Cuda, curand};

const LEN: usize = 1 << 20;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = curand::Generator::philox(Cuda::new(0)?, 1234);
    let stream = CudaContext::new(0)?.new_stream()?;
    let mut slice = stream.alloc_zeros::<f32>(LEN)?;
    rng.normal(&mut slice, 0.0, 1.0)?;
    let values = stream.clone_dtoh(&slice)?;

    let mut twin = vec![0.0f32; LEN];
    curand::Generator::philox(Cpu::new(), 1234).normal(&mut twin, 0.0, 1.0)?;
    let mut pairs = values.iter().zip(&twin);
    assert!(pairs.all(|(a, b)| a.to_bits() == b.to_bits()));
    println!("cudarc's slice starts {:?}, as on the CPU", &values[..3]);
    Ok(())
}
