//! `gen`.

mod destination;
mod distribution;
mod extent;
mod format;
mod integer;
mod options;
mod signals;
mod source;
mod values;
mod writer;

use crate::{Arguments, tensors};
use anyhow::{Context, Result, anyhow, ensure};
use twinrand::any::Generator;
use twinrand::request::{Argument, Kind, Operator};
use twinrand::{AnyBuffer, AnyView, DType, Device, Error};

use distribution::Distribution;
pub use options::Options;
use values::Values;
use writer::Writer;

pub fn run(device: &Device, options: &Options) -> Result<()> {
    let (source, writer) = (options.generator, Writer::new(options)?);
    let distribution = options.distribution.clone().unwrap_or_default();
    let operator = distribution.operator(source.family())?;
    let dtype = options.dtype.unwrap_or(source.usual_dtype(operator));
    let mut call = Fill {
        device,
        options,
        generator: source.start(device, options)?,
        operator,
        distribution,
        total: writer.extent.total,
    };
    let written = Values::new(&mut call, dtype, source.goes_on(), &writer.extent)
        .and_then(|mut values| writer.write(dtype, |piece| values.piece(piece)));
    match written {
        Err(error) if is_wrong_type(&error) => Err(call.explain_types(dtype)),
        result => result,
    }
}

fn is_wrong_type(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::ElementType { .. }))
}

/// The one call whose values are written.
struct Fill<'a> {
    device: &'a Device,
    options: &'a Options,
    generator: Generator,
    operator: &'static Operator,
    distribution: Distribution,
    total: u64,
}

impl Fill<'_> {
    fn fill(&mut self, out: AnyView) -> Result<()> {
        let (mut arguments, mut inputs) = (Arguments::new(), Vec::new());
        for parameter in self.operator.parameters {
            let name = parameter.name;
            if parameter.kind == Kind::Input {
                inputs.push((name, self.constant(name, &out)?));
            } else if let Some(value) = self.distribution.typed(name) {
                arguments.push((name, value.into()));
            }
        }
        for (name, input) in &inputs {
            arguments.push((name, Argument::Input(input.as_input())));
        }
        if !self.options.generator.goes_on() {
            source::rewind(&mut self.generator, self.options)?;
        }
        Ok(self.generator.fill(self.operator.name, arguments, out)?)
    }

    /// A tensor like `out` that repeats a flag's number, as torch's `poisson` needs for `--rate`.
    fn constant(&self, name: &str, out: &AnyView) -> Result<AnyBuffer> {
        let (operator, number) = (self.operator.name, self.distribution.number(name));
        let number = number.with_context(|| format!("{operator} needs a tensor for {name}"))?;
        // The library leaves a tensor of rates unchecked.
        ensure!(
            name != "rate" || number >= 0.0,
            "the rate must be 0 or more, but is {number}"
        );
        // It would say this only after the tensors had been made.
        ensure!(
            self.total <= u32::MAX.into(),
            "this generator's {operator} takes fewer than 2^32 values"
        );
        tensors::tiled(self.device, out.dtype(), [number], out.len() as u64)
    }

    /// Names the types that the operator does write, by trying each on an empty output.
    fn explain_types(&mut self, refused: DType) -> anyhow::Error {
        let mut writes = |dtype| {
            let mut empty = AnyBuffer::zeros(self.device, dtype, 0)?;
            self.fill(empty.view(..)?)
        };
        let accepted: Vec<_> = (DType::ALL.iter())
            .filter(|&&dtype| !writes(dtype).is_err_and(|error| is_wrong_type(&error)))
            .map(|dtype| dtype.name())
            .collect();
        let (operator, accepted) = (self.operator.name, accepted.join(", "));
        let hint = if refused == DType::Bool {
            ". For bool, use bernoulli, or randint of 0 and 1"
        } else {
            ""
        };
        if accepted.is_empty() {
            anyhow!("this generator has no {operator}")
        } else {
            anyhow!("this generator's {operator} writes {accepted}, but not {refused}{hint}")
        }
    }
}
