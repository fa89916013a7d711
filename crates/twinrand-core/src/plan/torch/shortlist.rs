//! The [race](super::race) for several samples from each row, in which only a few scores are stored.
//!
//! It is Floyd and Rivest's selection (CACM 18(3), 1975). A random *survey* of each row is scored and sorted, and
//! one of its scores becomes the row's *cutoff*. The race puts the classes that reach it on the row's shortlist,
//! which is then sorted. A list that comes out too short or too long takes another survey, so the survey decides
//! only how long that takes.

use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::multinomial::proves_sound;
use super::race::Race;
use crate::Float;
use crate::plan::sort::{Pair, Pairs, Tally};
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::Transform;

/// A survey takes one class from each of a row's `strata`, which are `stride` classes wide.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sampling {
    /// Zero if there is no survey, and every class is listed.
    pub strata: u32,
    pub stride: NonZeroU32,
    /// The cutoff's place in the sorted survey.
    pub rank: u32,
    /// The length of a list.
    pub room: u32,
}

impl Sampling {
    /// A list fails only if the survey is about this many standard deviations from its mean: one in a few million.
    const DEVIATIONS: u32 = 5;
    /// A GPU sorts no more than these in few launches.
    const MOST_STRATA: u32 = 8192;

    pub fn new(classes: NonZeroU32, samples: NonZeroU32) -> Self {
        let (classes, samples, z) = (classes.get(), samples.get(), Self::DEVIATIONS);
        // For a few samples a list has about 30 strides. This makes the survey about as long.
        let strata = (1 << (40 * classes).isqrt().ilog2()).min(Self::MOST_STRATA);
        let stride = classes.div_ceil(strata);
        // How many of the winners the survey has on average, at most, and how many of the listed it has on average.
        let mean = samples.div_ceil(stride);
        let most = samples.min(mean + z * (mean.isqrt() + 1) + z);
        let listed = most + z * (most.isqrt() + 1) + z * z / 3;
        let pays = strata + listed * stride < classes;
        Self {
            strata: if pays { strata } else { 0 },
            stride: NonZeroU32::new(stride).expect("there are classes"),
            rank: most - 1,
            room: if pays { listed * stride } else { classes },
        }
    }

