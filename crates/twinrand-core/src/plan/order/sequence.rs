//! The order of a serial generator: one MT19937 sequence, in which each element takes the next words.
//!
//! Every element takes the same number of words, so its place in the sequence is known in advance. A back
//! end cuts a long fill into *lanes*, and jumps ahead to the start of each.

use crate::engine::mt19937::STATE;
use crate::plan::any_span::AnySpan;
use crate::plan::{Footprint, Held, Span};
use crate::{DType, FloatType};

/// An element's words, in the order drawn. If it takes one, the second is meaningless.
pub type Words = [u32; 2];

/// Turns elements' words into their values.
///
/// # Safety
/// [`values`](Self::values) writes nothing, and reads only element `index` of tensors that
/// [`reads_within`](Self::reads_within) checks. A draw with a partner reads none.
pub unsafe trait Draw: Copy + Send + Sync {
    type Value: Value;
    /// The words that an element takes: 1 or 2.
    const WORDS: usize;
    /// If elements are made in pairs, how many places apart a pair's two are: 1 or 8. Otherwise 0.
    const PARTNER: usize = 0;
    /// The neighbouring elements that are made together.
    const GROUP: usize = if Self::PARTNER == 0 {
        1
    } else {
        2 * Self::PARTNER
    };

    /// Whether any tensor that it reads is held, and has `len` elements.
    fn reads_within(&self, _len: u64, _memory: &Held) -> bool {
        true
    }

    /// The values of an element and of its partner. Without a partner, the second of each pair is
    /// meaningless. Implementations are `#[inline(always)]`.
    ///
    /// # Safety
    /// If the draw holds a tensor, it is live and `index` is inside it.
    unsafe fn values(&self, words: [Words; 2], index: u64) -> [Self::Value; 2];
}

/// What a [`Draw`] makes. The output's type is known only at run time, so one kernel serves them all.
pub trait Value: Copy + Default + Send + Sync {
    /// Converts as a C++ cast does on x86-64, and stores. The 16-bit floats are reached through `f32`.
    ///
    /// # Safety
    /// As [`Span::write`].
    unsafe fn store(self, out: AnySpan, index: u64);
}

/// Cuts towards zero. Where that does not fit in `bits` bits, x86 gives their least integer.
#[inline(always)]
pub fn truncate(value: f64, bits: u32) -> i64 {
    let least = -1i64 << (bits - 1);
    if value.abs() < -(least as f64) {
        value as i64
    } else {
        least
    }
}

/// No draw of `f32`s serves an integer type.
impl Value for f32 {
    #[inline(always)]
    unsafe fn store(self, out: AnySpan, index: u64) {
        if let Some(floats) = out.floats() {
            // SAFETY: `floats` has the same elements as `out`.
            unsafe { floats.write(index, self) }
        }
    }
}

impl Value for f64 {
    #[inline(always)]
    unsafe fn store(self, out: AnySpan, index: u64) {
        // SAFETY: each arm stores element `index` of `out`, in its own type.
        unsafe {
            match out.floats() {
                Some(floats) => floats.write(index, self),
                None if out.dtype.size() == 8 => store_integer(truncate(self, 64), out, index),
                None => store_integer(truncate(self, 32), out, index),
            }
        }
    }
}

impl Value for i64 {
    #[inline(always)]
    unsafe fn store(self, out: AnySpan, index: u64) {
        // SAFETY: each arm stores element `index` of `out`, in its own type.
        unsafe {
            match out.floats() {
                Some(floats) if floats.float == FloatType::F64 => floats.write(index, self as f64),
                Some(floats) => floats.write(index, self as f32),
                None => store_integer(self, out, index),
            }
        }
    }
}

/// Stores the low bits of `value`, or in a `bool`, whether it has any.
///
/// # Safety
/// As [`Span::write`].
#[inline(always)]
unsafe fn store_integer(value: i64, out: AnySpan, index: u64) {
    let bytes = out.bytes();
    // SAFETY: each arm has the elements' size, so `index` is the element that the caller named.
    unsafe {
        match out.dtype.size() {
            1 if out.dtype == DType::Bool => bytes.write(index, (value != 0).into()),
            1 => bytes.write(index, value as u8),
            2 => bytes.cast().write(index, value as u16),
            4 => bytes.cast().write(index, value as u32),
            _ => bytes.cast().write(index, value),
        }
    }
}

/// Makes whole groups from the start of a sequence. `out` receives their values but for the first `skip`,
/// which are fewer than a group, and any that do not fit.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SequenceFill<D> {
    pub out: AnySpan,
    pub skip: u64,
    pub draw: D,
}

// SAFETY: the back ends clip their stores to `out`. A draw that reads a tensor has no partner, so nothing is
// skipped and its indices are `out`'s.
unsafe impl<D: Draw> Footprint for SequenceFill<D> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
            && self.skip < D::GROUP as u64
            && self.draw.reads_within(self.out.len, memory)
    }
}

impl<D: Draw> SequenceFill<D> {
    /// The words that it takes.
    #[inline(always)]
    pub fn words(&self) -> u64 {
        (self.skip + self.out.len).next_multiple_of(D::GROUP as u64) * D::WORDS as u64
    }
}

/// The threads that share a lane on a GPU.
pub const LANE_THREADS: u32 = 256;
/// The words that they turn into values at a time.
pub const BATCH_WORDS: u32 = 1024;
/// The latest words of its lane that a GPU keeps in shared memory.
pub const RING_WORDS: u32 = 2 * BATCH_WORDS;

/// A [`SequenceFill`] whose lanes have been found.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SequenceLanes<D> {
    /// The first words of each lane, not yet tempered.
    pub lanes: Span<[u32; STATE]>,
    /// From the start of one lane to the next: a multiple of [`BATCH_WORDS`].
    pub lane_words: u64,
    pub fill: SequenceFill<D>,
}
