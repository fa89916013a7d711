//! Paddle's uniform, normal and exponential fills, as of its 2022 header, for any card.
//!
//! ```
//! use twinrand::{Card, Cpu, paddle};
//!
//! let mut rng = paddle::Generator::new(Cpu::new(), 42, Card::V100); // paddle.seed(42)
//! let mut weights = vec![0.0f32; 1000];
//! rng.uniform(&mut weights, -0.1, 0.1)?;
//! assert_eq!(rng.offset(), 4);
//! # Ok::<(), twinrand::Error>(())
//! ```

use std::marker::PhantomData;

use twinrand_core::math::Real;
pub use twinrand_core::paddle::{Exponential, HostExponential, Interval, Launch};
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::GridFill;
use twinrand_core::plan::order::key::{Key, KeySource};
use twinrand_core::plan::paddle::HeldAs;
use twinrand_core::transform::{Affine, Narrow, Normal, Transform, Uniform};

use crate::backend::Device;
use crate::cpu::RunOnCpu;
use crate::error::{require, require_finite};
use crate::format::{Format, family};
use crate::memory::Target;
use crate::{Backend, Card, Cpu, Float, Output, Result, f16};

/// Paddle's generator for one GPU, on back end `B`. Every fill serves a [`Window`](crate::Window) too.
///
/// Parameters are `f32` for an `f64` output too, as they are in Paddle's operators.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its output is on another GPU, during the
/// capture of a CUDA graph, or if the driver reports an error.
#[derive(Debug)]
pub struct Generator<B> {
    device: Device,
    state: State,
    backend: PhantomData<B>,
}

/// Everything that decides a [`Generator`]'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::PADDLE }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    offset: u64,
    card: Card,
}

#[derive(Clone, Copy)]
enum Request {
    Uniform { low: f32, high: f32 },
    Normal { mean: f32, std: f32 },
    Exponential { rate: f32 },
}

impl<B: Backend> Generator<B> {
    /// The generator that `paddle.seed(seed)` leaves on a machine with this card.
    pub fn new(backend: B, seed: u64, card: Card) -> Self {
        let state = State {
            format: Format,
            seed,
            offset: 0,
            card,
        };
        Self {
            device: backend.into(),
            state,
            backend: PhantomData,
        }
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(backend: B, state: &State) -> Result<Self> {
        let mut rng = Self::new(backend, state.seed, state.card);
        rng.set_offset(state.offset);
        Ok(rng)
    }

    /// The current position, with the card.
    pub fn state(&self) -> State {
        self.state.clone()
    }

    /// The card whose stream this is.
    pub fn card(&self) -> Card {
        self.state.card
    }

    /// `SetCurrentSeed`: sets the seed and rewinds.
    pub fn seed(&mut self, seed: u64) {
        (self.state.seed, self.state.offset) = (seed, 0);
    }

    /// How many words of each subsequence are spent.
    pub fn offset(&self) -> u64 {
        self.state.offset
    }

    /// Sets the offset. Unlike PyTorch's, it need not be a multiple of 4.
    pub fn set_offset(&mut self, offset: u64) {
        self.state.offset = offset;
    }

    /// Moves past a fill of `elements` elements, and returns its launch for a kernel of your own to run.
    pub fn reserve(&mut self, elements: u64) -> Launch {
        let launch = self.state.launch(elements);
        self.state.advance(elements);
        launch
    }

    /// `paddle.uniform`, for `f32` or `f64`: values in [`low`, `high`), though rounding can give `high`.
    ///
    /// # Errors
    /// If a bound is not finite, or `low` is above `high`.
    pub fn uniform<T: Float<Real = T>>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        low: f32,
        high: f32,
    ) -> Result<()> {
        require_finite("low", low)?;
        require(
            high.is_finite() && low <= high,
            "high",
            "finite and at least low",
            high,
        )?;
        self.fill(out, Request::Uniform { low, high })
    }

