//! The mask of attention's dropout, in tiles of eight Philox blocks.

use core::marker::PhantomData;

use crate::fused::{AttentionDropout, Cudnn, Efficient, Flash, Weight};
use crate::plan::index_map::Divisor;
use crate::plan::order::key::{Key, KeySource};
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

/// A tile's blocks fill one vector of a CPU, and fit a GPU thread's registers.
const BLOCKS: usize = 8;
/// The weights that are stored at once.
const GROUP: usize = 8;

/// How a kernel's weights share blocks. All rows of a tile have the same ones.
pub trait Tiled: AttentionDropout + Copy + Send + Sync {
    const ROWS: u32;
    const COLUMNS: u32;

    fn at(key: Key, p: f32, queries: u32, keys: u32) -> Self;

    /// The rows of tiles that cover the queries.
    #[inline(always)]
    fn bands(queries: u32) -> u32 {
        queries.div_ceil(Self::ROWS)
    }

    #[inline(always)]
    fn query(band: u32, row: u32) -> u32 {
        band * Self::ROWS + row
    }

    /// A column of the tile that has this block.
    fn column_of(block: usize) -> usize;

    fn block_of(column: usize) -> usize;
}

/// A tile's two rows are eight apart.
impl Tiled for Flash {
    const ROWS: u32 = 2;
    const COLUMNS: u32 = 64;

    #[inline(always)]
    fn at(key: Key, p: f32, _: u32, _: u32) -> Self {
        Self::new(key.seed, key.offset, p)
    }

    #[inline(always)]
    fn bands(queries: u32) -> u32 {
        queries.div_ceil(16) * 8
    }

    #[inline(always)]
    fn query(band: u32, row: u32) -> u32 {
        band / 8 * 16 + band % 8 + row * 8
    }

    #[inline(always)]
    fn column_of(block: usize) -> usize {
        block / 4 * 32 + block % 4 * 2
    }

    #[inline(always)]
    fn block_of(column: usize) -> usize {
        column / 32 * 4 + column % 8 / 2
    }
}

impl Tiled for Cudnn {
    const ROWS: u32 = 16;
    const COLUMNS: u32 = 16;

    #[inline(always)]
    fn at(key: Key, p: f32, queries: u32, _: u32) -> Self {
        Self::new(key.seed, key.offset, p, queries)
    }

    #[inline(always)]
    fn column_of(block: usize) -> usize {
        block
    }

    #[inline(always)]
    fn block_of(column: usize) -> usize {
        column % 8
    }
}

/// For a mask that is taken as one long row, so that every tile starts a block.
impl Tiled for Efficient {
    const ROWS: u32 = 1;
    const COLUMNS: u32 = 32;

    #[inline(always)]
    fn at(key: Key, p: f32, _: u32, _: u32) -> Self {
        Self::new(key.seed, key.offset, p, 1, 0)
    }

    #[inline(always)]
    fn query(_: u32, _: u32) -> u32 {
        0
    }

    #[inline(always)]
    fn column_of(block: usize) -> usize {
        block * 4
    }

    #[inline(always)]
    fn block_of(column: usize) -> usize {
        column / 4
    }
}

/// A byte for each weight, which is 1 where it is kept.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AttentionMask<D> {
    key: KeySource,
    out: Span<u8>,
    tiles: u64,
    tiles_of_band: Divisor,
    bands: Divisor,
    p: f32,
    queries: u32,
    keys: u32,
    kernel: PhantomData<D>,
}

impl<D: Tiled> AttentionMask<D> {
    /// `out` is a whole number of heads. Neither `queries` nor `keys` is 0.
    pub fn new(key: KeySource, out: Span<u8>, p: f32, queries: u32, keys: u32) -> Self {
        let heads = out.len / (u64::from(queries) * u64::from(keys));
        let [tiles_of_band, bands] = [keys.div_ceil(D::COLUMNS), D::bands(queries)].map(u64::from);
        Self {
            key,
            out,
            tiles: heads * bands * tiles_of_band,
            tiles_of_band: Divisor::new(tiles_of_band),
            bands: Divisor::new(bands),
            p,
            queries,
            keys,
            kernel: PhantomData,
        }
    }
}

// SAFETY: an item reads the key, and writes only a `part` of `out`, which is clipped to it.
unsafe impl<D> Footprint for AttentionMask<D> {
    fn fits(&self, memory: &Held) -> bool {
        self.key.fits(memory) && memory.writes(self.out)
    }
}

impl<D: Tiled> Elementwise for AttentionMask<D> {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.tiles
    }

    #[inline(always)]
    unsafe fn item(&self, tile: u64) {
        // SAFETY: the plan's memory is live.
        let dropout = D::at(unsafe { self.key.get() }, self.p, self.queries, self.keys);
        let (band, across) = self.tiles_of_band.divide(tile);
        let (head, band) = self.bands.divide(band);
        let first_key = across as u32 * D::COLUMNS;
        let weight = |row, column| Weight {
            head,
            query: D::query(band as u32, row),
            key: first_key + column as u32,
        };

        let mut words = [[0; BLOCKS]; 4];
        let mut make = |at: usize| {
            [words[0][at], words[1][at], words[2][at], words[3][at]] =
                dropout.block(weight(0, D::column_of(at)));
        };
        // A CPU vectorises the loop, and a GPU needs constant indices.
        if cfg!(target_arch = "nvptx64") {
            unrolled(BLOCKS, make);
        } else {
            for at in 0..BLOCKS {
                make(at);
            }
        }

        for row in 0..D::ROWS {
            let query = weight(row, 0).query;
            if query >= self.queries {
                break;
            }
            let keys = u64::from(self.keys);
            let start = (head * u64::from(self.queries) + u64::from(query)) * keys;
            let out = self.out.part(start, keys);
            unrolled(
                D::COLUMNS as usize / GROUP,
                #[inline(always)]
                |group| {
                    let mut kept = [0; GROUP];
                    unrolled(
                        GROUP,
                        #[inline(always)]
                        |member| {
                            let column = group * GROUP + member;
                            let at = D::block_of(column);
                            let block = [words[0][at], words[1][at], words[2][at], words[3][at]];
                            kept[member] = dropout.keeps_by(block, weight(row, column)).into();
                        },
                    );
                    let out = out.part(weight(row, group * GROUP).key.into(), GROUP as u64);
                    // SAFETY: these weights are this tile's alone, and the first arm has room for all.
                    unsafe {
                        if out.len == GROUP as u64 {
                            out.cast().write(0, kept);
                        } else {
                            unrolled(GROUP, |at| out.write_clipped(at as u64, &[kept[at]]));
                        }
                    }
                },
            );
        }
    }
}
