//! `torch.binomial`.

use twinrand_core::plan::Each;
use twinrand_core::plan::torch::binomial::{BLOCK, Binomial};

use super::pieces::{Launches, Piece, overlaps};
use super::stream::Operation;
use super::tensors::like_output;
use super::{Generator, Request};
use crate::error::{require, require_floats};
use crate::memory::Target;
use crate::{AnyInput, AnyView, Backend, Float, Memory, Output, Result};

/// What `launch_binomial_cuda_kernel` in `Distributions.cu` reserves, even for an empty tensor.
const RESERVED_WORDS: u64 = 42;

impl<B: Backend> Generator<B> {
    /// `torch.binomial`, which is behind `Binomial` in `torch.distributions`: the successes in `count`
    /// trials of probability `p`. It does not depend on the card.
    ///
    /// A result `k` is from 0 to `count`, with probability `C(count, k) p^k (1 - p)^(count - k)`. For a mean
    /// below 10 it counts geometric gaps, and otherwise takes Hörmann's BTRS (1993).
    ///
    /// As in PyTorch, the values are not checked. A count or a `p` that is not positive gives 0, and a `p` of
    /// 1 or more gives the count. Otherwise NaN gives NaN.
    ///
    /// An element depends on the earlier ones in its block of 1024. So a [`Window`](crate::Window) must start
    /// where a block does, and the tensors hold the window's part.
    ///
    /// # Errors
    /// If the lengths differ, or a window starts inside a block.
    #[doc(alias = "torch.binomial")]
    pub fn binomial<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        count: &(impl Memory<B, T> + ?Sized),
        p: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let (count, p) = (AnyInput::new(count), AnyInput::new(p));
        self.fill(Request::Binomial { count, p }, AnyView::new(out))
    }
}

impl<'a> Operation<'a> {
    pub fn binomial(
        &mut self,
        out: AnyView<'a>,
        count: AnyInput<'a>,
        p: AnyInput<'a>,
    ) -> Result<u64> {
        let Target { out, start, total } = self.call.target(out)?;
        let mut lend =
            |what, tensor| like_output(what, self.call.input_in_place(what, tensor)?, out);
        let (count, p) = (lend("the count", count)?, lend("p", p)?);
        let launches = Launches::new(self.card, out.dtype.size(), 1);
        let out = require_floats("the output", out)?;
        // A long tensor is split as a fill is, but every piece gets the same key.
        launches.run(
            total,
            &overlaps(start..start + out.len),
            &mut |Piece { elements, .. }| {
                let first = elements.start.max(start);
                // Only the first piece can be cut, so nothing is written before this fails.
                let skipped = first - elements.start;
                require(
                    skipped.is_multiple_of(BLOCK),
                    "the start of a window of binomial",
                    "the start of one of PyTorch's blocks of 1024 elements",
                    format_args!("{start}, which is {} past one", skipped % BLOCK),
                )?;
                let [count, p, out] =
                    [count, p, out].map(|span| span.part(first - start, elements.end - first));
                self.call.run(&Each(Binomial {
                    key: self.key,
                    first_block: skipped / BLOCK,
                    count,
                    p,
                    out,
                }))
            },
        )?;
        Ok(RESERVED_WORDS)
    }
}
