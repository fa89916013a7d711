//! Random call sequences, run on the real libcurand and on twinrand side by side.
//!
//! Its GPU generators must give the same bytes for every call. Its CPU generators must for integers,
//! uniforms and tabled Poisson counts; the other calls still have to move both streams alike.

use proptest::prelude::*;
use proptest::sample::select;
use twinrand::curand::{Generator, Kind, Ordering};
use twinrand::{Cpu, Cuda, Element, Float, View};
use twinrand_tests::harness::{Needs, Suite};
use twinrand_tests::libcurand::{Distribution, Place, Reference, Status};
use twinrand_tests::{assert_same_bits, check, filled};

/// Each kind, and its sequences on a CPU, where cuRAND is slow to seed some of them.
const KINDS: [(Kind, u32); 9] = [
    (Kind::Philox, 12),
    (Kind::Xorwow, 12),
    (Kind::Mrg32k3a, 2),
    (Kind::Mtgp32, 12),
    (Kind::Mt19937, 1),
    (Kind::Sobol32, 12),
    (Kind::Sobol64, 12),
    (Kind::ScrambledSobol32, 12),
    (Kind::ScrambledSobol64, 12),
];
const GPU_SEQUENCES: u32 = 48;
/// Whole rounds of MTGP32 in either ordering.
const MTGP32_ROUND: usize = 49_152;

pub fn register(suite: &mut Suite) {
    suite.once("differential::offsets_that_wrap", Needs::Libcurand, || {
        offsets_that_wrap(Cpu::new(), false)
    });
    suite.on_gpu(
        "differential::offsets_that_wrap",
        Needs::Libcurand,
        |gpu: Cuda| offsets_that_wrap(gpu, true),
    );
    for (kind, sequences) in KINDS {
        let name = format!("differential::{kind}");
        suite.once(&name, Needs::Libcurand, move || {
            compare(Cpu::new(), kind, sequences, false)
        });
        suite.on_gpu(&name, Needs::Libcurand, move |gpu: Cuda| {
            compare(gpu, kind, GPU_SEQUENCES, true)
        });
    }
}

#[derive(Clone, Copy, Debug)]
enum Call {
    Fill {
        distribution: Distribution,
        double: bool,
        len: usize,
        misalignment: usize,
    },
    Seed(u64),
    Offset(u64),
    Ordering(Ordering),
    Dimensions(u32),
    GenerateSeeds,
}

fn distribution() -> impl Strategy<Value = Distribution> {
    let moments = || prop_oneof![Just((0.0, 1.0)), (-3.0..3.0, -2.0..2.0)];
    let rate = prop_oneof![
        3 => (-4.0..12.8).prop_map(f64::exp),
        1 => 8000.0..4e5,
        1 => select(&[2.0, 10.0, 32.0, 2000.0, 8000.0, 4e5][..]),
    ];
    prop_oneof![
        2 => Just(Distribution::Bits),
        2 => Just(Distribution::Uniform),
        1 => moments().prop_map(|(mean, std)| Distribution::Normal { mean, std }),
        1 => moments().prop_map(|(mean, std)| Distribution::LogNormal { mean, std }),
        3 => rate.prop_map(|rate| Distribution::Poisson { rate }),
    ]
}

fn call(longest: usize) -> impl Strategy<Value = Call> {
    let len =
        prop_oneof![3 => 0..10usize, 3 => 0..10_000usize, 3 => 0..300_000usize, 1 => 0..longest];
    let near = |end: u64| end - 5000..=end;
    let offset = prop_oneof![
        0..3u64,
        0..1_000_000u64,
        near(1 << 32),
        any::<u64>(),
        near(u64::MAX)
    ];
    let orderings = &[
        Ordering::Default,
        Ordering::Best,
        Ordering::Legacy,
        Ordering::Seeded,
    ][..];
    prop_oneof![
        12 => (distribution(), any::<bool>(), len, 0..4usize)
            .prop_map(|(distribution, double, len, misalignment)| Call::Fill { distribution, double, len, misalignment }),
        2 => prop_oneof![0..3u64, any::<u64>()].prop_map(Call::Seed),
        2 => offset.prop_map(Call::Offset),
        1 => select(orderings).prop_map(Call::Ordering),
        2 => prop_oneof![0..9u32, 0..2000u32, 19_999..20_002u32].prop_map(Call::Dimensions),
        1 => Just(Call::GenerateSeeds),
    ]
}

