//! The fused dropout kernel.

use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::torch::dropout::Dropout;

use super::PhiloxCall;
use crate::error::{require, require_same_type};
use crate::memory::{Arranged, Order, Target};
use crate::ops::zip::{require_mask_type, run_zip};
use crate::torch::VectorWidth;
use crate::{AnyInput, AnyView, Result, bf16, f16};

impl<'a> PhiloxCall<'a> {
    /// With a mask it is `native_dropout`.
    pub fn dropout(
        &mut self,
        out: AnyView<'a>,
        mask: Option<AnyView<'a>>,
        input: AnyInput<'a>,
        p: f64,
        width: Option<VectorWidth>,
    ) -> Result<u64> {
        let vendor = self.card.vendor();
        let width = width.unwrap_or_else(|| {
            if out.is_whole() && !input.is_dense() {
                VectorWidth::One
            } else {
                self.release
                    .dropout_width_on(vendor, out.dtype(), out.total(), 0)
            }
        });
        // Only PyTorch's kernel without vectors finds an element by its coordinates.
        let order = match width {
            VectorWidth::One => Order::Logical,
            _ => Order::MemoryOf(1),
        };
        mask.iter().try_for_each(require_mask_type)?;
        let mask = mask.map(|mask| ("the mask", mask));
        let Arranged {
            target,
            others: [input, mask],
            walk,
            ..
        } = self
            .call
            .arrange(out, &[("the input", input)], mask, order)?;
        let (Target { out, start, total }, walk) = (target, walk.as_deref());
        let input = input.expect("it was lent");
        require_same_type("the input", input.dtype, out.dtype)?;
        let expected =
            "a divisor of the length, and at most 16 bytes, or 4 elements before release 2.7";
        let fits = total.is_multiple_of(width as u64)
            && width as u64 <= self.release.widest_dropout(vendor, out.dtype);
        require(fits, "the vector width", expected, width as u32)?;

        let copies = p == 0.0 && mask.is_none();
        let threads = self.card.threads_for(total);
        let whole_blocks = self.release.dropout_uses_whole_blocks();
        match mask {
            _ if out.len == 0 => {}
            Some(mask) if p == 1.0 => {
                self.call.clear_tensor(out, walk, 0)?;
                self.call.clear_tensor(mask, walk, 2)?;
            }
            _ => with_dtype!("dropout", out.dtype, [f16, bf16, f32, f64], |E| {
                run_zip(
                    &mut self.call,
                    walk,
                    GridZip {
                        key: self.key,
                        threads,
                        width: width as u32,
                        whole_blocks,
                        start,
                        input: input.span(),
                        out: out.span(),
                        mask: mask.map_or(Span::EMPTY, AnySpan::bits),
                        zip: if copies {
                            Dropout::<E>::IDENTITY
                        } else {
                            Dropout::new(vendor, p)
                        },
                    },
                )
            })?,
        }
        // Otherwise `dropout_cuda` counts on four values a round whatever the width, and can read past that.
        let round = if whole_blocks { 4.max(width as u64) } else { 4 };
        let words = round * total.div_ceil(round * u64::from(threads));
        Ok(if copies || p == 1.0 { 0 } else { words })
    }
}
