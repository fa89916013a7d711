//! The draws of PyTorch's fused kernels, against what the programs of `programs/fused.py` gave on a GPU.

use sha2::{Digest, Sha256};
use twinrand::torch::Generator;
use twinrand::torch::fused::{self, AttentionDropout, Cudnn, Efficient, Flash, Weight};
use twinrand::{Backend, Card, Device, Error};
use twinrand_tests::harness::Suite;
use twinrand_tests::{filled, on_every_backend};

const RECORDING: &str = include_str!("../../crates/twinrand-python/tests/recorded/fused.json");

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            attention_matches_its_recordings,
            masks_are_the_formulas_at_every_edge,
            compiled_numbers_match_their_recordings,
            an_rnn_matches_its_recording,
            bad_arguments_are_refused,
        ]
    );
}

/// A recorded program, whose seed comes from its name.
struct Program {
    rng: Generator,
    recorded: serde_json::Value,
}

impl Program {
    fn new(backend: &Device, name: &str) -> Self {
        let seed = u64::from_be_bytes(Sha256::digest(name)[..8].try_into().unwrap());
        let all: serde_json::Value = serde_json::from_str(RECORDING).unwrap();
        Self {
            rng: Generator::new(backend.clone(), seed, Card::H200),
            recorded: all["programs"][name].clone(),
        }
    }

    fn assert_result<T: bytemuck::Pod>(&self, at: usize, header: &str, values: &[T]) {
        let hash = Sha256::new().chain_update(format!("torch.{header}"));
        let hash = hash.chain_update(bytemuck::cast_slice(values)).finalize();
        let hex: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, self.recorded["sha256"][at], "{header}");
    }

    fn assert_has_ended(&self) {
        assert_eq!(self.rng.offset().unwrap(), self.recorded["offset"]);
    }

    fn seeds(&mut self, count: usize) -> Vec<i64> {
        let (low, high) = (i64::MIN, i64::MAX);
        let request = twinrand::torch::Request::Randint { low, high };
        self.rng.sample_vec(request, count).unwrap()
    }
}

fn attention_matches_its_recordings(backend: Device) {
    let mut flash = Program::new(&backend, "flash_odd_lengths");
    let calls = [
        ([2, 3, 45, 61], 0.1),
        ([1, 2, 259, 301], 0.3),
        ([3, 1, 70, 250], 0.6),
    ];
    for (at, (shape @ [.., queries, keys], p)) in calls.into_iter().enumerate() {
        let kept = filled(&backend, shape.iter().product(), at, |out| {
            flash.rng.fused().flash_mask(out, p, queries, keys)
        });
        flash.assert_result(at, &format!("bool {shape:?}"), &kept);
    }
    flash.assert_has_ended();

    let mut cudnn = Program::new(&backend, "cudnn_thresholds");
    let probabilities = [1e-9, 0.25, 0.25 + 1e-9, 0.75 + 1e-8, 0.9];
    for (at, p) in probabilities.into_iter().enumerate() {
        let kept = filled(&backend, 1 << 21, 0, |out| {
            cudnn.rng.fused().cudnn_mask(out, p, 128, 128)
        });
        cudnn.assert_result(at, "bool [8, 16, 128, 128]", &kept);
    }
    cudnn.assert_has_ended();

    let mut efficient = Program::new(&backend, "default_f32");
    for (at, (shape, p)) in [([2, 3, 37, 51], 0.1), ([1, 1, 3, 5], 0.5)]
        .into_iter()
        .enumerate()
    {
        let kept = filled(&backend, shape.iter().product(), 1, |out| {
            efficient.rng.fused().efficient_mask(out, p)
        });
        efficient.assert_result(at, &format!("bool {shape:?}"), &kept);
    }
}

