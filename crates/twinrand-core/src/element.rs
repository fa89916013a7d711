//! The types that a fill can write.

use core::fmt::{self, Debug, Display};

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use crate::math::{self, Real};

mod sealed {
    pub trait Sealed {}
}

/// An [`Element`] or `bool`, which cannot be one because not every byte is a `bool`.
pub trait Storable: Zeroable + Copy + Send + Sync + sealed::Sealed + 'static {
    /// The type's run-time name.
    const DTYPE: DType;
}

/// A number that a fill can write.
pub trait Element: Storable + Pod + Default + PartialOrd + Debug + Display {}

/// What sort of number a [`DType`] is. Unlike `DType` it can be matched without a wildcard, so the
/// compiler finds every place that a new type concerns.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float(FloatType),
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FloatType {
    F16,
    BF16,
    F32,
    F64,
}

macro_rules! dtypes {
    ($($variant:ident: $type:ident is $class:expr,)*) => {
        /// The run-time name of a [`Storable`] type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl DType {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The type's name in Rust.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($type),)* }
            }

            /// The size of one element in bytes.
            #[inline(always)]
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>(),)* }
            }

            #[doc(hidden)]
            #[inline(always)]
            pub const fn class(self) -> Class {
                match self { $(Self::$variant => $class,)* }
            }
        }

        $(impl sealed::Sealed for $type {}

        impl Storable for $type {
            const DTYPE: DType = DType::$variant;
        })*
    };
}

dtypes! {
    U8: u8 is Class::Unsigned,
    I8: i8 is Class::Signed,
    I16: i16 is Class::Signed,
    U32: u32 is Class::Unsigned,
    I32: i32 is Class::Signed,
    U64: u64 is Class::Unsigned,
    I64: i64 is Class::Signed,
    F16: f16 is Class::Float(FloatType::F16),
    BF16: bf16 is Class::Float(FloatType::BF16),
    F32: f32 is Class::Float(FloatType::F32),
    F64: f64 is Class::Float(FloatType::F64),
    Bool: bool is Class::Bool,
}

impl Element for u8 {}
impl Element for i8 {}
impl Element for i16 {}
impl Element for u32 {}
impl Element for i32 {}
impl Element for u64 {}
impl Element for i64 {}
impl Element for f16 {}
impl Element for bf16 {}
impl Element for f32 {}
impl Element for f64 {}

impl Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A floating-point [`Element`].
pub trait Float: Element {
    /// The type that arithmetic is done in: `f64` for `f64`, otherwise `f32`.
    type Real: Real + Element;

    /// Rounds to nearest, ties to even. Every NaN becomes the one that a GPU makes.
    fn narrow(value: Self::Real) -> Self;

    /// The same value in the working type.
    fn widen(self) -> Self::Real;
}

macro_rules! floats {
    ($($type:ty, $real:ty, $narrow:expr, $widen:expr;)*) => {$(
        impl Float for $type {
            type Real = $real;

            #[inline(always)]
            fn narrow(value: $real) -> Self {
                $narrow(value)
            }

            #[inline(always)]
            fn widen(self) -> $real {
                $widen(self)
            }
        }
    )*};
}

floats! {
    f16, f32, math::f32_to_f16, math::f16_to_f32;
    bf16, f32, math::f32_to_bf16, math::bf16_to_f32;
    f32, f32, settle_nan_f32, core::convert::identity;
    f64, f64, settle_nan_f64, core::convert::identity;
}

/// Processors differ in the NaN they make. A GPU's f32 arithmetic makes only this one.
#[inline(always)]
fn settle_nan_f32(value: f32) -> f32 {
    let foreign = !cfg!(target_arch = "nvptx64") && value.is_nan();
    f32::from_bits(if foreign {
        0x7FFF_FFFF
    } else {
        value.to_bits()
    })
}

#[inline(always)]
fn settle_nan_f64(value: f64) -> f64 {
    f64::from_bits(if value.is_nan() {
        0xFFF8 << 48
    } else {
        value.to_bits()
    })
}
