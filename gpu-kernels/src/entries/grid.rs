//! The grid-stride order. Neighbouring elements come from neighbouring subsequences, so a thread runs
//! several of them and stores a vector in each row.

use core::ops::Range;

use twinrand_core::plan::order::grid::{
    Cover, Covered, GridFill, GridZip, Zip, round_rows, round_words,
};
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::{Span, unrolled};
use twinrand_core::transform::Transform;
use twinrand_kernel::{ptr, thread};

use super::Entry;

/// The rounds of this thread's block.
#[inline(always)]
fn rounds<P>(covered: &Covered<P>) -> Range<u64> {
    let (cover, count) = (&covered.cover, u64::from(covered.thread_rounds));
    let done = u64::from(thread::block_idx_y()) * count;
    cover.first_round + done..cover.first_round + cover.rounds.min(done + count)
}

/// A column is one vector. A block stores vectors in the rounds where all of its own lie inside the
/// output, so that loop tests nothing. In the others it stores single elements.
impl<T: Transform, const ANY_OFFSET: bool> Entry for Covered<GridFill<T, ANY_OFFSET>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let first = thread::block_idx_x() * thread::block_dim_x();
        let (workers, rounds) = (first..first + thread::block_dim_x(), rounds(self));
        let fill = Fill {
            plan: &self.plan,
            cover: &self.cover,
            // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
            key: unsafe { self.plan.key.get() },
        };
        let whole = fill.whole_rounds(&workers, rounds.clone());
        // SAFETY: `whole_rounds` has checked the vectors. Each round is stored one way, the same in the whole
        // block.
        unsafe {
            if !whole.is_empty() {
                fill.store_vectors(whole.clone());
            }
            let mut round = if whole.start == rounds.start {
                whole.end
            } else {
                rounds.start
            };
            while round < rounds.end {
                fill.store_elements(&workers, round);
                round = whole.end.max(round + 1);
            }
        }
    }
}

struct Fill<'a, T: Transform, const ANY_OFFSET: bool> {
    plan: &'a GridFill<T, ANY_OFFSET>,
    cover: &'a Cover,
    key: Key,
}

impl<T: Transform, const ANY_OFFSET: bool> Fill<'_, T, ANY_OFFSET> {
    const VECTOR: u32 = GridFill::<T, ANY_OFFSET>::VECTOR as u32;
    const ROWS: usize = round_rows::<T>();

    /// A worker's first subsequence. In a skewed row, that of column 0 has wrapped below zero.
    #[inline(always)]
    fn subsequence(&self, worker: u32) -> u32 {
        (self.cover.column(worker) * Self::VECTOR).wrapping_sub(self.cover.skew)
    }

    /// Where a subsequence's first value of a round goes. Before the window, it has wrapped below zero.
    #[inline(always)]
    fn index(&self, round: u64, subsequence: u32) -> u64 {
        let row = round * Self::ROWS as u64;
        (row * u64::from(self.plan.threads) + u64::from(subsequence)).wrapping_sub(self.plan.start)
    }

    #[inline(always)]
    fn draw(&self, subsequence: u32, block: u64) -> [T::Value; 4] {
        let mut values = [T::Value::default(); 4];
        let words = round_words::<ANY_OFFSET>(self.key, subsequence, block);
        self.plan.transform.apply_block(&words, &mut values);
        values
    }

    /// Those of `rounds` in which every vector of `workers` is whole, and whose blocks share a high word.
    #[inline(always)]
    fn whole_rounds(&self, workers: &Range<u32>, rounds: Range<u64>) -> Range<u64> {
        let (first, threads) = (self.subsequence(workers.start), self.plan.threads);
        let width = workers.len() as u32 * Self::VECTOR;
        let reach = (Self::ROWS as u64 - 1) * u64::from(threads) + u64::from(width);
        // Some of the vectors would lie outside the output.
        let is_cut =
            |round| self.index(round, first) >= (self.plan.out.len + 1).saturating_sub(reach);
        // The block counter's high word changes, which `store_vectors` takes as fixed.
        let carries = (self.key.block(rounds.start) ^ self.key.block(rounds.end)) >> 32 != 0;
        // The last vector of a row, and the first of a skewed one, have lanes that do not exist.
        let inside_row = u64::from(first) + u64::from(width) <= threads.into();
        // The window cuts no round but its first and its last.
        let start = rounds.start + u64::from(is_cut(rounds.start));
        let end = rounds.end - u64::from(is_cut(rounds.end - 1));
        if self.cover.is_run(workers) && inside_row && !carries && start < end {
            start..end
        } else {
            rounds.start..rounds.start
        }
    }

    /// # Safety
    /// The plan's memory is live, and `rounds` are whole.
    #[inline(always)]
    unsafe fn store_vectors(&self, rounds: Range<u64>) {
        let (first, width) = (self.subsequence(thread::index_1d()), Self::VECTOR as usize);
        let mut to = self.plan.out.at(self.index(rounds.start, first));
        // With the high word fixed, most of Philox's first two rounds leave the loop.
        let (start, end) = (self.key.block(rounds.start), self.key.block(rounds.end));
        for low in start as u32..end as u32 {
            let block = start >> 32 << 32 | u64::from(low);
            let mut draws = [[T::Value::default(); 4]; 4];
            unrolled(
                width,
                #[inline(always)]
                |member| draws[member] = self.draw(first + member as u32, block),
            );
            unrolled(
                Self::ROWS,
                #[inline(always)]
                |row| {
                    let values = [draws[0][row], draws[1][row], draws[2][row], draws[3][row]];
                    // SAFETY: inside the output, aligned by the skew, and this thread's alone.
                    unsafe { ptr::store_vector(to, &values[..width]) };
                    to = to.wrapping_add(self.plan.threads as usize);
                },
            );
        }
    }

    /// Deals the block's subsequences out in turn, so that a warp's stores are neighbours.
    ///
    /// # Safety
    /// The plan's memory is live, and every thread of the block stores this round in this way.
    #[inline(always)]
    unsafe fn store_elements(&self, workers: &Range<u32>, round: u64) {
        let slots = (workers.end.min(self.cover.columns) - workers.start) * Self::VECTOR;
        let mut slot = thread::thread_idx_x();
        while slot < slots {
            let first = self.subsequence(workers.start + slot / Self::VECTOR);
            let subsequence = first.wrapping_add(slot % Self::VECTOR);
            if subsequence < self.plan.threads {
                let values = self.draw(subsequence, self.key.block(round));
                let (index, row) = (self.index(round, subsequence), u64::from(self.plan.threads));
                let steps = [0, row, 2 * row, 3 * row];
                // SAFETY: each slot has a subsequence of its own.
                unsafe { store_strided(self.plan.out, index, steps, values, Self::ROWS) };
            }
            slot += thread::block_dim_x();
        }
    }
}

