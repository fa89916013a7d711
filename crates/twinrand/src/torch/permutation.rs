//! The operators that sort: `randperm`, and `multinomial` without replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::sort::permutation::BreakTies;
use twinrand_core::plan::sort::{Order, Sort};
use twinrand_core::plan::torch::multinomial::{CheckWeights, Score, Winners};
use twinrand_core::plan::{Each, Span};

use super::Generator;
use super::fill::Request;
use super::stream::Stream;
use crate::error::{at_most, require};
use crate::memory::Target;
use crate::{Backend, DType, Element, Error, Float, Memory, Result, bf16, f16, permutation, sort};

const MOST_CLASSES: u64 = 1 << 24;

impl<B: Backend> Generator<B> {
    /// `torch.randperm`: the numbers below the length of `out`, in a random order.
    ///
    /// It sorts in up to 34 bytes of scratch memory for each element, which the generator keeps until
    /// it is dropped.
    ///
    /// # Errors
    /// - If `T` cannot hold all those numbers exactly, or is `bf16`, `u32` or `u64`, which PyTorch refuses.
    /// - If there are more than 1,394,115,657, or during the capture of a CUDA graph.
    pub fn randperm<T: Element>(&mut self, out: &mut (impl Memory<B, T> + ?Sized)) -> Result<()> {
        let out = self.stream.device.writable(out)?;
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.randperm(out.into()) }
    }

    /// `torch.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out`
    /// of distinct classes, in the order drawn. With one sample a row, it is also PyTorch's result with
    /// replacement.
    ///
    /// Of classes whose scores tie, such as those of weight 0, the lowest comes first; PyTorch leaves
    /// their order open. The weights are checked before anything is drawn, and on a GPU the call waits
    /// for the verdict. It keeps scratch memory as [`randperm`](Self::randperm) does, for each weight.
    ///
    /// ```
    /// use twinrand::{Card, Cpu, torch};
    ///
    /// let weights = [0.0f32, 10.0, 3.0, 0.0, /* second row */ 1.0, 0.0, 0.0, 0.0];
    /// let mut classes = [0; 2];
    /// torch::Generator::new(Cpu::new(), 0, Card::A100).multinomial(&mut classes, &weights, 2)?;
    /// assert!(matches!(classes, [1 | 2, 0]));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// - If a weight is negative or not finite, or a row has none above 0.
    /// - Unless `rows` divides both lengths, with 1 <= samples <= classes <= 2^24.
    /// - If there are 2^32 weights or more, or during the capture of a CUDA graph.
    pub fn multinomial<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, weights) = (device.writable(out)?, device.readable(weights)?);
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.multinomial(out, weights.into(), rows as u64) }
    }
}

/// How many whole numbers, from 0 on, a type holds without a gap.
fn whole_numbers(dtype: DType) -> Result<u64> {
    Ok(match dtype {
        DType::I8 => 1 << 7,
        DType::U8 => 1 << 8,
        DType::I16 => 1 << 15,
        DType::F16 => (1 << f16::MANTISSA_DIGITS) + 1,
        DType::F32 => (1 << f32::MANTISSA_DIGITS) + 1,
        DType::I32 | DType::I64 | DType::F64 => u64::MAX,
        _ => {
            return Err(Error::ElementType {
                operation: "randperm",
                dtype,
            });
        }
    })
}

