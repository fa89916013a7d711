//! Users' memory, checked and with its types erased.

use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::AnySpan;

use super::sealed::Located;
use crate::backend::Device;
use crate::error::require;
use crate::{Element, Output, Result};

/// The output of a fill: `out` receives the elements from `start` on of `total`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub out: AnySpan,
    pub start: u64,
    pub total: u64,
}

impl From<AnySpan> for Target {
    fn from(out: AnySpan) -> Self {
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
            gpu.require_own(span.start.cast())?;
        }
        Ok(span)
    }
}
