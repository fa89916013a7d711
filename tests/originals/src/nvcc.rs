//! The originals' kernels, built on this machine for its GPU.

use std::ffi::c_void;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cust::prelude::*;
use twinrand::Cuda;

/// Builds `kernels/<name>.cu` with nvcc's default flags.
pub fn build(name: &str) -> Result<Vec<u8>> {
    build_with(name, &[])
}

pub fn build_with(name: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let cubin = folder.path().join("kernels.cubin");
    let status = Command::new("nvcc")
        .args(flags)
        .args(["--cubin", "--gpu-architecture=native", "--output-file"])
        .arg(&cubin)
        .arg(format!("kernels/{name}.cu"))
        .status()
        .context("starting nvcc")?;
    ensure!(status.success(), "nvcc could not build {name}.cu");
    Ok(std::fs::read(cubin)?)
}

pub struct Kernels {
    module: Module,
    pub gpu: Cuda,
}

impl Kernels {
    pub fn load(built: &Result<Vec<u8>>) -> Result<Self> {
        let cubin = built
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))?;
        // This also makes the context current on this thread.
        let gpu = Cuda::new(0)?;
        let module = Module::from_cubin(cubin, &[])?;
        Ok(Self { module, gpu })
    }

    pub fn from_ptx(ptx: &str) -> Result<Self> {
        let gpu = Cuda::new(0)?;
        let module = Module::from_ptx(ptx, &[])?;
        Ok(Self { module, gpu })
    }

    /// Launches a kernel and waits for it.
    ///
    /// # Safety
    /// These are the kernel's arguments, and it stays within their memory in a grid of this shape.
    pub unsafe fn run(&self, name: &str, blocks: u32, block: u32, arguments: &[u64]) -> Result<()> {
        let function = self.module.get_function(name)?;
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        // A narrower parameter reads the low bytes.
        let pointers: Vec<*mut c_void> = arguments
            .iter()
            .map(|argument| std::ptr::from_ref(argument).cast_mut().cast())
            .collect();
        // SAFETY: the caller gives the kernel's own arguments, and they outlive the launch.
        unsafe { stream.launch(&function, blocks, block, 0, &pointers)? };
        Ok(stream.synchronize()?)
    }
}
