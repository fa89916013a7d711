//! CUTLASS 4's random fills, on the host and on the device. Those of 3.6 and later are the same.
//!
//! ```
//! use twinrand::cutlass4::{Generator, Source};
//! use twinrand::{Card, Cpu};
//!
//! // Matrix A of CUTLASS's example 48: BlockFillRandomUniform(a, size, 2023, 8, -8, 0).
//! let mut a = vec![0.0f32; 4096];
//! Generator::new(Cpu::new(), 2023, Source::Device(Card::H100_SXM)).uniform(&mut a, -8.0, 8.0, Some(0))?;
//! assert_eq!(a[..5], [3.0, -2.0, -6.0, 7.0, -8.0]);
//! # Ok::<(), twinrand::Error>(())
//! ```

mod device;
mod host;
mod request;
mod source;

use twinrand_core::plan::index_map::IndexMap;
use twinrand_core::plan::strided::{Stored, Strided};

use host::Host;
pub use request::Request;
pub use source::Source;

use crate::memory::{Order, Workspace};
use crate::state::{Format, family};
use crate::{AnyView, Device, Result, bf16, f16};

/// A seed, and which of CUTLASS's functions draw from it. Nothing moves on: each fill starts from the seed again.
///
/// # Errors
/// Besides what each method lists, any call on a GPU fails if its output is on another GPU, during the
/// capture of a CUDA graph, or if the driver reports an error.
#[derive(Debug)]
pub struct Generator {
    workspace: Workspace,
    state: State,
    host: Host,
}

/// Everything that decides a [`Generator`]'s bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct State {
    format: Format<{ family::CUTLASS4 }>,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    seed: u64,
    source: Source,
}

impl Generator {
    /// The fills of `source` with this seed. Any of them runs on either back end.
    pub fn new(device: impl Into<Device>, seed: u64, source: Source) -> Self {
        Self {
            workspace: Workspace::new(device.into()),
            state: State {
                format: Format,
                seed,
                source,
            },
            host: Host::default(),
        }
    }

    /// A generator with the seed and the source of `state`.
    ///
    /// # Errors
    /// None at present: every state is sound.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        Ok(Self::new(device, state.seed, state.source))
    }

    /// The seed and the source.
    pub fn state(&self) -> State {
        self.state.clone()
    }

    /// Sets the seed of the fills that follow.
    pub fn seed(&mut self, seed: u64) {
        self.state.seed = seed;
    }

    /// Runs either fill into memory of any type. The typed methods come here.
    ///
    /// For a `TensorView`, give `out` its [strides](AnyView::strided). The elements take their values in the order
    /// of their coordinates, the last one fastest, and nothing between them is written.
    ///
    /// # Errors
    /// As the typed method, and for a window.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        let (State { seed, source, .. }, call) = (self.state.clone(), &mut self.workspace.call());
        request.check()?;
        let kind = with_dtype!(
            request.name(),
            out.dtype(),
            [f16, bf16, f32, f64, i32, i8],
            |T| Ok(T::KIND)
        )?;
        let threads = source.threads()?;
        call.device().refuse_capture()?;
        out.require_whole()?;
        let arranged = call.arrange(out, &[], None, Order::Logical)?;
        let (start, len) = (arranged.target.out.bytes().start, arranged.target.total);
        let map = match arranged.walk {
            _ if len == 0 => return Ok(()),
            Some(walk) => IndexMap::new(walk.axes().map(|(extent, step)| (extent, step.places[0]))),
            None => IndexMap::new([(len, 1)].into_iter()),
        };
        let out = Strided { start, kind, map };
        match threads {
            Some(threads) => device::fill(call, seed, threads, request, out),
            None => self.host.fill(call, seed, request, out),
        }
    }

    beside_fill!(Request, workspace);
}
