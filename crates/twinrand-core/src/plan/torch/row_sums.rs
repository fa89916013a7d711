//! The sum of each row of a matrix, in the order in which PyTorch's kernels add.
//!
//! Many threads share a row. Each adds up some of its elements, and trees then add the threads' sums: along
//! a block's width, along its height, and over the blocks. Here each thread's sum has a place in scratch
//! memory, and each of those steps is a `Stage`.

use core::num::NonZeroU32;

use crate::FloatType;
use crate::math::{Intrinsics, Real};
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Floatwise, Footprint, Held};

const WARP: u32 = 32;

/// How a kernel shares a row out among its threads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SumOrder {
    /// Of a block. Both are powers of two.
    width: u32,
    height: u32,
    blocks: u32,
    /// A thread keeps this many sums, and adds them last.
    accumulators: u32,
    /// Whether a thread's accumulators take neighbouring elements, loaded as one aligned vector. If not,
    /// they take the thread's elements in turn.
    loads_vectors: bool,
}

impl SumOrder {
    /// `renormRowsL1` in `MultinomialKernel.cu`: a block of at most 1024 threads, summed warp by warp.
    pub fn of_multinomial(columns: u32) -> Self {
        let threads = columns.next_power_of_two().min(1024);
        Self {
            width: threads.min(WARP),
            height: threads.div_ceil(WARP),
            blocks: 1,
            accumulators: 1,
            loads_vectors: false,
        }
    }

    /// `sum(-1)` of a new tensor: `setReduceConfig` in `Reduce.cuh`. Only a very long row depends on the card.
    pub fn of_sum(
        [rows, columns]: [u32; 2],
        float: FloatType,
        [sms, sm_threads]: [u32; 2],
    ) -> Self {
        const MOST_THREADS: u32 = 512;
        /// The fewest elements and the most that it wants a thread to add.
        const SHARE: [u32; 2] = [16, 256];

        let loads_vectors = columns >= 128;
        let accumulators = match float {
            FloatType::F16 | FloatType::BF16 if loads_vectors => 8,
            FloatType::F16 | FloatType::BF16 | FloatType::F32 | FloatType::F64 => 4,
        };
        let loads = columns / if loads_vectors { accumulators } else { 1 };
        let [widest, tallest] = [loads, rows].map(|count| 1 << count.min(MOST_THREADS).ilog2());
        let height = u32::min(tallest, MOST_THREADS / WARP.min(widest));
        let width = u32::min(widest, MOST_THREADS / height);

        // If a row is short, each line of the block takes a row of its own.
        let shares_row = columns.div_ceil(width) >= SHARE[1].min(SHARE[0] * height);
        let height = if shares_row { height } else { 1 };
        let share = columns.div_ceil(width * height);
        let resident_blocks = sms * (sm_threads / (width * height));
        let blocks = if shares_row && share >= SHARE[1] && rows <= resident_blocks {
            (resident_blocks.div_ceil(rows))
                .clamp(share.div_ceil(SHARE[1]), share.div_ceil(SHARE[0]))
        } else {
            1
        };
        Self {
            width,
            height,
            blocks,
            accumulators,
            loads_vectors,
        }
    }

    /// The threads that share a row.
    #[inline(always)]
    pub fn threads(self) -> u32 {
        self.width * self.height * self.blocks
    }
}

/// A matrix of fewer than 2^32 elements, with the scratch memory for its sums.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    pub values: FloatSpan,
    pub columns: NonZeroU32,
    pub order: SumOrder,
    /// A sum for each thread of each row. Every addition rounds to their type. A row's first becomes its total.
    pub sums: FloatSpan,
}

// SAFETY: the matrix is whole rows, each with a sum for every thread. A row is long enough for the head that
// aligns its vectors.
unsafe impl Footprint for Rows {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.values)
            && memory.writes(self.sums)
            && self.values.len == u64::from(self.count()) * u64::from(self.columns.get())
            && self.sums.len == u64::from(self.count()) * u64::from(self.order.threads())
            && (!self.order.loads_vectors || self.columns.get() >= self.order.accumulators)
    }
}