fn compare<B: Place>(backend: B, kind: Kind, sequences: u32, on_gpu: bool) {
    // On a GPU, the longest calls pass the end of a round of MT19937.
    let calls = prop::collection::vec(call(if on_gpu { 12_000_000 } else { 600_000 }), 8..16);
    check(sequences, calls, |calls| {
        let mut pair = Pair::new(&backend, kind, on_gpu);
        calls.into_iter().for_each(|call| pair.call(call));
        // However few the sequences, each plain conversion is compared.
        for distribution in [Distribution::Bits, Distribution::Uniform] {
            pair.fill(distribution, false, 5000, 0);
            pair.fill(distribution, true, 5000, 0);
        }
    });
}

fn offsets_that_wrap<B: Place>(backend: B, on_gpu: bool) {
    for kind in [Kind::Philox, Kind::Xorwow, Kind::Mrg32k3a] {
        let mut pair = Pair::new(&backend, kind, on_gpu);
        pair.call(Call::Ordering(Ordering::Legacy));
        for back in [0, 4094, 4095, 4096] {
            pair.call(Call::Offset(u64::MAX - back));
            pair.fill(Distribution::Bits, false, 300_000, 0);
        }
    }
}

struct Pair<B> {
    ours: Generator,
    theirs: Reference<B>,
    backend: B,
    on_gpu: bool,
    dimensions: usize,
    /// The values made so far.
    made: usize,
}

impl<B: Place> Pair<B> {
    fn new(backend: &B, kind: Kind, on_gpu: bool) -> Self {
        Self {
            ours: Generator::new(backend.clone(), kind).unwrap(),
            theirs: Reference::new(backend.clone(), kind),
            backend: backend.clone(),
            on_gpu,
            dimensions: 1,
            made: 0,
        }
    }

    fn call(&mut self, call: Call) {
        let (kind, on_cpu) = (self.ours.kind(), !self.on_gpu);
        // In mid-round, MTGP32's CPU generator restarts at once, and after a new ordering its GPU
        // generator gives out stale memory.
        let reorders = matches!(call, Call::Ordering(_));
        if kind == Kind::Mtgp32
            && (reorders || on_cpu && matches!(call, Call::Seed(_) | Call::GenerateSeeds))
        {
            let rest = self.made.next_multiple_of(MTGP32_ROUND) - self.made;
            self.fill(Distribution::Bits, false, rest, 0);
        }
        let (ours, theirs): (_, Status) = match call {
            Call::Fill {
                distribution,
                double,
                len,
                misalignment,
            } => {
                return self.fill(distribution, double, len, misalignment);
            }
            // The CPU generator takes seconds to seed MT19937, so once must do.
            Call::Seed(_) | Call::Ordering(_) | Call::GenerateSeeds
                if on_cpu
                    && kind == Kind::Mt19937
                    && (self.made > 0 || matches!(call, Call::GenerateSeeds)) =>
            {
                return;
            }
            // The CPU generator alone refuses this ordering, and cuts this offset to 32 bits.
            Call::Ordering(Ordering::Best) if on_cpu && kind == Kind::Mt19937 => return,
            Call::Offset(1_000_000..) if on_cpu && kind == Kind::ScrambledSobol64 => return,
            Call::Seed(seed) => (
                self.ours.set_seed_without_rewind(seed),
                self.theirs.set_seed(seed),
            ),
            Call::Offset(offset) => (self.ours.set_offset(offset), self.theirs.set_offset(offset)),
            Call::Ordering(ordering) => (
                self.ours.set_ordering(ordering),
                self.theirs.set_ordering(ordering),
            ),
            Call::Dimensions(count) => (
                self.ours.set_dimensions(count),
                self.theirs.set_dimensions(count),
            ),
            Call::GenerateSeeds => (self.ours.generate_seeds(), self.theirs.generate_seeds()),
        };
        assert_eq!(
            ours.is_ok(),
            theirs.is_ok(),
            "{call:?}: {ours:?}, and cuRAND's {theirs:?}"
        );
        if let (Call::Dimensions(count), Ok(())) = (call, ours) {
            self.dimensions = count as usize;
        }
    }

