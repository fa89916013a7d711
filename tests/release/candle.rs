// The example of the released docs/candle.md.
{
    use candle_core::{DType, Device};
    use twinrand_candle::{Card, Generator};

    let device = Device::cuda_if_available(0)?;
    let mut rng = Generator::torch_cuda(&device, 42, Card::A100)?;   // torch.Generator("cuda").manual_seed(42)
    let latents = rng.randn((1, 4, 64, 64), DType::F16)?;
    latents
}
