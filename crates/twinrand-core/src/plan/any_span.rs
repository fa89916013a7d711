//! Memory whose element type is known only when the plan runs. Where an element costs far more than a
//! branch, this lets one kernel serve every type.

use super::Span;
use super::footprint::Region;
use crate::math::Real;
use crate::{Class, DType, Float, FloatType, Storable, bf16, f16};

/// A [`Span`] that carries its element type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AnySpan {
    bytes: Span<u8>,
    pub len: u64,
    pub dtype: DType,
}

impl<T: Storable> From<Span<T>> for AnySpan {
    fn from(span: Span<T>) -> Self {
        Self::new(span.start.cast(), span.len, T::DTYPE)
    }
}

impl From<AnySpan> for Region {
    fn from(span: AnySpan) -> Self {
        Self::of_numbers(span.bytes.start, span.len, span.dtype.size())
    }
}

impl AnySpan {
    #[inline(always)]
    pub fn new(start: *mut u8, len: u64, dtype: DType) -> Self {
        let bytes = Span {
            start,
            len: len.saturating_mul(dtype.size() as u64),
        };
        Self { bytes, len, dtype }
    }

    #[inline(always)]
    pub fn bytes(self) -> Span<u8> {
        self.bytes
    }

    /// At most `len` elements from `start` on.
    pub fn part(self, start: u64, len: u64) -> Self {
        let start = start.min(self.len);
        let first = self.bytes.at(start * self.dtype.size() as u64);
        Self::new(first, len.min(self.len - start), self.dtype)
    }

    /// The elements as their own type.
    pub fn span<T: Storable>(self) -> Span<T> {
        assert_eq!(self.dtype, T::DTYPE, "a plan has its memory's type");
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

    /// The same elements, if they are floats.
    #[inline(always)]
    pub fn floats(self) -> Option<FloatSpan> {
        let Class::Float(float) = self.dtype.class() else {
            return None;
        };
        Some(FloatSpan {
            bytes: self.bytes,
            len: self.len,
            float,
        })
    }
}

/// An [`AnySpan`] of floats.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FloatSpan {
    bytes: Span<u8>,
    pub len: u64,
    pub float: FloatType,
}

impl From<FloatSpan> for Region {
    fn from(span: FloatSpan) -> Self {
        Self::of_numbers(span.bytes.start, span.len, span.element_size() as usize)
    }
}

impl FloatSpan {
    pub const EMPTY: Self = Self {
        bytes: Span::EMPTY,
        len: 0,
        float: FloatType::F32,
    };

    #[inline(always)]
    fn element_size(self) -> u64 {
        match self.float {
            FloatType::F16 | FloatType::BF16 => 2,
            FloatType::F32 => 4,
            FloatType::F64 => 8,
        }
    }

    #[inline(always)]
    pub fn bytes(self) -> Span<u8> {
        self.bytes
    }

    /// At most `len` elements from `start` on.
    #[inline(always)]
    pub fn part(self, start: u64, len: u64) -> Self {
        let size = self.element_size();
        let start = start.min(self.len);
        let len = len.min(self.len - start);
        Self {
            bytes: self.bytes.part(start * size, len * size),
            len,
            ..self
        }
    }

    /// Whether both have one type and length.
    pub fn is_like(self, other: Self) -> bool {
        (self.float, self.len) == (other.float, other.len)
    }

    /// An element, in a working type at least as wide.
    ///
    /// # Safety
    /// As [`Span::read`].
    #[inline(always)]
    pub unsafe fn read<R: Real>(self, index: u64) -> R {
        let bytes = self.bytes;
        // SAFETY: each arm has the elements' size, so `index` is the element that the caller named.
        unsafe {
            match self.float {
                FloatType::F16 => R::from_f32(bytes.cast::<f16>().read(index).widen()),
                FloatType::BF16 => R::from_f32(bytes.cast::<bf16>().read(index).widen()),
                FloatType::F32 => R::from_f32(bytes.cast().read(index)),
                FloatType::F64 => R::from_f64(bytes.cast().read(index)),
            }
        }
    }

    /// Rounds a value of the working type, and stores it.
    ///
    /// # Safety
    /// As [`Span::write`].
    #[inline(always)]
    pub unsafe fn write<R: Real>(self, index: u64, value: R) {
        let bytes = self.bytes;
        // SAFETY: each arm has the elements' size, so `index` is the element that the caller named.
        unsafe {
            match self.float {
                FloatType::F16 => bytes.cast().write(index, f16::narrow(value.to_f32())),
                FloatType::BF16 => bytes.cast().write(index, bf16::narrow(value.to_f32())),
                FloatType::F32 => bytes.cast().write(index, f32::narrow(value.to_f32())),
                FloatType::F64 => bytes.cast().write(index, f64::narrow(value.to_f64())),
            }
        }
    }

    /// [`write`](Self::write), or without a value, stores the very bits of `source`'s element.
    ///
    /// # Safety
    /// As [`Span::write`] and [`Span::read`]. The spans are [alike](Self::is_like).
    #[inline(always)]
    pub unsafe fn write_or_copy<R: Real>(self, index: u64, value: Option<R>, source: Self) {
        let (from, to) = (source.bytes, self.bytes);
        // SAFETY: the spans are alike, and each arm has their elements' size.
        unsafe {
            match (value, self.float) {
                (Some(value), _) => self.write(index, value),
                (None, FloatType::F16 | FloatType::BF16) => {
                    to.cast::<u16>().write(index, from.cast().read(index))
                }
                (None, FloatType::F32) => to.cast::<u32>().write(index, from.cast().read(index)),
                (None, FloatType::F64) => to.cast::<u64>().write(index, from.cast().read(index)),
            }
        }
    }
}

/// A value of the working type after a trip through the type `float`.
#[inline(always)]
pub fn rounded_to<R: Real>(float: FloatType, value: R) -> R {
    match float {
        FloatType::F16 => R::from_f32(f16::narrow(value.to_f32()).widen()),
        FloatType::BF16 => R::from_f32(bf16::narrow(value.to_f32()).widen()),
        FloatType::F32 | FloatType::F64 => value,
    }
}

/// A number as a tensor of type `float` would hold it. The 16-bit floats are reached through `f32`.
pub fn stored_as(float: FloatType, number: f64) -> f64 {
    match float {
        FloatType::F16 | FloatType::BF16 | FloatType::F32 => {
            rounded_to(float, number as f32).into()
        }
        FloatType::F64 => number,
    }
}
