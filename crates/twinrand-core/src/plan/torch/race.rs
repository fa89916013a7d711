//! The [race](super::multinomial), whose noise and scores are never stored. A race for several samples fills
//! [shortlists](super::shortlist), and one for one sample finds each row's leader.
//!
//! A class's *entry* is its key, with the complement of the class in the low bits. So a row's greatest
//! entry, its *leader*, names the highest score, and the lowest class among equals. A maximum is the same in
//! any order, which leaves each back end free.
//!
//! The score of an `f64` leaves no room for the class. It takes two passes: one finds each row's greatest
//! key, and in the other only the classes that have it enter.

use core::num::NonZeroU32;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::bar::{LeastNoise, bar_of};
use super::multinomial::{CLASS_BITS, KEY_OF_ZERO, key_of, proves_sound, proves_unsound};
use super::shortlist::Shortlists;
use crate::math::Real;
use crate::plan::any_span::FloatSpan;
use crate::plan::order::grid::{Cover, round_rows, row_words};
use crate::plan::order::key::{Key, KeySource};
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::Transform;
use crate::{Class, Float, FloatType, Storable};

/// The part of a race whose noise is one launch of a [grid-stride fill](crate::plan::order::grid). The scores
/// have the noise's type, which is at least as wide as the weights' `W`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Race<T, W> {
    pub key: KeySource,
    pub threads: NonZeroU32,
    /// The launch draws the noise from `start` on, of `len` weights.
    pub start: u32,
    pub len: u32,
    pub classes: NonZeroU32,
    /// Whole rows, from the tensor's element `first` on. Rows and places are counted from there.
    pub weights: Span<W>,
    pub first: u32,
    /// One for each row of weights, and zero before the race. Empty if there are shortlists.
    pub leaders: Span<u64>,
    /// In the second pass over `f64`, the leaders of the first. Otherwise empty.
    pub greatest_keys: Span<u64>,
    pub shortlists: Shortlists,
    pub finish: Finish,
    pub least_noise: LeastNoise,
    pub noise: T,
}

