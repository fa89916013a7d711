//! twinrand's own `choice`, in which no sample waits for another.

use std::marker::PhantomData;

use twinrand_core::plan::Each;
use twinrand_core::plan::dgl::{
    Draws, EitherWidth, LastSwaps, RaceTimes, SumTree, SwapResults, SwapTargets, TreePicks,
    UniformPicks, Winners,
};
use twinrand_core::plan::sort::{Order, Sort};

use super::arguments::{Choice, check_total, check_weights};
use super::{Index, Replacement, Weight};
use crate::backend::Device;
use crate::error::{at_most, require};
use crate::format::{Format, family};
use crate::memory::Scratch;
use crate::{Backend, Memory, Result, sort};

const LONGEST_SORT: u64 = i32::MAX as u64;

/// Everything that decides a [`ParallelGenerator`]'s next indices. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct ParallelState {
    format: Format<{ family::DGL_PARALLEL }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    calls: u64,
}

/// A counter-based `choice` with the arguments of DGL's, and the same bits on every back end.
///
/// A call's indices depend only on the seed, the number of earlier calls and its own arguments. They
/// are not DGL's. Fewer samples are the front of more, and `i32` and `i64` give the same indices.
///
/// The generator keeps its working memory between calls.
///
/// # Errors
/// Besides what each method lists, a call fails if memory runs out, and on a GPU if its memory is on
/// another GPU, if the stream is being captured, or if the driver reports an error.
#[derive(Debug)]
pub struct ParallelGenerator<B> {
    sampler: Sampler,
    backend: PhantomData<B>,
}

impl<B: Backend> ParallelGenerator<B> {
    /// A generator that has made no call yet.
    pub fn new(backend: B, seed: u64) -> Self {
        Self::at(backend, Draws { seed, call: 0 })
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(backend: B, state: &ParallelState) -> Result<Self> {
        Ok(Self::at(
            backend,
            Draws {
                seed: state.seed,
                call: state.calls,
            },
        ))
    }

    fn at(backend: B, draws: Draws) -> Self {
        let sampler = Sampler {
            device: backend.into(),
            draws,
            sort: Scratch::default(),
            table: Scratch::default(),
        };
        Self {
            sampler,
            backend: PhantomData,
        }
    }

    /// The current position.
    pub fn state(&self) -> ParallelState {
        let Draws { seed, call } = self.sampler.draws;
        ParallelState {
            format: Format,
            seed,
            calls: call,
        }
    }

    /// Starts again from `seed`.
    pub fn set_seed(&mut self, seed: u64) {
        self.sampler.draws = Draws { seed, call: 0 };
    }

    /// Moves on as `calls` calls would. The count wraps at 2^64.
    pub fn skip(&mut self, calls: u64) {
        self.sampler.skip(calls);
    }

    /// Fills `out` with equally likely indices below `population`. Time and memory follow the number
    /// of samples, however large the population is.
    ///
    /// # Errors
    /// If the population is too large for `I`, or too small for the samples, or if there are 2^31
    /// samples or more without replacement.
    pub fn choice<I: Index>(
        &mut self,
        out: &mut (impl Memory<B, I> + ?Sized),
        population: u64,
        replacement: Replacement,
    ) -> Result<()> {
        let choice = Choice::uniform(&self.sampler.device, out, population, replacement)?;
        // SAFETY: `out` is on this device, and borrowed exclusively.
        unsafe { self.sampler.choose(choice) }
    }

    /// Fills `out` with indices into `weights`, which need not sum to 1. An index of weight 0 is never
    /// chosen. On a GPU this waits for the weights to be checked.
    ///
    /// # Errors
    /// As [`choice`](Self::choice), and if a weight is negative or not finite, or their sum is 0 or
    /// overflows. Without replacement, also if fewer weights are positive than there are samples, or
    /// there are 2^31 weights or more.
    pub fn weighted_choice<I: Index, W: Weight>(
        &mut self,
        out: &mut (impl Memory<B, I> + ?Sized),
        weights: &(impl Memory<B, W> + ?Sized),
        replacement: Replacement,
    ) -> Result<()> {
        let choice = Choice::weighted(&self.sampler.device, out, weights, replacement)?;
        // SAFETY: both are on this device and borrowed, `out` exclusively.
        unsafe { self.sampler.choose(choice) }
    }
}

/// The part of a generator that is not generic. Its unsafe methods need what [`Device::run`] needs,
/// for `out` and `weights`.
#[derive(Debug)]
struct Sampler {
    device: Device,
    draws: Draws,
    sort: Scratch,
    /// The sums of the weights, or the last swaps.
    table: Scratch,
}

impl Sampler {
    fn skip(&mut self, calls: u64) {
        self.draws.call = self.draws.call.wrapping_add(calls);
    }

