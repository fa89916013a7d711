//! rocRAND's Philox order: any shape along x, with a group to a turn.

use twinrand_core::plan::rocrand::InOrder;
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_kernel::{ptr, thread};

use super::Entry;

impl<T: Transform> Entry for InOrder<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (out, width) = (self.out, Self::GROUP);
        let origin = out.at(self.lead().wrapping_neg()).addr();
        let vector_end = match origin % (width * size_of::<T::Value>()) {
            0 => (out.len + 1).saturating_sub(width as u64),
            _ => 0,
        };
        let mut group = u64::from(thread::index_1d());
        while group < self.groups() {
            let mut values = [T::Value::default(); 4];
            self.transform.apply_block(&self.words(group), &mut values);
            let first = (group * width as u64).wrapping_sub(self.lead());
            // SAFETY: each group has one thread. Below `vector_end` it is whole and aligned, and others are clipped.
            unsafe {
                if first < vector_end {
                    ptr::store_vector(out.at(first), &values[..width]);
                } else {
                    unrolled(
                        width,
                        #[inline(always)]
                        |i| out.write_clipped(first.wrapping_add(i as u64), &[values[i]]),
                    );
                }
            }
            group += u64::from(thread::grid_dim_x() * thread::block_dim_x());
        }
    }
}
