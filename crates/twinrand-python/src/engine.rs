//! A generator that threads can share.

use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twinrand::any::Generator;
use twinrand::request::Argument;
use twinrand::torch::fused;
use twinrand::{AnyView, Cpu, Shard, curand, cutlass4, paddle, rocrand, torch};

use crate::argument::Given;
use crate::error::{Result, value_error};
use crate::fork::without_gil;
use crate::memory::Memory;
use crate::operators::Operator;
use crate::placed::Placed;
use crate::position::{advance, position_of};
use crate::saved::{Family, from_json, to_json};
use crate::stream::{Stream, Streams};

/// Views on their way into the closure that runs without the GIL.
struct Views<'a> {
    arguments: Vec<(&'static str, Argument<'a>)>,
    out: AnyView<'a>,
}

// SAFETY: pyo3 asks for `Send` only to keep Python's objects out. The closure runs on the same thread.
unsafe impl Send for Views<'_> {}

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

    /// Lends a call's arrays to `work`, with the generator on the device of `out`.
    fn lend<T: Send>(
        &self,
        py: Python,
        given: &[Given],
        out: &Memory,
        shard: Option<&Shard>,
        work: impl FnOnce(&mut Generator, Views) -> Result<T> + Send,
    ) -> Result<T> {
        let streams = Streams::of(out, given.iter().filter_map(Given::memory))?;
        let device = &streams.device;
        let arguments = given.iter().map(|given| given.argument(device));
        let call = Views {
            arguments: arguments.collect::<Result<_>>()?,
            out: match shard {
                Some(shard) => out.output(device)?.of_shard(shard)?,
                None => out.output(device)?,
            },
        };
        self.with(py, |placed| {
            streams.in_order(|| placed.visit(device, |generator| work(generator, call)))
        })
    }
}

fn release_named(release: Option<&str>) -> Result<torch::Release> {
    Ok(release.map(str::parse).transpose()?.unwrap_or_default())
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
        let mut rng = curand::Generator::new(Cpu::new(), kind.parse()?)?;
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
        let release = release_named(release)?;
        let rng = torch::Generator::new(Cpu::new(), seed, card.parse()?);
        Ok(Self::new(Generator::TorchCuda(rng.with_release(release))))
    }

    #[staticmethod]
    fn torch_cpu(seed: u64, platform: &str, release: Option<&str>) -> Result<Self> {
        let release = release_named(release)?;
        let rng = torch::MtGenerator::new(Cpu::new(), seed, platform.parse()?);
        Ok(Self::new(Generator::TorchCpu(rng.with_release(release))))
    }

    #[staticmethod]
    fn rocrand(kind: &str, seed: u64, offset: u64) -> Result<Self> {
        let mut rng = rocrand::Generator::new(Cpu::new(), kind.parse()?, seed);
        rng.set_offset(offset);
        Ok(Self::new(Generator::Rocrand(rng)))
    }

    #[staticmethod]
    fn paddle(seed: u64, card: &str, release: &str, offset: u64) -> Result<Self> {
        let mut rng = paddle::Generator::new(Cpu::new(), seed, card.parse()?);
        rng.set_offset(offset);
        Ok(Self::new(Generator::Paddle(
            rng.with_release(release.parse()?),
        )))
    }

    #[staticmethod]
    fn cutlass4(seed: u64, card: Option<&str>, threads: Option<u32>) -> Result<Self> {
        let source = match (card, threads.map(NonZeroU32::new)) {
            (None, None) => cutlass4::Source::Host,
            (Some(card), None) => cutlass4::Source::Device(card.parse()?),
            (None, Some(Some(threads))) => cutlass4::Source::Threads(threads),
            (None, Some(None)) => return Err(value_error("threads must be at least 1")),
            (Some(_), Some(_)) => {
                return Err(value_error("give either a card or threads, not both"));
            }
        };
        Ok(Self::new(Generator::Cutlass4(cutlass4::Generator::new(
            Cpu::new(),
            seed,
            source,
        ))))
    }

    /// An engine that goes on from `state`.
    #[staticmethod]
    fn resumed(py: Python, family: Family, state: &str) -> Result<Self> {
        let state = from_json(family, state)?;
        Ok(Self::new(without_gil(py, || {
            Generator::resume(Cpu::new(), &state)
        })?))
    }

    /// Runs an operator on `stream`, or else on the CPU. `arguments` are in the order of its parameters.
    #[pyo3(signature = (operator, arguments, out, stream = None))]
    fn fill(
        &self,
        operator: &Operator,
        arguments: &Bound<PyTuple>,
        out: &Bound<PyAny>,
        stream: Option<Stream>,
    ) -> Result<()> {
        let (py, name) = (out.py(), operator.0.name);
        let (given, out) = (Given::all(operator.0, arguments)?, Memory::of(out, stream)?);
        self.lend(py, &given, &out, None, |generator, call| {
            Ok(generator.fill(name, call.arguments, call.out)?)
        })
    }

    /// As `fill`, from the position in a `torch.Generator`, which moves on. `part` makes `out` a box of a
    /// larger tensor.
    fn fill_from(
        &self,
        generator: &Bound<PyAny>,
        operator: &Operator,
        arguments: &Bound<PyTuple>,
        out: &Memory,
        part: Option<Part>,
    ) -> Result<()> {
        let (py, name) = (generator.py(), operator.0.name);
        let given = Given::all(operator.0, arguments)?;
        let shard = part.map(|(whole, bounds)| {
            let ranges: Vec<_> = bounds.iter().map(|&(start, end)| start..end).collect();
            Shard::new(&whole, &ranges)
        });
        let shard = shard.transpose()?;

        let start @ (seed, offset) = position_of(generator)?;
        let end = self.lend(py, &given, out, shard.as_ref(), |own, call| {
            let Generator::TorchCuda(rng) = own else {
                return Err(value_error("only PyTorch's CUDA generator takes an offset"));
            };
            rng.manual_seed(seed)?;
            rng.set_offset(offset)?;
            let Views { arguments, out } = call;
            if fused::Request::OPERATORS.iter().any(|it| it.name == name) {
                (rng.fused()).fill(fused::Request::from_arguments(name, arguments)?, out)?;
            } else {
                rng.fill(torch::Request::from_arguments(name, arguments)?, out)?;
            }
            Ok(rng.offset()?)
        })?;
        Ok(advance(generator, start, end)?)
    }

    fn seed(&self, py: Python, seed: u64) -> Result<()> {
        Ok(self.with(py, |placed| placed.generator.seed(seed))?)
    }

    fn state(&self, py: Python) -> Result<String> {
        to_json(&self.with(py, |placed| placed.generator.state())?)
    }

    fn release(&self, py: Python) -> Result<String> {
        self.with(py, |placed| Ok(placed.generator.release()?.to_string()))
    }

    fn rng_state(&self, py: Python) -> Result<Vec<u8>> {
        Ok(self.with(py, |placed| placed.generator.rng_state())?)
    }

    fn set_rng_state(&self, py: Python, bytes: &[u8]) -> Result<()> {
        Ok(self.with(py, |placed| placed.generator.set_rng_state(bytes))?)
    }
}
