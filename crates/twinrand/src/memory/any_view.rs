//! Borrowed memory whose element type and device are known only at run time.

use std::marker::PhantomData;

use twinrand_core::plan::any_span::AnySpan;

use super::sealed::Residence;
use crate::error::{at_most, require, require_len};
use crate::{DType, Device, Layout, Memory, Result, Shard, Storable};

/// Far beyond any memory, and low enough that no index or byte count overflows.
pub(super) const LONGEST_FILL: u64 = 1 << 48;

/// An exclusive borrow of elements of any type, on any device. It is what a generator's `fill` writes.
///
/// ```
/// use twinrand::curand::{Generator, Request};
/// use twinrand::{AnyView, Cpu};
///
/// let (mut singles, mut doubles) = ([0.0f32; 4], [0.0f64; 4]);
/// let mut rng = Generator::philox(Cpu::new(), 1);
/// for out in [AnyView::new(&mut singles), AnyView::new(&mut doubles)] {
///     rng.fill(Request::Uniform, out)?;
/// }
/// # assert!(singles[3] > 0.0 && doubles[3] > 0.0);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct AnyView<'a> {
    pub(super) elements: AnyInput<'a>,
    pub(super) start: u64,
    pub(super) total: u64,
    pub(super) shard: Option<&'a Shard>,
}

impl<'a> AnyView<'a> {
    /// Borrows any memory or window.
    pub fn new<T: Storable>(out: &'a mut (impl Memory<T> + ?Sized)) -> Self {
        if out.window_to_read().is_some() {
            return out.window().expect("it has one");
        }
        let residence = out.residence_mut();
        Self::whole(AnyInput::over(out.span_mut().into(), residence))
    }

    /// Memory that something else owns, such as another language's tensor.
    ///
    /// # Safety
    /// As [`AnyInput::from_raw_parts`], but the memory may be written, and nothing else may read it.
    /// Other arguments of the same call are the exception: the call checks for overlap.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, dtype: DType, len: usize) -> Self {
        // SAFETY: this function asks for all that an input does, and more.
        Self::whole(unsafe { AnyInput::from_raw_parts(device, address, dtype, len) })
    }

    /// The caller has the elements to itself.
    pub(super) fn whole(elements: AnyInput<'a>) -> Self {
        Self {
            elements,
            start: 0,
            total: elements.count(),
            shard: None,
        }
    }

    /// Makes the memory stand for the elements from `start` on of a fill of `total` elements, as
    /// [`Window::new`](crate::Window::new) does.
    ///
    /// # Errors
    /// If it would reach past `total`, or `total` is above 2^48.
    pub fn window(self, start: u64, total: u64) -> Result<Self> {
        at_most("the length of the whole fill", total, LONGEST_FILL)?;
        let end = u128::from(start) + u128::from(self.elements.count());
        at_most("the end of the window", end, total)?;
        Ok(Self {
            start,
            total,
            shard: None,
            ..self
        })
    }

    /// Makes the elements stand for a box of a larger tensor, as
    /// [`Window::of_shard`](crate::Window::of_shard) does. If they have strides, give those first.
    ///
    /// # Errors
    /// If the box has another number of elements.
    pub fn of_shard(self, shard: &'a Shard) -> Result<Self> {
        require_len("the shard's memory", self.elements.count(), shard.len())?;
        Ok(Self {
            start: shard.start,
            total: shard.total,
            shard: Some(shard),
            ..self
        })
    }

    /// Sees the memory as a whole tensor with strides, as [`Window::strided`](crate::Window::strided) does.
    ///
    /// # Errors
    /// As [`AnyInput::strided`], if the elements could overlap, or if this is a window already.
    pub fn strided(self, layout: &'a Layout) -> Result<Self> {
        self.require_whole()?;
        let elements = self.elements.strided(layout)?;
        layout.require_distinct()?;
        Ok(Self::whole(elements))
    }

    /// The same view for a shorter time, so that it can be used again afterwards.
    pub fn reborrow(&mut self) -> AnyView<'_> {
        AnyView { ..*self }
    }

    /// The elements, to read.
    pub fn as_input(&self) -> AnyInput<'_> {
        self.elements
    }

    /// The elements as both the output and the input of an operator that works in place.
    pub(crate) fn in_place(self) -> (Self, AnyInput<'a>) {
        let input = self.elements;
        (self, input)
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.elements.dtype()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// The length of the whole fill.
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// Whether this is itself the tensor that the original fills, and not a part of a dense one.
    pub(crate) fn is_whole(&self) -> bool {
        self.shard.is_none() && self.elements.count() == self.total
    }

    /// Refuses a window, for an operator that cannot serve one.
    pub(crate) fn require_whole(&self) -> Result<()> {
        match (self.elements.count(), self.total) {
            (len, total) if len == total => Ok(()),
            (len, total) => Err(crate::Error::NotWhole { len, total }),
        }
    }

    /// `len` of the elements from `start` on, as a whole fill.
    pub(crate) fn part(self, start: u64, len: u64) -> Self {
        Self::whole(self.elements.part(start, len))
    }
}

