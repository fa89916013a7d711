//! The generator that users hold.

use twinrand_core::device::Sobol;
use twinrand_core::engine::SobolWord;

use super::algorithm::{Algorithm, Change};
use super::dialect::Dialect;
use super::poisson::PoissonTables;
use super::recipe::{Moments, Recipe};
use super::state::Saved;
use super::{Kind, Ordering, Request, State};
use crate::backend::cpu::DefaultFloatMode;
use crate::error::require_output_type;
use crate::memory::Workspace;
use crate::state::Format;
use crate::{AnyView, Cuda, DType, Device, Element, Error, Float, Memory, Result};

/// A `curandGenerator_t`.
///
/// Calls of any types and lengths go on from one another as cuRAND's do. `f16` and `bf16` outputs are
/// the `f32` values, rounded to nearest.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its output is on another GPU, if memory
/// runs out, or if the driver reports an error. A Sobol fill fails unless its length is a multiple of
/// the dimensions.
#[doc(alias = "curandGenerator_t")]
#[derive(Debug)]
pub struct Generator {
    stream: Box<dyn Algorithm>,
    poisson: PoissonTables,
    workspace: Workspace,
}

/// Whose rules a fill follows where they differ.
#[derive(Clone, Copy)]
enum Rules {
    Ours,
    /// A mean or deviation may be infinite or NaN, and any generator captured.
    Curands(Dialect),
}

impl Generator {
    /// `curandCreateGenerator`: seed 0, offset 0, the default ordering and one dimension.
    ///
    /// # Errors
    /// If `kind` has cuRAND's Sobol scramble, and libcurand cannot be loaded.
    #[doc(alias("curandCreateGenerator", "curandCreateGeneratorHost"))]
    pub fn new(device: impl Into<Device>, kind: Kind) -> Result<Self> {
        Self::from_saved(device, Saved::new(kind, 0))
    }

    /// Philox4x32-10.
    pub fn philox(device: impl Into<Device>, seed: u64) -> Self {
        Self::seeded(device, Kind::Philox, seed)
    }

    /// XORWOW, cuRAND's default generator.
    pub fn xorwow(device: impl Into<Device>, seed: u64) -> Self {
        Self::seeded(device, Kind::Xorwow, seed)
    }

    /// MRG32k3a.
    pub fn mrg32k3a(device: impl Into<Device>, seed: u64) -> Self {
        Self::seeded(device, Kind::Mrg32k3a, seed)
    }

    /// MTGP32, the Mersenne Twister for graphics processors.
    pub fn mtgp32(device: impl Into<Device>, seed: u64) -> Self {
        Self::seeded(device, Kind::Mtgp32, seed)
    }

    /// MT19937. As in cuRAND, only the low 32 bits of the seed count.
    pub fn mt19937(device: impl Into<Device>, seed: u64) -> Self {
        Self::seeded(device, Kind::Mt19937, seed)
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file, and as [`new`](Self::new).
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        Self::from_saved(device, state.generator.clone())
    }

    fn seeded(device: impl Into<Device>, kind: Kind, seed: u64) -> Self {
        Self::from_saved(device, Saved::new(kind, seed)).expect("a new state is sound")
    }

    pub(super) fn from_saved(device: impl Into<Device>, saved: Saved) -> Result<Self> {
        Ok(Self {
            stream: saved.resume()?,
            poisson: PoissonTables::default(),
            workspace: Workspace::new(device.into()),
        })
    }

    /// Which of cuRAND's generators this is.
    pub fn kind(&self) -> Kind {
        self.stream.kind()
    }

    /// The current position.
    ///
    /// # Errors
    /// Only after [`make_capturable`](Self::make_capturable), when it is read from the GPU.
    pub fn state(&self) -> Result<State> {
        Ok(State {
            format: Format,
            generator: self.stream.save(&self.workspace)?,
        })
    }

