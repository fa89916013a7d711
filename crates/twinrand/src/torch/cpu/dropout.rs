//! The dropouts. Each is a product of its input and a scaled `bernoulli_` mask.

use std::num::NonZeroU64;

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::any_span::{AnySpan, rounded_to};
use twinrand_core::plan::torch::noise::Masking;
use twinrand_core::plan::torch_cpu::distributions::Dropout;
use twinrand_core::plan::torch_cpu::tensors::DropChannels;
use twinrand_core::plan::{Each, Span};

use super::serve::MtCall;
use crate::error::require_floats;
use crate::memory::{Target, Use};
use crate::torch::tensors::Form;
use crate::torch::tensors::lend_mask;
use crate::torch::tensors::{like_output, whole_channels};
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

impl<'a> MtCall<'a> {
    fn dropout_input(
        &mut self,
        target: Target,
        input: AnyInput<'a>,
    ) -> Result<(AnySpan, FloatType)> {
        let input = self.call.lend("the input", Use::ReadInPlace(input))?;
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

    pub fn dropout(&mut self, target: Target, input: AnyInput<'a>, p: f64) -> Result<()> {
        if self.has_mkl() {
            return self.feature_dropout(target, input, p, 1, Form::Plain);
        }
        let (input, float) = self.dropout_input(target, input)?;
        let before = self.source.clone();
        self.multiply(target, input, 1.0 - p, [scale(float, 1.0 - p), 0.0])?;
        // `_dropout_impl` draws nothing where the outcome is certain.
        if p == 0.0 || p == 1.0 {
            self.source = before;
        }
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
        let mask = lend_mask(&mut self.call, mask, input.len)?;
        let scale = rounded_to(float, if keep == 0.0 { 0.0 } else { 1.0 / keep });
        let (start, out) = (self.source.clone(), mask.into());
        self.bernoulli(Target { out, ..target }, keep)?;
        if self.has_mkl() {
            let masking = Masking::product(keep, scale);
            return self.apply_mask(target, input, mask, NonZeroU64::MIN, masking);
        }
        // The output comes from the mask's words.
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
        form: Form,
    ) -> Result<()> {
        let (input, float) = self.dropout_input(target, input)?;
        let channel_len = whole_channels(channel_len, target.total)?;
        let first = target.start / channel_len;
        let channels = (target.start + input.len).div_ceil(channel_len.get()) - first;
        let is_kept = self.scratch.noise.reserve::<u8>(&mut self.call, channels)?;
        let mask = Target {
            out: is_kept.into(),
            start: first,
            total: target.total / channel_len,
        };
        if p == 0.0 || p == 1.0 {
            // Nothing is drawn, and with a `p` of 0 the mask is not looked at.
            self.call.clear(is_kept)?;
        } else {
            self.bernoulli(mask, 1.0 - p)?;
        }
        let masking = match form {
            Form::Plain => Masking::plain(p, scale(float, 1.0 - p)),
            // A CPU's `add_` rounds a number to the tensor's type.
            Form::Alpha => Masking::alpha(p, float, float),
        };
        self.apply_mask(target, input, is_kept, channel_len, masking)
    }

    fn apply_mask(
        &mut self,
        target: Target,
        input: AnySpan,
        is_kept: Span<u8>,
        channel_len: NonZeroU64,
        masking: Masking,
    ) -> Result<()> {
        let (input, out) = (
            require_floats("the input", input)?,
            require_floats("the output", target.out)?,
        );
        self.call.run(&Each(DropChannels {
            input,
            out,
            is_kept,
            channel_len,
            skip: target.start % channel_len,
            masking,
        }))
    }
}
