//! The grid-stride order, for the elements of a walk.

use twinrand_core::plan::Elementwise;
use twinrand_core::plan::order::grid::row_words;
use twinrand_core::plan::order::strands::{HOP, Walking};
use twinrand_core::transform::Transform;
use twinrand_kernel::thread;

use super::Entry;

/// For strands, any shape along x. Otherwise a warp for each `turns` times 32 elements.
impl<T: Transform> Entry for Walking<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (fill, index) = (&self.fill, thread::index_1d());
        if self.turns == 0 {
            let threads = thread::grid_dim_x() * thread::block_dim_x();
            // SAFETY: threads start at different strands, and all step by their number, so none runs twice.
            return unsafe { fill.items_from(index.into(), threads.into()) };
        }
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let key = unsafe { fill.key.get() };
        let mut element = index / HOP * HOP * self.turns + index % HOP;
        let end = (element + HOP * self.turns).min(fill.strands.len() as u32);
        while element < end {
            let (mut cursor, reach) = fill.strands.cursor(element, &self.hops);
            let stop = element + reach.min(end - element);
            while element < stop {
                let mut values = [T::Value::default(); 2];
                let words = row_words::<T>(key, cursor.lane, cursor.row);
                fill.transform.apply(&words, &mut values);
                let [first, second] = values;
                let is_second = cursor.row % T::VALUES as u32 != 0;
                // SAFETY: within its reach the cursor is at an element of the walk, which no other thread has.
                unsafe {
                    fill.out
                        .write(cursor.place, if is_second { second } else { first })
                };
                cursor.hop(&self.hops);
                element += HOP;
            }
        }
    }
}
