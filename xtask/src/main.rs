//! twinrand's build tasks: `cargo xtask --help`.

fn main() {}
