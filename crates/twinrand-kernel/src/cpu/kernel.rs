//! A kernel as the host sees it.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;

use super::Shape;
use super::block::{Fault, Launch};

#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    (
        $(#[$attribute:meta])* $visibility:vis fn $name:ident($($carrier:ident: $type:ty,)*) [$($unsafe:tt)?] -> $kinds:ty;
        symbol = $symbol:expr, ptx = $ptx:expr, call = $call:expr, $body:item
    ) => {
        $(#[$attribute])*
        #[allow(unused_mut, unused_unsafe, clippy::too_many_arguments, clippy::type_complexity)]
        $visibility const $($unsafe)? fn $name() -> $crate::cpu::Kernel<$kinds> {
            $body
            unsafe fn on_cpu(mut arguments: $crate::cpu::Arguments) {
                // SAFETY: whoever launches the kernel gives one argument of each type, and vouches for them.
                $(let $carrier: $type = unsafe { arguments.take() };)*
                $crate::cpu::run_threads(
                    arguments,
                    #[inline(always)]
                    // SAFETY: as above.
                    move || unsafe { $call },
                );
            }
            // SAFETY: the PTX, `on_cpu` and the type all come from the one signature.
            unsafe { $crate::cpu::Kernel::new($symbol, $ptx, on_cpu) }
        }
    };
}

/// A kernel whose parameters are the tuple `P`. A function with [`#[kernel]`](crate::kernel) returns it.
pub struct Kernel<P> {
    entry: Entry,
    parameters: PhantomData<fn(P) -> P>,
}

/// A parameter that is passed by value, in the type of a [`Kernel`].
pub struct Value<T>(PhantomData<T>);

impl<P> Kernel<P> {
    #[doc(hidden)]
    pub const unsafe fn new(
        name: &'static str,
        ptx: Option<&'static str>,
        run: unsafe fn(Arguments),
    ) -> Self {
        Self {
            entry: Entry { name, ptx, run },
            parameters: PhantomData,
        }
    }

    /// The kernel without its type.
    pub const fn entry(&self) -> Entry {
        self.entry
    }
}

/// A kernel with any parameters.
#[derive(Clone, Copy)]
pub struct Entry {
    name: &'static str,
    ptx: Option<&'static str>,
    run: unsafe fn(Arguments),
}

impl Entry {
    /// The name of its entry point.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its crate's PTX, if the crate's build script has called `twinrand_build::Builder::embed`.
    pub fn ptx(&self) -> Option<&'static str> {
        self.ptx
    }

    /// Runs some of a launch's blocks in order, on this thread. With `use_fma` the kernel runs as compiled for AVX2 and
    /// FMA, if the processor has them. The bits are the same.
    ///
    /// # Errors
    /// The first fault, after which no thread goes on.
    ///
    /// # Panics
    /// If the shape fails [`Shape::check`] or lacks those blocks, or if this is called from a kernel.
    ///
    /// # Safety
    /// `arguments` is as for `cuLaunchKernel`: the address of a value for each of the entry point's parameters. Those
    /// are as the kernel needs them, in the host's memory.
    pub unsafe fn run_blocks(
        &self,
        shape: Shape,
        blocks: Range<u64>,
        arguments: *const *const c_void,
        use_fma: bool,
    ) -> Result<(), Fault> {
        assert!(
            shape.check().is_ok() && blocks.end <= shape.blocks(),
            "{shape:?} has blocks {blocks:?}"
        );
        let (run, arguments) = (
            self.run,
            Arguments {
                next: arguments,
                use_fma,
            },
        );
        // SAFETY: the arguments are the kernel's, and no thread outlives this call.
        let mut launch = Launch::new(shape, move || unsafe { run(arguments) });
        blocks.into_iter().try_for_each(|block| launch.run(block))
    }
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Arguments {
    next: *const *const c_void,
    pub(super) use_fma: bool,
}

impl Arguments {
    /// # Safety
    /// There is one more argument, and it is a `T`.
    #[inline(always)]
    pub unsafe fn take<T: Copy>(&mut self) -> T {
        // SAFETY: the list has one more address, which is that of a `T`.
        let value = unsafe { self.next.read().cast::<T>().read() };
        self.next = self.next.wrapping_add(1);
        value
    }
}
