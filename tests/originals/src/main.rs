//! The device functions and the tensor samplers beside their originals, for 10^8 values each.
//!
//! A rounding that differs may change one value in a million, which no recording is long enough to
//! show. This needs a GPU, nvcc and PyTorch: it is `./run originals` in `cargo xtask gpu-test`'s folder.

mod device;
mod math;
mod megengine;
mod nvcc;
mod operators;
mod porting;
mod spread;
mod tensors;
mod toolkit;
mod torch;

use libtest_mimic::Arguments;

/// The least number of values in a comparison.
const VALUES: usize = 100_000_000;

fn main() -> anyhow::Result<std::process::ExitCode> {
    let toolkits = toolkit::all()?;
    let trials = [
        torch::trials(),
        megengine::trials(),
        device::trials(),
        math::trials(&toolkits),
        operators::trials(&toolkits),
        porting::trials(),
    ];
    let trials = trials.into_iter().flatten().collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
