//! What `Tensor::rand` and `Tensor::randn` do on candle's CUDA device, on top of cuRAND's XORWOW.

use candle_core::{DType, Error, Result, Shape, Tensor, WithDType, bail};
use twinrand::curand;
use twinrand::math::{Real, fma};
use twinrand::torch::Request;

use crate::storage::Maker;

pub fn sample(
    rng: &mut curand::Generator,
    maker: &Maker,
    request: Request,
    shape: Shape,
    dtype: DType,
) -> Result<Tensor> {
    let drawn = match dtype {
        DType::F16 | DType::BF16 | DType::F32 => DType::F32,
        DType::F64 => DType::F64,
        other => return Err(Error::UnsupportedDTypeForOp(other, "candle's CUDA stream").bt()),
    };
    let mut draw = |request| maker.tensor(shape.clone(), drawn, |out| rng.fill(request, out));
    let values = match request {
        // For an odd length candle draws one more, and so does twinrand.
        Request::Normal { mean, std } => draw(curand::Request::Normal { mean, std })?,
        Request::Uniform { low, high } => stretch(draw(curand::Request::Uniform)?, low, high)?,
        other => bail!(
            "candle's CUDA stream has only uniform and normal values: `{}` needs one of PyTorch's",
            other.name()
        ),
    };
    values.to_dtype(dtype)
}

/// candle's `affine`, which is a fused multiply-add on a GPU, but not on its CPU device.
fn stretch(uniforms: Tensor, low: f64, high: f64) -> Result<Tensor> {
    fn fused<T: WithDType + Real>(uniforms: &Tensor, width: f64, low: f64) -> Result<Tensor> {
        let [width, low] = [width, low].map(<T as WithDType>::from_f64);
        let mut values = uniforms.flatten_all()?.to_vec1::<T>()?;
        values.iter_mut().for_each(|u| *u = fma(*u, width, low));
        Tensor::from_vec(values, uniforms.shape(), uniforms.device())
    }

    match uniforms.dtype() {
        _ if (low, high) == (0.0, 1.0) => Ok(uniforms),
        _ if uniforms.device().is_cuda() => uniforms.affine(high - low, low),
        DType::F64 => fused::<f64>(&uniforms, high - low, low),
        _ => fused::<f32>(&uniforms, high - low, low),
    }
}
