//! The generator that users hold.

use candle_core::{DType, Device, Error, Result, Shape, Tensor, bail};
use twinrand::any::{self, State};
use twinrand::torch::{self, MtGenerator, Platform, Request, init};
use twinrand::{Card, Cpu, curand};

use crate::candle_stream;
use crate::storage::Maker;

/// One stream of random numbers, as tensors on one of candle's devices. The device never changes a bit.
///
/// # Errors
/// A call fails if the original refuses its arguments or its dtype, or if memory runs out. The stream
/// has then not moved.
#[derive(Debug)]
pub struct Generator {
    /// It is declared first, so that it drops while `maker` still keeps its CUDA stream.
    rng: any::Generator,
    maker: Maker,
    device: Device,
}

impl Generator {
    /// `torch.Generator("cuda").manual_seed(seed)` on a machine with this card. For another
    /// [`Release`](crate::Release) than 2.11, [`resume`](Self::resume) the state of a generator that has it.
    pub fn torch_cuda(device: &Device, seed: u64, card: Card) -> Result<Self> {
        let state = torch::Generator::new(Cpu::new(), seed, card).state();
        Self::resume(device, &State::TorchCuda(state.map_err(Error::wrap)?))
    }

    /// `torch.Generator().manual_seed(seed)`: the stream of tensors that PyTorch makes on the CPU, such as
    /// a module's first weights.
    pub fn torch_cpu(device: &Device, seed: u64, platform: Platform) -> Result<Self> {
        let state = MtGenerator::new(Cpu::new(), seed, platform).state();
        Self::resume(device, &State::TorchCpu(state))
    }

    /// `Tensor::rand` and `Tensor::randn` on candle's CUDA device after `set_seed(seed)`. A new device has the
    /// seed 299,792,458. This stream has only uniform and normal values.
    pub fn candle_cuda(device: &Device, seed: u64) -> Result<Self> {
        let state = curand::Generator::xorwow(Cpu::new(), seed).state();
        Self::resume(device, &State::Curand(state.map_err(Error::wrap)?))
    }

    /// A generator that goes on from `state`, on any device.
    pub fn resume(device: &Device, state: &State) -> Result<Self> {
        let maker = Maker::for_device(device);
        // SAFETY: only `rng` gets it, which never leaves `self` and fills only the maker's tensors.
        let backend = unsafe { maker.backend() }?;
        Ok(Self {
            rng: any::Generator::resume(backend, state).map_err(Error::wrap)?,
            maker,
            device: device.clone(),
        })
    }

    /// The current position.
    pub fn state(&self) -> Result<State> {
        self.rng.state().map_err(Error::wrap)
    }

    /// `torch.randn` or `Tensor::randn`: standard normals.
    #[doc(alias = "randn_tensor", alias = "randn_like")]
    pub fn randn(&mut self, shape: impl Into<Shape>, dtype: DType) -> Result<Tensor> {
        self.sample(
            Request::Normal {
                mean: 0.0,
                std: 1.0,
            },
            shape,
            dtype,
        )
    }

    /// `torch.rand`, in [0, 1), or `Tensor::rand`, in (0, 1].
    #[doc(alias = "rand_like")]
    pub fn rand(&mut self, shape: impl Into<Shape>, dtype: DType) -> Result<Tensor> {
        self.sample(
            Request::Uniform {
                low: 0.0,
                high: 1.0,
            },
            shape,
            dtype,
        )
    }

    /// Any operator whose parameters are numbers, such as `Request::Randint { low: 0, high: 1000 }`.
    pub fn sample(
        &mut self,
        request: Request<'static>,
        shape: impl Into<Shape>,
        dtype: DType,
    ) -> Result<Tensor> {
        let tensor = sample(&mut self.rng, &self.maker, request, shape.into(), dtype)?;
        tensor.to_device(&self.device)
    }

    /// A tensor from one of [`init`]'s functions, which is given the shape.
    ///
    /// ```
    /// # use candle_core::{DType, Device};
    /// # use twinrand_candle::{Generator, Platform, init};
    /// # let mut rng = Generator::torch_cpu(&Device::Cpu, 42, Platform::Linux)?;
    /// // nn.init.xavier_uniform_(torch.empty(64, 32))
    /// let weight = rng.init((64, 32), DType::F32, |shape| init::xavier_uniform(shape, 1.0))?;
    /// # assert_eq!(weight.dims(), [64, 32]);
    /// # Ok::<(), candle_core::Error>(())
    /// ```
    pub fn init(
        &mut self,
        shape: impl Into<Shape>,
        dtype: DType,
        initialiser: impl FnOnce(&[u64]) -> twinrand::Result<Request<'static>>,
    ) -> Result<Tensor> {
        let shape = shape.into();
        let request = initialiser(&extents(&shape)).map_err(Error::wrap)?;
        self.sample(request, shape, dtype)
    }

    /// The weight and the bias of a new `nn.Linear` or `nn.Conv*d`, whose `weight.shape` this is.
    #[doc(alias = "Linear", alias = "Conv2d", alias = "reset_parameters")]
    pub fn layer(&mut self, shape: impl Into<Shape>, dtype: DType) -> Result<(Tensor, Tensor)> {
        let shape = shape.into();
        let bias = init::layer_bias(&extents(&shape)).map_err(Error::wrap)?;
        let weight = self.init(&shape, dtype, init::layer_weight)?;
        Ok((weight, self.sample(bias, shape.dim(0)?, dtype)?))
    }

    /// `torch.multinomial`: `count` classes from one row of weights, or from each row of a matrix, as `i64`.
    /// To sample a token, pass the softmax of the logits and a `count` of 1.
    ///
    /// The weights count as a contiguous tensor. On a GPU the call waits for their check.
    pub fn multinomial(
        &mut self,
        weights: &Tensor,
        count: usize,
        replacement: bool,
    ) -> Result<Tensor> {
        let (rows, shape) = match *weights.dims() {
            [_] => (1, Shape::from(count)),
            [rows, _] => (rows as u64, Shape::from((rows, count))),
            _ => bail!(
                "the weights must have 1 or 2 dimensions, not {:?}",
                weights.shape()
            ),
        };
        let classes = self.maker.reading(weights, |weights| {
            let request = if replacement {
                Request::MultinomialWithReplacement { weights, rows }
            } else {
                Request::Multinomial { weights, rows }
            };
            sample(&mut self.rng, &self.maker, request, shape, DType::I64)
        })?;
        classes.to_device(&self.device)
    }
}

fn sample(
    rng: &mut any::Generator,
    maker: &Maker,
    request: Request,
    shape: Shape,
    dtype: DType,
) -> Result<Tensor> {
    match rng {
        any::Generator::TorchCuda(rng) => maker.tensor(shape, dtype, |out| rng.fill(request, out)),
        any::Generator::TorchCpu(rng) => maker.tensor(shape, dtype, |out| rng.fill(request, out)),
        any::Generator::Curand(rng) => candle_stream::sample(rng, maker, request, shape, dtype),
        _ => bail!("candle's tensors come only from PyTorch's and cuRAND's generators"),
    }
}

fn extents(shape: &Shape) -> Vec<u64> {
    shape.dims().iter().map(|&size| size as u64).collect()
}
