//! Memory whose element type is known only when the plan runs.

use super::Span;
use crate::math::Real;
use crate::{DType, Element, Float, bf16, f16};

/// A [`Span`] that carries its element type. Where an element costs far more than a branch, it lets
/// one kernel serve every type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AnySpan {
    bytes: Span<u8>,
    pub len: u64,
    pub dtype: DType,
}

impl<T: Element> From<Span<T>> for AnySpan {
    fn from(span: Span<T>) -> Self {
        Self {
            bytes: span.cast(),
            len: span.len,
            dtype: T::DTYPE,
        }
    }
}

impl AnySpan {
    /// The elements as their own type.
    pub fn span<T: Element>(self) -> Span<T> {
        assert_eq!(self.dtype, T::DTYPE, "a plan has the type of its memory");
        self.bytes.cast()
    }

    /// The elements as another type of their size, for a plan that serves every such type.
    pub fn bits<T>(self) -> Span<T> {
        let size = self.dtype.size();
        assert_eq!(
            size,
            size_of::<T>(),
            "a plan has the size of its memory's elements"
        );
        self.bytes.cast()
    }

    /// A float, in a working type at least as wide.
    ///
    /// # Safety
    /// As [`Span::read`], and the elements are floats.
    #[inline(always)]
    pub unsafe fn read<R: Real>(self, index: u64) -> R {
        // SAFETY: the caller's promise; each arm has the elements' size.
        unsafe {
            match self.dtype {
                DType::F16 => R::from_f32(self.bytes.cast::<f16>().read(index).widen()),
                DType::BF16 => R::from_f32(self.bytes.cast::<bf16>().read(index).widen()),
                DType::F32 => R::from_f32(self.bytes.cast().read(index)),
                _ => R::from_f64(self.bytes.cast().read(index)),
            }
        }
    }

    /// Rounds a value of the working type, and stores it.
    ///
    /// # Safety
    /// As [`Span::write`], and the elements are floats.
    #[inline(always)]
    pub unsafe fn write<R: Real>(self, index: u64, value: R) {
        // SAFETY: the caller's promise; each arm has the elements' size.
        unsafe {
            match self.dtype {
                DType::F16 => self.bytes.cast().write(index, f16::narrow(value.to_f32())),
                DType::BF16 => self.bytes.cast().write(index, bf16::narrow(value.to_f32())),
                DType::F32 => self.bytes.cast().write(index, f32::narrow(value.to_f32())),
                _ => self.bytes.cast().write(index, f64::narrow(value.to_f64())),
            }
        }
    }

    /// Stores a whole number in any type. The 16-bit floats are reached through `f32`, as in CUDA.
    ///
    /// # Safety
    /// As [`Span::write`].
    #[inline(always)]
    pub unsafe fn write_whole(self, index: u64, value: u32) {
        // SAFETY: the caller's promise; each arm has the elements' size.
        unsafe {
            match self.dtype {
                DType::U8 | DType::I8 => self.bytes.write(index, value as u8),
                DType::I16 => self.bytes.cast().write(index, value as i16),
                DType::U32 | DType::I32 => self.bytes.cast().write(index, value),
                DType::U64 | DType::I64 => self.bytes.cast().write(index, u64::from(value)),
                DType::F16 | DType::BF16 | DType::F32 => self.write(index, value as f32),
                DType::F64 => self.write(index, f64::from(value)),
            }
        }
    }
}

/// A value of the working type after a trip through the float type `dtype`.
#[inline(always)]
pub fn rounded_to<R: Real>(dtype: DType, value: R) -> R {
    match dtype {
        DType::F16 => R::from_f32(f16::narrow(value.to_f32()).widen()),
        DType::BF16 => R::from_f32(bf16::narrow(value.to_f32()).widen()),
        _ => value,
    }
}
