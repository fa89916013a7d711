//! The saved form of [`Positions`]: a list of stretches while they are few, and then a packed table.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use twinrand_core::plan::curand::runs::{LanePlace, Run};

use super::{Move, Positions, Stretch, Table};
use crate::state::Exact;

/// So many stretches take as much text as the smallest table.
const MOST_LISTED: usize = 256;
/// Above any generator's lanes. A table of equal entries has no digits to bound it.
const MOST_LANES: u32 = 1 << 17;
/// Those of URL-safe Base64, which no text format escapes.
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const DIGIT_BITS: u32 = DIGITS.len().ilog2();

#[derive(Serialize, Deserialize)]
#[serde(rename = "Positions", deny_unknown_fields)]
struct Saved {
    lanes: u32,
    cursor: u32,
    queue: Vec<Listed>,
    /// Present just when the queue is empty, which in format 1 it never is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    table: Option<PackedTable>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Stretch", deny_unknown_fields)]
struct Listed {
    lanes: u32,
    position: Exact,
    spare: Option<Exact>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PackedTable {
    positions: Packed,
    /// How far each lane's spare is behind its position, or 0 if it has none.
    spares: Packed,
}

/// Numbers as their excess over the least, in `bits` bits each, the low ones first.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Packed {
    least: Exact,
    bits: u32,
    digits: String,
}

impl Packed {
    fn new(numbers: impl Iterator<Item = u64> + Clone) -> Self {
        let least = numbers.clone().min().unwrap_or(0);
        let spread = numbers.clone().max().unwrap_or(0) - least;
        let bits = u64::BITS - spread.leading_zeros();
        let digit = |pending| char::from(DIGITS[pending as usize % DIGITS.len()]);
        let (mut digits, mut pending, mut pending_bits) = (String::new(), 0, 0);
        for number in numbers {
            pending |= u128::from(number - least) << pending_bits;
            pending_bits += bits;
            while pending_bits >= DIGIT_BITS {
                digits.push(digit(pending));
                (pending, pending_bits) = (pending >> DIGIT_BITS, pending_bits - DIGIT_BITS);
            }
        }
        digits.extend((pending_bits > 0).then(|| digit(pending)));
        Self {
            least: Exact(least),
            bits,
            digits,
        }
    }

    /// The numbers, if there are just `count` sound ones.
    fn numbers(&self, count: u32) -> Option<Vec<u64>> {
        let mask = u128::from(u64::MAX) >> u64::BITS.checked_sub(self.bits)?;
        let (mut digits, mut pending, mut pending_bits) = (self.digits.bytes(), 0, 0);
        let mut numbers = Vec::new();
        for _ in 0..count {
            while pending_bits < self.bits {
                let digit = digits.next()?;
                let value = DIGITS.iter().position(|&known| known == digit)?;
                pending |= (value as u128) << pending_bits;
                pending_bits += DIGIT_BITS;
            }
            numbers.push(self.least.0.checked_add((pending & mask) as u64)?);
            (pending, pending_bits) = (pending >> self.bits, pending_bits - self.bits);
        }
        digits.next().is_none().then_some(numbers)
    }
}

impl PackedTable {
    fn new(Table { positions, spares }: &Table) -> Self {
        let behind = |(position, &spare): (&u64, &u64)| match spare {
            LanePlace::NO_SPARE => 0,
            _ => position.wrapping_sub(spare),
        };
        Self {
            positions: Packed::new(positions.iter().copied()),
            spares: Packed::new(positions.iter().zip(spares).map(behind)),
        }
    }

    fn unpacked(&self, lanes: u32) -> Option<Table> {
        let positions = self.positions.numbers(lanes)?;
        let spare = |(position, behind): (&u64, u64)| match behind {
            0 => LanePlace::NO_SPARE,
            _ => position.wrapping_sub(behind),
        };
        let distances = self.spares.numbers(lanes)?;
        let spares = positions.iter().zip(distances).map(spare).collect();
        Some(Table { positions, spares })
    }
}

impl Serialize for Positions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut start = 0;
        let listed = |Run { end, place }| Listed {
            lanes: (end - std::mem::replace(&mut start, end)) as u32,
            position: Exact(place.position),
            spare: (place.spare != LanePlace::NO_SPARE).then_some(Exact(place.spare)),
        };
        // A record that was loaded and never resumed may be damaged, and then has no table.
        let is_sound = self.lanes <= MOST_LANES && self.check(self.lanes).is_ok();
        let (queue, table) = if is_sound && self.fewest_runs().nth(MOST_LISTED).is_some() {
            let table = PackedTable::new(&self.clone().into_table());
            (Vec::new(), Some(table))
        } else {
            (self.fewest_runs().map(listed).collect(), None)
        };
        let saved = Saved {
            lanes: self.lanes,
            cursor: self.cursor,
            queue,
            table,
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Positions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["lanes", "cursor", "queue", "table"];
        let Saved {
            lanes,
            cursor,
            queue,
            table,
        } = deserializer.deserialize_struct("Positions", fields, SavedVisitor)?;
        if let Some(packed) = table {
            let is_sound = queue.is_empty() && cursor < lanes && lanes <= MOST_LANES;
            let table = is_sound.then(|| packed.unpacked(lanes)).flatten();
            let damaged = crate::Error::DamagedState("its table does not match its lanes");
            let table = table.ok_or_else(|| D::Error::custom(damaged))?;
            return Ok(Self::unmoved(lanes, cursor, Some(table)));
        }
        let stretch = |listed: Listed| Stretch {
            lanes: listed.lanes,
            moved: Move::to(LanePlace {
                position: listed.position.0,
                spare: listed.spare.map_or(LanePlace::NO_SPARE, |spare| spare.0),
            }),
        };
        Ok(Self {
            lanes,
            cursor,
            queue: queue.into_iter().map(stretch).collect(),
            settled: None,
        })
    }
}

/// A format that stores no field names cannot say that the table is absent, so the queue does.
struct SavedVisitor;

impl<'de> Visitor<'de> for SavedVisitor {
    type Value = Saved;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the positions of a generator's lanes")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Saved, A::Error> {
        Saved::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Saved, A::Error> {
        let missing = A::Error::missing_field;
        let mut saved = Saved {
            lanes: fields.next_element()?.ok_or_else(|| missing("lanes"))?,
            cursor: fields.next_element()?.ok_or_else(|| missing("cursor"))?,
            queue: fields.next_element()?.ok_or_else(|| missing("queue"))?,
            table: None,
        };
        if saved.queue.is_empty() {
            saved.table = fields.next_element()?.flatten();
        }
        Ok(saved)
    }
}
