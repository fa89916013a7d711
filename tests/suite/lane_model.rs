//! A plain model of cuRAND's Philox, XORWOW and MRG32k3a host generators: one device-API state for each
//! lane, and one value at a time. It shares nothing with the back ends but the device API, which has its
//! own recordings.

use std::collections::HashMap;

use twinrand::curand::{Kind, Ordering};
use twinrand::device::State;
use twinrand::engine::{Engine, Mrg32k3a, Philox, Xorwow};
use twinrand::math::{exp, expf};

#[derive(Clone, Copy, Debug)]
pub enum Draw {
    Bits,
    Uniform,
    Normal,
    LogNormal,
    UniformDouble,
    NormalDouble,
    LogNormalDouble,
}

pub const MEAN: f64 = -0.75;
pub const STD: f64 = 1.375;

#[derive(Clone, Copy)]
enum Lane {
    Philox(State<Philox>),
    Xorwow(State<Xorwow>),
    Mrg32k3a(State<Mrg32k3a>),
}

pub struct Model {
    kind: Kind,
    seed: u64,
    ordering: Ordering,
    offset: u64,
    /// Where the lanes were last set up, in units, and how many units were made since.
    origin: u64,
    served: u64,
    phase: usize,
    lanes: HashMap<u64, Lane>,
}

/// One unit's values, widened to f64, which holds them all exactly.
fn unit<E: Engine>(state: &mut State<E>, draw: Draw) -> Vec<f64> {
    let single = |z: f32| z.mul_add(STD as f32, MEAN as f32);
    match draw {
        Draw::Bits => vec![state.word().into()],
        Draw::Uniform => vec![state.uniform().into()],
        Draw::Normal => state.normal2().map(|z| single(z).into()).into(),
        Draw::LogNormal => state.normal2().map(|z| expf(single(z)).into()).into(),
        Draw::UniformDouble => vec![state.uniform_double()],
        Draw::NormalDouble => state.normal2_double().map(|z| z.mul_add(STD, MEAN)).into(),
        Draw::LogNormalDouble => state
            .normal2_double()
            .map(|z| exp(z.mul_add(STD, MEAN)))
            .into(),
    }
}

fn group(state: &mut State<Philox>, draw: Draw) -> Vec<f64> {
    if let Draw::UniformDouble = draw {
        return state.uniform4_double().into();
    }
    std::iter::repeat_with(|| unit(state, draw))
        .flatten()
        .take(4)
        .collect()
}

impl Model {
    pub fn new(kind: Kind, seed: u64, ordering: Ordering, offset: u64) -> Self {
        let mut model = Self {
            kind,
            seed,
            ordering,
            offset,
            origin: 0,
            served: 0,
            phase: 0,
            lanes: HashMap::new(),
        };
        model.set_up();
        model
    }

    pub fn set_seed(&mut self, seed: u64) {
        if seed != self.seed {
            self.seed = seed;
            self.set_up();
        }
    }

    pub fn set_offset(&mut self, offset: u64) {
        (self.offset, self.phase) = (offset, 0);
        self.set_up();
    }

    fn set_up(&mut self) {
        (self.origin, self.served) = (self.offset, 0);
        self.lanes.clear();
        if self.kind == Kind::Philox && self.offset != 0 {
            (self.origin, self.phase) = (self.offset / 4, (self.offset % 4) as usize);
        }
    }

    fn next_lane(&mut self) -> &mut Lane {
        let count = match (self.kind, self.ordering) {
            (Kind::Philox, _) => 65_536,
            (Kind::Mrg32k3a, Ordering::Default | Ordering::Best) => 81_920,
            _ => 4096,
        };
        let lane = (self.origin % count + self.served) % count;
        // A lane starts at the unit that it first serves. XORWOW alone lets that number wrap.
        let first_unit = u128::from(self.origin) + u128::from(self.served);
        let first_unit = if self.kind == Kind::Xorwow {
            first_unit % (1 << 64)
        } else {
            first_unit
        };
        let (seed, units) = (self.seed, (first_unit / u128::from(count)) as u64);
        self.lanes
            .entry(lane)
            .or_insert_with(|| match (self.kind, self.ordering) {
                (Kind::Philox, _) => Lane::Philox(State::philox(seed, lane, 4 * units)),
                (_, Ordering::Seeded) => {
                    Lane::Xorwow(State::xorwow(seed.wrapping_add(3_133_713 * lane), 0, units))
                }
                (Kind::Xorwow, _) => Lane::Xorwow(State::xorwow(seed, lane, units)),
                _ => Lane::Mrg32k3a(State::mrg32k3a(seed, lane, units).unwrap()),
            })
    }

    pub fn draw(&mut self, draw: Draw, n: usize) -> Vec<f64> {
        let mut values = Vec::new();
        while values.len() < n {
            let (phase, room) = (self.phase, n - values.len());
            match self.next_lane() {
                Lane::Xorwow(state) => values.extend(unit(state, draw)),
                Lane::Mrg32k3a(state) => values.extend(unit(state, draw)),
                Lane::Philox(state) => {
                    let mut after = *state;
                    values.extend(group(&mut after, draw).into_iter().skip(phase).take(room));
                    // A group that is not finished consumes nothing.
                    if phase + room < 4 {
                        self.phase += room;
                        break;
                    }
                    *state = after;
                    self.phase = 0;
                }
            }
            self.served += 1;
            self.offset = self.offset.wrapping_add(1);
        }
        values.truncate(n);
        values
    }
}
