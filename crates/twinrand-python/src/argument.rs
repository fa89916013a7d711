//! Python's values as the arguments of an operator.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twinrand::Device;
use twinrand::request::{Argument, Kind, Operator, Parameter};

use crate::error::Result;
use crate::memory::Memory;

enum Value {
    Real(f64),
    Integer(i128),
    Flag(bool),
    Input(Memory),
    Output(Memory),
}

/// An argument, converted to its parameter's kind.
pub struct Given(&'static str, Value);

impl Given {
    /// A parameter whose argument is `None` or missing has its default.
    pub fn all(operator: &Operator, arguments: &Bound<PyTuple>) -> Result<Vec<Self>> {
        let pairs = operator.parameters.iter().zip(arguments);
        (pairs.filter(|(_, value)| !value.is_none()))
            .map(|(parameter, value)| Self::of(parameter, &value))
            .collect()
    }

    fn of(parameter: &Parameter, value: &Bound<PyAny>) -> Result<Self> {
        let py = value.py();
        let named = |error: PyErr| {
            let message = format!("{}: {}", parameter.name, error.value(py));
            PyErr::from_type(error.get_type(py), message)
        };
        let value = match parameter.kind {
            Kind::Real => Value::Real(value.extract().map_err(named)?),
            Kind::Integer => Value::Integer(value.extract().map_err(named)?),
            Kind::Flag => Value::Flag(value.extract().map_err(named)?),
            Kind::Input => Value::Input(Memory::of(value, None)?),
            Kind::Output => Value::Output(Memory::of(value, None)?),
            kind => Err(PyTypeError::new_err(format!("Python has no {kind:?}")))?,
        };
        Ok(Self(parameter.name, value))
    }

    pub fn memory(&self) -> Option<&Memory> {
        match &self.1 {
            Value::Input(memory) | Value::Output(memory) => Some(memory),
            Value::Real(_) | Value::Integer(_) | Value::Flag(_) => None,
        }
    }

    pub fn argument(&self, device: &Device) -> Result<(&'static str, Argument<'_>)> {
        let argument = match &self.1 {
            &Value::Real(value) => Argument::Real(value),
            &Value::Integer(value) => Argument::Integer(value),
            &Value::Flag(value) => Argument::Flag(value),
            Value::Input(memory) => Argument::Input(memory.input(device)?),
            Value::Output(memory) => Argument::Output(memory.output(device)?),
        };
        Ok((self.0, argument))
    }
}
