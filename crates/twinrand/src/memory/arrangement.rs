//! Lending the tensors of an elementwise operator, which may have strides and be a box of a larger one.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::cutlass::{Constant, Convert};
use twinrand_core::plan::index_map::IndexMap;
use twinrand_core::plan::strided::{Kind, Strided};
use twinrand_core::plan::walk::{Spot, TENSORS, Walk};

use super::{AnyInput, AnyView, Call, Scratch, Shard, Target, Use};
use crate::error::{require, require_len};
use crate::{Error, Result};

/// The order in which the elements of a whole tensor with strides take their random numbers. Tensors are
/// numbered as in [`Spot::places`]. A part of a longer fill is always in the logical order.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    /// The last coordinate counts fastest.
    Logical,
    /// As they lie in this tensor's memory.
    MemoryOf(usize),
    /// Logical, but two dimensions change places where no tensor's strides speak against it.
    Agreed,
}

pub(crate) struct Arranged {
    /// With a walk, its span and the others reach from a tensor's first element to its last.
    pub target: Target,
    pub others: [Option<AnySpan>; TENSORS - 1],
    /// There is none if the elements are neighbours in every tensor and in the whole fill.
    pub walk: Option<Box<Walk>>,
    /// Whether the output is itself the tensor that the original fills, and not a part of a dense one.
    pub is_whole: bool,
}

impl From<Target> for Arranged {
    fn from(target: Target) -> Self {
        Self {
            target,
            others: Default::default(),
            walk: None,
            is_whole: target.out.len == target.total,
        }
    }
}

impl From<AnySpan> for Arranged {
    fn from(out: AnySpan) -> Self {
        Target::from(out).into()
    }
}

impl<'a> Call<'a> {
    /// Lends an output, its inputs and perhaps a second output, in that order. All have one shape. An input
    /// may be the output itself.
    pub fn arrange(
        &mut self,
        out: AnyView<'a>,
        inputs: &[(&'static str, AnyInput<'a>)],
        second_output: Option<(&'static str, AnyView<'a>)>,
        order: Order,
    ) -> Result<Arranged> {
        let first = ("the output", out.elements);
        second_output
            .iter()
            .try_for_each(|(_, view)| view.require_whole())?;
        let second = second_output.map(|(name, view)| (name, view.elements));
        let tensors = || {
            [first]
                .into_iter()
                .chain(inputs.iter().copied())
                .chain(second)
        };
        let (len, mut spans) = (out.elements.count(), [None; TENSORS]);
        for (number, (name, tensor)) in tensors().enumerate() {
            require_len(name, tensor.count(), len)?;
            let argument = if !(1..=inputs.len()).contains(&number) {
                Use::Write(AnyView::whole(tensor))
            } else if has_same_places(tensor, out.elements) {
                Use::ReadInPlace(tensor)
            } else {
                Use::Read(tensor)
            };
            spans[number] = Some(self.hold(name, argument)?);
        }
        let is_whole = out.is_whole();
        let is_plain = out.shard.is_none() && tensors().all(|(_, tensor)| tensor.layout.is_none());
        let walk = if is_plain || len == 0 {
            None
        } else {
            walk(
                out.shard,
                out.start,
                &tensors().collect::<Vec<_>>(),
                if is_whole { order } else { Order::Logical },
            )?
        };
        let [span, others @ ..] = spans;
        let target = Target {
            out: span.expect("the output is the first tensor"),
            start: out.start,
            total: out.total,
        };
        Ok(Arranged {
            target,
            others,
            walk,
            is_whole,
        })
    }

    /// Zeroes the elements of tensor number `tensor` of a walk, and nothing between them.
    pub fn clear_tensor(
        &mut self,
        span: AnySpan,
        walk: Option<&Walk>,
        tensor: usize,
    ) -> Result<()> {
        let Some(walk) = walk else {
            return self.clear(span.bytes());
        };
        let out = strided(span, walk, tensor);
        self.run(&Each(Constant { out, bits: 0 }))
    }

    /// Copies the elements along `axes` from a stretch of the whole fill to their places in the output.
    pub fn gather(&mut self, out: AnySpan, stretch: AnySpan, axes: &[(u64, Spot)]) -> Result<()> {
        let out = bits_along(
            out,
            axes.iter().map(|&(extent, step)| (extent, step.places[0])),
        );
        let source = bits_along(
            stretch,
            axes.iter().map(|&(extent, step)| (extent, step.index)),
        );
        self.run(&Each(Convert { out, source }))
    }

