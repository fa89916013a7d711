//! The rules of cuRAND's XORWOW and MRG32k3a host generators. rocRAND's XORWOW shares the lanes.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use twinrand_core::engine::{Linear, Mrg32k3a, Xorwow};
use twinrand_core::plan::Each;
use twinrand_core::plan::curand::draws::{mrg_draws, word_draws};
use twinrand_core::plan::curand::lanes::{
    Lane, LaneFill, LanePoisson, LaneSetup, Lanes, USUAL_LANES,
};
use twinrand_core::plan::curand::runs::LanePlace;
use twinrand_core::transform::host::OnHost;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::algorithm::{Algorithm, Change};
use super::positions::Positions;
use super::recipe::Recipe;
use super::settings::Settings;
use super::state::Saved;
use super::{Kind, Ordering};
use crate::memory::{Call, Runnable, Scratch, Target, Workspace};
use crate::{Device, Element, Error, Result};

/// A count from a normal takes the CPU about as long as this many steps.
const POISSON_STEPS: u64 = 32;

/// A CPU makes this many new lanes in a millisecond.
const MOST_UPLOADED: u64 = 4096;

/// Most programs seed once. With their lanes from the host, the driver need not compile the set-up's kernel, which
/// takes it a hundred times as long.
fn is_first_on_a_gpu(device: &Device) -> bool {
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    device.is_gpu() && device.refuse_capture().is_ok() && IS_FIRST.swap(false, Relaxed)
}

fn new_lanes<E: Linear>(seed: u64, count: u64) -> Vec<Lane<E>> {
    let mut next = E::seeded(seed);
    Vec::from_iter((0..count).map(|_| {
        let engine = next;
        next.skip_lanes(1);
        Lane {
            engine,
            spare: 0.0,
            has_spare: 0,
        }
    }))
}

fn lane_count(kind: Kind, ordering: Ordering) -> u32 {
    if kind == Kind::Mrg32k3a && ordering != Ordering::Legacy {
        81_920
    } else {
        USUAL_LANES
    }
}

