//! The rules of cuRAND's MTGP32 and MT19937 host generators.

use twinrand_core::plan::Span;
use twinrand_core::plan::curand::draws::{mt19937_draws, one_word_draws};
use twinrand_core::plan::curand::twister::TwisterFill;
use twinrand_core::transform::one_word::CoarsePoissonFromNormal;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::algorithm::{Algorithm, Change};
use super::dialect::Dialect;
use super::recipe::Recipe;
use super::settings::has_ordering;
use super::state::Saved;
use super::twister_lanes::{Lanes, Mt19937, Mtgp32};
use super::{Kind, Ordering};
use crate::error::at_most;
use crate::memory::{Call, Runnable, Scratch, Target, Workspace};
use crate::{Element, Error, Result};

/// The words that a stream may give, so that no count of them overflows.
const LONGEST_STREAM: u64 = 1 << 63;

/// What decides a stream of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
struct Origin {
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    ordering: Ordering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct TwisterState {
    origin: Origin,
    /// The words given out so far.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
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

/// The lanes at the first round that no word has come from.
///
/// A stream's own lanes stand at the round of its last word, which a replayed fill goes on from. A fill that
/// starts a stream has no such round, so its graph starts from these, and every fill then keeps them up.
#[derive(Debug, Default)]
struct Upcoming<L> {
    lanes: L,
    /// False after a setter has restarted the stream.
    is_set: bool,
    /// Room for the value that is made only to move the lanes on.
    sink: Scratch,
}

impl<L: Lanes> Upcoming<L> {
    fn lanes(&mut self, call: &mut Call, origin: Origin) -> Result<Span<L::Lane>> {
        if !self.is_set {
            self.lanes.set_up(call, origin.seed, origin.ordering, 0)?;
            self.is_set = true;
        }
        self.lanes.serving(call, L::round_words(origin.ordering))
    }
}

/// The host's record is the truth. The lanes on the device are a cache of it, set up when needed.
#[derive(Debug)]
pub(super) struct TwisterStream<L> {
    state: TwisterState,
    lanes: L,
    /// The stream and the round that `lanes` stand at.
    cached: Option<(Origin, u64)>,
    upcoming: Option<Upcoming<L>>,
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
            upcoming: None,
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
                if state.position == 0 {
                    self.start_from_upcoming(call, state.origin)?;
                }
                let (lanes, round, skip) =
                    self.lanes_for(call, state.origin, state.position + first - done, out.len)?;
                let round_words = L::round_words(state.origin.ordering);
                let advance = (skip + out.len - 1) / round_words;
                call.run(&TwisterFill {
                    lanes,
                    skip,
                    advance,
                    out,
                    transform,
                })?;
                self.cached = Some((state.origin, round + advance));
                if let (Some(upcoming), None) = (&mut self.upcoming, state.next) {
                    let copy = upcoming.lanes(call, state.origin)?;
                    call.copy(copy, lanes)?;
                    let start = upcoming.sink.reserve::<u64>(call, 1)?.start.cast();
                    call.run(&TwisterFill {
                        lanes: copy,
                        skip: round_words,
                        advance: 1,
                        out: Span { start, len: 1 },
                        transform,
                    })?;
                }
            }
            (state.position, done) = (after, done + count);
        }
        self.state = state;
        Ok(())
    }

    fn start_from_upcoming(&mut self, call: &mut Call, origin: Origin) -> Result<()> {
        let Some(upcoming) = &mut self.upcoming else {
            return Ok(());
        };
        let from = upcoming.lanes(call, origin)?;
        // Any lanes of this ordering are as many, and can be copied over.
        if self.cached.take().map(|(old, _)| old.ordering) != Some(origin.ordering) {
            self.lanes.set_up(call, origin.seed, origin.ordering, 0)?;
        }
        let to = self.lanes.serving(call, L::round_words(origin.ordering))?;
        call.copy(to, from)?;
        self.cached = Some((origin, 0));
        Ok(())
    }

    /// Sets every lane up, at the round of the last word.
    fn set_all_up(&mut self, call: &mut Call) -> Result<()> {
        let TwisterState {
            origin,
            position,
            next,
        } = self.state;
        let whole_round = L::round_words(origin.ordering);
        let (_, round, _) =
            self.lanes_for(call, origin, position.saturating_sub(1), whole_round)?;
        self.cached = Some((origin, round));
        if let Some(upcoming) = &mut self.upcoming {
            upcoming.lanes(call, next.unwrap_or(origin))?;
        }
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
            Change::Seed(_) | Change::Ordering(_) if origin == before => return Ok(()),
            Change::Restart(_) => self.state = TwisterState::at_start(origin),
            _ if L::KIND == Kind::Mtgp32 && self.state.position > 0 => {
                self.state.next = Some(origin)
            }
            _ => self.state = TwisterState::at_start(origin),
        }
        if let Some(upcoming) = &mut self.upcoming {
            upcoming.is_set = false;
        }
        Ok(())
    }
}

