//! What an atomic operation stores.

use crate::atomic::{Kind, Number, Operation};
use crate::words::{narrow, widen};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Global,
    Shared,
}

#[inline]
pub(super) fn updated<T: Number>(space: Space, old: T, operation: Operation, value: T) -> T {
    let (old, value) = (widen(old), widen(value));
    // With the sign inverted, signed integers are in the order of their bits.
    let sign = u64::from(T::KIND == Kind::Signed) << (8 * size_of::<T>() - 1);
    let flush = |x: f32| {
        if space == Space::Global && x.is_subnormal() {
            0f32.copysign(x)
        } else {
            x
        }
    };
    narrow(match (operation, T::KIND, size_of::<T>()) {
        (Operation::Add, Kind::Float, 4) => widen(flush(flush(narrow(old)) + flush(narrow(value)))),
        (Operation::Add, Kind::Float, _) => widen(f64::from_bits(old) + f64::from_bits(value)),
        (Operation::Add, ..) => old.wrapping_add(value),
        (Operation::Min, ..) => (old ^ sign).min(value ^ sign) ^ sign,
        (Operation::Max, ..) => (old ^ sign).max(value ^ sign) ^ sign,
        (Operation::And, ..) => old & value,
        (Operation::Or, ..) => old | value,
        (Operation::Xor, ..) => old ^ value,
        (Operation::CompareAndSwap(expected), ..) if old != expected => old,
        (Operation::CompareAndSwap(_) | Operation::Swap, ..) => value,
    })
}
