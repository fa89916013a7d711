//! The race of `multinomial`.
//!
//! A warp takes neighbouring lanes for one round, which gives it a *stretch* of neighbouring weights in each
//! of the round's rows. It goes through them in batches. Most batches lose to their row's bar as a whole, and
//! are never scored. The weights of a batch that the end of a row cuts enter alone.

use core::hint::select_unpredictable;
use core::ops::Range;

use bytemuck::Pod;
use twinrand_core::Float;
use twinrand_core::math::Real;
use twinrand_core::plan::order::grid::{of_row, round_rows, round_words};
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::torch::bar::bar_of;
use twinrand_core::plan::torch::race::{BATCH, Finish, InStretches, QUEUE, Race, submit};
use twinrand_core::plan::torch::shortlist::Shortlists;
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_kernel::atomic::{AtomicU32, Relaxed};
use twinrand_kernel::shared::{Shared, dynamic_shared_mem};
use twinrand_kernel::thread;
use twinrand_kernel::warp::{self, FULL_MASK, warp_vote_any, warp_vote_ballot};

use super::Entry;

/// The weights that a thread has in a batch.
const STEPS: usize = (BATCH / warp::SIZE) as usize;

/// What one of the round's rows has from a lane on. Thread `i` of the warp keeps that of row `i`, so that their trips
/// to memory overlap.
#[derive(Clone, Copy, Default)]
struct Stretch<R> {
    /// Whether it starts with whole batches of one row of weights. The fields below are for that case.
    is_whole: bool,
    place: u32,
    row: u32,
    class: u32,
    bar: R,
}

/// `values[index]`, in registers.
#[inline(always)]
fn pick<V: Copy>([a, b, c, d]: [V; 4], index: u32) -> V {
    let of_pair = |even, odd| select_unpredictable(index & 1 == 0, even, odd);
    select_unpredictable(index & 2 == 0, of_pair(a, b), of_pair(c, d))
}

#[inline(always)]
fn of_member<V: Pod>(value: V, member: u32) -> V {
    warp::warp_shuffle_idx(FULL_MASK, value, member, warp::SIZE).0
}

/// The greatest `value` in the warp.
#[inline(always)]
fn warp_max(mut value: u64) -> u64 {
    for step in 0..warp::SIZE.ilog2() {
        value = value.max(warp::warp_shuffle_xor(FULL_MASK, value, 1 << step, warp::SIZE).0);
    }
    value
}

/// Classes on their way to one row's shortlist. A row's claims run one at a time, so each serves many.
struct Queue {
    keys: Shared<u64>,
    classes: Shared<u32>,
    row: u32,
    len: u32,
}

impl Queue {
    #[inline(always)]
    fn of_warp() -> Self {
        let (first, warps) = (
            thread::thread_idx_x() / warp::SIZE * QUEUE,
            thread::block_dim_x() / warp::SIZE,
        );
        Self {
            keys: dynamic_shared_mem::<u64>().add(first),
            classes: dynamic_shared_mem::<u32>().add(2 * warps * QUEUE + first),
            row: 0,
            len: 0,
        }
    }

    /// Takes those of a batch's classes that reach the row's cutoff. This thread's first is `class`.
    ///
    /// # Safety
    /// The plan's memory is live and has this row, and the whole warp is here.
    #[inline(always)]
    unsafe fn push(&mut self, lists: &Shortlists, row: u32, class: u32, keys: [u64; STEPS]) {
        // SAFETY: the queue's row, like this one, is the plan's.
        let cutoff = unsafe {
            if row != self.row || self.len + BATCH > QUEUE {
                self.flush(lists);
            }
            lists.cutoff(row)
        };
        self.row = row;
        unrolled(
            STEPS,
            #[inline(always)]
            |step| {
                let class = class + step as u32 * warp::SIZE;
                let is_listed = cutoff.admits(keys[step], class);
                let votes = warp_vote_ballot(FULL_MASK, is_listed);
                if is_listed {
                    let slot = self.len + (votes & !(u32::MAX << warp::lane_id())).count_ones();
                    self.keys.add(slot).write(keys[step]);
                    self.classes.add(slot).write(class);
                }
                self.len += votes.count_ones();
            },
        );
    }

