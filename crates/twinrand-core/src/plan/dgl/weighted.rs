//! Members as likely as their weights.
//!
//! With replacement a sample walks down a tree of sums, whose shape fixes the order of every addition.
//! Without, members race: each finishes after an exponential time at the rate of its weight, and they
//! arrive in the order of successive weighted draws (Efraimidis and Spirakis, 2006).

use core::hint::select_unpredictable;

use super::{Draws, EitherWidth};
use crate::math::{log, log_positive};
use crate::plan::sort::Spread;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

/// A node has eight children.
const FAN_BITS: u32 = 3;
const FAN: u64 = 1 << FAN_BITS;

/// 2^600. A total below its inverse is scaled up by it, exactly, so that no fraction of it underflows.
const MAGNIFIER: f64 = f64::from_bits((1023 + 600) << 52);

/// Level 0 is the weights, and level `height` is their total.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SumTree {
    /// There is at least one.
    pub weights: EitherWidth,
    /// The levels above 0, the top one first. Each but the top is [turned into starts](SumLevel) by the next.
    pub sums: Span<f64>,
    pub height: u32,
}

impl SumTree {
    /// A tree that has no memory for its sums yet.
    pub fn over(weights: EitherWidth) -> Self {
        Self {
            weights,
            sums: Span::EMPTY,
            height: (weights.len - 1).max(1).ilog2() / FAN_BITS + 1,
        }
    }

    #[inline(always)]
    fn width(&self, level: u32) -> u64 {
        ((self.weights.len - 1) >> (FAN_BITS * level)) + 1
    }

    /// The number of sums in the levels above `level`.
    pub fn sums_above(&self, level: u32) -> u64 {
        (level + 1..=self.height)
            .map(|level| self.width(level))
            .sum()
    }

    /// The plans that work out the sums, in order.
    pub fn levels(self) -> impl Iterator<Item = SumLevel> {
        let sums = move |level| self.sums.part(self.sums_above(level), self.width(level));
        (0..self.height).map(move |below| SumLevel {
            children: if below == 0 {
                self.weights
            } else {
                sums(below).into()
            },
            sums: sums(below + 1),
            leaves_starts: below > 0,
        })
    }
}

/// A node's children, with zeros past the end.
///
/// # Safety
/// The array is live, and nothing is writing these elements.
#[inline(always)]
unsafe fn children_of(level: &EitherWidth, node: u64) -> [f64; FAN as usize] {
    /// A GPU's cache takes as long over 16 scattered bytes as over four.
    #[repr(C, align(16))]
    struct Aligned<T>([T; FAN as usize]);

    let (first, mut children) = (node * FAN, [0.0; FAN as usize]);
    let is_whole = first + FAN <= level.len && level.start.addr().is_multiple_of(16);
    // SAFETY: a whole node of an aligned array is aligned and inside it, and `weight` checks its index.
    unsafe {
        if is_whole && level.wide {
            children = level
                .span::<f64>()
                .at(first)
                .cast::<Aligned<f64>>()
                .read()
                .0;
        } else if is_whole {
            let narrow = level
                .span::<f32>()
                .at(first)
                .cast::<Aligned<f32>>()
                .read()
                .0;
            unrolled(children.len(), |child| {
                children[child] = narrow[child].into()
            });
        } else {
            unrolled(children.len(), |child| {
                children[child] = level.weight(first + child as u64)
            });
        }
    }
    children
}

/// A negative weight makes its sum a NaN, so the total alone says whether all weights are sound.
///
/// It can leave, in each child's place, where that child starts within its parent. An empty child gets the start of
/// the next that is not, or infinity. So the starts never fall, and the last that a point reaches is not empty.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SumLevel {
    children: EitherWidth,
    sums: Span<f64>,
    leaves_starts: bool,
}

// SAFETY: the items are the elements of `sums`. `weight` checks its index, and starts are clipped to the children,
// which are then `f64`.
unsafe impl Footprint for SumLevel {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.children)
            && memory.writes(self.sums)
            && (!self.leaves_starts || self.children.wide && memory.writes(self.children))
    }
}

