//! One of the two back ends.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Cpu, Cuda, Error, Result};

/// Where a generator runs. It gives the same bytes on each.
///
/// ```
/// use twinrand::curand::{Generator, Request};
/// use twinrand::{Backend, Device};
///
/// let device = Device::best(); // or "cuda:1".parse()?
/// let mut rng = Generator::philox(device.clone(), 1234);
/// assert_eq!(rng.sample_vec::<u32>(Request::Bits, 2)?, [0x2090_b348, 0xda7c_f0ab]);
///
/// let mut noise = device.zeros::<f32>(1 << 20)?; // it stays on the device
/// rng.normal(&mut noise, 0.0, 1.0)?;
/// # Ok::<(), twinrand::Error>(())
/// ```
///
/// [`Memory`](crate::Memory) that is somewhere else is an [`Error::WrongDevice`].
///
/// It prints as, and parses from, `cpu` or `cuda:0`. It also parses from `cuda`, and from `best`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// The CPU.
    Cpu(Cpu),
    /// An NVIDIA GPU.
    Cuda(Cuda),
}

impl Device {
    /// The first GPU if this build and this machine can use it, or else the CPU. [`Cuda::new`] says why not.
    #[cfg_attr(
        unoptimised,
        deprecated = "twinrand is being built unoptimised, and so is a hundred times slower on a CPU. In your workspace's Cargo.toml, set `opt-level = 3` for twinrand and twinrand-core under `[profile.dev.package]`. TWINRAND_UNOPTIMISED=1 ends this warning."
    )]
    pub fn best() -> Self {
        Cuda::new(0).map_or_else(|_| Cpu::new().into(), Self::from)
    }
}

impl From<Cpu> for Device {
    fn from(cpu: Cpu) -> Self {
        Self::Cpu(cpu)
    }
}

impl From<Cuda> for Device {
    fn from(gpu: Cuda) -> Self {
        Self::Cuda(gpu)
    }
}

impl<D: Clone + Into<Self>> From<&D> for Device {
    fn from(device: &D) -> Self {
        device.clone().into()
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(_) => f.pad("cpu"),
            Self::Cuda(gpu) => f.pad(&format!("cuda:{}", gpu.info().ordinal)),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::Parameter {
            name: "the device",
            expected: "`cpu`, `cuda`, `cuda:N` or `best`",
            value: format!("{name:?}"),
        };
        let ordinal = match &name.trim().to_lowercase()[..] {
            "cpu" => return Ok(Cpu::new().into()),
            "best" => return Ok(Self::best()),
            "cuda" => Some(0),
            other => other
                .strip_prefix("cuda:")
                .and_then(|ordinal| ordinal.parse().ok()),
        };
        Cuda::new(ordinal.ok_or_else(unknown)?).map(Self::from)
    }
}
