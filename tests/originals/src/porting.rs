//! The example of `docs/porting.md`: its port has the CUDA kernel's bits, and a literal one does not.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use twinrand::Backend;
use twinrand::device::State;
use twinrand::math::{expf, fma};

use crate::nvcc::{self, Kernels};

const PATHS: u32 = 1 << 17;
const STEPS: u32 = 12;
/// The spot, the strike, the drift and the volatility.
const MARKET: [f32; 4] = [100.0, 105.0, 0.0025, 0.0577];

pub fn trials() -> Vec<Trial> {
    let test = || Ok(compare().map_err(|error| format!("{error:#}"))?);
    vec![Trial::test("porting::payoffs", test)]
}

/// How a port works out `a * b + c`: in the loop, and at the end.
type Port = [fn(f32, f32, f32) -> f32; 2];

fn payoff(path: u32, [in_loop, at_end]: Port) -> f32 {
    let [spot, strike, drift, vol] = MARKET;
    let mut state = State::philox(2024, path.into(), 0);
    let mut growth = 0.0;
    for _ in 0..STEPS {
        growth += in_loop(vol, state.normal(), drift);
    }
    at_end(spot, expf(growth), -strike).max(0.0)
}

fn compare() -> Result<()> {
    let kernels = Kernels::load(&nvcc::build("porting"))?;
    let out = kernels.gpu.zeros::<f32>(PATHS as usize)?;
    let market = MARKET.map(|number| u64::from(number.to_bits()));
    let arguments = [&market[..], &[STEPS.into(), out.address()]].concat();
    // SAFETY: these are its arguments, and each thread writes one element.
    unsafe { kernels.run("payoffs", PATHS / 256, 256, &arguments)? };
    let theirs = kernels.gpu.download(&out)?;

    let apart = |a, b, c| a * b + c;
    let ports: [Port; 3] = [[apart, apart], [fma, apart], [fma, fma]];
    let [literal, halfway, ported] = ports.map(|port| {
        let differs = |&path: &u32| payoff(path, port).to_bits() != theirs[path as usize].to_bits();
        (0..PATHS).filter(differs).count()
    });
    println!("paths that differ with no, one and both fusions: {literal}, {halfway}, {ported}");
    ensure!(
        literal > 0 && halfway > 0 && ported == 0,
        "the page is wrong"
    );
    Ok(())
}