/// A column is the elements of one block in one row.
impl<Z: Zip> Entry for Covered<GridZip<Z>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        if thread::index_1d() >= self.cover.columns {
            return;
        }
        let (plan, column, rounds) = (
            &self.plan,
            self.cover.column(thread::index_1d()),
            rounds(self),
        );
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let key = unsafe { plan.key.get() };
        let (subsequence, half) = match plan.round_blocks() {
            1 => (column, 0),
            _ => (column / 2, column % 2),
        };
        // How many of a block's words are used, and how far from the first's element the others' lie.
        let (members, second, third) = match (plan.width, plan.whole_blocks) {
            (1, _) => (4, plan.threads, 2 * plan.threads),
            (2, false) => (2, 1, 0),
            (2, true) => (4, 1, 2 * plan.threads),
            _ => (4, 1, 2),
        };
        let steps = [0, second, third, third + second].map(u64::from);
        let round_len = plan.round_rows() as u64 * plan.row_len();
        let place = u64::from(column) * u64::from(plan.width.min(4));
        let mut first = (rounds.start * round_len + place).wrapping_sub(plan.start);
        let mut block = key.block(rounds.start * u64::from(plan.round_blocks()) + u64::from(half));

        let vector = zip_vector::<Z>();
        let aligned = is_aligned(plan.input, first, vector)
            && is_aligned(plan.out, first, vector)
            && (plan.mask.len == 0 || is_aligned(plan.mask, first, vector));
        let vector_end = if aligned && members == vector && plan.round_rows() == 1 {
            (plan.out.len + 1).saturating_sub(vector as u64)
        } else {
            0
        };
        let mut left = (rounds.end - rounds.start) as u32;
        while left > 0 {
            // SAFETY: these elements are this thread's alone. Below `vector_end` a vector is inside the spans and
            // aligned, and other reads are clamped.
            unsafe {
                let carries = (block as u32)
                    .checked_add(left * plan.round_blocks())
                    .is_none();
                let done = if first < vector_end {
                    // The window cuts no round but its first and its last.
                    let is_cut = first + u64::from(left - 1) * round_len >= vector_end;
                    let count = if carries { 1 } else { left - u32::from(is_cut) };
                    match plan.mask.len {
                        0 => zip_vectors(plan, key, subsequence, block, first, count, false),
                        _ => zip_vectors(plan, key, subsequence, block, first, count, true),
                    }
                    count
                } else {
                    // An element outside the tensor is read from inside it, and never stored. Without
                    // branches, the four reads overlap.
                    let mut inputs = [Z::In::default(); 4];
                    unrolled(
                        4,
                        #[inline(always)]
                        |member| {
                            let index = first.wrapping_add(steps[member]);
                            inputs[member] = plan.input.read(index.min(plan.input.len - 1));
                        },
                    );
                    let (values, mask) = zip_block(&plan.zip, inputs, key, subsequence, block);
                    store_strided(plan.out, first, steps, values, members);
                    store_strided(plan.mask, first, steps, mask, members);
                    1
                };
                first = first.wrapping_add(u64::from(done) * round_len);
                block += u64::from(done * plan.round_blocks());
                left -= done;
            }
        }
    }
}

