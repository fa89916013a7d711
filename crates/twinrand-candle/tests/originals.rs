//! Tensors beside recordings of PyTorch and of candle's CUDA device: on candle's CPU device, and with the
//! feature `cuda` on a GPU.

#[allow(dead_code)]
#[path = "../examples/diffusion.rs"]
mod diffusion;

use candle_core::DType::{self, BF16, F16, F32, F64, I16, I32, I64, U8};
use candle_core::{Device, IndexOp, Result, Tensor};
use sha2::{Digest, Sha256};
use twinrand_candle::init::{self, Mode, Nonlinearity};
use twinrand_candle::{Card, Generator, Platform, Request};

type Named = Vec<(String, Tensor)>;

/// The second GPU device has a stream of its own, and the first the per-thread stream.
fn devices() -> Vec<Device> {
    match cfg!(feature = "cuda") {
        true => vec![
            Device::Cpu,
            Device::new_cuda(0).unwrap(),
            Device::new_cuda_with_stream(0).unwrap(),
        ],
        false => vec![Device::Cpu],
    }
}

fn digest(tensor: &Tensor) -> String {
    let mut bytes = Vec::new();
    tensor.write_bytes(&mut bytes).unwrap();
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn lines(prefix: &str, tensors: &Named) -> Vec<String> {
    let line = |(name, tensor): &(String, Tensor)| format!("{prefix} {name} {}", digest(tensor));
    tensors.iter().map(line).collect()
}

#[track_caller]
fn assert_recorded(file: &str, prefix: &str, tensors: &Named, device: &Device) {
    assert!(
        tensors
            .iter()
            .all(|(_, it)| it.device().same_device(device))
    );
    let recording = std::fs::read_to_string(file).unwrap();
    let recorded = recording.lines().filter(|line| line.starts_with(prefix));
    assert_eq!(
        lines(prefix, tensors),
        Vec::from_iter(recorded),
        "on {device:?}"
    );
}

/// Holds a test to its namesake in `scripts/record_candle.py`.
fn beside_torch(test: &str, tensors: impl Fn(Generator) -> Result<Named>) {
    for device in devices() {
        for (name, rng) in [
            ("cpu", Generator::torch_cpu(&device, 42, Platform::Linux)),
            ("cuda", Generator::torch_cuda(&device, 42, Card::H100_SXM)),
        ] {
            let tensors = tensors(rng.unwrap()).unwrap();
            assert_recorded(
                "tests/torch.txt",
                &format!("{name} {test}"),
                &tensors,
                &device,
            );
        }
    }
}

fn typed(name: &str, dtype: DType) -> String {
    format!("{name}-{}", dtype.as_str())
}

#[test]
fn the_examples_latents_and_noise_are_pytorchs() {
    beside_torch("diffusion", |rng| {
        let (latents, noise) = diffusion::draws(rng)?;
        assert_eq!(latents.dims(), [1, 4, 64, 64]);
        let steps = (0..).map(|step| format!("noise{step}")).zip(noise);
        Ok([("latents".into(), latents)]
            .into_iter()
            .chain(steps)
            .collect())
    });
}

#[test]
fn noise_of_each_dtype_is_pytorchs() {
    beside_torch("noise", |mut rng| {
        let mut all = Named::new();
        for dtype in [F16, BF16, F32] {
            all.push((typed("randn", dtype), rng.randn((3, 5, 7), dtype)?));
            all.push((typed("rand", dtype), rng.rand(300_001, dtype)?));
        }
        all.push((typed("rand", F64), rng.rand(33, F64)?));
        all.push(("scalar".into(), rng.rand((), F32)?));
        all.push(("empty".into(), rng.randn((2, 0), F32)?));
        for dtype in [U8, I16, I32, I64] {
            let request = Request::Randint { low: 3, high: 100 };
            all.push((typed("randint", dtype), rng.sample(request, (9, 4), dtype)?));
        }
        Ok(all)
    });
}

#[test]
fn first_weights_are_pytorchs() {
    beside_torch("weights", |mut rng| {
        let (linear, conv) = (rng.layer((70, 300), F32)?, rng.layer((8, 3, 5, 5), F32)?);
        let xavier = rng.init((64, 32), F32, |shape| init::xavier_uniform(shape, 1.0))?;
        let kaiming = rng.init((16, 4, 3, 3), F32, |shape| {
            init::kaiming_normal(shape, Mode::FanIn, Nonlinearity::Relu)
        })?;
        let names = "linear-weight linear-bias conv-weight conv-bias xavier kaiming";
        let tensors = [linear.0, linear.1, conv.0, conv.1, xavier, kaiming];
        Ok(names.split(' ').map(String::from).zip(tensors).collect())
    });
}

#[test]
fn tokens_are_pytorchs() {
    beside_torch("tokens", |mut rng| {
        let mut all = Named::new();
        for dtype in [F16, BF16, F32] {
            let rows = rng.rand((6, 32_000), dtype)?;
            all.push((typed("batch", dtype), rng.multinomial(&rows, 1, false)?));
            all.push((typed("row", dtype), rng.multinomial(&rows.i(4)?, 1, false)?));
        }
        let rows = rng.rand((50, 40), F32)?;
        all.push(("distinct".into(), rng.multinomial(&rows.t()?, 7, false)?));
        all.push((
            "repeating".into(),
            rng.multinomial(&rows.i(10..)?, 90, true)?,
        ));
        let shapes = [0, 1, 6].map(|index| all[index].1.dims());
        assert_eq!(shapes, [&[6, 1][..], &[1], &[40, 7]]);
        Ok(all)
    });
}

/// Calls of both kinds and every dtype, with odd lengths among them.
fn candle_calls(mut call: impl FnMut(Request<'static>, usize, DType) -> Result<Tensor>) -> Named {
    let mut all = Named::new();
    for dtype in [F32, F16, F64, BF16] {
        for (name, request, len) in [
            (
                "rand",
                Request::Uniform {
                    low: 0.0,
                    high: 1.0,
                },
                4099,
            ),
            (
                "randn",
                Request::Normal {
                    mean: 0.0,
                    std: 1.0,
                },
                10_001,
            ),
            (
                "uniform",
                Request::Uniform {
                    low: -0.3,
                    high: 1.1,
                },
                5000,
            ),
            (
                "normal",
                Request::Normal {
                    mean: 0.7,
                    std: 2.3,
                },
                12,
            ),
        ] {
            all.push((typed(name, dtype), call(request, len, dtype).unwrap()));
        }
    }
    all
}

/// It prints the lines of `tests/candle.txt`.
#[cfg(feature = "cuda")]
#[test]
fn the_recording_is_what_candles_cuda_device_gives() {
    let device = Device::new_cuda(0).unwrap();
    device.set_seed(42).unwrap();
    let tensors = candle_calls(|request, len, dtype| {
        let like = Tensor::zeros(len, dtype, &device)?;
        match request {
            Request::Uniform { low, high } => like.rand_like(low, high),
            Request::Normal { mean, std } => like.randn_like(mean, std),
            _ => unreachable!(),
        }
    });
    println!("{}", lines("candle", &tensors).join("\n"));
    assert_recorded("tests/candle.txt", "candle", &tensors, &device);
}

#[test]
fn candles_cuda_stream_is_the_same_on_every_device() {
    for device in devices() {
        let mut rng = Generator::candle_cuda(&device, 42).unwrap();
        let tensors = candle_calls(|request, len, dtype| rng.sample(request, len, dtype));
        assert_recorded("tests/candle.txt", "candle", &tensors, &device);
    }
}

/// LonlyWinter printed these on an RTX 4060 Laptop: <https://github.com/huggingface/candle/issues/2599>.
#[test]
fn a_new_cuda_device_on_another_card_starts_alike() -> Result<()> {
    let mut rng = Generator::candle_cuda(&Device::Cpu, 299_792_458)?;
    for published in [
        [-1.8935767, 0.9397, 1.0709493, -0.013547109],
        [-0.23097327, -0.41472757, -0.1733321, 0.3322222],
        [0.1011943, 0.46094573, -0.51607126, 0.11089408],
    ] {
        assert_eq!(rng.randn(4, F32)?.to_vec1::<f32>()?, published);
    }
    Ok(())
}

fn each_stream(device: &Device) -> [Generator; 3] {
    [
        Generator::torch_cpu(device, 1, Platform::Linux),
        Generator::torch_cuda(device, 1, Card::A100),
        Generator::candle_cuda(device, 1),
    ]
    .map(Result::unwrap)
}

#[test]
fn a_run_resumes_on_another_device_and_thread() -> Result<()> {
    for device in devices() {
        for mut rng in each_stream(&device) {
            rng.randn(101, F32)?;
            let mut resumed = Generator::resume(&Device::Cpu, &rng.state()?)?;
            let next = std::thread::spawn(move || digest(&rng.randn(5000, F32).unwrap()));
            assert_eq!(next.join().unwrap(), digest(&resumed.randn(5000, F32)?));
        }
    }
    Ok(())
}

#[test]
fn a_refused_call_names_its_cause_and_leaves_the_stream() -> Result<()> {
    for device in devices() {
        let negative = Tensor::new(&[1.0f32, -1.0], &device)?;
        let cube = Tensor::zeros((1, 1, 2), F32, &device)?;
        for (mut rng, mut untouched) in each_stream(&device).into_iter().zip(each_stream(&device)) {
            for (result, cause) in [
                (rng.randn(4, DType::F8E4M3), "F8E4M3"),
                (rng.randn(4, I64), "64"),
                (rng.randn((1 << 40, 1 << 40), F32), "larger than any memory"),
                (rng.multinomial(&cube, 1, false), "1 or 2 dimensions"),
                (rng.multinomial(&negative, 1, false), ""),
                (
                    rng.layer(5, F32).map(|(weight, _)| weight),
                    "two dimensions",
                ),
            ] {
                let message = result.unwrap_err().to_string();
                assert!(message.contains(cause), "{message}");
            }
            assert_eq!(digest(&rng.rand(9, F32)?), digest(&untouched.rand(9, F32)?));
        }
    }
    Ok(())
}

#[test]
#[allow(clippy::all, reason = "the example is frozen")]
fn the_released_manuals_example_runs() -> Result<()> {
    let latents = include!("../../../tests/release/candle.rs");
    assert_eq!(latents.dims(), [1, 4, 64, 64]);
    assert_eq!(latents.dtype(), F16);
    Ok(())
}
