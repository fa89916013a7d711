//! `dgl`: `SetSeed` and `Choice`.

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::Backend;
use twinrand::dgl::{Engine, Generator, Index, Replacement};

use crate::cases::json::Numbers;
use crate::cases::{Api, Outcome, Outputs};

pub struct Dgl<B>(Generator<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: i32,
    engine: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Choice(Choice),
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    dtype: String,
    n: u64,
    population: u64,
    replace: bool,
    prob: Option<Numbers>,
    prob_dtype: Option<String>,
    /// DGL's order is a hash set's, so the output is sorted first.
    #[serde(default)]
    sorted: bool,
}

impl<B: Backend> Dgl<B> {
    fn choose<I: Index + Ord>(&mut self, call: &Choice, outputs: &Outputs<B>) -> Result<Outcome> {
        let replacement = if call.replace {
            Replacement::With
        } else {
            Replacement::Without
        };
        let mut indices: Vec<I> = match (&call.prob, &call.prob_dtype) {
            (None, None) => outputs.values(call.n, |out| {
                self.0.choice(out, call.population, replacement)
            }),
            (Some(list), Some(dtype)) => with_dtype!(dtype, [f32, f64], |W| {
                let weights =
                    outputs.tiled(list.iter().map(|weight| weight as W), call.population)?;
                outputs.values(call.n, |out| {
                    self.0.weighted_choice(out, &weights, replacement)
                })
            }),
            _ => bail!("weights need both prob and prob_dtype"),
        }?;
        if call.sorted {
            indices.sort_unstable();
        }
        Ok(Outcome::of(&indices))
    }
}

impl<B: Backend> Api<B> for Dgl<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let engine = match setup.engine.as_str() {
            "minstd" => Engine::Minstd,
            "pcg32" => Engine::Pcg32,
            other => bail!("the engine is {other:?}, but must be minstd or pcg32"),
        };
        Ok(Self(Generator::new(backend.clone(), engine, setup.seed)))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let Call::Choice(choice) = call else {
            bail!("there is no such op");
        };
        with_dtype!(choice.dtype, [i32, i64], |I| self
            .choose::<I>(choice, outputs))
        .map(Some)
    }
}
