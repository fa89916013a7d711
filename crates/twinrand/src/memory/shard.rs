//! A box in a larger tensor.

use std::ops::Range;

use super::any_view::LONGEST_FILL;
use crate::Result;
use crate::error::{at_most, require, require_len};

/// A box in a row-major tensor, such as one rank's columns of a weight matrix.
///
/// ```
/// use twinrand::{Card, Cpu, Shard, Window, torch};
///
/// let mut whole = vec![0.0f32; 64 * 96];
/// torch::Generator::new(Cpu::new(), 42, Card::A100).randn(&mut whole)?;
///
/// let (columns, mut part) = (Shard::new(&[64, 96], &[0..64, 32..48])?, vec![0.0f32; 64 * 16]);
/// let mut window = Window::of_shard(&mut part, &columns)?;
/// torch::Generator::new(Cpu::new(), 42, Card::A100).randn(&mut window)?;
/// assert_eq!(part[16..32], whole[96 + 32..96 + 48]);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    /// The box's extent along each dimension, and the whole's stride.
    pub(super) dimensions: Vec<(u64, u64)>,
    /// The index in the whole of the box's first element, and the whole's length.
    pub(super) start: u64,
    pub(super) total: u64,
}

impl Shard {
    /// The elements of a tensor of shape `whole` whose coordinates are in `ranges`. A range may be empty.
    ///
    /// # Errors
    /// Unless there is a range for each dimension and inside it, or if the whole has more than 2^48 elements.
    pub fn new(whole: &[u64], ranges: &[Range<u64>]) -> Result<Self> {
        require_len(
            "the list of ranges",
            ranges.len() as u64,
            whole.len() as u64,
        )?;
        for (dimension, (range, &extent)) in ranges.iter().zip(whole).enumerate() {
            require(
                range.start <= range.end && range.end <= extent,
                "each range of a shard",
                "inside the whole",
                format_args!("{range:?} in dimension {dimension}, of extent {extent}"),
            )?;
        }
        let total = whole
            .iter()
            .fold(1, |total, &extent| extent.saturating_mul(total));
        at_most("the length of the whole fill", total, LONGEST_FILL)?;
        let (mut dimensions, mut start, mut stride) = (Vec::new(), 0, total);
        for (range, &extent) in ranges.iter().zip(whole) {
            stride = stride.checked_div(extent).unwrap_or(0);
            start += range.start * stride;
            dimensions.push((range.end - range.start, stride));
        }
        let is_empty = ranges.iter().any(Range::is_empty);
        Ok(Self {
            dimensions,
            start: if is_empty { 0 } else { start },
            total,
        })
    }

    /// The number of elements in the box.
    pub fn len(&self) -> u64 {
        let extents = self.dimensions.iter().map(|&(extent, _)| extent);
        extents.fold(1, u64::saturating_mul)
    }

    /// Whether the box has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are neighbours in the whole, as those of a shard by rows are.
    pub(super) fn is_contiguous(&self) -> bool {
        let reach = self
            .dimensions
            .iter()
            .map(|&(extent, stride)| (extent - 1) * stride);
        self.is_empty() || reach.sum::<u64>() + 1 == self.len()
    }
}
