//! The arguments of a user's kernel, and their checks.

use std::ffi::c_void;
use std::ptr;

use bytemuck::{NoUninit, Pod};
use twinrand_kernel::Global;
use twinrand_kernel::cpu::{Entry, Kernel, Shape, Value};

use super::{Memory, Use, Workspace};
use crate::error::require;
use crate::{Device, Result};
use sealed::Erased;

mod sealed {
    use super::{Use, c_void};

    pub struct Erased<'a>(pub(super) Form<'a>);

    pub(super) enum Form<'a> {
        /// The address of a value, which is borrowed.
        Value(*const c_void),
        Memory {
            bytes: Use<'a>,
            len: u64,
            alignment: usize,
            /// Whether the kernel gets the length after the address.
            is_slice: bool,
        },
    }

    pub trait Argument<P> {
        fn erase(&mut self) -> Erased<'_>;
    }

    pub trait Arguments<P> {
        fn erase(&mut self) -> Vec<Erased<'_>>;
    }
}
use sealed::Form;

/// What a launch can pass for a kernel's parameter `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]` or `*const T` | `&memory`, for any [`Memory<T>`] |
/// | `Global<T>` or `*mut T` | `&mut memory` |
/// | any other `T` or `&T` | a `T` |
///
/// A `T` is `bytemuck::Pod` and a value is `NoUninit`, so that both devices lay them out alike.
pub trait Argument<P>: sealed::Argument<P> {}

impl<P, A: sealed::Argument<P>> Argument<P> for A {}

/// A tuple of up to 16, with an [`Argument`] for each of a kernel's parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not the arguments of a kernel that takes `{P}`",
    note = "pass a tuple, with `&memory` for a slice, `&mut memory` for a `Global`, and values that are `NoUninit`"
)]
pub trait Arguments<P>: sealed::Arguments<P> {}

impl<T: NoUninit + Sync> sealed::Argument<Value<T>> for T {
    fn erase(&mut self) -> Erased<'_> {
        Erased(Form::Value(ptr::from_ref(self).cast()))
    }
}

macro_rules! memory_arguments {
    ($($parameter:ty, $argument:ty: $use:ident($bytes:ident), $is_slice:literal;)*) => {$(
        impl<T: Pod + Sync, M: Memory<T> + ?Sized> sealed::Argument<$parameter> for $argument {
            fn erase(&mut self) -> Erased<'_> {
                Erased(Form::Memory {
                    len: M::span(self).len,
                    bytes: Use::$use(M::$bytes(self)),
                    alignment: align_of::<T>(),
                    is_slice: $is_slice,
                })
            }
        }
    )*};
}

memory_arguments! {
    &'static [T], &M: Read(bytes_to_read), true;
    *const T, &M: Read(bytes_to_read), false;
    Global<'static, T>, &mut M: Write(bytes_to_write), true;
    *mut T, &mut M: Write(bytes_to_write), false;
}

macro_rules! tuples {
    ($($parameter:ident $argument:ident)*) => {
        impl<$($parameter, $argument: Argument<$parameter>),*> Arguments<($($parameter,)*)> for ($($argument,)*) {}

        impl<$($parameter, $argument: Argument<$parameter>),*> sealed::Arguments<($($parameter,)*)> for ($($argument,)*) {
            #[allow(non_snake_case)]
            fn erase(&mut self) -> Vec<Erased<'_>> {
                let ($($argument,)*) = self;
                vec![$($argument.erase()),*]
            }
        }

        tuples!(@shorter $($parameter $argument)*);
    };
    (@shorter) => {};
    (@shorter $parameter:ident $argument:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(P0 A0 P1 A1 P2 A2 P3 A3 P4 A4 P5 A5 P6 A6 P7 A7 P8 A8 P9 A9 P10 A10 P11 A11 P12 A12 P13 A13 P14 A14 P15 A15);

pub(super) fn launch<P>(
    device: &Device,
    kernel: &Kernel<P>,
    shape: Shape,
    arguments: &mut impl Arguments<P>,
) -> Result<()> {
    // SAFETY: `P` is the kernel's signature, and there is an argument for each of its parameters.
    unsafe { launch_erased(device, kernel.entry(), shape, arguments.erase()) }
}

/// # Safety
/// The arguments are of the kernel's types.
unsafe fn launch_erased(
    device: &Device,
    entry: Entry,
    shape: Shape,
    arguments: Vec<Erased>,
) -> Result<()> {
    shape
        .check()
        .or_else(|expected| require(false, "the shape", expected, shape))?;
    // The borrows keep the arguments apart, so each has a call of its own, and there can be any number.
    let mut workspaces = Vec::from_iter(arguments.iter().map(|_| Workspace::new(device.clone())));
    let mut calls = Vec::from_iter(workspaces.iter_mut().map(Workspace::call));
    let mut slices = vec![(ptr::null_mut(), 0); arguments.len()];
    let mut parameters = Vec::new();
    for ((Erased(form), call), slice) in arguments.into_iter().zip(&mut calls).zip(&mut slices) {
        match form {
            Form::Value(address) => parameters.push(address),
            Form::Memory {
                bytes,
                len,
                alignment,
                is_slice,
            } => {
                *slice = (
                    call.lend_aligned("an argument", bytes, len, alignment)?,
                    len as usize,
                );
                parameters.push((&raw const slice.0).cast());
                parameters.extend(is_slice.then_some((&raw const slice.1).cast()));
            }
        }
    }
    // SAFETY: the parameters are in the entry point's order, and the calls have checked and hold their memory.
    unsafe { device.launch_entry(entry, shape, &mut parameters) }
}
