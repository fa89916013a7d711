//! `gen`.

mod destination;
mod options;
mod writer;

use anyhow::{Context, Result, bail, ensure};
use twinrand::curand::{self, Kind};
use twinrand::{Backend, Element, View, Window, bf16, f16, torch};
use twinrand_cli::{with_dtype, with_float};

pub use options::Options;
use options::{Distribution, Moments, Probability, Rate, Source};

pub fn run<B: Backend>(backend: &B, options: &Options) -> Result<()> {
    let distribution = options.distribution.unwrap_or(Distribution::Uniform {
        low: 0.0,
        high: 1.0,
    });
    match options.generator {
        Source::Curand(kind) => from_curand(backend, options, kind, distribution),
        Source::Torch => from_torch(backend, options, distribution),
    }
}

/// Streams one fill as windows of it. `rewind` takes the generator back to the start of that fill.
fn in_windows<B: Backend, G, T: Element>(
    backend: &B,
    options: &Options,
    mut rng: G,
    rewind: impl Fn(&mut G, u64) -> twinrand::Result<()>,
    fill: impl Fn(&mut G, &mut Window<B, T>) -> twinrand::Result<()>,
) -> Result<()> {
    writer::stream(backend, options, &mut |start, view: &mut View<B, T>| {
        rewind(&mut rng, options.offset.unwrap_or(0))?;
        fill(&mut rng, &mut Window::new(view, start, options.count)?)
    })
}

fn from_curand<B: Backend>(
    backend: &B,
    options: &Options,
    kind: Kind,
    distribution: Distribution,
) -> Result<()> {
    ensure!(
        options.card.is_none(),
        "{kind} is the same on every card, so it takes no --card"
    );
    let mut rng = curand::Generator::new(backend.clone(), kind)?;
    options.seed.map_or(Ok(()), |seed| rng.seed(seed))?;
    options
        .ordering
        .map_or(Ok(()), |ordering| rng.set_ordering(ordering))?;
    options
        .dimensions
        .map_or(Ok(()), |dimensions| rng.set_dimensions(dimensions))?;
    options
        .offset
        .map_or(Ok(()), |offset| rng.set_offset(offset))?;

    // Pseudorandom calls join up. A Sobol fill's layout depends on its whole length.
    macro_rules! stream {
        ($type:ty, $method:ident $(, $argument:expr)*) => {
            if kind.sobol_bits().is_some() {
                let rewind = curand::Generator::set_offset;
                in_windows::<B, _, $type>(backend, options, rng, rewind, |rng, out| rng.$method(out $(, $argument as _)*))
            } else {
                writer::stream::<B, $type>(backend, options, &mut |_, out| rng.$method(out $(, $argument as _)*))
            }
        };
    }
    let dtype = |usual| options.dtype.as_deref().unwrap_or(usual);
    match distribution {
        Distribution::Uniform {
            low: 0.0,
            high: 1.0,
        } => with_float!(dtype("f32"), |T| stream!(T, uniform)),
        Distribution::Uniform { .. } => {
            bail!("cuRAND's uniforms take no bounds: they are in (0, 1]")
        }
        Distribution::Normal(Moments { mean, std }) => {
            with_float!(dtype("f32"), |T| stream!(T, normal, mean, std))
        }
        Distribution::LogNormal(Moments { mean, std }) => {
            with_float!(dtype("f32"), |T| stream!(T, log_normal, mean, std))
        }
        Distribution::Bits => {
            let usual = if kind.sobol_bits() == Some(64) {
                "u64"
            } else {
                "u32"
            };
            with_dtype!(dtype(usual), [u32, u64], |T| stream!(T, bits))
        }
        Distribution::Poisson(Rate { rate }) => {
            with_dtype!(dtype("u32"), [u32], |T| stream!(T, poisson, rate))
        }
        _ => bail!("cuRAND has no such distribution: use --generator torch"),
    }
}

fn from_torch<B: Backend>(
    backend: &B,
    options: &Options,
    distribution: Distribution,
) -> Result<()> {
    ensure!(
        options.ordering.is_none() && options.dimensions.is_none(),
        "torch takes no --ordering or --dimensions"
    );
    let card = options
        .card
        .context("torch's stream depends on the GPU: name one with --card, as in --card a100")?;
    let rng = torch::Generator::new(backend.clone(), options.seed.unwrap_or(0), card);
    macro_rules! stream {
        ($type:ty, $method:ident $(, $argument:expr)*) => {{
            let rewind = torch::Generator::set_offset;
            in_windows::<B, _, $type>(backend, options, rng, rewind, |rng, out| rng.$method(out $(, $argument)*))
        }};
    }
    let dtype = |usual| options.dtype.as_deref().unwrap_or(usual);
    macro_rules! float {
        ($($call:tt)*) => { with_float!(dtype("f32"), |T| stream!(T, $($call)*)) };
    }
    macro_rules! any {
        ($usual:literal, $($call:tt)*) => {
            with_dtype!(dtype($usual), [u8, i8, i16, i32, i64, f16, bf16, f32, f64], |T| stream!(T, $($call)*))
        };
    }
    match distribution {
        Distribution::Uniform { low, high } => float!(uniform, low, high),
        Distribution::Normal(Moments { mean, std }) => float!(normal, mean, std),
        Distribution::LogNormal(Moments { mean, std }) => float!(log_normal, mean, std),
        Distribution::Exponential(Rate { rate }) => float!(exponential, rate),
        Distribution::Cauchy { median, sigma } => float!(cauchy, median, sigma),
        Distribution::Geometric(Probability { p }) => any!("f32", geometric, p),
        Distribution::Bernoulli(Probability { p }) => any!("u8", bernoulli, p),
        Distribution::Randint { low, high } => any!("i64", randint, low, high),
        Distribution::Bits | Distribution::Poisson(_) => {
            bail!("that distribution needs one of cuRAND's generators")
        }
    }
}
