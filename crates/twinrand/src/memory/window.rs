//! A part of a longer fill.

use twinrand_core::plan::Span;

use super::sealed::{Located, Place};
use super::{Layout, Memory, Shard, View};
use crate::Result;
use crate::error::{at_most, require_len};

/// Memory that receives only a part of a longer fill.
///
/// The rest is never made, so the time is that of the part. The generator still moves on as it would
/// for the whole fill, so ranks that each take their own part stay in step.
///
/// ```
/// use twinrand::{Cpu, Window, curand};
///
/// let mut whole = vec![0.0f32; 100_000];
/// curand::Generator::xorwow(Cpu::new(), 7).normal(&mut whole, 0.0, 1.0)?;
///
/// let mut shard = vec![0.0f32; 100];
/// let mut window = Window::new(&mut shard, 54_321, 100_000)?;
/// curand::Generator::xorwow(Cpu::new(), 7).normal(&mut window, 0.0, 1.0)?;
/// assert_eq!(shard, whole[54_321..54_421]);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct Window<'a, B, T> {
    view: View<'a, B, T>,
    start: u64,
    total: u64,
    layout: Option<&'a Layout>,
    shard: Option<&'a Shard>,
}

/// Far beyond any memory, and low enough that no index or byte count overflows.
const LONGEST_FILL: u64 = 1 << 48;

pub(super) fn check_window(start: u64, len: u64, total: u64) -> Result<()> {
    at_most("the length of the whole fill", total, LONGEST_FILL)?;
    let end = u128::from(start) + u128::from(len);
    at_most("the end of the window", end, total).map(drop)
}

impl<'a, B, T> Window<'a, B, T> {
    /// Makes `memory` stand for the elements from `start` on of a fill of `total` elements.
    ///
    /// # Errors
    /// If it would reach past `total`, or `total` is above 2^48.
    pub fn new(
        memory: &'a mut (impl Memory<B, T> + ?Sized),
        start: u64,
        total: u64,
    ) -> Result<Self> {
        let view = View::new(memory);
        check_window(start, view.len() as u64, total)?;
        Ok(Self {
            view,
            start,
            total,
            layout: None,
            shard: None,
        })
    }

    /// Makes `memory` stand for a box of a larger tensor, in row-major order.
    ///
    /// [`torch::Generator`](crate::torch::Generator) serves any box. The others serve one whose elements are
    /// neighbours in the whole.
    ///
    /// # Errors
    /// If the memory and the box differ in length.
    pub fn of_shard(
        memory: &'a mut (impl Memory<B, T> + ?Sized),
        shard: &'a Shard,
    ) -> Result<Self> {
        let view = View::new(memory);
        require_len("the shard's memory", view.len() as u64, shard.len())?;
        Ok(Self {
            view,
            start: shard.start,
            total: shard.total,
            layout: None,
            shard: Some(shard),
        })
    }

    /// Makes `memory` stand for a whole tensor with these strides, for a
    /// [`torch::Generator`](crate::torch::Generator). The elements between are not written.
    ///
    /// The values are those of a PyTorch tensor with these strides. So most fills go in the order of memory,
    /// and `docs/torch.md` lists those that do not. [`AnyView`](crate::AnyView) gives strides to a shard.
    ///
    /// # Errors
    /// If the layout reaches outside the memory, or its elements could overlap.
    pub fn strided(
        memory: &'a mut (impl Memory<B, T> + ?Sized),
        layout: &'a Layout,
    ) -> Result<Self> {
        let view = View::new(memory);
        let (total, reach) = layout.measure_within(view.len() as u64)?;
        layout.require_distinct()?;
        let view = view.slice(..reach as usize)?;
        Ok(Self {
            view,
            start: 0,
            total,
            layout: Some(layout),
            shard: None,
        })
    }
}

impl<B, T> Located<B, T> for Window<'_, B, T> {
    fn span(&self) -> Span<T> {
        self.view.span()
    }

    fn place(&self) -> Place {
        self.view.place()
    }

    fn window(&self) -> (u64, u64) {
        (self.start, self.total)
    }

    fn arrangement(&self) -> (Option<&Layout>, Option<&Shard>) {
        (self.layout, self.shard)
    }
}
