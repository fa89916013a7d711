//! The generator's state, and the bytes in which PyTorch keeps it.

use twinrand_core::engine::Mt19937;
use twinrand_core::engine::mt19937::{STATE, spread_seed};
use twinrand_core::plan::torch_cpu::Source;

use super::Platform;
use crate::error::require;
use crate::state::{Format, family};
use crate::torch::Release;
use crate::{Error, Result};

/// The size of `CPUGeneratorImplState` in `CPUGeneratorImpl.cpp`.
pub(super) const BYTES: usize = 5056;

/// Where that struct's fields lie. All are little-endian, and the bytes between them are zero.
mod offset {
    /// `u64`.
    pub const SEED: usize = 0;
    /// `i32`: one more than the words that are not yet spent.
    pub const LEFT: usize = 8;
    /// `i32`.
    pub const IS_SEEDED: usize = 12;
    /// `u64`, of which PyTorch reads the low half.
    pub const NEXT: usize = 16;
    /// 624 of the same.
    pub const WORDS: usize = 24;
    /// `f64`.
    pub const SPARE_NORMAL: usize = 5024;
    /// `i32`.
    pub const HAS_SPARE_NORMAL: usize = 5040;
    /// `f32`.
    pub const SPARE_FLOAT: usize = 5048;
    /// `bool`.
    pub const HAS_SPARE_FLOAT: usize = 5052;
}

/// Everything that decides an [`MtGenerator`](super::MtGenerator)'s next bytes. It belongs to no back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct MtState {
    format: Format<{ family::TORCH_CPU }>,
    pub(super) platform: Platform,
    #[cfg_attr(feature = "serde", serde(with = "crate::state::exact"))]
    pub(super) seed: u64,
    words: Vec<u32>,
    /// How many of the words are spent. A new seed has 0, and none of its words is given out.
    next: u32,
    /// The bits of the second normal of a pair, the low half first.
    spare_normal: Option<[u32; 2]>,
    /// The bits of an `f32` normal that PyTorch keeps for C++ callers. No operator here uses it.
    spare_float: Option<u32>,
    pub(super) release: Release,
}

/// Format 2 has no release, and stands for the default one.
#[cfg(feature = "serde")]
mod saved {
    use serde::{Deserialize, Deserializer};

    use super::{Format, MtState, Platform, Release, family};
    use crate::state::{Grown, read_grown};

    #[derive(Deserialize)]
    #[serde(remote = "MtState", deny_unknown_fields)]
    struct Named {
        format: Format<{ family::TORCH_CPU }>,
        platform: Platform,
        #[serde(with = "crate::state::exact")]
        seed: u64,
        words: Vec<u32>,
        next: u32,
        spare_normal: Option<[u32; 2]>,
        spare_float: Option<u32>,
        #[serde(default)]
        release: Release,
    }

    impl Grown<{ family::TORCH_CPU }> for MtState {
        const FIELDS: &[&str] = &[
            "format",
            "platform",
            "seed",
            "words",
            "next",
            "spare_normal",
            "spare_float",
            "release",
        ];

        fn fields_in(version: u32) -> usize {
            if version <= 2 { 7 } else { 8 }
        }

        fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Named::deserialize(deserializer)
        }
    }

    impl<'de> Deserialize<'de> for MtState {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            read_grown(deserializer)
        }
    }
}

fn sound(holds: bool, fault: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::DamagedState(fault))
}

impl MtState {
    pub(super) fn seeded(seed: u64, platform: Platform, release: Release) -> Self {
        Self {
            format: Format,
            platform,
            release,
            seed,
            // Only the low half of the seed reaches the engine.
            words: spread_seed(seed as u32).to_vec(),
            next: 0,
            spare_normal: None,
            spare_float: None,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        sound(self.words.len() == STATE, "it does not have 624 words")?;
        sound(
            self.next as usize <= STATE,
            "its position is past its 624 words",
        )?;
        // Such an engine gives zeros for ever, on which a rejection loop would never end.
        let is_dead = self.words[0] >> 31 == 0 && self.words[1..].iter().all(|&word| word == 0);
        sound(!is_dead, "its words are zero")
    }

    /// A copy to draw from. The state has passed [`check`](Self::check).
    pub(super) fn source(&self) -> Source {
        let joined = |[low, high]: [u32; 2]| f64::from_bits(u64::from(high) << 32 | u64::from(low));
        Source {
            engine: Mt19937 {
                state: *self.words.first_chunk().expect("the state was checked"),
                used: if self.next == 0 {
                    STATE
                } else {
                    self.next as usize
                },
            },
            spare_normal: self.spare_normal.map(joined),
        }
    }

    /// Goes on from where a copy has got to.
    pub(super) fn follow(&mut self, source: &Source) {
        // The first draw after a new seed changes the words.
        if self.next != 0 || self.words != source.engine.state {
            self.words.copy_from_slice(&source.engine.state);
            self.next = source.engine.used as u32;
        }
        let halves = |bits: u64| [bits as u32, (bits >> 32) as u32];
        self.spare_normal = source.spare_normal.map(|normal| halves(normal.to_bits()));
    }

    fn left(&self) -> u32 {
        match self.next {
            0 => 1,
            next => STATE as u32 + 1 - next,
        }
    }

    pub(super) fn to_bytes(&self) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        bytes[offset::SEED..][..8].copy_from_slice(&self.seed.to_le_bytes());
        let mut put = |at: usize, word: u32| bytes[at..][..4].copy_from_slice(&word.to_le_bytes());
        put(offset::LEFT, self.left());
        put(offset::IS_SEEDED, 1);
        put(offset::NEXT, self.next);
        for (k, &word) in self.words.iter().enumerate() {
            put(offset::WORDS + 8 * k, word);
        }
        if let Some([low, high]) = self.spare_normal {
            put(offset::SPARE_NORMAL, low);
            put(offset::SPARE_NORMAL + 4, high);
            put(offset::HAS_SPARE_NORMAL, 1);
        }
        if let Some(bits) = self.spare_float {
            put(offset::SPARE_FLOAT, bits);
            put(offset::HAS_SPARE_FLOAT, 1);
        }
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8], platform: Platform, release: Release) -> Result<Self> {
        require(
            bytes.len() == BYTES,
            "the state's length",
            "5056 bytes",
            bytes.len(),
        )?;
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at / 4]);
        let state = Self {
            format: Format,
            platform,
            release,
            seed: u64::from(word(offset::SEED + 4)) << 32 | u64::from(word(offset::SEED)),
            words: (0..STATE).map(|k| word(offset::WORDS + 8 * k)).collect(),
            next: word(offset::NEXT),
            spare_normal: (word(offset::HAS_SPARE_NORMAL) != 0)
                .then(|| [word(offset::SPARE_NORMAL), word(offset::SPARE_NORMAL + 4)]),
            spare_float: (bytes[offset::HAS_SPARE_FLOAT] != 0).then(|| word(offset::SPARE_FLOAT)),
        };
        sound(
            word(offset::IS_SEEDED) != 0,
            "it says that it was never seeded",
        )?;
        state.check()?;
        // PyTorch does not compare the two, and can then read past its words.
        let fault = "its position and its count of the words that are left disagree";
        sound(word(offset::LEFT) == state.left(), fault)?;
        Ok(state)
    }
}
