//! A card in a saved state. An NVIDIA card is its two numbers. An AMD card has a mark besides, which a release
//! that knows no vendors refuses.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Card;
use crate::Vendor;

/// A binary format cannot leave a field out, so there the mark is this bit of the threads.
const AMD_BIT: u32 = 1 << 31;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Card", deny_unknown_fields)]
struct Text {
    sm_count: u32,
    threads_per_sm: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    amd: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Card", deny_unknown_fields)]
struct Binary {
    sm_count: u32,
    threads_per_sm: u32,
}

impl Serialize for Card {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (sm_count, amd) = (self.sm_count, self.vendor == Vendor::Amd);
        if serializer.is_human_readable() {
            let threads_per_sm = self.threads_per_sm;
            Text {
                sm_count,
                threads_per_sm,
                amd,
            }
            .serialize(serializer)
        } else {
            let threads_per_sm = self.threads_per_sm | if amd { AMD_BIT } else { 0 };
            Binary {
                sm_count,
                threads_per_sm,
            }
            .serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Card {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (sms, threads, amd) = if deserializer.is_human_readable() {
            let card = Text::deserialize(deserializer)?;
            (card.sm_count, card.threads_per_sm, card.amd)
        } else {
            let card = Binary::deserialize(deserializer)?;
            let marked = card.threads_per_sm;
            (card.sm_count, marked & !AMD_BIT, marked & AMD_BIT != 0)
        };
        let card = Self::new(sms, threads).map_err(D::Error::custom)?;
        Ok(card.with_vendor(if amd { Vendor::Amd } else { Vendor::Nvidia }))
    }
}
