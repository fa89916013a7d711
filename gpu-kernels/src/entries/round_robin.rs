//! The round-robin order: a thread along x for each lane in use, and a block along y for each chunk.

use twinrand_core::engine::{Engine, Xorwow};
use twinrand_core::math::Real;
use twinrand_core::plan::order::round_robin::{InChunks, ManyGaps, RoundRobinFill, Scaling};
use twinrand_core::plan::strided::Stored;
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_core::with_scalar;
use twinrand_kernel::{ptr, thread};

use super::Entry;

/// One lane's elements in one chunk.
struct Share<'a, D, S> {
    fill: &'a RoundRobinFill<D, S>,
    engine: Xorwow,
    first: u64,
    end: u64,
}

impl<'a, D: Transform, S: Scaling<D::Value>> Share<'a, D, S> {
    /// This thread's share, which may be empty.
    #[inline(always)]
    fn of(InChunks { fill, chunk_rows }: &'a InChunks<D, S>) -> Self {
        let lane = u64::from(thread::index_1d());
        let first_row = u64::from(thread::block_idx_y()) * chunk_rows;
        let first = first_row * fill.lanes + lane;
        let end = ((first_row + chunk_rows) * fill.lanes).min(fill.out.map.count);
        let end = if lane < fill.lanes { end } else { 0 };
        let engine = Xorwow::new(fill.seed, lane, first_row * (D::WORDS / D::VALUES) as u64);
        Self {
            fill,
            engine,
            first,
            end,
        }
    }

    /// Hands each element's index and value to `store`, two rows to a turn as normals come in pairs.
    #[inline(always)]
    fn for_each(mut self, store: impl Fn(u64, S::Value)) {
        let RoundRobinFill {
            lanes, scale, draw, ..
        } = self.fill;
        let mut index = self.first;
        while index < self.end {
            let [first, second] = self.engine.draw(draw);
            store(index, scale.apply(first));
            index += lanes;
            if index >= self.end {
                break;
            }
            store(index, scale.apply(second));
            index += lanes;
        }
    }

    /// Does the whole turns of a tensor with no gap, whose values are not cut. That loop tests nothing.
    ///
    /// # Safety
    /// As [`Entry::enter`], and the output is such a tensor of this type.
    #[inline(always)]
    unsafe fn store_turns<T: Stored>(&mut self) {
        if !S::serves(T::KIND) {
            return;
        }
        // XORWOW's state comes back to the same registers after ten uniforms. A normal's code is long enough.
        let pairs = if D::VALUES == 1 { 5 } else { 1 };
        let RoundRobinFill {
            out,
            lanes,
            scale,
            draw,
            ..
        } = self.fill;
        let turn_len = (2 * pairs as u64 * lanes).max(1);
        let turns = (self.end.saturating_sub(self.first) / turn_len).min(u32::MAX.into());
        let (mut to, step) = (
            out.at::<T>(out.map.offset_with(0, self.first)),
            lanes * out.map.stride,
        );
        for _ in 0..turns as u32 {
            unrolled(
                pairs,
                #[inline(always)]
                |_| {
                    for value in self.engine.draw::<_, 2>(draw) {
                        // SAFETY: this element is in this thread's share alone.
                        unsafe { ptr::store_vector(to, &[T::cast_from(scale.uncut(value))]) };
                        to = to.wrapping_add(step as usize);
                    }
                },
            );
        }
        self.first += turns * turn_len;
    }

    /// The loop for one element type and number of gaps.
    ///
    /// # Safety
    /// As [`Entry::enter`], and the output has that type and number.
    #[inline(always)]
    unsafe fn store_as<T: Stored>(self, gap_count: usize) {
        if !S::serves(T::KIND) {
            return;
        }
        let out = &self.fill.out;
        self.for_each(
            #[inline(always)]
            |index, value| {
                let to = out.at::<T>(out.map.offset_with(gap_count, index));
                // SAFETY: this element is in this thread's share alone.
                unsafe { to.write(T::cast_from(value)) }
            },
        );
    }
}

/// The output has at most one gap.
impl<D: Transform, S: Scaling<D::Value>> Entry for InChunks<D, S> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (mut share, out) = (Share::of(self), &self.fill.out);
        // SAFETY: the type and the number of gaps just matched.
        unsafe {
            if out.map.gap_count == 0 && !self.fill.scale.cuts() {
                with_scalar!(out.kind, |T| share.store_turns::<T>());
            }
            match out.map.gap_count {
                0 => with_scalar!(out.kind, |T| share.store_as::<T>(0)),
                _ => with_scalar!(out.kind, |T| share.store_as::<T>(1)),
            }
        }
    }
}

impl<D: Transform, S: Scaling<D::Value>> Entry for ManyGaps<D, S> {
    #[inline(always)]
    unsafe fn enter(&self) {
        Share::of(&self.0).for_each(
            #[inline(always)]
            // SAFETY: this element is in this thread's share alone.
            |index, value| unsafe { self.0.fill.out.set_value(index, value.to_f64()) },
        );
    }
}
