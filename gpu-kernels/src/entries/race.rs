//! The race for one sample from each row of weights.
//!
//! A warp takes neighbouring lanes for one round, which gives it a *stretch* of neighbouring weights in each
//! of the round's rows. It compares plain scores, and submits only each stretch's best. The few weights that
//! this does not serve then enter alone: those past the end of a row, and those that may have no plain score.

use twinrand_core::Float;
use twinrand_core::math::Real;
use twinrand_core::plan::order::grid::{round_rows, round_words};
use twinrand_core::plan::torch::multinomial::{is_sound, key_of_score, score_of};
use twinrand_core::plan::torch::race::{InStretches, Race};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_kernel::atomic::{AtomicU64, Relaxed};
use twinrand_kernel::{thread, warp};

use super::Entry;

#[derive(Clone, Copy, Default)]
struct Stretch<R> {
    /// Of its first weight, or of any weight if the launch ends before it.
    place: u32,
    /// How many of its weights are in the first one's row.
    in_row: u32,
    /// This thread's best score, and that weight's step from the first.
    best: R,
    best_step: u32,
}

const NO_STEP: u32 = u32::MAX;

/// The greatest `value` in the warp.
#[inline(always)]
fn warp_max(mut value: u64) -> u64 {
    for step in 0..warp::SIZE.ilog2() {
        value = value.max(warp::warp_shuffle_xor(warp::FULL_MASK, value, 1 << step, warp::SIZE).0);
    }
    value
}

/// `turns` times 32 divides the lanes. Neighbouring blocks take different rounds, and so different rows of
/// weights. A row's later blocks then find a leader that they can seldom beat, and submit nothing.
impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Entry for InStretches<T, W> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (race, rows, width) = (&self.race, round_rows::<T>(), self.turns * warp::SIZE);
        let (member, block) = (thread::thread_idx_x() % warp::SIZE, thread::block_idx_x());
        let (column, round) = (block / self.rounds, block % self.rounds);
        let first_lane =
            (column * thread::block_dim_x() + thread::thread_idx_x()) / warp::SIZE * width;
        if first_lane >= race.threads.get() {
            return;
        }
        let first_draw =
            |row: usize| (round * rows as u32 + row as u32) * race.threads.get() + first_lane;
        let len = |row| race.len.saturating_sub(first_draw(row)).min(width);
        let stretch = |row| {
            let place = race.start + first_draw(row).min(race.len - 1);
            Stretch {
                place,
                in_row: len(row).min(race.classes.get() - place % race.classes),
                best: -W::Real::ONE,
                best_step: NO_STEP,
            }
        };
        let (mut stretches, mut crosses_rows, mut is_plain) =
            ([Stretch::default(); 4], false, true);
        unrolled(
            rows,
            #[inline(always)]
            |i| {
                stretches[i] = stretch(i);
                crosses_rows |= stretches[i].in_row < len(i);
            },
        );

        // SAFETY: every place is held inside the launch's weights, and the threads of a warp have the same
        // stretches.
        unsafe {
            let (key, mut step) = (race.key.get(), member);
            while step < width {
                // All the reads come first, so that they overlap with each other and with Philox.
                let (mut weights, mut noise) = ([Real::ZERO; 4], [T::Value::default(); 4]);
                unrolled(
                    rows,
                    #[inline(always)]
                    |i| {
                        let Stretch { place, in_row, .. } = stretches[i];
                        weights[i] = race
                            .weights
                            .read((place + step.min(in_row.max(1) - 1)).into())
                            .widen();
                    },
                );
                let words = round_words::<false>(key, first_lane + step, key.block(round.into()));
                race.noise.apply_block(&words, &mut noise);
                unrolled(
                    rows,
                    #[inline(always)]
                    |i| {
                        let (it, weight, noise) = (&mut stretches[i], weights[i], noise[i].widen());
                        let score = score_of(Race::<T, W>::FLOAT, weight, noise);
                        is_plain &= is_sound(weight) & (noise > Real::ZERO);
                        if (step < it.in_row) & (score > it.best) {
                            (it.best, it.best_step) = (score, step);
                        }
                    },
                );
                step += warp::SIZE;
            }
            // Thread `i` submits for stretch `i`, so that their trips to memory overlap.
            let (mut own_row, mut own_entry) = (0, 0);
            unrolled(
                rows,
                #[inline(always)]
                |i| {
                    let Stretch {
                        place,
                        best,
                        best_step,
                        ..
                    } = stretches[i];
                    let (row, class) = (
                        place / race.classes,
                        (place % race.classes).wrapping_add(best_step),
                    );
                    let entry =
                        Race::<T, W>::entry(key_of_score(best), class, race.greatest_key(row));
                    let entry = warp_max(if best_step == NO_STEP { 0 } else { entry });
                    if member == i as u32 {
                        (own_row, own_entry) = (row, entry);
                    }
                },
            );
            let leader = AtomicU64::from_ptr(race.leaders.at(own_row.into()));
            if own_entry > 0 && own_entry > leader.load(Relaxed) {
                leader.fetch_max(own_entry, Relaxed);
            }

            for row in 0..if crosses_rows || !is_plain { rows } else { 0 } {
                let (mut step, served) = (member, if is_plain { stretch(row).in_row } else { 0 });
                while step < len(row) {
                    if step >= served {
                        let draw = first_draw(row) + step;
                        race.enter_alone(key, draw, race.start + draw);
                    }
                    step += warp::SIZE;
                }
            }
        }
    }
}
