//! Operations on two tensors.

use twinrand_core::plan::cutlass::{Combine, Convert, Differs, HasZero, Operation};
use twinrand_core::plan::{Each, Span};

use super::view::Tensor;
use super::{Scalar, TensorView, TensorViewMut};
use crate::backend::{Device, Plan};
use crate::error::require;
use crate::memory::Scratch;
use crate::{Backend, Error, Result};

impl<B: Backend, T: Scalar> TensorView<'_, B, T> {
    /// `TensorEquals`: whether the extents and every element's bits are the same. So a NaN equals
    /// itself, and -0 is not +0. On a GPU this waits for the answer.
    pub fn equals(&self, other: &TensorView<B, T>) -> Result<bool> {
        self.tensor.equals(&other.tensor)
    }
}

impl<B: Backend, T: Scalar> TensorViewMut<'_, B, T> {
    /// `TensorFill`: copies `source` to the block that starts at `offset`, as far as it fits. To copy
    /// a part of it, take a [`region`](TensorView::region) first.
    ///
    /// Floats round once, to nearest. Integers are cut towards zero and held to the range of `i32`,
    /// whose low byte an `i8` takes; a NaN gives 0. Within one type the bits are copied.
    ///
    /// # Errors
    /// If the ranks differ, `offset` has another length, or the block has more than 16 dimensions
    /// after merging.
    pub fn copy_from<S: Scalar>(
        &mut self,
        source: &TensorView<B, S>,
        offset: &[usize],
    ) -> Result<()> {
        self.tensor.copy_from(&source.tensor, offset)
    }

    /// Adds `other`, element by element. Integers wrap.
    ///
    /// # Errors
    /// If the extents differ.
    pub fn add(&mut self, other: &TensorView<B, T>) -> Result<()> {
        self.tensor.combine(Operation::Add, &other.tensor)
    }

    /// Subtracts `other`, as [`add`](Self::add) adds it.
    pub fn subtract(&mut self, other: &TensorView<B, T>) -> Result<()> {
        self.tensor.combine(Operation::Subtract, &other.tensor)
    }

    /// Multiplies by `other`, as [`add`](Self::add) adds it.
    pub fn multiply(&mut self, other: &TensorView<B, T>) -> Result<()> {
        self.tensor.combine(Operation::Multiply, &other.tensor)
    }

    /// Divides by `other`, element by element. Integer quotients are cut towards zero, and wrap.
    ///
    /// # Errors
    /// If the extents differ, or an integer divisor is 0. On a GPU an integer division waits for
    /// that check.
    pub fn divide(&mut self, other: &TensorView<B, T>) -> Result<()> {
        self.tensor.combine(Operation::Divide, &other.tensor)
    }
}

impl Tensor {
    fn require_same_device(&self, other: &Self) -> Result<()> {
        if let (Device::Cuda(own), Device::Cuda(other)) = (&self.device, &other.device) {
            let (buffer, generator) = (other.info().ordinal, own.info().ordinal);
            if buffer != generator {
                return Err(Error::WrongGpu { buffer, generator });
            }
        }
        Ok(())
    }

    /// # Safety
    /// As [`Device::raises_flag`].
    unsafe fn finds<P: Plan>(&self, plan: impl FnOnce(Span<u32>) -> P) -> Result<bool> {
        self.device.refuse_capture()?;
        // SAFETY: the caller's promise.
        unsafe { self.device.raises_flag(&mut Scratch::default(), plan) }
    }

    fn equals(&self, other: &Self) -> Result<bool> {
        self.require_same_device(other)?;
        if self.layout.extents() != other.layout.extents() {
            return Ok(false);
        }
        let (left, right) = (self.elements, other.elements);
        // SAFETY: both views are borrowed, on this device and of the same extents.
        Ok(!unsafe { self.finds(|flag| Each(Differs { left, right, flag })) }?)
    }

    /// `self` is borrowed exclusively.
    fn copy_from(&self, source: &Self, offset: &[usize]) -> Result<()> {
        self.require_same_device(source)?;
        let extents = source.layout.extents();
        self.layout
            .require_rank("the source's list of extents", extents)?;
        let out = self.region(offset, extents)?;
        let source = source.region(&vec![0; offset.len()], out.layout.extents())?;
        let plan = Convert {
            out: out.elements,
            source: source.elements,
        };
        // SAFETY: the regions have the same extents, and the output's borrow keeps them apart.
        unsafe { self.run(&Each(plan)) }
    }

    /// `self` is borrowed exclusively.
    fn combine(&self, operation: Operation, other: &Self) -> Result<()> {
        self.require_same_device(other)?;
        let extents = [self.layout.extents(), other.layout.extents()];
        require(
            extents[0] == extents[1],
            "the pair of extents",
            "equal",
            extents,
        )?;
        let (out, operand) = (self.elements, other.elements);
        if operation == Operation::Divide && operand.is_integer() {
            // SAFETY: the view is borrowed, and on this device.
            let has_zero = unsafe {
                self.finds(|flag| {
                    Each(HasZero {
                        tensor: operand,
                        flag,
                    })
                })
            }?;
            require(!has_zero, "an integer divisor", "other than zero", 0)?;
        }
        // SAFETY: the views have the same extents, and the output's borrow keeps them apart.
        unsafe {
            self.run(&Each(Combine {
                out,
                operand,
                operation,
            }))
        }
    }
}
