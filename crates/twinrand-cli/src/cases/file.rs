//! Reading a case file. All of it is checked before any of it runs.
//!
//! Only the text is kept. Each case is read from it again when its turn comes, so memory stays near the
//! file's size.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8};

use super::{Case, apis};

/// Several hundred times the largest file that the project ships.
const MOST_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is larger than the limit of {} MiB", path.display(), MOST_FILE_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{} has no cases", path.display())]
    Empty { path: PathBuf },
    #[error("{}, line {line}: {cause}", path.display())]
    Malformed {
        path: PathBuf,
        line: usize,
        cause: String,
    },
}

/// A case file that has been checked.
pub struct CaseFile(Vec<u8>);

impl CaseFile {
    /// Checks everything but what is in each `expect`.
    pub fn read(path: &Path) -> Result<Self, CaseError> {
        Self::read_and_check(path, |_| Ok(()))
    }

    /// As [`read`](Self::read), with a further check of each case.
    pub(super) fn read_and_check(
        path: &Path,
        check: impl Fn(&Case) -> Result<()>,
    ) -> Result<Self, CaseError> {
        let file = Self(read_text(path)?);
        if file.lines().next().is_none() {
            return Err(CaseError::Empty { path: path.into() });
        }
        for (line, case) in file.lines() {
            case.and_then(|case| apis::check(&case).and_then(|()| check(&case)))
                .map_err(|cause| CaseError::Malformed {
                    path: path.into(),
                    line,
                    cause: format!("{cause:#}"),
                })?;
        }
        Ok(file)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.lines()
            .map(|(_, case)| case.expect("the file has been checked"))
    }

    /// The number and the case of each line that is not blank.
    fn lines(&self) -> impl Iterator<Item = (usize, Result<Case<'_>>)> {
        let numbered = (1..).zip(self.0.split(|&byte| byte == b'\n'));
        numbered.filter_map(|(line, bytes)| {
            let text = str::from_utf8(bytes).ok().context("the text is not UTF-8");
            // Files that were joined have a byte-order mark on later lines too.
            match text.map(|text| text.trim_start_matches('\u{FEFF}').trim()) {
                Ok("") => None,
                text => Some((line, text.and_then(Case::parse))),
            }
        })
    }
}

fn read_text(path: &Path) -> Result<Vec<u8>, CaseError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            bytes.try_reserve_exact(file.metadata()?.len().min(MOST_FILE_BYTES + 1) as usize)?;
            file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)
        })
        .map_err(|cause| CaseError::Unreadable {
            path: path.into(),
            cause,
        })?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(CaseError::TooLarge { path: path.into() });
    }
    // Windows PowerShell's `>` writes UTF-16.
    Ok(match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => encoding.decode(&bytes).0.into_owned().into(),
        _ => bytes,
    })
}
