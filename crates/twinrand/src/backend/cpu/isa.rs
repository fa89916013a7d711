//! Choosing an instruction set at run time.

use std::fmt::{self, Display};
use std::hint::black_box;
use std::ops::Range;

use super::Cpu;

/// An instruction set of the CPU back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// One value at a time, on any processor.
    Scalar,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// x86-64 with AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

impl Isa {
    /// The instruction sets that this processor has, the slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Scalar, Self::Avx2, Self::Avx512, Self::Neon]
            .into_iter()
            .filter(|isa| isa.is_available())
    }

    pub(super) fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::arch::is_x86_feature_detected as has;

        match self {
            Self::Scalar => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => has!("avx2") && has!("fma"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => {
                has!("avx512f")
                    && has!("avx512bw")
                    && has!("avx512cd")
                    && has!("avx512dq")
                    && has!("avx512vl")
            }
            other => {
                other == Self::Neon && cfg!(all(target_arch = "aarch64", target_feature = "neon"))
            }
        }
    }
}

impl Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Scalar => "scalar",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        })
    }
}

/// Hands out the indices of a loop that the compiler may vectorise.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    scalar: bool,
}

impl Pace {
    /// For a loop outside [`Cpu::vectorized`].
    pub const PLAIN: Self = Self { scalar: false };

    /// `0..count`. Under [`Isa::Scalar`] the indices are opaque, so that it stays scalar code on
    /// targets whose baseline has vectors, and is a second opinion on the other levels.
    #[inline(always)]
    pub fn up_to(self, count: usize) -> impl Iterator<Item = usize> {
        self.over(0..count)
    }

    /// The same for any range.
    #[inline(always)]
    pub fn over(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        indices.map(move |index| if self.scalar { black_box(index) } else { index })
    }
}

impl Cpu {
    /// Runs serial code where a fused multiply-add is an instruction, not a call. `body` and all it calls
    /// must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn with_fma<W>(self, written: &mut W, body: impl Fn(&mut W) + Copy) {
        self.vectorized(
            written,
            #[inline(always)]
            move |written, _| body(written),
        );
    }

    /// Runs `body` compiled for this back end's instruction set.
    ///
    /// `body` and all it calls must be `#[inline(always)]`. What its loop writes goes in `written`:
    /// as a `&mut` argument it is known to overlap nothing, which the vectoriser needs.
    #[inline(always)]
    pub(crate) fn vectorized<W: ?Sized>(self, written: &mut W, body: impl Fn(&mut W, Pace) + Copy) {
        macro_rules! compiled {
            ($scalar:expr $(, $features:literal)?) => {{
                $(#[target_feature(enable = $features)])?
                #[inline(never)]
                fn run<W: ?Sized>(written: &mut W, body: impl Fn(&mut W, Pace)) {
                    body(written, Pace { scalar: $scalar });
                }
                run(written, body)
            }};
        }
        match self.isa {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a `Cpu` only holds an instruction set that was detected.
            Isa::Avx2 => unsafe { compiled!(false, "avx2,fma") },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a `Cpu` only holds an instruction set that was detected.
            Isa::Avx512 => unsafe {
                compiled!(false, "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")
            },
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => compiled!(false),
            _ => compiled!(true),
        }
    }
}
