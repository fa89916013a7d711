//! The vector operations that this module needs.

use std::arch::x86_64::*;

/// A vector of 32-bit *words*. Some operations take it as *halves* of 16 bits, or as *pairs* of 64.
///
/// The types are named only by [`return_on_vectors`](super::return_on_vectors), so wherever a method runs,
/// the processor has its instruction.
pub(in crate::backend::cpu) trait Vector: Copy {
    const WORDS: usize;

    /// The first words of a slice.
    fn load(words: &[u32]) -> Self;
    fn store(self, words: &mut [u32]);
    fn splat(word: u32) -> Self;
    fn splat_pairs(pair: u64) -> Self;

    fn and(self, other: Self) -> Self;
    /// The bits of `other` that `self` lacks.
    fn not_and(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn add_pairs(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn mul_halves(self, other: Self) -> Self;
    fn mul_floats(self, other: Self) -> Self;
    /// The nearest `f32` to each signed word.
    fn to_floats(self) -> Self;
    /// In each pair, the whole product of the low words.
    fn mul_wide(self, other: Self) -> Self;
    /// In each word, the sum of the products of its signed halves.
    fn dot_halves(self, other: Self) -> Self;
    /// In each half, the sum of the products of its bytes, which are below 128.
    fn dot_bytes(self, other: Self) -> Self;
    /// In each 16 bytes, those that `places` names.
    fn shuffle_bytes(self, places: Self) -> Self;
    /// In each 16 bytes, the first two words of both vectors, in turn.
    fn first_words(self, other: Self) -> Self;
    /// In each 16 bytes, the last two words of both vectors, in turn.
    fn last_words(self, other: Self) -> Self;
    /// In each 16 bytes, the first pair of both vectors.
    fn first_pairs(self, other: Self) -> Self;
    /// In each 16 bytes, the second pair of both vectors.
    fn second_pairs(self, other: Self) -> Self;

    fn left(self, bits: i32) -> Self;
    fn right(self, bits: i32) -> Self;
    /// Shifts each word by its own count. A count above 31 leaves 0.
    fn right_each(self, counts: Self) -> Self;
    fn right_signed(self, bits: i32) -> Self;
    fn right_halves(self, bits: i32) -> Self;
    fn right_pairs(self, bits: i32) -> Self;

    /// In each 16 bytes, the low words of both vectors' pairs, and then their high words.
    fn split_pairs(self, other: Self) -> [Self; 2];
    /// In each 16 bytes, swaps the second and the third word.
    fn swap_middle(self) -> Self;
    /// The four words of the row that bits 17 to 21 name, for each of the first words of a slice.
    fn look_up(words: &[u32], table: &Table) -> [Self; 4];

    /// In each 16 bytes, turns four rows into four columns.
    #[inline(always)]
    fn transposed([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let front = [a.first_words(b), c.first_words(d)];
        let back = [a.last_words(b), c.last_words(d)];
        [
            front[0].first_pairs(front[1]),
            front[0].second_pairs(front[1]),
            back[0].first_pairs(back[1]),
            back[0].second_pairs(back[1]),
        ]
    }
}

/// 32 rows of four words, in the layout that suits each width.
#[repr(align(64))]
pub(in crate::backend::cpu) struct Table {
    rows: [[u32; 4]; 32],
    columns: [[u32; 32]; 4],
}

impl Table {
    pub const fn new(rows: [[u32; 4]; 32]) -> Self {
        let mut columns = [[0; 32]; 4];
        let mut i = 0;
        while i < 32 * 4 {
            columns[i % 4][i / 4] = rows[i / 4][i % 4];
            i += 1;
        }
        Self { rows, columns }
    }
}

/// The methods that are one instruction at every width.
macro_rules! instructions {
    ($($splat_name:ident($value:ty) = $splat:ident),+; $($name:ident = $binary:ident),+; $($shift_name:ident = $shift:ident),+) => {
        const WORDS: usize = size_of::<Self>() / 4;

        #[inline(always)]
        fn load(words: &[u32]) -> Self {
            // SAFETY: the slice is one vector long.
            unsafe { words[..Self::WORDS].as_ptr().cast::<Self>().read_unaligned() }
        }

        #[inline(always)]
        fn store(self, words: &mut [u32]) {
            // SAFETY: the slice is one vector long.
            unsafe { words[..Self::WORDS].as_mut_ptr().cast::<Self>().write_unaligned(self) }
        }

        $(#[inline(always)]
        fn $splat_name(value: $value) -> Self {
            // SAFETY: only a processor with these instructions gets this type.
            Self(unsafe { $splat(value.cast_signed()) })
        })+

        $(#[inline(always)]
        fn $name(self, other: Self) -> Self {
            // SAFETY: only a processor with these instructions gets this type.
            Self(unsafe { $binary(self.0, other.0) })
        })+

        $(#[inline(always)]
        fn $shift_name(self, bits: i32) -> Self {
            // SAFETY: only a processor with these instructions gets this type.
            Self(unsafe { $shift(self.0, _mm_cvtsi32_si128(bits)) })
        })+
    };
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::backend::cpu) struct Avx2(__m256i);

impl Vector for Avx2 {
    instructions! {
        splat(u32) = _mm256_set1_epi32, splat_pairs(u64) = _mm256_set1_epi64x;
        and = _mm256_and_si256, not_and = _mm256_andnot_si256, right_each = _mm256_srlv_epi32,
        xor = _mm256_xor_si256, add = _mm256_add_epi32, add_pairs = _mm256_add_epi64,
        mul = _mm256_mullo_epi32, mul_halves = _mm256_mullo_epi16, mul_wide = _mm256_mul_epu32,
        dot_halves = _mm256_madd_epi16, dot_bytes = _mm256_maddubs_epi16, shuffle_bytes = _mm256_shuffle_epi8,
        first_words = _mm256_unpacklo_epi32, last_words = _mm256_unpackhi_epi32,
        first_pairs = _mm256_unpacklo_epi64, second_pairs = _mm256_unpackhi_epi64;
        left = _mm256_sll_epi32, right = _mm256_srl_epi32, right_signed = _mm256_sra_epi32,
        right_halves = _mm256_srl_epi16, right_pairs = _mm256_srl_epi64
    }

    #[inline(always)]
    fn mul_floats(self, other: Self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let (a, b) = (_mm256_castsi256_ps(self.0), _mm256_castsi256_ps(other.0));
            Self(_mm256_castps_si256(_mm256_mul_ps(a, b)))
        }
    }

    #[inline(always)]
    fn split_pairs(self, other: Self) -> [Self; 2] {
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let (a, b) = (_mm256_castsi256_ps(self.0), _mm256_castsi256_ps(other.0));
            [
                Self(_mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(
                    a, b,
                ))),
                Self(_mm256_castps_si256(_mm256_shuffle_ps::<0b11_01_11_01>(
                    a, b,
                ))),
            ]
        }
    }

