//! Borrowed memory.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use twinrand_core::plan::Span;

use super::Memory;
use super::sealed::{Located, Place};
use crate::error::require;
use crate::{Cuda, Device, Element, Result};

/// An exclusive borrow of elements in a back end's memory: `&mut [T]` for either back end.
///
/// ```
/// use twinrand::{Cpu, View, curand};
///
/// let mut values = vec![0.0f32; 8];
/// let mut middle = View::new(&mut values).slice(2..6)?;
/// curand::Generator::philox(Cpu::new(), 1).uniform(&mut middle)?;
/// assert!(values[1] == 0.0 && values[2] > 0.0);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct View<'a, B, T> {
    span: Span<T>,
    place: Place,
    borrow: PhantomData<(B, &'a mut [T])>,
}

impl<'a, B, T> View<'a, B, T> {
    /// Borrows all of `memory`.
    pub fn new(memory: &'a mut (impl Memory<B, T> + ?Sized)) -> Self {
        Self {
            place: memory.place_mut(),
            span: memory.span_mut(),
            borrow: PhantomData,
        }
    }

    /// Narrows the view to a range of its elements.
    ///
    /// # Errors
    /// If the range reaches outside the view.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (start, len) = part_of(self.span.len, range)?;
        Ok(Self {
            span: self.span.part(start, len),
            ..self
        })
    }

    /// The same memory as another type of the same size. cust 0.3 has no buffers of `f16` or `bf16`,
    /// so this is how one of `u16` is filled with them.
    pub fn cast<U: Element>(self) -> View<'a, B, U>
    where
        T: bytemuck::Pod,
    {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() >= align_of::<U>()) };
        View {
            span: Span {
                start: self.span.start.cast(),
                len: self.span.len,
            },
            place: self.place,
            borrow: PhantomData,
        }
    }

    /// The same memory, for a generator on a [`Device`]. The generator checks that it is the right one.
    ///
    /// ```
    /// use twinrand::{Device, View, curand};
    ///
    /// let mut values = vec![0.0f32; 8];
    /// let mut rng = curand::Generator::philox("cpu".parse::<Device>()?, 1);
    /// rng.uniform(&mut View::new(&mut values).for_device())?;
    /// # assert!(values[7] > 0.0);
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    pub fn for_device(self) -> View<'a, Device, T> {
        View {
            span: self.span,
            place: self.place,
            borrow: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }
}

impl<T> View<'_, Cuda, T> {
    /// GPU memory that something else owns: cudarc, a C library, another language's tensor.
    ///
    /// # Safety
    /// `address` is the start of `len` elements of device memory. Until every fill of the view has
    /// finished on the generator's stream, that memory stays allocated and nothing else uses it. Work
    /// enqueued later on the same stream is ordered after the fill, and so is safe.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        let start = std::ptr::with_exposed_provenance_mut(address as usize);
        Self {
            span: Span {
                start,
                len: len as u64,
            },
            place: Place::Gpu,
            borrow: PhantomData,
        }
    }
}

impl<B, T> Located<B, T> for View<'_, B, T> {
    fn span(&self) -> Span<T> {
        self.span
    }

    fn place(&self) -> Place {
        self.place
    }
}

impl<B, T> Memory<B, T> for View<'_, B, T> {}

/// The start and the length of a range of `len` elements.
pub(super) fn part_of(len: u64, range: impl RangeBounds<usize>) -> Result<(u64, u64)> {
    let index = |bound: Bound<&usize>, open: u64, inclusive: u128| match bound {
        Bound::Included(&index) => index as u128 + inclusive,
        Bound::Excluded(&index) => index as u128 + (1 - inclusive),
        Bound::Unbounded => open.into(),
    };
    let (start, end) = (
        index(range.start_bound(), 0, 0),
        index(range.end_bound(), len, 1),
    );
    require(
        start <= end && end <= len.into(),
        "the range",
        "inside the memory",
        start..end,
    )?;
    Ok((start as u64, (end - start) as u64))
}