    fn fill(&mut self, distribution: Distribution, double: bool, len: usize, misalignment: usize) {
        let kind = self.ours.kind();
        let in_pairs = matches!(kind, Kind::Xorwow | Kind::Mrg32k3a)
            && matches!(
                distribution,
                Distribution::Normal { .. } | Distribution::LogNormal { .. }
            );
        let len = len.next_multiple_of(if in_pairs { 2 } else { self.dimensions });
        let size = (distribution, len, misalignment);
        self.made += len;
        match distribution {
            Distribution::Bits if matches!(kind, Kind::Sobol64 | Kind::ScrambledSobol64) => {
                self.both::<u64>(size, |rng, out| rng.bits(out));
            }
            Distribution::Bits => self.both::<u32>(size, |rng, out| rng.bits(out)),
            Distribution::Poisson { rate } => self.both(size, |rng, out| rng.poisson(out, rate)),
            _ if double => self.both::<f64>(size, |rng, out| real(rng, out, distribution)),
            _ => self.both::<f32>(size, |rng, out| real(rng, out, distribution)),
        }
    }

    /// Where the next call makes cuRAND read past its alias table. Only Sobol is likely to reach that word.
    fn undefined(&self, distribution: Distribution, len: usize) -> Vec<usize> {
        let (Kind::Sobol32 | Kind::ScrambledSobol32, Distribution::Poisson { rate: ..10.0 }) =
            (self.ours.kind(), distribution)
        else {
            return Vec::new();
        };
        let (mut copy, mut words) = (
            Generator::resume(Cpu::new(), &self.ours.state().unwrap()).unwrap(),
            vec![0; len],
        );
        copy.bits(&mut words).unwrap();
        (0..len).filter(|&i| words[i] == u32::MAX).collect()
    }

    fn both<T: Element>(
        &mut self,
        (distribution, len, misalignment): (Distribution, usize, usize),
        call: impl FnOnce(&mut Generator, &mut View<T>) -> twinrand::Result<()>,
    ) {
        let undefined = self.undefined(distribution, len);
        let found = filled(&self.backend, len, misalignment, |out| {
            call(&mut self.ours, out)
        });
        let mut expected = self.theirs.values::<T>(distribution, len).unwrap();
        undefined.into_iter().for_each(|i| expected[i] = found[i]);
        let exact_on_cpu = match distribution {
            Distribution::Bits | Distribution::Uniform => true,
            Distribution::Poisson { rate } => rate < 2000.0,
            _ => false,
        };
        if self.on_gpu || exact_on_cpu {
            assert_same_bits(&found, &expected, distribution);
        }
    }
}

fn real<T: Float>(
    rng: &mut Generator,
    out: &mut View<T>,
    distribution: Distribution,
) -> twinrand::Result<()> {
    let real = <T::Real as twinrand::math::Real>::from_f64;
    match distribution {
        Distribution::Normal { mean, std } => rng.normal(out, real(mean), real(std)),
        Distribution::LogNormal { mean, std } => rng.log_normal(out, real(mean), real(std)),
        _ => rng.uniform(out),
    }
}
