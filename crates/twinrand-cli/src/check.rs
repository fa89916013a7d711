//! `replay` and `verify`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use twinrand::Backend;
use twinrand_cli::cases::{self, Outputs, Recording, Tally};

pub fn replay<B: Backend>(file: &Path, backend: B) -> Result<bool> {
    let (outputs, mut all_ran) = (Outputs::new(backend), true);
    for case in cases::read::<B>(file)? {
        for (index, outcome) in case.run(&outputs) {
            match outcome {
                Ok(outcome) => writeln!(stdout(), "{} {index} {}", case.id, outcome.sha256())?,
                Err(error) => {
                    all_ran = false;
                    writeln!(stdout(), "{} {index} unsupported", case.id)?;
                    eprintln!("{} {index}: {error:#}", case.id);
                }
            }
        }
    }
    Ok(all_ran)
}

pub fn verify<B: Backend>(files: &[PathBuf], backend: B) -> Result<bool> {
    // A slip in the last file should not wait for the first to run.
    let recordings = files.iter().map(|file| Recording::read(file));
    let recordings: Vec<_> = recordings.collect::<Result<_, _>>()?;
    let (outputs, mut all_matched) = (Outputs::new(backend), true);
    for (file, recording) in files.iter().zip(recordings) {
        let Tally { matched, findings } = recording.verify(&outputs);
        all_matched &= findings.is_empty();
        let mut report: String = findings
            .iter()
            .map(|finding| format!("{finding}\n"))
            .collect();
        report += &format!(
            "{}: {matched} calls match, {} do not\n",
            file.display(),
            findings.len()
        );
        // The exit status is the verdict, so it must be reached even if nobody reads the report.
        match stdout().write_all(report.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                return Err(error.into());
            }
            _ => {}
        }
    }
    Ok(all_matched)
}
