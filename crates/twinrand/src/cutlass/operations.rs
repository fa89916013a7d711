//! Operations on two tensors.

use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass::{BinaryOp, Combine, Convert, Differs, HasZero};

use super::tensor::Tensor;
use super::{Scalar, TensorView, TensorViewMut};
use crate::Result;
use crate::error::require;

impl<T: Scalar> TensorView<'_, T> {
    /// `TensorEquals`: whether the extents and every element's bits are the same. So a NaN equals
    /// itself, and -0 is not +0. On a GPU this waits for the answer.
    pub fn equals(&self, other: &TensorView<T>) -> Result<bool> {
        self.tensor.equals(&other.tensor)
    }
}

impl<T: Scalar> TensorViewMut<'_, T> {
    /// `TensorFill`: copies `source` to the block that starts at `offset`, as far as it fits. To copy
    /// a part of it, take a [`region`](TensorView::region) first.
    ///
    /// Floats round once, to nearest. Integers are cut towards zero and held to the range of `i32`,
    /// whose low byte an `i8` takes; a NaN gives 0. Within one type the bits are copied.
    ///
    /// # Errors
    /// If the ranks differ, `offset` has another length, or the block has more than 16 dimensions
    /// after merging.
    pub fn copy_from<S: Scalar>(&mut self, source: &TensorView<S>, offset: &[usize]) -> Result<()> {
        self.view.tensor.copy_from(&source.tensor, offset)
    }

    /// Adds `other`, element by element. Integers wrap.
    ///
    /// # Errors
    /// If the extents differ.
    pub fn add(&mut self, other: &TensorView<T>) -> Result<()> {
        self.view.tensor.combine(BinaryOp::Add, &other.tensor)
    }

    /// Subtracts `other`, as [`add`](Self::add) adds it.
    pub fn subtract(&mut self, other: &TensorView<T>) -> Result<()> {
        self.view.tensor.combine(BinaryOp::Subtract, &other.tensor)
    }

    /// Multiplies by `other`, as [`add`](Self::add) adds it.
    pub fn multiply(&mut self, other: &TensorView<T>) -> Result<()> {
        self.view.tensor.combine(BinaryOp::Multiply, &other.tensor)
    }

    /// Divides by `other`, element by element. Integer quotients are cut towards zero, and wrap.
    ///
    /// # Errors
    /// If the extents differ, or an integer divisor is 0. On a GPU an integer division waits for
    /// that check.
    pub fn divide(&mut self, other: &TensorView<T>) -> Result<()> {
        self.view.tensor.combine(BinaryOp::Divide, &other.tensor)
    }
}

impl Tensor<'_> {
    fn equals(&self, other: &Tensor) -> Result<bool> {
        let mut workspace = self.workspace()?;
        let mut call = workspace.call();
        let left = self.lend_to_read(&mut call, false)?;
        let right = other.lend_to_read(&mut call, false)?;
        Ok(self.layout.extents() == other.layout.extents()
            && call.inspect(1, |flag| Each(Differs { left, right, flag }))? == [0])
    }

    fn copy_from(&mut self, source: &Tensor, offset: &[usize]) -> Result<()> {
        let extents = source.layout.extents();
        self.layout
            .require_rank("the source's list of extents", extents)?;
        let mut out = self.region_mut(offset, extents)?;
        let source = source.region(&vec![0; offset.len()], out.layout.extents())?;
        let (mut workspace, in_place) = (out.workspace()?, out.layout == source.layout);
        let mut call = workspace.call();
        let out = out.lend_to_write(&mut call)?;
        let source = source.lend_to_read(&mut call, in_place)?;
        call.run(&Each(Convert { out, source }))
    }

    fn combine(&mut self, operation: BinaryOp, other: &Tensor) -> Result<()> {
        let extents = [self.layout.extents(), other.layout.extents()];
        require(
            extents[0] == extents[1],
            "the pair of extents",
            "equal",
            extents,
        )?;
        let (mut workspace, in_place) = (self.workspace()?, self.layout == other.layout);
        let mut call = workspace.call();
        let out = self.lend_to_write(&mut call)?;
        let operand = other.lend_to_read(&mut call, in_place)?;
        if operation == BinaryOp::Divide && operand.is_integer() {
            let zeros = call.inspect(1, |flag| {
                Each(HasZero {
                    tensor: operand,
                    flag,
                })
            })?;
            require(zeros == [0], "an integer divisor", "other than zero", 0)?;
        }
        call.run(&Each(Combine {
            out,
            operand,
            operation,
        }))
    }
}
