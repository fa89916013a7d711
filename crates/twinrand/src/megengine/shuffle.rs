//! Shuffling rows, and sending gradients back through a shuffle.

use std::num::NonZeroU64;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::sort::rows::{GatherRows, Invert, Wide};
use twinrand_core::plan::{Each, Span};

use super::permutation::{WORDS, scratch_bytes};
use super::stream::Stream;
use crate::backend::{Device, Plan};
use crate::error::{require, require_len};
use crate::{Backend, Element, Error, Memory, Result, permutation};

philox_operator! {
    /// `ShuffleRNGForward` and `ShuffleRNGBackward`.
    ///
    /// A tensor has as many rows as there are indices. A row is all of its other dimensions: their
    /// product, where MegEngine takes their sum.
    Shuffle
}

impl<B: Backend> Shuffle<B> {
    /// Fills `indices` with a random permutation, and row `r` of `out` with row `indices[r]` of `input`.
    ///
    /// The operator keeps its scratch memory for later calls, until it is dropped.
    ///
    /// # Errors
    /// If `out` and `input` differ in length, if that length is no multiple of the number of indices,
    /// or if there are more than 1,394,115,657 indices.
    pub fn forward<T: Element>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        indices: &mut (impl Memory<B, i32> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let rows = Rows::new(
            &self.stream.device,
            out,
            self.stream.device.writable(indices)?,
            input,
        )?;
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.forward(rows, None) }
    }

    /// Undoes [`forward`](Self::forward): row `indices[r]` of `out` becomes row `r` of `input`. It
    /// draws nothing. It checks the indices first, and on a GPU waits for the verdict.
    ///
    /// # Errors
    /// As `forward`, and if `indices` is no permutation.
    pub fn backward<T: Element>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        indices: &(impl Memory<B, i32> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let rows = Rows::new(
            &self.stream.device,
            out,
            self.stream.device.readable(indices)?,
            input,
        )?;
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.backward(rows, None) }
    }

    /// `get_workspace_in_bytes`: the scratch memory that serves `rows` rows in either direction.
    ///
    /// # Errors
    /// If `rows` is above 1,394,115,657.
    pub fn scratch_bytes(&self, rows: usize) -> Result<usize> {
        Ok(scratch_bytes(rows as u64)? as usize)
    }

    /// [`forward`](Self::forward) in the caller's scratch memory, which may have any alignment and
    /// contents.
    ///
    /// # Errors
    /// As `forward`, and if `scratch` is shorter than [`scratch_bytes`](Self::scratch_bytes).
    pub fn forward_with_scratch<T: Element>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        indices: &mut (impl Memory<B, i32> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        scratch: &mut (impl Memory<B, u8> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let rows = Rows::new(device, out, device.writable(indices)?, input)?;
        let scratch = device.writable(scratch)?;
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.forward(rows, Some(scratch)) }
    }

    /// [`backward`](Self::backward) in the caller's scratch memory.
    ///
    /// # Errors
    /// As `backward`, and if `scratch` is shorter than [`scratch_bytes`](Self::scratch_bytes).
    pub fn backward_with_scratch<T: Element>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        indices: &(impl Memory<B, i32> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        scratch: &mut (impl Memory<B, u8> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let rows = Rows::new(device, out, device.readable(indices)?, input)?;
        let scratch = device.writable(scratch)?;
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.backward(rows, Some(scratch)) }
    }
}

/// Two matrices of one shape, with a row for each index.
#[derive(Clone, Copy)]
struct Rows {
    to: Span<u8>,
    indices: Span<i32>,
    from: Span<u8>,
}

impl Rows {
    fn new<B, T: Element>(
        device: &Device,
        out: &mut (impl Memory<B, T> + ?Sized),
        indices: Span<i32>,
        input: &(impl Memory<B, T> + ?Sized),
    ) -> Result<Self> {
        device.refuse_capture()?;
        let (to, from) = (device.writable(out)?, device.readable(input)?);
        require_len("the output", to.len, from.len)?;
        let whole = from.len.is_multiple_of(indices.len);
        require(
            whole,
            "the input's length",
            "a multiple of the number of indices",
            from.len,
        )?;
        Ok(Self {
            to: to.cast(),
            indices,
            from: from.cast(),
        })
    }

    /// Copies rows in the widest unit that their length and addresses allow.
    ///
    /// # Safety
    /// As [`Device::run`], and `sources` is a permutation of the rows.
    unsafe fn gather(self, device: &Device, sources: Span<u32>) -> Result<()> {
        let row_bytes = self.to.len.checked_div(self.indices.len).unwrap_or(0);
        let multiples = row_bytes | (self.to.start.addr() | self.from.start.addr()) as u64;
        // SAFETY: the caller's promise, and each unit divides both addresses and the row.
        unsafe {
            match multiples.trailing_zeros() {
                0 => self.gather_units::<u8>(device, sources, row_bytes),
                1 => self.gather_units::<u16>(device, sources, row_bytes),
                2 | 3 => self.gather_units::<u32>(device, sources, row_bytes),
                _ => self.gather_units::<Wide>(device, sources, row_bytes),
            }
        }
    }

    unsafe fn gather_units<U>(
        self,
        device: &Device,
        sources: Span<u32>,
        row_bytes: u64,
    ) -> Result<()>
    where
        Each<GatherRows<U>>: Plan,
    {
        let Some(row_units) = NonZeroU64::new(row_bytes / size_of::<U>() as u64) else {
            return Ok(());
        };
        let (from, to) = (self.from.cast::<U>(), self.to.cast());
        // SAFETY: the caller's promise.
        unsafe {
            device.run(&Each(GatherRows {
                sources,
                from,
                to,
                row_units,
            }))
        }
    }
}

/// Each method needs live spans on the stream's device, and needs those that it writes to itself.
impl Stream {
    unsafe fn forward(&mut self, rows: Rows, scratch: Option<Span<u8>>) -> Result<()> {
        // SAFETY: the caller's promise; the indices are a permutation when the rows move.
        unsafe {
            self.permute(AnySpan::from(rows.indices), scratch)?;
            rows.gather(&self.device, rows.indices.cast())?;
        }
        self.advance(WORDS);
        Ok(())
    }

    unsafe fn backward(&mut self, rows: Rows, scratch: Option<Span<u8>>) -> Result<()> {
        let order = permutation::order(rows.indices.len)?;
        // The sort does not run. Its arrays are aligned, and long enough for the inverse.
        let room = self.plan_sort(order, scratch)?;
        if rows.indices.len == 0 {
            return Ok(());
        }
        let (indices, inverse) = (rows.indices.cast(), room.pairs.indices);
        let faults = room.spare.cast().part(0, 2);
        // SAFETY: the caller's promise; the rows move only if the inverse is a permutation.
        unsafe {
            self.device.clear(faults)?;
            for check in [false, true] {
                self.device.run(&Each(Invert {
                    indices,
                    inverse,
                    faults,
                    check,
                }))?;
            }
            let found = self.device.read(faults)?;
            let fault = [
                "a list with an index out of range",
                "a list that repeats an index",
            ]
            .into_iter()
            .zip(found)
            .find(|&(_, found)| found != 0);
            if let Some((value, _)) = fault {
                let expected = "a permutation of the rows";
                return Err(Error::Parameter {
                    name: "the index tensor",
                    expected,
                    value: value.into(),
                });
            }
            rows.gather(&self.device, inverse)
        }
    }
}
