//! Streaming values to a destination, a piece at a time.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use twinrand::DType;

use super::destination::Target;
use super::extent::Extent;
use super::format::{self, Format};
use super::options::Options;

/// Pieces meet at multiples of this index in the whole. It is even, so that XORWOW's normals join up.
pub const PIECE_VALUES: u64 = 1 << 22;
const TEXT_LINES_AT_ONCE: usize = 1 << 12;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

/// What to write and where. Nothing is opened until the first values are ready.
pub struct Writer<'a> {
    options: &'a Options,
    pub extent: Extent,
    target: Target,
    format: Format,
}

impl<'a> Writer<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let path = options.output.as_deref();
        let target = Target::new(path).with_context(|| failure(options))?;
        let format = match options.format {
            Some(format) => format,
            None => path.map_or(Ok(Format::Text), Format::of)?,
        };
        ensure!(
            format == Format::Text || !target.is_terminal(),
            "binary output needs a pipe, or a file for --output"
        );
        ensure!(
            options.name.is_none() || format == Format::Safetensors,
            "only a safetensors file has a place for --name"
        );
        Ok(Self {
            options,
            extent: options.extent()?,
            target,
            format,
        })
    }

    /// Writes the part, given the bytes of each of its pieces in turn.
    pub fn write(
        &self,
        dtype: DType,
        mut values_of: impl FnMut(Range<u64>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let (options, Range { start, end }) = (self.options, self.extent.part.clone());
        let name = options.name.as_deref().unwrap_or("values");
        let header = self.format.header(name, dtype, &self.extent.shape)?;
        let piece_from = |start: u64| start..end.min((start + 1).next_multiple_of(PIECE_VALUES));
        let mut piece = piece_from(start);
        // A bad argument shows here, before anything is written.
        let mut values = values_of(piece.clone())?;

        let failure = || failure(options);
        let mut destination = self.target.open().with_context(failure)?;
        let progress = self.progress(end - start)?;
        destination.write(&header).with_context(failure)?;
        loop {
            if self.format == Format::Text {
                let mut batches = values.chunks(TEXT_LINES_AT_ONCE * dtype.size());
                batches
                    .try_for_each(|lines| destination.write(format::text(dtype, lines).as_bytes()))
            } else {
                destination.write(&values)
            }
            .with_context(failure)?;
            if piece.end == end {
                return destination.finish().with_context(failure);
            }
            if progress.elapsed() > PROGRESS_AFTER {
                progress.set_position(piece.end - start);
            }
            piece = piece_from(piece.end);
            values = values_of(piece.clone())?;
        }
    }

    /// A bar, unless the values themselves are on the screen.
    fn progress(&self, count: u64) -> Result<ProgressBar> {
        if self.target.is_terminal() {
            return Ok(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template(
            "{wide_bar} {human_pos} of {human_len} values, {eta} left",
        )?;
        Ok(ProgressBar::new(count)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear))
    }
}

fn failure(options: &Options) -> String {
    match &options.output {
        Some(path) => format!("cannot write {}", path.display()),
        None => "cannot write the output".into(),
    }
}
