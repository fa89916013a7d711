//! A generator that follows its outputs from device to device.

use std::ops::Deref;

use twinrand::any::Generator;
use twinrand::{Cuda, Device};

use crate::error::Result;

pub struct Placed {
    pub generator: Generator,
    /// A stream that nobody else can destroy, for a generator on a GPU to stay on between calls. It comes
    /// after the generator, which uses it when it is dropped.
    home: Option<Box<dyn Deref<Target = Cuda> + Send>>,
}

impl Placed {
    pub fn on_cpu(generator: Generator) -> Self {
        let home = None;
        Self { generator, home }
    }

    /// Runs `work` with the generator on `device`, whose stream may be destroyed afterwards.
    pub fn visit<T>(
        &mut self,
        device: &Device,
        work: impl FnOnce(&mut Generator) -> Result<T>,
    ) -> Result<T> {
        let Device::Cuda(gpu) = device else {
            if self.home.is_some() {
                self.generator = Generator::resume(device, &self.generator.state()?)?;
                self.home = None;
            }
            return work(&mut self.generator);
        };
        let home = match &self.home {
            Some(home) if home.shares_context_with(gpu) => Cuda::clone(home),
            _ => {
                // SAFETY: only the generator keeps a clone, and it is dropped or replaced before its home is.
                let home = unsafe { gpu.on_own_stream() }?;
                self.generator = Generator::resume(Cuda::clone(&home), &self.generator.state()?)?;
                Cuda::clone(self.home.insert(home))
            }
        };
        self.generator.move_to(device)?;
        let result = work(&mut self.generator);
        if !gpu.has_lasting_stream() {
            self.generator.move_to(home)?;
        }
        result
    }
}