    #[inline(always)]
    fn swap_middle(self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm256_shuffle_epi32::<0b11_01_10_00>(self.0) })
    }

    /// Loads whole rows and transposes them, which is quicker than four gathers.
    #[inline(always)]
    fn look_up(words: &[u32], table: &Table) -> [Self; 4] {
        // A word's third byte is loaded alone, which saves a shift.
        let bytes: &[u8] = bytemuck::cast_slice(&words[..8]);
        let row = |place: usize| {
            table.rows[usize::from(bytes[4 * place + 2]) / 2 % 32]
                .as_ptr()
                .cast()
        };
        // SAFETY: only a processor with these instructions gets this type, and a row is 16 bytes.
        Self::transposed(unsafe {
            [
                Self(_mm256_loadu2_m128i(row(4), row(0))),
                Self(_mm256_loadu2_m128i(row(5), row(1))),
                Self(_mm256_loadu2_m128i(row(6), row(2))),
                Self(_mm256_loadu2_m128i(row(7), row(3))),
            ]
        })
    }

    #[inline(always)]
    fn to_floats(self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm256_castps_si256(_mm256_cvtepi32_ps(self.0)) })
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::backend::cpu) struct Avx512(__m512i);

impl Vector for Avx512 {
    instructions! {
        splat(u32) = _mm512_set1_epi32, splat_pairs(u64) = _mm512_set1_epi64;
        and = _mm512_and_si512, not_and = _mm512_andnot_si512, right_each = _mm512_srlv_epi32,
        xor = _mm512_xor_si512, add = _mm512_add_epi32, add_pairs = _mm512_add_epi64,
        mul = _mm512_mullo_epi32, mul_halves = _mm512_mullo_epi16, mul_wide = _mm512_mul_epu32,
        dot_halves = _mm512_madd_epi16, dot_bytes = _mm512_maddubs_epi16, shuffle_bytes = _mm512_shuffle_epi8,
        first_words = _mm512_unpacklo_epi32, last_words = _mm512_unpackhi_epi32,
        first_pairs = _mm512_unpacklo_epi64, second_pairs = _mm512_unpackhi_epi64;
        left = _mm512_sll_epi32, right = _mm512_srl_epi32, right_signed = _mm512_sra_epi32,
        right_halves = _mm512_srl_epi16, right_pairs = _mm512_srl_epi64
    }

    #[inline(always)]
    fn mul_floats(self, other: Self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let (a, b) = (_mm512_castsi512_ps(self.0), _mm512_castsi512_ps(other.0));
            Self(_mm512_castps_si512(_mm512_mul_ps(a, b)))
        }
    }

    #[inline(always)]
    fn split_pairs(self, other: Self) -> [Self; 2] {
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let (a, b) = (_mm512_castsi512_ps(self.0), _mm512_castsi512_ps(other.0));
            [
                Self(_mm512_castps_si512(_mm512_shuffle_ps::<0b10_00_10_00>(
                    a, b,
                ))),
                Self(_mm512_castps_si512(_mm512_shuffle_ps::<0b11_01_11_01>(
                    a, b,
                ))),
            ]
        }
    }

    #[inline(always)]
    fn swap_middle(self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm512_shuffle_epi32::<0b11_01_10_00>(self.0) })
    }

    /// A column fits in two registers.
    #[inline(always)]
    fn look_up(words: &[u32], table: &Table) -> [Self; 4] {
        let rows = Self::load(words).right(17);
        let mut found = [rows; 4];
        for (found, column) in found.iter_mut().zip(&table.columns) {
            let (front, back) = (Self::load(column), Self::load(&column[16..]));
            // SAFETY: only a processor with these instructions gets this type.
            found.0 = unsafe { _mm512_permutex2var_epi32(front.0, rows.0, back.0) };
        }
        found
    }

    #[inline(always)]
    fn to_floats(self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm512_castps_si512(_mm512_cvtepi32_ps(self.0)) })
    }
}
