//! rocRAND, Paddle 3 and CUTLASS 4 on the GPU, each beside PyTorch's operator of the same name.

use anyhow::{Result, bail};
use twinrand::cutlass4::{self, Source};
use twinrand::{AnyInput, AnyView, Buffer, Card, Cpu, Device, Element, bf16, paddle, rocrand};

use crate::Times;
use crate::frameworks::{Draws, PROBABILITIES, RATES, Row, SEED, SHAPES, tiled};
use crate::gpu::Gpu;
use crate::python::Python;

pub const WORKS: &[(&str, usize)] = &[
    ("rocrand_philox/uniform/f32", 1 << 26),
    ("rocrand_philox/uniform/f64", 1 << 26),
    ("rocrand_xorwow/uniform/f32", 1 << 26),
    ("rocrand_xorwow/uniform/f64", 1 << 26),
    ("cutlass4/uniform/f32", 1 << 26),
    ("cutlass4/uniform/bf16", 1 << 26),
    ("cutlass4/normal/f32", 1 << 26),
    ("paddle/uniform/bf16", 1 << 26),
    ("paddle/normal/bf16", 1 << 26),
    ("paddle/exponential/f32", 1 << 26),
    ("paddle/exponential/f64", 1 << 26),
    ("paddle/truncated_normal/f32", 1 << 26),
    ("paddle/randint/i64", 1 << 26),
    ("paddle/randperm/i64", 1 << 24),
    ("paddle/bernoulli_each/f32", 1 << 26),
    ("paddle/poisson/f32", 1 << 24),
    ("paddle/dropout/f32", 1 << 26),
    ("paddle/multinomial_1_row/f32", 128_256),
    ("paddle/multinomial_64_rows/f32", 64 * 128_256),
    ("paddle/multinomial_8_samples_64_rows/f32", 64 * 128_256),
    (
        "paddle/multinomial_replacing_1000_samples_64_rows/f32",
        64 * 128_256,
    ),
];

type Fill<T> = Box<dyn FnMut(&mut Buffer<T>) -> twinrand::Result<()>>;

pub fn measure(gpu: &Gpu, python: &mut Python, work: &str, n: usize) -> Result<Times> {
    let (row, card) = (Row::of(gpu, python, work, n)?, Card::of(&gpu.backend)?);
    let [family, name, dtype] = work.split('/').collect::<Vec<_>>()[..] else {
        bail!("there is no such row")
    };
    match dtype {
        "bf16" => beside::<bf16>(&row, gpu, |device| fill(device, card, family, name, n)),
        "f32" if Draws::named(name, n).is_none() => {
            beside::<f32>(&row, gpu, |device| fill(device, card, family, name, n))
        }
        "f64" => beside::<f64>(&row, gpu, |device| fill(device, card, family, name, n)),
        _ => beside::<i64>(&row, gpu, |device| fill(device, card, family, name, n)),
    }
}

fn beside<T: Element>(
    row: &Row,
    gpu: &Gpu,
    fill: impl Fn(&Device) -> Result<Fill<T>>,
) -> Result<Times> {
    row.beside(
        "PyTorch",
        fill(&Device::from(&gpu.backend))?,
        fill(&Cpu::new().into())?,
    )
}

fn fill<T: Element>(
    device: &Device,
    card: Card,
    family: &str,
    name: &str,
    n: usize,
) -> Result<Fill<T>> {
    if let Some(kind) = family.strip_prefix("rocrand_") {
        let mut rng = rocrand::Generator::new(device, kind.parse()?, SEED);
        return Ok(Box::new(move |out| {
            rng.fill(rocrand::Request::Uniform, AnyView::new(out))
        }));
    }
    if family == "cutlass4" {
        let mut rng = cutlass4::Generator::new(device, SEED, Source::Device(card));
        let request = cutlass4::Request::from_arguments(name, Vec::new())?;
        return Ok(Box::new(move |out| rng.fill(request, AnyView::new(out))));
    }
    let list = match name {
        "bernoulli_each" => PROBABILITIES,
        "poisson" => RATES,
        _ => SHAPES,
    };
    let (tensor, draws, name) = (
        tiled::<f32>(device, &list, n)?,
        Draws::named(name, n),
        name.to_owned(),
    );
    let mut rng = paddle::Generator::new(device, SEED, card).with_release(paddle::Release::V3_3);
    Ok(Box::new(move |out| {
        use paddle::Request::*;

        let input = AnyInput::new(&tensor);
        let request = match (&*name, draws.map(|draws| draws.rows as u64)) {
            (name, Some(rows)) if name.contains("replacing") => MultinomialWithReplacement {
                weights: input,
                rows,
            },
            (_, Some(rows)) => Multinomial {
                weights: input,
                rows,
            },
            ("bernoulli_each", _) => Bernoulli { p: input },
            ("poisson", _) => Poisson { rate: input },
            ("dropout", _) => Dropout { input, p: 0.1 },
            ("randint", _) => Randint {
                low: 0,
                high: 50_257,
            },
            (name, _) => paddle::Request::from_arguments(name, Vec::new())?,
        };
        rng.fill(request, AnyView::new(out))
    }))
}