impl Elementwise for SumLevel {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.sums.len
    }

    #[inline(always)]
    unsafe fn item(&self, node: u64) {
        let (mut sum, mut starts) = (0.0, [None; FAN as usize]);
        // SAFETY: `weight` checks its index. The node and its children are this item's alone.
        unsafe {
            let children = children_of(&self.children, node);
            unrolled(starts.len(), |child| {
                let weight = children[child];
                starts[child] = (weight > 0.0).then_some(sum);
                sum += if weight < 0.0 { f64::NAN } else { weight };
            });
            self.sums.write(node, sum);
            if self.leaves_starts {
                let mut next = f64::INFINITY;
                unrolled(starts.len(), |from_last| {
                    let child = starts.len() - 1 - from_last;
                    next = starts[child].unwrap_or(next);
                    (self.children.span()).write_clipped(node * FAN + child as u64, &[next]);
                });
            }
        }
    }
}

/// Samples with replacement.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TreePicks {
    pub draws: Draws,
    /// Its total is positive and finite.
    pub tree: SumTree,
    pub out: EitherWidth,
}

// SAFETY: the total is the first of `sums`. All other reads are `weight`'s, which checks its index, from the
// weights or a `part` of the sums.
unsafe impl Footprint for TreePicks {
    fn fits(&self, memory: &Held) -> bool {
        let SumTree { weights, sums, .. } = self.tree;
        memory.reads(weights) && memory.reads(sums) && memory.writes(self.out) && sums.len > 0
    }
}

impl Elementwise for TreePicks {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, sample: u64) {
        let tree = &self.tree;
        // SAFETY: the footprint has found at least one sum.
        let total = unsafe { tree.sums.read(0) };
        let scale = if total < 1.0 / MAGNIFIER {
            MAGNIFIER
        } else {
            1.0
        };
        let mut point = self.draws.fraction(sample) * (total * scale);
        let (mut node, mut sums_above) = (0, 1);
        for level in (1..tree.height).rev() {
            let starts = EitherWidth::from(tree.sums.part(sums_above, tree.width(level)));
            sums_above += starts.len;
            // The first start is 0. `passed` is kept as bits, since a CPU would branch to choose between floats.
            let mut passed = 0;
            node *= FAN;
            for child in [4, 2, 1] {
                // SAFETY: the starts are a part of the sums, which this plan only reads.
                let start = unsafe { starts.weight(node + child) } * scale;
                let reached = (node + child < starts.len) & (start <= point);
                node = select_unpredictable(reached, node + child, node);
                passed = select_unpredictable(reached, start.to_bits(), passed);
            }
            point -= f64::from_bits(passed);
        }
        // SAFETY: this plan only reads the weights.
        let (weights, first, mut start) =
            (unsafe { children_of(&tree.weights, node) }, node * FAN, 0.0);
        unrolled(weights.len(), |child| {
            let weight = weights[child] * scale;
            // Rounding may carry the point past the last sum, but never into an empty child.
            node = select_unpredictable(
                (weight > 0.0) & (start <= point),
                first + child as u64,
                node,
            );
            start += weight;
        });
        // SAFETY: an index below the count is an element of `out`, and this item's alone.
        unsafe { self.out.write_index(sample, node) }
    }
}

/// Writes each member's sort key: the logarithm of its time, which no weight can overflow.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RaceTimes {
    pub draws: Draws,
    pub weights: EitherWidth,
    pub keys: Span<u64>,
}

// SAFETY: the items are the elements of `keys`, and `weight` checks its index.
unsafe impl Footprint for RaceTimes {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.weights) && memory.writes(self.keys)
    }
}

impl RaceTimes {
    /// The key of a member of weight 0.
    pub const NEVER: u64 = Spread::key_of_logarithm(f64::INFINITY);
}

impl Elementwise for RaceTimes {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.keys.len
    }

    #[inline(always)]
    unsafe fn item(&self, member: u64) {
        let exponential = -log_positive(self.draws.fraction(member));
        // SAFETY: `weight` checks its index, and `member` is an element of `keys` and this item's alone.
        unsafe {
            let log_time = log_positive(exponential) - log(self.weights.weight(member));
            self.keys.write(member, Spread::key_of_logarithm(log_time));
        }
    }
}

/// Writes the first members to arrive.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Winners {
    pub arrivals: Span<u32>,
    pub out: EitherWidth,
}

// SAFETY: the items are `out`'s elements, and there are at least as many arrivals.
unsafe impl Footprint for Winners {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.arrivals) && memory.writes(self.out) && self.out.len <= self.arrivals.len
    }
}

impl Elementwise for Winners {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, sample: u64) {
        // SAFETY: `sample` is this item's element of `out`, and there are at least as many arrivals.
        unsafe {
            self.out
                .write_index(sample, self.arrivals.read(sample).into())
        }
    }
}
