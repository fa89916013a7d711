//! What users of the host API rely on besides the bytes: errors, rewinding, saved states, threads.

use twinrand::curand::{self, Generator, Kind, Ordering, State};
use twinrand::{Backend, Cpu, Cuda, Device, Error, Isa, View, Window, device};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            seeding_again_rewinds,
            every_element_is_written,
            odd_normals_are_the_front_of_the_padded_call,
            a_refused_call_writes_nothing_and_keeps_the_stream,
            running_out_of_memory_is_an_error_that_passes,
            threads_give_their_solo_results,
            saved_files_resume,
            a_state_moves_between_back_ends,
            bulk_states_around_batch_boundaries,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [
            damaged_states_are_refused,
            views_and_windows_check_their_ranges,
            a_missing_back_end_is_an_error,
            a_uniform_can_be_one,
        ]
    );
}

fn generators(backend: &impl Backend, seed: u64) -> [Generator; 3] {
    [Generator::philox, Generator::xorwow, Generator::mrg32k3a]
        .map(|new| new(backend.clone(), seed))
}

fn normals(backend: &impl Backend, rng: &mut Generator, n: usize) -> Vec<f32> {
    filled(backend, n, 1, |out| rng.normal(out, 0.0, 1.0))
}

fn seeding_again_rewinds(backend: Device) {
    for mut rng in generators(&backend, 42) {
        let first = normals(&backend, &mut rng, 5);
        rng.set_seed_without_rewind(42).unwrap();
        assert_ne!(normals(&backend, &mut rng, 5), first);
        rng.seed(42).unwrap();
        assert_same_bits(&normals(&backend, &mut rng, 5), &first, rng.kind());
    }
}

fn every_element_is_written(backend: Device) {
    for mut rng in generators(&backend, 7) {
        let mut previous = vec![0.0];
        for n in 1..=1025 {
            let mut out = backend.upload(&vec![f32::NAN; n]).unwrap();
            rng.normal(&mut out, 0.0, 1.0).unwrap();
            let values = backend.download(&out).unwrap();
            assert!(
                values.iter().all(|x| x.is_finite()) && values[0] != previous[0],
                "{} {n}",
                rng.kind()
            );
            previous = values;
        }
    }
}

fn odd_normals_are_the_front_of_the_padded_call(backend: Device) {
    let pairs = generators(&backend, 299_792_458)
        .into_iter()
        .zip(generators(&Cpu::new(), 299_792_458));
    for (mut odd, mut even) in pairs.skip(1) {
        for n in [0usize, 1, 15, 12] {
            let padded = normals(&Cpu::new(), &mut even, n.next_multiple_of(2));
            assert_same_bits(
                &normals(&backend, &mut odd, n),
                &padded[..n],
                (odd.kind(), n),
            );
        }
    }
}

fn a_refused_call_writes_nothing_and_keeps_the_stream(backend: Device) {
    for mut rng in generators(&backend, 3) {
        normals(&backend, &mut rng, 7);
        let (before, generator) = (rng.state().unwrap(), rng.kind());
        let (mut floats, mut wide) = (
            backend.zeros::<f32>(8).unwrap(),
            backend.zeros::<u64>(8).unwrap(),
        );
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            assert!(matches!(
                rng.normal(&mut floats, bad, 1.0),
                Err(Error::Parameter {
                    name: "the mean",
                    ..
                })
            ));
            assert!(matches!(
                rng.log_normal(&mut floats, 0.0, bad),
                Err(Error::Parameter { .. })
            ));
        }
        assert!(matches!(
            rng.bits(&mut wide),
            Err(Error::ElementType { .. })
        ));
        assert_eq!(
            rng.set_ordering(Ordering::Dynamic),
            Err(Error::DynamicOrdering)
        );
        if generator != Kind::Xorwow {
            let ordering = Ordering::Seeded;
            let refusal = rng.set_ordering(ordering).unwrap_err().to_string();
            assert!(
                refusal.ends_with(&format!("{ordering}, which {generator} lacks")),
                "{refusal}"
            );
        }
        assert_eq!(backend.download(&floats).unwrap(), [0.0; 8]);
        assert_eq!(backend.download(&wide).unwrap(), [0; 8]);
        assert_eq!(rng.state().unwrap(), before);
    }
}

fn running_out_of_memory_is_an_error_that_passes(backend: Device) {
    let [mut rng, mut twin] = [(); 2].map(|()| Generator::xorwow(backend.clone(), 5));
    assert_eq!(
        backend.zeros::<u8>(1 << 60).unwrap_err(),
        Error::OutOfMemory { bytes: 1 << 60 }
    );
    assert!(matches!(
        backend.zeros::<f64>(usize::MAX),
        Err(Error::TooLarge { .. })
    ));
    assert_same_bits(
        &normals(&backend, &mut rng, 10),
        &normals(&backend, &mut twin, 10),
        "afterwards",
    );
}

