//! Streaming values to a destination, a piece at a time.

use std::fmt::Write as _;
use std::io::{IsTerminal, stdout};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use twinrand::{Backend, DType, Element, View};

use super::destination::Destination;
use super::options::{Format, Options};

/// Even, so that pieces of XORWOW normals join up.
const PIECE_VALUES: u64 = 1 << 22;
const TEXT_LINES_AT_ONCE: usize = 1 << 12;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);
const INTERRUPTED: i32 = 130;

/// Fills a piece with the values from an index on.
pub type Fill<'a, B, T> = &'a mut dyn FnMut(u64, &mut View<B, T>) -> twinrand::Result<()>;

pub fn stream<B: Backend, T: Element>(
    backend: &B,
    options: &Options,
    fill: Fill<B, T>,
) -> Result<()> {
    let format = format(options)?;
    let header = if format == Format::Npy {
        npy_header(T::DTYPE, options.count)?
    } else {
        Vec::new()
    };
    let mut buffer = backend.zeros::<T>(options.count.min(PIECE_VALUES) as usize)?;
    let mut piece = |start: u64| {
        let mut view = buffer.view(..(options.count - start).min(PIECE_VALUES) as usize)?;
        fill(start, &mut view)?;
        backend.download(&view)
    };
    // A bad argument shows here, before anything is written.
    let first = piece(0)?;
    let mut writer = Writer::open(options)?;
    writer.bytes(&header)?;
    let rest = (PIECE_VALUES..options.count)
        .step_by(PIECE_VALUES as usize)
        .map(piece);
    for values in [Ok(first)].into_iter().chain(rest) {
        let values = values?;
        if format == Format::Text {
            values
                .chunks(TEXT_LINES_AT_ONCE)
                .try_for_each(|lines| writer.bytes(text(lines).as_bytes()))?;
        } else {
            writer.bytes(bytemuck::cast_slice(&values))?;
        }
        writer.advance(values.len());
    }
    writer.destination.finish().context(writer.failure)
}

fn format(options: &Options) -> Result<Format> {
    let extension = options
        .output
        .as_ref()
        .and_then(|path| path.extension())
        .map(|text| text.to_ascii_lowercase());
    let format =
        options
            .format
            .unwrap_or(match extension.as_ref().and_then(|text| text.to_str()) {
                Some("npy") => Format::Npy,
                Some("bin" | "raw") => Format::Raw,
                _ => Format::Text,
            });
    let readable = format == Format::Text || options.output.is_some() || !stdout().is_terminal();
    ensure!(readable, "binary output needs --output or a pipe");
    Ok(format)
}

fn text<T: Element>(values: &[T]) -> String {
    values.iter().fold(String::new(), |mut text, value| {
        writeln!(text, "{value}").expect("a string takes any text");
        text
    })
}

/// Version 1.0 of the format, at the fixed length of 128 bytes.
fn npy_header(dtype: DType, count: u64) -> Result<Vec<u8>> {
    if dtype == DType::BF16 {
        bail!("NumPy has no bf16: use --format raw, or another --dtype");
    }
    let (kind, size) = (&dtype.name()[..1], dtype.size());
    let fields =
        format!("{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({count},), }}");
    Ok([
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{fields:117}\n").as_bytes(),
    ]
    .concat())
}

struct Writer {
    destination: Destination,
    failure: String,
    started: Instant,
    done: u64,
    /// Absent when the values themselves are on the screen.
    progress: Option<ProgressBar>,
}

impl Writer {
    fn open(options: &Options) -> Result<Self> {
        let name = options
            .output
            .as_ref()
            .map_or("the output".into(), |path| path.display().to_string());
        let failure = format!("cannot write {name}");
        let destination = Destination::open(options.output.as_deref()).context(failure.clone())?;
        if let Some(path) = destination.staging_path().map(ToOwned::to_owned) {
            ctrlc::set_handler(move || {
                let _ = std::fs::remove_file(&path);
                std::process::exit(INTERRUPTED);
            })?;
        }
        let style = ProgressStyle::with_template(
            "{wide_bar} {human_pos} of {human_len} values, {eta} left",
        )?;
        let progress = (options.output.is_some() || !stdout().is_terminal()).then(|| {
            ProgressBar::new(options.count)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        Ok(Self {
            destination,
            failure,
            started: Instant::now(),
            done: 0,
            progress,
        })
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.destination
            .write(bytes)
            .with_context(|| self.failure.clone())
    }

    fn advance(&mut self, values: usize) {
        self.done += values as u64;
        if let Some(bar) = self
            .progress
            .as_ref()
            .filter(|_| self.started.elapsed() > PROGRESS_AFTER)
        {
            bar.set_position(self.done);
        }
    }
}
