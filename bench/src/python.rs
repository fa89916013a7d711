//! The peers that run in Python.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// `scripts/bench_peers.py`, started on first use. It ends when its input does.
#[derive(Default)]
pub struct Python(Option<Child>);

impl Python {
    /// The peer's time for a row, and the digest of its last output.
    pub fn measure(&mut self, work: &str, n: usize) -> Result<(f64, String)> {
        // A failure has ended the script, so the next row starts it again.
        self.ask(work, n).inspect_err(|_| self.0 = None)
    }

    fn ask(&mut self, work: &str, n: usize) -> Result<(f64, String)> {
        let child = match &mut self.0 {
            Some(child) => child,
            none => {
                let mut python = Command::new("python3");
                python
                    .arg("scripts/bench_peers.py")
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped());
                none.insert(python.spawn().context("starting python3")?)
            }
        };
        let (input, output) = child
            .stdin
            .as_mut()
            .zip(child.stdout.as_mut())
            .context("python3 has no pipes")?;
        writeln!(input, "{work} {n}")?;
        let mut answer = String::new();
        BufReader::new(output).read_line(&mut answer)?;
        let (time, digest) = answer
            .trim()
            .split_once(' ')
            .context("the Python peer failed")?;
        Ok((time.parse()?, digest.into()))
    }
}
