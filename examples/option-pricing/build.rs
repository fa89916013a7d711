//! Compiles this package's own library for the GPU.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(any(feature = "cuda", feature = "cuda-dynamic"))]
    twinrand_build::Builder::new(".").build("option.ptx")?;
    Ok(())
}
