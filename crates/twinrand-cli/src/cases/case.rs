//! One line of a case file, and the rules that hold for every `api`.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use serde_json::value::RawValue;
use twinrand::{DType, Device};

use super::json::{Object, elements};
use super::{Outcome, apis};
use crate::tensors;

pub struct Case<'a> {
    pub id: String,
    pub(super) api: String,
    pub(super) setup: Object<'a>,
    calls: &'a RawValue,
}

pub(super) struct Call<'a> {
    pub op: String,
    pub expect: Option<&'a RawValue>,
    /// The other fields.
    pub arguments: Object<'a>,
}

impl<'a> Case<'a> {
    /// Further fields, such as `origin`, are notes for people.
    pub(super) fn parse(line: &'a str) -> Result<Self> {
        let value = serde_json::from_str(line).map_err(|error| syntax_error(line, &error))?;
        let mut fields = Object::new(value)?;
        let case = Self {
            id: fields.take("id")?,
            api: fields.take("api")?,
            setup: Object::new(fields.take("setup")?).context("the setup")?,
            calls: fields.take("calls")?,
        };
        // The id is the first word of each line that `replay` prints.
        let id = &case.id;
        if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
            bail!("the id must be one word, but is {id:?}");
        }
        // It would pass for a field that is absent, and so for a default.
        if let Some((name, _)) = case.setup.fields().find(|(_, value)| value.get() == "null") {
            bail!("the setup: `{name}` is null");
        }
        ensure!(
            case.calls().next().is_some(),
            "the case has no calls: `calls` must be a list of one or more"
        );
        Ok(case)
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = Result<Call<'a>>> + use<'a> {
        elements(self.calls).map(Call::parse)
    }

    /// The first error in reading or checking a call, with that call's index.
    pub(super) fn check_calls(&self, check: impl Fn(Call) -> Result<()>) -> Result<()> {
        self.calls().enumerate().try_for_each(|(index, call)| {
            call.and_then(&check)
                .with_context(|| format!("call {index}"))
        })
    }

    /// The outcome of each call, if it has an output. A call that cannot run is the last.
    pub fn run(
        &self,
        device: &'a Device,
    ) -> impl Iterator<Item = Result<Option<Outcome>>> + use<'a> {
        let steps = apis::start(self, device);
        let mut steps = Some(steps.unwrap_or_else(|error| Box::new([Err(error)].into_iter())));
        std::iter::from_fn(move || {
            let step = steps.as_mut()?.next()?;
            steps.take_if(|_| step.is_err());
            Some(step)
        })
    }
}

impl<'a> Call<'a> {
    fn parse(value: &'a RawValue) -> Result<Self> {
        let mut arguments = Object::new(value)?;
        if let Some(n) = arguments.get("n").and_then(|n| n.get().parse().ok()) {
            // It is too long even for the smallest type.
            tensors::length(DType::U8, n)?;
        }
        Ok(Self {
            op: arguments.take("op")?,
            expect: arguments.remove("expect"),
            arguments,
        })
    }
}

/// The error's column, the text there, and the rule that the line has most likely broken.
fn syntax_error(line: &str, error: &serde_json::Error) -> Error {
    let cause = error.to_string().replace("line 1 column", "column");
    let rest = line.get(error.column().saturating_sub(1)..);
    let near: String = rest.unwrap_or_default().chars().take(12).collect();
    let rule = if near.starts_with("Infinity") || near.starts_with("NaN") {
        "JSON has only finite numbers: for a bound, write a large one such as 1e30"
    } else {
        "a case is one JSON object on one line, which ends with LF or CRLF"
    };
    anyhow!("{cause}, near {near:?} ({rule})")
}
