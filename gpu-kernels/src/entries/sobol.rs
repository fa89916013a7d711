//! Sobol points. There is a block along y for each row, and a thread along x for each vector of a stride.

use twinrand_core::engine::sobol::{Word, coordinate, turn};
use twinrand_core::plan::curand::sobol::{Directions, InStrides};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_core::transform::one_word::convert;
use twinrand_kernel::{ptr, thread};

use super::Entry;

/// One value of a thread's vector.
#[derive(Clone, Copy, Default)]
struct Member<W> {
    word: W,
    dimension: u32,
    /// The direction number that changes at every stride.
    constant: W,
    /// Whether its point lies past a multiple of the stride that the first member's does not.
    ahead: bool,
}

impl<W: Word, T: Transform> Entry for InStrides<W, T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (fill, width, vector) = (&self.fill, self.fill.width.get(), Self::VECTOR as u32);
        let (stride, place) = (width << self.stride_log2, thread::index_1d() * vector);
        let (row, row_len) = (
            self.first_row + thread::block_idx_y(),
            fill.points * u64::from(width),
        );
        let row_start = (u64::from(row) * row_len).saturating_sub(fill.start);
        let out = fill.out.part(
            row_start,
            (u64::from(row) + 1) * row_len - fill.start - row_start,
        );
        // Vectors are aligned in memory, so the first may begin before the row does.
        let early = (out.start.addr() / size_of::<T::Value>()) as u32 % vector;
        let mut index = u64::from(place).wrapping_sub(early.into());
        if place >= stride || index as i64 >= out.len as i64 {
            return;
        }

        let (point, column) = if row == self.first_row {
            (self.first_point, self.first_column)
        } else {
            (0, 0)
        };
        // Counted from `vector` points back, so that it is not negative.
        let column = column + vector * width + place - early;
        let point = fill
            .offset
            .wrapping_add(point + u64::from(column / fill.width))
            .wrapping_sub(vector.into());
        let within_stride = (1 << self.stride_log2) - 1;
        // SAFETY: `turn` stays below `SHIFT`, and the row's dimensions exist.
        let direction = |number, dimension| unsafe { self.numbers.get(number, dimension) };

        let mut members = [Member::<W>::default(); 4];
        let (mut at, mut column) = (point, column % fill.width);
        let mut word = W::default();
        unrolled(
            Self::VECTOR,
            #[inline(always)]
            |i| {
                let dimension = row + column;
                word = if i > 0 && width == 1 {
                    word ^ direction(turn::<W>(at.wrapping_sub(1)), dimension)
                } else {
                    coordinate(direction(Directions::<W>::SHIFT, dimension), at, |number| {
                        direction(number, dimension)
                    })
                };
                let constant = direction(self.stride_log2 as usize - 1, dimension);
                members[i] = Member {
                    word,
                    dimension,
                    constant,
                    ahead: at & within_stride < point & within_stride,
                };
                column += 1;
                if column == width {
                    (at, column) = (at.wrapping_add(1), 0);
                }
            },
        );

        let vector_end = (out.len + 1).saturating_sub(vector.into());
        let mut last_of_stride = point | within_stride;
        let mut this_turn = turn::<W>(last_of_stride);
        while (index as i64) < out.len as i64 {
            last_of_stride = last_of_stride.wrapping_add(within_stride + 1);
            let next_turn = turn::<W>(last_of_stride);
            let mut changes = [W::default(); 4];
            unrolled(
                Self::VECTOR,
                #[inline(always)]
                |i| {
                    changes[i] = direction(
                        if members[i].ahead {
                            next_turn
                        } else {
                            this_turn
                        },
                        members[i].dimension,
                    );
                },
            );
            let values = &mut [T::Value::default(); 4][..Self::VECTOR];
            unrolled(
                Self::VECTOR,
                #[inline(always)]
                |i| {
                    values[i] = convert(&fill.transform, members[i].word);
                    members[i].word ^= members[i].constant ^ changes[i];
                },
            );
            // SAFETY: inside the row, aligned, and this thread's alone.
            unsafe {
                if index < vector_end {
                    ptr::store_vector(out.at(index), values);
                } else {
                    out.write_clipped(index, values);
                }
            }
            (index, this_turn) = (index.wrapping_add(stride.into()), next_turn);
        }
    }
}
