//! `gen`.

mod destination;
mod distribution;
mod extent;
mod format;
mod integer;
mod options;
mod signals;
mod source;
mod writer;

use anyhow::{Context, Result, anyhow, ensure};
use twinrand::request::{Argument, Kind, Operator};
use twinrand::{AnyBuffer, AnyView, DType, Device, Error};
use twinrand_cli::{Arguments, tensors};

use distribution::Distribution;
pub use options::Options;
use source::Serve;
use writer::{PIECE_VALUES, Writer};

pub fn run(device: &Device, options: &Options) -> Result<()> {
    let (source, writer) = (options.generator, Writer::new(options)?);
    let distribution = options.distribution.clone().unwrap_or_default();
    let operator = distribution.operator(source.family())?;
    let dtype = options.dtype.unwrap_or(source.usual_dtype(operator));
    let mut call = Call {
        device,
        serve: source.start(device, options)?,
        operator,
        distribution,
        total: writer.extent.total,
    };
    match stream(&mut call, dtype, source.goes_on(), &writer) {
        Err(error) if is_wrong_type(&error) => Err(call.explain_types(dtype)),
        result => result,
    }
}

/// Writes one fill a piece at a time. If the operator refuses a window, the pieces are cut from the whole.
fn stream(call: &mut Call, dtype: DType, goes_on: bool, writer: &Writer) -> Result<()> {
    let (device, total, part) = (call.device, call.total, &writer.extent.part);
    let longest = (part.end - part.start).min(PIECE_VALUES) as usize;
    let mut buffer = AnyBuffer::zeros(device, dtype, longest)?;
    ensure!(
        !goes_on || writer.extent.cutout.is_none(),
        "this generator's window must be of neighbouring values: only torch cuts an inner axis"
    );
    let (mut is_whole, mut passed) = (false, 0);
    writer.write(dtype, |piece| {
        if let Some(cutout) = &writer.extent.cutout {
            let mut len = 0;
            while piece.start + len < piece.end {
                let shard = cutout.first_box(&(piece.start + len..piece.end))?;
                call.fill(
                    buffer
                        .view(len as usize..(len + shard.len()) as usize)?
                        .of_shard(&shard)?,
                )?;
                len += shard.len();
            }
            return Ok(buffer.part_to_bytes(..len as usize)?);
        }
        if !is_whole {
            // A generator that goes on is asked only for what it has not passed, up to this piece's end.
            let mut asked = 0..total;
            if goes_on {
                asked = passed..total.min((piece.start + 1).next_multiple_of(PIECE_VALUES));
                passed = asked.end;
            }
            let len = (piece.end - piece.start) as usize;
            let (start, asked) = (piece.start - asked.start, asked.end - asked.start);
            match call.fill(buffer.view(..len)?.window(start, asked)?) {
                Ok(()) => return Ok(buffer.part_to_bytes(..len)?),
                Err(error) if matches!(error.downcast_ref(), Some(Error::NotWhole { .. })) => {}
                Err(error) => return Err(error),
            }
            buffer = AnyBuffer::zeros(device, dtype, tensors::length(dtype, total)?)?;
            call.fill(buffer.view(..)?)?;
            is_whole = true;
        }
        Ok(buffer.part_to_bytes(piece.start as usize..piece.end as usize)?)
    })
}

fn is_wrong_type(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::ElementType { .. }))
}

/// The one call whose values are written.
struct Call<'a> {
    device: &'a Device,
    serve: Serve,
    operator: &'static Operator,
    distribution: Distribution,
    total: u64,
}

impl Call<'_> {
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
        Ok((self.serve)(self.operator.name, arguments, out)?)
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
        let hint = match refused == DType::Bool {
            true => ". For bool, use bernoulli, or randint of 0 and 1",
            false => "",
        };
        match accepted.is_empty() {
            true => anyhow!("this generator has no {operator}"),
            false => {
                anyhow!("this generator's {operator} writes {accepted}, but not {refused}{hint}")
            }
        }
    }
}
