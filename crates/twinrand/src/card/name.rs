//! From a card's name, as people type it and as `nvidia-smi` prints it, to its numbers.
//!
//! Every word must be true of the card. One that is dropped may be all that tells a laptop's part or a slice
//! from the whole.

use std::str::FromStr;

use super::{BLOCK, Card, Preset};
use crate::{Error, Result, Vendor};

/// Words that never tell two cards apart.
const DECORATION: &[&str] = &["generation", "workstation", "server", "edition"];

/// Words that tell only whose card it is.
const BRANDS: &[(&str, Vendor)] = &[
    ("nvidia", Vendor::Nvidia),
    ("geforce", Vendor::Nvidia),
    ("tesla", Vendor::Nvidia),
    ("blackwell", Vendor::Nvidia),
    ("amd", Vendor::Amd),
    ("instinct", Vendor::Amd),
    ("radeon", Vendor::Amd),
];
/// The same for what a model may start with.
const SERIES: &[(&str, Vendor)] = &[("rtx", Vendor::Nvidia), ("rx", Vendor::Amd)];

/// Other spellings of a model, and what they stand for.
const ALIASES: &[(&str, &str)] = &[
    ("pro6000maxq", "pro6000"),
    ("h20-3e", "h20"),
    ("prow7800", "w7800"),
    ("prow7900", "w7900"),
];

fn most_threads(vendor: Vendor) -> u32 {
    match vendor {
        Vendor::Nvidia => 2048,
        Vendor::Amd => 2560,
    }
}

/// Takes a pair such as `132x2048` or `amd-304x2048`, a preset's name, or another name of its card: `4070ti`, `RTX 4090`,
/// `NVIDIA A100-SXM4-80GB`, or a line of `nvidia-smi -L`. A name that fits cards with different numbers is an
/// error that lists them.
impl FromStr for Card {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(parse(text)?.0)
    }
}

impl Preset {
    /// The preset of a card's name. For a pair such as `132x2048`, all that have those numbers, which may be none.
    ///
    /// # Errors
    /// If the text does not parse as a [`Card`].
    pub fn all_named(text: &str) -> Result<Vec<Self>> {
        let (card, named) = parse(text)?;
        let fits = |it: &Self| named.map_or(it.card == card, |named| named == it);
        Ok(Card::PRESETS.iter().copied().filter(fits).collect())
    }
}

fn parse(text: &str) -> Result<(Card, Option<&'static Preset>)> {
    let name = text.trim().to_lowercase();
    let (vendor, numbers) = match name.strip_prefix("amd") {
        Some(rest) => (Vendor::Amd, rest.trim_start_matches(['-', '_', ' '])),
        None => (Vendor::Nvidia, &*name),
    };
    let pair = numbers.split_once(['x', '×']);
    let card = match pair.map(|(sms, threads)| (sms.trim().parse(), threads.trim().parse())) {
        Some((Ok(sms), Ok(threads))) => of_pair(vendor, sms, threads).map(|card| (card, None)),
        _ => of_name(&Name::new(without_listing(&name))).map(|it| (it.card, Some(it))),
    };
    card.map_err(|reason| Error::UnknownCard {
        name: text.into(),
        reason,
    })
}

fn of_pair(vendor: Vendor, sms: u32, threads: u32) -> Result<Card, String> {
    let is_real = threads.is_multiple_of(BLOCK) && threads <= most_threads(vendor);
    if !is_real && (sms, threads) != (Card::NV.sm_count, Card::NV.threads_per_sm) {
        return Err(format!(
            "no card has {threads} threads in a multiprocessor. For a machine with several cards, name one"
        ));
    }
    let card = Card::new(sms, threads).map_err(|error| error.to_string())?;
    Ok(card.with_vendor(vendor))
}

