//! `torch.binomial`.

use twinrand_core::plan::Each;
use twinrand_core::plan::torch::binomial::{BLOCK, Binomial};

use super::PhiloxCall;
use super::pieces::{Launches, Piece, overlaps};
use crate::error::{require, require_floats};
use crate::memory::{Target, Use};
use crate::torch::tensors::like_output;
use crate::{AnyInput, AnyView, Result};

/// What `launch_binomial_cuda_kernel` in `Distributions.cu` reserves, even for an empty tensor.
const RESERVED_WORDS: u64 = 42;

impl<'a> PhiloxCall<'a> {
    pub fn binomial(
        &mut self,
        out: AnyView<'a>,
        count: AnyInput<'a>,
        p: AnyInput<'a>,
    ) -> Result<u64> {
        let Target { out, start, total } = self.call.target(out)?;
        let mut lend =
            |what, tensor| like_output(what, self.call.lend(what, Use::ReadInPlace(tensor))?, out);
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
