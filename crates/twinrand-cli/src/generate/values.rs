//! The values of one fill, a piece at a time, in the cheapest way that its operator allows.

use std::ops::Range;

use crate::tensors;
use anyhow::Result;
use twinrand::{AnyBuffer, DType, Error};

use super::Fill;
use super::extent::{Cutout, Extent};
use super::writer::PIECE_VALUES;

pub struct Values<'c, 'a> {
    call: &'c mut Fill<'a>,
    cutout: Option<&'c Cutout>,
    buffer: AnyBuffer,
    /// Whether the buffer has the whole fill, because the operator refused a window.
    is_whole: bool,
    /// For a generator whose fills join up, how many values it has passed.
    passed: Option<u64>,
    /// Where boxes are cut from stretches of the whole: the latest stretch, and its bytes.
    stretch: Option<(Range<u64>, Vec<u8>)>,
}

impl<'c, 'a> Values<'c, 'a> {
    pub fn new(
        call: &'c mut Fill<'a>,
        dtype: DType,
        goes_on: bool,
        extent: &'c Extent,
    ) -> Result<Self> {
        let cutout = extent.cutout.as_ref();
        let most = cutout.map_or(extent.part.end - extent.part.start, |_| extent.total);
        Ok(Self {
            buffer: AnyBuffer::zeros(call.device, dtype, most.min(PIECE_VALUES) as usize)?,
            call,
            cutout,
            is_whole: false,
            passed: goes_on.then_some(0),
            stretch: None,
        })
    }

    /// The bytes of these values of the part that is written. Pieces are asked for in order.
    pub fn piece(&mut self, piece: Range<u64>) -> Result<Vec<u8>> {
        let Some(cutout) = self.cutout else {
            return self.range(piece);
        };
        // If more is wrong than that the operator serves no box, the other way meets the same error.
        if self.passed.is_none()
            && self.stretch.is_none()
            && let Ok(bytes) = self.boxes(cutout, &piece)
        {
            return Ok(bytes);
        }
        self.cut(cutout, piece)
    }

    /// Has the operator make only the wanted values.
    fn boxes(&mut self, cutout: &Cutout, piece: &Range<u64>) -> Result<Vec<u8>> {
        let mut len = 0;
        while piece.start + len < piece.end {
            let shard = cutout.first_box(&(piece.start + len..piece.end))?;
            let out = self
                .buffer
                .view(len as usize..(len + shard.len()) as usize)?;
            self.call.fill(out.of_shard(&shard)?)?;
            len += shard.len();
        }
        Ok(self.buffer.part_to_bytes(..len as usize)?)
    }

    /// Copies the wanted values out of the stretches of the whole that have any.
    fn cut(&mut self, cutout: &Cutout, mut piece: Range<u64>) -> Result<Vec<u8>> {
        let (size, mut wanted) = (self.buffer.dtype().size(), Vec::new());
        while !piece.is_empty() {
            let run = cutout.first_run(&piece);
            let (stretch, bytes) = match self.stretch.take() {
                Some(latest) if latest.0.contains(&run.start) => latest,
                _ => {
                    let end = (run.start + 1).next_multiple_of(PIECE_VALUES);
                    let stretch = run.start..end.min(self.call.total);
                    (stretch.clone(), self.range(stretch)?)
                }
            };
            let len = run.end.min(stretch.end) - run.start;
            wanted.extend(
                &bytes[(run.start - stretch.start) as usize * size..][..len as usize * size],
            );
            piece.start += len;
            self.stretch = Some((stretch, bytes));
        }
        Ok(wanted)
    }

    /// The bytes of neighbouring values of the whole, which cross no multiple of [`PIECE_VALUES`].
    fn range(&mut self, values: Range<u64>) -> Result<Vec<u8>> {
        let (total, dtype) = (self.call.total, self.buffer.dtype());
        if !self.is_whole {
            // A generator that goes on is asked only for what it has not passed, up to this piece's end.
            let mut asked = 0..total;
            if let Some(passed) = &mut self.passed {
                asked = *passed..total.min((values.start + 1).next_multiple_of(PIECE_VALUES));
                *passed = asked.end;
            }
            let len = (values.end - values.start) as usize;
            let (start, asked) = (values.start - asked.start, asked.end - asked.start);
            match self
                .call
                .fill(self.buffer.view(..len)?.window(start, asked)?)
            {
                Ok(()) => return Ok(self.buffer.part_to_bytes(..len)?),
                Err(error) if matches!(error.downcast_ref(), Some(Error::NotWhole { .. })) => {}
                Err(error) => return Err(error),
            }
            self.buffer =
                AnyBuffer::zeros(self.call.device, dtype, tensors::length(dtype, total)?)?;
            self.call.fill(self.buffer.view(..)?)?;
            self.is_whole = true;
        }
        Ok(self
            .buffer
            .part_to_bytes(values.start as usize..values.end as usize)?)
    }
}
