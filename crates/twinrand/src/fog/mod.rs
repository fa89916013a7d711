//! The buffered sampler of NVIDIA's randomFog sample: one uniform at a time, from XORWOW, Sobol or
//! scrambled Sobol.
//!
//! ```
//! use twinrand::{Cpu, fog};
//!
//! let mut sampler = fog::Sampler::new(Cpu::new(), 12345, 2, 100_000)?;
//! sampler.select(fog::Source::Sobol)?;
//! assert_eq!(sampler.to_string(), "Sobol (dimensions=2)");
//!
//! // A point's coordinates come one after another. Point 0 is the origin.
//! let points: Vec<f32> = sampler.by_ref().skip(2).take(4).collect();
//! assert_eq!(points, [0.5, 0.5, 0.75, 0.25]);
//! # Ok::<(), twinrand::Error>(())
//! ```

use std::fmt::{self, Display};

use crate::curand::{Generator, Kind, MOST_DIMENSIONS, Ordering, check_dimensions};
use crate::error::require;
use crate::state::{Format, family};
use crate::{Backend, Buffer, Device, Error, Result};

/// The generator that a [`Sampler`] reads. Each keeps its place while another is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Source {
    /// XORWOW, which is selected at first.
    Xorwow,
    /// 32-bit Sobol points.
    Sobol,
    /// 32-bit Sobol points with cuRAND's scramble, which is read from the installed libcurand.
    ScrambledSobol,
}

/// Everything that decides a [`Sampler`]'s next values. It belongs to no back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::FOG }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    dimensions: u32,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    batch: u64,
    source: Source,
    /// The sample sizes its first batches for Sobol, although XORWOW is selected.
    just_constructed: bool,
    /// The offset of each source's current batch.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact_array"))]
    offsets: [u64; 3],
    /// The values of the selected source's batch that are spent.
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    taken: u64,
}

impl State {
    fn check(&self) -> Result<()> {
        require(self.seed != 0, "the seed", "other than 0", self.seed)?;
        require(
            self.batch >= MOST_DIMENSIONS.into(),
            "the batch",
            "at least 20,000",
            self.batch,
        )?;
        check_dimensions(self.dimensions)?;
        if self.taken >= self.batch_len() {
            return Err(Error::DamagedState("its position is outside its batch"));
        }
        Ok(())
    }

    fn batch_len(&self) -> u64 {
        let whole_points = self.source != Source::Xorwow || self.just_constructed;
        self.batch
            - if whole_points {
                self.batch % u64::from(self.dimensions)
            } else {
                0
            }
    }

    /// Moves past the current batch, unless none of it has been used.
    fn finish_batch(&mut self) {
        let width = if self.source == Source::Xorwow {
            1
        } else {
            self.dimensions.into()
        };
        let used = if self.taken > 0 {
            self.batch_len() / width
        } else {
            0
        };
        let offset = &mut self.offsets[self.source as usize];
        (*offset, self.taken) = (offset.wrapping_add(used), 0);
    }

    /// The selected generator, at the start of the current batch.
    fn generator(&self, device: &Device) -> Result<Generator> {
        let sobol = |kind| {
            let mut generator = Generator::new(device, kind)?;
            generator.set_dimensions(self.dimensions)?;
            generator.set_ordering(Ordering::Interleaved)?;
            Ok(generator)
        };
        let mut generator = match self.source {
            Source::Xorwow => Generator::xorwow(device, self.seed),
            Source::Sobol => sobol(Kind::Sobol32)?,
            Source::ScrambledSobol => sobol(Kind::ScrambledSobol32)?,
        };
        generator.set_offset(self.offsets[self.source as usize])?;
        Ok(generator)
    }
}

/// The sample's `RNG` class: uniforms in (0, 1], made a batch at a time.
///
/// Each method that changes a setting drops the rest of the batch, and the generator goes on after
/// it. So the size of a batch shapes the sequence.
///
/// It prints as the sample's info string. As an [`Iterator`] it ends only where
/// [`uniform`](Self::uniform) would fail.
#[derive(Debug)]
pub struct Sampler {
    state: State,
    device: Device,
    memory: Buffer<f32>,
    /// The generator of the batch after `values`, or of the current one while that is empty.
    generator: Option<Generator>,
    values: Vec<f32>,
}

