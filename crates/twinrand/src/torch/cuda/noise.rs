//! The dropouts that are not fused, and `rrelu`: a tensor and a fill's uniforms, element by element.

use std::num::{NonZeroU32, NonZeroU64};

use twinrand_core::FloatType;
use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::stored_as;
use twinrand_core::plan::order::grid_map::GridMap;
use twinrand_core::plan::torch::noise::{Masking, RandomSlope};

use super::PhiloxCall;
use super::pieces::{Launches, Piece, overlaps};
use crate::error::{at_most, require_floats};
use crate::memory::{Runnable, Target, Use};
use crate::torch::tensors::{Form, like_output, whole_channels};
use crate::{AnyInput, AnyView, Result};

impl<'a> PhiloxCall<'a> {
    /// `_dropout_impl`, whose noise is a `bernoulli_` fill with an element for each channel.
    pub fn unfused_dropout(
        &mut self,
        out: AnyView<'a>,
        input: AnyInput<'a>,
        p: f64,
        channel_len: u64,
        form: Form,
    ) -> Result<u64> {
        let target = self.call.target(out)?;
        let channel_len = whole_channels(channel_len, target.total)?;
        let float = require_floats("the output", target.out)?.float;
        let masking = match (form, float) {
            // A GPU's `div_` multiplies by the reciprocal, which it takes in f64.
            (Form::Plain, _) => Masking::plain(p, stored_as(float, 1.0 / (1.0 - p))),
            // Its `add_` keeps a number in the working type.
            (Form::Alpha, FloatType::F64) => Masking::alpha(p, float, float),
            (Form::Alpha, _) => Masking::alpha(p, float, FloatType::F32),
        };
        let words = self.map(target, input, channel_len, target.out.dtype.size(), masking)?;
        Ok(if p == 0.0 || p == 1.0 { 0 } else { words })
    }

    pub fn rrelu(
        &mut self,
        out: AnyView<'a>,
        input: AnyInput<'a>,
        lower: f64,
        upper: f64,
    ) -> Result<u64> {
        let target = self.call.target(out)?;
        // PyTorch counts in an `int`, and never splits this launch: as for a fill of bytes.
        at_most("the number of elements", target.total, i32::MAX as u64)?;
        let range = upper - lower;
        self.map(
            target,
            input,
            NonZeroU64::MIN,
            1,
            RandomSlope { lower, range },
        )
    }

    /// Gives each `run` of elements one uniform of a fill whose elements have `noise_size` bytes.
    fn map<F: Copy>(
        &mut self,
        Target { out, start, total }: Target,
        input: AnyInput<'a>,
        run: NonZeroU64,
        noise_size: usize,
        function: F,
    ) -> Result<u64>
    where
        Each<GridMap<F>>: Runnable,
    {
        let input = like_output(
            "the input",
            self.call.lend("the input", Use::ReadInPlace(input))?,
            out,
        )?;
        let out = require_floats("the output", out)?;
        let draws = start / run..(start + out.len).div_ceil(run.get());
        let round_rows = GridMap::<F>::round_rows(out.float) as usize;
        let launches = Launches::new(self.card, noise_size, self.release.reserves_for(round_rows));
        launches.run(
            total / run,
            &overlaps(draws.clone()),
            &mut |Piece { elements, ahead }| {
                let threads = self.card.threads_for(elements.end - elements.start);
                let in_piece =
                    |draw: u64| draw.clamp(elements.start, elements.end) - elements.start;
                self.call.run(&Each(GridMap {
                    key: self.key.ahead(ahead),
                    vendor: self.card.vendor(),
                    threads: NonZeroU32::new(threads).expect("a launch has a block"),
                    origin: elements.start,
                    wanted: [draws.start, draws.end].map(|draw| in_piece(draw) as u32),
                    run,
                    start,
                    input,
                    out,
                    function,
                }))
            },
        )
    }
}
