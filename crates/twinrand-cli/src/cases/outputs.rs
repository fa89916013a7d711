//! The buffers that a case's calls fill.

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use twinrand::math::Real;
use twinrand::{Backend, Buffer, Element, Float, View};

use super::json::Numbers;

/// Four times the largest output that the project's cases have.
pub(super) const MOST_BYTES: u64 = 16 << 30;
const GUARD_BYTES: usize = 64;
/// Every byte of a buffer before its call.
const UNWRITTEN: u8 = 0xA5;
const PIECE_BYTES: usize = 16 << 20;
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

/// Hands out buffers with guard bytes on both sides, which a call must leave alone.
pub struct Outputs<B> {
    pub backend: B,
    /// How many elements past a 16-byte boundary each buffer starts.
    pub misalignment: usize,
}

impl<B: Backend> Outputs<B> {
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            misalignment: 0,
        }
    }

    /// `n` as a length, if that many elements are within the limit.
    pub fn length<T>(&self, n: u64) -> Result<usize> {
        let most = MOST_BYTES / size_of::<T>() as u64;
        ensure!(
            n <= most,
            "{n} elements are past the limit of {} GiB for a tensor",
            MOST_BYTES >> 30
        );
        Ok(n.try_into()?)
    }

    /// A tensor of `n` elements that repeats `list`.
    pub fn tiled<T: Element>(
        &self,
        list: impl IntoIterator<Item = T>,
        n: u64,
    ) -> Result<Buffer<B, T>> {
        let len = self.length::<T>(n)?;
        let mut values = Vec::new();
        values.try_reserve_exact(len)?;
        values.extend(list.into_iter().take(len));
        ensure!(!values.is_empty() || n == 0, "a list is empty");
        while values.len() < len {
            values.extend_from_within(..values.len().min(len - values.len()));
        }
        Ok(self.backend.upload(&values)?)
    }

    /// [`tiled`](Self::tiled), rounded to `T`. As in the originals, a 16-bit type is reached through f32.
    pub(super) fn floats<T: Float>(&self, list: &Numbers, n: u64) -> Result<Buffer<B, T>> {
        self.tiled(list.iter().map(|x| T::narrow(T::Real::from_f64(x))), n)
    }

    /// The outcome of `call` on `n` elements, every byte of which is `0xA5` at first.
    pub fn fill<T: Element>(
        &self,
        n: u64,
        call: impl FnOnce(&mut View<B, T>) -> twinrand::Result<()>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.guarded(n, call, &mut |piece| {
            outcome = std::mem::take(&mut outcome).and(piece)
        })?;
        Ok(outcome)
    }

    /// As [`fill`](Self::fill), but gives the values themselves.
    pub fn values<T: Element>(
        &self,
        n: u64,
        call: impl FnOnce(&mut View<B, T>) -> twinrand::Result<()>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.guarded(n, call, &mut |piece| values.extend(piece))?;
        Ok(values)
    }

    fn guarded<T: Element>(
        &self,
        n: u64,
        call: impl FnOnce(&mut View<B, T>) -> twinrand::Result<()>,
        take: &mut dyn FnMut(&[T]),
    ) -> Result<()> {
        let guard = GUARD_BYTES / size_of::<T>();
        let start = guard + self.misalignment;
        let end = start + self.length::<T>(n)?;
        let unwritten: T = bytemuck::pod_read_unaligned(&[UNWRITTEN; 8][..size_of::<T>()]);
        let mut buffer = self.tiled([unwritten], (end + guard) as u64)?;
        call(&mut buffer.view(start..end)?)?;

        let mut read = |from: usize, to: usize| self.backend.download(&buffer.view(from..to)?);
        let guards = [read(0, start)?, read(end, end + guard)?].concat();
        let intact = bytemuck::cast_slice(&guards)
            .iter()
            .all(|&byte: &u8| byte == UNWRITTEN);
        ensure!(intact, "the call wrote outside its output");
        let piece = PIECE_BYTES / size_of::<T>();
        for from in (start..end).step_by(piece) {
            take(&read(from, end.min(from + piece))?);
        }
        Ok(())
    }
}
