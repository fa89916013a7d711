//! Sampling from tensors of parameters: element `i` starts afresh in Philox subsequence `i`.

use core::marker::PhantomData;

use super::key::KeySource;
use crate::device::State;
use crate::engine::Philox;
use crate::math::Real;
use crate::plan::any_span::FloatSpan;
use crate::plan::each::stride_over;
use crate::plan::walk::{Walk, Walked};
use crate::plan::{Elementwise, Footprint, Held};
use crate::sampler;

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
}

impl<S> Footprint for Sample<S> {
    fn fits(&self, memory: &Held) -> bool {
        let serves = |span: &FloatSpan| memory.reads(span.bytes()) && span.len == self.out.len;
        self.key.fits(memory)
            && memory.writes(self.out.bytes())
            && self.parameters.iter().all(serves)
    }
}

/// Reads an element's parameters, draws, and stores.
pub trait Sampler: Copy + Send + Sync {
    /// Its distribution, if a CPU can take its rounds in vectors.
    const IN_ROUNDS: Option<Distribution> = None;

    /// # Safety
    /// As [`Elementwise::item`].
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64);
}

#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    Gamma { cuda_11: bool },
    Poisson,
}

/// A plan of one parameter without its sampler's type, for a CPU to take in rounds.
#[derive(Clone, Copy, Debug)]
pub struct InRounds<'a> {
    pub distribution: Distribution,
    pub plan: Sample<()>,
    /// Without one, an element's number is its index and its place. Indices fit in 32 bits.
    pub walk: Option<&'a Walk>,
}

impl<S: Sampler> Elementwise for Sample<S> {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn in_rounds(&self) -> Option<InRounds<'_>> {
        Some(InRounds {
            distribution: S::IN_ROUNDS.filter(|_| self.out.len <= u32::MAX.into())?,
            plan: Sample::of_one(self.key, self.parameters[0], self.out),
            walk: None,
        })
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe { S::sample(self, &mut self.start_of(index), index) }
    }

    /// Reads the key first, so that the items share Philox's round keys.
    #[inline(always)]
    unsafe fn items_from(&self, first: u64, step: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let key = KeySource::by_value(self.key.get());
            stride_over(&Self { key, ..*self }, first, step);
        }
    }
}

impl<S> Sample<S> {
    /// # Safety
    /// The plan's memory is live.
    #[inline(always)]
    unsafe fn start_of(&self, index: u64) -> State<Philox> {
        // SAFETY: the caller's promise.
        let key = unsafe { self.key.get() };
        // Offsets are whole blocks. Saying so fixes the first words' places at compile time.
        State::philox(key.seed, index, key.offset & !3)
    }
}

/// The walk is over the output and the parameters. The sampler must not depend on an element's index.
impl<S> Footprint for Walked<Sample<S>> {
    fn fits(&self, memory: &Held) -> bool {
        let (out, [first, second]) = (self.plan.out, self.plan.parameters);
        self.plan.key.fits(memory)
            && memory.writes(out.bytes())
            && memory.reads(first.bytes())
            && memory.reads(second.bytes())
            && self.walk.is_within(&[out.len, first.len, second.len])
    }
}

impl<S: Sampler> Elementwise for Walked<Sample<S>> {
    const GRAIN: u64 = Sample::<S>::GRAIN;

    #[inline(always)]
    fn in_rounds(&self) -> Option<InRounds<'_>> {
        Some(InRounds {
            walk: Some(&self.walk),
            ..self.plan.in_rounds()?
        })
    }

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
        // SAFETY: the caller's promise; no two elements share a place in the output.
        unsafe { S::sample(&alone, &mut plan.start_of(spot.index), 0) }
    }
}

/// [`sampler::scaled_gamma`] of a shape and a scale.
#[derive(Clone, Copy, Debug)]
pub struct ScaledGamma;

impl Sampler for ScaledGamma {
    #[inline(always)]
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64) {
        let [shape, scale] = plan.parameters;
        // SAFETY: the caller's promise.
        unsafe {
            plan.out.write(
                index,
                sampler::scaled_gamma(rng, shape.read(index), scale.read(index)),
            )
        }
    }
}

/// [`sampler::standard_gamma`] in the working type `R`.
#[derive(Clone, Copy, Debug)]
pub struct StandardGamma<R, const CUDA_11: bool = false>(PhantomData<R>);

impl<R: Real, const CUDA_11: bool> Sampler for StandardGamma<R, CUDA_11> {
    const IN_ROUNDS: Option<Distribution> = Some(Distribution::Gamma { cuda_11: CUDA_11 });

    #[inline(always)]
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let shape = plan.parameters[0].read::<R>(index);
            let gamma = sampler::standard_gamma::<R, CUDA_11>(rng, shape, plan.out.float);
            plan.out.write(index, gamma);
        }
    }
}

/// [`sampler::beta`].
#[derive(Clone, Copy, Debug)]
pub struct Beta;

impl Sampler for Beta {
    #[inline(always)]
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64) {
        let [alpha, beta] = plan.parameters;
        // SAFETY: the caller's promise.
        unsafe {
            plan.out.write(
                index,
                sampler::beta(rng, alpha.read(index), beta.read(index)),
            )
        }
    }
}

/// [`sampler::torch_poisson`].
#[derive(Clone, Copy, Debug)]
pub struct Poisson;

impl Sampler for Poisson {
    const IN_ROUNDS: Option<Distribution> = Some(Distribution::Poisson);

    #[inline(always)]
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let rate = plan.parameters[0].read(index);
            plan.out
                .write_whole(index, sampler::torch_poisson(rng, rate))
        }
    }
}

/// [`sampler::megengine_poisson`].
#[derive(Clone, Copy, Debug)]
pub struct MegEnginePoisson;

impl Sampler for MegEnginePoisson {
    #[inline(always)]
    unsafe fn sample(plan: &Sample<Self>, rng: &mut State<Philox>, index: u64) {
        let out = plan.out;
        // SAFETY: the caller's promise.
        unsafe {
            let rate = plan.parameters[0].read(index);
            let count = sampler::megengine_poisson(rng, rate, index, out.len, out.float);
            out.write_whole(index, count)
        }
    }
}