    /// `curandGenerate` for `u32`, and `curandGenerateLongLong` for `u64`.
    ///
    /// # Errors
    /// The 64-bit Sobol generators make only `u64`, and the others only `u32`.
    #[doc(alias("curandGenerate", "curandGenerateLongLong"))]
    pub fn bits<T: Element + Into<u64>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
    ) -> Result<()> {
        self.fill(Request::Bits, AnyView::new(out))
    }

    /// `curandGenerateUniform` and its `Double` form: values in (0, 1].
    ///
    /// A value is `(x + 1/2) / 2^n` for `n` random bits `x`, which can round to 1. MRG32k3a's is its output
    /// over its modulus.
    #[doc(alias("curandGenerateUniform", "curandGenerateUniformDouble"))]
    pub fn uniform<T: Float>(&mut self, out: &mut (impl Memory<T> + ?Sized)) -> Result<()> {
        self.fill(Request::Uniform, AnyView::new(out))
    }

    /// `curandGenerateNormal` and its `Double` form: `mean + std z`, for a standard normal `z`.
    ///
    /// Philox, XORWOW and MRG32k3a make `z` in pairs, as `√(-2 ln u)` times `sin 2πv` and `cos 2πv`: Box and
    /// Muller's transform (1958). The Twisters and Sobol invert the normal distribution function.
    ///
    /// cuRAND refuses an odd length on XORWOW and MRG32k3a. Here it is the front of the call with one
    /// value more.
    ///
    /// # Errors
    /// If a parameter is not finite.
    #[doc(alias("curandGenerateNormal", "curandGenerateNormalDouble"))]
    pub fn normal<T: Float>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        mean: T::Real,
        std: T::Real,
    ) -> Result<()> {
        let [mean, std] = [mean, std].map(DefaultFloatMode::widen);
        self.fill(Request::Normal { mean, std }, AnyView::new(out))
    }

    /// `curandGenerateLogNormal` and its `Double` form: `exp(mean + std z)`, from 0 up, for the `z` of
    /// [`normal`](Self::normal).
    ///
    /// # Errors
    /// If a parameter is not finite.
    #[doc(alias("curandGenerateLogNormal", "curandGenerateLogNormalDouble"))]
    pub fn log_normal<T: Float>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        mean: T::Real,
        std: T::Real,
    ) -> Result<()> {
        let [mean, std] = [mean, std].map(DefaultFloatMode::widen);
        self.fill(Request::LogNormal { mean, std }, AnyView::new(out))
    }

    /// `curandGeneratePoisson`: counts `k` from 0 up, with probability `e^-rate rate^k / k!`. A large rate
    /// takes a rounded normal instead; `docs/poisson.md` has each generator's method.
    ///
    /// A small rate needs a table, and the last eight are kept. To capture such a fill in a CUDA graph,
    /// use its rate once before the capture begins; a fill of no elements will do.
    ///
    /// # Errors
    /// Unless the rate is above 0 and at most 400,000.
    #[doc(alias = "curandGeneratePoisson")]
    pub fn poisson(&mut self, out: &mut (impl Memory<u32> + ?Sized), rate: f64) -> Result<()> {
        self.fill(Request::Poisson { rate }, AnyView::new(out))
    }

    /// Runs any call into memory of any type. The typed methods all come here.
    ///
    /// # Errors
    /// As the call's typed method, and if the call has no form for the output's type.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.serve(request, out, Rules::Ours)
    }

    beside_fill!(Request, workspace);

    /// The device API's state for each dimension of a Sobol generator, at its next point. This stands
    /// for `curandGetDirectionVectors`, `curandGetScrambleConstants` and `curand_init`.
    ///
    /// # Errors
    /// If the generator is not Sobol, or `W` is not its width.
    #[doc(alias("curandGetDirectionVectors32", "curandGetDirectionVectors64"))]
    #[doc(alias("curandGetScrambleConstants32", "curandGetScrambleConstants64"))]
    pub fn sobol_states<W: SobolWord>(&self) -> Result<Vec<Sobol<W>>> {
        match self.stream.save(&self.workspace)? {
            Saved::Sobol(state) => state.device_states(),
            _ => Err(Error::Unsupported {
                generator: self.kind().to_string(),
                what: "Sobol states",
            }),
        }
    }

    /// Sets the seed and rewinds, so that the same seed gives the same numbers again.
    ///
    /// # Errors
    /// If the generator has no seed.
    #[doc(alias = "curandSetPseudoRandomGeneratorSeed")]
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        self.change(Change::Restart(seed))
    }

    /// `curandSetPseudoRandomGeneratorSeed`, which does **not** rewind: a new seed goes on from the
    /// offset that earlier calls have reached, and the current seed changes nothing.
    ///
    /// The Mersenne Twisters do start again on a new seed: MT19937 at once, and MTGP32 when its current
    /// round of 49,152 values (16,384 in the legacy ordering) is spent.
    ///
    /// # Errors
    /// If the generator has no seed.
    #[doc(alias = "curandSetPseudoRandomGeneratorSeed")]
    pub fn set_seed_without_rewind(&mut self, seed: u64) -> Result<()> {
        self.change(Change::Seed(seed))
    }

    /// `curandSetGeneratorOffset`.
    ///
    /// For 32-bit uniforms this skips `offset` values. For wider types it does what cuRAND does, which
    /// is not the same; a [`Window`](crate::Window) skips values of any type. A Sobol generator's
    /// offset counts points.
    ///
    /// # Errors
    /// The Mersenne Twisters have no offset.
    #[doc(alias = "curandSetGeneratorOffset")]
    pub fn set_offset(&mut self, offset: u64) -> Result<()> {
        self.change(Change::Offset(offset))
    }

    /// `curandSetGeneratorOrdering`. Like cuRAND's seed setter, it does not rewind.
    ///
    /// # Errors
    /// If the generator does not have that ordering.
    #[doc(alias = "curandSetGeneratorOrdering")]
    pub fn set_ordering(&mut self, ordering: Ordering) -> Result<()> {
        self.change(Change::Ordering(ordering))
    }

    /// `curandSetQuasiRandomGeneratorDimensions`. The offset stays.
    ///
    /// # Errors
    /// If the generator is not Sobol, or `dimensions` is outside 1 to 20,000.
    #[doc(alias = "curandSetQuasiRandomGeneratorDimensions")]
    pub fn set_dimensions(&mut self, dimensions: u32) -> Result<()> {
        self.change(Change::Dimensions(dimensions))
    }

    /// `curandGenerateSeeds`: sets the lanes up again from the seed and the stored offset. It is never
    /// needed, but in mid-stream it changes what follows, so a port must keep the call.
    #[doc(alias = "curandGenerateSeeds")]
    pub fn generate_seeds(&mut self) -> Result<()> {
        self.change(Change::Initialize)
    }

    pub(super) fn change(&mut self, change: Change) -> Result<()> {
        self.stream.change(&mut self.workspace.call(), change)
    }

    fn serve(&mut self, request: Request, out: AnyView, rules: Rules) -> Result<()> {
        let (stream, mut call) = (&mut self.stream, self.workspace.call());
        let target = call.target(out)?;
        let dtype = target.out.dtype;
        let moments = |mean, std| match rules {
            Rules::Ours => Moments::new(mean, std, dtype).finite(),
            Rules::Curands(_) => Ok(Moments::new(mean, std, dtype)),
        };
        let recipe = match request {
            Request::Bits => Recipe::Bits,
            Request::Uniform => Recipe::Uniform,
            Request::Normal { mean, std } => Recipe::Normal(moments(mean, std)?),
            Request::LogNormal { mean, std } => Recipe::LogNormal(moments(mean, std)?),
            Request::Poisson { rate } => {
                require_output_type("poisson", dtype, &[DType::U32])?;
                let (kind, keep_all) = (stream.kind(), stream.is_capturable());
                self.poisson.recipe(&mut call, kind, rate, keep_all)?
            }
        };
        let recipe = match rules {
            Rules::Ours if stream.is_capturable() => recipe,
            Rules::Ours => call.device().refuse_capture().map(|()| recipe)?,
            Rules::Curands(dialect) => {
                stream.follow(dialect);
                dialect.recipe(recipe, stream.kind(), dtype)
            }
        };
        stream.fill(&mut call, recipe, target)
    }

    /// Moves a Philox generator's position into GPU memory, so that its fills can be captured in a CUDA
    /// graph and each replay gives the next numbers. Call it before the capture begins.
    ///
    /// From then on, setters and [`state`](Self::state) wait for the stream, and reach graphs that were
    /// captured earlier. The generator must outlive their replays.
    ///
    /// # Errors
    /// If the generator is not Philox.
    pub fn make_capturable(&mut self) -> Result<()> {
        self.workspace.device().refuse_capture()?;
        self.stream.make_capturable(&mut self.workspace.call())
    }
}

/// For the stand-in for libcurand.
impl Generator {
    /// # Safety
    /// As [`Workspace::jump_to`].
    pub(crate) unsafe fn jump_to(&mut self, gpu: &Cuda) -> &mut Self {
        // SAFETY: the stream that the caller vouches for is passed on unchanged.
        unsafe { self.workspace.jump_to(gpu.clone().into()) };
        self
    }

    /// A fill that is being captured must come straight after [`prepare_for_graph`](Self::prepare_for_graph).
    pub(crate) fn fill_as_curand(
        &mut self,
        dialect: Dialect,
        request: Request,
        out: AnyView,
    ) -> Result<()> {
        self.serve(request, out, Rules::Curands(dialect))
    }

    pub(crate) fn set_up(&mut self) -> Result<()> {
        self.stream.set_up(&mut self.workspace.call())
    }

    /// Does, outside the graph, all of the next fill that must not be replayed.
    pub(crate) fn prepare_for_graph(&mut self, request: Request) -> Result<()> {
        let (stream, call) = (&mut self.stream, &mut self.workspace.call());
        if let Request::Poisson { rate } = request {
            self.poisson.keep(call, stream.kind(), rate)?;
        }
        stream.prepare_for_graph(call)
    }
}
