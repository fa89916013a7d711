//! Shuffling rows, and sending gradients back through a shuffle.

use std::num::NonZeroU64;

use twinrand_core::plan::sort::rows::{GatherRows, Invert, Wide};
use twinrand_core::plan::{Each, Span};

use super::permutation::{WORDS, scratch_bytes};
use super::philox::PhiloxOperator;
use crate::error::{require, require_len, require_same_type, require_type};
use crate::memory::{Call, Runnable, Use};
use crate::ops::permutation;
use crate::{AnyInput, AnyView, DType, Element, Memory, Result};

const INDICES: &str = "the indices";

philox_operator! {
    /// `ShuffleRNGForward` and `ShuffleRNGBackward`.
    ///
    /// A tensor has as many rows as there are indices. A row is all of its other dimensions: their
    /// product, where MegEngine takes their sum.
    Shuffle
}

impl Shuffle {
    /// Fills `indices` with a random permutation, and row `r` of `out` with row `indices[r]` of `input`.
    ///
    /// The operator keeps its scratch memory for later calls, until it is dropped.
    ///
    /// # Errors
    /// If `out` and `input` differ in length, if that length is no multiple of the number of indices,
    /// or if there are more than 1,394,115,657 indices.
    pub fn forward<T: Element>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        indices: &mut (impl Memory<i32> + ?Sized),
        input: &(impl Memory<T> + ?Sized),
    ) -> Result<()> {
        let (out, input) = (AnyView::new(out), AnyInput::new(input));
        self.stream.forward(out, AnyView::new(indices), input, None)
    }

    /// Undoes [`forward`](Self::forward): row `indices[r]` of `out` becomes row `r` of `input`. It
    /// draws nothing. It checks the indices first, and on a GPU waits for the verdict.
    ///
    /// # Errors
    /// As `forward`, and if `indices` is no permutation.
    pub fn backward<T: Element>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        indices: &(impl Memory<i32> + ?Sized),
        input: &(impl Memory<T> + ?Sized),
    ) -> Result<()> {
        let (out, input) = (AnyView::new(out), AnyInput::new(input));
        self.stream
            .backward(out, AnyInput::new(indices), input, None)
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
        out: &mut (impl Memory<T> + ?Sized),
        indices: &mut (impl Memory<i32> + ?Sized),
        input: &(impl Memory<T> + ?Sized),
        scratch: &mut (impl Memory<u8> + ?Sized),
    ) -> Result<()> {
        let (out, input) = (AnyView::new(out), AnyInput::new(input));
        self.stream.forward(
            out,
            AnyView::new(indices),
            input,
            Some(AnyView::new(scratch)),
        )
    }

    /// [`backward`](Self::backward) in the caller's scratch memory.
    ///
    /// # Errors
    /// As `backward`, and if `scratch` is shorter than [`scratch_bytes`](Self::scratch_bytes).
    pub fn backward_with_scratch<T: Element>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        indices: &(impl Memory<i32> + ?Sized),
        input: &(impl Memory<T> + ?Sized),
        scratch: &mut (impl Memory<u8> + ?Sized),
    ) -> Result<()> {
        let (out, input) = (AnyView::new(out), AnyInput::new(input));
        self.stream.backward(
            out,
            AnyInput::new(indices),
            input,
            Some(AnyView::new(scratch)),
        )
    }
}

/// Two matrices of one shape.
#[derive(Clone, Copy)]
struct Matrices {
    to: Span<u8>,
    from: Span<u8>,
}

impl Matrices {
    fn lend<'a>(
        call: &mut Call<'a>,
        out: AnyView<'a>,
        input: AnyInput<'a>,
        rows: u64,
    ) -> Result<Self> {
        let (to, from) = (
            call.lend("the output", Use::Write(out))?,
            call.lend("the input", Use::Read(input))?,
        );
        require_same_type("the input", from.dtype, to.dtype)?;
        require_len("the output", to.len, from.len)?;
        let expected = "a multiple of the number of indices";
        require(
            from.len.is_multiple_of(rows),
            "the input's length",
            expected,
            from.len,
        )?;
        Ok(Self {
            to: to.bytes(),
            from: from.bytes(),
        })
    }

    /// Copies rows in the widest unit that their length and addresses allow.
    fn gather(self, call: &mut Call, sources: Span<u32>) -> Result<()> {
        let row_bytes = self.to.len.checked_div(sources.len).unwrap_or(0);
        let multiples = row_bytes | (self.to.start.addr() | self.from.start.addr()) as u64;
        let gather = match multiples.trailing_zeros() {
            0 => Self::gather_units::<u8>,
            1 => Self::gather_units::<u16>,
            2 | 3 => Self::gather_units::<u32>,
            _ => Self::gather_units::<Wide>,
        };
        gather(self, call, sources, row_bytes)
    }

    fn gather_units<U>(self, call: &mut Call, sources: Span<u32>, row_bytes: u64) -> Result<()>
    where
        Each<GatherRows<U>>: Runnable,
    {
        let Some(row_units) = NonZeroU64::new(row_bytes / size_of::<U>() as u64) else {
            return Ok(());
        };
        call.run(&Each(GatherRows {
            sources,
            from: self.from.cast::<U>(),
            to: self.to.cast(),
            row_units,
        }))
    }
}

impl PhiloxOperator {
    pub fn forward(
        &mut self,
        out: AnyView,
        indices: AnyView,
        input: AnyInput,
        scratch: Option<AnyView>,
    ) -> Result<()> {
        require_type(INDICES, indices.dtype(), "i32", &[DType::I32])?;
        self.operate(WORDS, |operation| {
            let indices = operation.call.lend(INDICES, Use::Write(indices))?;
            let matrices = Matrices::lend(&mut operation.call, out, input, indices.len)?;
            operation.permute(indices, scratch)?;
            matrices.gather(&mut operation.call, indices.bits())
        })
    }

    fn backward(
        &mut self,
        out: AnyView,
        indices: AnyInput,
        input: AnyInput,
        scratch: Option<AnyView>,
    ) -> Result<()> {
        self.operate(0, |operation| {
            let indices = operation.call.lend(INDICES, Use::Read(indices))?.bits();
            let matrices = Matrices::lend(&mut operation.call, out, input, indices.len)?;
            // The sort does not run. Its indices are aligned, and long enough for the inverse.
            let room = operation.plan_sort(permutation::order(indices.len)?, scratch)?;
            let (call, inverse) = (&mut operation.call, room.pairs.indices);
            let invert = |faults| {
                Each(Invert {
                    indices,
                    inverse,
                    faults,
                })
            };
            call.run(&invert(Span::EMPTY))?;
            let faults = [
                "a list with an index out of range",
                "a list that repeats an index",
            ];
            for (fault, found) in faults.into_iter().zip(call.inspect(2, invert)?) {
                let (name, expected) = ("the index tensor", "a permutation of the rows");
                require(found == 0, name, expected, format_args!("{fault}"))?;
            }
            matrices.gather(call, inverse)
        })
    }
}
