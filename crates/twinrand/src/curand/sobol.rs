//! The rules of the Sobol generators.

use std::marker::PhantomData;
use std::num::NonZeroU32;

use twinrand_core::device::Sobol;
use twinrand_core::engine::sobol::Word;
use twinrand_core::plan::curand::draws::{one_word_draws, wide_draws};
use twinrand_core::plan::curand::sobol::{Directions, SobolFill};
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::algorithm::{Algorithm, Change};
use super::dialect::Dialect;
use super::directions::{self, CurandScramble, Dimension, MOST_DIMENSIONS};
use super::recipe::Recipe;
use super::state::Saved;
use super::{Kind, Ordering};
use crate::error::require;
use crate::memory::{Call, Runnable, Scratch, Target, Workspace};
use crate::{Element, Error, Result};

pub(crate) fn check_dimensions(dimensions: u32) -> Result<()> {
    let exists = (1..=MOST_DIMENSIONS).contains(&dimensions);
    require(
        exists,
        "the number of dimensions",
        "from 1 to 20,000",
        dimensions,
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(super) struct SobolState {
    kind: Kind,
    /// Only our own scramble has one.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    dimensions: u32,
    /// The index of the next point.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    offset: u64,
    interleaved: bool,
}

impl SobolState {
    pub fn new(kind: Kind, seed: u64) -> Self {
        Self {
            kind,
            seed,
            dimensions: 1,
            offset: 0,
            interleaved: false,
        }
    }

    fn is_seeded(&self) -> bool {
        matches!(self.kind, Kind::SeededSobol32 | Kind::SeededSobol64)
    }

    /// The stream at this position, which is checked first.
    pub fn resume(self) -> Result<Box<dyn Algorithm>> {
        check_dimensions(self.dimensions)
            .map_err(|_| Error::DamagedState("it has no such number of dimensions"))?;
        match self.kind.sobol_bits() {
            Some(32) => Ok(Box::new(SobolStream::<u32>::new(self)?)),
            Some(_) => Ok(Box::new(SobolStream::<u64>::new(self)?)),
            None => Err(Error::DamagedState("its generator is not Sobol")),
        }
    }

    /// The device API's state of each dimension, at the next point.
    pub fn device_states<W: Word>(self) -> Result<Vec<Sobol<W>>> {
        if self.kind.sobol_bits() != Some(W::BITS) {
            return Err(Error::ElementType {
                operation: "this generator",
                dtype: W::DTYPE,
            });
        }
        let state = |Dimension { numbers, shift }| {
            let directions = bytemuck::cast_slice(&numbers.map(W::top)[..W::BITS])[0];
            Sobol::scrambled(directions, W::top(shift), W::truncate(self.offset))
        };
        Ok(SobolStream::<W>::new(self)?
            .dimensions()
            .map(state)
            .collect())
    }
}

#[derive(Debug)]
struct SobolStream<W> {
    state: SobolState,
    curand_scramble: Option<CurandScramble>,
    table: Scratch,
    /// The seed and the dimensions that `table` was made for.
    cached: Option<(u64, u32)>,
    /// Whether a graph reads `table`, which then has to stay as it is.
    is_in_graph: bool,
    word: PhantomData<W>,
}

impl<W: Word> SobolStream<W> {
    fn new(state: SobolState) -> Result<Self> {
        let is_curands = matches!(state.kind, Kind::ScrambledSobol32 | Kind::ScrambledSobol64);
        let curand_scramble = is_curands.then(CurandScramble::load).transpose()?;
        Ok(Self {
            state,
            curand_scramble,
            table: Scratch::default(),
            cached: None,
            is_in_graph: false,
            word: PhantomData,
        })
    }

    fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        let all: Box<dyn Iterator<Item = _>> = match &self.curand_scramble {
            Some(scramble) => Box::new(scramble.dimensions()),
            None if self.state.is_seeded() => Box::new(directions::seeded(self.state.seed)),
            None => Box::new(directions::plain()),
        };
        all.take(self.state.dimensions as usize)
    }

    fn directions(&mut self, call: &mut Call) -> Result<Directions<W>> {
        let SobolState {
            seed, dimensions, ..
        } = self.state;
        let (count, shifts) = (dimensions as usize, Directions::<W>::SHIFT);
        let len = 2 * Directions::<W>::NUMBERS * count;
        if self.cached.take() != Some((seed, dimensions)) {
            if std::mem::take(&mut self.is_in_graph) {
                self.table = Scratch::default();
            }
            let mut table = vec![W::default(); len];
            for (d, Dimension { numbers, shift }) in self.dimensions().enumerate() {
                for (k, &word) in numbers[..shifts].iter().chain([&shift]).enumerate() {
                    table[k * count + d] = W::top(word);
                    table[len / 2 + d * Directions::<W>::NUMBERS + k] = W::top(word);
                }
            }
            self.table.hold(call, &table)?;
        }
        self.cached = Some((seed, dimensions));
        Ok(Directions {
            table: self.table.reserve(call, len as u64)?,
            dimensions,
        })
    }

    fn run<T>(&mut self, call: &mut Call, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        SobolFill<W, T>: Runnable,
    {
        let SobolState {
            dimensions,
            offset,
            interleaved,
            ..
        } = self.state;
        if !target.total.is_multiple_of(dimensions.into()) {
            return Err(Error::PartialPoint {
                len: target.total,
                dimensions,
            });
        }
        let (out, points) = (target.out.span(), target.total / u64::from(dimensions));
        if out.len > 0 {
            let (directions, width) = (
                self.directions(call)?,
                NonZeroU32::new(dimensions)
                    .filter(|_| interleaved)
                    .unwrap_or(NonZeroU32::MIN),
            );
            let plan = SobolFill {
                directions,
                width,
                offset,
                points,
                start: target.start,
                out,
                transform,
            };
            call.run(&plan)?;
        }
        self.state.offset = offset.wrapping_add(points);
        Ok(())
    }

    fn apply(&mut self, change: Change) -> Result<()> {
        let state = &mut self.state;
        match change {
            Change::Restart(seed) if state.is_seeded() => (state.seed, state.offset) = (seed, 0),
            Change::Seed(seed) if state.is_seeded() => state.seed = seed,
            Change::Offset(offset) => state.offset = offset,
            Change::Ordering(Ordering::Default) => state.interleaved = false,
            Change::Ordering(Ordering::Interleaved) => state.interleaved = true,
            Change::Dimensions(dimensions) => {
                check_dimensions(dimensions)?;
                state.dimensions = dimensions;
            }
            Change::Initialize => {}
            _ => return Err(change.refused_by(state.kind)),
        }
        Ok(())
    }
}

macro_rules! sobol_stream {
    ($word:ty, $draws:ident $(, $alias:ident)?) => {
        impl Algorithm for SobolStream<$word> {
            fn kind(&self) -> Kind {
                self.state.kind
            }

            fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()> {
                let bits = $draws::Bits::default();
                match recipe {
                    $(Recipe::$alias(table) => self.run(call, bits.then(table), target),)?
                    Recipe::Inversion(table) => self.run(call, bits.then(table), target),
                    _ => with_quantile_transform!($draws, PoissonFromNormal, recipe, target.out.dtype, |transform| {
                        self.run(call, transform, target)
                    }),
                }
            }

            fn follow(&mut self, dialect: Dialect) {
                if dialect.cuts_offset(self.state.kind) {
                    self.state.offset %= 1 << 32;
                }
            }

            fn change(&mut self, _: &mut Call, change: Change) -> Result<()> {
                self.apply(change)
            }

            fn set_up(&mut self, call: &mut Call) -> Result<()> {
                self.directions(call).map(drop)
            }

            fn prepare_for_graph(&mut self, call: &mut Call) -> Result<()> {
                self.set_up(call)?;
                self.is_in_graph = true;
                Ok(())
            }

            fn save(&self, _: &Workspace) -> Result<Saved> {
                Ok(Saved::Sobol(self.state))
            }
        }
    };
}

sobol_stream!(u32, one_word_draws, Alias);
sobol_stream!(u64, wide_draws);
