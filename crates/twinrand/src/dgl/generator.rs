//! DGL's own generators.

use std::marker::PhantomData;

use super::arguments::Choice;
use super::engine::Stream;
use super::{Engine, Index, Replacement, Weight, serial};
use crate::backend::Device;
use crate::format::{Format, family};
use crate::{Backend, Memory, Result, curand};

/// The cuRAND generator that `SetSeed` sets up before DGL 1.1: XORWOW, with the seed sign-extended.
///
/// DGL's `Choice` never draws from it.
pub fn gpu_generator<B: Backend>(backend: B, seed: i32) -> curand::Generator<B> {
    curand::Generator::xorwow(backend, i64::from(seed).cast_unsigned())
}

/// Everything that decides a [`Generator`]'s next indices. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::DGL }>,
    stream: Stream,
}

/// One thread's `RandomEngine` in DGL, with its inputs and outputs in back end `B`'s memory.
///
/// The draws are serial and run on the host. On a GPU the indices are then copied over, and a weighted
/// call first waits to read its weights. [`ParallelGenerator`](super::ParallelGenerator) is the fast one.
///
/// # Errors
/// Besides what each method lists, a call fails if memory runs out, and on a GPU if its memory is on
/// another GPU, if the stream is being captured, or if the driver reports an error.
#[derive(Clone, Debug)]
pub struct Generator<B> {
    host: Host,
    backend: PhantomData<B>,
}

impl<B: Backend> Generator<B> {
    /// The engine of thread 0 after `SetSeed(seed)`. That is the one that Python's calls use.
    pub fn new(backend: B, engine: Engine, seed: i32) -> Self {
        Self::for_thread(backend, engine, seed, 0)
    }

    /// The engine of another thread after `SetSeed(seed)`. DGL numbers threads as they first draw.
    pub fn for_thread(backend: B, engine: Engine, seed: i32, thread: u32) -> Self {
        Self::of(backend, Stream::new(engine, seed, thread))
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(backend: B, state: &State) -> Result<Self> {
        state.stream.check()?;
        Ok(Self::of(backend, state.stream))
    }

    fn of(backend: B, stream: Stream) -> Self {
        Self {
            host: Host {
                device: backend.into(),
                stream,
            },
            backend: PhantomData,
        }
    }

    /// The current position.
    pub fn state(&self) -> State {
        State {
            format: Format,
            stream: self.host.stream,
        }
    }

    /// `SetSeed`: starts again from `seed`, on the same thread.
    pub fn set_seed(&mut self, seed: i32) {
        let stream = &mut self.host.stream;
        *stream = Stream::new(stream.engine, seed, stream.thread);
    }

    /// `UniformChoice`: fills `out` with equally likely indices below `population`.
    ///
    /// Without replacement, for 64 samples or more that are under a tenth of the population, DGL's
    /// order is a C++ hash set's. Here the same indices come in the order they were drawn.
    ///
    /// # Errors
    /// If the population is too large for `I`, or too small for the samples.
    pub fn choice<I: Index>(
        &mut self,
        out: &mut (impl Memory<B, I> + ?Sized),
        population: u64,
        replacement: Replacement,
    ) -> Result<()> {
        let choice = Choice::uniform(&self.host.device, out, population, replacement)?;
        // SAFETY: `out` is on this device, and borrowed exclusively.
        unsafe { self.host.choose(choice) }
    }

    /// `Choice`: fills `out` with indices into `weights`, which need not sum to 1.
    ///
    /// If the positive weights run out without replacement, the remaining samples are DGL's: -1 with
    /// [`Engine::Pcg32`], and 0 with [`Engine::Minstd`].
    ///
    /// # Errors
    /// As [`choice`](Self::choice), and if a weight is negative or not finite, or their sum is 0 or
    /// overflows.
    pub fn weighted_choice<I: Index, W: Weight>(
        &mut self,
        out: &mut (impl Memory<B, I> + ?Sized),
        weights: &(impl Memory<B, W> + ?Sized),
        replacement: Replacement,
    ) -> Result<()> {
        let choice = Choice::weighted(&self.host.device, out, weights, replacement)?;
        // SAFETY: both are on this device and borrowed, `out` exclusively.
        unsafe { self.host.choose(choice) }
    }
}

/// The part of a generator that is not generic.
#[derive(Clone, Debug)]
struct Host {
    device: Device,
    stream: Stream,
}

impl Host {
    /// # Safety
    /// As [`Device::run`], for `out` and `weights`.
    unsafe fn choose(
        &mut self,
        Choice {
            out,
            population,
            weights,
            replacement,
        }: Choice,
    ) -> Result<()> {
        let (device, mut stream) = (&self.device, self.stream);
        // SAFETY: the caller's promise; each span is taken at its own width.
        unsafe {
            let indices = match weights {
                None => serial::uniform(&mut stream, out.len, population, replacement),
                Some(weights) if weights.wide => serial::weighted(
                    &mut stream,
                    out.len,
                    &device.read::<f64>(weights.span())?,
                    replacement,
                ),
                Some(weights) => serial::weighted(
                    &mut stream,
                    out.len,
                    &device.read::<f32>(weights.span())?,
                    replacement,
                ),
            }?;
            if out.wide {
                device.write(out.span(), &indices)?;
            } else {
                let narrow = serial::collect(out.len, |sample| indices[sample as usize] as i32)?;
                device.write(out.span(), &narrow)?;
            }
        }
        self.stream = stream;
        Ok(())
    }
}
