//! The version of saved generator states.

/// The first field of every saved state. It reads back only if it names a format that this release
/// knows. A change to any state's fields needs a new number here, and a migration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "u32", try_from = "u32"))]
pub(crate) struct Format;

const VERSION: u32 = 1;

impl From<Format> for u32 {
    fn from(_: Format) -> u32 {
        VERSION
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        (version == VERSION).then_some(Self).ok_or_else(|| {
            format!("the state has format {version}, and this twinrand reads format {VERSION}")
        })
    }
}
