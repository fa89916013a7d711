//! What all samplers with tensors of parameters share.

use std::marker::PhantomData;

use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::order::sample::Sample;
use twinrand_core::plan::walk::{Walk, Walked};

use crate::error::{at_most, require_floats, require_same_type};
use crate::memory::{Arranged, Call, Order, Runnable};
use crate::{AnyInput, AnyView, Error, Result};

type Tensors<'a> = [(&'static str, AnyInput<'a>)];

/// Fills a whole, contiguous `out` by sampler `S`, from one or two named tensors of its type.
pub(crate) fn run<'a, S>(
    call: &mut Call<'a>,
    key: KeySource,
    out: AnyView<'a>,
    tensors: &Tensors<'a>,
) -> Result<()>
where
    Sample<S>: Runnable,
{
    out.require_whole()?;
    out.as_input().require_packed("the output")?;
    tensors
        .iter()
        .try_for_each(|(name, tensor)| tensor.require_packed(name))?;
    let (plan, _) = plan(call, key, out, tensors)?;
    call.run(&plan)
}

/// The same for any window or box, and any strides.
pub(crate) fn run_anywhere<'a, S>(
    call: &mut Call<'a>,
    key: KeySource,
    out: AnyView<'a>,
    tensors: &Tensors<'a>,
) -> Result<()>
where
    Sample<S>: Runnable,
    Walked<Sample<S>>: Runnable,
{
    let (plan, Arranged { target, walk, .. }) = plan(call, key, out, tensors)?;
    let walk = match walk {
        Some(walk) => *walk,
        None if target.start == 0 || target.out.len == 0 => return call.run(&plan),
        None => Walk::of_neighbours(target.start, target.out.len),
    };
    call.run(&Walked { plan, walk })
}

fn plan<'a, S>(
    call: &mut Call<'a>,
    key: KeySource,
    out: AnyView<'a>,
    tensors: &Tensors<'a>,
) -> Result<(Sample<S>, Arranged)> {
    let (operation, dtype) = ("this sampler", out.dtype());
    let arranged = call.arrange(out, tensors, None, Order::Logical)?;
    let out = arranged.target.out.floats();
    let out = out.ok_or(Error::ElementType { operation, dtype })?;
    // The originals count elements in 32 bits.
    at_most(
        "the number of elements",
        arranged.target.total,
        u32::MAX.into(),
    )?;
    let mut parameters = [out; 2];
    let spans = arranged.others.into_iter().flatten();
    for ((parameter, (what, _)), span) in parameters.iter_mut().zip(tensors).zip(spans) {
        require_same_type(what, span.dtype, dtype)?;
        *parameter = require_floats(what, span)?;
    }
    let sampler = PhantomData;
    Ok((
        Sample {
            key,
            parameters,
            out,
            sampler,
        },
        arranged,
    ))
}
