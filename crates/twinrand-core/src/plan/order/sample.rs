//! Sampling from tensors of parameters: element `i` starts afresh in Philox subsequence `i`.

use core::marker::PhantomData;

use super::key::{Key, KeySource};
use crate::FloatType;
use crate::device::{Proposal, State};
use crate::engine::Philox;
use crate::math::Real;
use crate::plan::any_span::FloatSpan;
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held};
use crate::sampler::{self, FirstDraws, FirstRoundOfGamma, poisson_rounds};

/// The plan. All its spans have one type and length.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sample<S> {
    pub key: KeySource,
    /// A sampler with one parameter reads only the first.
    pub parameters: [FloatSpan; 2],
    pub out: FloatSpan,
    pub sampler: PhantomData<S>,
}

impl<S> Sample<S> {
    /// The plan of a sampler with one parameter.
    pub fn of_one(key: KeySource, parameter: FloatSpan, out: FloatSpan) -> Self {
        Self {
            key,
            parameters: [parameter; 2],
            out,
            sampler: PhantomData,
        }
    }

    /// The same plan if it is one of `f32`s, in a form that tells the compiler so.
    #[inline(always)]
    pub fn of_f32(mut self) -> Option<Self> {
        let [first, second] = &mut self.parameters;
        let floats = [&mut self.out.float, &mut first.float, &mut second.float];
        let is_f32 = floats.iter().all(|float| **float == FloatType::F32);
        for float in floats {
            *float = FloatType::F32;
        }
        is_f32.then_some(self)
    }
}

// SAFETY: the items are `out`'s elements, and both parameters are as long.
unsafe impl<S> Footprint for Sample<S> {
    fn fits(&self, memory: &Held) -> bool {
        let serves = |span: FloatSpan| memory.reads(span) && span.len == self.out.len;
        self.key.fits(memory) && memory.writes(self.out) && self.parameters.into_iter().all(serves)
    }
}

/// Draws an element from its parameters.
pub trait Sampler: Copy + Send + Sync {
    /// The working type. An `f64` holds every count exactly.
    type Real: Real;
    const GROUPS: usize;

    /// A number below [`GROUPS`](Self::GROUPS). Elements of one group take the same branches, so the threads of a
    /// warp, or the places of a vector, do them together. It never changes a value.
    fn group(parameters: [Self::Real; 2]) -> usize;

    fn sample(element: Element<Self::Real>) -> Self::Real;

    /// The same value, for the many elements that reject no proposal. The others need not get one.
    fn first_try(element: Element<Self::Real>) -> Option<Self::Real>;
}

/// What a value depends on.
#[derive(Clone, Copy)]
pub struct Element<R> {
    rng: State<Philox>,
    parameters: [R; 2],
    subsequence: u64,
    out: FloatSpan,
}

impl<R> Element<R> {
    #[inline(always)]
    pub fn new(key: Key, subsequence: u64, parameters: [R; 2], out: FloatSpan) -> Self {
        Self {
            // Offsets are whole blocks. Saying so fixes the first words' places at compile time.
            rng: State::philox(key.seed, subsequence, key.offset & !3),
            parameters,
            subsequence,
            out,
        }
    }
}

impl<S: Sampler> Sample<S> {
    /// # Safety
    /// The plan's memory is live, and both parameters have element `index`.
    #[inline(always)]
    pub unsafe fn parameters_at(&self, index: u64) -> [S::Real; 2] {
        let [first, second] = self.parameters;
        // SAFETY: the caller vouches for the index in both spans.
        unsafe { [first.read(index), second.read(index)] }
    }

    /// Element `index`, at the start of a subsequence of the plan's `key`.
    ///
    /// # Safety
    /// As [`parameters_at`](Self::parameters_at).
    #[inline(always)]
    pub unsafe fn element(&self, key: Key, subsequence: u64, index: u64) -> Element<S::Real> {
        // SAFETY: its condition is this function's.
        Element::new(
            key,
            subsequence,
            unsafe { self.parameters_at(index) },
            self.out,
        )
    }

    /// Makes element `index` from the start of a subsequence.
    ///
    /// # Safety
    /// The plan's memory is live, each span has this element, and nothing else uses the output's.
    #[inline(always)]
    unsafe fn sample(&self, subsequence: u64, index: u64) {
        // SAFETY: it touches the key, and element `index` of each span.
        unsafe {
            let element = self.element(self.key.get(), subsequence, index);
            self.out.write(index, S::sample(element));
        }
    }
}

impl<S: Sampler> Elementwise for Sample<S> {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: an index below the count is inside all three spans, and runs once.
        unsafe { self.sample(index, index) }
    }
}

/// A long plan on a GPU, where each thread block sorts a tile of the elements by group.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InGroups<S> {
    pub plan: Sample<S>,
    /// The elements in a tile: at most 2^16.
    pub tile: u32,
}

impl<S: Sampler> InGroups<S> {
    /// A list of places in the tile for each group, and one for the elements that a first try leaves.
    pub const LISTS: u32 = S::GROUPS as u32 + 1;

    /// Each list has a length of four bytes, and room for a whole tile's places of two.
    pub fn shared_bytes(&self) -> u32 {
        Self::LISTS * (4 + 2 * self.tile)
    }
}

/// The walk is over the output and the parameters. The sampler must not depend on the output's length.
// SAFETY: every place of the walk is inside its tensor.
unsafe impl<S> Footprint for Walked<Sample<S>> {
    fn fits(&self, memory: &Held) -> bool {
        let (out, [first, second]) = (self.plan.out, self.plan.parameters);
        self.plan.key.fits(memory)
            && memory.writes(out)
            && memory.reads(first)
            && memory.reads(second)
            && self.walk.is_within(&[out.len, first.len, second.len])
    }
}

