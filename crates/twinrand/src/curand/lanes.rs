//! The rules of cuRAND's XORWOW and MRG32k3a host generators.

use std::fmt::Debug;
use std::marker::PhantomData;

use twinrand_core::engine::{Linear, Mrg32k3a, Xorwow};
use twinrand_core::plan::Each;
use twinrand_core::plan::curand::draws::{mrg_draws, word_draws};
use twinrand_core::plan::curand::lanes::{Lane, LaneFill, LanePoisson, LaneSetup, Lanes};
use twinrand_core::plan::curand::runs::Place;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::positions::Positions;
use super::request::Request;
use super::settings::{Settings, has_ordering};
use super::state::Saved;
use super::stream::{Change, Stream};
use super::{Kind, Ordering};
use crate::backend::{Device, Plan};
use crate::memory::{Scratch, Target};
use crate::{Element, Error, Result};

fn lane_count(kind: Kind, ordering: Ordering) -> u32 {
    if kind == Kind::Mrg32k3a && ordering != Ordering::Legacy {
        81_920
    } else {
        4096
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct LaneState {
    settings: Settings,
    positions: Positions,
}

impl LaneState {
    /// An offset counts single steps, whatever is generated afterwards.
    pub fn new(kind: Kind, settings: Settings) -> Self {
        let lanes = lane_count(kind, settings.ordering);
        let mut positions = Positions::after(lanes, settings.offset);
        // XORWOW alone adds a lane's place in the row to the offset, in 64 bits. Where that wraps,
        // the lane goes back to its start.
        if kind == Kind::Xorwow && settings.offset.checked_add((lanes - 1).into()).is_none() {
            let mut table = positions.to_table();
            table[..positions.cursor() as usize].fill(0);
            positions = Positions::from_table(positions.cursor(), &table);
        }
        Self {
            settings,
            positions,
        }
    }

    pub fn check(&self, kind: Kind) -> Result<()> {
        if !has_ordering(kind, self.settings.ordering) {
            return Err(Error::DamagedState("the generator has no such ordering"));
        }
        self.positions
            .check(lane_count(kind, self.settings.ordering))
    }
}

/// The host's record is the truth. The engines on the device are a cache of it, set up when needed.
#[derive(Debug)]
pub(super) struct LaneStream<E> {
    kind: Kind,
    state: LaneState,
    /// Two sets of lanes: a fill that is cut into chunks cannot update them in place.
    engines: Scratch,
    /// The set that matches `state`, if one does.
    fresh: Option<bool>,
    runs: Scratch,
    engine: PhantomData<E>,
}

impl<E: Linear> LaneStream<E>
where
    Each<LaneSetup<E>>: Plan,
    LanePoisson<E>: Plan,
{
    pub fn new(kind: Kind, state: LaneState) -> Self {
        let (engines, runs) = Default::default();
        Self {
            kind,
            state,
            engines,
            fresh: None,
            runs,
            engine: PhantomData,
        }
    }

    /// # Safety
    /// As [`Stream::fill`].
    pub unsafe fn run<T>(&mut self, device: &Device, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        LaneFill<E, T>: Plan,
    {
        let (out, skip) = (target.out.span(), target.start % T::VALUES as u64);
        let visit = |place: Place, visits| Place {
            position: place.position.wrapping_add(visits * T::WORDS as u64),
            ..place
        };
        // SAFETY: the caller's promise.
        unsafe {
            self.serve(device, target, T::VALUES as u64, visit, |lanes| LaneFill {
                lanes,
                out,
                skip,
                transform,
            })
        }
    }

    /// Poisson counts at a large rate. A lane's second normal waits for its next such count.
    ///
    /// # Safety
    /// As [`Stream::fill`].
    pub unsafe fn run_poisson_from_normal(
        &mut self,
        device: &Device,
        rate: f64,
        target: Target,
    ) -> Result<()> {
        let (out, rounding) = (target.out.span(), PoissonFromNormal::new(rate));
        let visit = |place: Place, visits: u64| {
            let drawn = visits - u64::from(place.spare != Place::NO_SPARE);
            let position = place.position.wrapping_add(drawn.next_multiple_of(2));
            Place {
                position,
                spare: if drawn % 2 == 1 {
                    position.wrapping_sub(2)
                } else {
                    Place::NO_SPARE
                },
            }
        };
        // SAFETY: the caller's promise.
        unsafe {
            self.serve(device, target, 1, visit, |lanes| LanePoisson {
                lanes,
                out,
                rounding,
            })
        }
    }

    /// Runs the plan for the target's units, and moves past those of the whole fill.
    ///
    /// # Safety
    /// The plan uses only the lanes that it is given and the target, for which the caller vouches.
    unsafe fn serve<P: Plan>(
        &mut self,
        device: &Device,
        target: Target,
        unit_values: u64,
        visit: impl Fn(Place, u64) -> Place + Copy,
        plan: impl FnOnce(Lanes<E>) -> P,
    ) -> Result<()> {
        let (first, total) = (
            target.start / unit_values,
            target.total.div_ceil(unit_values),
        );
        let units = (target.start + target.out.len).div_ceil(unit_values) - first;
        // The engines match the record again only once the whole fill has run.
        let fresh = self.fresh.take().filter(|_| first == 0);
        if target.out.len > 0 {
            let ahead = (first > 0).then(|| {
                let mut positions = self.state.positions.clone();
                positions.serve(first, visit);
                positions
            });
            let (lanes, second_set) = self.lanes(device, ahead.as_ref(), fresh, units)?;
            // SAFETY: the caller's promise; the lanes are this stream's own.
            unsafe { device.run(&plan(lanes))? };
            self.fresh = (units == total).then_some(second_set);
        } else if total == 0 {
            self.fresh = fresh;
        }
        self.state.positions.serve(total, visit);
        self.state.settings.offset = self.state.settings.offset.wrapping_add(total);
        Ok(())
    }

    /// The lanes for a fill of `units` units, and whether it leaves them in the second set. Unless
    /// `fresh` names a set, they are first set up at `ahead`, or at the stream's own positions.
    fn lanes(
        &mut self,
        device: &Device,
        ahead: Option<&Positions>,
        fresh: Option<bool>,
        units: u64,
    ) -> Result<(Lanes<E>, bool)> {
        let Settings { seed, ordering, .. } = self.state.settings;
        let positions = ahead.unwrap_or(&self.state.positions);
        let count = u64::from(lane_count(self.kind, ordering));
        let both = self.engines.reserve::<Lane<E>>(device, 2 * count)?;
        let set = |second: bool| both.part(u64::from(second) * count, count);
        let current = fresh.unwrap_or(false);
        let lanes = Lanes {
            before: set(current),
            after: set(current),
            cursor: positions.cursor(),
        };
        if fresh.is_none() {
            let (base, seed_per_lane) = (positions.least(), ordering == Ordering::Seeded);
            let runs = positions.runs(count, device, &mut self.runs)?;
            let setup = LaneSetup {
                lanes,
                seed,
                seed_per_lane,
                base,
                base_jump: E::jump_of(base),
                runs,
            };
            // SAFETY: the lanes and the runs are this stream's own.
            unsafe { device.run(&Each(setup))? };
        }
        let next = current ^ (units >= count);
        Ok((
            Lanes {
                after: set(next),
                ..lanes
            },
            next,
        ))
    }
}

macro_rules! lane_stream {
    ($engine:ident, $draws:ident) => {
        impl Stream for LaneStream<$engine> {
            fn kind(&self) -> Kind {
                self.kind
            }

            unsafe fn fill(
                &mut self,
                device: &Device,
                request: Request,
                target: Target,
            ) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe {
                    match request {
                        Request::Alias(table) => {
                            self.run(device, $draws::Bits::default().then(table), target)
                        }
                        Request::RoundedNormal(rate) => {
                            self.run_poisson_from_normal(device, rate, target)
                        }
                        _ => with_transform!($draws, request, target.out.dtype, |transform| {
                            self.run(device, transform, target)
                        }),
                    }
                }
            }

            fn change(&mut self, _: &Device, change: Change) -> Result<()> {
                if self.state.settings.apply(self.kind, change)? {
                    self.state = LaneState::new(self.kind, self.state.settings);
                    self.fresh = None;
                }
                Ok(())
            }

            fn save(&self, _: &Device) -> Result<Saved> {
                Ok(Saved::$engine(self.state.clone()))
            }
        }
    };
}

lane_stream!(Xorwow, word_draws);
lane_stream!(Mrg32k3a, mrg_draws);
