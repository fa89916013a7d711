//! The [race](super::multinomial) for one sample from each row, whose noise and scores are never stored.
//!
//! A class's *entry* is its key, with the complement of the class in the low bits. So a row's greatest
//! entry, its *leader*, names the highest score, and the lowest class among equals. A maximum is the same in
//! any order, which leaves each back end free.
//!
//! The score of an `f64` leaves no room for the class. It takes two passes: one finds each row's greatest
//! key, and in the other only the classes that have it enter.

use core::num::NonZeroU32;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::multinomial::{CLASS_BITS, key_of, proves_sound, proves_unsound};
use crate::plan::any_span::FloatSpan;
use crate::plan::order::grid::{Cover, round_rows, round_words};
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
    /// Those of the whole race.
    pub weights: Span<W>,
    /// One for each row of weights, and zero before the race.
    pub leaders: Span<u64>,
    /// In the second pass over `f64`, the leaders of the first. Otherwise empty.
    pub greatest_keys: Span<u64>,
    pub noise: T,
}

// SAFETY: the launch's weights are inside `weights`, whose every row has a leader, and a greatest key unless there
// are none.
unsafe impl<T, W> Footprint for Race<T, W> {
    fn fits(&self, memory: &Held) -> bool {
        self.key.fits(memory)
            && memory.reads(self.weights)
            && memory.writes(self.leaders)
            && memory.reads(self.greatest_keys)
            && self.weights.len == self.leaders.len * u64::from(self.classes.get())
            && self.weights.len <= u32::MAX.into()
            && u64::from(self.start) + u64::from(self.len) <= self.weights.len
            && [0, self.leaders.len].contains(&self.greatest_keys.len)
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Race<T, W> {
    pub const FLOAT: FloatType = match T::Value::DTYPE.class() {
        Class::Float(float) => float,
        Class::Bool | Class::Signed | Class::Unsigned => panic!("noise is floats"),
    };

    /// The work in columns of `width` lanes.
    pub fn cover(&self, width: u32) -> Cover {
        let (window, threads) = (0..self.len.into(), self.threads.get().into());
        Cover::new(window, threads, round_rows::<T>(), width, 0)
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
        match greatest_key {
            None if Self::FLOAT == FloatType::F64 => key,
            Some(greatest) if key != greatest => 0,
            _ => key & !CLASS_BITS | u64::from(!class) & CLASS_BITS,
        }
    }

    /// Enters weight `place` with the launch's noise number `draw`, for which it pays a whole block.
    ///
    /// # Safety
    /// The plan's memory is live, and it has this weight.
    #[inline(always)]
    pub unsafe fn enter_alone(&self, key: Key, draw: u32, place: u32) {
        let first_word = draw / self.threads * T::WORDS as u32;
        let block = key.block((first_word / 4).into());
        let [a, b, c, d] = round_words::<false>(key, draw % self.threads, block);
        let [even, odd] = if first_word & 2 == 0 { [a, b] } else { [c, d] };
        let mut noise = [T::Value::default()];
        self.noise.apply(
            &[if first_word & 1 == 0 { even } else { odd }, odd],
            &mut noise,
        );
        let (row, class) = (place / self.classes, place % self.classes);
        // SAFETY: the plan has this weight, and so its row, whose leader is only used atomically.
        unsafe {
            let key = key_of(
                Self::FLOAT,
                self.weights.read(place.into()).widen(),
                noise[0].widen(),
            );
            let entry = Self::entry(key, class, self.greatest_key(row));
            submit(AtomicU64::from_ptr(self.leaders.at(row.into())), entry);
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

/// A race as its kernel gets it: a warp for each `turns` times 32 lanes in each of the `rounds`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InStretches<T, W> {
    pub race: Race<T, W>,
    pub turns: u32,
    pub rounds: NonZeroU32,
}

/// For noise that is drawn in another order than the weights'. Element `i` of the walk has noise number
/// `i`, and the weights are its first tensor.
// SAFETY: the walk has an element for each weight, and its places are inside them.
unsafe impl<T, W> Footprint for Walked<Race<T, W>> {
    fn fits(&self, memory: &Held) -> bool {
        let len = self.plan.weights.len;
        self.plan.fits(memory) && self.walk.len == len && self.walk.is_within(&[len])
    }
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> Elementwise for Walked<Race<T, W>> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.plan.len.into()
    }

    #[inline(always)]
    unsafe fn item(&self, draw: u64) {
        let place = self.walk.at(u64::from(self.plan.start) + draw).places[0];
        // SAFETY: the key is the plan's, and the footprint found the walk's places inside the weights.
        unsafe {
            self.plan
                .enter_alone(self.plan.key.get(), draw as u32, place as u32)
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
