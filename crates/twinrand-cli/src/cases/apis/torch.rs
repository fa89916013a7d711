//! `torch` and `torch_cpu`: PyTorch's two generators.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Number;
use twinrand::request::Argument;
use twinrand::torch::{Generator, MtGenerator, Platform, Release, Request};
use twinrand::{Backend, DType, Device};

use super::{Api, Step, card, with_output};
use crate::cases::Outcome;
use crate::cases::fill::{Fill, dtype_of};
use crate::cases::json::Object;
use crate::tensors;

/// As `torch.manual_seed` takes it: a negative one stands for its 64 bits.
#[derive(Deserialize)]
#[serde(try_from = "Number")]
struct Seed(u64);

impl TryFrom<Number> for Seed {
    type Error = String;

    fn try_from(seed: Number) -> Result<Self, String> {
        let bits = seed.as_u64().or(seed.as_i64().map(i64::cast_unsigned));
        bits.map(Self)
            .ok_or_else(|| format!("expected an integer from -2^63 to 2^64 - 1, but found {seed}"))
    }
}

fn release(name: Option<String>) -> twinrand::Result<Release> {
    name.map_or(Ok(Release::default()), |name| name.parse())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: Seed,
    #[serde(default)]
    offset: u64,
    sm_count: u32,
    threads_per_sm: u32,
    #[serde(default)]
    amd: bool,
    release: Option<String>,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let release = release(setup.release)?;
        let card = card(setup.sm_count, setup.threads_per_sm, setup.amd)?;
        let mut rng = Generator::new(device.clone(), setup.seed.0, card).with_release(release);
        rng.set_offset(setup.offset)?;
        Ok(rng)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let (mut fill, misalignment) = read_fill(op, fields)?;
        with_output(move |rng: &mut Self, device| {
            if let (Some(misalignment), Ok(dtype)) = (misalignment, fill.dtype.clone()) {
                let address = u64::from(misalignment) * dtype.size() as u64;
                let width = rng.dropout_width(dtype, fill.len, address);
                fill.give("width", Argument::Integer(width as i128));
            }
            let outcome = fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })?;
            Ok(outcome.at_offset(rng.offset()?))
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CpuSetup {
    seed: Seed,
    platform: Option<String>,
    release: Option<String>,
}

impl Api for MtGenerator {
    type Setup = CpuSetup;

    fn start(device: &Device, setup: CpuSetup) -> Result<Self> {
        let platform = setup
            .platform
            .map_or(Ok(Platform::Linux), |name| name.parse())?;
        Ok(Self::new(device.clone(), setup.seed.0, platform).with_release(release(setup.release)?))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        match op {
            "rng_state" => with_output(|rng: &mut Self, _| Ok(Outcome::of(&rng.rng_state()))),
            "data_loader_order" => {
                let n = fields.take("n")?;
                with_output(move |rng: &mut Self, device| {
                    let mut order = device.zeros(tensors::length(DType::I64, n)?)?;
                    rng.data_loader_order(&mut order)?;
                    Ok(Outcome::of(&device.download(&order)?))
                })
            }
            _ => {
                let (fill, _) = read_fill(op, fields)?;
                with_output(|rng: &mut Self, device| {
                    fill.run(device, |name, arguments, out| {
                        rng.fill(Request::from_arguments(name, arguments)?, out)
                    })
                })
            }
        }
    }
}

/// A call of either generator, and the elements by which a dropout's input started past an aligned address.
fn read_fill<'a>(op: &str, fields: &mut Object<'a>) -> Result<(Fill<'a>, Option<u8>)> {
    let has_list = fields.get("p").is_some_and(|p| p.get().starts_with('['));
    let op = match op {
        "bernoulli" if has_list => "bernoulli_each",
        op => op,
    };
    let mut fill = Fill::begin(Request::OPERATORS, op, fields)?;
    // Probabilities and weights are f32 unless the call says otherwise, whatever the output is.
    if matches!(op, "bernoulli" | "bernoulli_each") {
        let dtype = dtype_of(fields, "p")?.unwrap_or(Ok(DType::F32));
        if has_list {
            fill.give_input("p", fields.take("p")?, dtype, fill.len);
        }
    }
    fill.read_weights(fields)?;
    let misalignment = if fill.takes("width") {
        fields.optional("misalignment")?
    } else {
        None
    };
    fill.give_mask();
    Ok((fill.read_rest(fields)?, misalignment))
}
