//! Makes one tensor in several processes, each only its own shard, and gets the hash of the whole.
//!
//! `cargo run --release --example shards`

use std::error::Error;
use std::io::{self, Write};
use std::ops::Range;
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};
use twinrand::{Card, Cpu, Window, torch};

const ELEMENTS: u64 = 20_000_003;
const RANKS: u64 = 4;

/// A part of `torch.manual_seed(42); torch.randn(ELEMENTS, device="cuda")` on an H100.
fn randn(part: Range<u64>) -> twinrand::Result<Vec<f32>> {
    let mut values = vec![0.0; (part.end - part.start) as usize];
    let mut rng = torch::Generator::new(Cpu::new(), 42, Card::H100_SXM);
    rng.randn(&mut Window::new(&mut values, part.start, ELEMENTS)?)?;
    Ok(values)
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Ok(rank) = std::env::var("SHARDS_RANK") {
        let rank: u64 = rank.parse()?;
        let shard = randn(ELEMENTS * rank / RANKS..ELEMENTS * (rank + 1) / RANKS)?;
        return Ok(io::stdout().write_all(bytemuck::cast_slice(&shard))?);
    }

    let mut ranks = Vec::new();
    for rank in 0..RANKS {
        let mut command = Command::new(std::env::current_exe()?);
        command.env("SHARDS_RANK", rank.to_string());
        ranks.push(command.stdout(Stdio::piped()).spawn()?);
    }
    let mut sharded = Sha256::new();
    for rank in ranks {
        sharded.update(rank.wait_with_output()?.stdout);
    }
    let sharded = sharded.finalize();
    let whole = Sha256::digest(bytemuck::cast_slice(&randn(0..ELEMENTS)?));

    println!("{RANKS} processes: {}", hex::encode(sharded));
    println!("1 process:   {}", hex::encode(whole));
    if sharded == whole {
        Ok(())
    } else {
        Err("the hashes differ".into())
    }
}