    /// `paddle.normal`. An `f16` value is rounded twice: as a standard normal, and at the end.
    ///
    /// # Errors
    /// If a parameter is not finite. This version of Paddle has no `bf16` form.
    pub fn normal<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        mean: f32,
        std: f32,
    ) -> Result<()> {
        require_finite("the mean", mean)?;
        require_finite("the standard deviation", std)?;
        self.fill(out, Request::Normal { mean, std })
    }

    /// `exponential_`, for `f32` or `f64`.
    ///
    /// # Errors
    /// Unless `rate` is finite and above 0.
    pub fn exponential<T: Float<Real = T>>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        rate: f32,
    ) -> Result<()> {
        require(
            rate.is_finite() && rate > 0.0,
            "the rate",
            "finite and above 0",
            rate,
        )?;
        self.fill(out, Request::Exponential { rate })
    }

    fn fill<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        request: Request,
    ) -> Result<()> {
        self.device.refuse_capture()?;
        let target = self.device.target(out)?;
        // SAFETY: `out` is on this device, and borrowed exclusively.
        unsafe { self.state.fill(&self.device, request, target) }
    }
}

impl Generator<Cpu> {
    /// Paddle's general form: fills `out` from any distribution composed with any transform.
    ///
    /// An embedded kernel cannot call your code. On a GPU, give a [`reserve`](Self::reserve)d launch to
    /// your own kernel, which gets the same values from [`Launch::run`].
    ///
    /// ```
    /// use twinrand::transform::{Transform, Uniform};
    /// use twinrand::{Card, Cpu, paddle};
    ///
    /// let waits = Uniform::<f64>::default().then(paddle::HostExponential { rate: 2.0 });
    /// let mut out = [-1.0; 100];
    /// paddle::Generator::new(Cpu::new(), 42, Card::V100).distribution_and_transform(&mut out, waits)?;
    /// assert!(out.iter().all(|&wait| wait >= 0.0));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    pub fn distribution_and_transform<T: Transform>(
        &mut self,
        out: &mut (impl Output<Cpu, T::Value> + ?Sized),
        distribution: T,
    ) -> Result<()> {
        let (start, total) = out.window();
        let plan = self
            .state
            .plan(distribution, self.device.writable(out)?, start, total);
        if let Device::Cpu(cpu) = self.device {
            // SAFETY: `out` is host memory, and borrowed exclusively.
            unsafe { plan.run_on_cpu(cpu)? };
        }
        self.state.advance(total);
        Ok(())
    }
}

impl State {
    fn launch(&self, elements: u64) -> Launch {
        Launch {
            seed: self.seed,
            offset: self.offset,
            elements,
            threads: self.card.threads_for(elements),
        }
    }

    /// Paddle counts four values a round for every type, so a long `f64` fill reads more than this.
    fn advance(&mut self, elements: u64) {
        let rounds = elements.div_ceil(4 * u64::from(self.card.threads_for(elements)));
        self.offset = self.offset.wrapping_add(4 * rounds);
    }

    fn plan<T: Transform>(
        &self,
        transform: T,
        out: Span<T::Value>,
        start: u64,
        total: u64,
    ) -> GridFill<T, true> {
        let Launch {
            seed,
            offset,
            threads,
            ..
        } = self.launch(total);
        GridFill {
            key: KeySource::by_value(Key { seed, offset }),
            threads,
            start,
            out,
            transform,
        }
    }

    /// # Safety
    /// The target is live memory of `device`, which nothing else uses.
    unsafe fn fill(&mut self, device: &Device, request: Request, target: Target) -> Result<()> {
        let Target { out, start, total } = target;
        macro_rules! run {
            ($name:literal, $types:tt, |$element:ident, $real:ident| $transform:expr) => {
                with_dtype!($name, out.dtype, $types, |$element| {
                    type $real = <$element as Float>::Real;
                    let transform = $transform.then(Narrow::<$element>::default());
                    // SAFETY: the caller's promise.
                    unsafe { device.run(&self.plan(transform, out.span(), start, total)) }
                })
            };
        }
        match request {
            Request::Uniform { low, high } => {
                run!("uniform", [f32, f64], |E, R| Uniform::<R>::default().then(
                    Interval {
                        low: R::from_f32(low),
                        high: R::from_f32(high)
                    }
                ))
            }
            Request::Normal { mean, std } => {
                run!("normal", [f16, f32, f64], |E, R| Normal::<R>::default()
                    .then(HeldAs::<E>::default())
                    .then(Affine {
                        scale: R::from_f32(std),
                        shift: R::from_f32(mean)
                    }))
            }
            Request::Exponential { rate } => {
                run!("exponential", [f32, f64], |E, R| Uniform::<R>::default()
                    .then(Exponential::new(R::from_f32(rate))))
            }
        }?;
        self.advance(total);
        Ok(())
    }
}
