//! cuRAND's Philox order: one block and one vector store per step.

use twinrand_core::engine::Philox;
use twinrand_core::layout::philox::PhiloxFill;
use twinrand_core::transform::Transform;

use super::Entry;
use crate::device::{ptr, thread};

/// A thread along x for each column in use. The blocks along y take turns at the rows.
impl<T: Transform> Entry for PhiloxFill<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (place, row, stride) = (
            thread::index_1d(),
            thread::block_idx_y(),
            thread::grid_dim_y(),
        );
        // SAFETY: the caller's promise.
        let (head, column) = unsafe {
            let head = self.head();
            (head, self.column(&head, place))
        };
        let (width, phase) = (u64::from(Self::BLOCK_VALUES), u64::from(head.phase));
        let row_values = u64::from(Self::ROW_BLOCKS) * width;
        let vector_bytes = width as usize * size_of::<T::Value>();
        let aligned = self
            .out
            .at(phase.wrapping_neg())
            .addr()
            .is_multiple_of(vector_bytes);
        // Indices from here on have no room for a vector, nor have those that wrapped below zero.
        let vector_end = if aligned {
            (self.out.len + 1).saturating_sub(width)
        } else {
            0
        };

        let mut index =
            (u64::from(row) * row_values + u64::from(place) * width).wrapping_sub(phase);
        let mut block = column.block.wrapping_add((row * Self::GROUP_BLOCKS).into());
        while (index as i64) < self.out.len as i64 {
            let values = &mut [T::Value::default(); 4][..width as usize];
            self.transform
                .apply_block(&Philox::block(head.seed, column.lane.into(), block), values);
            // SAFETY: inside the output, and this thread's alone.
            unsafe {
                if index < vector_end {
                    ptr::store_vector(self.out.at(index), values);
                } else {
                    self.out.write_clipped(index, values);
                }
            }
            index = index.wrapping_add(u64::from(stride) * row_values);
            block = block.wrapping_add((stride * Self::GROUP_BLOCKS).into());
        }
    }
}
