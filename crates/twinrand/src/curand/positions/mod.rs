//! The host's record of where each lane stands.
//!
//! Calls of one type keep neighbouring lanes together, so a call moves a few stretches of lanes, not
//! each lane. Every change of type can split a stretch. Once there are many, their moves are *settled*
//! into a table with an entry for each lane, and the record goes on from there with one stretch.

#[cfg(feature = "serde")]
mod saved;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use twinrand_core::plan::Span;
use twinrand_core::plan::curand::runs::{LanePlace, Run, Runs};

use crate::memory::{Call, Scratch};
use crate::{Error, Result};

/// A call may go through every stretch, and this many take a few microseconds.
const MOST_STRETCHES: usize = 512;

/// What calls have done to a lane since the table was settled. Its places count from the table's.
///
/// Whether the lane had a spare normal then decides what it drew, so both outcomes are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Move {
    without_spare: LanePlace,
    with_spare: LanePlace,
}

impl Move {
    /// In `with_spare`: the lane still has the spare that the table gives it.
    const SAME_SPARE: u64 = LanePlace::NO_SPARE - 1;
    const NONE: Self = Self::to(LanePlace::at(0));

    /// The move from the start of a subsequence to `place`.
    const fn to(place: LanePlace) -> Self {
        Self {
            without_spare: place,
            with_spare: LanePlace {
                position: place.position,
                spare: Self::SAME_SPARE,
            },
        }
    }

    fn applied_to(self, start: LanePlace) -> LanePlace {
        let had_spare = start.spare != LanePlace::NO_SPARE;
        let moved = if had_spare {
            self.with_spare
        } else {
            self.without_spare
        };
        LanePlace {
            position: start.position.wrapping_add(moved.position),
            spare: match moved.spare {
                LanePlace::NO_SPARE => LanePlace::NO_SPARE,
                Self::SAME_SPARE if had_spare => start.spare,
                spare => start.position.wrapping_add(spare),
            },
        }
    }
}

/// Neighbouring lanes that have made the same move.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    lanes: u32,
    moved: Move,
}

/// A place for each lane, in lane order.
#[derive(Clone, Debug)]
struct Table {
    positions: Vec<u64>,
    spares: Vec<u64>,
}

impl Table {
    fn without_spares(positions: Vec<u64>) -> Self {
        Self {
            spares: vec![LanePlace::NO_SPARE; positions.len()],
            positions,
        }
    }

    fn place(&self, lane: usize) -> LanePlace {
        LanePlace {
            position: self.positions[lane],
            spare: self.spares[lane],
        }
    }
}

/// The lanes as a queue: the front is served next, and then goes to the back.
#[derive(Clone, Debug)]
pub(super) struct Positions {
    lanes: u32,
    /// The lane at the front.
    cursor: u32,
    queue: VecDeque<Stretch>,
    /// Without it, every move counts from the start of the lane's subsequence.
    settled: Option<Arc<Table>>,
}

impl Positions {
    /// The lanes after `units` units of one step each.
    pub fn after(lanes: u32, units: u64) -> Self {
        let mut positions = Self::unmoved(lanes, 0, None);
        positions.advance(units, 1);
        positions
    }

    /// From the position of each lane, in lane order.
    pub fn from_table(cursor: u32, table: Vec<u64>) -> Self {
        let lanes = table.len() as u32;
        Self::unmoved(lanes, cursor, Some(Table::without_spares(table)))
    }

    fn unmoved(lanes: u32, cursor: u32, settled: Option<Table>) -> Self {
        let mut positions = Self {
            lanes,
            cursor,
            queue: VecDeque::with_capacity(2 * Runs::FEW),
            settled: settled.map(Arc::new),
        };
        positions.push(lanes, Move::NONE);
        positions
    }

    /// The position of each lane, in lane order.
    pub fn to_table(&self) -> Vec<u64> {
        self.clone().into_table().positions
    }

    fn into_table(mut self) -> Table {
        self.settle();
        Arc::unwrap_or_clone(self.settled.expect("it has just been settled"))
    }

    /// Checks a record that was loaded.
    pub fn check(&self, lanes: u32) -> Result<()> {
        let total: u64 = self
            .queue
            .iter()
            .map(|stretch| u64::from(stretch.lanes))
            .sum();
        let whole = self.lanes == lanes && total == lanes.into() && self.cursor < lanes;
        let sound = whole && self.queue.iter().all(|stretch| stretch.lanes > 0);
        if sound {
            Ok(())
        } else {
            Err(Error::DamagedState("its lanes do not match the generator"))
        }
    }

    pub fn lanes(&self) -> u32 {
        self.lanes
    }

    pub fn cursor(&self) -> u32 {
        self.cursor
    }

    /// Serves `units` units of `width` steps each.
    pub fn advance(&mut self, units: u64, width: u64) {
        self.serve(units, |place, visits| LanePlace {
            position: place.position.wrapping_add(visits * width),
            ..place
        });
    }

    /// Serves `units` units. `visit` gives a lane's place after it has made some, at least one. Its
    /// places may count from any origin.
    pub fn serve(&mut self, units: u64, visit: impl Fn(LanePlace, u64) -> LanePlace) {
        let (rows, rest) = (
            units / u64::from(self.lanes),
            (units % u64::from(self.lanes)) as u32,
        );
        if rows > 0 {
            self.rotate(self.lanes, |place| visit(place, rows));
        }
        self.rotate(rest, |place| visit(place, 1));
        self.cursor = (self.cursor + rest) % self.lanes;
    }

