//! A generator that threads can share, and that follows its outputs from device to device.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twinrand::request::Argument;
use twinrand::{AnyView, Cpu, Device, Shard, curand, torch};

use crate::argument::Given;
use crate::error::{Result, value_error};
use crate::family::Generator;
use crate::fork::without_gil;
use crate::memory::Memory;
use crate::operators::Operator;
use crate::place::{Gpu, Place};

struct Placed {
    generator: Generator,
    /// After the generator, which uses the stream when it is dropped.
    place: Place,
}

impl Placed {
    fn on_cpu(generator: Generator) -> Self {
        let place = Place(None);
        Self { generator, place }
    }

    /// Leaves the old place in `place`, for the caller to drop once it has the GIL again.
    fn go_to(&mut self, place: &mut Place, device: &Device) -> Result<()> {
        if place.ordinal() != self.place.ordinal() {
            let state = self.generator.state()?;
            self.generator = self.generator.resumed(device.clone(), &state)?;
        } else if place.stream() != self.place.stream() {
            self.generator.move_to(device.clone())?;
        } else {
            return Ok(());
        }
        std::mem::swap(&mut self.place, place);
        Ok(())
    }
}

/// Views on their way into the closure that runs without the GIL.
struct Call<'a> {
    arguments: Vec<(&'static str, Argument<'a>)>,
    out: AnyView<'a>,
}

// SAFETY: pyo3 asks for `Send` only to keep Python's objects out. The closure runs on the same thread.
unsafe impl Send for Call<'_> {}

/// The whole's shape, and the box's start and end along each dimension.
type Part = (Vec<u64>, Vec<(u64, u64)>);

#[pyclass(frozen, module = "twinrand._native")]
pub struct Engine(Mutex<Placed>);

impl Engine {
    fn new(generator: Generator) -> Self {
        Self(Mutex::new(Placed::on_cpu(generator)))
    }

    /// Waits for the lock without the GIL, so that other threads run meanwhile.
    fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut Placed) -> T + Send) -> T {
        without_gil(py, || {
            work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
        })
    }
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn curand(
        kind: &str,
        seed: Option<u64>,
        offset: Option<u64>,
        ordering: Option<&str>,
        dimensions: Option<u32>,
    ) -> Result<Self> {
        let mut rng = curand::Generator::new(Cpu::new().into(), kind.parse()?)?;
        if let Some(seed) = seed {
            rng.seed(seed)?;
        }
        if let Some(ordering) = ordering {
            rng.set_ordering(ordering.parse()?)?;
        }
        if let Some(dimensions) = dimensions {
            rng.set_dimensions(dimensions)?;
        }
        if let Some(offset) = offset {
            rng.set_offset(offset)?;
        }
        Ok(Self::new(Generator::Curand(rng)))
    }

    #[staticmethod]
    fn torch_cuda(seed: u64, card: &str, release: Option<&str>) -> Result<Self> {
        let release = release.map(str::parse).transpose()?.unwrap_or_default();
        let rng = torch::Generator::new(Cpu::new().into(), seed, card.parse()?);
        Ok(Self::new(Generator::TorchCuda(rng.with_release(release))))
    }

    #[staticmethod]
    fn torch_cpu(seed: u64, platform: &str) -> Result<Self> {
        let rng = torch::MtGenerator::new(Cpu::new().into(), seed, platform.parse()?);
        Ok(Self::new(Generator::TorchCpu(rng)))
    }

    /// Runs an operator on `gpu`, or else on the CPU. `arguments` are in the order of its parameters.
    ///
    /// `part` makes `out` a box of a larger tensor. With `at`, a seed and an offset, PyTorch's CUDA generator
    /// starts from there, and the offset that it reaches is returned.
    #[pyo3(signature = (operator, arguments, out, gpu = None, part = None, at = None))]
    fn fill(
        &self,
        operator: &Operator,
        arguments: &Bound<PyTuple>,
        out: &Bound<PyAny>,
        gpu: Option<Py<Gpu>>,
        part: Option<Part>,
        at: Option<(u64, u64)>,
    ) -> Result<Option<u64>> {
        let (py, name) = (out.py(), operator.0.name);
        let (given, out) = (Given::all(operator.0, arguments)?, Memory::of(out)?);
        let shard = part.map(|(whole, bounds)| {
            let ranges: Vec<_> = bounds.iter().map(|&(start, end)| start..end).collect();
            Shard::new(&whole, &ranges)
        });
        let shard = shard.transpose()?;

        let mut place = Place(gpu);
        let device = place.device();
        let arguments = given.iter().map(|given| given.argument(&device));
        let call = Call {
            arguments: arguments.collect::<Result<_>>()?,
            out: match &shard {
                Some(shard) => out.output(&device)?.of_shard(shard)?,
                None => out.output(&device)?,
            },
        };
        self.with(py, |placed| {
            // The braces make the closure take the whole `Call`, and not its fields, which are not `Send`.
            let Call { arguments, out } = { call };
            placed.go_to(&mut place, &device)?;
            match (at, &mut placed.generator) {
                (None, generator) => generator.fill(name, arguments, out).map(|()| None),
                (Some((seed, offset)), Generator::TorchCuda(rng)) => {
                    rng.manual_seed(seed)?;
                    rng.set_offset(offset)?;
                    rng.fill(torch::Request::from_arguments(name, arguments)?, out)?;
                    Ok(Some(rng.offset()?))
                }
                _ => Err(value_error("only PyTorch's CUDA generator takes an offset")),
            }
        })
    }

    fn seed(&self, py: Python, seed: u64) -> Result<()> {
        self.with(py, |placed| placed.generator.seed(seed))
    }

    fn state(&self, py: Python) -> Result<String> {
        self.with(py, |placed| placed.generator.state())
    }

    /// A new engine of the same family, which goes on from `state`.
    fn resumed(&self, py: Python, state: &str) -> Result<Self> {
        let cpu = Cpu::new().into();
        (self.with(py, |placed| placed.generator.resumed(cpu, state))).map(Self::new)
    }

    fn rng_state(&self, py: Python) -> Result<Vec<u8>> {
        self.with(py, |placed| placed.generator.rng_state())
    }

    fn set_rng_state(&self, py: Python, bytes: &[u8]) -> Result<()> {
        self.with(py, |placed| placed.generator.set_rng_state(bytes))
    }
}
