//! The memory that a block's threads share: [`MOST_BYTES`], static and dynamic together.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::atomic::{Atomic, Number};
use crate::{Index, target};

/// What a block may have on every GPU.
pub const MOST_BYTES: u32 = 48 << 10;

/// Both kinds of memory start at a multiple of this.
pub(crate) const ALIGNMENT: usize = 16;

/// A pointer into the block's shared memory, from [`shared_array!`](crate::shared_array) or [`dynamic_shared_mem`].
///
/// It is safe to use, since nothing but plain numbers can be reached through it. On a GPU it also gives faster code
/// than a `*mut T`.
///
/// # Faults
/// If an access is outside its array or misaligned, or reads what the block has not written. If two threads use one
/// place with no barrier between them, unless both read, both are atomic, or both write the same value.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    pub(crate) address: target::SharedAddress,
    element: PhantomData<*mut T>,
}

impl<T: Pod> Shared<T> {
    #[inline(always)]
    fn at(address: target::SharedAddress) -> Self {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        Self {
            address,
            element: PhantomData,
        }
    }

    /// The place `count` elements on.
    #[inline(always)]
    #[must_use]
    #[allow(
        clippy::should_implement_trait,
        reason = "it is a raw pointer's method"
    )]
    pub fn add(self, count: impl Index) -> Self {
        Self::at(
            self.address
                .add((size_of::<T>() as u32).wrapping_mul(count.to_usize() as u32)),
        )
    }

    /// The same place, for another type.
    #[inline(always)]
    pub fn cast<U: Pod>(self) -> Shared<U> {
        Shared::at(self.address)
    }

    /// The element here.
    #[inline(always)]
    #[track_caller]
    pub fn read(self) -> T {
        self.address.read()
    }

    /// Replaces the element here.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, value: T) {
        self.address.write(value);
    }

    /// The element here, for atomic operations.
    #[inline(always)]
    pub fn atomic(self) -> Atomic<T, Self>
    where
        T: Number,
    {
        Atomic::at(self)
    }
}

/// The start of the memory that the launch asked for: `extern __shared__ T name[]`. Every call gives the same place.
#[inline(always)]
pub fn dynamic_shared_mem<T: Pod>() -> Shared<T> {
    Shared::at(target::SharedAddress::dynamic())
}

/// `shared_array![T; N]` is a [`Shared`] to the first element of `__shared__ T name[N]`. Each place in the source has
/// one array for each block, whose elements are unset at first. `T` and `N` cannot be generic parameters.
///
/// ```
/// use twinrand_kernel::{Global, kernel, shared_array, thread};
///
/// #[kernel]
/// fn reverse(values: Global<f32>) {
///     let (tile, own) = (shared_array![f32; 64], thread::thread_idx_x());
///     tile.add(own).write(values.read(own));
///     thread::sync_threads();
///     values.write(own, tile.add(63 - own).read());
/// }
/// ```
#[doc(alias = "__shared__")]
#[macro_export]
macro_rules! shared_array {
    ($type:ty; $len:expr) => {{
        // Assembly has to be in a module, which would not see a function's own constants. The trait carries them in.
        mod shared_array {
            pub struct Site;
            #[allow(dead_code)]
            const BYTES: usize = <Site as $crate::entry::ArrayType>::BYTES;
            $crate::entry::with_unique_name!($crate::declare_shared);
        }
        #[allow(non_local_definitions)]
        impl $crate::entry::ArrayType for shared_array::Site {
            const BYTES: usize = ::core::mem::size_of::<[$type; $len]>();
        }
        $crate::entry::array_at::<$type, shared_array::Site>(shared_array::locate())
    }};
}

#[doc(hidden)]
pub trait ArrayType {
    const BYTES: usize;
}

/// `site` is the array's address on a GPU, and on a CPU a number that no other array has.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn array_at<T: Pod, A: ArrayType>(site: usize) -> Shared<T> {
    const {
        assert!(
            A::BYTES <= MOST_BYTES as usize,
            "a block has 48 KiB of shared memory"
        )
    };
    Shared::at(target::SharedAddress::array(site, A::BYTES as u32))
}
