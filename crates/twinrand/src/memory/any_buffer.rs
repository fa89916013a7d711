//! An owned array whose element type is known only at run time.

use std::ops::RangeBounds;

use twinrand_core::plan::any_span::AnySpan;

use super::sealed::Located;
use super::view::part_of;
use crate::error::{at_most, require};
use crate::{AnyInput, AnyView, Backend, Buffer, DType, Device, Result};

/// A [`Buffer`] on a [`Device`], for an element type that is known only at run time.
///
/// ```
/// use twinrand::torch::{Generator, Request};
/// use twinrand::{AnyBuffer, Card, DType, Device};
///
/// let device = Device::best();
/// let mut coins = AnyBuffer::zeros(&device, DType::Bool, 100)?;
/// let mut rng = Generator::new(device, 42, Card::A100);
/// rng.fill(Request::Bernoulli { p: 1.0 }, coins.view(..)?)?;
/// assert_eq!(coins.to_bytes()?, [1; 100]);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct AnyBuffer {
    bytes: Buffer<u8>,
    dtype: DType,
}

impl AnyBuffer {
    /// Allocates `len` zeros.
    ///
    /// # Errors
    /// If the size overflows or memory runs out.
    pub fn zeros(device: &Device, dtype: DType, len: usize) -> Result<Self> {
        let size = len as u128 * dtype.size() as u128;
        let size = at_most("the size in bytes", size, isize::MAX as u64)?;
        let bytes = device.zeros(size as usize)?;
        Ok(Self { bytes, dtype })
    }

    /// Copies the elements that `bytes` spell, in this machine's byte order.
    ///
    /// # Errors
    /// If they end in the middle of an element, a `bool` is neither 0 nor 1, or memory runs out.
    pub fn from_bytes(device: &Device, dtype: DType, bytes: &[u8]) -> Result<Self> {
        let whole = bytes.len().is_multiple_of(dtype.size());
        let expected = "a multiple of the element's size";
        require(whole, "the number of bytes", expected, bytes.len())?;
        if dtype == DType::Bool {
            let greatest = bytes.iter().copied().max().unwrap_or(0);
            require(greatest <= 1, "the byte of a bool", "0 or 1", greatest)?;
        }
        let bytes = device.upload(bytes)?;
        Ok(Self { bytes, dtype })
    }

    /// Waits for earlier fills on the device that made the buffer, then copies its bytes to the host.
    ///
    /// # Errors
    /// If the host's memory runs out, or the driver reports an error.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.bytes.device().download(&self.bytes)
    }

    /// [`to_bytes`](Self::to_bytes) for a range of the elements.
    ///
    /// # Errors
    /// As `to_bytes`, and if the range reaches outside the buffer.
    pub fn part_to_bytes(&mut self, range: impl RangeBounds<usize>) -> Result<Vec<u8>> {
        let (start, len) = part_of(self.len() as u64, range)?;
        let [start, len] = [start, len].map(|count| count as usize * self.dtype.size());
        let device = self.bytes.device().clone();
        device.download(&self.bytes.view(start..start + len)?)
    }

    /// Borrows a range of the elements, to fill.
    ///
    /// # Errors
    /// If the range reaches outside the buffer.
    pub fn view(&mut self, range: impl RangeBounds<usize>) -> Result<AnyView<'_>> {
        let (start, len) = part_of(self.len() as u64, range)?;
        Ok(AnyView::whole(self.as_input()).part(start, len))
    }

    /// The elements, to read.
    pub fn as_input(&self) -> AnyInput<'_> {
        let span = AnySpan::new(self.bytes.span().start, self.len() as u64, self.dtype);
        AnyInput::over(span, self.bytes.residence())
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }
}
