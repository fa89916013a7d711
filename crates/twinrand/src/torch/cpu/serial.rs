//! The operators in which each step depends on the one before. They run on the host, and are copied.

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::sequence::truncate;
use twinrand_core::plan::torch_cpu::{Scaling, Source, samplers};

use super::MtState;
use super::serve::MtCall;
use super::sum::row_sum;
use crate::error::with_room;
use crate::error::{at_most, require, require_output_type};
use crate::memory::Use;
use crate::ops::sequence;
use crate::torch::bounds;
use crate::torch::tensors::{like_output, row_len};
use crate::{AnyInput, AnyView, DType, Result};

/// From this length on, a word's remainder would be too uneven: `randperm_cpu` in `TensorFactories.cpp`.
const LONG_PERMUTATION: u32 = u32::MAX / 20;

/// Fisher and Yates's shuffle: forwards with one word a step, or if it is long, inside out with two.
fn permutation(source: &mut Source, len: u64) -> Result<Vec<u32>> {
    let len = at_most("the length of a permutation", len, u32::MAX.into())? as u32;
    let mut order = with_room(len as usize)?;
    order.extend(0..len);
    if len < LONG_PERMUTATION {
        for i in 0..len.saturating_sub(1) {
            order.swap(i as usize, (i + source.engine.word() % (len - i)) as usize);
        }
    } else {
        for i in 0..u64::from(len) {
            order.swap(i as usize, (source.wide_word() % (i + 1)) as usize);
        }
    }
    Ok(order)
}

impl<'a> MtCall<'a> {
    pub fn randperm(&mut self, out: AnyView<'a>) -> Result<()> {
        let out = self.call.lend("the output", Use::Write(out))?;
        // `check_supported_max_int_with_precision` has no case for bf16.
        if out.dtype != DType::BF16 {
            at_most(
                "the length of a permutation of this type",
                out.len,
                bounds::whole_numbers(out.dtype),
            )?;
        }
        let order = permutation(&mut self.source, out.len)?;
        sequence::put(&mut self.call, out, order.into_iter().map(i64::from))
    }

    /// `_BaseDataLoaderIter` draws the workers' seed. Then `RandomSampler` draws the seed of a new
    /// generator, and takes its `randperm`. Each is an `i64` from `random_()`.
    pub fn data_loader_order(&mut self, out: AnyView<'a>) -> Result<u64> {
        let out = self.call.lend("the output", Use::Write(out))?;
        let [base_seed, seed] = [(); 2].map(|()| self.source.wide_word() & i64::MAX as u64);
        let order = permutation(
            &mut MtState::seeded(seed, self.platform, self.release).source(),
            out.len,
        )?;
        sequence::put(&mut self.call, out, order.into_iter().map(i64::from))?;
        Ok(base_seed)
    }

    /// The output, and what `sampler` gives for each parameter in turn.
    fn sample(
        &mut self,
        out: AnyView<'a>,
        (what, parameters): (&'static str, AnyInput<'a>),
        sampler: impl Fn(&mut Source, f64, bool) -> f64 + Copy,
    ) -> Result<(AnySpan, Vec<f64>)> {
        let out = self.call.lend("the output", Use::Write(out))?;
        let mut values = self.parameters(what, parameters, out)?;
        for (index, &value) in values.iter().enumerate() {
            require(
                value >= 0.0,
                what,
                "at least 0",
                format_args!("{value} at index {index}"),
            )?;
        }
        let fused = self.platform.fuses_samplers();
        self.call.device().host().with_fma(
            &mut (&mut self.source, &mut values),
            #[inline(always)]
            move |(source, values)| {
                for value in values.iter_mut() {
                    *value = sampler(source, *value, fused);
                }
            },
        );
        Ok((out, values))
    }

    /// Lends a tensor like `out`, and copies it to the host.
    fn parameters(
        &mut self,
        what: &'static str,
        tensor: AnyInput<'a>,
        out: AnySpan,
    ) -> Result<Vec<f64>> {
        let tensor = self.call.lend(what, Use::ReadInPlace(tensor))?;
        self.download(like_output(what, tensor, out)?)
    }

