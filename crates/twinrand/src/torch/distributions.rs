//! The operators whose parameters are numbers. Each serves a [`Window`](crate::Window) too.

use super::Generator;
use super::fill::Request;
use crate::{Backend, Element, Float, Output, Result};

impl<B: Backend> Generator<B> {
    /// `torch.rand`: values in [0, 1).
    pub fn rand<T: Float>(&mut self, out: &mut (impl Output<B, T> + ?Sized)) -> Result<()> {
        self.uniform(out, 0.0, 1.0)
    }

    /// `torch.randn`: standard normals.
    pub fn randn<T: Float>(&mut self, out: &mut (impl Output<B, T> + ?Sized)) -> Result<()> {
        self.normal(out, 0.0, 1.0)
    }

    /// `uniform_`: values in [`low`, `high`).
    ///
    /// # Errors
    /// If `low` is above `high`, or either or their difference is beyond `T`'s finite range.
    pub fn uniform<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        low: f64,
        high: f64,
    ) -> Result<()> {
        self.fill(out, Request::Uniform { low, high })
    }

    /// `normal_`.
    ///
    /// # Errors
    /// Unless `std` is at least 0.
    pub fn normal<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        mean: f64,
        std: f64,
    ) -> Result<()> {
        self.fill(out, Request::Normal { mean, std })
    }

    /// `log_normal_`: the exponential of a normal with this `mean` and `std`.
    ///
    /// # Errors
    /// Unless `std` is above 0.
    pub fn log_normal<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        mean: f64,
        std: f64,
    ) -> Result<()> {
        self.fill(out, Request::LogNormal { mean, std })
    }

    /// `exponential_`.
    ///
    /// # Errors
    /// Unless `rate` is above 0.
    pub fn exponential<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        rate: f64,
    ) -> Result<()> {
        self.fill(out, Request::Exponential { rate })
    }

    /// `cauchy_`.
    ///
    /// # Errors
    /// Unless `sigma` is above 0.
    pub fn cauchy<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        median: f64,
        sigma: f64,
    ) -> Result<()> {
        self.fill(out, Request::Cauchy { median, sigma })
    }

    /// `geometric_`: the number of trials up to the first success.
    ///
    /// # Errors
    /// Unless `p` is above 0 and below 1. PyTorch has no `u32` or `u64` form.
    pub fn geometric<T: Element>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        p: f64,
    ) -> Result<()> {
        self.fill(out, Request::Geometric { p })
    }

    /// `bernoulli_` with a number: 1 with probability `p`, else 0. A `bool` tensor is a `u8` one.
    ///
    /// # Errors
    /// Unless `p` is from 0 to 1. PyTorch has no `u32` or `u64` form.
    pub fn bernoulli<T: Element>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        p: f64,
    ) -> Result<()> {
        self.fill(out, Request::Bernoulli { p })
    }

    /// `torch.randint` and `random_(low, high)`: integers in [`low`, `high`).
    ///
    /// # Errors
    /// If there are none, or `low` or `high - 1` is outside `T`'s range.
    pub fn randint<T: Element>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        low: i64,
        high: i64,
    ) -> Result<()> {
        self.fill(out, Request::Integers { low, high })
    }

    fn fill<T: Element>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        request: Request,
    ) -> Result<()> {
        let key = self.stream.key()?;
        let target = self.stream.device.target(out)?;
        // SAFETY: `out` is on this device, and borrowed exclusively.
        let words = unsafe { self.stream.fill(key, request, target)? };
        self.stream.advance(words)
    }
}