/// A thread's one load at a time would leave the memory idle, so it asks for this many rounds ahead.
const PREFETCHED_ROUNDS: u32 = 3;

/// The elements in a vector. Only the usual width of a type has a path with vectors.
const fn zip_vector<Z: Zip>() -> usize {
    if size_of::<Z::In>() > 4 { 2 } else { 4 }
}

/// Does the vector at `first`, and those in the next rounds: `count` in all, whose blocks share a high word.
///
/// # Safety
/// The plan's memory is live. The vectors are inside it, aligned, and this thread's alone.
#[inline(always)]
unsafe fn zip_vectors<Z: Zip>(
    plan: &GridZip<Z>,
    key: Key,
    subsequence: u32,
    block: u64,
    mut first: u64,
    count: u32,
    has_mask: bool,
) {
    let (vector, step, mut low) = (zip_vector::<Z>(), plan.row_len() as usize, block as u32);
    let (mut from, mut to) = (plan.input.at(first), plan.out.at(first));
    for round in 1..count.min(PREFETCHED_ROUNDS) {
        ptr::prefetch(from.wrapping_add(round as usize * step));
    }
    for left in (0..count).rev() {
        if left >= PREFETCHED_ROUNDS {
            ptr::prefetch(from.wrapping_add(PREFETCHED_ROUNDS as usize * step));
        }
        let mut inputs = [Z::In::default(); 4];
        // SAFETY: the pointers move on a round at a time, through the `count` vectors that the caller named.
        unsafe {
            load_vector(from, &mut inputs[..vector]);
            let block = block >> 32 << 32 | u64::from(low);
            let (values, mask) = zip_block(&plan.zip, inputs, key, subsequence, block);
            ptr::store_vector(to, &values[..vector]);
            if has_mask {
                ptr::store_vector(plan.mask.at(first), &mask[..vector]);
            }
        }
        (from, to) = (from.wrapping_add(step), to.wrapping_add(step));
        (first, low) = (first + step as u64, low.wrapping_add(plan.round_blocks()));
    }
}

/// The results and the mask of the four elements that one block serves.
#[inline(always)]
fn zip_block<Z: Zip>(
    zip: &Z,
    inputs: [Z::In; 4],
    key: Key,
    subsequence: u32,
    block: u64,
) -> ([Z::Out; 4], [u8; 4]) {
    let words = if Z::ANY_OFFSET {
        round_words::<true>(key, subsequence, block)
    } else {
        round_words::<false>(key, subsequence, block)
    };
    let (mut values, mut mask) = ([Z::Out::default(); 4], [0; 4]);
    unrolled(
        4,
        #[inline(always)]
        |member| {
            let (value, kept) = zip.zip(inputs[member], words[member]);
            (values[member], mask[member]) = (value, kept.into());
        },
    );
    (values, mask)
}

#[inline(always)]
fn is_aligned<T>(span: Span<T>, index: u64, vector: usize) -> bool {
    span.at(index)
        .addr()
        .is_multiple_of(vector * size_of::<T>())
}

/// Loads 8 or 16 bytes with one instruction.
///
/// # Safety
/// `from` has as many elements as `values`, and is aligned to their total size.
#[inline(always)]
unsafe fn load_vector<T>(from: *const T, values: &mut [T]) {
    #[repr(C, align(16))]
    struct Quad([u32; 4]);
    let (bytes, to) = (size_of_val(values), values.as_mut_ptr());
    // SAFETY: each arm reads the size that it matched, to which `from` is aligned.
    unsafe {
        match bytes {
            8 => to.cast::<u64>().write_unaligned(from.cast::<u64>().read()),
            _ => to
                .cast::<Quad>()
                .write_unaligned(from.cast::<Quad>().read()),
        }
    }
}

/// Stores the first `count` of `values`, each its step after `first`, as far as they fall inside `out`.
///
/// # Safety
/// `out` is live, and nothing else is using those elements.
#[inline(always)]
unsafe fn store_strided<T: Copy>(
    out: Span<T>,
    first: u64,
    steps: [u64; 4],
    values: [T; 4],
    count: usize,
) {
    unrolled(
        4,
        #[inline(always)]
        |member| {
            let index = first.wrapping_add(steps[member]);
            if member < count && index < out.len {
                // SAFETY: `out` is live, and the index was just compared with its length.
                unsafe { out.write(index, values[member]) }
            }
        },
    );
}
