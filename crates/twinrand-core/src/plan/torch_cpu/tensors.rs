//! The tensor arithmetic that follows the draw of a dropout's noise.

use core::num::NonZeroU64;

use crate::math::Intrinsics;
use crate::plan::any_span::FloatSpan;
use crate::plan::torch::noise::Masking;
use crate::plan::{Floatwise, Footprint, Held, Span};

/// Keeps or drops all the elements of each channel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DropChannels {
    pub input: FloatSpan,
    pub out: FloatSpan,
    /// A byte for each channel.
    pub is_kept: Span<u8>,
    pub channel_len: NonZeroU64,
    /// How many elements of the first channel lie before the tensors.
    pub skip: u64,
    pub masking: Masking,
}

// SAFETY: the items are `out`'s elements, `input` has that length and type, and every channel that they reach has
// a byte.
unsafe impl Footprint for DropChannels {
    fn fits(&self, memory: &Held) -> bool {
        let end = self.skip.checked_add(self.out.len);
        let channels = end.map(|end| end.div_ceil(self.channel_len.get()));
        (memory.reads(self.input) && self.input.is_like(self.out))
            && (memory.reads(self.is_kept) && Some(self.is_kept.len) == channels)
            && memory.writes(self.out)
    }
}

impl Floatwise for DropChannels {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.out
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: `index` is this item's element of two spans that are alike, and its channel has a byte.
        unsafe {
            let is_kept = self.is_kept.read((self.skip + index) / self.channel_len) != 0;
            let value = self
                .masking
                .apply(self.input.read::<R>(index), is_kept, self.out.float);
            self.out.write_or_copy(index, value, self.input);
        }
    }
}
