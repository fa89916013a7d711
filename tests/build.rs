//! Gives the suite's copy of `kernels/src/kit.rs` its committed PTX, as `Builder::embed` would a new one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::rustc-env=TWINRAND_PTX={}/ptx/kit.ptx",
        env!("CARGO_MANIFEST_DIR")
    );
}
