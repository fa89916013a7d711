//! `nn.init.trunc_normal_` over either generator: `_no_grad_trunc_normal_` in `torch/nn/init.py`.

use std::f64::consts::SQRT_2;

use twinrand_core::math::Toolkit;
use twinrand_core::plan::Each;
use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::torch::truncated::{Accept, InverseCdf, Test, Truncated};

use super::bounds;
use crate::error::{require, require_finite, require_floats};
use crate::memory::{Arranged, Call, Order, Use};
use crate::{AnyView, Result, bf16, f16};

/// With more than this share of the normal between the bounds, the candidates are normals. Otherwise they
/// are uniform.
const AMPLE_MASS: f64 = 0.3;

/// A rejection loop ends in about `ln(n) * spread` rounds, so one that reaches this many times its
/// [`spread`] never will.
const ROUNDS_PER_SPREAD: f64 = 200.0;
const WIDEST_SPREAD: f64 = 10_000.0;
/// A 16-bit uniform is 0 at least once in so many draws. That accepts any candidate, so rounding can
/// slow such a loop down to this, but never stop it.
const HALF_SPREAD: f64 = 4096.0;

pub(super) fn check(Truncated { mean, std, a, b }: Truncated) -> Result<()> {
    require_finite("the mean", mean)?;
    require_finite("std", std)?;
    require(std > 0.0, "std", "above 0", std)?;
    require(!a.is_nan(), "a", "a number", a)?;
    require(a <= b, "b", "at least a", b)
}

/// The normal's CDF at `a` and at `b`.
fn cdf_at_bounds(Truncated { mean, std, a, b }: Truncated) -> [f64; 2] {
    [a, b].map(|bound| (1.0 + libm::erf((bound - mean) / std / SQRT_2)) / 2.0)
}

/// About how many uniform candidates are drawn for one that is accepted: the width of the interval, over
/// the distance from its peak in which the density falls off.
fn spread(law: Truncated) -> f64 {
    ((law.b - law.a) / law.std * law.peak().abs().max(1.0)).max(1.0)
}

/// Whether no normal can miss the bounds. Box and Muller's radius is below 8.7 for a uniform of 53 bits,
/// and the last term covers the rounding of the mean to f32.
pub(super) fn accepts_all(Truncated { mean, std, a, b }: Truncated) -> bool {
    let reach = 9.0 * std + mean.abs() * f64::from(f32::EPSILON);
    a <= mean - reach && mean + reach <= b
}

/// What `trunc_normal_` needs of a generator. Each draw goes on from the one before.
pub(super) trait Draws<'a> {
    /// Whether PyTorch's CUDA kernels do the arithmetic between the draws, or its CPU ones.
    const CUDA: bool;

    fn call(&mut self) -> &mut Call<'a>;
    fn scratch(&mut self, len: u64) -> Result<Span<u64>>;
    fn draw_uniform(&mut self, out: Arranged, low: f64, high: f64) -> Result<()>;
    fn draw_normal(&mut self, out: Arranged, mean: f64, std: f64) -> Result<()>;

    /// The toolkit that built the CUDA kernels.
    fn toolkit(&self) -> Toolkit {
        Toolkit::default()
    }

    /// The form up to release 2.11: a uniform between the CDF's values at the bounds, through its inverse.
    fn invert(&mut self, out: AnyView<'a>, law: Truncated) -> Result<()> {
        let (is_dense, value) = (
            out.as_input().is_dense(),
            format_args!("a tensor with some"),
        );
        require(is_dense, "the output", "without gaps", value)?;
        let arranged = self.call().arrange(out, &[], None, Order::MemoryOf(0))?;
        let out = arranged.target.out;
        let [low, high] = cdf_at_bounds(law).map(|cdf| 2.0 * cdf - 1.0);
        self.draw_uniform(arranged, low, high)?;
        let (toolkit, call) = (self.toolkit(), self.call());
        with_dtype!("trunc_normal", out.dtype, [f16, bf16, f32, f64], |E| {
            if Self::CUDA {
                call.run(&Each(InverseCdf::<E, true>::new(out.span(), law, toolkit)))
            } else {
                call.run(&Each(InverseCdf::<E, false>::new(out.span(), law, toolkit)))
            }
        })
    }

    /// The later form: each round draws for the whole tensor, and an element keeps its first candidate that
    /// passes. The whole decides how many rounds there are, so it serves no window.
    fn reject(&mut self, out: AnyView<'a>, law: Truncated) -> Result<()> {
        self.call().device().refuse_capture()?;
        let out = self.call().lend("the output", Use::Write(out))?;
        let [below_a, below_b] = cdf_at_bounds(law);
        let is_ample = below_b - below_a > AMPLE_MASS;
        let spread = match (is_ample, out.dtype.size()) {
            (true, _) => 1.0,
            (false, 2) => spread(law).max(HALF_SPREAD),
            (false, _) => spread(law),
        };
        if !is_ample {
            bounds::uniform(out.dtype, law.a, law.b)?;
            let expected = "close enough for 1 in 10,000 uniform candidates to be accepted";
            require(spread <= WIDEST_SPREAD, "a and b", expected, law.a..law.b)?;
        }
        if out.len == 0 {
            return Ok(());
        }

        // Scratch memory holds a flag for each element, its candidate, and perhaps a uniform to judge that.
        let uniforms_len = if is_ample { 0 } else { out.len };
        let words = |len: u64, size: usize| len.div_ceil((size_of::<u64>() / size) as u64);
        let candidates_at = words(out.len, 1);
        let uniforms_at = candidates_at + words(out.len, out.dtype.size());
        let scratch = self.scratch(uniforms_at + words(uniforms_len, out.dtype.size()))?;
        let tensor = |at, len| AnySpan::new(scratch.at(at).cast(), len, out.dtype);
        let candidates = tensor(candidates_at, out.len);
        let uniforms = tensor(uniforms_at, uniforms_len);
        let out = require_floats("the output", out)?;
        let plan = Accept {
            out,
            candidates: require_floats("the candidates", candidates)?,
            uniforms: require_floats("the uniforms", uniforms)?,
            settled: scratch.cast::<u8>().part(0, out.len),
            any_pending: Span::EMPTY,
            test: Test::new(law, out.float, Self::CUDA),
        };

        self.call().clear(plan.settled)?;
        for _ in 0..(ROUNDS_PER_SPREAD * spread) as u64 {
            if is_ample {
                self.draw_normal(candidates.into(), law.mean, law.std)?;
            } else {
                self.draw_uniform(candidates.into(), law.a, law.b)?;
                self.draw_uniform(uniforms.into(), 0.0, 1.0)?;
            }
            let accept = |any_pending| {
                Each(Accept {
                    any_pending,
                    ..plan
                })
            };
            if self.call().inspect(1, accept)? == [0] {
                return Ok(());
            }
        }
        let expected = "one from which the element type's rounding lets candidates be accepted";
        require(false, "the distribution", expected, law)
    }
}
