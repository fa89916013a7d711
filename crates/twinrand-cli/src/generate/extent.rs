//! The shape of the whole tensor, and the part of it that is written.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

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

/// Python's `start:end`, on the first axis.
#[derive(Clone, Copy)]
pub struct Slice {
    start: Option<u64>,
    end: Option<u64>,
}

impl FromStr for Slice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(!text.contains(','), "a window cuts only the first axis");
        let (start, end) = (text.split_once(':').or_else(|| text.split_once("..")))
            .context("expected START:END, as in 100:200")?;
        let bound = |text: &str| {
            (!text.trim().is_empty())
                .then(|| integer::parse(text))
                .transpose()
        };
        Ok(Self {
            start: bound(start)?,
            end: bound(end)?,
        })
    }
}

pub struct Extent {
    /// The number of values in the whole.
    pub total: u64,
    /// The indices of those that are written.
    pub part: Range<u64>,
    /// The shape of that part.
    pub shape: Vec<u64>,
}

impl Extent {
    pub fn new(whole: &Shape, window: Option<Slice>) -> Result<Self> {
        let (total, mut shape) = (whole.count(), whole.0.clone());
        let mut part = 0..total;
        if let Some(Slice { start, end }) = window {
            let (length, inner) = shape
                .split_first_mut()
                .context("a scalar has no axis for --window to cut")?;
            let (start, end) = (start.unwrap_or(0), end.unwrap_or(*length));
            ensure!(
                start.max(end) <= *length,
                "the window {start}:{end} reaches past the whole, whose first axis has length {length}; -n or --shape gives the whole"
            );
            ensure!(
                start <= end,
                "the window {start}:{end} ends before it starts"
            );
            let stride: u64 = inner.iter().product();
            (*length, part) = (end - start, start * stride..end * stride);
        }
        Ok(Self { total, part, shape })
    }
}
