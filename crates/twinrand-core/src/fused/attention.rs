//! Which weights the three kernels of `scaled_dot_product_attention` drop.
//!
//! Each `new` takes the seed and the offset of PyTorch's generator, and the probability of a drop.

use core::hint::select_unpredictable as select;

use crate::engine::Philox;

/// One of attention's weights. Masks and causality move none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight {
    /// The heads of all of the batch's items are numbered in turn.
    pub head: u64,
    /// Its row.
    pub query: u32,
    /// Its column.
    pub key: u32,
}

/// A kernel's dropout. Several weights share a Philox block, so a fast port makes each [`block`](Self::block)
/// once. A weight that is kept is divided by `1 - p`.
pub trait AttentionDropout {
    /// The block that decides this weight.
    fn block(&self, weight: Weight) -> [u32; 4];

    /// Whether a weight is kept, given its block.
    fn keeps_by(&self, block: [u32; 4], weight: Weight) -> bool;

    /// Whether a weight is kept.
    #[inline(always)]
    fn keeps(&self, weight: Weight) -> bool {
        self.keeps_by(self.block(weight), weight)
    }
}

/// An indexed array would leave a GPU's registers for local memory.
#[inline(always)]
fn word([a, b, c, d]: [u32; 4], index: u32) -> u32 {
    let is_even = index & 1 == 0;
    select(index & 2 == 0, select(is_even, a, b), select(is_even, c, d))
}

/// FlashAttention-2, in which a block decides 16 weights by a byte each. It moves the offset by 32 for each head.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Flash {
    seed: u64,
    offset: u64,
    greatest_kept: u32,
}

impl Flash {
    /// The dropout of a call at this position of the generator.
    #[inline(always)]
    pub fn new(seed: u64, offset: u64, p: f32) -> Self {
        Self {
            seed,
            offset,
            greatest_kept: (f64::from(1.0 - p) * 255.0) as u32,
        }
    }
}

impl AttentionDropout for Flash {
    #[inline(always)]
    fn block(&self, Weight { head, query, key }: Weight) -> [u32; 4] {
        // The thread of a warp that holds this weight, in a tile of 16 by 32.
        let thread = u64::from(4 * (query % 8) + key % 8 / 2);
        let index = self.offset.wrapping_add(32 * head + thread);
        let tile = u64::from(query / 16) | u64::from(key / 32) << 32;
        Philox::block_of_7_rounds(self.seed, tile, index)
    }

    #[inline(always)]
    fn keeps_by(&self, block: [u32; 4], Weight { query, key, .. }: Weight) -> bool {
        let byte = key % 2 + 2 * (query % 16 / 8);
        word(block, key % 32 / 8) >> (8 * byte) & 0xFF <= self.greatest_kept
    }
}

/// cuDNN's attention, in which a block decides 32 weights: rows 0, 2, 4 and 6 of every eight share 16 bits, as do
/// the odd ones. It moves the offset by the number of weights, rounded up to 4.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cudnn {
    seed: u64,
    offset: u64,
    greatest_kept: u32,
    query_tiles: u32,
}

impl Cudnn {
    /// The dropout of a call with this many `queries`, at this position of the generator.
    #[inline(always)]
    pub fn new(seed: u64, offset: u64, p: f32, queries: u32) -> Self {
        Self {
            seed,
            offset,
            greatest_kept: ((1.0 - p) * 65536.0) as u32,
            query_tiles: queries.div_ceil(16),
        }
    }
}

impl AttentionDropout for Cudnn {
    #[inline(always)]
    fn block(&self, Weight { head, query, key }: Weight) -> [u32; 4] {
        let index = self.offset / 4 + 8 * head + u64::from(key % 8);
        let tile = u64::from(query / 16) + u64::from(key / 16) * u64::from(self.query_tiles);
        Philox::block_of_7_rounds(self.seed, tile, index)
    }

    #[inline(always)]
    fn keeps_by(&self, block: [u32; 4], Weight { query, key, .. }: Weight) -> bool {
        let pair = word(block, key % 16 / 8 + 2 * (query % 16 / 8));
        pair >> (16 * (query % 2)) & 0xFFFF <= self.greatest_kept
    }
}

/// Memory-efficient attention, in which the weights take a word each, in row-major order. It moves the offset by
/// their number, rounded up to 4. From 2^32 weights on the original wraps, and this does not.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Efficient {
    seed: u64,
    offset: u64,
    p: f32,
    queries: u32,
    keys: u32,
}

impl Efficient {
    /// The dropout of a call with this many `queries` and `keys`, at this position of the generator.
    #[inline(always)]
    pub fn new(seed: u64, offset: u64, p: f32, queries: u32, keys: u32) -> Self {
        Self {
            seed,
            offset,
            p,
            queries,
            keys,
        }
    }

    #[inline(always)]
    fn index(&self, Weight { head, query, key }: Weight) -> u64 {
        let row = head * u64::from(self.queries) + u64::from(query);
        row * u64::from(self.keys) + u64::from(key)
    }
}

impl AttentionDropout for Efficient {
    #[inline(always)]
    fn block(&self, weight: Weight) -> [u32; 4] {
        Philox::block(self.seed, 0, self.offset / 4 + self.index(weight) / 4)
    }

    #[inline(always)]
    fn keeps_by(&self, block: [u32; 4], weight: Weight) -> bool {
        super::word_keeps(word(block, self.index(weight) as u32), self.p)
    }
}
