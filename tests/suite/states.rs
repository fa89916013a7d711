//! The saved form of every family's states.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use twinrand::curand::{self, Generator, Kind};
use twinrand::{Card, Cpu, cutlass4, dgl, fog, megengine, paddle, rocrand, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [
            every_state_survives_javascript_and_a_binary_format,
            a_state_loads_only_as_its_own_family,
            an_unknown_field_is_refused_by_name,
            format_1_opens_from_a_binary_format,
            a_state_stays_small_after_mixed_calls,
            a_damaged_table_is_refused,
        ]
    );
}

/// No double holds it.
const LARGE: u64 = u64::MAX - 11;

fn to_binary(state: &impl Serialize) -> Vec<u8> {
    let mut room = vec![0; 1 << 18];
    postcard::to_slice(state, &mut room).unwrap().to_vec()
}

/// The state, which must take all of the bytes.
fn from_binary<S: DeserializeOwned>(bytes: &[u8]) -> postcard::Result<S> {
    let (state, rest) = postcard::take_from_bytes(bytes)?;
    assert!(rest.is_empty());
    Ok(state)
}

/// A state in both forms, and a reader of its type, which says whether it found the same state.
struct Sample {
    family: &'static str,
    text: Value,
    binary: Vec<u8>,
    read_text: Reader<str>,
    read_binary: Reader<[u8]>,
}

type Reader<Form> = Box<dyn Fn(&Form) -> anyhow::Result<bool>>;

