//! The generator that users hold.

use super::serve::{MtCall, Scratches};
use super::state::BYTES;
use super::{MtState, Platform};
use crate::memory::Workspace;
use crate::torch::{Release, Request};
use crate::{AnyView, Device, Float, Memory, Result};

/// A `torch.Generator(device="cpu")`, which is a Mersenne Twister.
///
/// This is the stream of every tensor that PyTorch makes on the CPU, whether or not it is then moved to a
/// GPU. The device only says where the values are made: both back ends give the same bytes.
///
/// ```
/// use twinrand::Cpu;
/// use twinrand::torch::{MtGenerator, Platform};
///
/// let mut rng = MtGenerator::new(Cpu::new(), 42, Platform::Linux); // torch.manual_seed(42)
/// let mut noise = [0.0f32; 3];
/// rng.randn(&mut noise)?; // torch.randn(3)
/// assert_eq!(format!("{noise:.4?}"), "[0.3367, 0.1288, 0.2345]");
/// # Ok::<(), twinrand::Error>(())
/// ```
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its memory is on another GPU, if memory runs
/// out, if the driver reports an error, or during the capture of a CUDA graph.
#[doc(alias = "torch.Generator")]
#[derive(Debug)]
pub struct MtGenerator {
    workspace: Workspace,
    scratch: Scratches,
    state: MtState,
}

impl MtGenerator {
    /// The generator that `torch.manual_seed(seed)` leaves on this platform. Only the low 32 bits of the
    /// seed decide its numbers.
    pub fn new(device: impl Into<Device>, seed: u64, platform: Platform) -> Self {
        Self::at(device, MtState::seeded(seed, platform, Release::default()))
    }

    /// This generator, giving the stream of `release` from here on. A new one gives that of 2.11.
    #[must_use]
    pub fn with_release(mut self, release: Release) -> Self {
        self.state.release = release;
        self
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(device: impl Into<Device>, state: &MtState) -> Result<Self> {
        state.check()?;
        Ok(Self::at(device, state.clone()))
    }

    fn at(device: impl Into<Device>, state: MtState) -> Self {
        Self {
            workspace: Workspace::new(device.into()),
            scratch: Scratches::default(),
            state,
        }
    }

    /// The current position, with the platform and the release. It never waits for a GPU.
    pub fn state(&self) -> MtState {
        self.state.clone()
    }

    /// The platform whose stream this is.
    pub fn platform(&self) -> Platform {
        self.state.platform
    }

    /// The release whose stream this is.
    pub fn release(&self) -> Release {
        self.state.release
    }

    /// `manual_seed`: sets the seed and rewinds. Python's negative seeds are `seed as u64`.
    #[doc(alias = "torch.manual_seed")]
    pub fn manual_seed(&mut self, seed: u64) {
        self.state = MtState::seeded(seed, self.platform(), self.release());
    }

    /// `initial_seed`, with all its 64 bits.
    pub fn initial_seed(&self) -> u64 {
        self.state.seed
    }

    /// The 5056 bytes of `torch.get_rng_state()`.
    #[doc(alias("get_rng_state", "get_state"))]
    pub fn rng_state(&self) -> [u8; BYTES] {
        self.state.to_bytes()
    }

    /// `torch.set_rng_state`: takes the bytes of [`rng_state`](Self::rng_state), or PyTorch's own.
    ///
    /// # Errors
    /// For any other length, and for bytes that no generator leaves.
    #[doc(alias = "set_state")]
    pub fn set_rng_state(&mut self, bytes: &[u8]) -> Result<()> {
        self.state = MtState::from_bytes(bytes, self.platform(), self.release())?;
        Ok(())
    }

    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// All serve a range of a longer fill but those that run on the host. Those whose parameters are all
    /// numbers also serve a box and strides.
    /// Dropout's `width` concerns only the CUDA generator, and is ignored.
    ///
    /// # Errors
    /// As the operator's typed method, and if a tensor has a type that the operator does not take.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.operate(|operation| operation.serve(request, out))
    }

    /// One epoch of `DataLoader(dataset, shuffle=True)` without a generator of its own: the indices of a
    /// dataset as long as `out`, in the order visited. Returns the base seed of the loader's workers.
    ///
    /// ```
    /// use twinrand::Cpu;
    /// use twinrand::torch::{MtGenerator, Platform};
    ///
    /// let mut order = [0; 6];
    /// MtGenerator::new(Cpu::new(), 42, Platform::Linux).data_loader_order(&mut order)?;
    /// assert_eq!(order, [4, 5, 1, 0, 3, 2]);
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are 2^32 indices or more.
    #[doc(alias("DataLoader", "RandomSampler"))]
    pub fn data_loader_order(&mut self, out: &mut (impl Memory<i64> + ?Sized)) -> Result<u64> {
        self.operate(|operation| operation.data_loader_order(AnyView::new(out)))
    }

    /// `dropout` with `inplace=True`, in training. With `p` of 0 or 1 the generator does not move.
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

    /// Runs `work` on a copy of the state, which takes the state's place only if it succeeds.
    fn operate<'a, T>(&'a mut self, work: impl FnOnce(&mut MtCall<'a>) -> Result<T>) -> Result<T> {
        // The state is on the host, so every replay of a graph would give the same numbers.
        self.workspace.device().refuse_capture()?;
        let mut operation = MtCall {
            call: self.workspace.call(),
            scratch: &mut self.scratch,
            platform: self.state.platform,
            release: self.state.release,
            source: self.state.source(),
        };
        let result = work(&mut operation)?;
        self.state.follow(&operation.source);
        Ok(result)
    }
}