    unsafe fn choose(
        &mut self,
        Choice {
            out,
            population,
            weights,
            replacement,
        }: Choice,
    ) -> Result<()> {
        let draws = self.draws;
        // SAFETY: the caller's promise, and a `Choice` has sound sizes.
        unsafe {
            match (weights, replacement) {
                (None, Replacement::With) => self.device.run(&Each(UniformPicks {
                    draws,
                    population,
                    out,
                }))?,
                (None, Replacement::Without) => self.shuffle_front(out, population)?,
                (Some(weights), Replacement::With) => {
                    let tree = self.checked_sums(weights)?;
                    self.device.run(&Each(TreePicks { draws, tree, out }))?;
                }
                (Some(weights), Replacement::Without) => {
                    self.checked_sums(weights)?;
                    self.race(out, weights)?;
                }
            }
        }
        self.skip(1);
        Ok(())
    }

    /// A plan that finds the least `keep` of `keys` keys.
    fn sort(&mut self, what: &'static str, keys: u64, keep: u64) -> Result<Sort> {
        let order = Order {
            rows: 1,
            columns: at_most(what, keys, LONGEST_SORT)? as u32,
            keep: keep as u32,
            bits: u64::BITS,
            flip: 0,
        };
        sort::plan_in(&self.device, &mut self.sort, order)
    }

    unsafe fn shuffle_front(&mut self, out: EitherWidth, population: u64) -> Result<()> {
        if out.len == 0 {
            return Ok(());
        }
        let sort = self.sort(
            "the number of samples without replacement",
            out.len,
            out.len,
        )?;
        let (device, draws, steps) = (&self.device, self.draws, sort.pairs);
        let swaps = LastSwaps {
            steps,
            last: self.table.reserve(device, out.len)?,
        };
        // SAFETY: the caller's promise; the rest is this generator's own memory.
        unsafe {
            device.run(&Each(SwapTargets {
                draws,
                population,
                keys: steps.keys,
            }))?;
            device.run(&sort)?;
            device.clear(swaps.last)?;
            device.run(&Each(swaps))?;
            device.run(&Each(SwapResults { swaps, out }))
        }
    }

    /// Sums the weights, and waits to see that they are sound.
    unsafe fn checked_sums(&mut self, weights: EitherWidth) -> Result<SumTree> {
        let (device, mut tree) = (&self.device, SumTree::over(weights));
        tree.sums = self.table.reserve(device, tree.sums_above(0))?;
        // SAFETY: the caller's promise; the sums are this generator's own memory.
        unsafe {
            tree.levels()
                .try_for_each(|level| device.run(&Each(level)))?;
            let total = device.read(tree.sums.part(0, 1))?[0];
            match (total.is_finite(), weights.wide) {
                (true, _) => {}
                (false, true) => check_weights(&device.read::<f64>(weights.span())?)?,
                (false, false) => check_weights(&device.read::<f32>(weights.span())?)?,
            }
            check_total(total)?;
        }
        Ok(tree)
    }

    unsafe fn race(&mut self, out: EitherWidth, weights: EitherWidth) -> Result<()> {
        if out.len == 0 {
            return Ok(());
        }
        let sort = self.sort(
            "the number of weights without replacement",
            weights.len,
            out.len,
        )?;
        let (device, draws, keys) = (&self.device, self.draws, sort.pairs.keys);
        // SAFETY: the caller's promise; the rest is this generator's own memory.
        unsafe {
            device.run(&Each(RaceTimes {
                draws,
                weights,
                keys,
            }))?;
            device.run(&sort)?;
            require(
                device.read(keys.part(out.len - 1, 1))?[0] != RaceTimes::NEVER,
                "the number of samples without replacement",
                "at most the number of positive weights",
                out.len,
            )?;
            device.run(&Each(Winners {
                arrivals: sort.pairs.indices,
                out,
            }))
        }
    }
}
