//! The latents and the ancestral noise of a Stable Diffusion pipeline: `cargo run --example diffusion`.
//!
//! diffusers draws both from one generator, in the model's dtype:
//!
//! ```python
//! generator = torch.Generator("cuda").manual_seed(42)  # or "cpu"
//! latents = randn_tensor((1, 4, 64, 64), generator, device, torch.float16)  # prepare_latents
//! for _ in range(20):
//!     noise = randn_tensor(latents.shape, generator, device, latents.dtype)  # scheduler.step
//! ```

use candle_core::{DType, Device, Result, Tensor};
use twinrand_candle::{Card, Generator, Platform};

/// The first latents, before the scheduler scales them, and the noise that each of its steps adds.
pub fn draws(mut generator: Generator) -> Result<(Tensor, Vec<Tensor>)> {
    let latents = generator.randn((1, 4, 64, 64), DType::F16)?;
    let noise = (0..20).map(|_| generator.randn(latents.shape(), latents.dtype()));
    Ok((latents.clone(), noise.collect::<Result<_>>()?))
}

fn main() -> Result<()> {
    let device = Device::cuda_if_available(0)?;
    for (name, generator) in [
        ("cuda", Generator::torch_cuda(&device, 42, Card::H100_SXM)?),
        ("cpu", Generator::torch_cpu(&device, 42, Platform::Linux)?),
    ] {
        let (latents, noise) = draws(generator)?;
        let first = |tensor: &Tensor| tensor.flatten_all()?.narrow(0, 0, 4);
        println!(
            "torch.Generator({name:?}) gives latents that start\n{}",
            first(&latents)?
        );
        println!("and last noise that starts\n{}", first(&noise[19])?);
    }
    Ok(())
}
