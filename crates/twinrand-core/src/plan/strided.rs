//! A strided tensor as a plan sees it. Its element type is a run-time value, so that one kernel
//! serves them all.

use half::{bf16, f16};

use super::footprint::Region;
use super::index_map::IndexMap;
use crate::Element;
use crate::math::{self, Real};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    F16,
    F32,
    F64,
    I32,
    I8,
    BF16,
}

/// Evaluates the body with `$alias` naming the [`Stored`] type that `$kind` stands for.
#[doc(hidden)]
#[macro_export]
macro_rules! with_scalar {
    ($kind:expr, |$alias:ident| $body:expr) => {
        $crate::with_scalar!($kind, $alias, $body, F16: $crate::f16, F32: f32, F64: f64, I32: i32, I8: i8, BF16: $crate::bf16)
    };
    ($kind:expr, $alias:ident, $body:expr, $($variant:ident: $type:ty),*) => {
        match $kind {
            $($crate::plan::strided::Kind::$variant => {
                type $alias = $type;
                $body
            })*
        }
    };
}

/// An element type of CUTLASS 1's tensors: `f16`, `f32`, `f64`, `i32` or `i8`.
pub trait Scalar: Stored {}

impl Scalar for f16 {}
impl Scalar for f32 {}
impl Scalar for f64 {}
impl Scalar for i32 {}
impl Scalar for i8 {}

/// The type of a [`Kind`].
pub trait Stored: Element {
    #[doc(hidden)]
    const KIND: Kind;
    /// What every NaN result becomes, since processors differ in the NaNs they make.
    #[doc(hidden)]
    const SETTLED_NAN: Self;

    /// A cast as nvcc compiles it. Integers are cut towards zero and held to `i32`, whose low byte
    /// is the `i8`. A NaN gives an unspecified value.
    #[doc(hidden)]
    fn cast_from<R: Real>(value: R) -> Self;

    /// Exact for every type.
    #[doc(hidden)]
    fn exact(self) -> f64;
}

macro_rules! scalars {
    ($($kind:ident: $type:ty, $nan:expr, $from_f32:expr, $from_f64:expr, $exact:expr;)*) => {$(
        impl Stored for $type {
            const KIND: Kind = Kind::$kind;
            const SETTLED_NAN: Self = $nan;

            #[inline(always)]
            fn cast_from<R: Real>(value: R) -> Self {
                match size_of::<R>() {
                    4 => $from_f32(value.to_f32()),
                    _ => $from_f64(value.to_f64()),
                }
            }

            #[inline(always)]
            fn exact(self) -> f64 {
                $exact(self)
            }
        }
    )*};
}

scalars! {
    F16: f16, f16::from_bits(0x7FFF), math::f32_to_f16, math::f64_to_f16, |x| math::f16_to_f32(x).into();
    F32: f32, f32::from_bits(0x7FFF_FFFF), |x| x, |x| x as f32, f64::from;
    F64: f64, f64::from_bits(0xFFF8 << 48), f64::from, |x| x, |x| x;
    I32: i32, 0, |x| x as i32, math::f64_to_i32, f64::from;
    I8: i8, 0, |x| x as i32 as i8, |x| math::f64_to_i32(x) as i8, f64::from;
    BF16: bf16, bf16::from_bits(0x7FFF), math::f32_to_bf16, |x| math::f32_to_bf16(x as f32), |x| math::bf16_to_f32(x).into();
}

/// Each method needs the memory to be live and `index` to be below `map.count`. Nothing else may
/// write that element meanwhile, or read one that is being written.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Strided {
    pub start: *mut u8,
    pub kind: Kind,
    pub map: IndexMap,
}

// SAFETY: it is only an address, and every access through it is unsafe.
unsafe impl Send for Strided {}
// SAFETY: as above.
unsafe impl Sync for Strided {}

impl Strided {
    #[inline(always)]
    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::I32 | Kind::I8)
    }

    /// The memory from the first element to the last.
    pub fn reach(&self) -> Region {
        let size = with_scalar!(self.kind, |T| size_of::<T>());
        Region::of_numbers(self.start, self.map.reach(), size)
    }

    /// The address at an offset, where `T` has the size of an element.
    #[inline(always)]
    pub fn at<T>(&self, offset: u64) -> *mut T {
        self.start.cast::<T>().wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub(super) unsafe fn value(&self, index: u64) -> f64 {
        let offset = self.map.offset(index);
        // SAFETY: an index below the count has its offset within the reach, and `T` is the elements' type.
        with_scalar!(self.kind, |T| unsafe { self.at::<T>(offset).read() }
            .exact())
    }

    /// Stores `value`, cast to the element type.
    ///
    /// # Safety
    /// See [`Strided`].
    #[inline(always)]
    pub unsafe fn set_value(&self, index: u64, value: f64) {
        let offset = self.map.offset(index);
        with_scalar!(self.kind, |T| {
            let cast = T::cast_from(value);
            let settled = if value.is_nan() { T::SETTLED_NAN } else { cast };
            // SAFETY: an index below the count has its offset within the reach, and `T` is the elements' type.
            unsafe { self.at::<T>(offset).write(settled) }
        })
    }

    #[inline(always)]
    pub(super) unsafe fn bits(&self, index: u64) -> u64 {
        let offset = self.map.offset(index);
        // SAFETY: an index below the count has its offset within the reach, and each arm has the elements' size.
        unsafe {
            match self.kind {
                Kind::I8 => self.at::<u8>(offset).read().into(),
                Kind::F16 | Kind::BF16 => self.at::<u16>(offset).read().into(),
                Kind::F32 | Kind::I32 => self.at::<u32>(offset).read().into(),
                Kind::F64 => self.at::<u64>(offset).read(),
            }
        }
    }

    /// Stores as many of the low bits as an element has.
    #[inline(always)]
    pub(super) unsafe fn set_bits(&self, index: u64, bits: u64) {
        let offset = self.map.offset(index);
        // SAFETY: an index below the count has its offset within the reach, and each arm has the elements' size.
        unsafe {
            match self.kind {
                Kind::I8 => self.at::<u8>(offset).write(bits as u8),
                Kind::F16 | Kind::BF16 => self.at::<u16>(offset).write(bits as u16),
                Kind::F32 | Kind::I32 => self.at::<u32>(offset).write(bits as u32),
                Kind::F64 => self.at::<u64>(offset).write(bits),
            }
        }
    }
}
