//! The operators that call cuRAND's host API.

use super::state::{ANOTHER_OPERATOR, Position};
use super::{State, require_elements};
use crate::backend::Device;
use crate::curand::{Generator, Kind};
use crate::error::require_finite;
use crate::{Backend, Error, Memory, Result, View, Window};

macro_rules! host_operator {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<B> {
            generator: Generator<B>,
            device: Device,
            /// The generator gets it at the next call, so a seed that is taken back has no effect.
            seed: u64,
        }

        impl<B: Backend> $name<B> {
            /// A new operator with this seed.
            pub fn new(backend: B, seed: u64) -> Self {
                Self { generator: Generator::xorwow(backend.clone(), 0), device: backend.into(), seed }
            }

            /// An operator that goes on from `state`.
            ///
            /// # Errors
            /// If the state is another operator's, or was loaded from a damaged file.
            pub fn resume(backend: B, state: &State) -> Result<Self> {
                let Position::$name(saved) = &state.operator else {
                    return Err(ANOTHER_OPERATOR);
                };
                let generator = Generator::resume(backend.clone(), saved)?;
                if generator.kind() != Kind::Xorwow {
                    return Err(Error::DamagedState("its generator is not XORWOW"));
                }
                Ok(Self { generator, device: backend.into(), seed: state.seed })
            }

            /// The current position.
            pub fn state(&self) -> State {
                let saved = self.generator.state().expect("XORWOW's position is on the host");
                State::new(self.seed, Position::$name(saved))
            }

            /// Sets `param().seed`, which the next call hands to
            /// [`Generator::set_seed_without_rewind`]. To rewind, make a new operator.
            pub fn set_seed_without_rewind(&mut self, seed: u64) {
                self.seed = seed;
            }

            /// Takes up the seed, once it is clear that the generator will not refuse `out`.
            fn begin(&mut self, out: &mut View<B, f32>) -> Result<()> {
                self.device.refuse_capture()?;
                self.device.writable::<B, f32>(out)?;
                self.generator.set_seed_without_rewind(self.seed)
            }
        }
    };
}

host_operator! {
    /// `UniformRNG`.
    Uniform
}

impl<B: Backend> Uniform<B> {
    /// Values in (0, 1].
    pub fn fill(&mut self, out: &mut (impl Memory<B, f32> + ?Sized)) -> Result<()> {
        let out = &mut View::new(out);
        self.begin(out)?;
        self.generator.uniform(out)
    }
}

host_operator! {
    /// `GaussianRNG`.
    Gaussian
}

impl<B: Backend> Gaussian<B> {
    /// Normal values. cuRAND makes them in pairs, so the last of an odd number is drawn first, from a
    /// pair of its own.
    ///
    /// # Errors
    /// If `out` is empty, or a parameter is not finite.
    pub fn fill(
        &mut self,
        out: &mut (impl Memory<B, f32> + ?Sized),
        mean: f32,
        std: f32,
    ) -> Result<()> {
        let mut out = View::new(out);
        require_elements(out.len() as u64)?;
        require_finite("the mean", mean)?;
        require_finite("the standard deviation", std)?;
        self.begin(&mut out)?;
        let even = out.len() & !1;
        if even < out.len() {
            let mut last = View::new(&mut out).slice(even..)?;
            self.generator
                .normal(&mut Window::new(&mut last, 0, 2)?, mean, std)?;
        }
        if even > 0 {
            self.generator.normal(&mut out.slice(..even)?, mean, std)?;
        }
        Ok(())
    }
}
