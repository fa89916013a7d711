//! The second half of every tile: words to values.

use twinrand_core::layout::Span;
use twinrand_core::transform::Transform;

use super::Cpu;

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
        self.vectorized(
            values,
            #[inline(always)]
            move |values, pace| {
                for unit in pace.up_to((words.len() / T::WORDS).min(values.len() / T::VALUES)) {
                    // SAFETY: both slices hold this unit. A bounds check would stop the vectoriser.
                    unsafe {
                        transform.apply(
                            words.get_unchecked(unit * T::WORDS..(unit + 1) * T::WORDS),
                            values.get_unchecked_mut(unit * T::VALUES..(unit + 1) * T::VALUES),
                        );
                    }
                }
            },
        );
    }
}

/// Takes words in output order. It hides the transform, so an engine's loops are compiled once.
pub(super) trait Sink: Sync {
    /// Stores the values of the units from `first` on.
    ///
    /// # Safety
    /// The output is live, and no unit is emitted twice.
    unsafe fn emit(&self, first: u64, words: &[u32]);
}

/// Stores a stream's values in `out`, leaving out the first `skip` and whatever does not fit.
pub(super) struct Emitter<'a, T: Transform> {
    pub cpu: Cpu,
    pub transform: &'a T,
    pub out: Span<T::Value>,
    pub skip: u64,
}

impl<T: Transform> Sink for Emitter<'_, T> {
    unsafe fn emit(&self, first: u64, mut words: &[u32]) {
        let mut index = (first * T::VALUES as u64).wrapping_sub(self.skip);
        while !words.is_empty() {
            let inside = self
                .out
                .part(index, (words.len() / T::WORDS * T::VALUES) as u64);
            let mut units = inside.len as usize / T::VALUES;
            // SAFETY: these units' values belong to this call alone.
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
