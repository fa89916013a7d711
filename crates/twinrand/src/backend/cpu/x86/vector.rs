//! The vector operations that this module needs.

use std::arch::x86_64::*;

/// The last place of the sine's sum.
const UNIT: f32 = 1.0 / (1u64 << 37) as f32;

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
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn add_pairs(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn mul_halves(self, other: Self) -> Self;
    fn mul_floats(self, other: Self) -> Self;
    /// In each pair, the whole product of the low words.
    fn mul_wide(self, other: Self) -> Self;
    /// In each word, the sum of the products of its signed halves.
    fn dot_halves(self, other: Self) -> Self;
    /// In each half, the sum of the products of its bytes, which are below 128.
    fn dot_bytes(self, other: Self) -> Self;
    /// In each 16 bytes, those that `places` names.
    fn shuffle_bytes(self, places: Self) -> Self;
    /// In each 16 bytes, the first pair of both vectors.
    fn first_pairs(self, other: Self) -> Self;
    /// In each 16 bytes, the second pair of both vectors.
    fn second_pairs(self, other: Self) -> Self;

    fn left(self, bits: i32) -> Self;
    fn right(self, bits: i32) -> Self;
    fn right_signed(self, bits: i32) -> Self;
    fn right_halves(self, bits: i32) -> Self;
    fn right_pairs(self, bits: i32) -> Self;

    /// In each pair, the low word of both vectors.
    fn low_words(self, other: Self) -> Self;
    /// The four words of the row that each word's low five bits name.
    fn look_up(self, table: &Table) -> [Self; 4];
    /// The `f32` of `self * 2^11 + low` times [`UNIT`], cut to 24 bits and not rounded. `self` is at most
    /// 2^26, and `low` is below 2^11.
    fn cut(self, low: Self) -> Self;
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
        and = _mm256_and_si256, xor = _mm256_xor_si256, add = _mm256_add_epi32, add_pairs = _mm256_add_epi64,
        mul = _mm256_mullo_epi32, mul_halves = _mm256_mullo_epi16, mul_wide = _mm256_mul_epu32,
        dot_halves = _mm256_madd_epi16, dot_bytes = _mm256_maddubs_epi16, shuffle_bytes = _mm256_shuffle_epi8,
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
    fn low_words(self, other: Self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm256_blend_epi32::<0xAA>(self.0, _mm256_slli_epi64::<32>(other.0)) })
    }

    /// Loads whole rows and transposes them, which is quicker than four gathers.
    #[inline(always)]
    fn look_up(self, table: &Table) -> [Self; 4] {
        let mut indices = [0; 8];
        self.store(&mut indices);
        let row = |place: usize| table.rows[indices[place] as usize % 32].as_ptr().cast();
        // SAFETY: only a processor with these instructions gets this type, and a row is 16 bytes.
        unsafe {
            let a = _mm256_loadu2_m128i(row(4), row(0));
            let b = _mm256_loadu2_m128i(row(5), row(1));
            let c = _mm256_loadu2_m128i(row(6), row(2));
            let d = _mm256_loadu2_m128i(row(7), row(3));
            let front = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)].map(Self);
            let back = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)].map(Self);
            [
                front[0].first_pairs(front[1]),
                front[0].second_pairs(front[1]),
                back[0].first_pairs(back[1]),
                back[0].second_pairs(back[1]),
            ]
        }
    }

    /// Rounds to nearest, and steps back where that went up.
    #[inline(always)]
    fn cut(self, low: Self) -> Self {
        let low = self.and(Self::splat(3)).left(11).add(low);
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let (high, low) = (
                _mm256_cvtepi32_ps(self.right(2).0),
                _mm256_cvtepi32_ps(low.0),
            );
            let unit = _mm256_set1_ps(8192.0);
            let nearest = _mm256_fmadd_ps(high, unit, low);
            let went_up = _mm256_cmp_ps::<_CMP_GT_OQ>(_mm256_fnmadd_ps(high, unit, nearest), low);
            let cut = _mm256_add_epi32(_mm256_castps_si256(nearest), _mm256_castps_si256(went_up));
            let scaled = _mm256_mul_ps(_mm256_castsi256_ps(cut), _mm256_set1_ps(UNIT));
            Self(_mm256_castps_si256(scaled))
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::backend::cpu) struct Avx512(__m512i);

impl Vector for Avx512 {
    instructions! {
        splat(u32) = _mm512_set1_epi32, splat_pairs(u64) = _mm512_set1_epi64;
        and = _mm512_and_si512, xor = _mm512_xor_si512, add = _mm512_add_epi32, add_pairs = _mm512_add_epi64,
        mul = _mm512_mullo_epi32, mul_halves = _mm512_mullo_epi16, mul_wide = _mm512_mul_epu32,
        dot_halves = _mm512_madd_epi16, dot_bytes = _mm512_maddubs_epi16, shuffle_bytes = _mm512_shuffle_epi8,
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
    fn low_words(self, other: Self) -> Self {
        // SAFETY: only a processor with these instructions gets this type.
        Self(unsafe { _mm512_mask_shuffle_epi32::<_MM_PERM_CCAA>(self.0, 0xAAAA, other.0) })
    }

    /// A column fits in two registers.
    #[inline(always)]
    fn look_up(self, table: &Table) -> [Self; 4] {
        let mut found = [self; 4];
        for (found, column) in found.iter_mut().zip(&table.columns) {
            let (front, back) = (Self::load(column), Self::load(&column[16..]));
            // SAFETY: only a processor with these instructions gets this type.
            found.0 = unsafe { _mm512_permutex2var_epi32(front.0, self.0, back.0) };
        }
        found
    }

    /// Where the conversion drops bits of `self`, the sum drops all of `low`.
    #[inline(always)]
    fn cut(self, low: Self) -> Self {
        const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
        // SAFETY: only a processor with these instructions gets this type.
        unsafe {
            let high = _mm512_cvt_roundepi32_ps::<TOWARD_ZERO>(self.0);
            let (unit, low) = (_mm512_set1_ps(2048.0), _mm512_cvtepi32_ps(low.0));
            let cut = _mm512_fmadd_round_ps::<TOWARD_ZERO>(high, unit, low);
            let scaled = _mm512_mul_ps(cut, _mm512_set1_ps(UNIT));
            Self(_mm512_castps_si512(scaled))
        }
    }
}
