//! Elements that are not neighbours: a box of a larger fill, or tensors with strides.

use super::index_map::Divisor;
use super::unrolled;

/// The tensors that one walk serves: an output, and two more.
pub const TENSORS: usize = 3;

/// Where an element is, or how far one step along an axis moves it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Spot {
    /// In the whole fill, which decides its random numbers.
    pub index: u64,
    /// In each tensor's memory. The output is the first.
    pub places: [u64; TENSORS],
}

impl Spot {
    #[inline(always)]
    pub fn plus(self, steps: u64, step: &Self) -> Self {
        let [a, b, c] = self.places;
        Self {
            index: self.index + steps * step.index,
            places: [
                a + steps * step.places[0],
                b + steps * step.places[1],
                c + steps * step.places[2],
            ],
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Axis {
    extent: Divisor,
    step: Spot,
}

/// Numbers some elements from 0 on, in the order of their indices, and finds each one's [`Spot`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Walk {
    /// The number of elements, which is at least 1.
    pub len: u64,
    first_index: u64,
    rank: usize,
    /// The fastest first.
    axes: [Axis; Self::MOST_AXES],
}

impl Walk {
    pub const MOST_AXES: usize = 8;

    /// The walk over axes of these extents and steps, the fastest first. No extent is 0. Axes that go on
    /// from one another are merged, and there is no walk if too many are left.
    pub fn new(first_index: u64, axes: impl Iterator<Item = (u64, Spot)>) -> Option<Self> {
        let mut walk = Self {
            len: 1,
            first_index,
            rank: 1,
            axes: Default::default(),
        };
        walk.axes[0].extent = Divisor::new(1);
        for (mut extent, mut step) in axes.filter(|&(extent, _)| extent > 1) {
            let (inner, is_first) = (walk.axes[walk.rank - 1], walk.len == 1);
            walk.len *= extent;
            if step == Spot::default().plus(inner.extent.value, &inner.step) {
                (extent, step) = (extent * inner.extent.value, inner.step);
            } else if !is_first {
                walk.rank += 1;
            }
            let extent = Divisor::new(extent);
            *walk.axes.get_mut(walk.rank - 1)? = Axis { extent, step };
        }
        Some(walk)
    }

    /// The walk over `len` neighbours, which is at least 1.
    pub fn of_neighbours(first_index: u64, len: u64) -> Self {
        let step = Spot {
            index: 1,
            places: [1; TENSORS],
        };
        Self::new(first_index, [(len, step)].into_iter()).expect("it has one axis")
    }

    /// The extent and the step of each axis, the fastest first. There is at least one.
    pub fn axes(&self) -> impl Iterator<Item = (u64, Spot)> {
        let axes = self.axes[..self.rank].iter();
        axes.map(|axis| (axis.extent.value, axis.step))
    }

    #[inline(always)]
    pub fn at(&self, element: u64) -> Spot {
        let (mut rest, mut spot) = (element, Spot::default());
        spot.index = self.first_index;
        unrolled(
            Self::MOST_AXES,
            #[inline(always)]
            |axis| {
                if axis < self.rank {
                    let Axis { extent, step } = &self.axes[axis];
                    let (outer, coordinate) = extent.divide(rest);
                    (rest, spot) = (outer, spot.plus(coordinate, step));
                }
            },
        );
        spot
    }

    /// Whether tensors of these lengths hold every element. No step is negative, so the last goes furthest.
    pub fn is_within(&self, lens: &[u64]) -> bool {
        let last_place = |tensor: usize| {
            self.axes().try_fold(0u64, |place, (extent, step)| {
                place.checked_add((extent - 1).checked_mul(step.places[tensor])?)
            })
        };
        let holds = |(tensor, &len)| last_place(tensor).is_some_and(|place| place < len);
        lens.iter().enumerate().all(holds)
    }

    /// How many elements from `element` on lie along the fastest axis, and the step between them.
    #[inline(always)]
    pub fn run_from(&self, element: u64) -> (u64, Spot) {
        let Axis { extent, step } = self.axes[0];
        (extent.value - extent.divide(element).1, step)
    }

    /// How many elements have an index below `index`.
    pub fn elements_before(&self, index: u64) -> u64 {
        (0..=self.len.ilog2()).rev().fold(0, |count, bit| {
            let more = count | 1 << bit;
            let is_before = more <= self.len && self.at(more - 1).index < index;
            if is_before { more } else { count }
        })
    }
}

/// A plan for neighbouring elements, done for those of a walk instead. Its spans are the tensors' memory.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Walked<P> {
    pub plan: P,
    pub walk: Walk,
}
