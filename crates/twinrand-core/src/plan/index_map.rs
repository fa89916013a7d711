//! From an element's logical index to its place in memory, with no division.

/// Division by a constant as a product and a shift (Granlund and Montgomery, PLDI 1994).
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Divisor {
    pub value: u64,
    reciprocal: u64,
    shift: u32,
}

impl Divisor {
    /// `value` is from 1 to 2^63.
    pub fn new(value: u64) -> Self {
        let shift = value.next_power_of_two().ilog2();
        Self {
            value,
            reciprocal: ((1u128 << (63 + shift)) / u128::from(value)) as u64 + 1,
            shift,
        }
    }

    /// The quotient and the remainder of a `dividend` below 2^63.
    #[inline(always)]
    pub fn divide(&self, dividend: u64) -> (u64, u64) {
        let product = u128::from(2 * dividend) * u128::from(self.reciprocal);
        let quotient = (product >> 64) as u64 >> self.shift;
        (quotient, dividend - quotient * self.value)
    }
}

/// After every `period` elements the offset moves on by `distance` more, modulo 2^64.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Gap {
    period: Divisor,
    distance: u64,
}

/// Offsets that grow by `stride`, but for a gap wherever a dimension does not go on from the one
/// inside it. A packed tensor has no gap, and a matrix with a leading dimension has one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct IndexMap {
    pub count: u64,
    pub stride: u64,
    pub gap_count: usize,
    gaps: [Gap; Self::MOST_GAPS],
}

impl IndexMap {
    pub const MOST_GAPS: usize = 15;

    /// The map of `(extent, stride)` pairs, the fastest first. No extent is 0, and their product is
    /// below 2^63. If `gap_count` comes out above [`MOST_GAPS`](Self::MOST_GAPS) the map is of no use.
    pub fn new(dimensions: impl Iterator<Item = (u64, u64)>) -> Self {
        let mut map = Self {
            count: 1,
            stride: 1,
            ..Self::default()
        };
        let mut seamless_stride = 0;
        for (extent, stride) in dimensions.filter(|&(extent, _)| extent != 1) {
            if map.count == 1 {
                map.stride = stride;
            } else if stride != seamless_stride {
                if let Some(gap) = map.gaps.get_mut(map.gap_count) {
                    gap.period = Divisor::new(map.count);
                    gap.distance = stride.wrapping_sub(seamless_stride);
                }
                map.gap_count += 1;
            }
            map.count *= extent;
            seamless_stride = stride.wrapping_mul(extent);
        }
        map
    }

    #[inline(always)]
    pub fn offset(&self, index: u64) -> u64 {
        self.offset_with(self.gap_count, index)
    }

    /// [`offset`](Self::offset) for a caller that has `gap_count` as a constant.
    #[inline(always)]
    pub fn offset_with(&self, gap_count: usize, index: u64) -> u64 {
        let mut offset = index.wrapping_mul(self.stride);
        // Unrolled, since a GPU would copy an indexed array to local memory.
        macro_rules! add_gaps {
            ($($gap:literal)*) => {$(
                if gap_count <= $gap {
                    return offset;
                }
                let Gap { period, distance } = &self.gaps[$gap];
                offset = offset.wrapping_add(period.divide(index).0.wrapping_mul(*distance));
            )*};
        }
        add_gaps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
        offset
    }

    /// One more than the greatest offset, which is the last element's.
    pub fn reach(&self) -> u64 {
        self.count
            .checked_sub(1)
            .map_or(0, |last| self.offset(last) + 1)
    }

    /// How many elements from `index` on come before the next gap.
    #[inline(always)]
    pub fn run_from(&self, index: u64) -> u64 {
        let period = &self.gaps[0].period;
        match self.gap_count {
            0 => self.count - index,
            _ => period.value - period.divide(index).1,
        }
    }
}
