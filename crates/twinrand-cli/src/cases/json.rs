//! JSON that is read a piece at a time, straight from the file's text.
//!
//! A tree of `serde_json::Value` can be a hundred times the size of its text, and it keeps only the last
//! of a repeated key. Serde's `tag`, `untagged` and `flatten` build such a tree too, so avoid them.

use std::collections::{BTreeMap, btree_map};
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Error;
use serde_json::value::RawValue;

const ONE_LINE: &str = "a case is one JSON object on one line, which ends with LF or CRLF";
const QUOTED_CHARACTERS: usize = 12;
const MOST_FIELDS: usize = 256;
/// The limit for a key, a string or a number, each of which an error may quote.
const MOST_SCALAR_BYTES: usize = 64 << 10;

/// An object whose keys are distinct, and whose values are still text.
#[derive(Clone)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    /// Reads a whole line. An error gives its column, and the text there.
    pub fn from_line(line: &'a str) -> Result<Self> {
        Self::parse(line).map_err(|error| {
            let cause = error
                .to_string()
                .replace(" at line 1 column ", " at column ");
            match line.get(error.column().saturating_sub(1)..) {
                Some(rest) if rest.starts_with("Infinity") || rest.starts_with("NaN") => anyhow!(
                    "Python's `Infinity` or `NaN` at column {} is not JSON, which has only finite numbers: \
                    for a bound, write a large one such as 1e30",
                    error.column()
                ),
                Some(rest) if !error.is_eof() => {
                    let near: String = rest.chars().take(QUOTED_CHARACTERS).collect();
                    anyhow!("{cause}, near {near:?} ({ONE_LINE})")
                }
                _ => anyhow!("{cause} ({ONE_LINE})"),
            }
        })
    }

    pub fn new(value: &'a RawValue) -> Result<Self> {
        Ok(Self::parse(value.get()).map_err(without_position)?)
    }

    fn parse(text: &'a str) -> Result<Self, Error> {
        if !text.starts_with('{') {
            return Err(Error::custom("expected an object, which starts with `{`"));
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        let object = reader.deserialize_map(Self(BTreeMap::new()))?;
        reader.end().map(|()| object)
    }

    fn insert(&mut self, key: &RawValue, value: &'a RawValue) -> Result<()> {
        let name = String::deserialize(bounded(key)?).map_err(without_position)?;
        ensure!(
            !self.0.contains_key(&name),
            "the key `{}` is repeated",
            name.escape_debug()
        );
        ensure!(
            self.0.len() < MOST_FIELDS,
            "an object is past the limit of {MOST_FIELDS} fields"
        );
        self.0.insert(name, as_integer(bounded(value)?));
        Ok(())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(name, &value)| (&name[..], value))
    }

    /// Takes a field out, unread.
    pub fn remove(&mut self, name: &str) -> Option<&'a RawValue> {
        self.0.remove(name)
    }

    /// A field, unread.
    pub fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.0.get(name).copied()
    }

    /// Takes out a field that must be there.
    pub fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T> {
        let value = self.remove(name);
        let value = value.with_context(|| format!("missing field `{name}`"))?;
        Ok(T::deserialize(value).map_err(|error| in_field(name, error))?)
    }

    /// Takes out a field that may be absent, or null.
    pub fn optional<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>> {
        self.get(name).map_or(Ok(None), |_| self.take(name))
    }

    /// Takes out an integer of 64 bits, with or without a sign.
    pub fn take_integer(&mut self, name: &str) -> Result<i128> {
        match self.get(name) {
            Some(value) if value.get().starts_with('-') => self.take::<i64>(name).map(i128::from),
            _ => self.take::<u64>(name).map(i128::from),
        }
    }

    /// Refuses a field that has not been taken, which would otherwise be ignored.
    pub fn finish(self) -> Result<()> {
        match self.0.keys().next() {
            Some(name) => bail!("unknown field `{}`", name.escape_debug()),
            None => Ok(()),
        }
    }

    /// Reads the fields as those of a struct.
    pub fn into_struct<T: Deserialize<'a>>(self) -> Result<T> {
        Ok(T::deserialize(MapAccessDeserializer::new(Fields {
            rest: self.0.into_iter(),
            current: None,
        }))?)
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.insert(key, value).map_err(M::Error::custom)?;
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
    let digits = value
        .get()
        .strip_suffix(".0")
        .filter(|digits| digits.len() <= 15 && *digits != "-0");
    digits
        .and_then(|digits| serde_json::from_str(digits).ok())
        .unwrap_or(value)
}

/// A position within a piece of the line would mislead.
fn without_position(error: Error) -> Error {
    let position = format!(" at line {} column {}", error.line(), error.column());
    Error::custom(error.to_string().trim_end_matches(&position))
}

fn in_field(name: &str, error: Error) -> Error {
    Error::custom(format_args!("`{name}`: {}", without_position(error)))
}

/// A list whose elements are still text.
#[derive(Clone, Copy)]
pub struct List<'a>(&'a RawValue);

impl<'a> List<'a> {
    pub fn new(value: &'a RawValue) -> Result<Self> {
        ensure!(value.get().starts_with('['), "expected a list");
        Ok(Self(value))
    }

    pub fn elements(self) -> impl Iterator<Item = &'a RawValue> {
        let mut rest = self.0.get();
        // The text is valid JSON, so a bracket or a comma comes next, and only the end is no value.
        std::iter::from_fn(move || {
            rest = rest.trim_start().strip_prefix(['[', ','])?;
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let element = values.next()?.ok()?;
            rest = &rest[values.byte_offset()..];
            Some(element)
        })
    }

    /// The elements, up to a `None` for the first that is no number. A number has no comma in it.
    fn numbers(self) -> impl Iterator<Item = Option<f64>> {
        let text = self.0.get();
        let elements = text[1..text.len() - 1].trim().split_terminator(',');
        elements.map(|element| element.trim().parse().ok().filter(|x: &f64| x.is_finite()))
    }
}

/// A list of numbers. It stays text, which can be a quarter of the size of its `f64`s.
pub struct Numbers<'a>(List<'a>);

impl<'a> Numbers<'a> {
    fn new(value: &'a RawValue) -> Result<Self> {
        let list = List::new(value)?;
        if let Some(index) = list.numbers().position(|x| x.is_none()) {
            bail!("element {index} is not a finite number");
        }
        Ok(Self(list))
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        self.0.numbers().flatten()
    }
}

impl<'a> Deserialize<'a> for Numbers<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Deserialize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// Hands an object's fields to serde, and names the field in an error.
struct Fields<'a> {
    rest: btree_map::IntoIter<String, &'a RawValue>,
    current: Option<(String, &'a RawValue)>,
}

impl<'a> MapAccess<'a> for Fields<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, key: K) -> Result<Option<K::Value>, Error> {
        self.current = self.rest.next();
        let name = self
            .current
            .as_ref()
            .map(|(name, _)| StrDeserializer::new(name));
        name.map(|name| key.deserialize(name)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (name, value) = self.current.take().expect("serde reads the key first");
        seed.deserialize(value)
            .map_err(|error| in_field(&name, error))
    }
}
