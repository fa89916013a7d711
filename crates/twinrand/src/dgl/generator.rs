//! DGL's own generators.

use super::arguments::Choice;
use super::engine::ThreadEngine;
use super::{Engine, Index, Replacement, Request, Weight, serial};
use crate::memory::Workspace;
use crate::state::{Format, family};
use crate::{AnyInput, AnyView, DType, Device, Memory, Result, curand};

/// The cuRAND generator that `SetSeed` sets up before DGL 1.1: XORWOW, with the seed sign-extended.
///
/// DGL's `Choice` never draws from it.
pub fn gpu_generator(device: impl Into<Device>, seed: i32) -> curand::Generator {
    curand::Generator::xorwow(device, i64::from(seed).cast_unsigned())
}

/// Everything that decides a [`Generator`]'s next indices. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::DGL }>,
    stream: ThreadEngine,
}

/// One thread's `RandomEngine` in DGL, with its inputs and outputs in a device's memory.
///
/// The draws are serial and run on the host. On a GPU the indices are then copied over, and a weighted
/// call first waits to read its weights. [`ParallelGenerator`](super::ParallelGenerator) is the fast one.
///
/// # Errors
/// Besides what each method lists, a call fails if memory runs out, and on a GPU if its memory is on
/// another GPU, if the stream is being captured, or if the driver reports an error.
#[derive(Clone, Debug)]
pub struct Generator {
    host: Host,
}

impl Generator {
    /// The engine of thread 0 after `SetSeed(seed)`. That is the one that Python's calls use.
    pub fn new(device: impl Into<Device>, engine: Engine, seed: i32) -> Self {
        Self::for_thread(device, engine, seed, 0)
    }

    /// The engine of another thread after `SetSeed(seed)`. DGL numbers threads as they first draw.
    pub fn for_thread(device: impl Into<Device>, engine: Engine, seed: i32, thread: u32) -> Self {
        Self::of(device, ThreadEngine::new(engine, seed, thread))
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        state.stream.check()?;
        Ok(Self::of(device, state.stream))
    }

    fn of(device: impl Into<Device>, stream: ThreadEngine) -> Self {
        Self {
            host: Host {
                workspace: Workspace::new(device.into()),
                stream,
            },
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
        *stream = ThreadEngine::new(stream.engine, seed, stream.thread);
    }

    /// `UniformChoice`: fills `out` with equally likely indices below `population`.
    ///
    /// # Errors
    /// If the population is too large for `I`, or too small for the samples.
    pub fn choice<I: Index>(
        &mut self,
        out: &mut (impl Memory<I> + ?Sized),
        population: u64,
        replacement: Replacement,
    ) -> Result<()> {
        let replace = replacement;
        self.fill(
            Request::Choice {
                population,
                replace,
            },
            AnyView::new(out),
        )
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
        out: &mut (impl Memory<I> + ?Sized),
        weights: &(impl Memory<W> + ?Sized),
        replacement: Replacement,
    ) -> Result<()> {
        let (weights, replace) = (AnyInput::new(weights), replacement);
        self.fill(
            Request::WeightedChoice { weights, replace },
            AnyView::new(out),
        )
    }

    /// Makes either choice, into memory of either type. The typed methods both come here.
    ///
    /// # Errors
    /// As the typed method, and if a tensor has a type that it does not take.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.host.fill(request, out)
    }

    beside_fill!(Request, host.workspace);
}

/// The part of a generator that is not generic.
#[derive(Debug)]
struct Host {
    workspace: Workspace,
    stream: ThreadEngine,
}

/// The workspace holds no memory between calls.
impl Clone for Host {
    fn clone(&self) -> Self {
        Self {
            workspace: Workspace::new(self.workspace.device().clone()),
            stream: self.stream,
        }
    }
}

impl Host {
    fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        let (mut call, mut stream) = (self.workspace.call(), self.stream);
        let Choice {
            out,
            population,
            weights,
            replacement,
        } = Choice::new(&mut call, request, out)?;
        let indices = match weights {
            None => serial::uniform(&mut stream, out.len, population, replacement),
            Some(weights) => with_dtype!("choice", weights.dtype, [f32, f64], |W| {
                serial::weighted(
                    &mut stream,
                    out.len,
                    &call.download::<W>(weights.span())?,
                    replacement,
                )
            }),
        }?;
        if out.dtype == DType::I64 {
            call.upload(out.span(), &indices)?;
        } else {
            let narrow = serial::collect(out.len, |sample| indices[sample as usize] as i32)?;
            call.upload(out.span(), &narrow)?;
        }
        self.stream = stream;
        Ok(())
    }
}