fn sample<S>(family: &'static str, state: S) -> Sample
where
    S: Clone + PartialEq + Serialize + DeserializeOwned + 'static,
{
    let copy = state.clone();
    Sample {
        family,
        text: serde_json::to_value(&state).unwrap(),
        binary: to_binary(&state),
        read_text: Box::new(move |text| Ok(serde_json::from_str::<S>(text)? == state)),
        read_binary: Box::new(move |bytes| Ok(from_binary::<S>(bytes)? == copy)),
    }
}

fn after_mixed_calls(mut rng: Generator, pairs: usize) -> curand::State {
    for _ in 0..pairs {
        rng.uniform(&mut [0f32; 4]).unwrap();
        rng.normal(&mut [0f64; 4], 0.0, 1.0).unwrap();
    }
    rng.state().unwrap()
}

/// A state of the release with every `u64` made large, where no call could do that in time.
fn enlarged<S: DeserializeOwned>(file: &str, pointer: &str) -> S {
    let text = std::fs::read_to_string(format!("states/{file}.json")).unwrap();
    let saved: Value = serde_json::from_str(&text).unwrap();
    let mut state = saved.pointer(pointer).unwrap().clone();
    for path in paths(&state) {
        let is_wide = |name| {
            let wide = "seed offset offsets position spare calls batch taken state";
            wide.split(' ').any(|wide| wide == name)
        };
        let value = state.pointer_mut(&path).unwrap();
        if (value.is_number() || value.is_null()) && path.split('/').any(is_wide) {
            *value = LARGE.into();
        }
    }
    serde_json::from_value(state).unwrap()
}

fn samples() -> Vec<Sample> {
    let cpu = Cpu::new();
    let mut scattered = Generator::new(cpu, Kind::Xorwow).unwrap();
    scattered.set_offset(LARGE).unwrap();
    scattered.poisson(&mut [0; 99], 9000.0).unwrap();
    let pcg32 = dgl::Generator::new(cpu, dgl::Engine::Pcg32, 42);
    let torch = torch::Generator::new(cpu, LARGE, Card::T4).with_release(torch::Release::V2_10);
    let mut twister = torch::MtGenerator::new(cpu, LARGE, torch::Platform::Linux);
    twister.randn(&mut [0f64; 3]).unwrap();
    let mut all = vec![
        sample("curand", after_mixed_calls(scattered, 300)),
        sample("torch", torch.state().unwrap()),
        sample("torch", enlarged::<torch::State>("torch", "")),
        sample("torch-cpu", twister.state()),
        sample("paddle", enlarged::<paddle::State>("paddle", "")),
        sample("dgl", pcg32.state()),
        sample("dgl-parallel", enlarged::<dgl::ParallelState>("dgl", "/1")),
        sample("fog", enlarged::<fog::State>("fog", "")),
    ];
    let on_amd = paddle::Generator::new(cpu, LARGE, Card::MI300X);
    all.push(sample(
        "paddle",
        on_amd.with_release(paddle::Release::V3_3).state(),
    ));
    for kind in [rocrand::Kind::Philox, rocrand::Kind::Xorwow] {
        let mut rng = rocrand::Generator::new(cpu, kind, LARGE);
        rng.set_offset(LARGE);
        rng.uniform(&mut [0f64; 3]).unwrap();
        all.push(sample("rocrand", rng.state()));
    }
    for source in [cutlass4::Source::Host, cutlass4::Source::Device(Card::T4)] {
        all.push(sample(
            "cutlass4",
            cutlass4::Generator::new(cpu, LARGE, source).state(),
        ));
    }
    for file in ["philox", "xorwow", "mrg32k3a", "mtgp32", "mt19937", "sobol"] {
        all.push(sample("curand", enlarged::<curand::State>(file, "")));
    }
    for operator in 0..7 {
        let state = enlarged::<megengine::State>("megengine", &format!("/{operator}"));
        all.push(sample("megengine", state));
    }
    all
}

/// The JSON pointer of `value` and of everything in it.
fn paths(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(k, v)| (k.clone(), v)).collect(),
        Value::Array(items) => (0..).map(|k: u32| k.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let mut all = vec![String::new()];
    for (name, child) in children {
        all.extend(paths(child).iter().map(|path| format!("/{name}{path}")));
    }
    all
}

fn every_state_survives_javascript_and_a_binary_format() {
    for mut sample in samples() {
        // `JSON.parse` makes each number a double.
        for path in paths(&sample.text) {
            let value = sample.text.pointer_mut(&path).unwrap();
            if let Some(number) = value.as_u64() {
                *value = (number as f64 as u64).into();
            }
        }
        let text = sample.text.to_string();
        assert!((sample.read_text)(&text).unwrap(), "{text}");
        assert!((sample.read_binary)(&sample.binary).unwrap(), "{text}");
    }
}

fn a_state_loads_only_as_its_own_family() {
    let all = samples();
    for saved in &all {
        // With the format first, where a state is written with it.
        let mut fields = saved.text.as_object().unwrap().clone();
        let format = fields.remove("format").unwrap();
        let text = format!(
            "{{\"format\":{format},{}",
            &Value::from(fields).to_string()[1..]
        );
        for reader in all.iter().filter(|other| other.family != saved.family) {
            let error = (reader.read_text)(&text).unwrap_err().to_string();
            let names = |family| error.contains(&format!("format {family}/"));
            assert!(names(saved.family) && names(reader.family), "{error}");
            assert!((reader.read_binary)(&saved.binary).is_err());
        }
    }
}

fn an_unknown_field_is_refused_by_name() {
    for sample in samples() {
        for path in paths(&sample.text) {
            let mut edited = sample.text.clone();
            let Value::Object(fields) = edited.pointer_mut(&path).unwrap() else {
                continue;
            };
            // This name sorts first, so that it is also the first that an enum sees.
            fields.insert("Ofset".into(), 1.into());
            let error = (sample.read_text)(&edited.to_string()).unwrap_err();
            let is_enum = path.ends_with("/generator") || path.ends_with("/operator");
            assert!(
                is_enum || error.to_string().contains("Ofset"),
                "{path}: {error}"
            );
        }
    }
}

/// A format with no field names stores a struct as a tuple, and a variant as its index.
fn format_1_opens_from_a_binary_format() {
    fn is<S: DeserializeOwned + PartialEq + Debug>(text: &str, fields: impl Serialize) {
        // What follows a state must be left alone.
        let (state, after): (S, u8) = from_binary(&to_binary(&(fields, 77u8))).unwrap();
        assert_eq!((state, after), (serde_json::from_str(text).unwrap(), 77));
    }
    let (format, card, none) = (1u32, (40u32, 1024u32), None::<u64>);
    is::<torch::State>(
        include_str!("../states/torch.json"),
        (format, 42u64, 4u64, card),
    );
    is::<paddle::State>(
        include_str!("../states/paddle.json"),
        (format, 42u64, 7u64, card),
    );
    let queue = vec![(46_785u32, 0u64, none), (1250, 1, none), (17_501, 2, none)];
    let philox = (
        (2026u64, 18_751u64, 0u32),
        0u32,
        (65_536u32, 18_751u32, queue),
    );
    is::<curand::State>(
        include_str!("../states/philox.json"),
        (format, 0u32, philox),
    );
    let mt19937 = ((7u64, 0u32), 100u64, none);
    is::<curand::State>(
        include_str!("../states/mt19937.json"),
        (format, 4u32, mt19937),
    );
    let offsets = [19_998u64, 6666, 0];
    let fog = (
        format, 12_345u64, 3u32, 20_000u64, 1u32, false, offsets, 2u64,
    );
    is::<fog::State>(include_str!("../states/fog.json"), fog);
}

fn a_state_stays_small_after_mixed_calls() {
    for make in [Generator::philox, Generator::xorwow, Generator::mrg32k3a] {
        let saved = sample("curand", after_mixed_calls(make(Cpu::new(), 1), 50_000));
        let text = saved.text.to_string();
        assert!(
            text.len().max(saved.binary.len()) < 48_000,
            "{}",
            text.len()
        );
        assert!((saved.read_text)(&text).unwrap());
    }
}

fn a_damaged_table_is_refused() {
    let saved = sample(
        "curand",
        after_mixed_calls(Generator::philox(Cpu::new(), 1), 200),
    );
    let digits = "table/positions/digits";
    let path = |field: &str| format!("/generator/philox/positions/{field}");
    let sound = saved.text.pointer(&path(digits)).unwrap().as_str().unwrap();
    for (field, damaged) in [
        (digits, Value::from(&sound[1..])),
        (digits, format!("{sound}A").into()),
        (digits, sound.replacen('A', "*", 1).into()),
        ("table/positions/bits", 65.into()),
        ("table/positions/least", u64::MAX.into()),
        ("cursor", 65_536.into()),
        ("lanes", u32::MAX.into()),
    ] {
        let mut edited = saved.text.clone();
        *edited.pointer_mut(&path(field)).unwrap() = damaged;
        let error = (saved.read_text)(&edited.to_string()).unwrap_err();
        assert!(error.to_string().contains("damaged"), "{field}: {error}");
    }
}