    pub fn poisson(&mut self, out: AnyView<'a>, rate: AnyInput<'a>) -> Result<()> {
        let (out, counts) = self.sample(out, ("the rate", rate), samplers::poisson)?;
        sequence::put(
            &mut self.call,
            out,
            counts.into_iter().map(|count| truncate(count, i64::BITS)),
        )
    }

    pub fn gamma(&mut self, out: AnyView<'a>, shape: AnyInput<'a>) -> Result<()> {
        require_output_type("gamma", out.dtype(), &[DType::F32, DType::F64])?;
        let is_single = out.dtype() == DType::F32;
        let (out, values) = self.sample(
            out,
            ("the shape", shape),
            #[inline(always)]
            move |source, shape, fused| {
                if is_single {
                    samplers::gamma(source, shape as f32, fused).max(f32::MIN_POSITIVE.into())
                } else {
                    samplers::gamma(source, shape, fused).max(f64::MIN_POSITIVE)
                }
            },
        )?;
        sequence::put(&mut self.call, out, values)
    }

    /// `_s_dirichlet_cpu`: gammas in `f64` over their row's sum.
    pub fn dirichlet(&mut self, out: AnyView<'a>, alpha: AnyInput<'a>, rows: u64) -> Result<()> {
        require_output_type("dirichlet", out.dtype(), &[DType::F32, DType::F64])?;
        let columns = row_len(out.len() as u64, rows)? as usize;
        let (out, mut values) = self.sample(
            out,
            ("alpha", alpha),
            #[inline(always)]
            |source, shape, fused| samplers::gamma(source, shape, fused).max(f64::MIN_POSITIVE),
        )?;
        let (least, greatest) = match out.dtype {
            DType::F32 => (f32::MIN_POSITIVE.into(), 1f32.next_down().into()),
            _ => (f64::MIN_POSITIVE, 1f64.next_down()),
        };
        for row in values.chunks_mut(columns.max(1)) {
            let sum = row_sum(row);
            for value in row {
                *value = (*value / sum).max(least).min(greatest);
            }
        }
        sequence::put(&mut self.call, out, values)
    }

    pub fn binomial(
        &mut self,
        out: AnyView<'a>,
        count: AnyInput<'a>,
        p: AnyInput<'a>,
    ) -> Result<()> {
        require_output_type("binomial", out.dtype(), &[DType::F32, DType::F64])?;
        let out = self.call.lend("the output", Use::Write(out))?;
        let (counts, p) = (
            self.parameters("the count", count, out)?,
            self.parameters("p", p, out)?,
        );
        let source = &mut self.source;
        let values = counts.into_iter().zip(p).map(|(count, p)| {
            if out.dtype == DType::F32 {
                samplers::binomial(source, count as f32, p as f32).into()
            } else {
                samplers::binomial(source, count, p)
            }
        });
        sequence::put(&mut self.call, out, values)
    }

    /// `_rrelu_with_noise_train` in `Activation.cpp`, which draws only for the elements that need a slope.
    pub fn rrelu(&mut self, out: AnyView<'a>, input: AnyInput<'a>, bounds: [f64; 2]) -> Result<()> {
        require_output_type("rrelu", out.dtype(), &[DType::BF16, DType::F32, DType::F64])?;
        let out = self.call.lend("the output", Use::Write(out))?;
        let inputs = self.parameters("the input", input, out)?;
        let working = |value: f64| {
            if out.dtype == DType::F64 {
                value
            } else {
                f64::from(value as f32)
            }
        };
        let ([lower, upper], source) = (bounds.map(working), &mut self.source);
        let fused = self.platform.fuses_samplers();
        let slope = Scaling {
            scale: upper - lower,
            shift: lower,
            fused,
        };
        let values = inputs.into_iter().map(|input| {
            if input <= 0.0 {
                input * working(slope.apply(source.uniform()))
            } else {
                input
            }
        });
        sequence::put(&mut self.call, out, values)
    }
}