macro_rules! twister_stream {
    ($lanes:ident, $draws:ident, $from_normal:ident $(, $inversion:ident)?) => {
        impl Algorithm for TwisterStream<$lanes> {
            fn kind(&self) -> Kind {
                Kind::$lanes
            }

            fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()> {
                let bits = $draws::Bits::default();
                match recipe {
                    Recipe::Alias(table) => self.run(call, bits.then(table), target),
                    $(Recipe::$inversion(table) => self.run(call, bits.then(table), target),)?
                    _ => with_quantile_transform!($draws, $from_normal, recipe, target.out.dtype, |transform| {
                        self.run(call, transform, target)
                    }),
                }
            }

            /// A host generator keeps no round of the old stream to give out first.
            fn follow(&mut self, dialect: Dialect) {
                if let Some(next) = self.state.next.filter(|_| dialect.of_host) {
                    self.state = TwisterState::at_start(next);
                }
            }

            fn change(&mut self, _: &mut Call, change: Change) -> Result<()> {
                self.apply(change)
            }

            fn set_up(&mut self, call: &mut Call) -> Result<()> {
                self.set_all_up(call)
            }

            fn prepare_for_graph(&mut self, call: &mut Call) -> Result<()> {
                let TwisterState { origin, position, next } = self.state;
                // The graph would have to change the number of lanes between the two streams.
                if next.is_some_and(|next| next.ordering != origin.ordering) {
                    return Err(Error::NotCapturable);
                }
                if position == 0 || next.is_some() {
                    self.upcoming.get_or_insert_default();
                }
                self.set_all_up(call)
            }

            fn save(&self, _: &Workspace) -> Result<Saved> {
                Ok(Saved::$lanes(self.state))
            }
        }
    };
}

twister_stream!(Mtgp32, one_word_draws, PoissonFromNormal, Inversion);
twister_stream!(Mt19937, mt19937_draws, CoarsePoissonFromNormal);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cpu;
    use crate::curand::algorithm::fill_ends;

    /// The words are those of cuRAND on an H100: a fill, three replays of a second, and a third.
    #[test]
    fn replays_move_the_lanes_on_as_curands_do() {
        let stream = &mut TwisterStream::<Mtgp32>::new(TwisterState::new(1234)).unwrap();
        let workspace = &mut Workspace::new(Cpu::new().into());
        let len = 6_000_000;
        let mut ends = vec![fill_ends(stream, workspace, len)];
        stream.prepare_for_graph(&mut workspace.call()).unwrap();
        let captured = (stream.state, stream.cached);
        for _ in 0..3 {
            // A graph holds what the host knew at the capture.
            (stream.state, stream.cached) = captured;
            ends.push(fill_ends(stream, workspace, len));
        }
        ends.push(fill_ends(stream, workspace, len));
        let recorded = [
            [0x95130d0d, 0xb4bfccd5],
            [0x79d54be9, 0xe0f61467],
            [0x7bf05dc9, 0x0dff405e],
            [0x9bbd7ed1, 0xa230870e],
            [0xb7aeecd9, 0x4f4d603a],
        ];
        assert_eq!(ends, recorded);
    }

    /// The same for a graph of a stream's first fill: two replays, a fill, a replay, and one with a new seed.
    #[test]
    fn each_replay_of_a_streams_start_begins_a_round() {
        let stream = &mut TwisterStream::<Mtgp32>::new(TwisterState::new(1234)).unwrap();
        let workspace = &mut Workspace::new(Cpu::new().into());
        stream.prepare_for_graph(&mut workspace.call()).unwrap();
        let captured = (stream.state, stream.cached);
        let mut firsts = Vec::new();
        for turn in 0..5 {
            if turn == 4 {
                stream.apply(Change::Seed(99)).unwrap();
                stream.set_up(&mut workspace.call()).unwrap();
            }
            if turn != 2 {
                (stream.state, stream.cached) = captured;
            }
            firsts.push(fill_ends(stream, workspace, 1002)[0]);
        }
        let recorded = [0x95130d0d, 0x303a95c2, 0xadc102b5, 0x283286c0, 0x4c7f0cf1];
        assert_eq!(firsts, recorded);
    }
}