impl Rows {
    /// The number of rows.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.values.len as u32 / self.columns
    }

    /// The plans that add up every row, in their order.
    pub fn summation(self) -> impl Iterator<Item = AddRows> {
        let stages = [
            (Stage::Threads, true),
            (Stage::Width, self.order.width > 1),
            (Stage::Height, self.order.height > 1),
            (Stage::Blocks, self.order.blocks > 1),
        ];
        let needed = stages.into_iter().filter(|&(_, has_work)| has_work);
        needed.map(move |(stage, _)| AddRows { rows: self, stage })
    }

    /// An element over its row's total, and that total. Both are values of the matrix's type.
    ///
    /// # Safety
    /// The memory is live, `index` is inside the matrix, and the [`summation`](Self::summation) has run.
    #[inline(always)]
    pub unsafe fn share<R: Real>(&self, index: u64) -> (R, R) {
        let (row, float) = (u64::from(index as u32 / self.columns), self.values.float);
        // SAFETY: the element is inside the matrix, so its row has sums.
        unsafe {
            let total = self.sums.read(row * u64::from(self.order.threads()));
            let total = rounded_to(float, total);
            let share = self.values.read::<R>(index) / total;
            (rounded_to(float, share), total)
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
enum Stage {
    Threads,
    Width,
    Height,
    Blocks,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AddRows {
    rows: Rows,
    stage: Stage,
}

// SAFETY: an item reads one row of the matrix, and uses one group of that row's sums.
unsafe impl Footprint for AddRows {
    fn fits(&self, memory: &Held) -> bool {
        self.rows.fits(memory)
    }
}

impl AddRows {
    /// How many neighbouring sums an item of this stage owns.
    #[inline(always)]
    fn group(&self) -> u64 {
        let order = self.rows.order;
        u64::from(match self.stage {
            Stage::Threads => 1,
            Stage::Width => order.width,
            Stage::Height => order.width * order.height,
            Stage::Blocks => order.threads(),
        })
    }

    /// The sum of one thread's elements.
    ///
    /// # Safety
    /// As [`Floatwise::item`].
    #[inline(always)]
    unsafe fn thread_sum<R: Real>(&self, index: u64) -> R {
        let (order, columns) = (self.rows.order, u64::from(self.rows.columns.get()));
        let (threads, accumulators) = (
            u64::from(order.threads().max(1)),
            u64::from(order.accumulators),
        );
        let (row_start, thread) = (index / threads * columns, index % threads);
        let add = |a, b| rounded_to(self.rows.sums.float, a + b);
        // SAFETY: in this stage an item is a thread of a row that exists, and every column below is inside the
        // row.
        let read = |column| unsafe { self.rows.values.read::<R>(row_start + column) };

        // Vectors leave out a head, before the first aligned address, and a tail.
        let vector = if order.loads_vectors { accumulators } else { 1 };
        let (skew, head) = (
            row_start & (vector - 1),
            row_start.wrapping_neg() & (vector - 1),
        );
        let tail = columns - ((columns - head) & (vector - 1));
        let mut total = R::ZERO;
        for accumulator in 0..accumulators {
            let has_head = accumulator == 0 && (skew..skew + head).contains(&thread);
            let mut sum = if has_head {
                read(thread - skew)
            } else {
                R::ZERO
            };
            let mut column = if order.loads_vectors {
                head + thread * vector + accumulator
            } else {
                thread + accumulator * threads
            };
            while column < tail {
                sum = add(sum, read(column));
                column += accumulators * threads;
            }
            if accumulator == 0 && tail + thread < columns {
                sum = add(sum, read(tail + thread));
            }
            total = add(total, sum);
        }
        total
    }

    /// Adds `count` sums that lie `stride` apart into the first. Those past the first `leaves` are added to
    /// them in turn, and then the upper half to the lower until one is left.
    ///
    /// # Safety
    /// As [`Floatwise::item`], and the item owns those sums.
    #[inline(always)]
    unsafe fn fold<R: Real>(&self, first: u64, [count, leaves, stride]: [u32; 3]) {
        let (sums, place) = (self.rows.sums, |member| first + u64::from(member * stride));
        // SAFETY: both members are below `count`, so they are among the sums that the item owns.
        let add_to = |member: u32, other: u32| unsafe {
            let sum = sums.read::<R>(place(member)) + sums.read(place(other));
            sums.write(place(member), sum);
        };
        for other in leaves..count {
            add_to(other & (leaves - 1), other);
        }
        let mut half = leaves / 2;
        while half > 0 {
            for other in half..count.min(2 * half) {
                add_to(other - half, other);
            }
            half /= 2;
        }
    }
}

impl Floatwise for AddRows {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.rows.sums
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.rows.sums.len / self.group().max(1)
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let order = self.rows.order;
        let (width, height) = (order.width, order.height);
        // SAFETY: an item owns one group of the sums, and its tree stays inside that group.
        unsafe {
            let tree = match self.stage {
                Stage::Threads => return self.rows.sums.write(index, self.thread_sum::<R>(index)),
                Stage::Width => [width, width, 1],
                Stage::Height => [height, height, width],
                Stage::Blocks => [order.blocks, width * height, width * height],
            };
            self.fold::<R>(index * self.group(), tree);
        }
    }
}
