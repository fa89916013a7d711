//! MTGP32: a block for each lane, and a thread for each of the words that it gives to a round.

use core::convert::identity;

use twinrand_core::engine::mtgp32::{BLOCK, STATE, product, temper};
use twinrand_core::plan::curand::twister::{MTGP32_RING, Mtgp32Fill};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_core::transform::one_word::convert;
use twinrand_kernel::shared::dynamic_shared_mem;
use twinrand_kernel::thread;

use super::Entry;

/// The rounds that go round the ring once.
const LAP: u64 = MTGP32_RING as u64 / BLOCK as u64;

/// Shared memory holds the lane's recent words in a ring, and then the two tables of 16.
impl<T: Transform> Entry for Mtgp32Fill<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (member, lane) = (
            thread::thread_idx_x(),
            self.lanes.at(thread::block_idx_x().into()),
        );
        let memory = dynamic_shared_mem::<u32>();
        let ring = |k: u32| memory.add(k % MTGP32_RING);
        let table = |which: u32, bits: u32| memory.add(MTGP32_RING + 16 * which + bits % 16);
        let own_words = [member, member + BLOCK as u32];
        let round_words = self.lanes.len * BLOCK as u64;

        // SAFETY: a round reads only words that were written before its barrier, and writes none that it reads.
        // Every thread takes the same number of rounds.
        unsafe {
            let (parameters, state) = ((*lane).parameters, (&raw mut (*lane).state).cast::<u32>());
            for k in own_words.into_iter().filter(|&k| k < STATE as u32) {
                ring(k).write(*state.add(k as usize));
            }
            if member < 16 {
                table(0, member).write(product(&parameters.recursion, member));
                table(1, member).write(product(&parameters.tempering, member));
            }

            let step = |k: u32| {
                thread::sync_threads();
                let x = |i: usize| ring(k.wrapping_add(i as u32)).read();
                let helper = x(parameters.pos as usize - 1);
                let next = parameters.next_word(x, |bits| table(0, bits).read());
                ring(k.wrapping_add(STATE as u32)).write(next);
                (next, helper)
            };
            let value = identity(
                #[inline(always)]
                |(next, helper)| {
                    convert(
                        &self.transform,
                        temper(next, helper, |bits| table(1, bits).read()),
                    )
                },
            );
            let index = |round: u64| {
                (round * round_words + u64::from(thread::index_1d())).wrapping_sub(self.skip)
            };
            let mut round = 0;
            while round <= self.advance {
                // A lap of the ring has the same addresses each time, and needs no test of the output's bounds.
                if round % LAP == 0 && round * round_words >= self.skip && !T::BRANCHES {
                    let end = self
                        .advance
                        .min((self.skip + self.out.len) / round_words.max(1));
                    let laps = (end.saturating_sub(round) / LAP) as u32;
                    let mut to = self.out.at(index(round));
                    for _ in 0..laps {
                        // Only the steps wait for each other, so the values come after them all.
                        let mut steps = [(0, 0); LAP as usize];
                        unrolled(
                            steps.len(),
                            #[inline(always)]
                            |turn| steps[turn] = step(member + (turn * BLOCK) as u32),
                        );
                        let mut values = [T::Value::default(); LAP as usize];
                        unrolled(
                            steps.len(),
                            #[inline(always)]
                            |turn| values[turn] = value(steps[turn]),
                        );
                        unrolled(steps.len(), |turn| {
                            *to = values[turn];
                            to = to.wrapping_add(round_words as usize);
                        });
                    }
                    round += u64::from(laps) * LAP;
                }
                let words = step(member.wrapping_add((round as u32).wrapping_mul(BLOCK as u32)));
                if index(round) < self.out.len {
                    self.out.write(index(round), value(words));
                }
                round += 1;
            }

            let last_round = (self.advance as u32).wrapping_mul(BLOCK as u32);
            for k in own_words.into_iter().filter(|&k| k < STATE as u32) {
                *state.add(k as usize) = ring(last_round.wrapping_add(k)).read();
            }
        }
    }
}
