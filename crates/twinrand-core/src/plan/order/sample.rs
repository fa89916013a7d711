//! Sampling from tensors of parameters: element `i` starts afresh in Philox subsequence `i`.

use core::marker::PhantomData;

use super::key::KeySource;
use crate::device::State;
use crate::engine::Philox;
use crate::math::Real;
use crate::plan::any_span::FloatSpan;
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
    /// Its distribution, if a CPU can take its rounds in vectors.
    const IN_ROUNDS: Option<Distribution> = None;

    /// The value of element `index` of `out`.
    fn sample(
        rng: &mut State<Philox>,
        parameters: [Self::Real; 2],
        out: FloatSpan,
        index: u64,
    ) -> Self::Real;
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
        // SAFETY: an index below the count is inside all three spans, and runs once.
        unsafe { self.sample(index, index) }
    }

    /// Reads the key first, so that the items share Philox's round keys.
    #[inline(always)]
    unsafe fn items_from(&self, mut index: u64, step: u64) {
        // SAFETY: a resident key is part of the plan's memory, and each index is one that the caller named.
        unsafe {
            let key = KeySource::by_value(self.key.get());
            while index < self.out.len {
                Self { key, ..*self }.sample(index, index);
                index += step;
            }
        }
    }
}

impl<S: Sampler> Sample<S> {
    /// Makes element `index` from the start of a subsequence.
    ///
    /// # Safety
    /// The plan's memory is live, each span has this element, and nothing else uses the output's.
    #[inline(always)]
    unsafe fn sample(&self, subsequence: u64, index: u64) {
        let [first, second] = self.parameters;
        // SAFETY: it touches the key, and element `index` of each span.
        unsafe {
            let key = self.key.get();
            // Offsets are whole blocks. Saying so fixes the first words' places at compile time.
            let mut rng = State::philox(key.seed, subsequence, key.offset & !3);
            let parameters = [first.read(index), second.read(index)];
            self.out
                .write(index, S::sample(&mut rng, parameters, self.out, index));
        }
    }
}

/// The walk is over the output and the parameters. The sampler must not depend on an element's index.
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
        // SAFETY: the footprint found each place inside its span, and no two elements share one in the output.
        unsafe { alone.sample(spot.index, 0) }
    }
}

/// [`sampler::scaled_gamma`] of a shape and a scale.
#[derive(Clone, Copy, Debug)]
pub struct ScaledGamma;

impl Sampler for ScaledGamma {
    type Real = f32;

    #[inline(always)]
    fn sample(rng: &mut State<Philox>, [shape, scale]: [f32; 2], _: FloatSpan, _: u64) -> f32 {
        sampler::scaled_gamma(rng, shape, scale)
    }
}

/// [`sampler::standard_gamma`] in the working type `R`.
#[derive(Clone, Copy, Debug)]
pub struct StandardGamma<R, const CUDA_11: bool = false>(PhantomData<R>);

impl<R: Real, const CUDA_11: bool> Sampler for StandardGamma<R, CUDA_11> {
    type Real = R;
    const IN_ROUNDS: Option<Distribution> = Some(Distribution::Gamma { cuda_11: CUDA_11 });

    #[inline(always)]
    fn sample(rng: &mut State<Philox>, [shape, _]: [R; 2], out: FloatSpan, _: u64) -> R {
        sampler::standard_gamma::<R, CUDA_11>(rng, shape, out.float)
    }
}

/// [`sampler::beta`].
#[derive(Clone, Copy, Debug)]
pub struct Beta;

impl Sampler for Beta {
    type Real = f32;

    #[inline(always)]
    fn sample(rng: &mut State<Philox>, [alpha, beta]: [f32; 2], _: FloatSpan, _: u64) -> f32 {
        sampler::beta(rng, alpha, beta)
    }
}

/// [`sampler::torch_poisson`].
#[derive(Clone, Copy, Debug)]
pub struct Poisson;

impl Sampler for Poisson {
    type Real = f64;
    const IN_ROUNDS: Option<Distribution> = Some(Distribution::Poisson);

    #[inline(always)]
    fn sample(rng: &mut State<Philox>, [rate, _]: [f64; 2], _: FloatSpan, _: u64) -> f64 {
        sampler::torch_poisson(rng, rate).into()
    }
}

/// [`sampler::megengine_poisson`].
#[derive(Clone, Copy, Debug)]
pub struct MegEnginePoisson;

impl Sampler for MegEnginePoisson {
    type Real = f64;

    #[inline(always)]
    fn sample(rng: &mut State<Philox>, [rate, _]: [f64; 2], out: FloatSpan, index: u64) -> f64 {
        sampler::megengine_poisson(rng, rate, index, out.len, out.float).into()
    }
}
