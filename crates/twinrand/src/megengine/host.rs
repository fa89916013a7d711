//! The operators that call cuRAND's host API.

use super::state::{ANOTHER_OPERATOR, Position};
use super::{State, require_elements};
use crate::backend::cpu::DefaultFloatMode;
use crate::curand::{self, Generator, Kind, Request};
use crate::error::{require_finite, require_output_type};
use crate::memory::{Use, Workspace};
use crate::{AnyView, DType, Device, Error, Memory, Result};

/// An operator without its type or its back end's.
#[derive(Debug)]
pub(super) struct Host {
    generator: Generator,
    /// For checking an output before the generator is touched.
    workspace: Workspace,
    /// The generator gets it at the next call, so a seed that is taken back has no effect.
    pub seed: u64,
}

impl Host {
    pub fn new(device: Device, seed: u64) -> Self {
        Self {
            generator: Generator::xorwow(device.clone(), 0),
            workspace: Workspace::new(device),
            seed,
        }
    }

    fn resume(device: Device, seed: u64, saved: &curand::State) -> Result<Self> {
        let generator = Generator::resume(device.clone(), saved)?;
        if generator.kind() != Kind::Xorwow {
            return Err(Error::DamagedState("its generator is not XORWOW"));
        }
        Ok(Self {
            generator,
            workspace: Workspace::new(device),
            seed,
        })
    }

    pub fn move_to(&mut self, device: Device) -> Result<()> {
        self.generator.move_to(device.clone())?;
        self.workspace = Workspace::new(device);
        Ok(())
    }

    /// Takes up the seed, once it is clear that the generator will not refuse `out`.
    fn begin(&mut self, operation: &'static str, out: AnyView) -> Result<()> {
        require_output_type(operation, out.dtype(), &[DType::F32])?;
        self.workspace.device().refuse_capture()?;
        self.workspace.call().lend("the output", Use::Write(out))?;
        self.generator.set_seed_without_rewind(self.seed)
    }

    pub fn uniform(&mut self, mut out: AnyView) -> Result<()> {
        self.begin("uniform", out.reborrow())?;
        self.generator.fill(Request::Uniform, out)
    }

    pub fn gaussian(&mut self, mut out: AnyView, mean: f32, std: f32) -> Result<()> {
        let (len, [mean, std]) = (out.len() as u64, [mean, std].map(DefaultFloatMode::widen));
        require_elements(len)?;
        require_finite("the mean", mean)?;
        require_finite("the standard deviation", std)?;
        self.begin("normal", out.reborrow())?;
        let (request, even) = (Request::Normal { mean, std }, len & !1);
        if even < len {
            let last = out.reborrow().part(even, 1);
            self.generator.fill(request, last.window(0, 2)?)?;
        }
        if even > 0 {
            self.generator.fill(request, out.part(0, even))?;
        }
        Ok(())
    }
}

macro_rules! host_operator {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name {
            host: Host,
        }

        impl $name {
            /// A new operator with this seed.
            pub fn new(device: impl Into<Device>, seed: u64) -> Self {
                Self { host: Host::new(device.into(), seed) }
            }

            /// An operator that goes on from `state`.
            ///
            /// # Errors
            /// If the state is another operator's, or was loaded from a damaged file.
            pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
                let Position::$name(saved) = &state.operator else {
                    return Err(ANOTHER_OPERATOR);
                };
                let host = Host::resume(device.into(), state.seed, saved)?;
                Ok(Self { host })
            }

            /// The current position.
            pub fn state(&self) -> State {
                let saved = self.host.generator.state().expect("XORWOW's position is on the host");
                State::new(self.host.seed, Position::$name(saved))
            }

            /// Sets `param().seed`, which the next call hands to
            /// [`Generator::set_seed_without_rewind`]. To rewind, make a new operator.
            pub fn set_seed_without_rewind(&mut self, seed: u64) {
                self.host.seed = seed;
            }

            /// Goes on with another stream, as [`Generator::move_to`] does.
            pub fn move_to(&mut self, device: impl Into<Device>) -> Result<()> {
                self.host.move_to(device.into())
            }
        }
    };
}

host_operator! {
    /// `UniformRNG`.
    Uniform
}

impl Uniform {
    /// Values in (0, 1]: those of [`Generator::uniform`].
    pub fn fill(&mut self, out: &mut (impl Memory<f32> + ?Sized)) -> Result<()> {
        self.host.uniform(AnyView::new(out))
    }
}

host_operator! {
    /// `GaussianRNG`.
    Gaussian
}

impl Gaussian {
    /// `mean + std z`, as [`Generator::normal`] gives it. cuRAND makes normals in pairs, so the last of an
    /// odd number is drawn first, from a pair of its own.
    ///
    /// # Errors
    /// If `out` is empty, or a parameter is not finite.
    pub fn fill(
        &mut self,
        out: &mut (impl Memory<f32> + ?Sized),
        mean: f32,
        std: f32,
    ) -> Result<()> {
        self.host.gaussian(AnyView::new(out), mean, std)
    }
}
