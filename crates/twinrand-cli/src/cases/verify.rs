//! Comparing outcomes with what was recorded.

use std::fmt::{self, Display};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use twinrand::Device;

use super::case::Call;
use super::json::Object;
use super::outputs::HEAD_BYTES;
use super::{Case, CaseError, CaseFile, Outcome};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    sha256: String,
    head: Option<String>,
    offset: Option<u64>,
}

impl Expectation {
    fn of(call: &Call) -> Result<Option<Self>> {
        let read = |expect| Object::new(expect)?.into_struct();
        call.expect.map(read).transpose().context("`expect`")
    }

    /// What the heads tell about outputs whose hashes differ.
    fn compare_heads(&self, head: &str) -> String {
        match &self.head {
            None => format!("they start {head}"),
            Some(recorded) if !recorded.eq_ignore_ascii_case(head) => format!(
                "they start {head}, and the recorded ones {}",
                recorded.escape_debug()
            ),
            Some(_) if head.len() == 2 * HEAD_BYTES => {
                format!("the first {HEAD_BYTES} agree, so the difference lies later")
            }
            Some(_) => "all agree with the recorded head, but not with the recorded sha256".into(),
        }
    }

    fn difference(&self, outcome: &Outcome) -> Option<String> {
        if !self.sha256.eq_ignore_ascii_case(&outcome.sha256()) {
            return Some(format!(
                "other bytes: {}",
                self.compare_heads(&outcome.head())
            ));
        }
        if (self.head.as_ref()).is_some_and(|head| !head.eq_ignore_ascii_case(&outcome.head())) {
            let heads = self.compare_heads(&outcome.head());
            return Some(format!("the bytes have the recorded sha256, but {heads}"));
        }
        let recorded = self
            .offset
            .filter(|&offset| outcome.offset != Some(offset))?;
        let found = outcome
            .offset
            .map_or("absent".into(), |offset| offset.to_string());
        Some(format!(
            "the offset is {found}, and the recorded one {recorded}"
        ))
    }
}

/// A call that did not give what was recorded.
#[derive(Debug)]
pub struct Finding {
    pub id: String,
    pub index: usize,
    pub cause: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.id, self.index, self.cause)
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub matched: usize,
    pub findings: Vec<Finding>,
}

/// A case file whose every `expect` has been checked too.
pub struct Recording(CaseFile);

impl Recording {
    pub fn read(path: &Path) -> Result<Self, CaseError> {
        let check = |case: &Case| case.check_calls(|call| Expectation::of(&call).map(drop));
        CaseFile::read_and_check(path, check).map(Self)
    }

    /// Runs every case, and gives a verdict for each call that has an output or an `expect`. To have only
    /// one of the two is a finding.
    pub fn verdicts<'a>(&'a self, device: &'a Device) -> impl Iterator<Item = Result<(), Finding>> {
        self.0.cases().flat_map(|case| {
            let steps = case.run(device).zip(case.calls()).enumerate();
            steps.filter_map(move |(index, (step, call))| {
                let expected = call.and_then(|call| Expectation::of(&call));
                let cause = match (step, expected.expect("the file has been checked")) {
                    (Ok(None), None) => return None,
                    (Err(error), _) => Some(format!("unsupported: {error:#}")),
                    (Ok(None), Some(_)) => Some("has an `expect`, but no output".into()),
                    (Ok(Some(_)), None) => Some("has no `expect` to compare with".into()),
                    (Ok(Some(outcome)), Some(expected)) => expected.difference(&outcome),
                };
                Some(cause.map_or(Ok(()), |cause| {
                    let id = case.id.clone();
                    Err(Finding { id, index, cause })
                }))
            })
        })
    }

    /// All the [`verdicts`](Self::verdicts) at once.
    pub fn verify(&self, device: &Device) -> Tally {
        let mut tally = Tally::default();
        for verdict in self.verdicts(device) {
            match verdict {
                Ok(()) => tally.matched += 1,
                Err(finding) => tally.findings.push(finding),
            }
        }
        tally
    }
}
