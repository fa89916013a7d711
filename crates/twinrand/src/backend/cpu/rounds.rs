//! Gamma and Poisson from tensors of parameters, in vectors.
//!
//! An element's loop does not vectorise, but one round of it for many elements does. So elements wait in a
//! queue for their method until they fill a tile. They take each round together, and those that are done
//! leave. The few that outlast the rounds start again in the plain loop.

use std::hint::select_unpredictable as select;
use std::mem::MaybeUninit;
use std::ops::Range;

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::order::sample::{Distribution, InRounds};
use twinrand_core::plan::walk::{Spot, Walk};
use twinrand_core::sampler::{FirstRoundOfGamma, poisson_rounds};
use twinrand_core::transform::{Normal, Transform, unit_f32};

use super::Cpu;
use super::planes::{Lanes, Plane, TILE};

const TASK_ELEMENTS: u64 = 1 << 12;
/// Fewer elements are quicker in the plain loop.
const FEWEST_ELEMENTS: u64 = 64;
/// A round runs on a multiple of this many places, so that it has no scalar tail. The rest are ignored.
const VECTOR: usize = 16;
/// More than Poisson's product or its rejection takes, but for one element in billions.
const POISSON_ROUNDS: u64 = 32;

/// Does some elements by the sampler's own loop.
type OneByOne<'a> = &'a (dyn Fn(Range<u64>) + Sync);

/// Elements of one method that are not done.
#[derive(Clone)]
#[repr(align(64))]
struct Queue<R> {
    len: usize,
    elements: Plane,
    lanes: Plane,
    parameters: [R; TILE],
    /// What Poisson's product carries from one round to the next.
    products: [f32; TILE],
    values: [R; TILE],
    is_done: [bool; TILE],
}

impl<R: Real> Queue<R> {
    fn new() -> Self {
        Self {
            len: 0,
            elements: [0; TILE],
            lanes: [0; TILE],
            parameters: [R::ZERO; TILE],
            products: [0.0; TILE],
            values: [R::ZERO; TILE],
            is_done: [false; TILE],
        }
    }

    fn places(&self) -> Range<usize> {
        0..self.len.next_multiple_of(VECTOR)
    }

    /// Takes a round: `step` gives the value at a place, and whether it is the result. A result stays.
    #[inline(always)]
    fn take(&mut self, cpu: Cpu, step: impl Fn(&mut Self, usize) -> (R, bool) + Copy) {
        let end = self.places().end;
        cpu.vectorized(
            self,
            #[inline(always)]
            move |queue, pace| {
                for i in pace.up_to(end.min(TILE)) {
                    let (value, is_done) = step(queue, i);
                    queue.values[i] = select(queue.is_done[i], queue.values[i], value);
                    queue.is_done[i] |= is_done;
                }
            },
        );
    }

    fn is_half_done(&self) -> bool {
        let done = self.is_done[..self.len].iter().map(|&done| u16::from(done));
        2 * usize::from(done.sum::<u16>()) >= self.len
    }

    /// Hands over the elements that are done, and closes the gaps.
    #[inline(always)]
    fn sift(&mut self, mut finish: impl FnMut(u32, R)) {
        // Both lists are written at each step, because a branch would be mispredicted.
        let (mut done, mut left, mut done_count, mut left_count) = ([0; TILE], [0; TILE], 0, 0);
        for (place, &is_done) in (0..=u8::MAX).zip(&self.is_done[..self.len]) {
            (done[done_count], left[left_count]) = (place, place);
            done_count += usize::from(is_done);
            left_count += usize::from(!is_done);
        }
        for place in done[..done_count].iter().map(|&place| usize::from(place)) {
            finish(self.elements[place], self.values[place]);
        }
        for (to, from) in left[..left_count]
            .iter()
            .map(|&i| usize::from(i))
            .enumerate()
        {
            self.elements[to] = self.elements[from];
            self.lanes[to] = self.lanes[from];
            self.parameters[to] = self.parameters[from];
            self.products[to] = self.products[from];
            self.values[to] = self.values[from];
        }
        (self.len, self.is_done) = (left_count, [false; TILE]);
    }
}

/// One thread's share of a plan. While it lives the plan's memory does, and nothing else uses its `elements`.
struct Task<'a> {
    cpu: Cpu,
    work: InRounds<'a>,
    key: Key,
    elements: Range<u64>,
    one_by_one: OneByOne<'a>,
}