    /// Lends an input with any strides to an operator that reads it row-major, from a copy in `scratch` if
    /// need be. The walk, if there is one, goes through that copy in the order of the input's own memory.
    pub fn packed_input(
        &mut self,
        name: &'static str,
        input: AnyInput<'a>,
        scratch: &mut Scratch,
    ) -> Result<(AnySpan, Option<Box<Walk>>)> {
        let span = self.hold(name, Use::Read(input))?;
        let Some(layout) = input.layout.filter(|layout| !layout.is_packed()) else {
            return Ok((span, None));
        };
        let (len, dtype) = (input.count(), span.dtype);
        let words = scratch.reserve::<u64>(self, (len * dtype.size() as u64).div_ceil(8))?;
        let copy = AnySpan::new(words.start.cast(), len, dtype);
        // PyTorch's `infer_dense_strides` learns nothing from a dimension that repeats its elements.
        let order = if layout.strides().contains(&0) {
            Order::Logical
        } else {
            Order::MemoryOf(1)
        };
        let tensors = [(name, input.part(0, 0)), (name, input)];
        let walk = walk(None, 0, &tensors, order)?.expect("the input is not packed");
        let (out, source) = (strided(copy, &walk, 0), strided(span, &walk, 1));
        self.run(&Each(Convert { out, source }))?;
        Ok((copy, Some(walk)))
    }
}

/// Tensor number `tensor` of a walk, for a plan that only moves its bits.
fn strided(span: AnySpan, walk: &Walk, tensor: usize) -> Strided {
    bits_along(
        span,
        walk.axes()
            .map(|(extent, step)| (extent, step.places[tensor])),
    )
}

fn bits_along(span: AnySpan, axes: impl Iterator<Item = (u64, u64)>) -> Strided {
    Strided {
        start: span.bytes().start,
        kind: [Kind::I8, Kind::F16, Kind::F32, Kind::F64][span.dtype.size().ilog2() as usize],
        map: IndexMap::new(axes),
    }
}

fn has_same_places(one: AnyInput, other: AnyInput) -> bool {
    let [one, other] =
        [one, other].map(|tensor| tensor.layout.filter(|layout| !layout.is_packed()));
    one == other
}

/// The walk over tensors that are not empty and have one length, unless they need none.
fn walk(
    shard: Option<&Shard>,
    start: u64,
    tensors: &[(&'static str, AnyInput)],
    order: Order,
) -> Result<Option<Box<Walk>>> {
    let mut axes = axes(shard, tensors)?;
    axes.retain(|&(extent, _)| extent > 1);
    match order {
        Order::Logical => {}
        Order::MemoryOf(tensor) => {
            axes.sort_by_key(|(_, step)| std::cmp::Reverse(step.places[tensor]))
        }
        Order::Agreed => exchange_where_agreed(&mut axes),
    }
    if shard.is_none() {
        let mut stride = 1;
        for (extent, step) in axes.iter_mut().rev() {
            (step.index, stride) = (stride, stride * *extent);
        }
    }
    let walk = Walk::new(start, axes.iter().rev().copied()).ok_or(Error::TooLarge {
        what: "the number of dimensions that cannot be merged",
        size: axes.len() as u128,
        limit: Walk::MOST_AXES as u128,
    })?;
    let (run, step) = walk.run_from(0);
    let are_neighbours =
        step.index == 1 && step.places[..tensors.len()].iter().all(|&step| step == 1);
    Ok((walk.len > 1 && !(run == walk.len && are_neighbours)).then(|| Box::new(walk)))
}

/// The extent and the step of each dimension, the outermost first. Only a shard's have a step of the index.
fn axes(shard: Option<&Shard>, tensors: &[(&'static str, AnyInput)]) -> Result<Vec<(u64, Spot)>> {
    let shape_of = |tensor: &AnyInput| {
        Some(
            tensor
                .layout?
                .extents()
                .iter()
                .map(|&extent| extent as u64)
                .collect(),
        )
    };
    let of_shard = shard.map(|shard| shard.dimensions.iter().map(|&(extent, _)| extent).collect());
    let shape: Vec<u64> = of_shard
        .or_else(|| tensors.iter().find_map(|(_, tensor)| shape_of(tensor)))
        .expect("there is a shard or a layout");
    for (name, tensor) in tensors {
        if let Some(own) = shape_of(tensor) {
            let value = format_args!("{own:?} beside {shape:?}");
            require(own == shape, name, "of the same shape as the others", value)?;
        }
    }
    let mut packed_stride: u64 = shape.iter().product();
    let axis = |(dimension, &extent): (usize, &u64)| {
        packed_stride /= extent;
        let mut step = Spot {
            index: shard.map_or(0, |shard| shard.dimensions[dimension].1),
            ..Spot::default()
        };
        for (place, (_, tensor)) in step.places.iter_mut().zip(tensors) {
            *place = tensor
                .layout
                .map_or(packed_stride, |layout| layout.strides()[dimension] as u64);
        }
        (extent, step)
    };
    Ok(shape.iter().enumerate().map(axis).collect())
}

/// The rule of `rearrangeDims` in PyTorch's `CUDAApplyUtils.cuh`: two dimensions change places if some
/// tensor's strides are in the wrong order, and no tensor's are in the right one.
fn exchange_where_agreed(axes: &mut [(u64, Spot)]) {
    for outer in 0..axes.len() {
        for inner in outer + 1..axes.len() {
            let strides = || axes[outer].1.places.into_iter().zip(axes[inner].1.places);
            if strides().any(|(a, b)| a < b) && strides().all(|(a, b)| a <= b) {
                axes.swap(outer, inner);
            }
        }
    }
}
