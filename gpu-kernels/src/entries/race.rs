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
use twinrand_core::plan::torch::race::{BATCH, InStretches, Race, submit};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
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

/// Lists the warp's classes that reach the row's cutoff, with one claim for them all.
///
/// # Safety
/// The plan's memory is live and has this row, and the whole warp is here.
#[inline(always)]
unsafe fn shortlist<T, W>(race: &Race<T, W>, row: u32, class: u32, keys: [u64; STEPS]) {
    let (lists, member) = (&race.shortlists, warp::lane_id());
    let class = |step: usize| class + step as u32 * warp::SIZE;
    // SAFETY: each listed class gets a slot of its own among those that the warp has claimed.
    unsafe {
        let (cutoff, mut votes) = (lists.cutoff(row), [0; STEPS]);
        unrolled(STEPS, |step| {
            votes[step] = warp_vote_ballot(FULL_MASK, cutoff.admits(keys[step], class(step)));
        });
        let count: u32 = votes.iter().map(|vote| vote.count_ones()).sum();
        let claims = member == 0 && count > 0;
        let mut first = of_member(if claims { lists.claim(row, count) } else { 0 }, 0);
        unrolled(STEPS, |step| {
            if votes[step] >> member & 1 != 0 {
                let before = (votes[step] & !(u32::MAX << member)).count_ones();
                lists.write(row, first + before, keys[step], class(step));
            }
            first += votes[step].count_ones();
        });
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
        let i_or_first = if whole >> i & 1 != 0 { i as u32 } else { whole.trailing_zeros() };
        from[i] = race.weights.at((of_member(own.place, i_or_first) + member).into());
        let bar = of_member(own.bar, i as u32);
        bars[i] = if whole >> i & 1 != 0 { bar } else { Real::from_f32(f32::INFINITY) };
    });
    let mut lane = lanes.start + member;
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
                unrolled(rows, |i| doubtful |= u32::from(warp_vote_any(FULL_MASK, !loses[i])) << i);
            }
            doubtful &= whole;
            while doubtful != 0 {
                let (i, mut keys) = (doubtful.trailing_zeros(), [0; STEPS]);
                doubtful &= doubtful - 1;
                unrolled(
                    STEPS,
                    #[inline(always)]
                    |step| keys[step] = race.key_of(pick(weights[step], i), &of_row::<T>(words[step], i)),
                );
                let (row, class) = (of_member(own.row, i), of_member(own.class, i) + lane - lanes.start);
                if race.has_shortlists() {
                    shortlist(race, row, class, keys);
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
        if own_best > 0 {
            submit(race.leader(own.row), own_best);
        }
    }
}

/// Neighbouring blocks take different rounds, and so different rows of weights. A row's later blocks then find a
/// leader that they can seldom beat.
impl<T: Transform<Value: Float<Real = W::Real>>, W: Float<Real: Pod>> Entry for InStretches<T, W> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (race, rows, threads) = (&self.race, round_rows::<T>() as u32, self.race.threads.get());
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
                let (mut own, mut batches) = (Stretch::default(), if draw < draws.end { 1 } else { u32::MAX });
                if draws.contains(&draw) {
                    let place = race.place_of(draw);
                    let (row, class) = (place / race.classes, place % race.classes);
                    let whole = (race.classes.get() - class).min(draws.end - draw) / BATCH;
                    let (is_whole, bar) = (whole > 0, race.bar(row, class));
                    own = Stretch { is_whole, place, row, class, bar };
                    batches = whole.max(1);
                }
                for step in 0..rows.ilog2() {
                    batches = batches.min(warp::warp_shuffle_xor(FULL_MASK, batches, 1 << step, warp::SIZE).0);
                }
                let lanes = lane..lane + batches.min((end - lane) / BATCH) * BATCH;
                let stretches_that = |holds| warp_vote_ballot(FULL_MASK, holds) % (1 << rows);
                let (whole, mut cut) = (stretches_that(own.is_whole), stretches_that(is_touched & !own.is_whole));
                lane = lanes.end;
                if whole != 0 {
                    run_batches(race, (key, round), lanes, whole, own);
                }
                while cut != 0 {
                    let first = of_member(draw, cut.trailing_zeros());
                    let (mut draw, end) = (first.max(draws.start) + member, draws.end.min(first + BATCH));
                    while draw < end {
                        let place = race.place_of(draw);
                        race.enter_alone(place, race.key_alone(key, draw, place));
                        draw += warp::SIZE;
                    }
                    cut &= cut - 1;
                }
            }
        }
    }
}