impl Task<'_> {
    #[inline(always)]
    fn spot(&self, element: u64) -> Spot {
        /// Apart, so that the loops over a plan without a walk stay small.
        #[inline(never)]
        fn walked(walk: &Walk, element: u64) -> Spot {
            walk.at(element)
        }
        match self.work.walk {
            Some(walk) => walked(walk, element),
            None => Spot {
                index: element,
                places: [element; _],
            },
        }
    }

    /// Block `index` of each element in the queue.
    fn draw<R: Real>(&self, queue: &Queue<R>, index: u64, planes: &mut [Plane; 4]) {
        let (lanes, index) = (Lanes::Each(&queue.lanes), self.key.block(index));
        self.cpu
            .draw_planes(self.key.seed, lanes, index, queue.places(), planes);
    }

    /// Samples the elements, each with one of `methods`. `round` takes a round, given its method and number.
    fn run<R: Real>(
        &self,
        (methods, method_of): (usize, impl Fn(R) -> usize),
        rounds: u64,
        mut round: impl FnMut(usize, u64, &mut Queue<R>),
    ) {
        let plan = self.work.plan;
        let mut empty = |method: usize, queue: &mut Queue<R>| {
            for number in 0..rounds {
                if queue.len == 0 {
                    break;
                }
                round(method, number, queue);
                // Closing the gaps costs more than a cheap round does.
                if number + 1 < rounds && !queue.is_half_done() {
                    continue;
                }
                // SAFETY: a queue holds only the task's own elements, whose places the footprint checked.
                queue.sift(|element, value| unsafe {
                    plan.out.write(self.spot(element.into()).places[0], value);
                });
            }
            for element in queue.elements[..queue.len].iter().map(|&e| u64::from(e)) {
                (self.one_by_one)(element..element + 1);
            }
            queue.len = 0;
        };
        let mut queues = vec![Queue::new(); methods];
        for element in self.elements.clone() {
            let spot = self.spot(element);
            // SAFETY: the element is one of the plan's, whose places the footprint checked.
            let parameter = unsafe { plan.parameters[0].read(spot.places[1]) };
            let method = method_of(parameter);
            let queue = &mut queues[method];
            let place = queue.len;
            queue.elements[place] = element as u32;
            queue.lanes[place] = spot.index as u32;
            queue.parameters[place] = parameter;
            queue.len = place + 1;
            if queue.len == TILE {
                empty(method, queue);
            }
        }
        for (method, queue) in queues.iter_mut().enumerate() {
            empty(method, queue);
        }
    }

    /// It takes one round, which serves at least 19 elements in 20.
    fn gamma<R: Real, const CUDA_11: bool>(&self) {
        let (cpu, gamma) = (
            self.cpu,
            FirstRoundOfGamma::<R, CUDA_11>::new(self.work.plan.out.float),
        );
        let mut planes = [[0; TILE]; 4];
        // A shape below 1 draws one word before the normal's.
        let words_before = |shape: R| usize::from(shape < R::ONE);
        let round = |before: usize, _, queue: &mut Queue<R>| {
            self.draw(queue, 0, &mut planes);
            let [boost, first, second, last] =
                [0, before, before + 1, before + 2].map(|k| &planes[k]);
            let mut room = MaybeUninit::uninit();
            let pairs = cpu.pairs::<Normal<f32>>(
                queue.places(),
                &mut room,
                None,
                #[inline(always)]
                |i| Normal::<f32>::default().pair_arguments(&[first[i], second[i]]),
            );
            match before {
                0 => queue.take(
                    cpu,
                    #[inline(always)]
                    move |queue, i| {
                        gamma.take(queue.parameters[i], None, pairs.first[i], unit_f32(last[i]))
                    },
                ),
                _ => queue.take(
                    cpu,
                    #[inline(always)]
                    move |queue, i| {
                        let (shape, boost) = (queue.parameters[i], Some(unit_f32(boost[i])));
                        gamma.take(shape, boost, pairs.first[i], unit_f32(last[i]))
                    },
                ),
            }
        };
        self.run((2, words_before), 1, round);
    }

    fn poisson(&self) {
        let (cpu, mut planes) = (self.cpu, [[0; TILE]; 4]);
        let round = |method: usize, number: u64, queue: &mut Queue<f64>| {
            // A round of rejection takes half a block.
            self.draw(queue, number >> u32::from(method == 1), &mut planes);
            let [a, b, c, d] = &planes;
            match method {
                0 => {
                    if number == 0 {
                        queue.take(
                            cpu,
                            #[inline(always)]
                            |queue, i| {
                                queue.products[i] =
                                    poisson_rounds::first_product(queue.parameters[i]);
                                (0.0, false)
                            },
                        );
                    }
                    queue.take(
                        cpu,
                        #[inline(always)]
                        move |queue, i| {
                            let block = [a[i], b[i], c[i], d[i]];
                            let (more, is_done) =
                                poisson_rounds::by_product(&mut queue.products[i], block);
                            (queue.values[i] + f64::from(more), is_done)
                        },
                    );
                }
                1 => {
                    let [first, second] = [[a, b], [c, d]][number as usize % 2];
                    queue.take(
                        cpu,
                        #[inline(always)]
                        move |queue, i| {
                            let words = [first[i], second[i]];
                            let (count, is_done) =
                                poisson_rounds::by_rejection(queue.parameters[i], words);
                            (count.into(), is_done)
                        },
                    );
                }
                _ => queue.take(
                    cpu,
                    #[inline(always)]
                    move |queue, i| {
                        let block = [a[i], b[i], c[i], d[i]];
                        (
                            poisson_rounds::by_normal(queue.parameters[i], block).into(),
                            true,
                        )
                    },
                ),
            }
        };
        self.run((3, poisson_rounds::method_of), POISSON_ROUNDS, round);
    }
}

impl Cpu {
    /// Samples all `count` elements of a plan.
    ///
    /// # Safety
    /// The plan's memory is live, nothing else uses its output, and it has `count` elements.
    pub(super) unsafe fn sample_in_rounds(self, work: InRounds, count: u64, one_by_one: OneByOne) {
        // SAFETY: a resident key is part of the plan's memory.
        let key = unsafe { work.plan.key.get() };
        self.in_parallel(count, TASK_ELEMENTS, &|elements| {
            // The scalar path keeps the plain loops, as a second opinion on the rounds.
            if self.isa == super::Isa::Scalar || elements.end - elements.start < FEWEST_ELEMENTS {
                return one_by_one(elements);
            }
            let task = Task {
                cpu: self,
                work,
                key,
                elements,
                one_by_one,
            };
            match (work.distribution, work.plan.out.float) {
                (Distribution::Gamma { .. }, FloatType::F64) => task.gamma::<f64, false>(),
                (Distribution::Gamma { cuda_11: false }, _) => task.gamma::<f32, false>(),
                (Distribution::Gamma { cuda_11: true }, _) => task.gamma::<f32, true>(),
                (Distribution::Poisson, _) => task.poisson(),
            }
        });
    }
}
