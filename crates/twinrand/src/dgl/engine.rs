//! DGL's two engines, under the distributions of the C++ library that its wheels were built with:
//! libstdc++ of GCC 8 or older.

use crate::{Error, Result};

const MINSTD_MULTIPLIER: u64 = 16_807;
const MINSTD_MODULUS: u64 = (1 << 31) - 1;
const PCG_MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// Which DGL to reproduce, named by its engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Engine {
    /// Before DGL 1.0: `std::default_random_engine`, which is Park and Miller's minimal standard.
    Minstd,
    /// From DGL 1.0 on: O'Neill's `pcg32`.
    Pcg32,
}

/// One thread's engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename = "Stream", deny_unknown_fields))]
pub(super) struct ThreadEngine {
    pub engine: Engine,
    pub thread: u32,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    state: u64,
}

impl ThreadEngine {
    pub fn new(engine: Engine, seed: i32, thread: u32) -> Self {
        let mut stream = Self {
            engine,
            thread,
            state: 0,
        };
        match engine {
            Engine::Minstd => {
                let sum = seed.cast_unsigned().wrapping_add(thread);
                stream.state = (u64::from(sum) % MINSTD_MODULUS).max(1);
            }
            Engine::Pcg32 => {
                stream.state = stream.increment().wrapping_add_signed(seed.into());
                stream.next();
            }
        }
        stream
    }

    pub fn check(&self) -> Result<()> {
        if self.engine == Engine::Minstd && !(1..MINSTD_MODULUS).contains(&self.state) {
            return Err(Error::DamagedState(
                "the engine's value is outside its range",
            ));
        }
        Ok(())
    }

    fn increment(&self) -> u64 {
        2 * u64::from(self.thread) + 1
    }

    /// How many values [`next`](Self::next) has.
    fn range(&self) -> u64 {
        match self.engine {
            Engine::Minstd => MINSTD_MODULUS - 1,
            Engine::Pcg32 => 1 << 32,
        }
    }

    /// The engine's next output, less its least.
    fn next(&mut self) -> u64 {
        let old = self.state;
        match self.engine {
            Engine::Minstd => {
                self.state = old * MINSTD_MULTIPLIER % MINSTD_MODULUS;
                self.state - 1
            }
            Engine::Pcg32 => {
                self.state = old
                    .wrapping_mul(PCG_MULTIPLIER)
                    .wrapping_add(self.increment());
                let folded = ((old >> 18 ^ old) >> 27) as u32;
                folded.rotate_right((old >> 59) as u32).into()
            }
        }
    }

    /// `std::uniform_int_distribution` on `0..bound`, where `bound` is from 1 to 2^63.
    pub fn below(&mut self, bound: u64) -> u64 {
        let range = self.range();
        if bound == range {
            return self.next();
        }
        loop {
            let candidate = if bound < range {
                self.next() / ((range - 1) / bound)
            } else {
                range * self.below(bound.div_ceil(range)) + self.next()
            };
            if candidate < bound {
                return candidate;
            }
        }
    }

    /// `std::generate_canonical<float>`: a value in [0, 1).
    pub fn fraction_f32(&mut self) -> f32 {
        (self.next() as f32 / self.range() as f32).min(1f32.next_down())
    }

    /// `std::generate_canonical<double>`: a value in [0, 1), from two outputs.
    pub fn fraction_f64(&mut self) -> f64 {
        let (low, high, range) = (self.next() as f64, self.next() as f64, self.range() as f64);
        ((low + high * range) / (range * range)).min(1f64.next_down())
    }
}
