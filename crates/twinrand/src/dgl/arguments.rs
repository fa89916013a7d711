//! The arguments that both generators take, and their checks.

use twinrand_core::plan::any_span::AnySpan;

use crate::error::{at_most, require, require_output_type, require_type};
use crate::memory::{Call, Use};
use crate::ops::weights::unsound;
use crate::{AnyInput, AnyView, DType, Element, Result};

/// The type of the chosen indices: `i32` or `i64`.
pub trait Index: Element {}

impl Index for i32 {}
impl Index for i64 {}

/// The type of the weights: `f32` or `f64`.
pub trait Weight: Element {}

impl Weight for f32 {}
impl Weight for f64 {}

/// Whether a member can be chosen more than once: DGL's `replace`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replacement {
    /// Every sample is drawn from the whole population.
    With,
    /// The samples are distinct.
    Without,
}

field!('a, Replacement, Flag, "true or false",
    Flag(true) => Some(Replacement::With), Flag(false) => Some(Replacement::Without));

requests! {
    /// A choice and its arguments, for either generator's `fill`. The typed method of the same name has the
    /// details and the errors.
    #[derive(Clone, Copy, Debug)]
    pub enum Request<'a> {
        /// Equally likely indices below the population.
        Choice = choice -> I64 { population: u64, replace: Replacement = Replacement::With },
        /// Indices into the weights, as likely as those.
        WeightedChoice = weighted_choice -> I64 {
            weights: AnyInput<'a>, replace: Replacement = Replacement::With,
        },
    }
}

/// A request whose memory and sizes have been checked.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    /// Of `i32` or `i64`.
    pub out: AnySpan,
    pub population: u64,
    /// An `f32` or `f64` for each member, unless all are equally likely or there are none.
    pub weights: Option<AnySpan>,
    pub replacement: Replacement,
}

impl Choice {
    pub fn new<'a>(call: &mut Call<'a>, request: Request<'a>, out: AnyView<'a>) -> Result<Self> {
        require_output_type(request.name(), out.dtype(), &[DType::I32, DType::I64])?;
        let out = call.lend("the output", Use::Write(out))?;
        let (population, weights, replacement) = match request {
            Request::Choice {
                population,
                replace,
            } => (population, None, replace),
            Request::WeightedChoice { weights, replace } => {
                let weights = call.lend("the weights", Use::Read(weights))?;
                require_type(
                    "the weights",
                    weights.dtype,
                    "f32 or f64",
                    &[DType::F32, DType::F64],
                )?;
                (weights.len, (weights.len > 0).then_some(weights), replace)
            }
        };
        call.device().refuse_capture()?;
        check_sizes(out, population, replacement)?;
        Ok(Self {
            out,
            population,
            weights,
            replacement,
        })
    }
}

fn check_sizes(out: AnySpan, population: u64, replacement: Replacement) -> Result<()> {
    let largest = if out.dtype == DType::I64 {
        i64::MAX
    } else {
        i32::MAX.into()
    };
    at_most(
        "the population for this index type",
        population,
        largest as u64,
    )?;
    if replacement == Replacement::Without {
        at_most(
            "the number of samples without replacement",
            out.len,
            population,
        )?;
    }
    require(
        population > 0 || out.len == 0,
        "the population",
        "at least 1",
        population,
    )
}

/// Names the first weight that is not sound.
pub(super) fn check_weights<W: Copy + Into<f64>>(weights: &[W]) -> Result<()> {
    let mut weights = weights.iter().map(|&weight| weight.into()).enumerate();
    match weights.find(|(_, weight)| !(0.0..f64::INFINITY).contains(weight)) {
        None => Ok(()),
        Some((index, weight)) => Err(unsound(weight, index as u64)),
    }
}

pub(super) fn check_total(total: f64) -> Result<()> {
    let sound = total > 0.0 && total.is_finite();
    require(
        sound,
        "the sum of the weights",
        "positive and finite",
        total,
    )
}
