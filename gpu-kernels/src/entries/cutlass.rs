//! CUTLASS's random fills: a thread along x for each stream in use, and a block along y for each chunk.

use twinrand_core::engine::{Engine, Xorwow};
use twinrand_core::layout::cutlass::{InChunks, RandomFill, Scalar};
use twinrand_core::transform::Transform;
use twinrand_core::with_cutlass_scalar;

use super::Entry;
use crate::device::thread;

/// One stream's elements in one chunk.
struct Share<'a, D> {
    fill: &'a RandomFill<D>,
    engine: Xorwow,
    first: u64,
    end: u64,
}

impl<D: Transform<Value = f32>> Share<'_, D> {
    /// Hands each element's index and value to `store`, two rows to a turn as normals come in pairs.
    #[inline(always)]
    fn for_each(mut self, store: impl Fn(u64, f64)) {
        let RandomFill {
            streams,
            scale,
            draw,
            ..
        } = self.fill;
        let mut index = self.first;
        while index < self.end {
            let [first, second] = self.engine.draw(draw);
            store(index, scale.apply(first));
            index += streams;
            if index >= self.end {
                break;
            }
            store(index, scale.apply(second));
            index += streams;
        }
    }

    /// The loop for one element type and number of gaps.
    ///
    /// # Safety
    /// As [`Entry::enter`], and the output has that type and number.
    #[inline(always)]
    unsafe fn store_as<T: Scalar>(self, gap_count: usize) {
        let out = &self.fill.out;
        self.for_each(
            #[inline(always)]
            |index, value| {
                let to = out.at::<T>(out.map.offset_with(gap_count, index));
                // SAFETY: the caller's promise; this element is in this thread's share alone.
                unsafe { to.write(T::cast_from(value)) }
            },
        );
    }
}

impl<D: Transform<Value = f32>> Entry for InChunks<D> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (fill, out) = (&self.fill, &self.fill.out);
        let stream = u64::from(thread::index_1d());
        let first_row = u64::from(thread::block_idx_y()) * self.chunk_rows;
        let first = first_row * fill.streams + stream;
        let end = ((first_row + self.chunk_rows) * fill.streams).min(out.map.count);
        if stream >= fill.streams || first >= end {
            return;
        }
        let share = Share {
            fill,
            // Either distribution takes one word for each draw.
            engine: Xorwow::new(fill.seed, stream, first_row),
            first,
            end,
        };
        // SAFETY: the caller's promise; each element is in one thread's share.
        unsafe {
            match out.map.gap_count {
                0 => with_cutlass_scalar!(out.kind, |T| share.store_as::<T>(0)),
                1 => with_cutlass_scalar!(out.kind, |T| share.store_as::<T>(1)),
                _ => share.for_each(
                    #[inline(always)]
                    |index, value| out.set_value(index, value),
                ),
            }
        }
    }
}
