//! From a card's name, as people type it and as `nvidia-smi` prints it, to its numbers.

use std::str::FromStr;

use super::{CARD_NAMES, Card};
use crate::{Error, Result};

/// Words that never tell two cards apart.
const DECORATION: &[&str] = &[
    "nvidia",
    "geforce",
    "tesla",
    "blackwell",
    "generation",
    "workstation",
    "server",
    "edition",
];

/// Takes a pair such as `132x2048`, a preset's name, or another name of its card: `4070ti`, `RTX 4090` or
/// `NVIDIA A100-SXM4-80GB`. A name that fits cards with different numbers is an error that lists them.
impl FromStr for Card {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let pair = name.split_once(['x', '×']);
        let pair = pair.map(|(sms, threads)| (sms.trim().parse(), threads.trim().parse()));
        if let Some((Ok(sms), Ok(threads))) = pair {
            return Self::new(sms, threads);
        }
        let spelled = name.replace([' ', '_'], "-");
        match Self::PRESETS.iter().find(|preset| preset.name == spelled) {
            Some(preset) => Ok(preset.card),
            None => recognise(&name).map_err(|expected| Error::Parameter {
                name: "the card",
                expected,
                value: format!("{text:?}"),
            }),
        }
    }
}

/// The card of a name in lower case, or else the names that would do.
fn recognise(name: &str) -> Result<Card, &'static str> {
    // A size may be written `12 GB`.
    let name = format!("{name} ").replace(" gb ", "gb ");
    let (details, model) = details_and_model(&name);
    let has = |start| details.iter().any(|word| word.starts_with(start));
    match &*model {
        "h100" if has("pcie") => Ok(Card::H100_PCIE),
        "h100" if has("nvl") => Ok(Card::H100_NVL),
        "h100" if has("sxm") || has("hbm3") => Ok(Card::H100_SXM),
        "h100" => Err("one form of the H100: `h100-sxm`, `h100-pcie` or `h100-nvl`"),
        "3080" if has("10g") => Ok(Card::RTX_3080),
        "3080" if has("12g") => Ok(Card::RTX_3080_12GB),
        "3080" => Err("one form of the RTX 3080: `rtx-3080-10gb` or `rtx-3080-12gb`"),
        "6000" => Err(
            "one RTX 6000: `rtx-a6000`, `rtx-6000-ada`, `rtx-pro-6000`, or `72x1024` for the Quadro",
        ),
        "pro6000maxq" => Ok(Card::RTX_PRO_6000),
        // Any other word, such as `laptop` or `mig`, may mean other numbers, and so matches nothing.
        _ => (Card::PRESETS.iter())
            .find(|preset| preset.name.trim_start_matches("rtx").replace('-', "") == model)
            .map(|preset| preset.card)
            .ok_or(CARD_NAMES),
    }
}

/// The words about memory and packaging, and the others run together, without a leading `rtx`.
fn details_and_model(name: &str) -> (Vec<&str>, String) {
    let is_detail = |word: &&str| {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_size = unit != *word && matches!(unit, "g" | "gb");
        is_size
            || word.starts_with("sxm")
            || word.starts_with("hbm")
            || matches!(*word, "pcie" | "nvl")
    };
    let words = name.split([' ', '_', '-']);
    let (details, model): (Vec<_>, Vec<_>) = words
        .filter(|word| !DECORATION.contains(word))
        .partition(is_detail);
    (details, model.concat().trim_start_matches("rtx").into())
}
