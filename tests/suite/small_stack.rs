//! Every generator on a thread with little stack. An overflow ends the whole process.

use serde::Serialize;
use serde::de::DeserializeOwned;
use twinrand::curand::{Generator, Kind};
use twinrand::cutlass::{Layout, Streams, TensorViewMut};
use twinrand::dgl::{self, Engine, Replacement};
use twinrand::engine::{Mt19937, Mtgp32};
use twinrand::{Card, Cpu, Result, Window, fog, megengine, paddle, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, register};

const STACK_BYTES: usize = 64 << 10;
const LEN: usize = 3000;

pub fn register(suite: &mut Suite) {
    register!(
        suite.on_every_cpu,
        Nothing,
        [curands_generators_fit, the_frameworks_fit]
    );
    register!(suite.once, Time, [an_mtgp32_jump_fits]);
}

/// Runs `work` here, and in a pool of one small thread, so that no part of it is on a larger stack.
fn fits(work: impl Fn() -> Result<Vec<f64>> + Sync) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    let pool = pool.stack_size(STACK_BYTES).build().unwrap();
    assert_same_bits(&pool.install(&work).unwrap(), &work().unwrap(), "values");
}

fn reloaded<S: Clone + Serialize + DeserializeOwned>(state: &S) -> S {
    serde_json::from_str(&serde_json::to_string(&state.clone()).unwrap()).unwrap()
}

fn curands_generators_fit(cpu: Cpu) {
    // cuRAND's scrambles differ from the seeded ones only in their tables.
    let is_own = |kind: &&Kind| !kind.to_string().starts_with("scrambled");
    for &kind in Kind::ALL.iter().filter(is_own) {
        fits(|| {
            let (mut rng, mut out) = (Generator::new(cpu, kind)?, vec![0.0; LEN]);
            rng.uniform(&mut vec![0f32; LEN])?;
            for rate in [1.5, 100.0, 9000.0] {
                rng.poisson(&mut [0; 9], rate)?;
            }
            let mut rng = Generator::resume(cpu, &reloaded(&rng.state()?))?;
            rng.log_normal(&mut out, 0.0, 1.0)?;
            Ok(out)
        });
    }
    // The start of MT19937's second round, which is reached by a jump.
    fits(|| far_values(Generator::mt19937(cpu, 7), 5_111_808));
    fits(|| {
        let (mut first, mut second) = (Mt19937::new(7).clone(), Mtgp32::new(7, 3).unwrap());
        Ok(vec![first.word().into(), second.word().into()])
    });
}

fn an_mtgp32_jump_fits() {
    fits(|| far_values(Generator::mtgp32(Cpu::new(), 7), 1 << 40));
}

fn far_values(mut rng: Generator, start: u64) -> Result<Vec<f64>> {
    let mut out = vec![0.0; 200];
    rng.uniform(&mut Window::new(&mut out, start, start + 200)?)?;
    Ok(out)
}

fn the_frameworks_fit(cpu: Cpu) {
    let weights = vec![1.5f32; LEN];
    fits(|| {
        let (mut rng, mut out) = (torch::Generator::new(cpu, 7, Card::T4), vec![0.0; LEN]);
        rng.randperm(&mut vec![0i64; LEN])?;
        rng.rand(&mut vec![0f32; 200_000])?;
        rng.standard_gamma(&mut vec![0f32; LEN], &weights)?;
        rng.poisson(&mut vec![0f32; LEN], &weights)?;
        torch::Generator::resume(cpu, &reloaded(&rng.state()?))?.randn(&mut out)?;
        Ok(out)
    });
    fits(|| {
        let state = reloaded(&paddle::Generator::new(cpu, 7, Card::T4).state());
        let mut out = vec![0.0; LEN];
        paddle::Generator::resume(cpu, &state)?.normal(&mut out, 0.0, 1.0)?;
        Ok(out)
    });
    fits(|| {
        let mut out = vec![0f32; LEN];
        megengine::Permutation::new(cpu, 7).fill(&mut vec![0i32; LEN])?;
        megengine::Beta::new(cpu, 7).fill(&mut out, &weights, &weights)?;
        let state = reloaded(&megengine::Gaussian::new(cpu, 7).state());
        megengine::Gaussian::resume(cpu, &state)?.fill(&mut out, 0.0, 1.0)?;
        Ok(out.into_iter().map(f64::from).collect())
    });
    fits(|| {
        let mut out = vec![0.0; LEN];
        let mut view = TensorViewMut::new(cpu, &mut out, Layout::packed(&[LEN]))?;
        view.gaussian(Streams::new(7, Card::T4), 0.0, 1.0, None)?;
        Ok(out)
    });
    fits(|| {
        let (mut serial, mut parallel) = (vec![0i32; 900], vec![0i32; 900]);
        let state = reloaded(&dgl::Generator::new(cpu, Engine::Pcg32, 7).state());
        let mut rng = dgl::Generator::resume(cpu, &state)?.clone();
        rng.weighted_choice(&mut serial, &weights, Replacement::Without)?;
        let state = reloaded(&dgl::ParallelGenerator::new(cpu, 7).state());
        let mut rng = dgl::ParallelGenerator::resume(cpu, &state)?;
        rng.weighted_choice(&mut parallel, &weights, Replacement::Without)?;
        Ok(serial.into_iter().chain(parallel).map(f64::from).collect())
    });
    fits(|| {
        let state = reloaded(&fog::Sampler::new(cpu, 7, 3, 20_000)?.state());
        Ok(vec![fog::Sampler::resume(cpu, &state)?.uniform()?.into()])
    });
}
