//! Reading MT19937's words in bulk, and skipping them.

use twinrand_core::engine::gf2::Polynomial;
use twinrand_core::engine::mt19937::{MIDDLE, STATE, step, temper};
use twinrand_core::engine::{Mt19937, mt19937_polynomial};

use super::Cpu;

/// The words that are made together: a few vectors, and fewer than lie between a word and the newest one
/// that it needs. `mt19937::twist` works in place, which leaves the vectoriser narrow vectors and odd ends.
const RUN: usize = 64;
/// The words that a reader makes at a time: whole states, and whole runs.
const REFILL: usize = 4 * STATE;
/// A jump costs about as much as making this many words.
const LONGEST_WALK: u64 = 3 << 20;

/// An engine with the next few states laid out after its own.
#[repr(C, align(64))]
pub(super) struct Reader {
    words: [u32; STATE + REFILL],
    next: usize,
    cpu: Cpu,
}

impl Reader {
    /// Lets `work` read at least one word from `engine` on, and then moves `engine` past them.
    #[inline(always)]
    pub fn over(cpu: Cpu, engine: &mut Mt19937, work: impl FnOnce(&mut Self)) {
        // It is filled where it stands. A copy would not fit a small stack.
        let mut reader = Self {
            words: [0; _],
            next: REFILL + engine.used,
            cpu,
        };
        reader.words[REFILL..].copy_from_slice(&engine.state);
        work(&mut reader);
        reader.finish(engine);
    }

    fn finish(&self, engine: &mut Mt19937) {
        // An engine twists only when it needs another word.
        let first = (self.next - 1) / STATE * STATE;
        engine.state.copy_from_slice(&self.words[first..][..STATE]);
        engine.used = self.next - first;
    }

    /// Passes over `count` words, and leaves the last state's worth of them in the buffer.
    fn advance(&mut self, count: usize) {
        self.next += count;
        while self.next > self.words.len() {
            self.next -= REFILL;
            self.cpu.vectorized(
                &mut self.words,
                #[inline(always)]
                |x, pace| {
                    x.copy_within(REFILL.., 0);
                    for first in (0..REFILL).step_by(RUN) {
                        let (old, new) = x[first..][..STATE + RUN].split_at_mut(STATE);
                        for k in pace.up_to(RUN) {
                            new[k] = step(old[k], old[k + 1], old[k + MIDDLE]);
                        }
                    }
                },
            );
        }
    }

    /// Fills `words` with the next ones.
    pub fn read(&mut self, words: &mut [u32]) {
        for words in words.chunks_mut(STATE / RUN * RUN) {
            self.advance(words.len());
            let raw = &self.words[self.next - words.len()..self.next];
            self.cpu.vectorized(
                words,
                #[inline(always)]
                |words, pace| {
                    for k in pace.up_to(words.len().min(raw.len())) {
                        words[k] = temper(raw[k]);
                    }
                },
            );
        }
    }
}

impl Cpu {
    /// The jump over `words` words of MT19937.
    pub(crate) fn mt19937_polynomial(self, words: u64) -> Polynomial {
        let mut jump = [0; _];
        self.vectorized(
            &mut jump,
            #[inline(always)]
            |jump, _| *jump = mt19937_polynomial::power(words),
        );
        jump
    }

    /// Moves `engine` on as `words` calls of [`Mt19937::word`] would, in logarithmic time.
    #[inline(never)]
    pub(crate) fn skip_words(self, engine: &mut Mt19937, mut words: u64) {
        if words > LONGEST_WALK {
            // The low bits of a state's first word are no part of the recurrence, so a jump may get them
            // wrong. It stops a whole state short, and the walk does not read them.
            let jumped = (words / STATE as u64 - 1) * STATE as u64;
            engine.state = self.mt19937_jumped(&engine.state, &self.mt19937_polynomial(jumped));
            words -= jumped;
        }
        if words > 0 {
            self.walk(engine, words as usize);
        }
    }

    /// It has its own frame, so that its buffer and a jump's are not on the stack at once.
    #[inline(never)]
    fn walk(self, engine: &mut Mt19937, words: usize) {
        Reader::over(self, engine, |reader| reader.advance(words));
    }
}
