//! The second half of every tile: words to values.

use std::mem::MaybeUninit;

use twinrand_core::plan::Span;
use twinrand_core::transform::Transform;

use super::Cpu;
use super::planes::TILE;

const CACHE_LINE: usize = 64;

#[inline(always)]
pub(super) fn prefetch_line<V>(_address: *const V) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint that every x86-64 has, and that faults on no address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// Starts to fetch some output, so that memory works while its values are made.
#[inline]
pub(super) fn prefetch<V>(part: Span<V>) {
    for index in (0..part.len).step_by(CACHE_LINE / size_of::<V>().clamp(1, CACHE_LINE)) {
        prefetch_line(part.at(index));
    }
}

impl Cpu {
    /// Applies `transform` to each whole unit that both slices hold.
    #[inline(never)]
    pub(super) fn transform<T: Transform>(
        self,
        transform: &T,
        words: &[u32],
        values: &mut [T::Value],
    ) {
        let transform = *transform;
        let tiles = values.chunks_mut(TILE * T::VALUES);
        for (words, values) in words.chunks(TILE * T::WORDS).zip(tiles) {
            let units = (words.len() / T::WORDS).min(values.len() / T::VALUES);
            // SAFETY: both slices hold each of `units`. A bounds check would stop the vectoriser.
            let words_of = move |unit: usize| unsafe {
                words.get_unchecked(unit * T::WORDS..(unit + 1) * T::WORDS)
            };
            let (mut room, out) = (MaybeUninit::uninit(), values.as_ptr().cast::<u32>());
            let pairs = self.pairs::<T>(
                0..units,
                &mut room,
                Some([out, out.wrapping_add(units)]),
                #[inline(always)]
                move |unit| transform.pair_arguments(words_of(unit)),
            );
            self.vectorized(
                values,
                #[inline(always)]
                move |values, pace| {
                    for unit in pace.up_to(units.min(TILE)) {
                        // SAFETY: `values` holds each of `units`. A bounds check would stop the vectoriser.
                        let values = unsafe {
                            values.get_unchecked_mut(unit * T::VALUES..(unit + 1) * T::VALUES)
                        };
                        transform.apply_with(words_of(unit), pairs.at(unit), values);
                    }
                },
            );
        }
    }
}

/// Takes words in output order. It hides the transform, so an engine's loops are compiled once.
pub(super) trait Sink: Sync {
    /// Starts to fetch the output of `units` units from `first` on, so that memory works while their
    /// words are made.
    fn prepare(&self, first: u64, units: u64);

    /// Stores the values of the units from `first` on.
    fn emit(&self, first: u64, words: &[u32]);
}

/// Stores a stream's values in `out`, leaving out the first `skip` and whatever does not fit.
pub(super) struct Emitter<'a, T: Transform> {
    cpu: Cpu,
    transform: &'a T,
    out: Span<T::Value>,
    skip: u64,
}

impl<'a, T: Transform> Emitter<'a, T> {
    /// # Safety
    /// While the result lives, `out` is live, nothing else uses it, and no unit is emitted twice.
    pub unsafe fn new(cpu: Cpu, transform: &'a T, out: Span<T::Value>, skip: u64) -> Self {
        Self {
            cpu,
            transform,
            out,
            skip,
        }
    }
}

impl<T: Transform> Sink for Emitter<'_, T> {
    fn prepare(&self, first: u64, units: u64) {
        let values = T::VALUES as u64;
        // The loop that makes pairs fetches their output.
        if !T::HAS_PAIR {
            prefetch(self.out.part(first * values, units * values));
        }
    }

    fn emit(&self, first: u64, mut words: &[u32]) {
        let mut index = (first * T::VALUES as u64).wrapping_sub(self.skip);
        while !words.is_empty() {
            let inside = self
                .out
                .part(index, (words.len() / T::WORDS * T::VALUES) as u64);
            let mut units = inside.len as usize / T::VALUES;
            // SAFETY: both stores are clipped to the output, and by `new` no other call has these units.
            unsafe {
                if units > 0 {
                    self.cpu
                        .transform(self.transform, words, inside.as_mut_slice());
                } else {
                    let edge = &mut [T::Value::default(); 2][..T::VALUES];
                    self.cpu.transform(self.transform, words, edge);
                    self.out.write_clipped(index, edge);
                    units = 1;
                }
            }
            words = &words[units * T::WORDS..];
            index = index.wrapping_add((units * T::VALUES) as u64);
        }
    }
}
