//! JSON objects and lists whose parts stay text until they are asked for.
//!
//! A call's fields depend on its operator, so no struct can declare them. A tree of `serde_json::Value` can be
//! a hundred times the size of its text, and it keeps only the last of a repeated key. Serde's `tag`,
//! `untagged` and `flatten` build such a tree too, so avoid them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

const MOST_FIELDS: usize = 256;
/// The limit for a key, a string or a number, each of which an error may quote.
const MOST_SCALAR_BYTES: usize = 64 << 10;

/// An object whose keys are distinct.
#[derive(Clone)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn new(value: &'a RawValue) -> Result<Self> {
        ensure!(value.get().starts_with('{'), "expected an object");
        let object = value.deserialize_map(Self(BTreeMap::new()));
        object.map_err(without_position)
    }

    fn insert(&mut self, key: &RawValue, value: &'a RawValue) -> Result<()> {
        let name = String::deserialize(bounded(key)?).map_err(without_position)?;
        if self.0.contains_key(&name) {
            bail!("the key `{}` is repeated", name.escape_debug());
        }
        if self.0.len() == MOST_FIELDS {
            bail!("an object is past the limit of {MOST_FIELDS} fields");
        }
        self.0.insert(name, as_integer(bounded(value)?));
        Ok(())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &&'a RawValue)> {
        self.0.iter()
    }

    pub fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.0.get(name).copied()
    }

    pub fn remove(&mut self, name: &str) -> Option<&'a RawValue> {
        self.0.remove(name)
    }

    /// Takes out a field that must be there.
    pub fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T> {
        let value = self.remove(name);
        let value = value.with_context(|| format!("missing field `{name}`"))?;
        T::deserialize(value).map_err(|error| anyhow!("{name}: {}", without_position(error)))
    }

    /// Takes out a field that may be absent, or null.
    pub fn optional<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>> {
        self.get(name).map_or(Ok(None), |_| self.take(name))
    }

    /// Refuses a field that has not been taken, which would otherwise be ignored.
    pub fn finish(self) -> Result<()> {
        match self.0.keys().next() {
            Some(name) => bail!("unknown field `{}`", name.escape_debug()),
            None => Ok(()),
        }
    }

    pub fn into_struct<T: Deserialize<'a>>(self) -> Result<T> {
        serde_path_to_error::deserialize(self.0.into_deserializer()).map_err(without_position)
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.insert(key, value).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

fn bounded(value: &RawValue) -> Result<&RawValue> {
    let text = value.get();
    ensure!(
        text.len() <= MOST_SCALAR_BYTES || text.starts_with(['[', '{']),
        "a string or number is past the limit of {} KiB",
        MOST_SCALAR_BYTES >> 10
    );
    Ok(value)
}

/// A whole number that was written as a float, such as `4.0`, without its fraction. One of more than 15 digits
/// may have been rounded on the way, and is left as it is.
fn as_integer(value: &RawValue) -> &RawValue {
    let digits = value.get().strip_suffix(".0");
    let exact = digits.filter(|digits| digits.len() <= 15 && *digits != "-0");
    exact
        .and_then(|digits| serde_json::from_str(digits).ok())
        .unwrap_or(value)
}

/// A position within a piece of the line would mislead.
fn without_position(error: impl Display) -> Error {
    let text = error.to_string();
    let cause = text.split(" at line 1 column ").next().unwrap_or_default();
    anyhow!("{cause}")
}

/// The elements of a list, one at a time. Any other value has none.
pub fn elements(list: &RawValue) -> impl Iterator<Item = &RawValue> {
    let mut rest = list.get();
    // The text is valid JSON, so a bracket or a comma comes next, and only the end is no value.
    std::iter::from_fn(move || {
        rest = rest.trim_start().strip_prefix(['[', ','])?;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let element = values.next()?.ok()?;
        rest = &rest[values.byte_offset()..];
        Some(element)
    })
}

/// A list of numbers. Its text can be a quarter of the size of its `f64`s.
#[derive(Deserialize)]
#[serde(try_from = "&RawValue")]
pub struct Numbers<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> TryFrom<&'a RawValue> for Numbers<'a> {
    type Error = Error;

    fn try_from(list: &'a RawValue) -> Result<Self> {
        ensure!(list.get().starts_with('['), "expected a list");
        let is_finite = |element: &RawValue| element.get().parse().is_ok_and(f64::is_finite);
        match elements(list).position(|element| !is_finite(element)) {
            Some(index) => bail!("element {index} is not a finite number"),
            None => Ok(Self(list)),
        }
    }
}

impl Numbers<'_> {
    pub fn iter(&self) -> impl Iterator<Item = f64> {
        elements(self.0).flat_map(|element| element.get().parse())
    }
}
