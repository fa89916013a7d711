//! The host's record of where each lane stands.

use std::collections::VecDeque;

use twinrand_core::plan::Span;
use twinrand_core::plan::curand::runs::{Place, Run, Runs};

use crate::backend::Device;
use crate::memory::Scratch;
use crate::{Error, Result};

/// Neighbouring lanes that stand at the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Stretch {
    lanes: u32,
    position: u64,
    spare: Option<u64>,
}

impl Stretch {
    fn place(self) -> Place {
        Place {
            position: self.position,
            spare: self.spare.unwrap_or(Place::NO_SPARE),
        }
    }
}

/// The lanes as a queue: the front is served next, and then goes to the back. A call's bookkeeping
/// takes time for the stretches that it touches, however many calls came before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Positions {
    lanes: u32,
    /// The lane at the front.
    cursor: u32,
    queue: VecDeque<Stretch>,
}

impl Positions {
    /// The lanes after `units` units of one step each.
    pub fn after(lanes: u32, units: u64) -> Self {
        let start = Stretch {
            lanes,
            position: 0,
            spare: None,
        };
        let mut positions = Self {
            lanes,
            cursor: 0,
            queue: VecDeque::with_capacity(2 * Runs::FEW),
        };
        positions.queue.push_back(start);
        positions.advance(units, 1);
        positions
    }

    /// From the position of each lane, in lane order.
    pub fn from_table(cursor: u32, table: &[u64]) -> Self {
        let mut positions = Self {
            lanes: table.len() as u32,
            cursor,
            queue: VecDeque::new(),
        };
        let (behind, ahead) = table.split_at(cursor as usize);
        ahead
            .iter()
            .chain(behind)
            .for_each(|&position| positions.push(1, Place::at(position)));
        positions
    }

    /// The position of each lane, in lane order.
    pub fn to_table(&self) -> Vec<u64> {
        let each =
            |stretch: &Stretch| std::iter::repeat_n(stretch.position, stretch.lanes as usize);
        let mut table: Vec<u64> = self.queue.iter().flat_map(each).collect();
        table.rotate_right(self.cursor as usize);
        table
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

    pub fn cursor(&self) -> u32 {
        self.cursor
    }

    /// The least place that any lane needs.
    pub fn least(&self) -> u64 {
        let places = self.queue.iter().map(|stretch| stretch.place());
        places
            .map(|place| place.position.min(place.spare))
            .min()
            .unwrap_or(0)
    }

    /// Serves `units` units of `width` steps each.
    pub fn advance(&mut self, units: u64, width: u64) {
        self.serve(units, |place, visits| Place {
            position: place.position.wrapping_add(visits * width),
            ..place
        });
    }

    /// Serves `units` units. `visit` gives a lane's place after it has made some, at least one.
    pub fn serve(&mut self, units: u64, visit: impl Fn(Place, u64) -> Place) {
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
    fn rotate(&mut self, mut count: u32, moved: impl Fn(Place) -> Place) {
        while count > 0 {
            let front = self.queue.front_mut().expect("the queue holds every lane");
            let (taken, place) = (front.lanes.min(count), front.place());
            front.lanes -= taken;
            if front.lanes == 0 {
                self.queue.pop_front();
            }
            self.push(taken, moved(place));
            count -= taken;
        }
    }

    fn push(&mut self, lanes: u32, place: Place) {
        match self.queue.back_mut() {
            Some(back) if back.place() == place => back.lanes += lanes,
            _ => self.queue.push_back(Stretch {
                lanes,
                position: place.position,
                spare: (place.spare != Place::NO_SPARE).then_some(place.spare),
            }),
        }
    }

    /// The places of the lanes that the next `units` units touch, at least one, for a plan.
    pub fn runs(&self, units: u64, device: &Device, scratch: &mut Scratch) -> Result<Runs> {
        let touched = self.queue.iter().scan(0, |end, stretch| {
            let start = std::mem::replace(end, *end + u64::from(stretch.lanes));
            (start < units).then_some(Run {
                end: *end,
                place: stretch.place(),
            })
        });
        let mut few = Runs::NONE.few;
        for (index, run) in touched.clone().take(Runs::FEW).enumerate() {
            few[index..].fill(run);
        }
        if touched.clone().nth(Runs::FEW).is_none() {
            return Ok(Runs {
                few,
                many: Span::EMPTY,
            });
        }
        // Room for the most that there can be, so that it is allocated once.
        scratch.reserve::<Run>(device, self.lanes.into())?;
        Ok(Runs {
            few,
            many: scratch.hold(device, &touched.collect::<Vec<_>>())?,
        })
    }
}
