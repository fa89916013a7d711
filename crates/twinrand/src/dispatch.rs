//! From a run-time element type back to a compile-time one.
//!
//! Public functions are thin: they erase the element type and call code that is not generic. So
//! every fill is compiled once, here and optimised, and not again in each user's crate.

/// Evaluates the body with `$alias` naming the listed type that `$dtype` stands for. Any other type
/// is an [`Error::ElementType`](crate::Error::ElementType) of `$operation`.
macro_rules! with_dtype {
    ($operation:expr, $dtype:expr, [$($type:ty),+], |$alias:ident| $body:expr) => {
        match $dtype {
            $(dtype if dtype == <$type as $crate::Storable>::DTYPE => {
                type $alias = $type;
                $body
            })+
            dtype => Err($crate::Error::ElementType { operation: $operation, dtype }),
        }
    };
}

/// Evaluates the body with `$alias` naming the unsigned type of `$dtype`'s size.
macro_rules! with_bits {
    ($dtype:expr, |$alias:ident| $body:expr) => {
        with_bits!($dtype, $alias, $body, 1: u8, 2: u16, 4: u32, 8: u64)
    };
    ($dtype:expr, $alias:ident, $body:expr, $($size:literal: $type:ty),+) => {
        match $dtype.size() {
            $($size => {
                type $alias = $type;
                $body
            })+
            size => unreachable!("no element has {size} bytes"),
        }
    };
}