fn threads_give_their_solo_results(backend: Device) {
    fn run(backend: &impl Backend, seed: u64) -> Vec<f32> {
        let mut rngs = generators(backend, seed);
        (0..20)
            .flat_map(|call| normals(backend, &mut rngs[call % 2], 1000 + call))
            .collect()
    }
    std::thread::scope(|scope| {
        for seed in [42, 42, 42, 1, 2, 3, 4, 5] {
            let backend = &backend;
            scope.spawn(move || {
                assert_same_bits(&run(backend, seed), &run(&Cpu::new(), seed), seed)
            });
        }
    });
}

/// The calls that the states in `states/` were saved after.
fn first_half(backend: &impl Backend, rng: &mut Generator) {
    normals(backend, rng, 5001);
    filled::<f64>(backend, 70_003, 0, |out| rng.uniform(out));
}

fn saved_files_resume(backend: Device) {
    for mut whole in generators(&Cpu::new(), 2026) {
        first_half(&Cpu::new(), &mut whole);
        let text = std::fs::read_to_string(format!("states/{}.json", whole.kind())).unwrap();
        let mut resumed =
            Generator::resume(backend.clone(), &serde_json::from_str(&text).unwrap()).unwrap();
        assert_same_bits(
            &normals(&backend, &mut resumed, 300_000),
            &normals(&Cpu::new(), &mut whole, 300_000),
            whole.kind(),
        );
    }
}

fn a_state_moves_between_back_ends(backend: Device) {
    for mut rng in generators(&backend, 9) {
        first_half(&backend, &mut rng);
        let mut twin = Generator::resume(Cpu::new(), &rng.state().unwrap()).unwrap();
        assert_same_bits(
            &normals(&Cpu::new(), &mut twin, 9001),
            &normals(&backend, &mut rng, 9001),
            rng.kind(),
        );
    }
}

fn bulk_states_around_batch_boundaries(backend: Device) {
    for (n, first, offset) in [
        (0, 0, 0),
        (7, 0, 0),
        (8, 5, 1),
        (9, u64::MAX - 8, u64::MAX),
        (4099, 1 << 40, 12_345),
    ] {
        let mut states = backend.zeros(n).unwrap();
        curand::xorwow_states(&backend, &mut states, 42, first, offset).unwrap();
        for (i, mut state) in backend.download(&states).unwrap().into_iter().enumerate() {
            let mut alone = device::State::xorwow(42, first + i as u64, offset);
            assert_eq!(state.engine_mut(), alone.engine_mut(), "state {i} of {n}");
            assert_eq!(state.normal().to_bits(), alone.normal().to_bits());
        }
    }
    let past_the_end =
        curand::xorwow_states(&backend, &mut backend.zeros(2).unwrap(), 42, u64::MAX, 0);
    assert!(matches!(past_the_end, Err(Error::TooLarge { .. })));
}

fn damaged_states_are_refused() {
    let text = serde_json::to_string(&Generator::philox(Cpu::new(), 1).state().unwrap()).unwrap();
    let edited = |from: &str, to: &str| {
        assert!(text.contains(from));
        serde_json::from_str::<State>(&text.replacen(from, to, 1))
    };
    assert!(
        edited("curand/2", "curand/3")
            .unwrap_err()
            .to_string()
            .contains("has format curand/3")
    );
    for (from, to) in [
        ("\"phase\":0", "\"phase\":4"),
        ("default", "dynamic"),
        ("default", "seeded"),
        ("null", "2"),
        ("\"cursor\":0", "\"cursor\":65536"),
        ("[{\"lanes\":65536", "[{\"lanes\":9"),
    ] {
        let resumed = Generator::resume(Cpu::new(), &edited(from, to).unwrap());
        assert!(matches!(resumed, Err(Error::DamagedState(_))), "{to}");
    }
}

fn views_and_windows_check_their_ranges() {
    let mut values = [0u32; 4];
    assert_eq!(View::<_>::new(&mut values).slice(1..=3).unwrap().len(), 3);
    assert!(View::<_>::new(&mut values).slice(..5).is_err());
    assert!(View::<_>::new(&mut values).slice(..=usize::MAX).is_err());
    assert!(View::<_>::new(&mut values).slice(5..).is_err());
    for (start, total) in [(1, 4), (u64::MAX, 8), (0, u64::MAX)] {
        assert!(matches!(
            Window::new(&mut values, start, total),
            Err(Error::TooLarge { .. })
        ));
    }
}

fn a_missing_back_end_is_an_error() {
    let error = Cuda::new(u32::MAX).unwrap_err();
    assert!(
        matches!(error, Error::NoGpu { .. } | Error::NoSuchGpu { .. }),
        "{error}"
    );
    let foreign = if cfg!(target_arch = "aarch64") {
        Isa::Avx2
    } else {
        Isa::Neon
    };
    let refusal = Cpu::with_isa(foreign).unwrap_err().to_string();
    assert!(refusal.contains("one that this CPU has"), "{refusal}");
}

fn a_uniform_can_be_one() {
    let rng = || Generator::philox(Cpu::new(), 16_390_493);
    assert_eq!(
        filled::<f32>(&Cpu::new(), 1, 0, |out| rng().uniform(out)),
        [1.0]
    );
    assert_eq!(normals(&Cpu::new(), &mut rng(), 2), [0.0, 0.0]);
}
