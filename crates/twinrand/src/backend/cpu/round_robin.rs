//! The round-robin order on the CPU. Threads share out the lanes, a tile of neighbours at a time.

use std::array::from_fn;
use std::sync::LazyLock;

use twinrand_core::engine::{Engine, Linear, Xorwow};
use twinrand_core::plan::order::round_robin::{RoundRobinFill, Scaling};
use twinrand_core::plan::strided::{Stored, Strided};
use twinrand_core::transform::Transform;
use twinrand_core::with_scalar;

use super::lanes::{TILE_LANES, Tile};
use super::{Cpu, RunOnCpu};
use crate::Result;

/// What each value of each hex digit of a state adds to the state one subsequence on. That jump is
/// linear, so 40 look-ups do the work of its 160 steps.
static NEXT_LANE: LazyLock<Vec<[[u32; 5]; 16]>> = LazyLock::new(|| {
    let terms = |place: usize| {
        from_fn(|digit| {
            let mut words = [0; 6];
            words[1 + place / 8] = (digit as u32) << (place % 8 * 4);
            let mut engine = Xorwow::from_words(words);
            engine.skip_sequences(1);
            let [_weyl, shift @ ..] = engine.to_words();
            shift
        })
    };
    // Collected on the heap: the array would be copied about on the stack.
    (0..40).map(terms).collect()
});

fn next_lane(engine: &Xorwow) -> Xorwow {
    let [weyl, shift @ ..] = engine.to_words();
    let mut sum = [0; 5];
    for (word, places) in shift.into_iter().zip(NEXT_LANE.as_chunks::<8>().0) {
        for (place, terms) in places.iter().enumerate() {
            let term = terms[(word >> (4 * place)) as usize % 16];
            sum = from_fn(|i| sum[i] ^ term[i]);
        }
    }
    let [a, b, c, d, e] = sum;
    Xorwow::from_words([weyl, a, b, c, d, e])
}

/// Stores the values of `draws` in the elements from `first` on.
///
/// # Safety
/// `out` is live and holds `T`s, and nothing else uses those elements.
unsafe fn store<T: Stored, R: Copy, S: Scaling<R>>(
    cpu: Cpu,
    out: &Strided,
    scale: S,
    first: u64,
    draws: &[R],
) {
    assert!(S::serves(T::KIND), "the family has checked the type");
    let values = &mut [T::default(); TILE_LANES][..draws.len()];
    cpu.vectorized(
        values,
        #[inline(always)]
        move |values, pace| {
            for i in pace.up_to(values.len().min(draws.len())) {
                values[i] = T::cast_from(scale.apply(draws[i]));
            }
        },
    );
    let (mut index, mut rest) = (first, &*values);
    while !rest.is_empty() {
        let length = out.map.run_from(index).min(rest.len() as u64);
        let (run, later) = rest.split_at(length as usize);
        let to = out.at::<T>(out.map.offset(index));
        // SAFETY: the run has only elements that the caller named, and they are `stride` apart.
        unsafe {
            match out.map.stride as usize {
                1 => to.copy_from_nonoverlapping(run.as_ptr(), run.len()),
                stride => (0..run.len()).for_each(|i| to.add(i * stride).write(run[i])),
            }
        }
        (index, rest) = (index + length, later);
    }
}

impl<D: Transform, S: Scaling<D::Value>> RunOnCpu for RoundRobinFill<D, S> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        let count = self.out.map.count;
        let store = with_scalar!(self.out.kind, |T| store::<T, D::Value, S>);
        cpu.in_parallel(self.lanes.min(count), TILE_LANES as u64, &|lanes| {
            let width_at = |first| (lanes.end - lanes.start).min(count - first) as usize;
            let mut tile = Tile::new();
            let mut engine = Xorwow::new(self.seed, lanes.start, 0);
            for lane in 0..width_at(lanes.start) {
                tile.set(lane, engine);
                engine = next_lane(&engine);
            }
            // Two rows to a turn, as normals come in pairs.
            let zero = D::Value::default();
            let (mut pairs, mut draws) = ([[zero; 2]; TILE_LANES], [zero; TILE_LANES]);
            for upper in (lanes.start..count).step_by(2 * self.lanes as usize) {
                let words = match D::WORDS / D::VALUES {
                    1 => tile.draw::<Xorwow, 2>(cpu, width_at(upper)),
                    _ => tile.draw::<Xorwow, 4>(cpu, width_at(upper)),
                };
                cpu.transform(&self.draw, words, pairs.as_flattened_mut());
                let rows = [upper, upper + self.lanes];
                for (member, first) in rows.into_iter().enumerate().filter(|row| row.1 < count) {
                    let draws = &mut draws[..width_at(first)];
                    for (draw, pair) in draws.iter_mut().zip(&pairs) {
                        *draw = pair[member];
                    }
                    // SAFETY: `store` is the one for the output's type. These elements are below its count, and
                    // are this task's lanes'.
                    unsafe { store(cpu, &self.out, self.scale, first, draws) };
                }
            }
        });
        Ok(())
    }
}
