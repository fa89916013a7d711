//! The arguments that both generators take, and their checks.

use twinrand_core::plan::dgl::EitherWidth;

use crate::backend::Device;
use crate::error::{at_most, require};
use crate::{Element, Error, Memory, Result};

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

/// A call whose memory and sizes have been checked. It is valid as long as the borrows it was made from.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub out: EitherWidth,
    pub population: u64,
    /// One for each member, unless all are equally likely or there are none.
    pub weights: Option<EitherWidth>,
    pub replacement: Replacement,
}

impl Choice {
    pub fn uniform<B, I: Index>(
        device: &Device,
        out: &mut (impl Memory<B, I> + ?Sized),
        population: u64,
        replacement: Replacement,
    ) -> Result<Self> {
        let out = device.writable(out)?.into();
        Self {
            out,
            population,
            weights: None,
            replacement,
        }
        .checked(device)
    }

    pub fn weighted<B, I: Index, W: Weight>(
        device: &Device,
        out: &mut (impl Memory<B, I> + ?Sized),
        weights: &(impl Memory<B, W> + ?Sized),
        replacement: Replacement,
    ) -> Result<Self> {
        let (out, weights) = (device.writable(out)?.into(), device.readable(weights)?);
        let population = weights.len;
        let weights = (population > 0).then(|| weights.into());
        Self {
            out,
            population,
            weights,
            replacement,
        }
        .checked(device)
    }

    fn checked(self, device: &Device) -> Result<Self> {
        device.refuse_capture()?;
        check_sizes(self.out, self.population, self.replacement)?;
        Ok(self)
    }
}

fn check_sizes(out: EitherWidth, population: u64, replacement: Replacement) -> Result<()> {
    let largest = if out.wide { i64::MAX } else { i32::MAX.into() };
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
        Some((index, weight)) => Err(Error::Parameter {
            name: "each weight",
            expected: "finite and not negative",
            value: format!("{weight} at index {index}"),
        }),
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
