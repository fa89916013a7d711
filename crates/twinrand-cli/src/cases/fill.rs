//! A call of any family's operator, read from the operator's own description.
//!
//! Each parameter is the field of its name. An `api` that spells or sizes one in another way gives that
//! one itself, before [`Fill::read_rest`].

use anyhow::{Context, Result, bail, ensure};
use serde_json::Number;
use twinrand::request::{Argument, Kind, Operator, dtype_named};
use twinrand::{AnyView, DType, Device, Layout};

use super::apis::NoSuchOp;
use super::json::{Numbers, Object, elements};
use super::outputs::{Guarded, Outcome};
use crate::{Arguments, tensors};

/// A name that is no type's leaves the file sound, and fails when its call is run.
type NamedType = twinrand::Result<DType>;

pub struct Fill<'a> {
    pub operator: &'static Operator,
    pub dtype: NamedType,
    /// The output's length.
    pub len: u64,
    scalars: Arguments<'static>,
    inputs: Vec<(Tensor, Numbers<'a>)>,
    /// Those besides the output. They are hashed after it.
    outputs: Vec<Tensor>,
    /// The strides of the tensors that have them, by name.
    layouts: Vec<(&'static str, Layout)>,
}

/// The name of the output among the tensors.
const OUT: &str = "out";
/// What every release of NumPy takes.
const MOST_AXES: usize = 32;

/// Takes out a list with a number for each axis.
fn axes(fields: &mut Object, name: &str) -> Result<Option<Vec<usize>>> {
    if let Some(list) = fields.get(name) {
        let is_short = elements(list).nth(MOST_AXES).is_none();
        ensure!(is_short, "`{name}` has more than {MOST_AXES} axes");
    }
    fields.optional(name)
}

/// The elements from a tensor's first to its last.
fn reach(layout: &Layout) -> u64 {
    let axes = layout.extents().iter().zip(layout.strides());
    let mut axes = axes.map(|(&extent, &stride)| (extent as u64, stride as u64));
    let further = |sum: u64, (extent, stride): (u64, u64)| {
        Some(sum.saturating_add(extent.checked_sub(1)?.saturating_mul(stride)))
    };
    axes.try_fold(1, further).unwrap_or(0)
}

struct Tensor {
    name: &'static str,
    dtype: NamedType,
    len: u64,
}

pub fn operator(operators: &'static [Operator], op: &str) -> Result<&'static Operator, NoSuchOp> {
    let mut operators = operators.iter();
    operators.find(|known| known.name == op).ok_or(NoSuchOp)
}

/// Takes out an integer of 64 bits, with or without a sign.
fn take_integer(fields: &mut Object, name: &str) -> Result<i128> {
    let integer = fields.take::<Number>(name)?.as_i128();
    integer.with_context(|| format!("{name}: expected an integer of 64 bits"))
}

/// Takes out a field that names a type.
pub fn take_dtype(fields: &mut Object, name: &str) -> Result<NamedType> {
    Ok(dtype_named(&fields.take::<String>(name)?))
}

/// Takes out the field that may name the type of a tensor.
pub fn dtype_of(fields: &mut Object, tensor: &str) -> Result<Option<NamedType>> {
    let name = fields.optional::<String>(&format!("{tensor}_dtype"))?;
    Ok(name.as_deref().map(dtype_named))
}

impl<'a> Fill<'a> {
    pub fn new(operator: &'static Operator, dtype: NamedType, len: u64) -> Self {
        Self {
            operator,
            dtype,
            len,
            scalars: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            layouts: Vec::new(),
        }
    }

    /// A fill whose output has the fields `dtype` and `n`.
    pub fn begin(operators: &'static [Operator], op: &str, fields: &mut Object) -> Result<Self> {
        let (operator, dtype) = (operator(operators, op)?, take_dtype(fields, "dtype")?);
        Ok(Self::new(operator, dtype, fields.take("n")?))
    }

    /// Whether the operator has this parameter.
    pub fn takes(&self, name: &str) -> bool {
        let mut parameters = self.operator.parameters.iter();
        parameters.any(|parameter| parameter.name == name)
    }

    pub fn give(&mut self, name: &'static str, value: Argument<'static>) {
        self.scalars.push((name, value));
    }

    pub fn give_input(
        &mut self,
        name: &'static str,
        list: Numbers<'a>,
        dtype: NamedType,
        len: u64,
    ) {
        self.inputs.push((Tensor { name, dtype, len }, list));
    }

    pub fn give_output(&mut self, name: &'static str, dtype: NamedType, len: u64) {
        self.outputs.push(Tensor { name, dtype, len });
    }

    /// For an operator with weights. There are `n` samples from each row, and the weights are tiled over all the rows.
    pub fn read_weights(&mut self, fields: &mut Object<'a>) -> Result<()> {
        if self.takes("weights") {
            let rows: u64 = fields.optional("rows")?.unwrap_or(1);
            let len = rows.saturating_mul(fields.take("categories")?);
            let dtype = dtype_of(fields, "weights")?.unwrap_or(Ok(DType::F32));
            self.give_input("weights", fields.take("weights")?, dtype, len);
            if self.takes("rows") {
                self.give("rows", Argument::Integer(rows.into()));
            }
            self.len = self.len.saturating_mul(rows);
        }
        Ok(())
    }

    /// For an operator with a mask, which is of bytes whatever the output is.
    pub fn give_mask(&mut self) {
        if self.takes("mask") {
            self.give_output("mask", Ok(DType::U8), self.len);
        }
    }

    fn was_given(&self, name: &str) -> bool {
        self.scalars.iter().any(|&(given, _)| given == name)
            || self.inputs.iter().any(|(tensor, _)| tensor.name == name)
            || self.outputs.iter().any(|tensor| tensor.name == name)
    }

    /// Reads the parameters that have not been given. A tensor has the output's length and, unless
    /// `<name>_dtype` says otherwise, its type.
    pub fn read_rest(mut self, fields: &mut Object<'a>) -> Result<Self> {
        for parameter in self.operator.parameters {
            let name = parameter.name;
            // A recording states every value, so that it outlives a change of a default.
            let is_optional = matches!(parameter.default, Some("None" | "false"));
            if self.was_given(name) || is_optional && fields.get(name).is_none() {
                continue;
            }
            match parameter.kind {
                Kind::Real => self.give(name, Argument::Real(fields.take(name)?)),
                Kind::Integer => self.give(name, Argument::Integer(take_integer(fields, name)?)),
                Kind::Flag => self.give(name, Argument::Flag(fields.take(name)?)),
                Kind::Input | Kind::Output => {
                    let dtype = dtype_of(fields, name)?.unwrap_or(self.dtype.clone());
                    match parameter.kind {
                        Kind::Input => self.give_input(name, fields.take(name)?, dtype, self.len),
                        _ => self.give_output(name, dtype, self.len),
                    }
                }
                kind => bail!("a case file has no form for `{name}`, of kind {kind:?}"),
            }
        }
        self.read_layouts(fields)?;
        Ok(self)
    }

    /// With a `shape`, any tensor may have `<name>_strides`. Its list then fills its memory, gaps and all.
    fn read_layouts(&mut self, fields: &mut Object) -> Result<()> {
        let Some(shape) = axes(fields, "shape")? else {
            return Ok(());
        };
        let count = shape
            .iter()
            .fold(1, |count: u64, &extent| count.saturating_mul(extent as u64));
        let inputs = self.inputs.iter_mut().map(|(tensor, _)| tensor);
        let others = inputs
            .chain(&mut self.outputs)
            .map(|tensor| (tensor.name, &mut tensor.len));
        for (name, len) in others.chain([(OUT, &mut self.len)]) {
            if let Some(strides) = axes(fields, &format!("{name}_strides"))? {
                ensure!(
                    *len == count,
                    "the shape has {count} elements, but `{name}` has {len}"
                );
                let layout = Layout::strided(&shape, &strides)?;
                *len = reach(&layout);
                self.layouts.push((name, layout));
            }
        }
        Ok(())
    }

    /// Makes the tensors, and has `serve` fill them, given the operator's name and its arguments.
    pub fn run(
        self,
        device: &Device,
        serve: impl FnOnce(&str, Arguments, AnyView) -> twinrand::Result<()>,
    ) -> Result<Outcome> {
        let written = self.written(device, serve)?;
        written
            .into_iter()
            .try_fold(Outcome::default(), |outcome, output| output.add_to(outcome))
    }

    /// As [`run`](Self::run), but gives the outputs themselves.
    pub fn written(
        self,
        device: &Device,
        serve: impl FnOnce(&str, Arguments, AnyView) -> twinrand::Result<()>,
    ) -> Result<Vec<Guarded>> {
        let mut outputs = vec![Guarded::new(device, self.dtype?, self.len)?];
        for Tensor { dtype, len, .. } in &self.outputs {
            outputs.push(Guarded::new(device, dtype.clone()?, *len)?);
        }
        let mut inputs = Vec::new();
        for (Tensor { name, dtype, len }, list) in self.inputs {
            inputs.push((name, tensors::tiled(device, dtype?, list.iter(), len)?));
        }

        let mut arguments: Arguments = self.scalars;
        let layout = |name| Some(&self.layouts.iter().find(|(own, _)| *own == name)?.1);
        for (name, input) in &inputs {
            let input = input.as_input();
            let input = layout(*name).map_or(Ok(input), |layout| input.strided(layout))?;
            arguments.push((name, Argument::Input(input)));
        }
        let names = [OUT]
            .into_iter()
            .chain(self.outputs.iter().map(|tensor| tensor.name));
        let mut views = names
            .zip(&mut outputs)
            .map(|(name, output)| match layout(name) {
                Some(layout) => output.view()?.strided(layout),
                None => output.view(),
            });
        let out = views.next().expect("there is an output")?;
        for (tensor, view) in self.outputs.iter().zip(views) {
            arguments.push((tensor.name, Argument::Output(view?)));
        }
        serve(self.operator.name, arguments, out)?;
        Ok(outputs)
    }
}
