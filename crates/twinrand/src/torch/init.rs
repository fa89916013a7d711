//! `torch.nn.init`, and the weights that PyTorch's layers start with.
//!
//! Each function works out the [`Request`] that PyTorch would make for a tensor of this shape, in the order
//! of PyTorch's own arithmetic. It serves either generator, and any window of the tensor.
//!
//! ```
//! use twinrand::Cpu;
//! use twinrand::torch::{MtGenerator, Platform, init};
//!
//! // torch.manual_seed(42); layer = nn.Linear(3, 2)
//! let mut rng = MtGenerator::new(Cpu::new(), 42, Platform::Linux);
//! let weight: Vec<f32> = rng.sample_vec(init::layer_weight(&[2, 3])?, 6)?;
//! let bias: Vec<f32> = rng.sample_vec(init::layer_bias(&[2, 3])?, 2)?;
//! assert_eq!(format!("{:.4?} {bias:.4?}", &weight[..2]), "[0.4414, 0.4792] [-0.2811, 0.3391]");
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! `uniform_`, `normal_` and `trunc_normal_` need no shape. They are methods of the generators.
//!
//! # Errors
//! Each function that takes a shape refuses one with fewer than two dimensions, or a fan past `u64`.

use super::Request;
use crate::Result;
use crate::error::{at_most, require};

/// Which pass Kaiming's initialisation keeps the variance of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// `"fan_in"`: the forward pass.
    #[default]
    FanIn,
    /// `"fan_out"`: the backward pass.
    FanOut,
}

/// The function that follows a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Nonlinearity {
    /// `"linear"`, and each of the convolutions' names.
    Linear,
    /// `"sigmoid"`.
    Sigmoid,
    /// `"tanh"`.
    Tanh,
    /// `"relu"`.
    Relu,
    /// `"leaky_relu"` with its negative slope. Left out, that is 0 for Kaiming's initialisation, where it
    /// is called `a`, and 0.01 for `calculate_gain`.
    LeakyRelu(f64),
    /// `"selu"`.
    Selu,
}

impl Nonlinearity {
    /// `calculate_gain`.
    #[doc(alias = "calculate_gain")]
    pub fn gain(self) -> f64 {
        match self {
            Self::Linear | Self::Sigmoid => 1.0,
            Self::Tanh => 5.0 / 3.0,
            Self::Relu => 2f64.sqrt(),
            Self::LeakyRelu(slope) => (2.0 / (1.0 + slope * slope)).sqrt(),
            Self::Selu => 0.75,
        }
    }
}

/// `xavier_uniform_` (Glorot and Bengio, 2010): uniform, with a deviation of
/// `gain √(2 / (fan_in + fan_out))`. PyTorch's default `gain` is 1.
#[doc(alias = "xavier_uniform_")]
pub fn xavier_uniform<'a>(shape: &[u64], gain: f64) -> Result<Request<'a>> {
    xavier_std(shape, gain).map(uniform_with_std)
}

/// `xavier_normal_`: normal, with the deviation of [`xavier_uniform`].
#[doc(alias = "xavier_normal_")]
pub fn xavier_normal<'a>(shape: &[u64], gain: f64) -> Result<Request<'a>> {
    xavier_std(shape, gain).map(normal_with_std)
}

/// `kaiming_uniform_` (He and others, 2015): uniform, with a deviation of `gain / √fan`. PyTorch's
/// defaults are [`Mode::FanIn`] and [`Nonlinearity::Relu`]'s gain.
#[doc(alias = "kaiming_uniform_")]
pub fn kaiming_uniform<'a>(
    shape: &[u64],
    mode: Mode,
    nonlinearity: Nonlinearity,
) -> Result<Request<'a>> {
    kaiming_std(shape, mode, nonlinearity).map(uniform_with_std)
}

/// `kaiming_normal_`: normal, with the deviation of [`kaiming_uniform`].
#[doc(alias = "kaiming_normal_")]
pub fn kaiming_normal<'a>(
    shape: &[u64],
    mode: Mode,
    nonlinearity: Nonlinearity,
) -> Result<Request<'a>> {
    kaiming_std(shape, mode, nonlinearity).map(normal_with_std)
}

/// The weight of a new `nn.Linear`, `nn.Conv*d` or `nn.ConvTranspose*d`, whose `weight.shape` this is.
///
/// Its bound is `1 / √fan_in` on paper, but often a last place off [`layer_bias`]'s.
#[doc(alias("nn.Linear", "nn.Conv2d", "reset_parameters"))]
pub fn layer_weight<'a>(shape: &[u64]) -> Result<Request<'a>> {
    kaiming_uniform(shape, Mode::FanIn, Nonlinearity::LeakyRelu(5f64.sqrt()))
}

/// The bias of such a layer, which is drawn after the weight: uniform within `1 / √fan_in`.
pub fn layer_bias<'a>(weight_shape: &[u64]) -> Result<Request<'a>> {
    let fan_in = fan(weight_shape, Mode::FanIn)?;
    Ok(uniform_within(over_root(1.0, fan_in)))
}

/// The weight of a new `nn.Embedding`: standard normals. PyTorch then zeroes the row of any `padding_idx`.
#[doc(alias = "nn.Embedding")]
pub fn embedding<'a>() -> Request<'a> {
    normal_with_std(1.0)
}

/// `_calculate_fan_in_and_fan_out`: the channels in or out, times the size of the kernel.
fn fan(shape: &[u64], mode: Mode) -> Result<u64> {
    let enough = shape.len() >= 2;
    require(enough, "the shape", "of at least two dimensions", shape)?;
    let channels = match mode {
        Mode::FanIn => shape[1],
        Mode::FanOut => shape[0],
    };
    let times = |product: u128, &extent: &u64| product.saturating_mul(extent.into());
    let fan = shape[2..].iter().fold(channels.into(), times);
    at_most("the fan", fan, u64::MAX)
}

fn xavier_std(shape: &[u64], gain: f64) -> Result<f64> {
    let fans = u128::from(fan(shape, Mode::FanIn)?) + u128::from(fan(shape, Mode::FanOut)?);
    // With no fans the tensor is empty, and any deviation will do.
    Ok(gain * (2.0 / fans.max(1) as f64).sqrt())
}

fn kaiming_std(shape: &[u64], mode: Mode, nonlinearity: Nonlinearity) -> Result<f64> {
    Ok(over_root(nonlinearity.gain(), fan(shape, mode)?))
}

/// A layer with no inputs gets a bias of zeros.
fn over_root(value: f64, fan: u64) -> f64 {
    match fan {
        0 => 0.0,
        _ => value / (fan as f64).sqrt(),
    }
}

fn normal_with_std<'a>(std: f64) -> Request<'a> {
    Request::Normal { mean: 0.0, std }
}

fn uniform_with_std<'a>(std: f64) -> Request<'a> {
    uniform_within(3f64.sqrt() * std)
}

fn uniform_within<'a>(bound: f64) -> Request<'a> {
    Request::Uniform {
        // Negating a bound of 0 would give -0.
        low: 0.0 - bound,
        high: bound,
    }
}
