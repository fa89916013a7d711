//! The grid-stride order. Neighbouring elements come from neighbouring subsequences, so a thread runs
//! several of them and stores a vector in each row.

use core::ops::Range;

use twinrand_core::layout::grid::{Covered, GridFill, GridZip, Zip, round_rows, round_words};
use twinrand_core::layout::{Span, unrolled};
use twinrand_core::transform::Transform;

use super::Entry;
use crate::device::{ptr, thread};

/// This thread's column and rounds, if it has any.
#[inline(always)]
fn share<P>(covered: &Covered<P>) -> Option<(u32, Range<u64>)> {
    let (cover, count) = (&covered.cover, u64::from(covered.thread_rounds));
    let done = u64::from(thread::block_idx_y()) * count;
    let rounds = cover.first_round + done..cover.first_round + cover.rounds.min(done + count);
    (thread::index_1d() < cover.columns).then(|| (cover.column(thread::index_1d()), rounds))
}

/// A column is one vector.
impl<T: Transform, const ANY_OFFSET: bool> Entry for Covered<GridFill<T, ANY_OFFSET>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let Some((column, rounds)) = share(self) else {
            return;
        };
        let (plan, width) = (&self.plan, GridFill::<T, ANY_OFFSET>::VECTOR);
        // SAFETY: the caller's promise.
        let key = unsafe { plan.key.get() };
        // A skewed row's first and last columns reach outside it, the first by wrapping below zero.
        let first = (column * width as u32).wrapping_sub(self.cover.skew);
        let inside_row = first <= plan.threads - width as u32;
        // Indices from here on have no room for a vector, nor have those that wrapped below zero.
        let vector_end = if inside_row {
            (plan.out.len + 1).saturating_sub(width as u64)
        } else {
            0
        };

        let mut index = (rounds.start * round_rows::<T>() as u64 * u64::from(plan.threads))
            .wrapping_add_signed((first as i32).into())
            .wrapping_sub(plan.start);
        for round in rounds {
            let mut draws = [[T::Value::default(); 4]; 4];
            unrolled(
                width,
                #[inline(always)]
                |member| {
                    let subsequence = first.wrapping_add(member as u32);
                    let words = round_words::<ANY_OFFSET>(key, subsequence, round);
                    plan.transform.apply_block(&words, &mut draws[member]);
                },
            );
            unrolled(
                round_rows::<T>(),
                #[inline(always)]
                |row| {
                    let values = [draws[0][row], draws[1][row], draws[2][row], draws[3][row]];
                    if index < vector_end {
                        // SAFETY: inside the output, aligned by the skew, and this thread's alone.
                        unsafe { ptr::store_vector(plan.out.at(index), &values[..width]) };
                    } else {
                        // SAFETY: these elements are this thread's alone.
                        unsafe {
                            store_edge(plan.out, index, &values[..width], first, plan.threads)
                        };
                    }
                    index = index.wrapping_add(plan.threads.into());
                },
            );
        }
    }
}

/// Stores those of `values` whose place, counted from `first`, is in the row and in the output.
///
/// # Safety
/// `out` is live, and nothing else is using those elements.
#[inline(always)]
unsafe fn store_edge<T: Copy>(out: Span<T>, index: u64, values: &[T], first: u32, row_len: u32) {
    unrolled(
        values.len(),
        #[inline(always)]
        |member| {
            let index = index.wrapping_add(member as u64);
            if first.wrapping_add(member as u32) < row_len && index < out.len {
                // SAFETY: the caller's promise, and the index just checked.
                unsafe { out.write(index, values[member]) }
            }
        },
    );
}

/// A column is the elements of one block in one row.
impl<Z: Zip> Entry for Covered<GridZip<Z>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let Some((column, rounds)) = share(self) else {
            return;
        };
        let plan = &self.plan;
        // SAFETY: the caller's promise.
        let key = unsafe { plan.key.get() };
        let (subsequence, block) = match plan.round_blocks() {
            1 => (column, 0),
            _ => (column / 2, column % 2),
        };
        let (lanes, stride) = match plan.width {
            1 => (4, plan.row_len()),
            2 => (2, 1),
            _ => (4, 1),
        };
        let place = u64::from(column) * u64::from(plan.width.min(4));
        for round in rounds {
            let draw = round * u64::from(plan.round_blocks()) + u64::from(block);
            let words = round_words::<false>(key, subsequence, draw);
            let first = round * plan.round_rows() as u64 * plan.row_len() + place;
            let first = first.wrapping_sub(plan.start);
            let (mut values, mut mask) = ([Z::Out::default(); 4], [0; 4]);
            unrolled(
                4,
                #[inline(always)]
                |lane| {
                    // An element outside the tensor is read from inside it, and never stored. Without
                    // branches, the four reads overlap.
                    let index = first.wrapping_add((lane & (lanes - 1)) as u64 * stride);
                    // SAFETY: the caller's promise; no plan is empty.
                    let input = unsafe { plan.input.read(index.min(plan.input.len - 1)) };
                    let (value, kept) = plan.zip.zip(input, words[lane]);
                    (values[lane], mask[lane]) = (value, u8::from(kept));
                },
            );
            // SAFETY: these elements are this thread's alone.
            unsafe {
                store_lanes(plan.out, first, stride, values, lanes);
                if plan.mask.len > 0 {
                    store_lanes(plan.mask, first, stride, mask, lanes);
                }
            }
        }
    }
}

/// Stores the first 2 or 4 of `values`, `stride` apart, as far as they fall inside `out`.
///
/// # Safety
/// `out` is live, and nothing else is using those elements.
#[inline(always)]
unsafe fn store_lanes<T: Copy>(
    out: Span<T>,
    first: u64,
    stride: u64,
    values: [T; 4],
    lanes: usize,
) {
    let (to, bytes) = (out.at(first), lanes * size_of::<T>());
    let whole = first < (out.len + 1).saturating_sub(lanes as u64);
    // SAFETY: the caller's promise, and each store is checked to be inside `out`.
    unsafe {
        if stride != 1 || !whole || to.addr() & (bytes - 1) != 0 {
            unrolled(
                4,
                #[inline(always)]
                |lane| {
                    let index = first.wrapping_add(lane as u64 * stride);
                    if lane < lanes && index < out.len {
                        out.write(index, values[lane]);
                    }
                },
            );
        } else if lanes == 2 {
            ptr::store_vector(to, &values[..2]);
        } else if size_of::<T>() == 8 {
            ptr::store_vector(to, &values[..2]);
            ptr::store_vector(to.add(2), &values[2..]);
        } else {
            ptr::store_vector(to, &values);
        }
    }
}
