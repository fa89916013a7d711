//! The generator that users hold.

use twinrand_core::plan::order::key::Key;
use twinrand_core::transform::Transform;

use super::fills::{grid_fill, reserved_by_fill};
use super::{Launch, Operation, Release, Request, State};
use crate::memory::{Scratch, Workspace};
use crate::state::Format;
use crate::{AnyView, Card, Device, Memory, Result, Storable};

/// Paddle's generator for one GPU. All but `randperm` and the `multinomial`s serve a [`Window`](crate::Window) too.
///
/// Parameters are `f32` for an `f64` output too, as they are in Paddle's operators.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its output is on another GPU, during the
/// capture of a CUDA graph, or if the driver reports an error. With an AMD card, so does all that needs
/// AMD's own math.
#[derive(Debug)]
pub struct Generator {
    workspace: Workspace,
    state: State,
    scratch: Scratch,
    copy: Scratch,
}

impl Generator {
    /// The generator that `paddle.seed(seed)` leaves on a machine with this card. It has the header of 2022, until
    /// [`with_release`](Self::with_release) makes it Paddle 3's.
    pub fn new(device: impl Into<Device>, seed: u64, card: Card) -> Self {
        let state = State {
            format: Format,
            seed,
            offset: 0,
            card,
            release: Release::V2022,
        };
        Self {
            workspace: Workspace::new(device.into()),
            state,
            scratch: Scratch::default(),
            copy: Scratch::default(),
        }
    }

    /// This generator, giving the stream of `release` from here on.
    #[must_use]
    pub fn with_release(mut self, release: Release) -> Self {
        self.state.release = release;
        self
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        let mut rng = Self::new(device, state.seed, state.card).with_release(state.release);
        rng.set_offset(state.offset);
        Ok(rng)
    }

    /// The current position, with the card and the release.
    pub fn state(&self) -> State {
        self.state.clone()
    }

    /// The card whose stream this is.
    pub fn card(&self) -> Card {
        self.state.card
    }

    /// The release whose stream this is.
    pub fn release(&self) -> Release {
        self.state.release
    }

    /// `SetCurrentSeed`: sets the seed and rewinds.
    pub fn seed(&mut self, seed: u64) {
        (self.state.seed, self.state.offset) = (seed, 0);
    }

    /// How many words of each subsequence are spent.
    pub fn offset(&self) -> u64 {
        self.state.offset
    }

    /// Sets the offset. Unlike PyTorch's, it need not be a multiple of 4.
    pub fn set_offset(&mut self, offset: u64) {
        self.state.offset = offset;
    }

    /// Moves past a fill of `elements` elements, and returns its launch for a kernel of your own to run.
    pub fn reserve(&mut self, elements: u64) -> Launch {
        let State {
            seed, offset, card, ..
        } = self.state;
        self.advance(reserved_by_fill(card, elements));
        Launch {
            seed,
            offset,
            elements,
            threads: card.threads_for(elements),
        }
    }

    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// # Errors
    /// As the operator's typed method, and if the operator has no form for the output's type.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        let words = self.operation().serve(request, out)?;
        self.advance(words);
        Ok(())
    }

    beside_fill!(Request, workspace);

    /// Paddle's general form: fills `out` from any distribution composed with any transform.
    ///
    /// An embedded kernel cannot call your code. On a GPU, give a [`reserve`](Self::reserve)d launch to
    /// your own kernel, which gets the same values from [`Launch::run`].
    ///
    /// ```
    /// use twinrand::transform::{Transform, Uniform};
    /// use twinrand::{Card, Cpu, paddle};
    ///
    /// let waits = Uniform::<f64>::default().then(paddle::HostExponential { rate: 2.0 });
    /// let mut out = [-1.0; 100];
    /// paddle::Generator::new(Cpu::new(), 42, Card::V100).distribution_and_transform(&mut out, waits)?;
    /// assert!(out.iter().all(|&wait| wait >= 0.0));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    pub fn distribution_and_transform<T: Transform<Value: Storable>>(
        &mut self,
        out: &mut (impl Memory<T::Value> + ?Sized),
        distribution: T,
    ) -> Result<()> {
        let total = {
            let Operation {
                mut call,
                card,
                key,
                ..
            } = self.operation();
            let target = call.target(AnyView::new(out))?;
            call.run_on_cpu(&grid_fill(card, key, target, distribution))?;
            target.total
        };
        self.reserve(total);
        Ok(())
    }

    fn operation(&mut self) -> Operation<'_> {
        let State {
            seed,
            offset,
            card,
            release,
            ..
        } = self.state;
        Operation {
            call: self.workspace.call(),
            card,
            release,
            key: Key { seed, offset },
            scratch: &mut self.scratch,
            copy: &mut self.copy,
        }
    }

    fn advance(&mut self, words: u64) {
        self.state.offset = self.state.offset.wrapping_add(words);
    }
}
