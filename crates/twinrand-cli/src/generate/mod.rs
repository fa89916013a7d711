//! `gen`.

mod destination;
mod element;
mod extent;
mod format;
mod integer;
mod options;
mod signals;
mod writer;

use anyhow::{Context, Result, bail, ensure};
use twinrand::curand::{self, Kind};
use twinrand::math::Real;
use twinrand::{Backend, Element, Float, View, Window, bf16, f16, torch};
use twinrand_cli::cases::Outputs;
use twinrand_cli::{with_dtype, with_float};

use element::ElementType;
pub use options::Options;
use options::{Distribution, Moments, Probability, Rate, Seed, Source};
use writer::{PIECE_VALUES, Writer};

pub fn run<B: Backend>(backend: &B, options: &Options) -> Result<()> {
    let distribution = options.distribution.unwrap_or(Distribution::Uniform {
        low: 0.0,
        high: 1.0,
    });
    ensure!(
        options.dtype != Some(ElementType::Bool)
            || matches!(
                distribution,
                Distribution::Bernoulli(_)
                    | Distribution::Randint {
                        low: 0..,
                        high: ..=2
                    }
            ),
        "a bool is 0 or 1, so it needs bernoulli, or randint within those"
    );
    let writer = Writer::new(options)?;
    match options.generator {
        Source::Curand(kind) => from_curand(backend, options, &writer, kind, distribution),
        Source::Torch => from_torch(backend, options, &writer, distribution),
    }
}

/// Streams one fill as windows of it. `rewind` takes the generator back to the start of that fill.
fn in_windows<B: Backend, G, T: Element>(
    backend: &B,
    writer: &Writer,
    mut rng: G,
    rewind: impl Fn(&mut G) -> twinrand::Result<()>,
    fill: impl Fn(&mut G, &mut Window<B, T>) -> twinrand::Result<()>,
) -> Result<()> {
    writer.stream(backend, &mut |start, view: &mut View<B, T>| {
        rewind(&mut rng)?;
        fill(
            &mut rng,
            &mut Window::new(view, start, writer.extent.total)?,
        )
    })
}

/// Streams one fill as several that join up, so that a generator skips ahead only once.
fn in_sequence<B: Backend, T: Element>(
    backend: &B,
    writer: &Writer,
    mut fill: impl FnMut(&mut Window<B, T>) -> twinrand::Result<()>,
) -> Result<()> {
    let mut passed = 0;
    writer.stream(backend, &mut |start, view: &mut View<B, T>| {
        let end = (start + 1)
            .next_multiple_of(PIECE_VALUES)
            .min(writer.extent.total);
        let from = std::mem::replace(&mut passed, end);
        fill(&mut Window::new(view, start - from, end - from)?)
    })
}

fn from_curand<B: Backend>(
    backend: &B,
    options: &Options,
    writer: &Writer,
    kind: Kind,
    distribution: Distribution,
) -> Result<()> {
    ensure!(
        options.card.is_none(),
        "{kind} is the same on every card, so it takes no --card"
    );
    let mut rng = curand::Generator::new(backend.clone(), kind)?;
    let seed = options.seed.map(Seed::for_curand).transpose()?;
    seed.map_or(Ok(()), |seed| rng.seed(seed))?;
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
                let rewind = |rng: &mut curand::Generator<B>| rng.set_offset(options.offset.unwrap_or(0));
                in_windows::<B, _, $type>(backend, writer, rng, rewind, |rng, out| rng.$method(out $(, $argument as _)*))
            } else {
                in_sequence::<B, $type>(backend, writer, |out| rng.$method(out $(, $argument as _)*))
            }
        };
    }
    let dtype = |usual| options.dtype_or(usual);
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
    writer: &Writer,
    distribution: Distribution,
) -> Result<()> {
    ensure!(
        options.ordering.is_none() && options.dimensions.is_none(),
        "torch takes no --ordering or --dimensions"
    );
    let card = options
        .card
        .context("torch's stream depends on the GPU: name one with --card, as in --card a100")?;
    let (seed, offset) = (
        options.seed.map_or(0, Seed::for_torch),
        options.offset.unwrap_or(0),
    );
    let mut rng = torch::Generator::new(backend.clone(), seed, card);
    rng.set_offset(offset)?;
    let (tensors, total) = (Outputs::new(backend.clone()), writer.extent.total);
    macro_rules! stream {
        ($type:ty, $method:ident $(, $argument:expr)*) => {{
            let rewind = |rng: &mut torch::Generator<B>| rng.set_offset(offset);
            in_windows::<B, _, $type>(backend, writer, rng, rewind, |rng, out| rng.$method(out $(, $argument)*))
        }};
    }
    let dtype = |usual| options.dtype_or(usual);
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
        Distribution::Randperm => {
            with_dtype!(dtype("i64"), [u8, i8, i16, i32, i64, f16, f32, f64], |T| {
                let mut whole = backend.zeros::<T>(tensors.length::<T>(total)?)?;
                rng.randperm(&mut whole)?;
                writer.copy(backend, whole)
            })
        }
        Distribution::Poisson(Rate { rate }) => with_float!(dtype("f32"), |T| {
            // The library leaves a tensor of rates unchecked.
            ensure!(rate >= 0.0, "the rate must be 0 or more, but is {rate}");
            ensure!(
                total <= u32::MAX.into(),
                "torch's poisson takes fewer than 2^32 values"
            );
            let rates = tensors.tiled([T::narrow(Real::from_f64(rate))], total)?;
            let mut whole = backend.zeros::<T>(rates.len())?;
            rng.poisson(&mut whole, &rates)?;
            writer.copy(backend, whole)
        }),
        Distribution::Bits => bail!("that distribution needs one of cuRAND's generators"),
    }
}
