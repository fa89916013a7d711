//! The shape of the whole tensor, and the part of it that is written.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use twinrand::Shard;

use super::integer;

/// What a `twinrand::Window` takes.
const MOST_VALUES: u64 = 1 << 48;
/// What every release of NumPy takes.
const MOST_AXES: usize = 32;

/// The length of each axis, outermost first.
#[derive(Clone)]
pub struct Shape(Vec<u64>);

impl Shape {
    pub fn new(axes: Vec<u64>) -> Result<Self> {
        ensure!(
            axes.len() <= MOST_AXES,
            "there are more than {MOST_AXES} axes"
        );
        // An empty axis does not excuse the others: readers multiply them too.
        let room = axes
            .iter()
            .fold(1, |room: u64, &axis| room.saturating_mul(axis.max(1)));
        ensure!(
            room <= MOST_VALUES,
            "the number of values is not in 0 to 2^48"
        );
        Ok(Self(axes))
    }

    /// One axis.
    pub fn parse_count(text: &str) -> Result<Self> {
        Self::new(vec![integer::parse(text)?])
    }

    pub fn count(&self) -> u64 {
        self.0.iter().product()
    }
}

/// Reads `4,64,64`, `4x64x64`, or a tuple or list as Python prints it.
impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        ensure!(!text.is_empty(), "expected lengths, as in 4,64,64");
        let axes = text
            .trim_start_matches(['(', '['])
            .trim_end_matches([')', ']']);
        let axes = axes.trim().split_terminator([',', 'x']).map(integer::parse);
        Self::new(axes.collect::<Result<_>>()?)
    }
}

/// Python's `start:end` for each of the first axes, as in `:,16:32`.
#[derive(Clone)]
pub struct Slices(Vec<[Option<u64>; 2]>);

impl FromStr for Slices {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bound = |text: &str| {
            (!text.trim().is_empty())
                .then(|| integer::parse(text))
                .transpose()
        };
        let slice = |text: &str| {
            let (start, end) = (text.split_once(':').or_else(|| text.split_once("..")))
                .context("expected START:END for each axis, as in 100:200 or :,16:32")?;
            Ok([bound(start)?, bound(end)?])
        };
        text.split(',').map(slice).collect::<Result<_>>().map(Self)
    }
}

pub struct Extent {
    /// The number of values in the whole.
    pub total: u64,
    /// The indices of those that are written. In a [`Cutout`] they are numbered from 0.
    pub part: Range<u64>,
    /// The shape of that part.
    pub shape: Vec<u64>,
    pub cutout: Option<Cutout>,
}

/// A part whose values are not neighbours in the whole.
pub struct Cutout {
    whole: Vec<u64>,
    ranges: Vec<Range<u64>>,
}

impl Extent {
    pub fn new(whole: &Shape, window: Option<&Slices>) -> Result<Self> {
        let (total, whole) = (whole.count(), whole.0.clone());
        let slices = window.map_or(&[][..], |slices| &slices.0);
        ensure!(
            !whole.is_empty() || slices.is_empty(),
            "a scalar has no axis for --window to cut"
        );
        ensure!(
            slices.len() <= whole.len(),
            "the window has {} axes, but the whole has {}; --shape gives the whole",
            slices.len(),
            whole.len()
        );
        let mut ranges = Vec::new();
        for (axis, &length) in whole.iter().enumerate() {
            let [start, end] = slices.get(axis).copied().unwrap_or_default();
            let (start, end) = (start.unwrap_or(0), end.unwrap_or(length));
            ensure!(
                start.max(end) <= length,
                "the window {start}:{end} reaches past the whole, whose axis {axis} has length {length}; -n or --shape gives the whole"
            );
            ensure!(
                start <= end,
                "the window {start}:{end} ends before it starts"
            );
            ranges.push(start..end);
        }
        let shape: Vec<_> = ranges.iter().map(|range| range.end - range.start).collect();
        let index = |corner: fn(&Range<u64>) -> u64| {
            whole
                .iter()
                .zip(&ranges)
                .fold(0, |index, (length, range)| index * length + corner(range))
        };
        let (part, cutout) = match shape.iter().product() {
            0 => (0..0, None),
            len if index(|range| range.end - 1) - index(|range| range.start) < len => {
                let first = index(|range| range.start);
                (first..first + len, None)
            }
            len => (0..len, Some(Cutout { whole, ranges })),
        };
        Ok(Self {
            total,
            part,
            shape,
            cutout,
        })
    }
}

impl Cutout {
    /// Where the first of `values` lies in the whole, with those after it in its row.
    pub fn first_run(&self, values: &Range<u64>) -> Range<u64> {
        let (mut rest, mut start, mut stride) = (values.start, 0, 1);
        for (range, whole) in self.ranges.iter().zip(&self.whole).rev() {
            let length = range.end - range.start;
            start += (range.start + rest % length) * stride;
            (rest, stride) = (rest / length, stride * whole);
        }
        let row = self
            .ranges
            .last()
            .map_or(1, |range| range.end - range.start);
        start..start + (row - values.start % row).min(values.end - values.start)
    }

    /// The largest box that starts with the first of `values`, and has none but them.
    pub fn first_box(&self, values: &Range<u64>) -> Result<Shard> {
        let mut ranges = self.ranges.clone();
        let mut inner: u64 = ranges.iter().map(|range| range.end - range.start).product();
        for range in &mut ranges {
            let length = range.end - range.start;
            inner /= length;
            let start = range.start + values.start / inner % length;
            let slabs = (values.end - values.start) / inner;
            if values.start.is_multiple_of(inner) && slabs > 0 {
                *range = start..range.end.min(start + slabs);
                break;
            }
            *range = start..start + 1;
        }
        Ok(Shard::new(&self.whole, &ranges)?)
    }
}
