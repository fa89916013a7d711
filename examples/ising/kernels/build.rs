//! Compiles the kernels for a GPU too.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "gpu")]
    twinrand_build::Builder::new(".").embed()?;
    Ok(())
}
