//! One MT19937 sequence, read in order. Each thread moves a copy of the engine to the start of its lane.

use std::ops::Range;
use std::sync::Mutex;

use twinrand_core::engine::Mt19937;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::sequence::{Draw, SequenceFill, Value};

use super::isa::Pace;
use super::mt19937_reader::Reader;
use super::{Cpu, RunOnCpu, overlap};
use crate::backend::InOrder;
use crate::{DType, Result};

/// The elements of a tile: a multiple of every group.
const TILE: usize = 512;
/// A lane of fewer words is not worth a thread.
const SHORTEST_LANE: u64 = 1 << 17;
/// A lane of this many words hides its jump, so longer ones are split to let fast threads take more.
const LONG_LANE: u64 = 1 << 23;

impl Cpu {
    /// Converts `values` to `dtype`, of which `out` has as many.
    #[inline(never)]
    fn store<V: Value>(self, values: &[V], out: &mut [u8], dtype: DType) {
        #[inline(always)]
        fn convert<V: Value>(values: &[V], out: &mut [u8], dtype: DType, pace: Pace) {
            let out = AnySpan::new(out.as_mut_ptr(), values.len() as u64, dtype);
            for i in pace.up_to(values.len()) {
                // SAFETY: `store` has checked that the bytes are aligned, and an element for each value.
                unsafe { values[i].store(out, i as u64) };
            }
        }

        assert_eq!(out.len(), values.len() * dtype.size());
        assert!(out.is_empty() || out.as_ptr().addr() & (dtype.size() - 1) == 0);
        // With the type a constant, the loop has no branch and vectorises.
        macro_rules! typed {
            ($($dtype:ident)+) => {
                match dtype {
                    $(DType::$dtype => self.vectorized(
                        out,
                        #[inline(always)]
                        |out, pace| convert(values, out, DType::$dtype, pace),
                    ),)+
                    _ => convert(values, out, dtype, Pace::PLAIN),
                }
            };
        }
        typed!(F32 BF16 F16 F64 I64 I32 U8 Bool);
    }

    /// Makes these `elements` of the fill, which are whole groups, from a reader that stands at the first.
    ///
    /// # Safety
    /// The plan's memory is live, and nothing else uses these elements.
    #[inline(never)]
    unsafe fn run_lane<D: Draw>(
        self,
        fill: &SequenceFill<D>,
        reader: &mut Reader,
        elements: Range<u64>,
    ) {
        let (mut words, mut values) = ([0; 2 * TILE], [D::Value::default(); TILE]);
        let (mut parted_words, mut parted_values) = (words, values);
        for first in elements.clone().step_by(TILE) {
            let len = (elements.end - first).min(TILE as u64) as usize;
            let (words, values) = (&mut words[..len * D::WORDS], &mut values[..len]);
            reader.read(words);
            // Vector code wants the pairs' first members together, and their second members.
            let (drawn_words, drawn) = if D::PARTNER == 0 {
                (&*words, &mut *values)
            } else {
                let parted_words = &mut parted_words[..words.len()];
                self.part_pairs::<D>(words, parted_words);
                (&*parted_words, &mut parted_values[..len])
            };
            // SAFETY: a draw that reads memory has no groups, so nothing is skipped and these are indices of `out`.
            unsafe { self.draw(fill.draw, drawn_words, first, drawn) };
            if D::PARTNER != 0 {
                self.join_pairs::<D>(&parted_values[..len], values);
            }
            let wanted = overlap(&(fill.skip..fill.skip + fill.out.len), first, len);
            let out = fill
                .out
                .part(first.saturating_sub(fill.skip), wanted.len() as u64);
            // SAFETY: the part is inside the output, and has only this lane's elements.
            self.store(
                &values[wanted],
                unsafe { out.bytes().as_mut_slice() },
                out.dtype,
            );
        }
    }