fn masks_are_the_formulas_at_every_edge(backend: Device) {
    fn each(dropout: impl AttentionDropout, queries: u32, keys: u32) -> Vec<u8> {
        let weight = |at: u32| Weight {
            head: (at / keys / queries).into(),
            query: at / keys % queries,
            key: at % keys,
        };
        let weights = (0..3 * queries * keys).map(weight);
        weights.map(|it| dropout.keeps(it).into()).collect()
    }

    // The counter carries into its second word.
    let (seed, offset, p) = (u64::MAX - 6, (1 << 34) - 8, 0.4);
    for (queries, keys) in [
        (1, 1),
        (7, 9),
        (8, 64),
        (9, 65),
        (16, 16),
        (17, 127),
        (33, 15),
    ] {
        let expected = [
            each(Flash::new(seed, offset, p as f32), queries, keys),
            each(Cudnn::new(seed, offset, p as f32, queries), queries, keys),
            each(
                Efficient::new(seed, offset, p as f32, queries, keys),
                queries,
                keys,
            ),
        ];
        let [queries, keys] = [queries, keys].map(|it| it as usize);
        for (kernel, expected) in expected.iter().enumerate() {
            let mut rng = Generator::new(backend.clone(), seed, Card::T4);
            rng.set_offset(offset).unwrap();
            let found = filled(&backend, expected.len(), 3, |out| match kernel {
                0 => rng.fused().flash_mask(out, p, queries, keys),
                1 => rng.fused().cudnn_mask(out, p, queries, keys),
                _ => rng.fused().efficient_mask(out, p),
            });
            assert_eq!(&found, expected, "kernel {kernel}, {queries} by {keys}");
        }
    }
}

fn compiled_numbers_match_their_recordings(backend: Device) {
    let mut rand = Program::new(&backend, "compiled_rand");
    let seed = rand.seeds(4)[0];
    let values = filled(&backend, 7007, 1, |out| {
        rand.rng.fused().compiled_rand(out, seed)
    });
    rand.assert_result(0, "float32 [7, 1001]", &values);

    let mut randn = Program::new(&backend, "compiled_randn");
    randn.rng.set_offset(4).unwrap();
    let seed = randn.seeds(3)[0];
    let values = filled(&backend, 300_007, 0, |out| {
        randn.rng.fused().compiled_randn(out, seed)
    });
    randn.assert_result(0, "float32 [300007]", &values);
    randn.assert_has_ended();

    let mut randint = Program::new(&backend, "compiled_randint");
    let (seed, low, high) = (randint.seeds(3)[2], -(1 << 62), (1 << 62) + 5);
    let values = filled(&backend, 777, 0, |out| {
        randint.rng.fused().compiled_randint(out, seed, low, high)
    });
    randint.assert_result(2, "int64 [3, 259]", &values);
}

fn an_rnn_matches_its_recording(backend: Device) {
    let mut program = Program::new(&backend, "lstm_calls_share_a_state");
    program.rng.set_offset(4).unwrap();
    let mut fused = program.rng.fused();
    let mut states = backend.zeros(fused::rnn_states_len(Card::H200)).unwrap();
    fused.rnn_states(&mut states).unwrap();
    // The first has more elements than there are states.
    let [large, small] = [(23 * 50 * 128, 0.2), (7 * 3 * 19, 0.6)]
        .map(|(len, p)| filled(&backend, len, 0, |out| fused.rnn_mask(out, &mut states, p)));
    let rows: Vec<_> = large.chunks(128).collect();
    let batch_first = (0..50 * 23).flat_map(|row| rows[row % 23 * 50 + row / 23]);
    program.assert_result(
        0,
        "bool [50, 23, 128]",
        &Vec::from_iter(batch_first.copied()),
    );
    program.assert_result(1, "bool [7, 3, 19]", &small);
}

fn bad_arguments_are_refused(backend: Device) {
    let mut rng = Generator::new(backend.clone(), 0, Card::T4);
    let (mut mask, mut integers) = (backend.zeros(12).unwrap(), backend.zeros(12).unwrap());
    let mut fused = rng.fused();
    for (result, cause) in [
        (fused.flash_mask(&mut mask, 0.0, 3, 4), "p must"),
        (fused.cudnn_mask(&mut mask, f64::NAN, 3, 4), "p must"),
        (fused.efficient_mask(&mut mask, 1.0), "p must"),
        (fused.flash_mask(&mut mask, 0.5, 0, 4), "queries"),
        (fused.cudnn_mask(&mut mask, 0.5, 3, usize::MAX), "weights"),
        (fused.flash_mask(&mut mask, 0.5, 5, 1), "length"),
        (fused.rnn_states(&mut integers), "states"),
        (fused.rnn_mask(&mut mask, &mut integers, 0.5), "states"),
        (fused.compiled_randint(&mut integers, 0, 3, 3), "high"),
    ] {
        let error: Error = result.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(rng.offset().unwrap(), 0);
}
