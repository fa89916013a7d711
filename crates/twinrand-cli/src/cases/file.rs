//! Reading a case file. All of it is checked before any of it runs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};
use twinrand::Backend;

use super::outputs::MOST_BYTES;
use super::{Case, apis};

/// Several hundred times the largest file that the project ships.
const MOST_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        path: PathBuf,
        cause: std::io::Error,
    },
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

#[derive(Deserialize)]
#[serde(expecting = "a case")]
struct Line {
    id: String,
    api: String,
    setup: Map<String, Value>,
    calls: Vec<Map<String, Value>>,
}

pub fn read<B: Backend>(path: &Path) -> Result<Vec<Case<B>>, CaseError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| CaseError::Unreadable {
            path: path.into(),
            cause,
        })?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(CaseError::TooLarge { path: path.into() });
    }
    let lines = bytes
        .split(|&byte| byte == b'\n')
        .zip(1..)
        .map(|(text, line)| {
            parse(text, line).map_err(|cause| CaseError::Malformed {
                path: path.into(),
                line,
                cause,
            })
        });
    let cases: Vec<_> = lines
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    if cases.is_empty() {
        Err(CaseError::Empty { path: path.into() })
    } else {
        Ok(cases)
    }
}

/// The case on one line, unless the line is blank.
fn parse<B: Backend>(text: &[u8], line: usize) -> Result<Option<Case<B>>, String> {
    let text = str::from_utf8(text).map_err(|_| "the text is not UTF-8")?;
    // Files that were joined have a byte-order mark on later lines too.
    let text = text.trim_start_matches('\u{FEFF}').trim();
    if text.is_empty() {
        return Ok(None);
    }
    let Line {
        id,
        api,
        setup,
        mut calls,
    } = serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string().replace(" line 1 column", " column");
        format!("{cause} (a case is one JSON object on one line)")
    })?;
    // The id is the first word of each line that `replay` prints.
    if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(format!("the id must be one word, but is {id:?}"));
    }
    // It would pass for a field that is absent, and so for a default.
    if let Some((name, _)) = setup.iter().find(|(_, value)| value.is_null()) {
        return Err(format!("the setup: `{name}` is null"));
    }
    let lengths = calls.iter().filter_map(|call| call.get("n")?.as_u64());
    if let Some(n) = lengths.max().filter(|&n| n > MOST_BYTES) {
        return Err(format!(
            "{n} elements are past the limit of {} GiB for a tensor",
            MOST_BYTES >> 30
        ));
    }
    let expectations = calls.iter_mut().map(|call| call.remove("expect")).collect();
    Ok(Some(Case {
        id,
        line,
        expectations,
        program: apis::program(&api, setup, calls)?,
    }))
}
