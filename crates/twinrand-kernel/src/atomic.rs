//! Atomic operations on integers and floats, in global and in shared memory.
//!
//! They come from [`Global::atomic`](crate::Global::atomic), [`Shared::atomic`] or [`Atomic::from_ptr`]. CUDA's
//! `atomicAdd` and its like are [`Relaxed`].
//!
//! Threads arrive in any order on both devices, so a sum of floats can differ from run to run. As on a GPU, adding
//! `f32`s in global memory flushes subnormals to zero.

use core::marker::PhantomData;
pub use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use bytemuck::Pod;

use crate::shared::Shared;
use crate::target;
use crate::thread::device_fence;
use crate::words::{narrow, widen};
pub(crate) use sealed::{Kind, Operation};

mod sealed {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Kind {
        Unsigned,
        Signed,
        Float,
    }

    #[derive(Clone, Copy)]
    pub enum Operation {
        Add,
        Min,
        Max,
        And,
        Or,
        Xor,
        Swap,
        /// With the bits that are expected.
        CompareAndSwap(u64),
    }

    pub trait Number {
        const KIND: Kind;
    }

    pub trait Place<T>: Copy {
        /// Applies the operation with no ordering, and returns what the place held.
        #[track_caller]
        fn modify(self, operation: Operation, value: T) -> T;
    }
}

/// A type that has atomic operations: the integers and floats of 32 and 64 bits.
pub trait Number: Pod + sealed::Number {}

/// A [`Number`] that is no float.
pub trait Integer: Number {}

macro_rules! numbers {
    ($($alias:ident: $type:ident $kind:ident $($integer:ident)?;)*) => {$(
        #[doc = concat!("An atomic `", stringify!($type), "` in global memory.")]
        pub type $alias<'a> = Atomic<$type, InGlobal<'a, $type>>;

        impl sealed::Number for $type {
            const KIND: Kind = Kind::$kind;
        }
        impl Number for $type {}
        $(impl $integer for $type {})?
    )*};
}

numbers! {
    AtomicU32: u32 Unsigned Integer;
    AtomicU64: u64 Unsigned Integer;
    AtomicI32: i32 Signed Integer;
    AtomicI64: i64 Signed Integer;
    AtomicF32: f32 Float;
    AtomicF64: f64 Float;
}

/// Where an [`Atomic`] is, if not in [`Shared`] memory.
#[derive(Clone, Copy)]
pub struct InGlobal<'a, T>(*mut T, PhantomData<&'a T>);

impl<T: Number> sealed::Place<T> for InGlobal<'_, T> {
    #[inline(always)]
    fn modify(self, operation: Operation, value: T) -> T {
        // SAFETY: it was made by `from_ptr`, whose conditions these are.
        unsafe { target::modify_global(self.0, operation, value) }
    }
}

impl<T: Number> sealed::Place<T> for Shared<T> {
    #[inline(always)]
    fn modify(self, operation: Operation, value: T) -> T {
        self.address.modify(operation, value)
    }
}

/// One `T` in memory. Each operation returns what it held before.
#[derive(Clone, Copy)]
pub struct Atomic<T, P>(P, PhantomData<T>);

impl<T: Number> Atomic<T, InGlobal<'_, T>> {
    /// # Safety
    /// `address` is global memory, aligned to its size, that stays live while the result is used. Meanwhile every
    /// access that no barrier parts from these is atomic.
    #[inline(always)]
    pub unsafe fn from_ptr(address: *mut T) -> Self {
        Self::at(InGlobal(address, PhantomData))
    }

    /// The value, as any thread has last set it.
    #[inline(always)]
    pub fn load(self, order: Ordering) -> T {
        use core::sync::atomic::{AtomicU32, AtomicU64};

        fence_unless(order != SeqCst);
        // SAFETY: `from_ptr`'s conditions are those of `core`'s, and each arm has the type of its size.
        let bits = unsafe {
            match size_of::<T>() {
                4 => AtomicU32::from_ptr(self.0.0.cast()).load(Relaxed).into(),
                _ => AtomicU64::from_ptr(self.0.0.cast()).load(Relaxed),
            }
        };
        fence_unless(order == Relaxed);
        narrow(bits)
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident: $bound:ident = $operation:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(self, value: T, order: Ordering) -> T
        where
            T: $bound,
        {
            self.modify(Operation::$operation, value, order)
        }
    )*};
}

impl<T: Number, P: sealed::Place<T>> Atomic<T, P> {
    #[inline(always)]
    pub(crate) fn at(place: P) -> Self {
        Self(place, PhantomData)
    }

    operations! {
        /// `atomicAdd`. Integers wrap around.
        fetch_add: Pod = Add;
        /// `atomicExch`.
        swap: Pod = Swap;
        /// `atomicMin`.
        fetch_min: Integer = Min;
        /// `atomicMax`.
        fetch_max: Integer = Max;
        /// `atomicAnd`.
        fetch_and: Integer = And;
        /// `atomicOr`.
        fetch_or: Integer = Or;
        /// `atomicXor`.
        fetch_xor: Integer = Xor;
    }

    /// `atomicSub`. Integers wrap around.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_sub(self, value: T, order: Ordering) -> T {
        let negated = match T::KIND {
            Kind::Float => widen(value) ^ 1 << (8 * size_of::<T>() - 1),
            Kind::Signed | Kind::Unsigned => widen(value).wrapping_neg(),
        };
        self.fetch_add(narrow(negated), order)
    }

    /// [`swap`](Self::swap), without its result.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, value: T, order: Ordering) {
        self.swap(value, order);
    }

    /// `atomicCAS`: stores `new` if the place has the bits of `current`.
    #[inline(always)]
    #[track_caller]
    pub fn compare_and_swap(self, current: T, new: T, order: Ordering) -> T {
        self.modify(Operation::CompareAndSwap(widen(current)), new, order)
    }

    #[inline(always)]
    #[track_caller]
    fn modify(self, operation: Operation, value: T, order: Ordering) -> T {
        fence_unless(matches!(order, Relaxed | Acquire));
        let old = self.0.modify(operation, value);
        fence_unless(matches!(order, Relaxed | Release));
        old
    }
}

#[inline(always)]
fn fence_unless(is_unordered: bool) {
    if !is_unordered {
        device_fence();
    }
}
