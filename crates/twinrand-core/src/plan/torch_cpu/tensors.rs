//! The tensor arithmetic that follows the draw of a dropout's noise.

use core::num::NonZeroU64;

use crate::FloatType;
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

impl Footprint for DropChannels {
    fn fits(&self, memory: &Held) -> bool {
        let channels = (self.skip + self.out.len).div_ceil(self.channel_len.get());
        (memory.reads(self.input.bytes()) && self.input.is_like(self.out))
            && (memory.reads(self.is_kept) && self.is_kept.len == channels)
            && memory.writes(self.out.bytes())
    }
}

impl Floatwise for DropChannels {
    #[inline(always)]
    fn float(&self) -> FloatType {
        self.out.float
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let is_kept = self.is_kept.read((self.skip + index) / self.channel_len) != 0;
            let value = self
                .masking
                .apply(self.input.read::<R>(index), is_kept, self.out.float);
            self.out.write_or_copy(index, value, self.input);
        }
    }
}
