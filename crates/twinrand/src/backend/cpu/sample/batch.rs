//! Taking rejection loops in vectors.
//!
//! An element's loop does not vectorise, but one round of it for many elements does. So a batch of elements is
//! listed by group. A list takes each round a tile at a time, and those that are done leave it.

use std::ops::Range;

use twinrand_core::math::Real;
use twinrand_core::plan::any_span::FloatSpan;
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::order::sample::{Element, Sample, Sampler};
use twinrand_core::plan::walk::Walk;

use crate::backend::cpu::Cpu;
use crate::backend::cpu::planes::{Lanes, Plane, TILE};

/// The most elements in a batch. Their numbers fit in 16 bits.
pub(super) const BATCH: usize = 2048;
/// A round runs on a multiple of this many places, so that it has no scalar tail. The rest are ignored.
const VECTOR: usize = 16;

/// A sampler whose rounds a CPU takes in vectors.
pub(super) trait InRounds: Sampler {
    /// The elements that outlast this many start again in the plain loop.
    const ROUNDS: u64;
    /// How many of the two parameters it reads.
    const PARAMETERS: usize = 1;

    /// Takes round `number` for elements of one group. It sets `values` and `is_done`, and may spoil the rest.
    fn round(tile: &mut Tile<Self::Real>, group: usize, number: u64);
}

/// Elements that take a round together.
#[repr(C, align(64))]
pub(super) struct Tile<R> {
    pub lanes: Plane,
    pub parameters: [[R; TILE]; 2],
    /// What [`draw`](Self::draw) made.
    pub words: [Plane; 4],
    pub values: [R; TILE],
    /// Whether each value is the element's result.
    pub is_done: [bool; TILE],
    pub len: usize,
    pub cpu: Cpu,
    pub out: FloatSpan,
    key: Key,
}

impl<R: Real> Tile<R> {
    fn new(cpu: Cpu, key: Key, out: FloatSpan) -> Self {
        Self {
            len: 0,
            lanes: [0; TILE],
            parameters: [[R::ZERO; TILE]; 2],
            words: [[0; TILE]; 4],
            values: [R::ZERO; TILE],
            is_done: [false; TILE],
            cpu,
            out,
            key,
        }
    }

    pub fn places(&self) -> Range<usize> {
        0..self.len.next_multiple_of(VECTOR)
    }

    #[inline(always)]
    pub fn parameters_at(&self, place: usize) -> [R; 2] {
        [self.parameters[0][place], self.parameters[1][place]]
    }

    /// Makes block `number` of each element.
    pub fn draw(&mut self, number: u64) {
        let (lanes, index) = (Lanes::Each(&self.lanes), self.key.block(number));
        self.cpu
            .draw_planes(self.key.seed, lanes, index, self.places(), &mut self.words);
    }

    /// `of` each place.
    #[inline(always)]
    pub fn map<T: Copy + Default>(&self, of: impl Fn(usize) -> T + Copy) -> [T; TILE] {
        let (mut values, end) = ([T::default(); TILE], self.places().end);
        self.cpu.vectorized(
            &mut values,
            #[inline(always)]
            move |values, pace| {
                for i in pace.up_to(end.min(TILE)) {
                    values[i] = of(i);
                }
            },
        );
        values
    }

    /// `step` gives the value at a place, and whether it is the result.
    #[inline(always)]
    pub fn take(&mut self, step: impl Fn(&Self, usize) -> (R, bool) + Copy) {
        let end = self.places().end;
        self.cpu.vectorized(
            self,
            #[inline(always)]
            move |tile, pace| {
                for i in pace.up_to(end.min(TILE)) {
                    (tile.values[i], tile.is_done[i]) = step(tile, i);
                }
            },
        );
    }
}

/// Up to [`BATCH`] neighbouring elements of a plan, or of its walk.
pub(super) struct Batch<'a, S: Sampler> {
    pub cpu: Cpu,
    pub plan: &'a Sample<S>,
    /// Without one, an element's number is its index and its place. Indices fit in 32 bits.
    pub walk: Option<&'a Walk>,
    pub elements: Range<u64>,
}

