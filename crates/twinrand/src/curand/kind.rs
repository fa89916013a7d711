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
    /// One of cuRAND's generator types.
    Kind, "the generator" {
        /// `CURAND_RNG_PSEUDO_PHILOX4_32_10`.
        Philox = "philox",
        /// `CURAND_RNG_PSEUDO_XORWOW`, cuRAND's default.
        Xorwow = "xorwow",
        /// `CURAND_RNG_PSEUDO_MRG32K3A`.
        Mrg32k3a = "mrg32k3a",
    }
}

named! {
    /// The order in which a pseudorandom generator's lanes fill the output.
    Ordering, "the ordering" {
        /// `CURAND_ORDERING_PSEUDO_DEFAULT`.
        Default = "default",
        /// `CURAND_ORDERING_PSEUDO_BEST`, which is the default one.
        Best = "best",
        /// `CURAND_ORDERING_PSEUDO_LEGACY`: fewer lanes for MRG32k3a and MTGP32.
        Legacy = "legacy",
        /// `CURAND_ORDERING_PSEUDO_SEEDED`, for XORWOW alone: a seed for each lane.
        Seeded = "seeded",
        /// `CURAND_ORDERING_PSEUDO_DYNAMIC`. It depends on the GPU, so it is always refused.
        Dynamic = "dynamic",
    }
}
