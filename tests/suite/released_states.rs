//! States that a release saved, in a text and a binary format, with the values that it gave next.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use twinrand::{Cpu, Element, curand, dgl, f16, fog, megengine, paddle, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(suite.once, Nothing, [format_2_goes_on_as_it_did]);
}

#[derive(Deserialize)]
pub struct Saved {
    pub generator: String,
    pub text: Value,
    /// The same state as postcard wrote it, in hexadecimal.
    pub binary: String,
    pub next: String,
}

impl Saved {
    /// The state, which must be the same in both forms.
    fn state<S: DeserializeOwned + PartialEq + std::fmt::Debug>(&self) -> S {
        let state: S = serde_json::from_str(&self.text.to_string()).unwrap();
        // What follows a state must be left alone.
        let bytes = hex::decode(format!("{}4d", self.binary)).unwrap();
        let (binary, rest): (S, _) = postcard::take_from_bytes(&bytes).unwrap();
        assert_eq!((&binary, rest), (&state, &[0x4d][..]));
        state
    }
}

fn digits<T: Element>(values: &[T]) -> String {
    hex::encode(bytemuck::cast_slice(values))
}

/// The values that `call` writes to an array of this type, in hexadecimal.
macro_rules! drawn {
    ($type:ty, |$out:ident| $call:expr) => {{
        let $out = &mut [<$type>::default(); 18];
        $call.unwrap();
        digits($out)
    }};
}

pub fn next_values(saved: &Saved) -> String {
    let (cpu, parameters) = (Cpu::new(), [2.5f32; 18]);
    macro_rules! resumed {
        ($type:ty) => {
            <$type>::resume(cpu, &saved.state()).unwrap()
        };
    }
    match &*saved.generator {
        "curand" => {
            let mut rng = resumed!(curand::Generator);
            drawn!(f32, |out| rng.uniform(out))
                + &drawn!(f64, |out| rng.normal(out, 0.0, 1.0))
                + &drawn!(u32, |out| rng.poisson(out, 9000.0))
        }
        "torch" => {
            let mut rng = resumed!(torch::Generator);
            drawn!(i64, |out| rng.randint(out, 0, 1 << 30))
                + &drawn!(f32, |out| rng.exponential(out, 1.0))
        }
        "torch-cpu" => {
            let mut rng = resumed!(torch::MtGenerator);
            drawn!(f32, |out| rng.log_normal(out, 0.0, 1.0))
                + &drawn!(f16, |out| rng.randn(out))
                + &drawn!(f32, |out| rng.uniform(out, -0.1, 0.7))
                + &drawn!(u8, |out| rng.bernoulli(out, 0.5))
        }
        "paddle" => drawn!(f32, |out| resumed!(paddle::Generator).normal(out, 0.0, 1.0)),
        "dgl" => drawn!(i64, |out| resumed!(dgl::Generator).choice(
            out,
            1000,
            dgl::Replacement::With
        )),
        "dgl-parallel" => drawn!(i64, |out| resumed!(dgl::ParallelGenerator).choice(
            out,
            1000,
            dgl::Replacement::With
        )),
        "fog" => digits(&resumed!(fog::Sampler).take(18).collect::<Vec<_>>()),
        "uniform" => drawn!(f32, |out| resumed!(megengine::Uniform).fill(out)),
        "gaussian" => drawn!(f32, |out| resumed!(megengine::Gaussian).fill(out, 0.0, 1.0)),
        "gamma" => drawn!(f32, |out| resumed!(megengine::Gamma).fill(
            out,
            &parameters,
            &parameters
        )),
        "beta" => drawn!(f32, |out| resumed!(megengine::Beta).fill(
            out,
            &parameters,
            &parameters
        )),
        "poisson" => drawn!(f32, |out| resumed!(megengine::Poisson)
            .fill(out, &parameters)),
        "permutation" => drawn!(i32, |out| resumed!(megengine::Permutation).fill(out)),
        "shuffle" => drawn!(i32, |out| resumed!(megengine::Shuffle).forward(
            &mut [0f32; 18],
            out,
            &parameters
        )),
        other => panic!("{other} is no generator"),
    }
}

fn format_2_goes_on_as_it_did() {
    let lines = std::fs::read_to_string("states/format-2.jsonl").unwrap();
    assert!(!lines.is_empty());
    for (number, line) in (1..).zip(lines.lines()) {
        let saved: Saved = serde_json::from_str(line).unwrap();
        assert_eq!(next_values(&saved), saved.next, "line {number}");
    }
}