// SAFETY: `draws` gives only draws whose weights are inside `weights`. Every row has a shortlist, or else a leader,
// and a greatest key unless there are none.
unsafe impl<T, W> Footprint for Race<T, W> {
    fn fits(&self, memory: &Held) -> bool {
        let rows = self.leaders.len + self.shortlists.tallies.len;
        self.key.fits(memory)
            && memory.reads(self.weights)
            && memory.writes(self.leaders)
            && memory.reads(self.greatest_keys)
            && self.shortlists.fits(memory)
            && self.finish.fits(memory)
            && [0, rows].contains(&self.leaders.len)
            && self.weights.len == rows * u64::from(self.classes.get())
            && u64::from(self.first) + self.weights.len <= u32::MAX.into()
            && self.start.checked_add(self.len).is_some()
            && [0, self.leaders.len].contains(&self.greatest_keys.len)
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Race<T, W> {
    pub const FLOAT: FloatType = match T::Value::DTYPE.class() {
        Class::Float(float) => float,
        Class::Bool | Class::Signed | Class::Unsigned => panic!("noise is floats"),
    };

    /// The launch's draws that are for these weights, if the noise is in their order.
    #[inline(always)]
    pub fn draws(&self) -> Range<u32> {
        let draw = |element: u32| element.saturating_sub(self.start).min(self.len);
        draw(self.first)..draw(self.first + self.weights.len as u32)
    }

    /// Where the weight of one of those is.
    #[inline(always)]
    pub fn place_of(&self, draw: u32) -> u32 {
        self.start + draw - self.first
    }

    /// The work in columns of `width` lanes.
    pub fn cover(&self, width: u32) -> Cover {
        let (Range { start, end }, threads) = (self.draws(), self.threads.get().into());
        Cover::new(
            start.into()..end.into(),
            threads,
            round_rows::<T>(),
            width,
            0,
        )
    }

    #[inline(always)]
    pub fn has_shortlists(&self) -> bool {
        self.leaders.len == 0
    }

    /// # Safety
    /// The plan's memory is live for `'a`, and has this row's leader.
    #[inline(always)]
    pub unsafe fn leader<'a>(&self, row: u32) -> &'a AtomicU64 {
        // SAFETY: the race uses its leaders only atomically.
        unsafe { AtomicU64::from_ptr(self.leaders.at(row.into())) }
    }

    /// The weights of a row from `class` on that [lose](LeastNoise::loses) to this need not enter.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this row.
    #[inline(always)]
    pub unsafe fn bar(&self, row: u32, class: u32) -> W::Real {
        // SAFETY: the row has a shortlist or a leader, as was just asked.
        unsafe {
            if !self.has_shortlists() {
                let leader = || self.leader(row).load(Relaxed);
                return bar_of(Self::FLOAT, self.greatest_key(row).unwrap_or_else(leader));
            }
            let cutoff = self.shortlists.cutoff(row);
            if cutoff.admits(KEY_OF_ZERO, class) {
                Real::from_f32(f32::NAN)
            } else {
                bar_of(Self::FLOAT, cutoff.key)
            }
        }
    }

    /// What [`entry`](Self::entry) needs to know of a row.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this row.
    #[inline(always)]
    pub unsafe fn greatest_key(&self, row: u32) -> Option<u64> {
        let is_known = size_of::<T::Value>() == 8 && self.greatest_keys.len > 0;
        // SAFETY: if there are any greatest keys, there is one for each row.
        is_known.then(|| unsafe { self.greatest_keys.read(row.into()) })
    }

    #[inline(always)]
    pub fn entry(key: u64, class: u32, greatest_key: Option<u64>) -> u64 {
        // If a zero is the best score then all tie, and class 0 wins. So a weight of zero need never enter.
        let (key, class) = if key > KEY_OF_ZERO {
            (key, class)
        } else {
            (KEY_OF_ZERO, 0)
        };
        match greatest_key {
            None if Self::FLOAT == FloatType::F64 => key,
            Some(greatest) if key != greatest => 0,
            _ => key & !CLASS_BITS | u64::from(!class) & CLASS_BITS,
        }
    }

    /// The key of a weight whose noise comes from these words.
    #[inline(always)]
    pub fn key_of(&self, weight: W::Real, words: &[u32]) -> u64 {
        let mut noise = [T::Value::default()];
        self.noise.apply(words, &mut noise);
        key_of(Self::FLOAT, weight, noise[0].widen())
    }

    /// The key of weight `place` with the launch's noise number `draw`, for which it pays a whole block.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this weight.
    #[inline(always)]
    pub unsafe fn key_alone(&self, key: Key, draw: u32, place: u32) -> u64 {
        // SAFETY: the plan has this weight.
        let weight = unsafe { self.weights.read(place.into()) };
        let (row, lane) = (draw / self.threads, draw % self.threads);
        self.key_of(weight.widen(), &row_words::<T>(key, lane, row))
    }

    /// # Safety
    /// The plan's memory is live, it has this weight, and the weight enters once.
    #[inline(always)]
    pub unsafe fn enter_alone(&self, place: u32, key: u64) {
        let (row, class, lists) = (place / self.classes, place % self.classes, &self.shortlists);
        // SAFETY: the weight's row has a shortlist or a leader, as was just asked.
        unsafe {
            if !self.has_shortlists() {
                submit(
                    self.leader(row),
                    Self::entry(key, class, self.greatest_key(row)),
                );
            } else if lists.cutoff(row).admits(key, class) {
                lists.write(row, lists.claim(row, 1), key, class);
            }
        }
    }
}

/// Makes `entry` a row's leader, if it is the greatest so far.
#[inline(always)]
pub fn submit(leader: &AtomicU64, entry: u64) {
    // Few entries ever lead, and threads can read a word together but not write it.
    if entry > leader.load(Relaxed) {
        leader.fetch_max(entry, Relaxed);
    }
}

/// The neighbouring weights that a GPU's warp takes at a time. It divides every launch's lanes.
pub const BATCH: u32 = 64;
/// The classes that a warp gathers for a shortlist, before it claims their slots.
pub const QUEUE: u32 = 4 * BATCH;

/// A race as its kernel gets it: a warp for each `width` lanes, which are whole batches, in each of the `rounds`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InStretches<T, W> {
    pub race: Race<T, W>,
    pub width: u32,
    pub first_round: u32,
    pub rounds: NonZeroU32,
}

/// For noise that is drawn in any order. The walk goes through the whole tensor's elements, and its first places
/// are their noise numbers.
// SAFETY: the items are the weights, and the walk leads to no memory.
unsafe impl<T, W> Footprint for Walked<Race<T, W>> {
    fn fits(&self, memory: &Held) -> bool {
        self.plan.fits(memory)
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Walked<Race<T, W>> {
    /// The key of a weight, if its noise is in this launch.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this weight.
    #[inline(always)]
    pub unsafe fn key_at(&self, place: u32) -> Option<u64> {
        let race = &self.plan;
        let number = self.walk.at((race.first + place).into()).places[0] as u32;
        let draw = number.wrapping_sub(race.start);
        if draw >= race.len {
            return None;
        }
        // SAFETY: the key and the weight are the plan's.
        Some(unsafe { race.key_alone(race.key.get(), draw, place) })
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Elementwise for Walked<Race<T, W>> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.plan.weights.len
    }

    #[inline(always)]
    unsafe fn item(&self, place: u64) {
        // SAFETY: each item is a weight of its own.
        unsafe {
            if let Some(key) = self.key_at(place as u32) {
                self.plan.enter_alone(place as u32, key);
            }
        }
    }
}

/// Writes each leader's class, or -1 for a row whose weights are not sound. The leaders may be in `out`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Argmax {
    pub leaders: Span<u64>,
    pub weights: FloatSpan,
    pub classes: u32,
    pub out: Span<i64>,
}

// SAFETY: each element of `out` has a leader and a row of weights.
unsafe impl Footprint for Argmax {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.leaders)
            && memory.reads(self.weights)
            && memory.writes(self.out)
            && self.leaders.len == self.out.len
            && self.weights.len == self.out.len * u64::from(self.classes)
    }
}

