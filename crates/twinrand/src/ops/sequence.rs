//! Reading one MT19937 sequence in order, on any device.
//!
//! The engine always stays on the host, so its state can be read without waiting for a GPU. While a GPU
//! makes a fill, the host jumps past it.

use std::cell::RefCell;

use twinrand_core::engine::Mt19937;
use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::sequence::{Draw, SequenceFill, Value};

use crate::Result;
use crate::backend::InOrder;
use crate::backend::cuda::Cut;
use crate::memory::{Call, Runnable, Scratch, Target};

/// The values that are converted and copied at a time.
const COPY_LEN: usize = 1 << 16;

/// Makes the target's window, and moves `engine` past the words of all `target.total` elements. The window
/// ends within the last whole group of those.
pub(crate) fn fill<D: Draw>(
    call: &mut Call,
    engine: &mut Mt19937,
    scratch: &mut Scratch,
    Target { out, start, total }: Target,
    draw: D,
) -> Result<()>
where
    for<'a> InOrder<'a, D>: Runnable,
{
    let (host, mut words_left) = (call.device().host(), total * D::WORDS as u64);
    if out.len > 0 {
        let skip = start % D::GROUP as u64;
        let (before, fill) = (
            (start - skip) * D::WORDS as u64,
            SequenceFill { out, skip, draw },
        );
        let scratch = if call.device().is_gpu() {
            scratch.reserve(call, Cut::of(fill.words()).scratch_len())?
        } else {
            Span::EMPTY
        };
        host.skip_words(engine, before);
        let engine = RefCell::new(&mut *engine);
        call.run(&InOrder {
            fill,
            engine,
            scratch,
        })?;
        words_left -= before + fill.words();
    }
    host.skip_words(engine, words_left);
    Ok(())
}

/// Fills `out` with values that were made on the host, converted as a fill converts them.
pub(crate) fn put<V: Value>(
    call: &mut Call,
    out: AnySpan,
    values: impl IntoIterator<Item = V>,
) -> Result<()> {
    let mut values = values.into_iter();
    let mut buffer = vec![0u64; out.len.min(COPY_LEN as u64) as usize];
    for first in (0..out.len).step_by(COPY_LEN) {
        let to = out.part(first, COPY_LEN as u64);
        let staged = AnySpan::new(buffer.as_mut_ptr().cast(), to.len, to.dtype);
        for (index, value) in (0..to.len).zip(&mut values) {
            // SAFETY: the buffer has a `u64` for each element, and no element is larger.
            unsafe { value.store(staged, index) };
        }
        let bytes = &bytemuck::cast_slice(&buffer)[..to.bytes().len as usize];
        call.upload(to.bytes(), bytes)?;
    }
    Ok(())
}
