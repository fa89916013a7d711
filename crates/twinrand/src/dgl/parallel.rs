//! twinrand's own `choice`, in which no sample waits for another.

use std::num::NonZeroU32;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::dgl::{
    Draws, EitherWidth, LastSwaps, RaceTimes, SumTree, SwapResults, SwapTargets, TreePicks,
    UniformPicks, Winners,
};
use twinrand_core::plan::sort::{Order, Sort, Spread};

use super::arguments::{Choice, check_total};
use super::{Index, Replacement, Request, Weight};
use crate::error::{at_most, require, require_floats};
use crate::memory::{Call, Scratch, Workspace};
use crate::ops::sort;
use crate::ops::weights::live_rows;
use crate::state::{Format, family};
use crate::{AnyInput, AnyView, Device, Memory, Result};

const LONGEST_SORT: u64 = i32::MAX as u64;

/// Everything that decides a [`ParallelGenerator`]'s next indices. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct ParallelState {
    format: Format<{ family::DGL_PARALLEL }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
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
pub struct ParallelGenerator {
    workspace: Workspace,
    sampler: Sampler,
}

impl ParallelGenerator {
    /// A generator that has made no call yet.
    pub fn new(device: impl Into<Device>, seed: u64) -> Self {
        Self::at(device, Draws { seed, call: 0 })
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(device: impl Into<Device>, state: &ParallelState) -> Result<Self> {
        Ok(Self::at(
            device,
            Draws {
                seed: state.seed,
                call: state.calls,
            },
        ))
    }

    fn at(device: impl Into<Device>, draws: Draws) -> Self {
        let sampler = Sampler {
            draws,
            sort: Scratch::default(),
            table: Scratch::default(),
        };
        Self {
            workspace: Workspace::new(device.into()),
            sampler,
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

    /// Fills `out` with indices into `weights`, which need not sum to 1. An index of weight 0 is never
    /// chosen. On a GPU this waits for the weights to be checked.
    ///
    /// # Errors
    /// As [`choice`](Self::choice), and if a weight is negative or not finite, or their sum is 0 or
    /// overflows. Without replacement, also if fewer weights are positive than there are samples, or
    /// there are 2^31 weights or more.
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
        self.sampler.fill(&mut self.workspace.call(), request, out)
    }

    beside_fill!(Request, workspace);
}

/// The part of a generator that is not generic.
#[derive(Debug)]
struct Sampler {
    draws: Draws,
    sort: Scratch,
    /// The sums of the weights, or the last swaps.
    table: Scratch,
}

impl Sampler {
    fn skip(&mut self, calls: u64) {
        self.draws.call = self.draws.call.wrapping_add(calls);
    }

    fn fill<'a>(
        &mut self,
        call: &mut Call<'a>,
        request: Request<'a>,
        out: AnyView<'a>,
    ) -> Result<()> {
        let Choice {
            out,
            population,
            weights,
            replacement,
        } = Choice::new(call, request, out)?;
        let (draws, out) = (self.draws, out.into());
        match (weights, replacement) {
            (None, Replacement::With) => call.run(&Each(UniformPicks {
                draws,
                population,
                out,
            }))?,
            (None, Replacement::Without) => self.shuffle_front(call, out, population)?,
            (Some(weights), Replacement::With) => {
                let tree = self.checked_sums(call, weights)?;
                call.run(&Each(TreePicks { draws, tree, out }))?;
            }
            (Some(weights), Replacement::Without) => {
                self.checked_sums(call, weights)?;
                self.race(call, out, weights.into())?;
            }
        }
        self.skip(1);
        Ok(())
    }

    /// A plan that finds the least `keep` of `keys` keys.
    fn sort(
        &mut self,
        call: &mut Call,
        what: &'static str,
        [keys, keep]: [u64; 2],
        spread: Spread,
    ) -> Result<Sort> {
        let order = Order {
            rows: 1,
            columns: at_most(what, keys, LONGEST_SORT)? as u32,
            keep: keep as u32,
            bits: u64::BITS,
            spread,
            flip: 0,
        };
        sort::plan_in(call, &mut self.sort, order)
    }

    fn shuffle_front(&mut self, call: &mut Call, out: EitherWidth, population: u64) -> Result<()> {
        if out.len == 0 {
            return Ok(());
        }
        let what = "the number of samples without replacement";
        let sort = self.sort(call, what, [out.len; 2], Spread::Even)?;
        let swaps = LastSwaps {
            steps: sort.pairs,
            last: self.table.reserve(call, out.len)?,
        };
        call.run(&Each(SwapTargets {
            draws: self.draws,
            population,
            keys: sort.pairs.keys,
        }))?;
        call.run(&sort)?;
        call.clear(swaps.last)?;
        call.run(&Each(swaps))?;
        // SAFETY: all of it is held by the call and has one length. The sort has just left each step once
        // among its indices, and `last` names only steps.
        unsafe { call.device().run(&Each(SwapResults { swaps, out })) }
    }

    /// Sums the weights, and waits to see that they are sound.
    fn checked_sums(&mut self, call: &mut Call, weights: AnySpan) -> Result<SumTree> {
        let mut tree = SumTree::over(weights.into());
        tree.sums = self.table.reserve(call, tree.sums_above(0))?;
        tree.levels().try_for_each(|level| call.run(&Each(level)))?;
        let total = call.download(tree.sums.part(0, 1))?[0];
        // Any unsound weight spoils the total, so only then are they looked at one by one.
        if !total.is_finite() {
            let (weights, piece) = (require_floats("the weights", weights)?, NonZeroU32::MAX);
            for first in (0..weights.len).step_by(piece.get() as usize) {
                live_rows(call, weights.part(first, piece.get().into()), first, piece).map(drop)?;
            }
        }
        check_total(total)?;
        Ok(tree)
    }

    fn race(&mut self, call: &mut Call, out: EitherWidth, weights: EitherWidth) -> Result<()> {
        if out.len == 0 {
            return Ok(());
        }
        let what = "the number of weights without replacement";
        let sort = self.sort(call, what, [weights.len, out.len], Spread::Logarithms)?;
        let (draws, keys) = (self.draws, sort.pairs.keys);
        call.run(&Each(RaceTimes {
            draws,
            weights,
            keys,
        }))?;
        call.run(&sort)?;
        require(
            call.download(keys.part(out.len - 1, 1))?[0] != RaceTimes::NEVER,
            "the number of samples without replacement",
            "at most the number of positive weights",
            out.len,
        )?;
        call.run(&Each(Winners {
            arrivals: sort.pairs.indices,
            out,
        }))
    }
}
