//! Comparing outcomes with what was recorded.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Deserialize;
use twinrand::Backend;

use super::{Case, CaseError, Outcome, Outputs, read};

#[derive(Deserialize)]
struct Expectation {
    sha256: String,
    head: Option<String>,
    offset: Option<u64>,
}

impl Expectation {
    fn difference(&self, outcome: &Outcome) -> Option<String> {
        if !self.sha256.eq_ignore_ascii_case(&outcome.sha256()) {
            let recorded = self.head.as_deref().unwrap_or("(none)").escape_debug();
            return Some(format!(
                "other bytes: they start {}, and the recorded ones {recorded}",
                outcome.head()
            ));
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
pub struct Recording<B>(Vec<(Case<B>, Vec<Option<Expectation>>)>);

impl<B: Backend> Recording<B> {
    pub fn read(path: &Path) -> Result<Self, CaseError> {
        let with_expectations = |case| expectations(path, &case).map(|expected| (case, expected));
        let cases = read(path)?.into_iter().map(with_expectations);
        cases.collect::<Result<_, _>>().map(Self)
    }

    /// Runs every case. A call with an output and no `expect`, or the reverse, is a finding.
    pub fn verify(self, outputs: &Outputs<B>) -> Tally {
        let mut tally = Tally::default();
        for (case, mut expected) in self.0 {
            let mut report = |index, cause| {
                tally.findings.push(Finding {
                    id: case.id.clone(),
                    index,
                    cause,
                })
            };
            for (index, outcome) in case.run(outputs) {
                match (outcome, expected.get_mut(index).and_then(Option::take)) {
                    (Err(error), _) => {
                        report(index, format!("unsupported: {error:#}"));
                        expected.clear();
                    }
                    (Ok(_), None) => report(index, "has no `expect` to compare with".into()),
                    (Ok(outcome), Some(expectation)) => match expectation.difference(&outcome) {
                        Some(difference) => report(index, difference),
                        None => tally.matched += 1,
                    },
                }
            }
            for (index, _) in expected
                .iter()
                .enumerate()
                .filter(|(_, left)| left.is_some())
            {
                report(index, "has an `expect`, but no output".into());
            }
        }
        tally
    }
}

fn expectations<B>(path: &Path, case: &Case<B>) -> Result<Vec<Option<Expectation>>, CaseError> {
    let each = case.expectations.iter().enumerate().map(|(index, value)| {
        value
            .as_ref()
            .map(Expectation::deserialize)
            .transpose()
            .map_err(|error| CaseError::Malformed {
                path: path.into(),
                line: case.line,
                cause: format!("the `expect` of call {index}: {error}"),
            })
    });
    each.collect()
}
