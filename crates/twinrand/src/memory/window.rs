//! A part of a longer fill.

use twinrand_core::plan::Span;

use super::sealed::{Located, Place};
use super::{Memory, View};
use crate::Result;
use crate::error::at_most;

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
        Ok(Self { view, start, total })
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
}
