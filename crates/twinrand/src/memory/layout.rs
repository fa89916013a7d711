//! Extents and strides.

use twinrand_core::plan::index_map::IndexMap;

use crate::Result;
use crate::error::{at_most, require, require_len};

/// Beyond any memory. Only a view that repeats elements could have more.
const MOST_ELEMENTS: u64 = 1 << 40;

/// Where a tensor's elements lie: the sum of each coordinate times its stride, in elements.
///
/// In CUTLASS's random fills the last coordinate counts fastest, whatever the strides are. PyTorch's
/// operators each have [their own order](crate::Window::strided).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    extents: Vec<usize>,
    strides: Vec<usize>,
}

impl Layout {
    /// Row-major order with no padding.
    pub fn packed(extents: &[usize]) -> Self {
        let mut strides = vec![1usize; extents.len()];
        for outer in (1..extents.len()).rev() {
            strides[outer - 1] = strides[outer].saturating_mul(extents[outer]);
        }
        Self {
            extents: extents.to_vec(),
            strides,
        }
    }

    /// A row-major matrix whose rows start `leading_dimension` elements apart.
    pub fn matrix(rows: usize, columns: usize, leading_dimension: usize) -> Self {
        Self {
            extents: vec![rows, columns],
            strides: vec![leading_dimension, 1],
        }
    }

    /// Any strides. In a view that is only read, a stride of 0 repeats its elements.
    ///
    /// # Errors
    /// If the two lists differ in length.
    pub fn strided(extents: &[usize], strides: &[usize]) -> Result<Self> {
        let layout = Self {
            extents: extents.to_vec(),
            strides: strides.to_vec(),
        };
        layout.require_rank("the list of strides", strides)?;
        Ok(layout)
    }

    /// The size of each dimension.
    pub fn extents(&self) -> &[usize] {
        &self.extents
    }

    /// The distance between neighbours along each dimension, in elements.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    fn is_empty(&self) -> bool {
        self.extents.contains(&0)
    }

    /// Each extent and stride, the last dimension first.
    fn dimensions(&self) -> impl Iterator<Item = (u64, u64)> {
        let pairs = self.extents.iter().zip(&self.strides).rev();
        pairs.map(|(&extent, &stride)| (extent as u64, stride as u64))
    }

    pub(crate) fn require_rank(&self, what: &'static str, list: &[usize]) -> Result<()> {
        require_len(what, list.len() as u64, self.extents.len() as u64)
    }

    /// The number of elements, and of those in memory from the first to the last, which is at most `len`.
    pub(crate) fn measure_within(&self, len: u64) -> Result<(u64, u64)> {
        if self.is_empty() {
            return Ok((0, 0));
        }
        let (mut count, mut reach) = (1u128, 1u128);
        for (extent, stride) in self.dimensions() {
            count = count.saturating_mul(extent.into());
            reach = reach.saturating_add(u128::from(extent - 1) * u128::from(stride));
        }
        Ok((
            at_most("the number of elements", count, MOST_ELEMENTS)?,
            at_most("the reach of the view into its memory", reach, len)?,
        ))
    }

    /// The number of elements, for a layout that has been measured.
    pub(crate) fn count(&self) -> u64 {
        let extents = self.dimensions().map(|(extent, _)| extent);
        extents.fold(1, u64::saturating_mul)
    }

    /// Whether it is row-major with no gaps, for a layout that has been measured.
    pub(crate) fn is_packed(&self) -> bool {
        let map = self.is_empty().then(IndexMap::default);
        let map = map.unwrap_or_else(|| IndexMap::new(self.dimensions()));
        map.count <= 1 || (map.stride, map.gap_count) == (1, 0)
    }

    /// Whether some order of its dimensions is packed: PyTorch's "non-overlapping and dense".
    pub(crate) fn is_dense(&self) -> bool {
        let measures = self.measure_within(u64::MAX);
        measures.is_ok_and(|(count, reach)| count == reach) && self.require_distinct().is_ok()
    }

    /// The form that plans use, once the layout is known to lie inside `len` elements.
    pub(crate) fn map_within(&self, len: u64) -> Result<IndexMap> {
        if self.measure_within(len)?.0 == 0 {
            return Ok(IndexMap::default());
        }
        let map = IndexMap::new(self.dimensions());
        let (rank, most) = (map.gap_count as u64 + 1, IndexMap::MOST_GAPS as u64 + 1);
        at_most("the rank after merging dimensions", rank, most)?;
        Ok(map)
    }

    /// Makes sure that no two coordinates share an element, for a layout that lies inside its memory.
    pub(crate) fn require_distinct(&self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let mut dimensions: Vec<_> = self
            .dimensions()
            .filter(|&(extent, _)| extent > 1)
            .collect();
        dimensions.sort_unstable_by_key(|&(_, stride)| stride);
        let mut reach = 0;
        for (extent, stride) in dimensions {
            require(
                stride > reach,
                "the layout of a view to write",
                "free of overlap, with each stride beyond the reach of the smaller ones",
                self,
            )?;
            reach += (extent - 1) * stride;
        }
        Ok(())
    }

    /// The part from `offset` on, cut to `size` and to this layout, and the place of its first element.
    /// This layout lies inside its memory.
    pub(crate) fn region(&self, offset: &[usize], size: &[usize]) -> Result<(u64, Self)> {
        self.require_rank("the offset", offset)?;
        self.require_rank("the size", size)?;
        let clipped = |i: usize| size[i].min(self.extents[i].saturating_sub(offset[i]));
        let region = Self {
            extents: (0..size.len()).map(clipped).collect(),
            strides: self.strides.clone(),
        };
        if region.is_empty() {
            return Ok((0, region));
        }
        let terms = offset
            .iter()
            .zip(&self.strides)
            .map(|(at, stride)| at * stride);
        Ok((terms.sum::<usize>() as u64, region))
    }

    /// The elements whose coordinates are all equal.
    pub(crate) fn diagonal(&self) -> Self {
        // The sum can only overflow where there is no second element.
        let stride = self.strides.iter().copied().fold(0, usize::saturating_add);
        Self {
            extents: vec![self.extents.iter().copied().min().unwrap_or(1)],
            strides: vec![stride],
        }
    }
}
