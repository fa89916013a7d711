//! Users' memory, checked and with its types erased.

use twinrand_core::layout::Span;

use super::sealed::Located;
use crate::backend::Device;
use crate::error::require;
use crate::{DType, Element, Error, Output, Result};

/// Elements whose type is known at run time. It is valid as long as the borrow it was made from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Elements {
    start: *mut u8,
    pub len: u64,
    pub dtype: DType,
}

impl Elements {
    /// The same memory as another type of the same size, for a plan that serves every such type.
    pub fn bits<T>(self) -> Span<T> {
        assert_eq!(
            self.dtype.size(),
            size_of::<T>(),
            "a plan has the size of its memory's elements"
        );
        Span {
            start: self.start.cast(),
            len: self.len,
        }
    }

    pub fn span<T: Element>(self) -> Span<T> {
        assert_eq!(self.dtype, T::DTYPE, "a plan has the type of its memory");
        Span {
            start: self.start.cast(),
            len: self.len,
        }
    }
}

impl<T: Element> From<Span<T>> for Elements {
    fn from(span: Span<T>) -> Self {
        Self {
            start: span.start.cast(),
            len: span.len,
            dtype: T::DTYPE,
        }
    }
}

/// The output of a fill: `out` receives the elements from `start` on of `total`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub out: Elements,
    pub start: u64,
    pub total: u64,
}

impl Target {
    /// An error unless `found`, the length of a tensor that goes with the output, is the output's.
    pub fn require_len(self, what: &'static str, found: u64) -> Result<()> {
        let expected = self.out.len;
        (found == expected)
            .then_some(())
            .ok_or(Error::LengthMismatch {
                what,
                expected,
                found,
            })
    }
}

impl From<Elements> for Target {
    fn from(out: Elements) -> Self {
        Self {
            out,
            start: 0,
            total: out.len,
        }
    }
}

impl Device {
    /// Memory that a plan may read, once it is known to be on this device.
    pub(crate) fn readable<B, T>(&self, memory: &(impl Located<B, T> + ?Sized)) -> Result<Span<T>> {
        self.checked(memory.span())
    }

    /// Memory that a plan may write, once it is known to be on this device.
    pub(crate) fn writable<B, T>(
        &self,
        memory: &mut (impl Located<B, T> + ?Sized),
    ) -> Result<Span<T>> {
        self.checked(memory.span_mut())
    }

    /// As [`writable`](Self::writable), for a fill that serves windows.
    pub(crate) fn target<B, T: Element>(
        &self,
        out: &mut (impl Output<B, T> + ?Sized),
    ) -> Result<Target> {
        let (start, total) = out.window();
        Ok(Target {
            out: self.writable(out)?.into(),
            start,
            total,
        })
    }

    fn checked<T>(&self, span: Span<T>) -> Result<Span<T>> {
        if span.len == 0 {
            return Ok(Span::EMPTY);
        }
        if let Self::Cuda(gpu) = self {
            // A misaligned store would end the context, and every other user's work in it.
            require(
                span.start.is_aligned(),
                "the address",
                "aligned for its type",
                span.start,
            )?;
            let (buffer, generator) = (gpu.owner_of(span.start.cast())?, gpu.info().ordinal);
            if buffer != generator {
                return Err(Error::WrongGpu { buffer, generator });
            }
        }
        Ok(span)
    }
}