    /// # Safety
    /// The plan's memory is live, and the whole warp is here.
    #[inline(always)]
    unsafe fn flush(&mut self, lists: &Shortlists) {
        if self.len == 0 {
            return;
        }
        let mut slot = warp::lane_id();
        warp::sync_warp(FULL_MASK);
        // SAFETY: a queue that is not empty has a row of the plan's, and each class gets one of the claimed slots.
        unsafe {
            let first = of_member(
                if slot == 0 {
                    lists.claim(self.row, self.len)
                } else {
                    0
                },
                0,
            );
            while slot < self.len {
                lists.write(
                    self.row,
                    first + slot,
                    self.keys.add(slot).read(),
                    self.classes.add(slot).read(),
                );
                slot += warp::SIZE;
            }
        }
        warp::sync_warp(FULL_MASK);
        self.len = 0;
    }
}

/// Races the stretches that have a bit in `whole`, over these lanes.
///
/// # Safety
/// The plan's memory is live, and the whole warp is here. Those stretches have a batch for each of the lanes'.
#[inline(always)]
unsafe fn run_batches<T: Transform<Value: Float<Real = W::Real>>, W: Float<Real: Pod>>(
    race: &Race<T, W>,
    (key, round): (Key, u32),
    lanes: Range<u32>,
    whole: u32,
    own: Stretch<W::Real>,
) {
    let (member, rows) = (warp::lane_id(), round_rows::<T>());
    let (mut from, mut bars, mut own_best) = ([race.weights.start; 4], [Real::ZERO; 4], 0);
    unrolled(rows, |i| {
        // Any other stretch repeats a whole one's reads, so that the loop has no branches.
        let i_or_first = if whole >> i & 1 != 0 {
            i as u32
        } else {
            whole.trailing_zeros()
        };
        from[i] = race
            .weights
            .at((of_member(own.place, i_or_first) + member).into());
        let bar = of_member(own.bar, i as u32);
        bars[i] = if whole >> i & 1 != 0 {
            bar
        } else {
            Real::from_f32(f32::INFINITY)
        };
    });
    let (mut lane, mut queue) = (lanes.start + member, Queue::of_warp());
    // SAFETY: the reads stay in the whole stretches, whose rows the plan has. The warp branches on votes.
    unsafe {
        while lane < lanes.end {
            let (mut weights, mut words) = ([[Real::ZERO; 4]; STEPS], [[0; 4]; STEPS]);
            let mut loses = [true; 4];
            unrolled(
                STEPS,
                #[inline(always)]
                |step| {
                    let ahead = step as u32 * warp::SIZE;
                    words[step] = round_words::<false>(key, lane + ahead, key.block(round.into()));
                    unrolled(
                        rows,
                        #[inline(always)]
                        |i| {
                            weights[step][i] = (*from[i].add(ahead as usize)).widen();
                            let word = words[step][(i + 1) * T::WORDS - 1];
                            loses[i] &= race.least_noise.loses(weights[step][i], word, bars[i]);
                        },
                    );
                },
            );
            let mut doubtful = 0;
            if warp_vote_any(FULL_MASK, !(loses[0] & loses[1] & loses[2] & loses[3])) {
                unrolled(rows, |i| {
                    doubtful |= u32::from(warp_vote_any(FULL_MASK, !loses[i])) << i
                });
            }
            doubtful &= whole;
            while doubtful != 0 {
                let (i, mut keys) = (doubtful.trailing_zeros(), [0; STEPS]);
                doubtful &= doubtful - 1;
                unrolled(
                    STEPS,
                    #[inline(always)]
                    |step| {
                        keys[step] =
                            race.key_of(pick(weights[step], i), &of_row::<T>(words[step], i))
                    },
                );
                let (row, class) = (
                    of_member(own.row, i),
                    of_member(own.class, i) + lane - lanes.start,
                );
                if race.has_shortlists() {
                    queue.push(&race.shortlists, row, class, keys);
                    continue;
                }
                let (greatest_key, mut best) = (race.greatest_key(row), 0);
                unrolled(STEPS, |step| {
                    let class = class + step as u32 * warp::SIZE;
                    best = best.max(Race::<T, W>::entry(keys[step], class, greatest_key));
                });
                let best = warp_max(best);
                own_best = own_best.max(if member == i { best } else { 0 });
                let bar = bar_of(Race::<T, W>::FLOAT, best);
                unrolled(rows, |other| {
                    let is_raised = (other as u32 == i) & (bar > bars[other]);
                    bars[other] = if is_raised { bar } else { bars[other] };
                });
            }
            lane += BATCH;
            from = from.map(|at| at.wrapping_add(BATCH as usize));
        }
        queue.flush(&race.shortlists);
        if own_best > 0 {
            submit(race.leader(own.row), own_best);
        }
    }
}