impl Sampler {
    /// A sampler on XORWOW. Its Sobol points have `dimensions` coordinates, and a batch has `batch`
    /// values, rounded down to whole points.
    ///
    /// # Errors
    /// If `seed` is 0, `dimensions` is outside 1 to 20,000, `batch` is below 20,000, or memory runs out.
    pub fn new(
        device: impl Into<Device>,
        seed: u64,
        dimensions: u32,
        batch: usize,
    ) -> Result<Self> {
        let (batch, source) = (batch as u64, Source::Xorwow);
        let state = State {
            format: Format,
            seed,
            dimensions,
            batch,
            source,
            just_constructed: true,
            offsets: [0; 3],
            taken: 0,
        };
        Self::resume(device, &state)
    }

    /// A sampler that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file, and as [`new`](Self::new) and [`select`](Self::select).
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        state.check()?;
        let device = device.into();
        let generator = Some(state.generator(&device)?);
        let memory = device.zeros(state.batch.try_into().unwrap_or(usize::MAX))?;
        Ok(Self {
            state: *state,
            device,
            memory,
            generator,
            values: Vec::new(),
        })
    }

    /// The current position.
    pub fn state(&self) -> State {
        self.state
    }

    /// The selected generator.
    pub fn source(&self) -> Source {
        self.state.source
    }

    /// The coordinates of a Sobol point.
    pub fn dimensions(&self) -> u32 {
        self.state.dimensions
    }

    /// `getNextU01`: the next value. Sobol's come point by point.
    ///
    /// # Errors
    /// If a new batch is due, and memory runs out or the driver reports an error.
    #[inline]
    pub fn uniform(&mut self) -> Result<f32> {
        if self.values.is_empty() {
            self.make_batch()?;
        }
        let value = self.values[self.state.taken as usize];
        self.state.taken += 1;
        if self.state.taken == self.values.len() as u64 {
            self.state.finish_batch();
            self.values = Vec::new();
        }
        Ok(value)
    }

    #[cold]
    fn make_batch(&mut self) -> Result<()> {
        // After a failure the generator may have moved, so it is made anew.
        let mut generator = self
            .generator
            .take()
            .map_or_else(|| self.state.generator(&self.device), Ok)?;
        let mut batch = self.memory.view(..self.state.batch_len() as usize)?;
        generator.uniform(&mut batch)?;
        (self.values, self.generator) = (self.device.download(&batch)?, Some(generator));
        Ok(())
    }

    /// `selectRng`.
    ///
    /// # Errors
    /// If `source` is scrambled Sobol, and libcurand cannot be loaded.
    pub fn select(&mut self, source: Source) -> Result<()> {
        let state = State {
            source,
            ..self.after_batch()
        };
        self.generator = Some(state.generator(&self.device)?);
        (self.state, self.values) = (state, Vec::new());
        Ok(())
    }

    /// `resetSeed`: rewinds XORWOW. The Sobol generators keep their places.
    pub fn reset_seed(&mut self) {
        self.rewind(&[Source::Xorwow], self.state.dimensions);
    }

    /// `resetDimensions`: rewinds both Sobol generators, with one dimension.
    pub fn reset_dimensions(&mut self) {
        self.rewind(&[Source::Sobol, Source::ScrambledSobol], 1);
    }

    /// `incrementDimensions`: rewinds both Sobol generators, with one dimension more. After 20,000
    /// comes 1.
    pub fn increment_dimensions(&mut self) {
        self.rewind(
            &[Source::Sobol, Source::ScrambledSobol],
            self.state.dimensions % MOST_DIMENSIONS + 1,
        );
    }

    fn after_batch(&self) -> State {
        let mut state = self.state;
        state.finish_batch();
        State {
            just_constructed: false,
            ..state
        }
    }

    fn rewind(&mut self, sources: &[Source], dimensions: u32) {
        self.state = State {
            dimensions,
            ..self.after_batch()
        };
        sources
            .iter()
            .for_each(|&source| self.state.offsets[source as usize] = 0);
        (self.generator, self.values) = (None, Vec::new());
    }
}

impl Iterator for Sampler {
    type Item = f32;

    #[inline]
    fn next(&mut self) -> Option<f32> {
        self.uniform().ok()
    }
}

/// `getInfoString`.
impl Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State {
            seed, dimensions, ..
        } = self.state;
        match self.state.source {
            Source::Xorwow => write!(f, "XORWOW (seed={seed})"),
            Source::Sobol => write!(f, "Sobol (dimensions={dimensions})"),
            Source::ScrambledSobol => write!(f, "Scrambled Sobol (dimensions={dimensions})"),
        }
    }
}