/// The length of each of `rows` rows of `len` elements, from 1 to `most`.
fn row_length(
    len: u64,
    rows: u64,
    [whole, row]: [&'static str; 2],
    most: u64,
) -> Result<NonZeroU32> {
    require(
        len > 0 && len.is_multiple_of(rows),
        whole,
        "a positive multiple of the number of rows",
        len,
    )?;
    let length = at_most(row, len / rows, most)? as u32;
    Ok(NonZeroU32::new(length).expect("the rows are not empty"))
}

/// Each unsafe method needs live spans on the stream's device, and `out` to itself.
impl Stream {
    fn plan_sort(&mut self, order: Order) -> Result<Sort> {
        sort::plan_in(&self.device, &mut self.scratch, order)
    }

    unsafe fn randperm(&mut self, out: AnySpan) -> Result<()> {
        // A graph would outlive the scratch memory, which moves when it grows.
        self.device.refuse_capture()?;
        at_most(
            "the length of a permutation of this type",
            out.len,
            whole_numbers(out.dtype)?,
        )?;
        let order = permutation::order(out.len)?;
        // PyTorch's keys are i32 where that is enough. Held in i64, they are the same draws.
        let (low, high) = match order.bits {
            ..=32 => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        // The order is signed only where the sorted bits reach the sign.
        let flip = if order.bits == 32 { 1 << 31 } else { 0 };
        let (key, sort) = (self.key()?, self.plan_sort(Order { flip, ..order })?);
        let keys = Target::from(AnySpan::from(sort.pairs.keys.cast::<i64>()));
        // SAFETY: the caller's promise, and the scratch memory is this stream's own.
        unsafe {
            let words = self.fill(key, Request::Integers { low, high }, keys)?;
            self.device.run(&sort)?;
            self.device.run(&Each(BreakTies {
                sorted: sort.pairs,
                key: key.ahead(words),
                out,
                shuffled: [0, out.len],
                word_mask: u32::MAX,
            }))?;
            self.advance(words + out.len)
        }
    }

    unsafe fn multinomial(&mut self, out: Span<i64>, weights: AnySpan, rows: u64) -> Result<()> {
        self.device.refuse_capture()?;
        require(rows > 0, "the number of rows", "at least 1", rows)?;
        at_most("the number of weights", weights.len, u32::MAX.into())?;
        let names = ["the number of weights", "the number of classes"];
        let classes = row_length(weights.len, rows, names, MOST_CLASSES)?;
        let names = [
            "the output's length",
            "the number of samples without replacement",
        ];
        let samples = row_length(out.len, rows, names, classes.get().into())?;

        let descending = Order {
            rows,
            columns: classes.get(),
            keep: samples.get(),
            bits: 64,
            flip: u64::MAX,
        };
        let (key, sort) = (self.key()?, self.plan_sort(descending)?);
        // Until the sort runs, its spare memory holds the verdict, and then the noise.
        let noise = with_dtype!("multinomial", weights.dtype, [f16, bf16, f32, f64], |E| {
            Ok(AnySpan::from(sort.spare.cast::<E>().part(0, weights.len)))
        })?;
        // SAFETY: the caller's promise, and the scratch memory is this stream's own.
        unsafe {
            self.check_weights(weights, classes, sort.spare.cast().part(0, 1 + rows))?;
            let words = self.fill(key, Request::Exponential { rate: 1.0 }, noise.into())?;
            self.device.run(&Each(Score {
                weights,
                noise,
                keys: sort.pairs.keys,
            }))?;
            self.device.run(&sort)?;
            self.device.run(&Each(Winners {
                sorted: sort.pairs.indices,
                out,
                classes: classes.get(),
                samples,
            }))?;
            self.advance(words)
        }
    }

    /// `verdict` is scratch memory: one word, and one for each row.
    unsafe fn check_weights(
        &self,
        weights: AnySpan,
        classes: NonZeroU32,
        verdict: Span<u32>,
    ) -> Result<()> {
        let (first_fault, live_rows) = (verdict.part(0, 1), verdict.part(1, verdict.len));
        // SAFETY: the caller's promise.
        let words = unsafe {
            self.device.clear(verdict)?;
            self.device.run(&Each(CheckWeights {
                weights,
                first_fault,
                live_rows,
                classes,
            }))?;
            self.device.read(verdict)?
        };
        require(
            words[0] == 0,
            "every weight",
            "finite and not negative",
            format_args!("not at index {}", !words[0]),
        )?;
        match words[1..].iter().position(|&live| live == 0) {
            Some(row) => require(
                false,
                "each row's sum of weights",
                "above 0",
                format_args!("0 in row {row}"),
            ),
            None => Ok(()),
        }
    }
}
