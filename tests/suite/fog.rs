//! What the recordings of the buffered sampler leave out.

use proptest::prelude::*;
use twinrand::fog::{Sampler, Source};
use twinrand::{Cpu, Device, Error};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [a_saved_state_goes_on, bad_arguments_are_refused]
    );
    register!(suite.once, Nothing, [it_resumes_after_any_calls]);
    register!(suite.once, Libcurand, [the_info_string_is_the_samples]);
}

fn take(sampler: &mut Sampler, len: usize) -> Vec<f32> {
    sampler.take(len).collect()
}

fn a_saved_state_goes_on(backend: Device) {
    let mut sampler = Sampler::new(backend.clone(), 12_345, 3, 20_000).unwrap();
    take(&mut sampler, 5);
    sampler.select(Source::Sobol).unwrap();
    take(&mut sampler, 20_000);
    let saved = include_str!("../states/fog.json");
    let resume =
        |text: &str| Sampler::resume(backend.clone(), &serde_json::from_str(text).unwrap());
    let mut resumed = resume(saved).unwrap();
    assert_eq!(resumed.state(), sampler.state());
    assert_same_bits(
        &take(&mut resumed, 30_000),
        &take(&mut sampler, 30_000),
        "resumed",
    );
    assert!(matches!(
        resume(&saved.replace("\"taken\": 2", "\"taken\": 19998")),
        Err(Error::DamagedState(_))
    ));
}

fn bad_arguments_are_refused(backend: Device) {
    let new = |seed, dimensions, batch| Sampler::new(backend.clone(), seed, dimensions, batch);
    for (seed, dimensions, batch) in [
        (0, 1, 20_000),
        (1, 0, 20_000),
        (1, 20_001, 30_000),
        (1, u32::MAX, 20_000),
        (1, 1, 19_999),
        (1, 1, 0),
    ] {
        assert!(matches!(
            new(seed, dimensions, batch),
            Err(Error::Parameter { .. })
        ));
    }
    assert!(matches!(new(1, 1, usize::MAX), Err(Error::TooLarge { .. })));
}

fn it_resumes_after_any_calls() {
    let len = prop_oneof![0..3usize, 19_995..20_005usize];
    check(
        12,
        (1..8u32, prop::collection::vec((0..6, len), 5)),
        |(dimensions, calls)| {
            let mut sampler = Sampler::new(Cpu::new(), u64::MAX, dimensions, 20_000).unwrap();
            for (call, len) in calls {
                match call {
                    0 => sampler.select(Source::Xorwow).unwrap(),
                    1 => sampler.select(Source::Sobol).unwrap(),
                    2 => sampler.reset_seed(),
                    3 => sampler.reset_dimensions(),
                    4 => sampler.increment_dimensions(),
                    _ => {}
                }
                let mut resumed = Sampler::resume(Cpu::new(), &sampler.state()).unwrap();
                let values = take(&mut sampler, len);
                assert_eq!(values.len(), len);
                assert_same_bits(&take(&mut resumed, len), &values, call);
            }
        },
    );
}

fn the_info_string_is_the_samples() {
    let mut sampler = Sampler::new(Cpu::new(), 12_345, 20_000, 20_000).unwrap();
    assert_eq!(sampler.to_string(), "XORWOW (seed=12345)");
    sampler.select(Source::Sobol).unwrap();
    assert_eq!(sampler.to_string(), "Sobol (dimensions=20000)");
    sampler.increment_dimensions();
    sampler.select(Source::ScrambledSobol).unwrap();
    assert_eq!(sampler.to_string(), "Scrambled Sobol (dimensions=1)");
}