    /// Moves the first `count` lanes to the back.
    fn rotate(&mut self, mut count: u32, visit: impl Fn(LanePlace) -> LanePlace) {
        while count > 0 {
            let front = self.queue.front_mut().expect("the queue holds every lane");
            let taken = front.lanes.min(count);
            let moved = Move {
                without_spare: visit(front.moved.without_spare),
                with_spare: visit(front.moved.with_spare),
            };
            front.lanes -= taken;
            if front.lanes == 0 {
                self.queue.pop_front();
            }
            self.push(taken, moved);
            count -= taken;
        }
    }

    fn push(&mut self, lanes: u32, moved: Move) {
        match self.queue.back_mut() {
            Some(back) if back.moved == moved => back.lanes += lanes,
            _ => self.queue.push_back(Stretch { lanes, moved }),
        }
    }

    /// Whether it is time to [`settle`](Self::settle).
    pub fn is_crowded(&self) -> bool {
        self.queue.len() > MOST_STRETCHES
    }

    /// Takes the moves into the table, in time for the lanes that have moved.
    pub fn settle(&mut self) {
        let lanes = self.lanes as usize;
        let at_start = || Arc::new(Table::without_spares(vec![0; lanes]));
        let table = Arc::make_mut(self.settled.get_or_insert_with(at_start));
        let mut end = self.cursor as usize;
        for stretch in self.queue.drain(..) {
            let start = end;
            end += stretch.lanes as usize;
            if stretch.moved != Move::NONE {
                let wrapped = start.saturating_sub(lanes)..end.saturating_sub(lanes);
                for lane in (start..end.min(lanes)).chain(wrapped) {
                    let place = stretch.moved.applied_to(table.place(lane));
                    (table.positions[lane], table.spares[lane]) = (place.position, place.spare);
                }
            }
        }
        self.push(self.lanes, Move::NONE);
    }

    /// The table's position of each lane. It is empty before the first [`settle`](Self::settle).
    pub fn settled(&self) -> &[u64] {
        self.settled.as_ref().map_or(&[], |table| &table.positions)
    }

    /// How far the first `slots` slots are ahead of [`settled`](Self::settled), if none has a spare.
    pub fn moves(&self, slots: u64) -> impl Iterator<Item = Run> + Clone {
        self.stretches(0..slots).map(|(slots, moved)| Run {
            end: slots.end,
            place: moved.without_spare,
        })
    }

    /// The places of these slots. With a table, each has a run of its own.
    pub fn places(&self, slots: Range<u64>) -> impl Iterator<Item = Run> + Clone {
        self.stretches(slots).flat_map(move |(slots, moved)| {
            let first_end = match self.settled {
                Some(_) => slots.start + 1,
                None => slots.end,
            };
            (first_end..slots.end + 1).map(move |end| {
                let start = self.settled.as_ref().map_or(LanePlace::at(0), |table| {
                    let lane = (self.cursor + (end - 1) as u32) % self.lanes;
                    table.place(lane as usize)
                });
                let place = moved.applied_to(start);
                Run { end, place }
            })
        })
    }

    /// The part of each stretch that is among `slots`.
    fn stretches(&self, slots: Range<u64>) -> impl Iterator<Item = (Range<u64>, Move)> + Clone {
        let parts = self.queue.iter().scan(0, move |end, stretch| {
            let start = std::mem::replace(end, *end + u64::from(stretch.lanes));
            let part = start.max(slots.start)..slots.end.min(*end);
            (start < slots.end).then_some((part, stretch.moved))
        });
        parts.filter(|(part, _)| !part.is_empty())
    }

    /// Every slot's place in the fewest runs, which are the same whenever the record was settled.
    fn fewest_runs(&self) -> impl Iterator<Item = Run> {
        let mut runs = self.places(0..u64::MAX).peekable();
        std::iter::from_fn(move || {
            let mut run = runs.next()?;
            while let Some(next) = runs.next_if(|next| next.place == run.place) {
                run = next;
            }
            Some(run)
        })
    }

    /// `runs`, of which there is at least one, in the form that a plan takes.
    pub fn for_plan(
        &self,
        runs: impl Iterator<Item = Run> + Clone,
        call: &mut Call,
        scratch: &mut Scratch,
    ) -> Result<Runs> {
        let mut few = Runs::NONE.few;
        for (index, run) in runs.clone().take(Runs::FEW).enumerate() {
            few[index..].fill(run);
        }
        if runs.clone().nth(Runs::FEW).is_none() {
            return Ok(Runs {
                few,
                many: Span::EMPTY,
            });
        }
        // Room for the most that there can be, so that it is allocated once.
        scratch.reserve::<Run>(call, self.lanes.into())?;
        Ok(Runs {
            few,
            many: scratch.hold(call, &runs.collect::<Vec<_>>())?,
        })
    }
}

impl PartialEq for Positions {
    fn eq(&self, other: &Self) -> bool {
        let parts = |run: Run| (run.end, run.place);
        let runs = self.fewest_runs().map(parts);
        (self.lanes, self.cursor) == (other.lanes, other.cursor)
            && runs.eq(other.fewest_runs().map(parts))
    }
}

impl Eq for Positions {}
