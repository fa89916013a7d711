//! The dropouts. Each is a product of its input and a scaled `bernoulli_` mask.

use std::num::NonZeroU64;

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::{AnySpan, rounded_to};
use twinrand_core::plan::torch_cpu::Source;
use twinrand_core::plan::torch_cpu::distributions::{Bernoulli, Dropout};
use twinrand_core::plan::torch_cpu::tensors::DropChannels;

use super::operation::{Operation, like_output};
use crate::error::{require, require_floats};
use crate::memory::Target;
use crate::torch::dropout::lend_mask;
use crate::{AnyInput, AnyView, Result, bf16, f16};

/// `noise.div_(1 - p)` in `_dropout_impl`: what a kept element is multiplied by.
fn scale(float: FloatType, keep: f64) -> f64 {
    match float {
        FloatType::F64 => 1.0 / keep,
        FloatType::F16 | FloatType::BF16 | FloatType::F32 => {
            rounded_to(float, 1.0 / keep as f32).into()
        }
    }
}

impl<'a> Operation<'a> {
    fn dropout_input(
        &mut self,
        target: Target,
        input: AnyInput<'a>,
    ) -> Result<(AnySpan, FloatType)> {
        let input = self.call.input_in_place("the input", input)?;
        Ok((input, like_output("the input", input, target.out)?.float))
    }

    /// Multiplies an element by `kept` with probability `keep`, and otherwise by `dropped`.
    fn multiply(
        &mut self,
        target: Target,
        input: AnySpan,
        keep: f64,
        [kept, dropped]: [f64; 2],
    ) -> Result<()> {
        with_dtype!("dropout", input.dtype, [f16, bf16, f32, f64], |E| {
            let (input, kept, dropped) =
                (input.span(), Real::from_f64(kept), Real::from_f64(dropped));
            self.draw(
                target,
                Dropout::<E> {
                    input,
                    keep,
                    kept,
                    dropped,
                },
            )
        })
    }

    /// `_dropout_impl` draws nothing where the outcome is certain.
    fn undo_if_certain(&mut self, p: f64, before: Source) {
        if p == 0.0 || p == 1.0 {
            self.source = before;
        }
    }

    pub fn dropout(&mut self, target: Target, input: AnyInput<'a>, p: f64) -> Result<()> {
        let (input, float) = self.dropout_input(target, input)?;
        let before = self.source.clone();
        self.multiply(target, input, 1.0 - p, [scale(float, 1.0 - p), 0.0])?;
        self.undo_if_certain(p, before);
        Ok(())
    }

    /// `native_dropout_cpu`, which multiplies by the mask and then by the scale.
    pub fn native_dropout(
        &mut self,
        target: Target,
        mask: AnyView<'a>,
        input: AnyInput<'a>,
        p: f64,
    ) -> Result<()> {
        let ((input, float), keep) = (self.dropout_input(target, input)?, 1.0 - p);
        let out = lend_mask(&mut self.call, mask, input.len)?.into();
        let scale = rounded_to(float, if keep == 0.0 { 0.0 } else { 1.0 / keep });
        // The mask and the output come from the same words.
        let start = self.source.clone();
        self.draw(Target { out, ..target }, Bernoulli { p: keep })?;
        self.source = start;
        self.multiply(target, input, keep, [scale, 0.0 * scale])
    }

    /// `_dropout_impl` with one draw for each channel.
    pub fn feature_dropout(
        &mut self,
        target: Target,
        input: AnyInput<'a>,
        p: f64,
        channel_len: u64,
    ) -> Result<()> {
        let (input, float) = self.dropout_input(target, input)?;
        let whole = channel_len > 0 && target.total.is_multiple_of(channel_len);
        require(
            whole,
            "the length of a channel",
            "a divisor of the tensor's length",
            channel_len,
        )?;

        let first = target.start / channel_len;
        let channels = (target.start + input.len).div_ceil(channel_len) - first;
        let is_kept = self.scratch.noise.reserve::<u8>(&mut self.call, channels)?;
        let mask = Target {
            out: is_kept.into(),
            start: first,
            total: target.total / channel_len,
        };
        let before = self.source.clone();
        self.draw(mask, Bernoulli { p: 1.0 - p })?;
        self.undo_if_certain(p, before);
        let (skip, scale) = (target.start % channel_len, scale(float, 1.0 - p));
        let channel_len = NonZeroU64::new(channel_len).expect("it was checked");
        let (input, out) = (
            require_floats("the input", input)?,
            require_floats("the output", target.out)?,
        );
        self.call.run(&Each(DropChannels {
            input,
            out,
            is_kept,
            channel_len,
            skip,
            scale,
        }))
    }
}
