//! The rules of cuRAND's MTGP32 and MT19937 host generators.

use twinrand_core::plan::Span;
use twinrand_core::plan::curand::draws::{mt19937_draws, one_word_draws};
use twinrand_core::plan::curand::twister::TwisterFill;
use twinrand_core::transform::one_word::CoarsePoissonFromNormal;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::recipe::Recipe;
use super::settings::has_ordering;
use super::state::Saved;
use super::stream::{Change, Stream};
use super::twister_lanes::{Lanes, Mt19937, Mtgp32};
use super::{Kind, Ordering};
use crate::error::at_most;
use crate::memory::{Call, Runnable, Target, Workspace};
use crate::{Element, Error, Result};

/// The words that a stream may give, so that no count of them overflows.
const LONGEST_STREAM: u64 = 1 << 63;

/// What decides a stream of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
struct Origin {
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    seed: u64,
    ordering: Ordering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct TwisterState {
    origin: Origin,
    /// The words given out so far.
    #[cfg_attr(feature = "serde", serde(with = "crate::format::exact"))]
    position: u64,
    /// The stream that starts when the current round is spent.
    next: Option<Origin>,
}

impl TwisterState {
    pub fn new(seed: u64) -> Self {
        Self::at_start(Origin {
            seed,
            ordering: Ordering::Default,
        })
    }

    fn at_start(origin: Origin) -> Self {
        Self {
            origin,
            position: 0,
            next: None,
        }
    }

    /// Starts the next stream if it is due, and says how many words the current one still has.
    fn ready<L: Lanes>(&mut self) -> u64 {
        let Some(next) = self.next else {
            return u64::MAX;
        };
        let left = self
            .position
            .next_multiple_of(L::round_words(self.origin.ordering))
            - self.position;
        if left > 0 {
            return left;
        }
        *self = Self::at_start(next);
        u64::MAX
    }
}

/// The host's record is the truth. The lanes on the device are a cache of it, set up when needed.
#[derive(Debug)]
pub(super) struct TwisterStream<L> {
    state: TwisterState,
    lanes: L,
    /// The stream and the round that `lanes` stand at.
    cached: Option<(Origin, u64)>,
}

impl<L: Lanes> TwisterStream<L> {
    pub fn new(state: TwisterState) -> Result<Self> {
        let mut origins = state.next.iter().chain([&state.origin]);
        if !origins.all(|origin| has_ordering(L::KIND, origin.ordering)) {
            return Err(Error::DamagedState("the generator has no such ordering"));
        }
        if state.position > LONGEST_STREAM {
            return Err(Error::DamagedState(
                "its position is past the end of the stream",
            ));
        }
        Ok(Self {
            state,
            lanes: L::default(),
            cached: None,
        })
    }

    fn run<T>(&mut self, call: &mut Call, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        TwisterFill<L::Lane, T>: Runnable,
    {
        let (mut state, mut done) = (self.state, 0);
        while done < target.total {
            let count = state.ready::<L>().min(target.total - done);
            let after = at_most(
                "the position in the stream",
                state.position + count,
                LONGEST_STREAM,
            )?;
            let (first, end) = (
                target.start.max(done),
                (target.start + target.out.len).min(done + count),
            );
            if first < end {
                let out = target.out.span().part(first - target.start, end - first);
                let (lanes, round, skip) =
                    self.lanes_for(call, state.origin, state.position + first - done, out.len)?;
                let advance = (skip + out.len - 1) / L::round_words(state.origin.ordering);
                call.run(&TwisterFill {
                    lanes,
                    skip,
                    advance,
                    out,
                    transform,
                })?;
                self.cached = Some((state.origin, round + advance));
            }
            (state.position, done) = (after, done + count);
        }
        self.state = state;
        Ok(())
    }

    /// Lanes from which `len` words at `position` can be made, their round, and the words between.
    fn lanes_for(
        &mut self,
        call: &mut Call,
        origin: Origin,
        position: u64,
        len: u64,
    ) -> Result<(Span<L::Lane>, u64, u64)> {
        let round_words = L::round_words(origin.ordering);
        let wanted = position / round_words;
        let cached = self
            .cached
            .take()
            .filter(|&(cached, round)| cached == origin && round <= wanted);
        let round = match cached {
            Some((_, round)) if wanted - round <= L::longest_walk(call.device()) => round,
            _ => self
                .lanes
                .set_up(call, origin.seed, origin.ordering, wanted)?,
        };
        let skip = position - round * round_words;
        Ok((self.lanes.serving(call, skip + len)?, round, skip))
    }

    /// A setter that changes nothing leaves the stream alone. Any other starts it again: at once, or,
    /// since cuRAND makes MTGP32's words a round at a time, after the current round.
    fn apply(&mut self, change: Change) -> Result<()> {
        let before = self.state.next.unwrap_or(self.state.origin);
        let origin = match change {
            Change::Restart(seed) | Change::Seed(seed) => Origin { seed, ..before },
            Change::Ordering(ordering) if has_ordering(L::KIND, ordering) => {
                Origin { ordering, ..before }
            }
            Change::Initialize => before,
            _ => return Err(change.refused_by(L::KIND)),
        };
        match change {
            Change::Seed(_) | Change::Ordering(_) if origin == before => {}
            Change::Restart(_) => self.state = TwisterState::at_start(origin),
            _ if L::KIND == Kind::Mtgp32 && self.state.position > 0 => {
                self.state.next = Some(origin)
            }
            _ => self.state = TwisterState::at_start(origin),
        }
        Ok(())
    }
}

macro_rules! twister_stream {
    ($lanes:ident, $draws:ident, $from_normal:ident $(, $inversion:ident)?) => {
        impl Stream for TwisterStream<$lanes> {
            fn kind(&self) -> Kind {
                Kind::$lanes
            }

            fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()> {
                let (bits, normal) = ($draws::Bits::default(), $draws::Normal::default());
                match recipe {
                        Recipe::Alias(table) => self.run(call, bits.then(table), target),
                        $(Recipe::$inversion(table) => self.run(call, bits.then(table), target),)?
                        Recipe::RoundedNormal(rate) => self.run(call, normal.then($from_normal::new(rate)), target),
                        _ => with_transform!($draws, recipe, target.out.dtype, |transform| self.run(call, transform, target)),
                    }
            }

            fn change(&mut self, _: &mut Call, change: Change) -> Result<()> {
                self.apply(change)
            }

            fn save(&self, _: &Workspace) -> Result<Saved> {
                Ok(Saved::$lanes(self.state))
            }
        }
    };
}

twister_stream!(Mtgp32, one_word_draws, PoissonFromNormal, Inversion);
twister_stream!(Mt19937, mt19937_draws, CoarsePoissonFromNormal);
