//! What all samplers with tensors of parameters share.

use std::marker::PhantomData;

use twinrand_core::plan::Each;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::order::sample::Sample;

use crate::error::{at_most, require_floats, require_len, require_same_type};
use crate::memory::{Call, Runnable};
use crate::{AnyInput, AnyView, Error, Result};

/// Fills `out` by sampler `S`, from one or two named tensors of its type.
pub(crate) fn run<'a, S>(
    call: &mut Call<'a>,
    key: KeySource,
    out: AnyView<'a>,
    tensors: &[(&'static str, AnyInput<'a>)],
) -> Result<()>
where
    Each<Sample<S>>: Runnable,
{
    let (operation, dtype) = ("this sampler", out.dtype());
    let out = call.output("the output", out)?.floats();
    let out = out.ok_or(Error::ElementType { operation, dtype })?;
    // The originals count elements in 32 bits.
    at_most("the number of elements", out.len, u32::MAX.into())?;
    let mut parameters = [out; 2];
    for (parameter, &(what, tensor)) in parameters.iter_mut().zip(tensors) {
        require_same_type(what, tensor.dtype(), dtype)?;
        *parameter = require_floats(what, call.input_in_place(what, tensor)?)?;
        require_len(what, parameter.len, out.len)?;
    }
    call.run(&Each(Sample {
        key,
        parameters,
        out,
        sampler: PhantomData,
    }))
}