/// The block that ends last finishes the race.
///
/// # Safety
/// The plan's memory is live and has `arrivals`, and the whole block is here with its weights entered.
#[inline(always)]
unsafe fn arrive(finish: &Finish) {
    let (member, mut is_last) = (thread::thread_idx_x(), false);
    thread::sync_threads();
    // SAFETY: the fences put every block's entries before its arrival, and the last arrival before the reads.
    unsafe {
        if member == 0 {
            let arrivals = AtomicU32::from_ptr(finish.arrivals.start);
            thread::device_fence();
            is_last = arrivals.fetch_add(1, Relaxed) + 1 == thread::grid_dim_x();
            if is_last {
                thread::device_fence();
                arrivals.store(0, Relaxed);
            }
        }
        if thread::sync_threads_or(is_last.into()) != 0 {
            finish.rows_from(member.into(), thread::block_dim_x().into());
        }
    }
}

/// Neighbouring blocks take different rounds, and so different rows of weights. A row's later blocks then find a
/// leader that they can seldom beat.
impl<T: Transform<Value: Float<Real = W::Real>>, W: Float<Real: Pod>> Entry for InStretches<T, W> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (race, rows, threads) = (
            &self.race,
            round_rows::<T>() as u32,
            self.race.threads.get(),
        );
        let (member, block) = (warp::lane_id(), thread::block_idx_x());
        let (column, round) = (block / self.rounds, self.first_round + block % self.rounds);
        let warp = (column * thread::block_dim_x() + thread::thread_idx_x()) / warp::SIZE;
        let (mut lane, draws) = (warp * self.width, race.draws());
        let end = threads.min(lane + self.width);

        // SAFETY: a whole stretch's batches are inside `draws`, as is each weight that enters alone. The threads of
        // a warp have the same lanes.
        unsafe {
            let key = race.key.get();
            while lane < end {
                let draw = (round * rows + member % rows) * threads + lane;
                let is_touched = draw < draws.end && draw + BATCH > draws.start;
                // The batches for which this stretch stays as it is.
                let (mut own, mut batches) = (
                    Stretch::default(),
                    if draw < draws.end { 1 } else { u32::MAX },
                );
                if draws.contains(&draw) {
                    let place = race.place_of(draw);
                    let (row, class) = (place / race.classes, place % race.classes);
                    let whole = (race.classes.get() - class).min(draws.end - draw) / BATCH;
                    let (is_whole, bar) = (whole > 0, race.bar(row, class));
                    own = Stretch {
                        is_whole,
                        place,
                        row,
                        class,
                        bar,
                    };
                    batches = whole.max(1);
                }
                for step in 0..rows.ilog2() {
                    batches = batches
                        .min(warp::warp_shuffle_xor(FULL_MASK, batches, 1 << step, warp::SIZE).0);
                }
                let lanes = lane..lane + batches.min((end - lane) / BATCH) * BATCH;
                let stretches_that = |holds| warp_vote_ballot(FULL_MASK, holds) % (1 << rows);
                let (whole, mut cut) = (
                    stretches_that(own.is_whole),
                    stretches_that(is_touched & !own.is_whole),
                );
                lane = lanes.end;
                if whole != 0 {
                    run_batches(race, (key, round), lanes, whole, own);
                }
                while cut != 0 {
                    let first = of_member(draw, cut.trailing_zeros());
                    let (mut draw, end) = (
                        first.max(draws.start) + member,
                        draws.end.min(first + BATCH),
                    );
                    while draw < end {
                        let place = race.place_of(draw);
                        race.enter_alone(place, race.key_alone(key, draw, place));
                        draw += warp::SIZE;
                    }
                    cut &= cut - 1;
                }
            }
            if race.finish.arrivals.len > 0 {
                arrive(&race.finish);
            }
        }
    }
}