    /// The class that survey number `attempt` takes from a stratum. It may lie past the end of the row.
    #[inline(always)]
    pub fn class(&self, stratum: u32, attempt: u32) -> u32 {
        // Any mixing will do that no pattern of weights is likely to follow.
        const GOLDEN: u32 = 0x9E37_79B9;
        let mix = |word: u32| (word ^ word >> 15).wrapping_mul(GOLDEN);
        let word = mix(mix(mix(stratum.wrapping_add(attempt << 16))));
        let offset = (u64::from(word) * u64::from(self.stride.get())) >> 32;
        stratum * self.stride.get() + offset as u32
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shortlists {
    pub sampling: Sampling,
    /// Each row's, as a descending sort leaves them: with inverted keys, and the strata as indices.
    pub surveys: Pairs,
    /// Each row's keys and classes, in any order.
    pub lists: Pairs,
    /// For each row, how many classes have reached its cutoff. Zero before the race.
    pub tallies: Span<Tally>,
}

// SAFETY: each row has a tally, a list and a survey, and a survey that is not empty has the cutoff's place.
unsafe impl Footprint for Shortlists {
    fn fits(&self, memory: &Held) -> bool {
        let (Sampling { strata, room, .. }, rows) = (self.sampling, self.tallies.len);
        self.surveys.fits(memory)
            && self.lists.fits(memory)
            && memory.writes(self.tallies)
            && self.surveys.keys.len == rows * u64::from(strata)
            && self.lists.keys.len == rows * u64::from(room)
            && (strata == 0 || self.sampling.rank < strata)
    }
}

/// A class reaches it with a greater key, or with the same key and a class below `class_end`.
#[derive(Clone, Copy)]
pub struct Cutoff {
    pub key: u64,
    pub class_end: u32,
}

impl Cutoff {
    #[inline(always)]
    pub fn admits(&self, key: u64, class: u32) -> bool {
        (key > self.key) | (key == self.key) & (class < self.class_end)
    }
}

impl Shortlists {
    /// Those of a race for one sample.
    pub const NONE: Self = Self {
        sampling: Sampling {
            strata: 0,
            stride: NonZeroU32::MIN,
            rank: 0,
            room: 0,
        },
        surveys: Pairs::EMPTY,
        lists: Pairs::EMPTY,
        tallies: Span::EMPTY,
    };

    /// # Safety
    /// The plan's memory is live, and it has this row.
    #[inline(always)]
    pub unsafe fn cutoff(&self, row: u32) -> Cutoff {
        let Sampling { strata, rank, .. } = self.sampling;
        let pair = match strata {
            0 => Pair::new(u64::MAX, 0),
            // SAFETY: the row's survey has this place.
            _ => unsafe { self.surveys.read((row * strata + rank).into()) },
        };
        Cutoff {
            key: !pair.key,
            class_end: (pair.index + 1) * self.sampling.stride.get(),
        }
    }

    /// Claims `count` slots of a row's list, and returns the first.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this row.
    #[inline(always)]
    pub unsafe fn claim(&self, row: u32, count: u32) -> u32 {
        // SAFETY: the row has a tally, which the race only uses atomically.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.tallies.at(row.into())).count) }
            .fetch_add(count, Relaxed)
    }

    /// Fills a slot, unless it is past the list's end.
    ///
    /// # Safety
    /// The plan's memory is live, and the caller has claimed this slot of this row.
    #[inline(always)]
    pub unsafe fn write(&self, row: u32, slot: u32, key: u64, class: u32) {
        let room = self.sampling.room;
        if slot < room {
            // SAFETY: the slot is in the row's list, and nobody else has claimed it.
            unsafe { (self.lists).write((row * room + slot).into(), Pair::new(key, class)) }
        }
    }
}

/// Writes the keys of the surveys, as far as they are in the race's launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Survey<T, W> {
    pub race: Walked<Race<T, W>>,
    pub attempt: u32,
}

// SAFETY: the items are the keys of the race's own surveys, and each reads one weight of its row.
unsafe impl<T, W> Footprint for Survey<T, W> {
    fn fits(&self, memory: &Held) -> bool {
        self.race.fits(memory)
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Elementwise for Survey<T, W> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.race.plan.shortlists.surveys.keys.len
    }

    #[inline(always)]
    unsafe fn item(&self, slot: u64) {
        let (race, classes) = (&self.race.plan, self.race.plan.classes.get());
        let (sampling, keys) = (race.shortlists.sampling, race.shortlists.surveys.keys);
        let strata = sampling.strata.max(1);
        let class = sampling.class(slot as u32 % strata, self.attempt);
        // SAFETY: the slot is this item's, and its row has the class that was just compared.
        unsafe {
            if class >= classes {
                keys.write(slot, 0);
            } else if let Some(key) = self.race.key_at(slot as u32 / strata * classes + class) {
                keys.write(slot, key);
            }
        }
    }
}

/// Looks at the sorted lists. It sets the first word of `status` if one is too short or has overflowed, and the
/// second unless each one's first key [proves its row sound](proves_sound).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckLists {
    pub shortlists: Shortlists,
    pub samples: u32,
    pub status: Span<u32>,
}

// SAFETY: an item reads a row's tally and the first key of its list, and the status is two words.
unsafe impl Footprint for CheckLists {
    fn fits(&self, memory: &Held) -> bool {
        self.shortlists.fits(memory)
            && self.shortlists.sampling.room > 0
            && memory.writes(self.status)
            && self.status.len == 2
    }
}

impl Elementwise for CheckLists {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.shortlists.tallies.len
    }

    #[inline(always)]
    unsafe fn item(&self, row: u64) {
        let Shortlists { lists, tallies, .. } = self.shortlists;
        let room = self.shortlists.sampling.room;
        // SAFETY: there is an item for each row, and the status is only used atomically.
        unsafe {
            let set = |word| AtomicU32::from_ptr(self.status.at(word)).store(1, Relaxed);
            if !(self.samples..=room).contains(&(*tallies.at(row)).count) {
                set(0);
            } else if !proves_sound(!lists.keys.read(row * u64::from(room))) {
                set(1);
            }
        }
    }
}
