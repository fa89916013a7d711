//! `replay` and `verify`.

use std::fmt::Arguments;
use std::io::{self, ErrorKind, Write, stderr, stdout};
use std::path::{Path, PathBuf};

use crate::cases::{CaseFile, Recording};
use anyhow::{Result, ensure};
use twinrand::Device;

pub fn replay(file: &Path, device: &Device) -> Result<bool> {
    let mut all_ran = true;
    for case in CaseFile::read(file)?.cases() {
        let id = &case.id;
        for (index, step) in case.run(device).enumerate() {
            match step {
                Ok(None) => {}
                Ok(Some(outcome)) => {
                    report(stdout(), format_args!("{id} {index} {}", outcome.sha256()))?
                }
                Err(error) => {
                    all_ran = false;
                    report(stdout(), format_args!("{id} {index} unsupported"))?;
                    report(stderr(), format_args!("{id} {index}: {error:#}"))?;
                }
            }
        }
    }
    Ok(all_ran)
}

pub fn verify(files: &[PathBuf], device: &Device) -> Result<bool> {
    // A slip in the last file should not wait for the first to run.
    let recordings = files.iter().map(|file| Recording::read(file));
    let recordings: Vec<_> = recordings.collect::<Result<_, _>>()?;
    let mut all_matched = true;
    for (file, recording) in files.iter().zip(recordings) {
        let (name, mut matched, mut differed) = (file.display(), 0, 0);
        for verdict in recording.verdicts(device) {
            match verdict {
                Ok(()) => matched += 1,
                Err(finding) => {
                    differed += 1;
                    report(stdout(), format_args!("{finding}"))?;
                }
            }
        }
        ensure!(
            matched + differed > 0,
            "{name} has no calls with an output to compare"
        );
        report(
            stdout(),
            format_args!("{name}: {matched} calls match, {differed} do not"),
        )?;
        all_matched &= differed == 0;
    }
    Ok(all_matched)
}

/// Prints a line. The exit status is the verdict, so the run goes on even if nobody reads the report.
fn report(mut stream: impl Write, line: Arguments) -> io::Result<()> {
    match writeln!(stream, "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