impl<S: Sampler> Elementwise for Walked<Sample<S>> {
    const GRAIN: u64 = Sample::<S>::GRAIN;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.walk.len
    }

    #[inline(always)]
    unsafe fn item(&self, element: u64) {
        let (plan, spot) = (&self.plan, self.walk.at(element));
        let ([first, second], [out, in_first, in_second]) = (plan.parameters, spot.places);
        let alone = Sample {
            parameters: [first.part(in_first, 1), second.part(in_second, 1)],
            out: plan.out.part(out, 1),
            ..*plan
        };
        // SAFETY: the footprint found each place inside its span, and no two elements share one in the output.
        unsafe { alone.sample(spot.index, 0) }
    }
}

/// Takes a gamma's first `round`.
#[inline(always)]
fn try_gamma<R: Real>(
    mut element: Element<R>,
    round: impl Fn([R; 2], FirstDraws) -> (R, bool),
) -> Option<R> {
    let (rng, parameters) = (&mut element.rng, element.parameters);
    // Each side is a copy of the code, in which the compiler knows where in Philox's block the words are.
    let (sample, is_result) = if parameters[0] < R::ONE {
        round(parameters, FirstDraws::new(rng, true))
    } else {
        round(parameters, FirstDraws::new(rng, false))
    };
    is_result.then_some(sample)
}

/// [`sampler::scaled_gamma`] of a shape and a scale.
#[derive(Clone, Copy, Debug)]
pub struct ScaledGamma;

impl Sampler for ScaledGamma {
    type Real = f32;
    const GROUPS: usize = 2;

    #[inline(always)]
    fn group([shape, _]: [f32; 2]) -> usize {
        usize::from(shape < 1.0)
    }

    #[inline(always)]
    fn sample(mut element: Element<f32>) -> f32 {
        let [shape, scale] = element.parameters;
        sampler::scaled_gamma(&mut element.rng, shape, scale)
    }

    #[inline(always)]
    fn first_try(element: Element<f32>) -> Option<f32> {
        try_gamma(
            element,
            #[inline(always)]
            |[shape, scale], draws| sampler::first_round_of_scaled_gamma(shape, scale, draws),
        )
    }
}

/// [`sampler::standard_gamma`] in the working type `R`.
#[derive(Clone, Copy, Debug)]
pub struct StandardGamma<R, const CUDA_11: bool = false>(PhantomData<R>);

impl<R: Real, const CUDA_11: bool> Sampler for StandardGamma<R, CUDA_11> {
    type Real = R;
    const GROUPS: usize = 2;

    #[inline(always)]
    fn group([shape, _]: [R; 2]) -> usize {
        usize::from(shape < R::ONE)
    }

    #[inline(always)]
    fn sample(mut element: Element<R>) -> R {
        let (shape, float) = (element.parameters[0], element.out.float);
        sampler::standard_gamma::<R, CUDA_11>(&mut element.rng, shape, float)
    }

    #[inline(always)]
    fn first_try(element: Element<R>) -> Option<R> {
        let round = FirstRoundOfGamma::<R, CUDA_11>::new(element.out.float);
        try_gamma(
            element,
            #[inline(always)]
            |[shape, _], draws| round.take(shape, draws),
        )
    }
}

/// [`sampler::beta`].
#[derive(Clone, Copy, Debug)]
pub struct Beta;

impl Sampler for Beta {
    type Real = f32;
    const GROUPS: usize = 4;

    #[inline(always)]
    fn group([alpha, beta]: [f32; 2]) -> usize {
        2 * usize::from(alpha < 1.0) + usize::from(beta < 1.0)
    }

    #[inline(always)]
    fn sample(mut element: Element<f32>) -> f32 {
        let [alpha, beta] = element.parameters;
        sampler::beta(&mut element.rng, alpha, beta)
    }

    #[inline(always)]
    fn first_try(mut element: Element<f32>) -> Option<f32> {
        let [alpha, beta] = element.parameters;
        sampler::try_beta(&mut element.rng, alpha, beta)
    }
}

/// [`sampler::poisson`], as it is in PyTorch's kernel or in MegEngine's.
#[derive(Clone, Copy, Debug)]
pub struct Poisson<const MEGENGINE: bool = false>;

pub type MegEnginePoisson = Poisson<true>;

impl<const MEGENGINE: bool> Poisson<MEGENGINE> {
    /// How many elements of `out`, from the first on, have [`Proposal::Unfused`].
    #[inline(always)]
    pub fn unfused(out: FloatSpan) -> u64 {
        if MEGENGINE {
            sampler::megengine_unfused(out.len, out.float)
        } else {
            0
        }
    }

    #[inline(always)]
    fn proposal(out: FloatSpan, index: u64) -> Proposal {
        if index < Self::unfused(out) {
            Proposal::Unfused
        } else {
            Proposal::Fused
        }
    }
}

impl<const MEGENGINE: bool> Sampler for Poisson<MEGENGINE> {
    type Real = f64;
    const GROUPS: usize = poisson_rounds::NORMAL + 1;

    #[inline(always)]
    fn group([rate, _]: [f64; 2]) -> usize {
        poisson_rounds::group_of(rate)
    }

    #[inline(always)]
    fn sample(mut element: Element<f64>) -> f64 {
        let proposal = Self::proposal(element.out, element.subsequence);
        sampler::poisson(&mut element.rng, element.parameters[0], proposal).into()
    }

    #[inline(always)]
    fn first_try(mut element: Element<f64>) -> Option<f64> {
        let proposal = Self::proposal(element.out, element.subsequence);
        sampler::try_poisson(&mut element.rng, element.parameters[0], proposal).map(f64::from)
    }
}
