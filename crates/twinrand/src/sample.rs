//! The checks that all samplers with tensors of parameters share.

use std::marker::PhantomData;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::order::sample::Sample;

use crate::Result;
use crate::error::{at_most, require_len};

/// The plan that fills `out` from one or two named tensors of its type.
pub(crate) fn plan<S>(
    key: KeySource,
    out: AnySpan,
    parameters: &[(&'static str, AnySpan)],
) -> Result<Each<Sample<S>>> {
    // The originals count elements in 32 bits.
    at_most("the number of elements", out.len, u32::MAX.into())?;
    let mut spans = [out; 2];
    for (slot, &(what, span)) in spans.iter_mut().zip(parameters) {
        require_len(what, span.len, out.len)?;
        *slot = span;
    }
    Ok(Each(Sample {
        key,
        parameters: spans,
        out,
        sampler: PhantomData,
    }))
}
