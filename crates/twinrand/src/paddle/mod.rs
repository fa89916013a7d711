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

pub use twinrand_core::paddle::{Exponential, HostExponential, Interval, Launch};
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::GridFill;
use twinrand_core::plan::order::key::{Key, KeySource};
use twinrand_core::plan::paddle::{exponential, normal, uniform};
use twinrand_core::transform::Transform;

use crate::Storable;
use crate::error::{require, require_finite};
use crate::memory::{Target, Workspace};
use crate::state::{Format, family};
use crate::{AnyView, Card, Device, Float, Memory, Result, f16};

/// Paddle's generator for one GPU,. Every fill serves a [`Window`](crate::Window) too.
///
/// Parameters are `f32` for an `f64` output too, as they are in Paddle's operators.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its output is on another GPU, during the
/// capture of a CUDA graph, or if the driver reports an error.
#[derive(Debug)]
pub struct Generator {
    workspace: Workspace,
    state: State,
}

/// Everything that decides a [`Generator`]'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::PADDLE }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    offset: u64,
    card: Card,
}

requests! {
    /// An operator and its arguments, for [`Generator::fill`]. The typed method of the same name has the
    /// details and the errors.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Request {
        /// Values in [low, high), though rounding can give high.
        Uniform = uniform -> F32 { low: f32 = 0.0, high: f32 = 1.0 },
        /// Normal values.
        Normal = normal -> F32 { mean: f32 = 0.0, std: f32 = 1.0 },
        /// Exponential values with mean 1 / rate.
        Exponential = exponential -> F32 { rate: f32 = 1.0 },
    }
}

impl Request {
    fn check(self) -> Result<()> {
        match self {
            Self::Uniform { low, high } => {
                require_finite("low", low)?;
                let sound = high.is_finite() && low <= high;
                require(sound, "high", "finite and at least low", high)
            }
            Self::Normal { mean, std } => {
                require_finite("the mean", mean)?;
                require_finite("the standard deviation", std)
            }
            Self::Exponential { rate } => {
                let sound = rate.is_finite() && rate > 0.0;
                require(sound, "the rate", "finite and above 0", rate)
            }
        }
    }
}

impl Generator {
    /// The generator that `paddle.seed(seed)` leaves on a machine with this card.
    pub fn new(device: impl Into<Device>, seed: u64, card: Card) -> Self {
        let state = State {
            format: Format,
            seed,
            offset: 0,
            card,
        };
        Self {
            workspace: Workspace::new(device.into()),
            state,
        }
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        let mut rng = Self::new(device, state.seed, state.card);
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

    /// `paddle.uniform`, for `f32` or `f64`: `low + (high - low) u`, in [`low`, `high`), though rounding can
    /// give `high`.
    ///
    /// # Errors
    /// If a bound is not finite, or `low` is above `high`.
    #[doc(alias("paddle.uniform", "paddle.rand"))]
    pub fn uniform<T: Float<Real = T>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        low: f32,
        high: f32,
    ) -> Result<()> {
        self.fill(Request::Uniform { low, high }, AnyView::new(out))
    }

    /// `paddle.normal`: `mean + std z`, for cuRAND's [standard normal](crate::transform::Normal) `z`. An
    /// `f16` value is rounded twice: as a standard normal, and at the end.
    ///
    /// # Errors
    /// If a parameter is not finite. This version of Paddle has no `bf16` form.
    #[doc(alias("paddle.normal", "paddle.randn"))]
    pub fn normal<T: Float>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        mean: f32,
        std: f32,
    ) -> Result<()> {
        self.fill(Request::Normal { mean, std }, AnyView::new(out))
    }

    /// `exponential_`, for `f32` or `f64`: `-ln(u) / rate` for a uniform `u`, from 0 up.
    ///
    /// # Errors
    /// Unless `rate` is finite and above 0.
    #[doc(alias = "exponential_")]
    pub fn exponential<T: Float<Real = T>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        rate: f32,
    ) -> Result<()> {
        self.fill(Request::Exponential { rate }, AnyView::new(out))
    }

    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// # Errors
    /// As the operator's typed method, and if the operator has no form for the output's type.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.state.fill(&mut self.workspace, request, out)
    }

    beside_fill!(Request, workspace);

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
    pub fn distribution_and_transform<T: Transform<Value: Storable>>(
        &mut self,
        out: &mut (impl Memory<T::Value> + ?Sized),
        distribution: T,
    ) -> Result<()> {
        let mut call = self.workspace.call();
        let Target { out, start, total } = call.target(AnyView::new(out))?;
        let out = out.span();
        call.run_on_cpu(&self.state.plan(distribution, out, start, total))?;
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

    fn fill(&mut self, workspace: &mut Workspace, request: Request, out: AnyView) -> Result<()> {
        let mut call = workspace.call();
        request.check()?;
        call.device().refuse_capture()?;
        let Target { out, start, total } = call.target(out)?;
        macro_rules! run {
            ($types:tt, $transform:ident($($argument:ident),+)) => {
                with_dtype!(request.name(), out.dtype, $types, |E| {
                    let transform = $transform::<<E as Float>::Real, E>($($argument),+);
                    call.run(&self.plan(transform, out.span(), start, total))
                })
            };
        }
        match request {
            Request::Uniform { low, high } => run!([f32, f64], uniform(low, high)),
            Request::Normal { mean, std } => run!([f16, f32, f64], normal(mean, std)),
            Request::Exponential { rate } => run!([f32, f64], exponential(rate)),
        }?;
        self.advance(total);
        Ok(())
    }
}