impl Elementwise for Argmax {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, row: u64) {
        let first = row * u64::from(self.classes);
        // SAFETY: each row has a leader and `classes` weights. An item reads its leader before it writes the one
        // element that may hold it.
        unsafe {
            let leader = self.leaders.read(row);
            let mut places = first..first + u64::from(self.classes);
            let is_sound = proves_sound(leader)
                || !proves_unsound(leader)
                    && places.any(|place| self.weights.read::<f64>(place) > 0.0);
            let class = (!leader & CLASS_BITS) as i64;
            self.out.write(row, if is_sound { class } else { -1 });
        }
    }
}

/// How a race of one launch ends, if it names the winners itself. That saves a GPU two launches, since it also leaves
/// the leaders at zero for the next race.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finish {
    /// Its leaders are not in its output.
    pub argmax: Argmax,
    /// A word in which a GPU's blocks count themselves as they end. It too is zero before and after. It is empty
    /// if the race does not finish.
    pub arrivals: Span<u32>,
}

// SAFETY: it writes the argmax's leaders, and the first word of `arrivals` if there is one.
unsafe impl Footprint for Finish {
    fn fits(&self, memory: &Held) -> bool {
        self.argmax.fits(memory)
            && memory.writes(self.argmax.leaders)
            && memory.writes(self.arrivals)
    }
}

impl Finish {
    pub const NONE: Self = Self {
        argmax: Argmax {
            leaders: Span::EMPTY,
            weights: FloatSpan::EMPTY,
            classes: 0,
            out: Span::EMPTY,
        },
        arrivals: Span::EMPTY,
    };

    /// Finishes every `step`th row from `row` on.
    ///
    /// # Safety
    /// The plan's memory is live, every weight has entered, and no row finishes twice.
    #[inline(always)]
    pub unsafe fn rows_from(&self, mut row: u64, step: u64) {
        while row < self.argmax.items() {
            // SAFETY: the row's leader is final, and the row is the caller's alone.
            unsafe {
                self.argmax.item(row);
                self.argmax.leaders.write(row, 0);
            }
            row += step;
        }
    }
}