    /// The values of the elements from `first` on. Of pairs, both slices hold the first members first.
    ///
    /// # Safety
    /// As [`Draw::values`], for each of these elements.
    #[inline(never)]
    unsafe fn draw<D: Draw>(self, draw: D, words: &[u32], first: u64, values: &mut [D::Value]) {
        assert_eq!(words.len(), values.len() * D::WORDS);
        self.vectorized(
            values,
            #[inline(always)]
            move |values, pace| {
                let partner = if D::PARTNER == 0 { 0 } else { values.len() / 2 };
                for i in pace.up_to(values.len() - partner) {
                    // SAFETY: by the lengths just compared, both elements are inside both slices, and each is
                    // one that the caller named. A bounds check would stop the vectoriser.
                    unsafe {
                        let words_of = |i: usize| {
                            let words = words.get_unchecked(i * D::WORDS..(i + 1) * D::WORDS);
                            [*words.get_unchecked(0), *words.get_unchecked(D::WORDS - 1)]
                        };
                        let both = [words_of(i), words_of(i + partner)];
                        let [own, other] = draw.values(both, first + i as u64);
                        *values.get_unchecked_mut(i) = own;
                        if D::PARTNER != 0 {
                            *values.get_unchecked_mut(i + partner) = other;
                        }
                    }
                }
            },
        );
    }

    /// Deals the halves of each group's words to the halves of `parted`.
    fn part_pairs<D: Draw>(self, words: &[u32], parted: &mut [u32]) {
        self.vectorized(
            parted,
            #[inline(always)]
            |parted, _| {
                let half = D::PARTNER * D::WORDS;
                let (firsts, seconds) = parted.split_at_mut(words.len() / 2);
                let halves = firsts
                    .chunks_exact_mut(half)
                    .zip(seconds.chunks_exact_mut(half));
                for (group, (first, second)) in words.chunks_exact(2 * half).zip(halves) {
                    first.copy_from_slice(&group[..half]);
                    second.copy_from_slice(&group[half..]);
                }
            },
        );
    }

    /// The reverse of [`part_pairs`](Self::part_pairs), for values.
    fn join_pairs<D: Draw>(self, parted: &[D::Value], values: &mut [D::Value]) {
        self.vectorized(
            values,
            #[inline(always)]
            |values, _| {
                let half = D::PARTNER;
                let (firsts, seconds) = parted.split_at(parted.len() / 2);
                let halves = firsts.chunks_exact(half).zip(seconds.chunks_exact(half));
                for (group, (first, second)) in values.chunks_exact_mut(2 * half).zip(halves) {
                    group[..half].copy_from_slice(first);
                    group[half..].copy_from_slice(second);
                }
            },
        );
    }

    /// Cuts `words` words into lanes, calls `work` on each with an engine that stands at its start, and
    /// leaves `engine` after them all. `work` leaves its engine at the lane's end.
    fn in_lanes(
        self,
        engine: &mut Mt19937,
        words: u64,
        work: &(dyn Fn(&mut Mt19937, Range<u64>) + Sync),
    ) {
        if words <= SHORTEST_LANE {
            return work(engine, 0..words);
        }
        let share = words.div_ceil(self.threads() as u64);
        let lane = (share.div_ceil((share / LONG_LANE).clamp(1, 4)))
            .max(SHORTEST_LANE)
            .next_multiple_of(2 * TILE as u64);
        // The furthest end of a finished lane. A thread that takes lanes in order never has to jump.
        let furthest = Mutex::new((0, boxed(engine)));
        let lock = || furthest.lock().expect("nothing panics under this lock");
        self.in_parallel(words, lane, &|lane| {
            let (position, mut own) = match &*lock() {
                (position, ahead) if *position <= lane.start => (*position, boxed(ahead)),
                _ => (0, boxed(engine)),
            };
            self.skip_words(&mut own, lane.start - position);
            work(&mut own, lane.clone());
            let mut furthest = lock();
            if lane.end > furthest.0 {
                *furthest = (lane.end, own);
            }
        });
        engine.clone_from(&lock().1);
    }
}

/// A copy that takes none of the caller's stack, of which the tiles need most.
#[inline(never)]
fn boxed(engine: &Mt19937) -> Box<Mt19937> {
    Box::new(engine.clone())
}

impl<D: Draw> RunOnCpu for InOrder<'_, D> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        let (fill, width) = (&self.fill, D::WORDS as u64);
        cpu.in_lanes(
            &mut self.engine.borrow_mut(),
            fill.words(),
            &|engine, words| {
                let elements = words.start / width..words.end / width;
                // SAFETY: the lanes are whole groups of the fill, and do not overlap.
                Reader::over(cpu, engine, |reader| unsafe {
                    cpu.run_lane(fill, reader, elements)
                })
            },
        );
        Ok(())
    }
}
