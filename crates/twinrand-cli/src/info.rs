//! `info`.

use std::io::{Write, stdout};

use anyhow::Result;
use twinrand::{Card, Cpu, Cuda, Error, GpuInfo, Isa};

pub fn print() -> Result<()> {
    let mut out = stdout().lock();
    writeln!(out, "twinrand {}", env!("CARGO_PKG_VERSION"))?;
    let available: Vec<_> = Isa::available().map(|isa| isa.to_string()).collect();
    writeln!(
        out,
        "cpu: instruction set {} (available: {})",
        Cpu::new().isa(),
        available.join(", ")
    )?;
    for ordinal in 0.. {
        match Cuda::new(ordinal) {
            Ok(gpu) => {
                let GpuInfo {
                    name,
                    capability: (major, minor),
                    sm_count,
                    threads_per_sm,
                    driver_version,
                    ..
                } = gpu.info();
                writeln!(
                    out,
                    "cuda {ordinal}: {name}, sm_{major}{minor}, {sm_count} SMs of {threads_per_sm} threads, driver for CUDA {}.{}",
                    driver_version / 1000,
                    driver_version % 1000 / 10,
                )?;
            }
            Err(error @ Error::GpuTooOld { .. }) => writeln!(out, "cuda {ordinal}: {error}")?,
            Err(Error::NoSuchGpu { .. }) if ordinal > 0 => break,
            Err(error) => {
                writeln!(out, "cuda: {error}")?;
                break;
            }
        }
    }
    writeln!(out, "\ncards for --card:")?;
    for preset in Card::PRESETS {
        let (sms, threads) = (preset.card.sm_count(), preset.card.threads_per_sm());
        let source = if preset.card == Card::NV {
            "not a card: the layout of diffusion tools"
        } else if preset.checked {
            "checked on hardware"
        } else {
            "from published figures"
        };
        writeln!(
            out,
            "  {:<14} {sms:>3} SMs of {threads} threads, {source}",
            preset.name
        )?;
    }
    Ok(())
}
