//! The generator that users hold, and its state.

use twinrand_core::plan::order::key::{Key, KeyAdvance, KeySource};
use twinrand_core::plan::{Each, Span};

use super::{PhiloxCall, State};
use crate::error::require;
use crate::memory::{Scratch, Workspace, Zeros};
use crate::state::Format;
use crate::torch::{Release, Request, VectorWidth};
use crate::{AnyView, Card, DType, Device, Float, Memory, Result};

/// A `torch.Generator(device="cuda")`.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its memory is on another GPU, if memory
/// runs out, or if the driver reports an error. The seed and the offset can fail to be read or set only
/// after [`make_capturable`](Self::make_capturable), when they are on the GPU.
#[doc(alias = "torch.Generator")]
#[derive(Debug)]
pub struct Generator {
    workspace: Workspace,
    card: Card,
    release: Release,
    key: Kept,
    scratch: Scratch,
    packed_weights: Scratch,
    zeros: Zeros,
}

/// Where the seed and the offset are.
#[derive(Debug)]
enum Kept {
    OnHost(Key),
    /// In the workspace, where the replays of a CUDA graph move it on.
    OnDevice(Span<Key>),
}

impl Generator {
    /// The generator that `torch.manual_seed(seed)` leaves on a machine with this card.
    pub fn new(device: impl Into<Device>, seed: u64, card: Card) -> Self {
        Self {
            workspace: Workspace::new(device.into()),
            card,
            release: Release::default(),
            key: Kept::OnHost(Key { seed, offset: 0 }),
            scratch: Scratch::default(),
            packed_weights: Scratch::default(),
            zeros: Zeros::default(),
        }
    }

    /// This generator, giving the stream of `release` from here on. A new one gives that of 2.11.
    #[must_use]
    pub fn with_release(mut self, release: Release) -> Self {
        self.release = release;
        self
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        let mut rng = Self::new(device, state.seed, state.card).with_release(state.release);
        rng.set_offset(state.offset)?;
        Ok(rng)
    }

    /// The current position, with the card and the release.
    pub fn state(&self) -> Result<State> {
        let Key { seed, offset } = self.key()?;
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
        self.card
    }

    /// The release whose stream this is.
    pub fn release(&self) -> Release {
        self.release
    }

    /// [`Release::dropout_width`] for this generator's release and card.
    pub fn dropout_width(&self, dtype: DType, len: u64, address: u64) -> VectorWidth {
        (self.release).dropout_width_on(self.card.vendor(), dtype, len, address)
    }

    /// `manual_seed`: sets the seed and rewinds.
    #[doc(alias = "torch.cuda.manual_seed")]
    pub fn manual_seed(&mut self, seed: u64) -> Result<()> {
        self.set_key(Key { seed, offset: 0 })
    }

    /// `initial_seed`.
    pub fn initial_seed(&self) -> Result<u64> {
        Ok(self.key()?.seed)
    }

    /// `get_offset`: how many words of each subsequence are spent.
    #[doc(alias = "get_offset")]
    pub fn offset(&self) -> Result<u64> {
        Ok(self.key()?.offset)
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
        let Key { seed, offset } = self.key()?;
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
        self.set_key(Key { seed, offset })
    }

    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// The elementwise ones serve any window or [`Shard`](crate::Shard), and tensors with strides. For a
    /// window, a tensor of parameters holds the part.
    ///
    /// # Errors
    /// As the operator's typed method, and if a tensor has a type that the operator does not take.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.serve(|operation| operation.serve(request, out))
    }

    /// Runs an operator from the current key, and moves on by the words that it returns.
    pub(in crate::torch) fn serve<'a>(
        &'a mut self,
        operator: impl FnOnce(&mut PhiloxCall<'a>) -> Result<u64>,
    ) -> Result<()> {
        let key = match self.key {
            Kept::OnHost(key) => {
                // Every replay would get this key.
                self.workspace.device().refuse_capture()?;
                KeySource::by_value(key)
            }
            Kept::OnDevice(key) => KeySource::resident(key),
        };
        let mut operation = PhiloxCall {
            call: self.workspace.call(),
            card: self.card,
            release: self.release,
            key,
            scratch: &mut self.scratch,
            packed_weights: &mut self.packed_weights,
            zeros: &mut self.zeros,
        };
        // `CUDAGeneratorState::increase` rounds up to whole blocks.
        let words = operator(&mut operation)?.next_multiple_of(4);
        match &mut self.key {
            Kept::OnHost(key) => *key = key.ahead(words),
            &mut Kept::OnDevice(resident) if words > 0 => {
                operation.call.run(&Each(KeyAdvance { resident, words }))?;
            }
            Kept::OnDevice(_) => {}
        }
        Ok(())
    }

    /// `dropout` with `inplace=True`, in training. Its mask is not that of
    /// [`dropout`](Self::dropout). With `p` of 0 or 1 the generator does not move.
    ///
    /// # Errors
    /// Unless `p` is from 0 to 1.
    #[doc(alias = "dropout_")]
    pub fn dropout_in_place<T: Float>(
        &mut self,
        tensor: &mut (impl Memory<T> + ?Sized),
        p: f64,
    ) -> Result<()> {
        let (out, input) = AnyView::new(tensor).in_place();
        self.fill(Request::DropoutInPlace { input, p }, out)
    }

    beside_fill!(Request, workspace);

    /// The key's value. Reading a resident one waits for the GPU.
    fn key(&self) -> Result<Key> {
        match self.key {
            Kept::OnHost(key) => Ok(key),
            Kept::OnDevice(key) => Ok(self.workspace.download(key)?[0]),
        }
    }

    fn set_key(&mut self, new: Key) -> Result<()> {
        match &mut self.key {
            Kept::OnHost(key) => *key = new,
            Kept::OnDevice(key) => self.workspace.call().upload(*key, &[new])?,
        }
        Ok(())
    }

    /// Moves the seed and the offset into GPU memory, so that fills can be captured in a CUDA graph and
    /// each replay gives the next numbers. Call it before the capture begins.
    ///
    /// From then on, reading either waits for the stream, and setting either reaches graphs that were
    /// captured earlier. The generator must outlive their replays.
    ///
    /// # Errors
    /// If a capture has begun.
    pub fn make_capturable(&mut self) -> Result<()> {
        self.workspace.device().refuse_capture()?;
        if let Kept::OnHost(key) = self.key {
            self.key = Kept::OnDevice(Scratch::default().hold(&mut self.workspace.call(), &[key])?);
        }
        Ok(())
    }
}
