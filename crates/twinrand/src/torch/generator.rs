//! The generator that users hold, and its state.

use std::marker::PhantomData;

use twinrand_core::plan::order::key::Key;

use super::stream::Stream;
use super::{Release, Request, State};
use crate::error::require;
use crate::format::Format;
use crate::{AnyView, Backend, Card, Cuda, Result};

/// A `torch.Generator(device="cuda")` on back end `B`.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its memory is on another GPU, if memory
/// runs out, or if the driver reports an error. The seed and the offset can fail to be read or set only
/// after [`make_capturable`](Self::make_capturable), when they are on the GPU.
#[doc(alias = "torch.Generator")]
#[derive(Debug)]
pub struct Generator<B> {
    stream: Stream,
    backend: PhantomData<B>,
}

impl<B: Backend> Generator<B> {
    /// The generator that `torch.manual_seed(seed)` leaves on a machine with this card.
    pub fn new(backend: B, seed: u64, card: Card) -> Self {
        Self {
            stream: Stream::new(backend.into(), card, Key { seed, offset: 0 }),
            backend: PhantomData,
        }
    }

    /// This generator, giving the stream of `release` from here on. A new one gives that of 2.11.
    #[must_use]
    pub fn with_release(mut self, release: Release) -> Self {
        self.stream.release = release;
        self
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(backend: B, state: &State) -> Result<Self> {
        let mut rng = Self::new(backend, state.seed, state.card).with_release(state.release);
        rng.set_offset(state.offset)?;
        Ok(rng)
    }

    /// The current position, with the card and the release.
    pub fn state(&self) -> Result<State> {
        let Key { seed, offset } = self.stream.current()?;
        Ok(State {
            format: Format,
            seed,
            offset,
            card: self.card(),
            release: self.release(),
        })
    }

    /// The card whose stream this is.
    pub fn card(&self) -> Card {
        self.stream.card
    }

    /// The release whose stream this is.
    pub fn release(&self) -> Release {
        self.stream.release
    }

    /// `manual_seed`: sets the seed and rewinds.
    #[doc(alias = "torch.cuda.manual_seed")]
    pub fn manual_seed(&mut self, seed: u64) -> Result<()> {
        self.stream.set(Key { seed, offset: 0 })
    }

    /// `initial_seed`.
    pub fn initial_seed(&self) -> Result<u64> {
        Ok(self.stream.current()?.seed)
    }

    /// `get_offset`: how many words of each subsequence are spent.
    #[doc(alias = "get_offset")]
    pub fn offset(&self) -> Result<u64> {
        Ok(self.stream.current()?.offset)
    }

    /// `set_offset`.
    ///
    /// # Errors
    /// Unless `offset` is a multiple of 4.
    pub fn set_offset(&mut self, offset: u64) -> Result<()> {
        self.set(self.initial_seed()?, offset)
    }

    /// The bytes of `torch.cuda.get_rng_state()`: the seed, then the offset, both little-endian.
    #[doc(alias("get_rng_state", "get_state"))]
    pub fn rng_state(&self) -> Result<[u8; 16]> {
        let Key { seed, offset } = self.stream.current()?;
        Ok((u128::from(offset) << 64 | u128::from(seed)).to_le_bytes())
    }

    /// `torch.cuda.set_rng_state`: takes the bytes of [`rng_state`](Self::rng_state), or a seed's 8.
    ///
    /// # Errors
    /// For any other length, or an offset that is no multiple of 4.
    #[doc(alias = "set_state")]
    pub fn set_rng_state(&mut self, bytes: &[u8]) -> Result<()> {
        let (seed, offset) = match bytes.as_chunks() {
            (&[seed], []) => (seed, [0; 8]),
            (&[seed, offset], []) => (seed, offset),
            _ => return require(false, "the state's length", "8 or 16 bytes", bytes.len()),
        };
        self.set(u64::from_le_bytes(seed), u64::from_le_bytes(offset))
    }

    fn set(&mut self, seed: u64, offset: u64) -> Result<()> {
        require(
            offset.is_multiple_of(4),
            "the offset",
            "a multiple of 4",
            offset,
        )?;
        self.stream.set(Key { seed, offset })
    }
}

impl<B: Backend> Generator<B> {
    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// The elementwise ones serve any window or [`Shard`](crate::Shard), and tensors with strides.
    ///
    /// # Errors
    /// As the operator's typed method, and if a tensor has a type that the operator does not take.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.stream.fill(request, out)
    }

    beside_fill!(Request, stream.workspace);
    scalar_methods!();
    shared_methods!();
}

impl Generator<Cuda> {
    /// Moves the seed and the offset into GPU memory, so that fills can be captured in a CUDA graph and
    /// each replay gives the next numbers. Call it before the capture begins.
    ///
    /// From then on, reading either waits for the stream, and setting either reaches graphs that were
    /// captured earlier. The generator must outlive their replays.
    ///
    /// # Errors
    /// If a capture has begun.
    pub fn make_capturable(&mut self) -> Result<()> {
        self.stream.make_resident()
    }
}
