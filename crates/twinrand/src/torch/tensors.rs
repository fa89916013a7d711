//! The checks of tensor arguments that several operators share.

use std::num::NonZeroU64;

use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan};

use crate::error::{require, require_floats, require_len, require_same_type};
use crate::memory::{Call, Use};
use crate::ops::zip::require_mask_type;
use crate::{AnyView, Result};

/// Refuses a tensor that does not have the type and the length of the output.
pub(super) fn like_output(what: &'static str, tensor: AnySpan, out: AnySpan) -> Result<FloatSpan> {
    require_same_type(what, tensor.dtype, out.dtype)?;
    require_len(what, tensor.len, out.len)?;
    require_floats(what, tensor)
}

/// Refuses a length of a channel that does not divide a tensor of `total` elements.
pub(super) fn whole_channels(channel_len: u64, total: u64) -> Result<NonZeroU64> {
    let divides = channel_len > 0 && total.is_multiple_of(channel_len);
    let expected = "a divisor of the tensor's length";
    require(divides, "the length of a channel", expected, channel_len)?;
    Ok(NonZeroU64::new(channel_len).expect("it was checked"))
}

/// The length of each of `rows` rows of a tensor of `len` elements.
pub(super) fn row_len(len: u64, rows: u64) -> Result<u64> {
    let (divides, expected) = (
        rows > 0 && len.is_multiple_of(rows),
        "a divisor of the tensor's length",
    );
    require(divides, "the number of rows", expected, rows)?;
    Ok(len / rows)
}

/// Lends `native_dropout`'s mask of `len` neighbouring elements to the call.
pub(super) fn lend_mask<'a>(call: &mut Call<'a>, mask: AnyView<'a>, len: u64) -> Result<Span<u8>> {
    require_mask_type(&mask)?;
    require_len("the mask", mask.len() as u64, len)?;
    Ok(call.lend("the mask", Use::Write(mask))?.bits())
}

/// The forms of `_dropout_impl`.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Plain,
    Alpha,
}
