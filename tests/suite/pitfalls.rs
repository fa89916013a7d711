//! Weaknesses that come with the promised bytes. The manual warns of each, with these figures.

use twinrand::Cpu;
use twinrand::curand::{Generator, Kind};
use twinrand::device::{Sobol, State};
use twinrand::engine::Xorwow;
use twinrand_tests::harness::Suite;
use twinrand_tests::{filled, register};

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [
            sobol_uniforms_reach_one,
            xorwows_neighbouring_seeds_are_related,
            the_twisters_have_32_seed_bits,
            one_seed_leaves_mrg32k3a_constant,
        ]
    );
}

fn sobol_uniforms_reach_one() {
    let mut sobol = Generator::new(Cpu::new(), Kind::SeededSobol32).unwrap();
    sobol.set_dimensions(64).unwrap();
    sobol.seed(3).unwrap();
    let values: Vec<f32> = filled(&Cpu::new(), 1 << 22, 0, |out| sobol.uniform(out));
    assert_eq!(values[2_393_773], 1.0);

    // Point 0 is the shift itself.
    let narrow = |word| Sobol::<u32>::scrambled([0; 32], word, 0);
    let wide = |word| Sobol::<u64>::scrambled([0; 64], word, 0);
    let is_one = [
        [127, 128].map(|below| narrow(u32::MAX - below).uniform() == 1.0),
        [0, 1].map(|below| narrow(u32::MAX - below).uniform_double() == 1.0),
        [2047, 2048].map(|below| wide(u64::MAX - below).uniform_double() == 1.0),
    ];
    assert_eq!(is_one, [[true, false]; 3]);
    for end in [0, u64::MAX] {
        let (narrow, wide) = (|| narrow(end as u32), || wide(end));
        assert!(narrow().uniform() > 0.0 && wide().uniform_double() > 0.0);
        assert!(narrow().normal().is_finite() && narrow().normal_double().is_finite());
        assert!(wide().normal().is_finite() && wide().normal_double().is_finite());
    }
}

fn xorwows_neighbouring_seeds_are_related() {
    let odd_second_words = |stream: fn(u64) -> State<Xorwow>| {
        let second_word = |mut state: State<Xorwow>| [state.word(), state.word()][1];
        (0..1000)
            .filter(|&i| second_word(stream(i)) % 2 == 1)
            .count()
    };
    let by_seed = odd_second_words(|i| State::xorwow(i, 0, 0));
    let by_subsequence = odd_second_words(|i| State::xorwow(0, i, 0));
    assert_eq!((by_seed, by_subsequence), (750, 490));
}

fn words(mut generator: Generator) -> Vec<u32> {
    filled(&Cpu::new(), 8, 0, |out| generator.bits(out))
}

fn the_twisters_have_32_seed_bits() {
    let mt19937 = |seed| words(Generator::mt19937(Cpu::new(), seed));
    assert_eq!(mt19937(42), mt19937(7 << 32 | 42));
    assert_ne!(mt19937(42), mt19937(43));
    let mtgp32 = |seed| words(Generator::mtgp32(Cpu::new(), seed));
    assert_eq!(mtgp32(42), mtgp32(42 << 32));
    assert_ne!(mtgp32(42), mtgp32(43));
}

fn one_seed_leaves_mrg32k3a_constant() {
    let dead = 0xAAAA_AAAA_5555_5555;
    assert_eq!(words(Generator::mrg32k3a(Cpu::new(), dead)), [u32::MAX; 8]);
    let mut state = State::mrg32k3a(dead, 5, 7).unwrap();
    assert_eq!([(); 8].map(|()| state.uniform()), [1.0; 8]);
}
