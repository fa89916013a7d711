//! The rules of rocRAND's two host generators.

use twinrand_core::engine::Xorwow;
use twinrand_core::plan::curand::lanes::LaneFill;
use twinrand_core::plan::rocrand::InOrder;
use twinrand_core::transform::Transform;

use super::state::{Kind, NextWord, Position, State};
use crate::curand::lanes::{LaneState, LaneStream};
use crate::memory::{Call, Runnable, Target};
use crate::state::Format;
use crate::{Element, Error, Result, curand};

/// XORWOW's default ordering has 512 blocks of 256 threads on every card.
const LANES: u32 = 131_072;

#[derive(Debug)]
pub(super) struct Stream {
    pub seed: u64,
    /// Where a new seed starts. Fills leave it alone.
    pub offset: u64,
    engine: Engine,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a program has few generators")]
enum Engine {
    Philox(NextWord),
    Xorwow(LaneStream<Xorwow>),
}

impl Engine {
    fn xorwow(lanes: LaneState) -> Self {
        Self::Xorwow(LaneStream::new(curand::Kind::Xorwow, lanes))
    }
}

fn lanes_at(seed: u64, offset: u64) -> LaneState {
    LaneState::of_lanes(LANES, Xorwow::seed_of_rocrand(seed), offset)
}

impl Stream {
    pub fn new(kind: Kind, seed: u64) -> Self {
        Self {
            seed,
            offset: 0,
            engine: match kind {
                Kind::Philox => Engine::Philox(NextWord::FIRST),
                Kind::Xorwow => Engine::xorwow(lanes_at(seed, 0)),
            },
        }
    }

    pub fn resume(state: &State) -> Result<Self> {
        let engine = match &state.position {
            &Position::Philox(next) if next.phase < 4 => Engine::Philox(next),
            Position::Philox(_) => return Err(Error::DamagedState("a block has only four words")),
            Position::Xorwow(lanes) => {
                lanes.check_lanes(LANES, Xorwow::seed_of_rocrand(state.seed))?;
                Engine::xorwow(lanes.clone())
            }
        };
        Ok(Self {
            seed: state.seed,
            offset: state.offset,
            engine,
        })
    }

    pub fn state(&self) -> State {
        State {
            format: Format,
            seed: self.seed,
            offset: self.offset,
            position: match &self.engine {
                &Engine::Philox(next) => Position::Philox(next),
                Engine::Xorwow(lanes) => Position::Xorwow(lanes.state().clone()),
            },
        }
    }

    pub fn restart(&mut self, seed: u64, offset: u64) {
        (self.seed, self.offset) = (seed, offset);
        match &mut self.engine {
            Engine::Philox(next) => *next = NextWord::FIRST.after(offset),
            Engine::Xorwow(lanes) => lanes.restart(lanes_at(seed, offset)),
        }
    }

    pub fn run<T>(&mut self, call: &mut Call, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        InOrder<T>: Runnable,
        LaneFill<Xorwow, T>: Runnable,
    {
        let next = match &mut self.engine {
            Engine::Philox(next) => next,
            Engine::Xorwow(lanes) => return lanes.run(call, transform, target),
        };
        let NextWord { block, phase } = next.after(target.start * T::WORDS as u64);
        call.run(&InOrder {
            seed: self.seed,
            block,
            phase,
            out: target.out.span(),
            transform,
        })?;
        *next = next.after(target.total * T::WORDS as u64);
        Ok(())
    }
}
