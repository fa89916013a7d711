//! The subcommands of `gen`, and their flags: one for each operator that takes only numbers and flags.

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgMatches, Command, FromArgMatches, Subcommand};
use twinrand::request::{Argument, Kind, Operator, Parameter};

use super::integer;
use super::source::{FAMILIES, Family};

/// The other names that people know an operator or a parameter by.
const ALIASES: &[(&str, &str)] = &[
    ("uniform", "rand"),
    ("normal", "randn"),
    ("log_normal", "lognormal"),
    ("rate", "lambda"),
];

/// An operator's name, and the flags that were typed after it.
#[derive(Clone)]
pub struct Distribution {
    name: String,
    typed: Vec<(&'static Parameter, Value)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Real(f64),
    Integer(i128),
    Flag(bool),
}

impl Value {
    fn parse(kind: Kind, text: &str) -> Result<Self> {
        Ok(match kind {
            Kind::Real => Self::Real(text.parse()?),
            Kind::Integer => Self::Integer(integer::parse(text)?),
            Kind::Flag => Self::Flag(text.parse()?),
            _ => bail!("a tensor cannot be typed"),
        })
    }

    /// The default, unless it is something that cannot be typed, such as `None`.
    fn usual(parameter: &Parameter) -> Option<Self> {
        Self::parse(parameter.kind, parameter.default?).ok()
    }
}

impl From<Value> for Argument<'_> {
    fn from(value: Value) -> Self {
        match value {
            Value::Real(value) => Self::Real(value),
            Value::Integer(value) => Self::Integer(value),
            Value::Flag(value) => Self::Flag(value),
        }
    }
}

impl Default for Distribution {
    fn default() -> Self {
        let (name, typed) = ("uniform".into(), Vec::new());
        Self { name, typed }
    }
}

impl Distribution {
    /// The family's operator of this name. A flag that only another family has must be at its default.
    pub fn operator(&self, family: &Family) -> Result<&'static Operator> {
        let (name, owner) = (&self.name, family.name);
        let operator = find(family, name).with_context(|| {
            let others: Vec<_> = offers(name).map(|(other, _)| other.example).collect();
            let others = others.join(" or ");
            format!("{owner} has no {name}: use a generator that does, as in --generator {others}")
        })?;
        for &(flag, value) in &self.typed {
            let is_taken = operator.parameters.iter().any(|own| own.name == flag.name);
            ensure!(
                is_taken || Value::usual(flag) == Some(value),
                "{owner}'s {name} takes no --{}: {}",
                kebab(flag.name),
                operator.summary
            );
        }
        Ok(operator)
    }

    pub fn typed(&self, parameter: &str) -> Option<Value> {
        let mut typed = self.typed.iter();
        typed.find_map(|&(flag, value)| (flag.name == parameter).then_some(value))
    }

    /// The number that fills a tensor, for a parameter that is only a number in another family.
    pub fn number(&self, parameter: &str) -> Option<f64> {
        let flag = flags(&self.name)
            .into_iter()
            .find(|flag| flag.name == parameter)?;
        match self.typed(parameter).or(Value::usual(flag))? {
            Value::Real(number) => Some(number),
            Value::Integer(_) | Value::Flag(_) => None,
        }
    }
}

fn kebab(name: &str) -> String {
    name.replace('_', "-")
}

fn aliases(name: &str) -> impl Iterator<Item = &'static str> {
    let pairs = ALIASES.iter();
    pairs.filter_map(move |&(known, alias)| (known == name).then_some(alias))
}

fn find(family: &Family, name: &str) -> Option<&'static Operator> {
    family.operators.iter().find(|known| known.name == name)
}

/// Each family that has an operator of this name.
fn offers(name: &str) -> impl Iterator<Item = (&'static Family, &'static Operator)> {
    let families = FAMILIES.iter();
    families.filter_map(|family| Some((family, find(family, name)?)))
}

fn can_be_typed(parameter: &Parameter) -> bool {
    matches!(parameter.kind, Kind::Real | Kind::Integer | Kind::Flag)
}

/// The parameters that any family's operator of this name can take from the command line.
fn flags(name: &str) -> Vec<&'static Parameter> {
    let mut flags: Vec<&Parameter> = Vec::new();
    for parameter in offers(name).flat_map(|(_, operator)| operator.parameters) {
        if can_be_typed(parameter) && flags.iter().all(|flag| flag.name != parameter.name) {
            flags.push(parameter);
        }
    }
    flags
}

fn flag(parameter: &'static Parameter) -> Arg {
    let flag = Arg::new(parameter.name)
        .long(kebab(parameter.name))
        .short((parameter.name == "p").then_some('p'))
        .aliases(aliases(parameter.name))
        .value_name(parameter.name.to_uppercase())
        .value_parser(|text: &str| Value::parse(parameter.kind, text))
        .required(parameter.default.is_none());
    let flag = match Value::usual(parameter).and(parameter.default) {
        Some(default) => flag.help(format!("[default: {default}]")),
        None => flag,
    };
    match parameter.kind {
        Kind::Flag => (flag.num_args(0..=1).require_equals(true)).default_missing_value("true"),
        _ => flag.allow_hyphen_values(true),
    }
}

fn subcommand(name: &'static str) -> Command {
    let offers: Vec<_> = offers(name).collect();
    let alike = offers.chunk_by(|(_, one), (_, other)| one.summary == other.summary);
    let about = alike.map(|offers| {
        let families: Vec<_> = offers.iter().map(|(family, _)| family.name).collect();
        format!("{}: {}", families.join(", "), offers[0].1.summary)
    });
    Command::new(kebab(name))
        .about(about.collect::<Vec<_>>().join(" "))
        .aliases(name.contains('_').then_some(name))
        .visible_aliases(aliases(name))
        .args(flags(name).into_iter().map(flag))
}

impl Subcommand for Distribution {
    fn augment_subcommands(mut command: Command) -> Command {
        for operator in FAMILIES.iter().flat_map(|family| family.operators) {
            let is_new = command.find_subcommand(kebab(operator.name)).is_none();
            if is_new && operator.parameters.iter().all(can_be_typed) {
                command = command.subcommand(subcommand(operator.name));
            }
        }
        command
            .subcommand_value_name("DISTRIBUTION")
            .subcommand_help_heading("Distributions (uniform is the default)")
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        offers(&name.replace('-', "_")).next().is_some()
    }
}

impl FromArgMatches for Distribution {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Some((name, matches)) = matches.subcommand() else {
            return Ok(Self::default());
        };
        let name = name.replace('-', "_");
        let typed = flags(&name).into_iter();
        let typed = typed.filter_map(|flag| Some((flag, *matches.get_one(flag.name)?)));
        let typed = typed.collect();
        Ok(Self { name, typed })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
