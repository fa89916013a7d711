//! The peers that run in Python.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow};

use crate::gpu::Clock;

/// `scripts/bench_peers.py`. It ends when its input does.
pub struct Python(Option<Child>);

fn spawn() -> std::io::Result<Child> {
    Command::new("python3")
        .arg("scripts/bench_peers.py")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
}

impl Python {
    /// It imports PyTorch while the first rows run. A failure to start is left for a row to report.
    pub fn start() -> Self {
        Self(spawn().ok())
    }

    /// The peer's time for a row, and the digest of its last output.
    pub fn measure(&mut self, work: &str, n: usize) -> Result<(f64, String)> {
        self.measure_by(Clock::Wall, work, n)
    }

    pub fn measure_by(&mut self, clock: Clock, work: &str, n: usize) -> Result<(f64, String)> {
        // If the script has ended, the next row starts it again.
        let answer = self
            .ask(&format!("{work} {n} {clock:?}"))
            .inspect_err(|_| self.0 = None)?;
        let figures = answer
            .split_once(' ')
            .and_then(|(time, digest)| Some((time.parse().ok()?, digest.into())));
        figures.ok_or_else(|| anyhow!("the Python peer failed: {answer}"))
    }

    fn ask(&mut self, question: &str) -> Result<String> {
        let child = match &mut self.0 {
            Some(child) => child,
            none => none.insert(spawn().context("starting python3")?),
        };
        let (input, output) = child
            .stdin
            .as_mut()
            .zip(child.stdout.as_mut())
            .context("python3 has no pipes")?;
        writeln!(input, "{question}")?;
        Ok(BufReader::new(output)
            .lines()
            .next()
            .context("the Python peer has ended")??)
    }
}
