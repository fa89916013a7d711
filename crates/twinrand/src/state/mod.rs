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
    pub const ROCRAND: u8 = 8;
    pub const CUTLASS4: u8 = 9;

    /// Each type's name, and the version that is written.
    #[cfg(feature = "serde")]
    pub(super) const FORMATS: &[(&str, u32)] = &[
        ("curand", 2),
        ("torch", 2),
        ("paddle", 3),
        ("megengine", 2),
        ("dgl", 2),
        ("dgl-parallel", 2),
        ("fog", 2),
        ("torch-cpu", 3),
        ("rocrand", 2),
        ("cutlass4", 2),
    ];
}

/// The first field of every saved state. It reads back only if it names this [`family`] and a version
/// that this release knows. Once released, a change to any state's fields needs a new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format<const FAMILY: u8>;

#[cfg(feature = "serde")]
pub(crate) use saved::{Exact, Grown, exact, exact_array, read_grown};

#[cfg(feature = "serde")]
mod saved {
    use std::fmt;
    use std::marker::PhantomData;

    use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
    use serde::de::{
        DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor,
    };
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Format;
    use super::family::FORMATS;

    /// In a binary format the field is one `u32`, as it was in format 1, with the family above the
    /// version.
    const VERSION_BITS: u32 = 8;

    impl<const FAMILY: u8> Format<FAMILY> {
        const NAME: &str = FORMATS[FAMILY as usize].0;
        const VERSION: u32 = FORMATS[FAMILY as usize].1;
        const CODE: u32 = (FAMILY as u32 + 1) << VERSION_BITS | Self::VERSION;
    }

    impl<const FAMILY: u8> Serialize for Format<FAMILY> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if serializer.is_human_readable() {
                serializer.serialize_str(&format!("{}/{}", Self::NAME, Self::VERSION))
            } else {
                serializer.serialize_u32(Self::CODE)
            }
        }
    }

    impl<'de, const FAMILY: u8> Deserialize<'de> for Format<FAMILY> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Version::<FAMILY>::deserialize(deserializer).map(|_| Self)
        }
    }

    /// A [`Format`] as it was read, for a state whose fields depend on the version.
    struct Version<const FAMILY: u8>(u32);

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
            write!(f, "format {}/{} or earlier", Self::NAME, Self::VERSION)
        }

        fn visit_str<E: Error>(self, found: &str) -> Result<u32, E> {
            let is_found = |&version: &u32| match version {
                // Format 1 named no family.
                1 => found == "1",
                _ => found == format!("{}/{version}", Self::NAME),
            };
            (1..=Self::VERSION).find(is_found).ok_or_else(|| {
                E::custom(format_args!(
                    "the state has format {}, and this generator reads format {}/{} or earlier",
                    found.escape_debug(),
                    Self::NAME,
                    Self::VERSION
                ))
            })
        }

        fn visit_u64<E: Error>(self, code: u64) -> Result<u32, E> {
            let family = (code >> VERSION_BITS).checked_sub(1);
            self.visit_str(&match family.and_then(|k| FORMATS.get(k as usize)) {
                Some((name, _)) => format!("{name}/{}", code % (1 << VERSION_BITS)),
                None => code.to_string(),
            })
        }

        fn visit_i64<E: Error>(self, code: i64) -> Result<u32, E> {
            self.visit_str(&code.to_string())
        }
    }

    /// A state to whose end later versions have added fields.
    pub(crate) trait Grown<const FAMILY: u8>: Sized {
        const FIELDS: &[&str];

        /// How many of those a state of this version has.
        fn fields_in(version: u32) -> usize;

        /// The derived reader, in which each added field has a default.
        fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
    }

    /// A format that stores no field names cannot say that a field is absent, so the version does.
    pub(crate) fn read_grown<'de, const FAMILY: u8, S: Grown<FAMILY>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<S, D::Error> {
        deserializer.deserialize_struct("State", S::FIELDS, GrownVisitor::<FAMILY, S>(PhantomData))
    }

    struct GrownVisitor<const FAMILY: u8, S>(PhantomData<S>);

    impl<'de, const FAMILY: u8, S: Grown<FAMILY>> Visitor<'de> for GrownVisitor<FAMILY, S> {
        type Value = S;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a state of type {}", Format::<FAMILY>::NAME)
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<S, A::Error> {
            S::read(MapAccessDeserializer::new(fields))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut rest: A) -> Result<S, A::Error> {
            let version: Option<Version<FAMILY>> = rest.next_element()?;
            let Version(version) = version.ok_or_else(|| A::Error::missing_field("format"))?;
            S::read(SeqAccessDeserializer::new(StoredFields {
                format: Some(Format::<FAMILY>::CODE),
                rest,
                left: S::fields_in(version) - 1,
            }))
        }
    }

    /// The fields that a version has, after its `format` has been taken from them.
    struct StoredFields<A> {
        format: Option<u32>,
        rest: A,
        left: usize,
    }

    impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for StoredFields<A> {
        type Error = A::Error;

        fn next_element_seed<T: DeserializeSeed<'de>>(
            &mut self,
            seed: T,
        ) -> Result<Option<T::Value>, A::Error> {
            if let Some(code) = self.format.take() {
                return seed.deserialize(code.into_deserializer()).map(Some);
            }
            if self.left == 0 {
                return Ok(None);
            }
            self.left -= 1;
            self.rest.next_element_seed(seed)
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