/// The steps that are quicker to take than setting up `lanes` lanes is.
fn longest_walk(device: &Device, kind: Kind, lanes: u64) -> u64 {
    match (device.is_gpu(), kind) {
        // All lanes are set up at once, so either way a launch is most of the time.
        (true, _) => 1 << 20,
        (_, Kind::Xorwow) => 2048 * lanes,
        _ => 256 * lanes,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct LaneState {
    settings: Settings,
    positions: Positions,
}

impl LaneState {
    /// An offset counts single steps, whatever is generated afterwards.
    pub(super) fn new(kind: Kind, settings: Settings) -> Self {
        let lanes = lane_count(kind, settings.ordering);
        let mut positions = Positions::after(lanes, settings.offset);
        // XORWOW alone adds a lane's place in the row to the offset, in 64 bits. Where that wraps,
        // the lane goes back to its start.
        if kind == Kind::Xorwow && settings.offset.checked_add((lanes - 1).into()).is_none() {
            let mut table = positions.to_table();
            table[..positions.cursor() as usize].fill(0);
            positions = Positions::from_table(positions.cursor(), table);
        }
        Self {
            settings,
            positions,
        }
    }

    /// Any number of lanes, of which lane `i` is subsequence `i`.
    pub fn of_lanes(lanes: u32, seed: u64, offset: u64) -> Self {
        Self {
            settings: Settings::new(seed),
            positions: Positions::after(lanes, offset),
        }
    }

    /// Checks a state that was loaded, and should have come from [`of_lanes`](Self::of_lanes).
    pub fn check_lanes(&self, lanes: u32, seed: u64) -> Result<()> {
        if (self.settings.seed, self.settings.ordering) != (seed, Ordering::Default) {
            return Err(Error::DamagedState("its lanes have other settings"));
        }
        self.positions.check(lanes)
    }

    pub fn check(&self, kind: Kind) -> Result<()> {
        self.settings.check(kind)?;
        self.positions
            .check(lane_count(kind, self.settings.ordering))
    }
}

/// Which of the engines on the device match the host's record.
#[derive(Debug)]
struct Ready {
    second_set: bool,
    /// The slots whose engines have not been set up.
    unset: Range<u64>,
}

/// What one turn of a lane makes, and about how many steps' time that takes.
#[derive(Clone, Copy)]
struct Unit {
    values: u64,
    steps: u64,
}

/// The host's record is the truth. The engines on the device are a cache of it, set up when needed.
#[derive(Debug)]
pub(crate) struct LaneStream<E> {
    kind: Kind,
    state: LaneState,
    /// Two sets of lanes: a fill that is cut into chunks cannot update them in place.
    engines: Scratch,
    ready: Option<Ready>,
    /// Which set a graph reads, if one does. Every fill then leaves the lanes in that one.
    graphs_set: Option<bool>,
    runs: Scratch,
    engine: PhantomData<E>,
}

impl<E: Linear> LaneStream<E>
where
    Each<LaneSetup<E>>: Runnable,
{
    pub fn new(kind: Kind, state: LaneState) -> Self {
        let (engines, runs) = Default::default();
        Self {
            kind,
            state,
            engines,
            ready: None,
            graphs_set: None,
            runs,
            engine: PhantomData,
        }
    }

    pub fn state(&self) -> &LaneState {
        &self.state
    }

    /// Goes to another place, and keeps the memory.
    pub fn restart(&mut self, state: LaneState) {
        (self.state, self.ready) = (state, None);
    }

    pub fn run<T>(&mut self, call: &mut Call, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        LaneFill<E, T>: Runnable,
    {
        let out = target.out.span();
        let unit = Unit {
            values: T::VALUES as u64,
            steps: T::WORDS as u64,
        };
        let visit = |place: LanePlace, visits| LanePlace {
            position: place.position.wrapping_add(visits * T::WORDS as u64),
            ..place
        };
        self.serve(call, target, unit, visit, |lanes, skip, tail| LaneFill {
            lanes,
            out,
            skip,
            tail,
            transform,
        })
    }

    /// Poisson counts at a large rate. A lane's second normal waits for its next such count.
    ///
    /// Lanes that are set up again get a GPU's second normal. A host generator's never are while they have
    /// one, since it has no windows and no saved states.
    pub fn run_poisson_from_normal<N, M>(
        &mut self,
        call: &mut Call,
        (normal, rounding): (N, M),
        target: Target,
    ) -> Result<()>
    where
        LanePoisson<E, N, M>: Runnable,
    {
        let out = target.out.span();
        let unit = Unit {
            values: 1,
            steps: POISSON_STEPS,
        };
        let visit = |place: LanePlace, visits: u64| {
            let drawn = visits - u64::from(place.spare != LanePlace::NO_SPARE);
            let position = place.position.wrapping_add(drawn.next_multiple_of(2));
            LanePlace {
                position,
                spare: if drawn % 2 == 1 {
                    position.wrapping_sub(2)
                } else {
                    LanePlace::NO_SPARE
                },
            }
        };
        self.serve(call, target, unit, visit, |lanes, skip, tail| LanePoisson {
            lanes,
            out,
            skip,
            tail,
            normal,
            rounding,
        })
    }

    /// Runs the plan for the target, and moves past the whole fill. The plan is given its lanes, and
    /// the values before and after the target that they step over.
    fn serve<P: Runnable>(
        &mut self,
        call: &mut Call,
        target: Target,
        unit: Unit,
        visit: impl Fn(LanePlace, u64) -> LanePlace + Copy,
        plan: impl FnOnce(Lanes<E>, u64, u64) -> P,
    ) -> Result<()> {
        let total = target.total.div_ceil(unit.values);
        if total == 0 {
            return Ok(());
        }
        let end = (target.start + target.out.len).div_ceil(unit.values);
        let (window, count) = (target.start / unit.values..end, self.lane_count());
        let ready = self.ready.take();

        // Stepping over the rest of a short fill keeps the engines for the next one. Otherwise those
        // of the window are set up at its start, and all are out of date afterwards.
        let kept = |ready: &Ready| count - (ready.unset.end - ready.unset.start);
        let at_stake = (end - window.start).clamp(ready.as_ref().map_or(0, kept), count);
        let walks = window == (0..total)
            || total * unit.steps <= longest_walk(call.device(), self.kind, at_stake);
        let units = if walks { 0..total } else { window };
        if walks || target.out.len > 0 {
            let ahead = (units.start > 0).then(|| {
                let mut positions = self.state.positions.clone();
                positions.serve(units.start, visit);
                positions
            });
            let ready = ready.filter(|_| ahead.is_none());
            let (lanes, mut after) =
                self.lanes(call, ahead.as_ref(), ready, units.end - units.start)?;
            let skip = target.start - units.start * unit.values;
            call.run(&plan(lanes, skip, (units.end - end) * unit.values))?;
            if self.graphs_set == Some(!after.second_set) {
                call.copy(lanes.before, lanes.after)?;
                after.second_set ^= true;
            }
            self.ready = walks.then_some(after);
        }
        self.state.positions.serve(total, visit);
        // Setting engines up is slower from a table, so a run of such windows does not make one.
        if walks && self.state.positions.is_crowded() {
            self.state.positions.settle();
        }
        self.state.settings.offset = self.state.settings.offset.wrapping_add(total);
        Ok(())
    }

    fn lane_count(&self) -> u64 {
        self.state.positions.lanes().into()
    }

    /// The lanes for a fill of `units` units, and what is ready after it. Those that it needs and that
    /// are not `ready` are first set up at `ahead`, or at the stream's own positions.
    fn lanes(
        &mut self,
        call: &mut Call,
        ahead: Option<&Positions>,
        ready: Option<Ready>,
        units: u64,
    ) -> Result<(Lanes<E>, Ready)> {
        let Settings { seed, ordering, .. } = self.state.settings;
        let (positions, count) = (ahead.unwrap_or(&self.state.positions), self.lane_count());
        let Ready {
            second_set,
            mut unset,
        } = ready.unwrap_or(Ready {
            second_set: self.graphs_set.unwrap_or(false),
            unset: 0..count,
        });
        let both = self.engines.reserve::<Lane<E>>(call, 2 * count)?;
        let set = |second: bool| both.part(u64::from(second) * count, count);
        let lanes = Lanes {
            before: set(second_set),
            after: set(second_set),
            cursor: positions.cursor(),
        };
        // A GPU sets every lane up in one launch, where a launch for each short fill would double it.
        let end = if call.device().is_gpu() {
            unset.end
        } else {
            unset.end.min(units)
        };
        let needed = unset.start..end;
        if !needed.is_empty() {
            let places = positions.places(needed.clone());
            let least = places
                .clone()
                .map(|run| run.place.position.min(run.place.spare));
            let base = least.min().expect("there is a slot");
            let setup = LaneSetup {
                lanes,
                first: needed.start as u32,
                end: needed.end as u32,
                seed,
                seed_per_lane: ordering == Ordering::Seeded,
                base,
                base_jump: E::jump_of(base),
                runs: positions.for_plan(places.clone(), call, &mut self.runs)?,
            };
            let is_new = needed == (0..count)
                && ordering != Ordering::Seeded
                && places.clone().all(|run| run.place == LanePlace::at(0));
            if is_new && count <= MOST_UPLOADED && is_first_on_a_gpu(call.device()) {
                call.upload(lanes.after, &new_lanes(seed, count))?;
            } else {
                call.run(&Each(setup))?;
            }
            unset.start = needed.end;
        }
        let after = Ready {
            second_set: second_set ^ (units >= count),
            unset: unset.start.saturating_sub(units)..unset.end.saturating_sub(units),
        };
        let lanes = Lanes {
            after: set(after.second_set),
            ..lanes
        };
        Ok((lanes, after))
    }
}

macro_rules! lane_stream {
    ($engine:ident, $draws:ident) => {
        impl Algorithm for LaneStream<$engine> {
            fn kind(&self) -> Kind {
                self.kind
            }

            fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()> {
                match recipe {
                    Recipe::Alias(table) => {
                        self.run(call, $draws::Bits::default().then(table), target)
                    }
                    Recipe::RoundedNormal(rate) => {
                        let counts = ($draws::Normal::default(), PoissonFromNormal::new(rate));
                        self.run_poisson_from_normal(call, counts, target)
                    }
                    Recipe::RoundedOnHost(rate) => {
                        let rounding = OnHost(PoissonFromNormal::new(rate));
                        self.run_poisson_from_normal(
                            call,
                            ($draws::HostNormal::default(), rounding),
                            target,
                        )
                    }
                    _ => with_transform!($draws, recipe, target.out.dtype, |transform| {
                        self.run(call, transform, target)
                    }),
                }
            }

            fn change(&mut self, _: &mut Call, change: Change) -> Result<()> {
                if self.state.settings.apply(self.kind, change)? {
                    self.restart(LaneState::new(self.kind, self.state.settings));
                }
                Ok(())
            }

            fn set_up(&mut self, call: &mut Call) -> Result<()> {
                let ready = self.ready.take();
                self.ready = Some(self.lanes(call, None, ready, 0)?.1);
                Ok(())
            }

            fn prepare_for_graph(&mut self, call: &mut Call) -> Result<()> {
                self.set_up(call)?;
                self.graphs_set = self.ready.as_ref().map(|ready| ready.second_set);
                Ok(())
            }

            fn save(&self, _: &Workspace) -> Result<Saved> {
                Ok(Saved::$engine(self.state.clone()))
            }
        }
    };
}

lane_stream!(Xorwow, word_draws);
lane_stream!(Mrg32k3a, mrg_draws);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::curand::algorithm::fill_ends;
    use crate::{AnyView, Cpu};

    fn fill(
        stream: &mut dyn Algorithm,
        workspace: &mut Workspace,
        start: u64,
        len: usize,
        total: u64,
    ) {
        let mut out = vec![0u32; len];
        let mut call = workspace.call();
        let window = AnyView::new(&mut out).window(start, total).unwrap();
        let target = call.target(window).unwrap();
        stream.fill(&mut call, Recipe::Bits, target).unwrap();
    }

    macro_rules! on_both {
        (|$stream:ident, $workspace:ident| $body:block) => {
            on_both!(Xorwow, $stream, $workspace, $body);
            on_both!(Mrg32k3a, $stream, $workspace, $body);
        };
        ($engine:ident, $stream:ident, $workspace:ident, $body:block) => {
            let state = LaneState::new(Kind::$engine, Settings::new(1));
            let $stream = &mut LaneStream::<$engine>::new(Kind::$engine, state);
            let $workspace = &mut Workspace::new(Cpu::new().into());
            $body
        };
    }

    fn lanes_set_up<E>(stream: &LaneStream<E>) -> u64 {
        let unset = &stream.ready.as_ref().expect("the engines are kept").unset;
        u64::from(lane_count(stream.kind, Ordering::Default)) - (unset.end - unset.start)
    }

    #[test]
    fn a_cpu_sets_up_only_the_lanes_that_are_used() {
        on_both!(|stream, workspace| {
            fill(stream, workspace, 0, 16, 16);
            assert_eq!(lanes_set_up(stream), 16);
            fill(stream, workspace, 0, 100, 100);
            assert_eq!(lanes_set_up(stream), 116);
        });
    }

    #[test]
    fn only_a_window_of_a_long_fill_loses_the_engines() {
        on_both!(|stream, workspace| {
            for (start, len) in [(3000, 1000), (0, 1000), (7000, 1000), (5, 1), (5, 0)] {
                fill(stream, workspace, start, len, 8000);
                assert!(lanes_set_up(stream) >= 4096);
            }
            fill(stream, workspace, 3000, 1000, 1 << 40);
            assert!(stream.ready.is_none());
        });
    }

    /// The words are those of cuRAND on an H100: a fill, three replays of a second, and a third.
    #[test]
    fn replays_move_the_lanes_on_as_curands_do() {
        let state = LaneState::new(Kind::Xorwow, Settings::new(1234));
        let stream = &mut LaneStream::<Xorwow>::new(Kind::Xorwow, state);
        let workspace = &mut Workspace::new(Cpu::new().into());
        let len = 6_000_000;
        let mut ends = vec![fill_ends(stream, workspace, len)];
        stream.prepare_for_graph(&mut workspace.call()).unwrap();
        let captured = (stream.state.clone(), stream.graphs_set.unwrap());
        for _ in 0..3 {
            // A graph holds what the host knew at the capture.
            (stream.state, stream.ready.as_mut().unwrap().second_set) = captured.clone();
            ends.push(fill_ends(stream, workspace, len));
        }
        ends.push(fill_ends(stream, workspace, len));
        let recorded = [
            [0x253d5e15, 0x71826400],
            [0x0dfcb86a, 0x504a08f3],
            [0x85dba5d4, 0x9d1976a2],
            [0xb0937925, 0xc291a864],
            [0xb673c3e7, 0xbb4ef440],
        ];
        assert_eq!(ends, recorded);
    }

    #[test]
    fn calls_of_many_widths_leave_few_stretches() {
        let state = LaneState::new(Kind::Mrg32k3a, Settings::new(1));
        let stream = &mut LaneStream::<Mrg32k3a>::new(Kind::Mrg32k3a, state);
        let workspace = &mut Workspace::new(Cpu::new().into());
        for _ in 0..2000 {
            // A pair of normals.
            stream.state.positions.advance(1, 2);
            stream.ready = None;
            fill(stream, workspace, 0, 1, 1);
            assert!(!stream.state.positions.is_crowded());
        }
    }
}
