//! The buffers that a case's calls fill.

use std::ops::Range;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use twinrand::{AnyBuffer, AnyView, DType, Device, Element};

use crate::tensors;

const GUARD_BYTES: usize = 64;
/// The elements that are hashed at a time.
const PIECE_VALUES: usize = 1 << 21;
pub(super) const HEAD_BYTES: usize = 32;

/// What a call gave.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    digest: Sha256,
    head: Vec<u8>,
    /// The generator's offset after the call, if it has one.
    pub offset: Option<u64>,
}

impl Outcome {
    pub fn of<T: Element>(values: &[T]) -> Self {
        Self::default().and(values)
    }

    /// The outcome with `values` added to the end of the output.
    pub fn and<T: Element>(mut self, values: &[T]) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.head
            .extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
        self.digest.update(bytes);
        self
    }

    pub fn at_offset(self, offset: u64) -> Self {
        Self {
            offset: Some(offset),
            ..self
        }
    }

    pub fn sha256(&self) -> String {
        hex::encode(self.digest.clone().finalize())
    }

    pub fn head(&self) -> String {
        hex::encode(&self.head)
    }
}

/// An output with guard bytes on both sides, which a call must leave alone.
pub struct Guarded {
    buffer: AnyBuffer,
    output: Range<usize>,
}

impl Guarded {
    pub fn new(device: &Device, dtype: DType, n: u64) -> Result<Self> {
        let guard = GUARD_BYTES / dtype.size();
        let output = guard..guard + tensors::length(dtype, n)?;
        let (mut bytes, size) = (Vec::new(), (output.end + guard) * dtype.size());
        bytes.try_reserve_exact(size)?;
        bytes.resize(size, unwritten(dtype));
        let buffer = AnyBuffer::from_bytes(device, dtype, &bytes)?;
        Ok(Self { buffer, output })
    }

    pub fn view(&mut self) -> twinrand::Result<AnyView<'_>> {
        self.buffer.view(self.output.clone())
    }

    /// `outcome` with this output at its end.
    pub fn add_to(mut self, mut outcome: Outcome) -> Result<Outcome> {
        self.check_guards()?;
        for start in self.output.clone().step_by(PIECE_VALUES) {
            let end = self.output.end.min(start + PIECE_VALUES);
            outcome = outcome.and(&self.buffer.part_to_bytes(start..end)?);
        }
        Ok(outcome)
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        self.check_guards()?;
        Ok(self.buffer.part_to_bytes(self.output)?)
    }

    fn check_guards(&mut self) -> Result<()> {
        let mut guards = self.buffer.part_to_bytes(..self.output.start)?;
        guards.extend(self.buffer.part_to_bytes(self.output.end..)?);
        let unwritten = unwritten(self.buffer.dtype());
        let intact = guards.iter().all(|&byte| byte == unwritten);
        ensure!(intact, "the call wrote outside its output");
        Ok(())
    }
}

/// Every byte of a buffer before its call. A `bool` cannot hold the usual one.
fn unwritten(dtype: DType) -> u8 {
    if dtype == DType::Bool { 1 } else { 0xA5 }
}

#[cfg(test)]
mod tests {
    use twinrand::torch::{Generator, Request};
    use twinrand::{Card, Cpu};

    use super::*;

    #[test]
    fn a_write_beside_the_output_is_noticed() {
        let device = Device::from(Cpu::new());
        for dtype in [DType::F32, DType::Bool] {
            for (before, after) in [(0, 0), (1, 0), (0, 1)] {
                let mut out = Guarded::new(&device, dtype, 10).unwrap();
                let written = out.output.start - before..out.output.end + after;
                let written = out.buffer.view(written).unwrap();
                let mut rng = Generator::new(device.clone(), 0, Card::A100);
                rng.fill(Request::Bernoulli { p: 0.0 }, written).unwrap();
                assert_eq!(out.add_to(Outcome::default()).is_ok(), before + after == 0);
            }
        }
    }
}