fn of_name(name: &Name) -> Result<&'static Preset, String> {
    let is_model = |preset: &&Preset| {
        name.vendors.iter().all(|&it| it == preset.card.vendor)
            && name.is_model(&Name::new(preset.name).model)
    };
    let forms: Vec<_> = Card::PRESETS.iter().filter(is_model).collect();
    let lacks =
        |preset: &Preset, detail: &String| !preset.details.split(' ').any(|own| own == detail);
    let fits = |preset: &&Preset| !name.details.iter().any(|detail| lacks(preset, detail));
    let fitting: Vec<_> = forms.iter().copied().filter(fits).collect();
    match (&forms[..], &fitting[..]) {
        (_, [only]) => Ok(only),
        ([], _) => Err(no_model(&name.model)),
        (_, []) => Err(format!(
            "{} does not come as `{}`, so this may be a laptop's GPU or a slice, with numbers of its own",
            listed(forms),
            name.details.join(" ")
        )),
        _ => Err(format!("it could be any of {}", listed(fitting))),
    }
}

fn no_model(model: &str) -> String {
    let is_similar = |preset: &&Preset| Name::new(preset.name).model.contains(model);
    let similar: Vec<_> = Card::PRESETS.iter().filter(is_similar).collect();
    let names = if similar.is_empty() {
        listed(Card::PRESETS)
    } else {
        listed(similar)
    };
    format!("it is none of {names}. A laptop's GPU or a slice has numbers of its own")
}

fn listed<'a>(presets: impl IntoIterator<Item = &'a Preset>) -> String {
    let names: Vec<_> = presets
        .into_iter()
        .map(|preset| format!("`{}`", preset.name))
        .collect();
    names.join(", ")
}

/// The name in a line of `nvidia-smi -L` or of PyTorch's `collect_env`: `GPU 0: NAME (UUID: GPU-…)`.
fn without_listing(line: &str) -> &str {
    let numbered = line
        .strip_prefix("gpu ")
        .and_then(|rest| rest.split_once(':'));
    let name = match numbered {
        Some((number, name)) if number.parse::<u32>().is_ok() => name,
        _ => line,
    };
    match name.split_once("(uuid: gpu-") {
        // A list of several cards goes on after the first UUID.
        Some((name, uuid)) if !uuid.contains(char::is_whitespace) => name,
        _ => name,
    }
}

struct Name {
    /// The words that are no details, run together, without a leading `rtx` or `rx`.
    model: String,
    /// The vendor that each of its brands belongs to.
    vendors: Vec<Vendor>,
    /// The words about memory and packaging. Every size ends in `gb`.
    details: Vec<String>,
}

impl Name {
    fn new(lower_case: &str) -> Self {
        let is_digit = |c: char| c.is_ascii_digit();
        let is_separator = |c: char| c.is_whitespace() || "_-()®™".contains(c);
        let words = lower_case.split(is_separator);
        let mut words = words
            .filter(|word| !word.is_empty() && !DECORATION.contains(word))
            .peekable();
        let (mut model, mut details, mut vendors) = (String::new(), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let (number, unit) =
                word.split_at(word.len() - word.trim_start_matches(is_digit).len());
            // A size may be written `12 GB`.
            let is_size = !number.is_empty() && matches!(unit, "g" | "gb" | "gib")
                || unit.is_empty()
                    && words
                        .next_if(|next| matches!(*next, "gb" | "gib"))
                        .is_some();
            if let Some(&(_, vendor)) = BRANDS.iter().find(|(brand, _)| *brand == word) {
                vendors.push(vendor);
            } else if is_size {
                details.push(format!("{number}gb"));
            } else if ["sxm", "hbm", "pcie", "dgxs", "fhhl", "oam"]
                .iter()
                .any(|start| word.starts_with(start))
            {
                details.push(word.into());
            } else {
                // Two numbers stay two: `H20 0` is no H200.
                if model.ends_with(is_digit) && !number.is_empty() {
                    model.push('-');
                }
                model.push_str(word);
            }
        }
        if let Some(&(series, vendor)) = SERIES.iter().find(|(it, _)| model.starts_with(it)) {
            model.drain(..series.len());
            vendors.push(vendor);
        }
        Self {
            model,
            vendors,
            details,
        }
    }

    fn is_model(&self, model: &str) -> bool {
        // `4080s` is short for `4080 Super`.
        self.model == model
            || model.strip_suffix("uper") == Some(&self.model)
            || ALIASES.contains(&(&self.model, model))
    }
}
