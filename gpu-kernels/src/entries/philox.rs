//! cuRAND's Philox order: one block and one vector store per step.

use twinrand_core::engine::Philox;
use twinrand_core::plan::curand::philox::{LANES, PhiloxFill};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_kernel::{ptr, thread};

use super::Entry;

/// A thread along x for each column in use. The blocks along y take turns at the rows.
impl<T: Transform> Entry for PhiloxFill<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (place, row, stride) = (
            thread::index_1d(),
            thread::block_idx_y(),
            thread::grid_dim_y(),
        );
        // SAFETY: the launch has no more threads than a row has blocks, and a table has every lane.
        let (head, column) = unsafe {
            let head = self.head();
            let mut column = self.column(&head, place);
            if self.table.len > 0 {
                let own = self.table.read(column.lane.into());
                column.block = column.block.wrapping_add(own);
            }
            (head, column)
        };
        let (width, phase) = (u64::from(Self::BLOCK_VALUES), u64::from(head.phase));
        let row_values = u64::from(Self::ROW_BLOCKS) * width;
        let (index_step, block_step) =
            (u64::from(stride) * row_values, stride * Self::GROUP_BLOCKS);
        let mut index =
            (u64::from(row) * row_values + u64::from(place) * width).wrapping_sub(phase);
        let mut block = column.block.wrapping_add((row * Self::GROUP_BLOCKS).into());
        let values = &mut [T::Value::default(); 4][..width as usize];

        // The fast loop keeps the counter's high word fixed, so that more of the first rounds is
        // the same in every turn. An index that has wrapped below zero skips it.
        let aligned = self
            .out
            .at(phase.wrapping_neg())
            .addr()
            .is_multiple_of(size_of_val(values));
        let (mut low, high) = (block as u32, block & !u64::from(u32::MAX));
        let carries = u64::from(low) + self.out.len / u64::from(LANES) + 2 * u64::from(block_step)
            > u32::MAX.into();
        let vector_end = (self.out.len + 1).saturating_sub(width);
        let words = |block| Philox::block(head.seed, column.lane.into(), block);
        if aligned && !carries {
            // Normals have many constants, which the assembler loads anew in each turn, so two rows share them. More
            // would gain 2%, and double the time that the driver takes to compile the kernel.
            let rows = if T::BRANCHES { 1 } else { T::VALUES };
            let rows_end = vector_end.saturating_sub((rows as u64 - 1) * index_step);
            while index < rows_end {
                let mut all = [[T::Value::default(); 4]; 2];
                unrolled(
                    rows,
                    #[inline(always)]
                    |row| {
                        let block = high | u64::from(low + row as u32 * block_step);
                        self.transform.apply_block(&words(block), &mut all[row])
                    },
                );
                unrolled(
                    rows,
                    #[inline(always)]
                    // SAFETY: aligned, inside the output, and this thread's alone.
                    |row| unsafe {
                        let to = self.out.at(index + row as u64 * index_step);
                        ptr::store_vector(to, &all[row][..width as usize]);
                    },
                );
                index += rows as u64 * index_step;
                low += rows as u32 * block_step;
            }
            block = high | u64::from(low);
        }
        while (index as i64) < self.out.len as i64 {
            self.transform.apply_block(&words(block), values);
            // SAFETY: this thread's values alone. A vector is aligned and inside the output.
            unsafe {
                if aligned && index < vector_end {
                    ptr::store_vector(self.out.at(index), values);
                } else {
                    self.out.write_clipped(index, values);
                }
            }
            index = index.wrapping_add(index_step);
            block = block.wrapping_add(block_step.into());
        }
    }
}
