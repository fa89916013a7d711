//! Hostile arguments for cuRAND's two APIs, the math and the cards, and hostile saved states. Each
//! framework's operators have theirs in their own module.

use proptest::prelude::*;
use proptest::sample::select;
use serde::de::DeserializeOwned;
use serde_json::Value;
use twinrand::curand::{Generator, Kind, Ordering};
use twinrand::device::{Sobol, State};
use twinrand::engine::Engine;
use twinrand::math::{self, sfu};
use twinrand::{Backend, Card, Cpu, Device, Element, Error, Isa, Result, View, Window, bf16};
use twinrand::{dgl, fog, megengine, paddle, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::{check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(suite, Nothing, [host_calls_give_the_cpus_bytes_or_an_error]);
    register!(
        suite.once,
        Nothing,
        [
            device_functions_take_any_arguments,
            math_takes_any_bits,
            a_card_is_within_its_limits_or_an_error,
            an_edited_state_goes_on_or_is_refused,
        ]
    );
}

fn integer() -> impl Strategy<Value = u64> {
    prop_oneof![0..3u64, Just(u32::MAX.into()), u64::MAX - 4.., any::<u64>()]
}

fn real() -> impl Strategy<Value = f64> {
    let edges = &[
        0.0,
        -0.0,
        5e-324,
        f32::MAX as f64,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ][..];
    prop_oneof![select(edges), prop::num::f64::ANY, -2.0..9.0]
}

/// One call of the host API. `op` chooses which, and it takes the arguments that it needs.
#[derive(Clone, Copy, Debug)]
struct Call {
    op: u8,
    integer: u64,
    reals: [f64; 2],
    ordering: Ordering,
    len: usize,
}

impl Call {
    /// The call's bytes or its refusal, which must leave all as it was.
    fn run(self, backend: &impl Backend, rng: &mut Generator) -> Result<Vec<u8>> {
        let (before, [a, b]) = (rng.state().unwrap(), self.reals);
        // A Twister needs seconds to reach a far window, which has a slow test of its own.
        let is_twister = matches!(rng.kind(), Kind::Mtgp32 | Kind::Mt19937);
        let start = if is_twister {
            self.integer % 50
        } else {
            self.integer >> 16
        };
        let nothing = |()| Vec::new();
        let result = match self.op {
            0 => rng.seed(self.integer).map(nothing),
            1 => rng.set_seed_without_rewind(self.integer).map(nothing),
            2 => rng.set_offset(self.integer).map(nothing),
            3 => rng.set_ordering(self.ordering).map(nothing),
            4 => rng.set_dimensions(self.integer as u32).map(nothing),
            5 => rng.generate_seeds().map(nothing),
            6 => self.fill::<u32>(backend, start, |out| rng.bits(out)),
            7 => self.fill::<u64>(backend, start, |out| rng.bits(out)),
            8 => self.fill::<bf16>(backend, start, |out| rng.uniform(out)),
            9 => self.fill::<f32>(backend, start, |out| rng.normal(out, a as f32, b as f32)),
            10 => self.fill::<f64>(backend, start, |out| rng.log_normal(out, a, b)),
            _ => self.fill(backend, start, |out| rng.poisson(out, a)),
        };
        assert!(result.is_ok() || rng.state().unwrap() == before);
        result
    }

    fn fill<T: Element>(
        self,
        backend: &impl Backend,
        start: u64,
        fill: impl FnOnce(&mut View<T>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut result = Ok(());
        let values = filled(backend, self.len, 1, |out| {
            let window = Window::new(out, start, start + self.len as u64);
            result = window.and_then(|mut window| fill(&mut window));
            Ok(())
        });
        let bytes: &[u8] = bytemuck::cast_slice(&values);
        assert!(result.is_ok() || bytes.iter().all(|&byte| byte == 0xA5));
        result.map(|()| bytes.to_vec())
    }
}

fn host_calls_give_the_cpus_bytes_or_an_error(backend: Device) {
    let call = (
        0..12u8,
        integer(),
        [real(), real()],
        select(Ordering::ALL),
        0..7usize,
    )
        .prop_map(|(op, integer, reals, ordering, len)| Call {
            op,
            integer,
            reals,
            ordering,
            len,
        });
    let cpu = Cpu::with_isa(Isa::Scalar).unwrap();
    for &kind in Kind::ALL {
        // These differ from the seeded ones only in their tables, which need libcurand.
        if matches!(kind, Kind::ScrambledSobol32 | Kind::ScrambledSobol64) {
            continue;
        }
        // Setting up its 81,920 lanes is slow.
        let sequences = if kind == Kind::Mrg32k3a { 1 } else { 6 };
        check(sequences, prop::collection::vec(&call, 16), |calls| {
            let mut rng = Generator::new(backend.clone(), kind).unwrap();
            let mut twin = Generator::new(cpu, kind).unwrap();
            for call in calls {
                assert_eq!(
                    call.run(&backend, &mut rng),
                    call.run(&cpu, &mut twin),
                    "{kind}"
                );
            }
        });
    }
}

fn device_functions_take_any_arguments() {
    fn draws<E: Engine>(mut state: State<E>, distance: u64, [mean, std]: [f64; 2]) {
        state.skip(distance);
        state.skip_sequences(distance);
        let uniform = state.uniform_double();
        assert!(uniform > 0.0 && uniform <= 1.0 && state.normal().is_finite());
        let single = state.log_normal(mean as f32, std as f32);
        assert!(single.is_nan() || single >= 0.0);
        let double = state.log_normal_double(mean, std);
        assert!(double.is_nan() || double >= 0.0);
    }
    let inputs = ([integer(), integer(), integer()], [real(), real()]);
    check(200, inputs, |([seed, offset, distance], reals)| {
        draws(State::philox(seed, distance, offset), distance, reals);
        draws(State::xorwow(seed, distance, offset), distance, reals);
        match State::mrg32k3a(seed, distance, offset) {
            Ok(state) => draws(state, distance, reals),
            Err(_) => assert!(distance >= 1 << 51),
        }

        let directions = std::array::from_fn(|k| 1 << (63 - k));
        let mut points = Sobol::<u64>::scrambled(directions, seed, offset);
        points.skip(distance);
        let mut direct = Sobol::<u64>::scrambled(directions, seed, offset.wrapping_add(distance));
        assert_eq!(points.poisson(reals[0]), direct.poisson(reals[0]));
        assert!(points.normal().is_finite() && points.normal_double().is_finite());
    });
}

/// Outside its domain a function's value is unspecified, but it has one.
fn math_takes_any_bits() {
    let bits = prop_oneof![real(), any::<u64>().prop_map(f64::from_bits)];
    check(5000, [&bits, &bits], |[x, y]| {
        let (a, b) = (x as f32, f32::from_bits(y.to_bits() as u32));
        let single = [
            math::logf,
            math::expf,
            math::fast_logf,
            math::fast_expf,
            math::fast_tanf,
            sfu::sin,
            sfu::cos,
            sfu::lg2,
            sfu::ex2,
            sfu::rcp_ftz,
            sfu::rsqrt_ftz,
        ];
        for value in [a, b] {
            assert!(single.iter().all(|f| f(value).is_nan() || !value.is_nan()));
        }
        let double = [
            math::log,
            math::exp,
            math::log1p,
            sfu::rcp_f64,
            sfu::rsqrt_f64,
        ];
        let quiet = x + 0.0;
        assert!(double.iter().all(|f| f(quiet).is_nan() || !x.is_nan()));
        assert!(math::powf(a.abs(), b).is_nan() || math::powf(a.abs(), b) >= 0.0);
        assert!(math::pow(x.abs(), y).is_nan() || math::pow(x.abs(), y) >= 0.0);
        std::hint::black_box((
            math::erfcinvf(b),
            math::erfcinv(x),
            math::tan(x),
            math::sincospi(x),
            sfu::div(a, b),
        ));
    });
}

fn a_card_is_within_its_limits_or_an_error() {
    let number = || prop_oneof![integer(), 250..260u64, 16_380..16_390u64, 65_530..65_540u64];
    check(500, (number(), number()), |(sms, threads)| {
        let exists = (1..=65_536).contains(&sms) && (256..=16_384).contains(&threads);
        let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        match Card::new(narrow(sms), narrow(threads)) {
            Ok(card) => {
                let mut rng = torch::Generator::new(Cpu::new(), 0, card);
                assert!(exists && rng.rand(&mut [0f32; 9]).is_ok());
            }
            Err(error) => assert!(!exists && matches!(error, Error::Parameter { .. })),
        }
    });
}

/// Every copy of `value` that has one number or null replaced by an extreme.
fn edits(value: &Value, name: &str) -> Vec<Value> {
    let with_each = |pointer: String, name: &str, child: &Value| {
        let replace = |edit| {
            let mut copy = value.clone();
            *copy.pointer_mut(&pointer).unwrap() = edit;
            copy
        };
        edits(child, name)
            .into_iter()
            .map(replace)
            .collect::<Vec<_>>()
    };
    match value {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, child)| with_each(format!("/{name}"), name, child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, child)| with_each(format!("/{index}"), name, child))
            .collect(),
        Value::Number(_) | Value::Null => {
            // These two are sound at 2^32 - 1, and then cost seconds or gigabytes.
            let wide = if matches!(name, "batch" | "position") {
                3
            } else {
                u32::MAX.into()
            };
            [0, wide, u64::MAX - 3, u64::MAX].map(Value::from).into()
        }
        _ => Vec::new(),
    }
}

