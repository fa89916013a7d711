//! `bernoulli` with a tensor of probabilities.

use std::marker::PhantomData;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::torch::bernoulli::AtMost;
use twinrand_core::plan::torch::bernoulli::CheckProbabilities;
use twinrand_core::plan::{Each, Span};

use super::Generator;
use super::fill::{bits_of_one, with_bits};
use super::stream::Stream;
use crate::error::{at_most, require_len};
use crate::memory::Target;
use crate::{Backend, DType, Element, Error, Float, Memory, Output, Result, bf16, f16};

/// What PyTorch reserves, whatever the length.
const RESERVED_WORDS: u64 = 10;

impl<B: Backend> Generator<B> {
    /// `torch.bernoulli`, and `bernoulli_` with a tensor: each element is 1 with its own probability. For
    /// a [`Window`](crate::Window), `probabilities` holds the window's part.
    ///
    /// On a GPU it waits for a check of the probabilities. While a CUDA graph is being captured it cannot,
    /// so there a probability above 1 gives 1, and a negative one or NaN gives 0.
    ///
    /// # Errors
    /// If a probability is NaN or outside [0, 1], the lengths differ, or there are 2^32 elements or more.
    /// PyTorch has no `u32` or `u64` form.
    pub fn bernoulli_each<T: Element, P: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        probabilities: &(impl Memory<B, P> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (target, probabilities) = (device.target(out)?, device.readable(probabilities)?);
        // SAFETY: both are on this device and borrowed, `out` exclusively.
        unsafe { self.stream.bernoulli_each(target, probabilities.into()) }
    }
}

impl Stream {
    /// # Safety
    /// Both are live memory of this stream's device, and nothing else uses the target.
    unsafe fn bernoulli_each(&mut self, target: Target, probabilities: AnySpan) -> Result<()> {
        let (key, dtype) = (self.key()?, target.out.dtype);
        let one = bits_of_one(dtype)?;
        require_len(
            "the tensor of probabilities",
            probabilities.len,
            target.out.len,
        )?;
        at_most("the number of elements", target.total, u32::MAX.into())?;
        if probabilities.len > 0 {
            with_dtype!(
                "bernoulli",
                probabilities.dtype,
                [f16, bf16, f32, f64],
                |P| {
                    let input = probabilities.span::<P>();
                    if self.device.refuse_capture().is_ok() {
                        let check = |status| {
                            Each(CheckProbabilities {
                                probabilities: input,
                                status,
                            })
                        };
                        // SAFETY: the caller's promise.
                        let failed = unsafe { self.device.raises_flag(&mut self.status, check)? };
                        if failed {
                            return Err(Error::Parameter {
                                name: "every probability",
                                expected: "from 0 to 1",
                                value: "NaN or outside that range for one of them".into(),
                            });
                        }
                    }
                    with_bits!(dtype, |U| {
                        let plan = GridZip {
                            key,
                            // PyTorch launches a thread for every four elements: all are in round 0.
                            threads: target.total.div_ceil(4).next_multiple_of(256) as u32,
                            width: 4,
                            start: target.start,
                            input,
                            out: target.out.bits(),
                            mask: Span::EMPTY,
                            zip: AtMost {
                                one: one as U,
                                keeps_f64: dtype == DType::F64,
                                probability: PhantomData::<P>,
                            },
                        };
                        // SAFETY: the caller's promise.
                        unsafe { self.device.run(&plan) }
                    })
                }
            )?;
        }
        self.advance(if target.total > 0 { RESERVED_WORDS } else { 0 })
    }
}
