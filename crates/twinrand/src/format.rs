//! What all saved generator states have in common: a version, and integers that any JSON tool keeps.

/// The types of state. Binary formats store these numbers, so new ones go last.
pub(crate) mod family {
    pub const CURAND: u8 = 0;
    pub const TORCH: u8 = 1;
    pub const PADDLE: u8 = 2;
    pub const MEGENGINE: u8 = 3;
    pub const DGL: u8 = 4;
    pub const DGL_PARALLEL: u8 = 5;
    pub const FOG: u8 = 6;
    pub const TORCH_CPU: u8 = 7;

    #[cfg(feature = "serde")]
    pub(super) const NAMES: &[&str] = &[
        "curand",
        "torch",
        "paddle",
        "megengine",
        "dgl",
        "dgl-parallel",
        "fog",
        "torch-cpu",
    ];
}

/// The first field of every saved state. It reads back only if it names this [`family`] and a version
/// that this release knows. Once released, a change to any state's fields needs a new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format<const FAMILY: u8>;

#[cfg(feature = "serde")]
pub(crate) use saved::{Exact, Version, exact, exact_array};

#[cfg(feature = "serde")]
mod saved {
    use std::fmt;

    use serde::de::{Error, Unexpected, Visitor};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Format;
    use super::family::NAMES;

    const VERSION: u32 = 2;
    /// In a binary format the field is one `u32`, as it was in format 1, with the family above the
    /// version.
    const VERSION_BITS: u32 = 8;

    impl<const FAMILY: u8> Serialize for Format<FAMILY> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if serializer.is_human_readable() {
                serializer.serialize_str(&format!("{}/{VERSION}", NAMES[usize::from(FAMILY)]))
            } else {
                serializer.serialize_u32((u32::from(FAMILY) + 1) << VERSION_BITS | VERSION)
            }
        }
    }

    impl<'de, const FAMILY: u8> Deserialize<'de> for Format<FAMILY> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Version::<FAMILY>::deserialize(deserializer).map(|_| Self)
        }
    }

    /// A [`Format`] as it was read, for a state whose fields depend on the version.
    pub(crate) struct Version<const FAMILY: u8>(pub u32);

    impl<'de, const FAMILY: u8> Deserialize<'de> for Version<FAMILY> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            if deserializer.is_human_readable() {
                deserializer.deserialize_any(Format::<FAMILY>).map(Self)
            } else {
                deserializer.deserialize_u32(Format::<FAMILY>).map(Self)
            }
        }
    }

    impl<const FAMILY: u8> Visitor<'_> for Format<FAMILY> {
        type Value = u32;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "format {}/{VERSION} or 1", NAMES[usize::from(FAMILY)])
        }

        fn visit_str<E: Error>(self, found: &str) -> Result<u32, E> {
            let own = format!("{}/{VERSION}", NAMES[usize::from(FAMILY)]);
            // Format 1 named no family.
            if found == own || found == "1" {
                return Ok(if found == own { VERSION } else { 1 });
            }
            Err(E::custom(format_args!(
                "the state has format {}, and this generator reads format {own} or 1",
                found.escape_debug()
            )))
        }

        fn visit_u64<E: Error>(self, code: u64) -> Result<u32, E> {
            let family = (code >> VERSION_BITS).checked_sub(1);
            self.visit_str(&match family.and_then(|k| NAMES.get(k as usize)) {
                Some(name) => format!("{name}/{}", code % (1 << VERSION_BITS)),
                None => code.to_string(),
            })
        }

        fn visit_i64<E: Error>(self, code: i64) -> Result<u32, E> {
            self.visit_str(&code.to_string())
        }
    }

    /// JavaScript's `Number.MAX_SAFE_INTEGER`. It rounds larger numbers, and so do many JSON tools.
    const LARGEST_SAFE: u64 = (1 << 53) - 1;

    /// An integer that a text format stores as a string of digits if a double might not hold it.
    pub(crate) struct Exact(pub u64);

    impl Serialize for Exact {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if serializer.is_human_readable() && self.0 > LARGEST_SAFE {
                serializer.collect_str(&self.0)
            } else {
                serializer.serialize_u64(self.0)
            }
        }
    }

    impl<'de> Deserialize<'de> for Exact {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            if deserializer.is_human_readable() {
                deserializer.deserialize_any(ExactVisitor).map(Self)
            } else {
                u64::deserialize(deserializer).map(Self)
            }
        }
    }

    struct ExactVisitor;

    impl Visitor<'_> for ExactVisitor {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an integer from 0 to 2^64 - 1, as a number or a string of digits")
        }

        fn visit_u64<E: Error>(self, number: u64) -> Result<u64, E> {
            Ok(number)
        }

        fn visit_i64<E: Error>(self, number: i64) -> Result<u64, E> {
            u64::try_from(number).map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
        }

        fn visit_str<E: Error>(self, digits: &str) -> Result<u64, E> {
            let refused = |_| E::invalid_value(Unexpected::Str(digits), &self);
            digits.parse().map_err(refused)
        }
    }

    /// For `serde(with)`, on every `u64` of a state.
    pub(crate) mod exact {
        use super::{Deserialize, Deserializer, Exact, Serialize, Serializer};

        pub fn serialize<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
            Exact(*number).serialize(serializer)
        }

        pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
            Exact::deserialize(deserializer).map(|exact| exact.0)
        }
    }

    /// The same for an array.
    pub(crate) mod exact_array {
        use super::{Deserialize, Deserializer, Exact, Serialize, Serializer};

        pub fn serialize<S: Serializer>(all: &[u64; 3], serializer: S) -> Result<S::Ok, S::Error> {
            all.map(Exact).serialize(serializer)
        }

        pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<[u64; 3], D::Error> {
            <[Exact; 3]>::deserialize(from).map(|all| all.map(|exact| exact.0))
        }
    }
}