fn an_edited_state_goes_on_or_is_refused() {
    fn each_edit<S: DeserializeOwned>(file: &str, pointer: &str, go_on: impl Fn(&S) -> Result<()>) {
        let text = std::fs::read_to_string(format!("states/{file}.json")).unwrap();
        let saved: Value = serde_json::from_str(&text).unwrap();
        let goes_on = |edit| serde_json::from_value(edit).is_ok_and(|state| go_on(&state).is_ok());
        let verdicts: Vec<_> = edits(saved.pointer(pointer).unwrap(), "")
            .into_iter()
            .map(goes_on)
            .collect();
        assert!(
            verdicts.contains(&true) && verdicts.contains(&false),
            "{file}"
        );
    }
    let (cpu, without) = (Cpu::new(), dgl::Replacement::Without);
    for file in ["philox", "xorwow", "mrg32k3a", "mtgp32", "mt19937", "sobol"] {
        each_edit(file, "", |state| {
            let mut rng = Generator::resume(cpu, state)?;
            rng.normal(&mut [0f64; 5], 0.0, 1.0)?;
            rng.poisson(&mut [0; 5], 9000.0)
        });
    }
    each_edit("torch", "", |state| {
        torch::Generator::resume(cpu, state)?.randperm(&mut [0i64; 9])
    });
    each_edit("paddle", "", |state| {
        paddle::Generator::resume(cpu, state)?.normal(&mut [0f64; 9], 0.0, 1.0)
    });
    each_edit("megengine", "/1", |state| {
        megengine::Gaussian::resume(cpu, state)?.fill(&mut [0.0; 9], 0.0, 1.0)
    });
    each_edit("megengine", "/5", |state| {
        megengine::Permutation::resume(cpu, state)?.fill(&mut [0i32; 9])
    });
    for engine in ["/0/0", "/0/1"] {
        each_edit("dgl", engine, |state| {
            dgl::Generator::resume(cpu, state)?.choice(&mut [0i64; 9], 1 << 40, without)
        });
    }
    each_edit("dgl", "/1", |state| {
        dgl::ParallelGenerator::resume(cpu, state)?.choice(&mut [0i64; 9], 9, without)
    });
    each_edit("fog", "", |state| {
        let mut sampler = fog::Sampler::resume(cpu, state)?;
        sampler.uniform()?;
        sampler.select(fog::Source::Xorwow)?;
        sampler.uniform().map(drop)
    });
}
