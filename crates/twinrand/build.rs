//! Tells the library whether it is being compiled without optimisation.

use std::env::{var, var_os};

fn main() {
    println!("cargo::rerun-if-env-changed=TWINRAND_UNOPTIMISED");
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    // A dependency cannot choose its own profile, and cargo hides the warnings of a dependency's build script. So
    // `Cpu::new` and `Device::best` become deprecated, which shows in the program that calls them.
    if var("OPT_LEVEL").is_ok_and(|level| level == "0") && var_os("TWINRAND_UNOPTIMISED").is_none()
    {
        println!("cargo::rustc-cfg=unoptimised");
    }
}
