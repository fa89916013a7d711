//! The names of cuRAND's generators and orderings.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Error, Result};

macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        ///
        /// It prints as, and parses from, its name in lower case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$variant_doc])* #[cfg_attr(feature = "serde", serde(rename = $name))] $variant,)*
        }

        impl $type {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name,)* })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Error::Parameter {
                        name: $what,
                        expected: concat!("one of", $(" `", $name, "`",)*),
                        value: format!("{name:?}"),
                    }),
                }
            }
        }
    };
}

named! {
    /// One of cuRAND's generator types, or a Sobol generator with our own scramble.
    #[doc(alias = "curandRngType_t")]
    Kind, "the generator" {
        /// `CURAND_RNG_PSEUDO_PHILOX4_32_10`.
        #[doc(alias = "CURAND_RNG_PSEUDO_PHILOX4_32_10")]
        Philox = "philox",
        /// `CURAND_RNG_PSEUDO_XORWOW`, cuRAND's default.
        #[doc(alias = "CURAND_RNG_PSEUDO_XORWOW")]
        Xorwow = "xorwow",
        /// `CURAND_RNG_PSEUDO_MRG32K3A`.
        #[doc(alias = "CURAND_RNG_PSEUDO_MRG32K3A")]
        Mrg32k3a = "mrg32k3a",
        /// `CURAND_RNG_PSEUDO_MTGP32`.
        #[doc(alias = "CURAND_RNG_PSEUDO_MTGP32")]
        Mtgp32 = "mtgp32",
        /// `CURAND_RNG_PSEUDO_MT19937`.
        #[doc(alias = "CURAND_RNG_PSEUDO_MT19937")]
        Mt19937 = "mt19937",
        /// `CURAND_RNG_QUASI_SOBOL32`.
        #[doc(alias = "CURAND_RNG_QUASI_SOBOL32")]
        Sobol32 = "sobol32",
        /// `CURAND_RNG_QUASI_SOBOL64`.
        #[doc(alias = "CURAND_RNG_QUASI_SOBOL64")]
        Sobol64 = "sobol64",
        /// `CURAND_RNG_QUASI_SCRAMBLED_SOBOL32`. Its tables are read from the installed libcurand.
        #[doc(alias = "CURAND_RNG_QUASI_SCRAMBLED_SOBOL32")]
        ScrambledSobol32 = "scrambled_sobol32",
        /// `CURAND_RNG_QUASI_SCRAMBLED_SOBOL64`. Its tables are read from the installed libcurand.
        #[doc(alias = "CURAND_RNG_QUASI_SCRAMBLED_SOBOL64")]
        ScrambledSobol64 = "scrambled_sobol64",
        /// Not cuRAND's: 32-bit Sobol points with a random linear scramble and shift from the seed.
        SeededSobol32 = "seeded_sobol32",
        /// Not cuRAND's: the same scramble at 64 bits.
        SeededSobol64 = "seeded_sobol64",
    }
}

impl Kind {
    /// The width of a Sobol generator, 32 or 64, and `None` for a pseudorandom one.
    pub fn sobol_bits(self) -> Option<usize> {
        match self {
            Self::Sobol32 | Self::ScrambledSobol32 | Self::SeededSobol32 => Some(32),
            Self::Sobol64 | Self::ScrambledSobol64 | Self::SeededSobol64 => Some(64),
            _ => None,
        }
    }
}

named! {
    /// The order in which a generator fills the output.
    #[doc(alias = "curandOrdering_t")]
    Ordering, "the ordering" {
        /// `CURAND_ORDERING_PSEUDO_DEFAULT`. For Sobol it is `CURAND_ORDERING_QUASI_DEFAULT`: the first
        /// coordinate of every point, then the second, and so on.
        #[doc(alias = "CURAND_ORDERING_PSEUDO_DEFAULT")]
        Default = "default",
        /// `CURAND_ORDERING_PSEUDO_BEST`, which is the default one.
        #[doc(alias = "CURAND_ORDERING_PSEUDO_BEST")]
        Best = "best",
        /// `CURAND_ORDERING_PSEUDO_LEGACY`: fewer lanes for MRG32k3a and MTGP32.
        #[doc(alias = "CURAND_ORDERING_PSEUDO_LEGACY")]
        Legacy = "legacy",
        /// `CURAND_ORDERING_PSEUDO_SEEDED`, for XORWOW alone: a seed for each lane.
        #[doc(alias = "CURAND_ORDERING_PSEUDO_SEEDED")]
        Seeded = "seeded",
        /// `CURAND_ORDERING_PSEUDO_DYNAMIC`. It depends on the GPU, so it is always refused.
        #[doc(alias = "CURAND_ORDERING_PSEUDO_DYNAMIC")]
        Dynamic = "dynamic",
        /// Not cuRAND's, and for Sobol alone: one whole point after another.
        Interleaved = "interleaved",
    }
}