impl<S: InRounds> Batch<'_, S> {
    /// Samples the elements. It reads all their parameters before it writes, since the output may be one of them.
    ///
    /// # Safety
    /// The plan's memory is live, the elements are its own, and nothing else uses them in the output.
    pub unsafe fn sample(&self) {
        // SAFETY: the memory is live, a resident key included, and the elements are the plan's.
        let (key, mut members) = unsafe { (self.plan.key.get(), self.read()) };
        let mut tile = Box::new(Tile::new(self.cpu, key, self.plan.out));
        let groups = members.groups(self.cpu);
        for group in 0..S::GROUPS {
            let mut list = places_of(group as u8, &groups);
            for number in 0..S::ROUNDS {
                list = members.take_round(&list, &mut tile, group, number);
            }
            members.run_plain_loops(&list, &tile);
        }
        // SAFETY: the elements are this batch's alone, and there is a value for each.
        unsafe { self.write(&members.values) };
    }

    /// # Safety
    /// The plan's memory is live, and the elements are its own.
    unsafe fn read(&self) -> Members<S> {
        let (first, len) = (self.elements.start, self.elements.clone().count());
        let zeros = |len| vec![S::Real::ZERO; len];
        let mut members = Members {
            lanes: (0..len as u32).map(|i| first as u32 + i).collect(),
            parameters: [0, 1].map(|k| zeros(if k < S::PARAMETERS { len } else { 0 })),
            values: zeros(len),
        };
        let tensors = self.plan.parameters;
        // SAFETY: the footprint found each element's place inside both tensors.
        unsafe {
            if let Some(walk) = self.walk {
                for (i, element) in self.elements.clone().enumerate() {
                    let spot = walk.at(element);
                    members.lanes[i] = spot.index as u32;
                    for (k, tensor) in tensors[..S::PARAMETERS].iter().enumerate() {
                        members.parameters[k][i] = tensor.read(spot.places[1 + k]);
                    }
                }
            } else {
                for (parameters, tensor) in members.parameters.iter_mut().zip(tensors) {
                    for (parameter, element) in parameters.iter_mut().zip(first..) {
                        *parameter = tensor.read(element);
                    }
                }
            }
        }
        members
    }

    /// # Safety
    /// As [`sample`](Self::sample), with no more values than elements.
    unsafe fn write(&self, values: &[S::Real]) {
        let (out, values) = (self.plan.out, values.iter().zip(self.elements.start..));
        // SAFETY: the footprint found each element's place inside the output, and no two elements share one.
        unsafe {
            match self.walk {
                Some(walk) => {
                    values.for_each(|(&value, at)| out.write(walk.at(at).places[0], value))
                }
                None => values.for_each(|(&value, at)| out.write(at, value)),
            }
        }
    }
}

/// A batch's elements in their working type, numbered from its start.
struct Members<S: Sampler> {
    lanes: Vec<u32>,
    /// One that the sampler does not read is empty.
    parameters: [Vec<S::Real>; 2],
    values: Vec<S::Real>,
}

impl<S: InRounds> Members<S> {
    fn groups(&self, cpu: Cpu) -> Vec<u8> {
        let (first, second) = (
            &self.parameters[0][..],
            &self.parameters[S::PARAMETERS - 1][..],
        );
        let mut groups = vec![0; first.len()];
        cpu.vectorized(
            &mut groups[..],
            #[inline(always)]
            move |groups, _| {
                for (group, (&first, &second)) in groups.iter_mut().zip(first.iter().zip(second)) {
                    *group = S::group([first, second]) as u8;
                }
            },
        );
        groups
    }

    /// Has a list of members take a round, and returns those that are not done.
    fn take_round(
        &mut self,
        list: &[u16],
        tile: &mut Tile<S::Real>,
        group: usize,
        number: u64,
    ) -> Vec<u16> {
        let mut left = Vec::new();
        for members in list.chunks(TILE) {
            tile.len = members.len();
            self.gather(members, tile);
            S::round(tile, group, number);
            self.scatter(members, tile);
            let not_done = places_of(false, &tile.is_done[..members.len()]);
            left.extend(not_done.into_iter().map(|i| members[usize::from(i)]));
        }
        left
    }

    fn run_plain_loops(&mut self, list: &[u16], tile: &Tile<S::Real>) {
        tile.cpu.with_fma(
            self,
            #[inline(always)]
            |members| {
                for member in list.iter().copied().map(usize::from) {
                    let parameters = [
                        members.parameters[0][member],
                        members.parameters[S::PARAMETERS - 1][member],
                    ];
                    let element =
                        Element::new(tile.key, members.lanes[member].into(), parameters, tile.out);
                    members.values[member] = S::sample(element);
                }
            },
        );
    }

    /// Inlined, this loop and the next would have no registers left.
    #[inline(never)]
    fn gather(&self, members: &[u16], tile: &mut Tile<S::Real>) {
        for (i, member) in (0..TILE).zip(members.iter().copied().map(usize::from)) {
            tile.lanes[i] = self.lanes[member];
            for k in 0..S::PARAMETERS {
                tile.parameters[k][i] = self.parameters[k][member];
            }
        }
    }

    #[inline(never)]
    fn scatter(&mut self, members: &[u16], tile: &Tile<S::Real>) {
        let values = &mut self.values[..];
        for (&member, &value) in members.iter().zip(&tile.values) {
            values[usize::from(member)] = value;
        }
    }
}

/// The places that hold `wanted`, in order. A branch at every place would be mispredicted, so it compares 64 of them
/// into the bits of a word.
pub(super) fn places_of<T: PartialEq>(wanted: T, items: &[T]) -> Vec<u16> {
    /// A product with it gathers the low bits of eight bytes in its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let mut places = Vec::with_capacity(items.len());
    for (first, items) in (0..).step_by(64).zip(items.chunks(64)) {
        let mut matches = [0; 64];
        for (is_match, item) in matches.iter_mut().zip(items) {
            *is_match = u8::from(*item == wanted);
        }
        let mut bits = 0;
        for (k, &eight) in matches.as_chunks().0.iter().enumerate() {
            bits |= u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56 << (8 * k);
        }
        places.extend((0..bits.count_ones()).map(move |_| {
            let place = first + bits.trailing_zeros() as u16;
            bits &= bits - 1;
            place
        }));
    }
    places
}