/// A tensor that a request reads: `&[T]` for any element type, on any device.
#[derive(Clone, Copy, Debug)]
pub struct AnyInput<'a> {
    pub(super) span: AnySpan,
    pub(super) residence: Residence,
    /// With one, `span` reaches from the first element to the last.
    pub(crate) layout: Option<&'a Layout>,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> AnyInput<'a> {
    /// Borrows any memory.
    pub fn new<T: Storable>(memory: &'a (impl Memory<T> + ?Sized)) -> Self {
        (memory.window_to_read())
            .unwrap_or_else(|| Self::over(memory.span().into(), memory.residence()))
    }

    /// Memory that something else owns, such as another language's tensor.
    ///
    /// # Safety
    /// `address` is the start of `len` values of `dtype` in `device`'s memory. That memory stays allocated,
    /// and nothing else writes it, while the result is alive and until every call that was given it has
    /// finished on the generator's stream.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, dtype: DType, len: usize) -> Self {
        let start = std::ptr::with_exposed_provenance_mut(address as usize);
        Self::over(
            AnySpan::new(start, len as u64, dtype),
            Residence::of(device),
        )
    }

    /// Sees the memory as a tensor with strides, for a [`torch::Generator`](crate::torch::Generator). A
    /// stride of 0 repeats its elements, as broadcasting does.
    ///
    /// # Errors
    /// If the layout reaches outside the memory, or the memory has strides already.
    pub fn strided(self, layout: &'a Layout) -> Result<Self> {
        self.require_packed("memory that is given strides")?;
        let (_, reach) = layout.measure_within(self.span.len)?;
        Ok(Self {
            layout: Some(layout),
            ..self.part(0, reach)
        })
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.layout.is_none_or(Layout::is_packed)
    }

    pub(crate) fn is_dense(&self) -> bool {
        self.layout.is_none_or(Layout::is_dense)
    }

    pub(super) fn count(&self) -> u64 {
        self.layout.map_or(self.span.len, Layout::count)
    }

    pub(crate) fn require_packed(&self, name: &'static str) -> Result<()> {
        match self.layout.filter(|layout| !layout.is_packed()) {
            Some(layout) => require(false, name, "contiguous", layout),
            None => Ok(()),
        }
    }

    /// `len` of the memory's elements from `start` on.
    pub(crate) fn part(self, start: u64, len: u64) -> Self {
        Self::over(self.span.part(start, len), self.residence)
    }

    pub(crate) fn over(span: AnySpan, residence: Residence) -> Self {
        Self {
            span,
            residence,
            layout: None,
            borrow: PhantomData,
        }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.span.dtype
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.count() as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }
}
