//! ndarray's arrays and views.

use ndarray::{ArrayBase, ArrayRef, DataMut, Dimension};
use twinrand_core::plan::Span;

use super::Memory;
use super::sealed::{Located, Residence};
use crate::Result;

impl<T, D: Dimension> Located<T> for ArrayRef<T, D> {
    fn span(&self) -> Span<T> {
        Span {
            start: self.as_ptr().cast_mut(),
            len: self.len() as u64,
        }
    }

    fn span_mut(&mut self) -> Span<T> {
        Span {
            len: self.len() as u64,
            start: self.as_mut_ptr(),
        }
    }

    fn residence(&self) -> Residence {
        if self.is_standard_layout() {
            Residence::Host
        } else {
            Residence::Scattered
        }
    }
}

// A mutable borrow first gives a shared array elements of its own, which can change its layout.
impl<T, S: DataMut<Elem = T>, D: Dimension> Located<T> for ArrayBase<S, D> {
    fn span(&self) -> Span<T> {
        (**self).span()
    }

    fn span_mut(&mut self) -> Span<T> {
        (**self).span_mut()
    }

    fn residence(&self) -> Residence {
        (**self).residence()
    }

    fn residence_mut(&mut self) -> Residence {
        (**self).residence_mut()
    }
}

impl<T, D: Dimension> Memory<T> for ArrayRef<T, D> {}
impl<T, S: DataMut<Elem = T>, D: Dimension> Memory<T> for ArrayBase<S, D> {}

/// Fills an ndarray array with any strides, the last index counting fastest.
///
/// `fill` gets the array's own elements if they lie in that order, and otherwise a copy that is then written
/// back. An array in that order is also [`Memory`] as it is.
///
/// ```
/// use twinrand::{Cpu, curand, fill_array};
///
/// let mut table = ndarray::Array2::<f32>::zeros((3, 2));
/// let mut rng = curand::Generator::philox(Cpu::new(), 1);
/// fill_array(&mut table.column_mut(1), |column| rng.uniform(column))?;
/// assert!(table[[2, 0]] == 0.0 && table[[2, 1]] > 0.0);
/// # Ok::<(), twinrand::Error>(())
/// ```
///
/// # Errors
/// Those of `fill`.
pub fn fill_array<T: Copy, D: Dimension, R>(
    array: &mut ArrayRef<T, D>,
    fill: impl FnOnce(&mut [T]) -> Result<R>,
) -> Result<R> {
    if let Some(elements) = array.as_slice_mut() {
        return fill(elements);
    }
    let mut copy = array.as_standard_layout().into_owned();
    let result = fill(copy.as_slice_mut().expect("its layout is the standard one"))?;
    array.assign(&copy);
    Ok(result)
}
