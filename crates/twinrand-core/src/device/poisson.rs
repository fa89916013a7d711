//! `curand_poisson`. The constants and the fusing are those that nvcc 13.0 gives cuRAND's header.

use core::f64::consts::{LN_2, LOG2_E};
use core::hint::select_unpredictable as select;
use core::marker::PhantomData;

use super::State;
use crate::engine::{Engine, Philox};
use crate::math::{expf, f64_to_i32, floor, fma, log_positive, sfu};
use crate::plan::unrolled;
use crate::transform::{Map, PoissonFromNormal};

pub(crate) const PRODUCT_BELOW: f64 = 64.0;
pub(crate) const NORMAL_ABOVE: f64 = 4000.0;

/// Where the loops give up. A live engine needs under 200 rounds; MRG32k3a's one dead seed, which
/// hangs cuRAND, needs them all.
const MOST_ROUNDS: u32 = 4096;

/// How the rejection method rounds `rate - a * b`, its proposal. CUDA's assembler decides that anew
/// for each call in each kernel, and the two forms give different counts about once in 600,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proposal {
    /// One fused multiply-add.
    Fused,
    /// The product is rounded before it is subtracted.
    Unfused,
}

impl<E: Engine> State<E> {
    /// `curand_poisson`: a count `k` from 0 up, with probability `e^-rate rate^k / k!`.
    ///
    /// Below a rate of 64 it multiplies uniforms, up to 4000 it rejects, and above that it rounds a
    /// [`normal_double`](Self::normal_double). A rate that is negative or NaN gives 0, and counts
    /// stop at `u32::MAX`.
    ///
    /// From 64 to 4000, about one of cuRAND's own counts in 600,000 depends on the kernel around the
    /// call. These are those of a kernel with one call, in a loop. [`poisson_with`](Self::poisson_with) has both.
    #[doc(alias = "curand_poisson")]
    #[inline(always)]
    pub fn poisson(&mut self, rate: f64) -> u32 {
        self.poisson_with(rate, E::POISSON_PROPOSAL)
    }

    /// [`poisson`](Self::poisson), as it is in a kernel that has this form of the proposal.
    #[inline(always)]
    pub fn poisson_with(&mut self, rate: f64, proposal: Proposal) -> u32 {
        if rate > NORMAL_ABOVE {
            rounded(rate, self.normal_double())
        } else if rate >= PRODUCT_BELOW {
            self.poisson_by_rejection(rate as f32, proposal)
        } else {
            self.poisson_by_product(rate as f32)
        }
    }

    #[inline(always)]
    fn poisson_by_product(&mut self, rate: f32) -> u32 {
        let (mut product, mut count) = (expf(rate) * self.uniform(), 0);
        while product > 1.0 && count < MOST_ROUNDS {
            count += 1;
            product *= self.uniform();
        }
        count
    }

    #[inline(always)]
    fn poisson_by_rejection(&mut self, rate: f32, proposal: Proposal) -> u32 {
        let method = Rejection::<Instructions>::new(rate);
        for _ in 0..MOST_ROUNDS {
            let x = floor(method.position(self.uniform(), proposal));
            let height = self.uniform();
            let envelope = method.envelope(x);
            if Rejection::is_possible(x, envelope) {
                let log_mass = method.log_mass(x, log_factorial(x as u32));
                if height * envelope < Instructions::exp(log_mass) {
                    return x as u32;
                }
            }
        }
        rate as u32
    }
}

/// The routines that the rejection method calls.
pub(crate) trait Routines {
    fn rsqrt(x: f32) -> f32;
    fn rcp(x: f32) -> f32;
    fn log(x: f32) -> f32;
    fn exp(x: f32) -> f32;
}

/// cuRAND's routines, which are the GPU's approximate instructions.
pub(crate) struct Instructions;

impl Routines for Instructions {
    #[inline(always)]
    fn rsqrt(x: f32) -> f32 {
        sfu::rsqrt_ftz(x)
    }

    #[inline(always)]
    fn rcp(x: f32) -> f32 {
        sfu::rcp_ftz(x)
    }

    #[inline(always)]
    fn log(x: f32) -> f32 {
        (f64::from(sfu::lg2_ftz(x)) * LN_2) as f32
    }

    #[inline(always)]
    fn exp(x: f32) -> f32 {
        sfu::ex2_ftz((f64::from(x) * LOG2_E) as f32)
    }
}

/// Proposes from a smooth stand-in for the distribution function, which can be inverted.
pub(crate) struct Rejection<M> {
    pub rate: f32,
    pub slope: f32,
    bias: f32,
    routines: PhantomData<M>,
}

impl<M: Routines> Rejection<M> {
    #[inline(always)]
    pub fn new(rate: f32) -> Self {
        Self {
            rate,
            slope: Self::fitted(rate, [0x3DFD_F8D9, 0x3FB7_5B84, 0x3984_F70F]),
            bias: Self::fitted(rate, [0x3FFC_A5DC, 0x3E58_07D3, 0x3F71_280C]),
            routines: PhantomData,
        }
    }

    #[inline(always)]
    fn fitted(rate: f32, [shift, scale, base]: [u32; 3]) -> f32 {
        let root = M::rsqrt(rate - f32::from_bits(shift));
        fma(root, f32::from_bits(scale), f32::from_bits(base))
    }

    /// The proposal, before it is rounded down.
    #[inline(always)]
    pub fn position(&self, uniform: f32, proposal: Proposal) -> f32 {
        let logit = M::log(M::rsqrt(uniform) - 1.0);
        let (width, distance) = (M::rcp(self.slope), self.bias + logit);
        match proposal {
            Proposal::Fused => fma(-width, distance, self.rate),
            Proposal::Unfused => self.rate - width * distance,
        }
    }

    #[inline(always)]
    fn cumulative(&self, x: f32) -> f32 {
        let root = 1.0 + M::exp(fma(self.slope, self.rate - x, -self.bias));
        M::rcp(root * root)
    }

    #[inline(always)]
    pub fn envelope(&self, x: f32) -> f32 {
        (self.cumulative(x + 1.0) - self.cumulative(x)) * 1.3
    }

    #[inline(always)]
    pub fn log_mass(&self, x: f32, log_factorial: f32) -> f32 {
        fma(x, M::log(self.rate), -self.rate) - log_factorial
    }
}

impl Rejection<Instructions> {
    #[inline(always)]
    fn is_possible(x: f32, envelope: f32) -> bool {
        x >= 0.0 && f64::from(envelope) >= 1e-20
    }

    /// One round with no branch: its count, and whether that is accepted.
    #[inline(always)]
    pub fn round(&self, [uniform, height]: [f32; 2], proposal: Proposal) -> (u32, bool) {
        let x = floor(self.position(uniform, proposal));
        let envelope = self.envelope(x);
        // It is `x as u32`, which would not vectorise, for every `x` that is possible.
        let n = f64_to_i32(x.into()) as u32;
        let small = SMALL_LOG_FACTORIALS[n as usize % 8];
        let log_mass = self.log_mass(x, select(n < 8, small, stirling(n)));
        let is_accepted =
            Self::is_possible(x, envelope) & (height * envelope < Instructions::exp(log_mass));
        (n, is_accepted)
    }
}

impl State<Philox> {
    /// Four Poisson counts. Above a rate of 4000 they come from
    /// [`normal4_double`](Self::normal4_double), past the cache.
    #[doc(alias = "curand_poisson4")]
    #[inline(always)]
    pub fn poisson4(&mut self, rate: f64) -> [u32; 4] {
        let mut counts = [0; 4];
        if rate > NORMAL_ABOVE {
            let normals = self.normal4_double();
            unrolled(
                4,
                #[inline(always)]
                |i| counts[i] = rounded(rate, normals[i]),
            );
        } else {
            // cuRAND has a copy of the method for each count, and only the first is left unfused.
            let mut proposal = Proposal::Unfused;
            for _ in 0..4 {
                let count = self.poisson_with(rate, proposal);
                counts = [counts[1], counts[2], counts[3], count];
                proposal = Proposal::Fused;
            }
        }
        counts
    }
}

#[inline(always)]
pub(crate) fn rounded(rate: f64, normal: f64) -> u32 {
    match PoissonFromNormal::new(rate).map(normal) {
        // A negative normal made the count NaN, which CUDA converts to 2^31 where Rust gives 0.
        0 if rate == f64::INFINITY => 1 << 31,
        count => count,
    }
}

static SMALL_LOG_FACTORIALS: [f32; 8] = [
    0.0,
    0.0,
    LN_2 as f32,
    1.791_759_469_228_055_f64 as f32,
    3.178_053_830_347_945_8_f64 as f32,
    4.787_491_742_782_046_f64 as f32,
    6.579_251_212_010_101_f64 as f32,
    8.525_161_361_065_415_f64 as f32,
];

/// ln(n!).
#[inline(always)]
pub(crate) fn log_factorial(n: u32) -> f32 {
    match SMALL_LOG_FACTORIALS.get(n as usize) {
        Some(&value) => value,
        None => stirling(n),
    }
}

/// ln(n!) from 8 on, by Stirling's series (Hart's approximation 5404).
#[inline(always)]
fn stirling(n: u32) -> f32 {
    const SERIES: [u64; 5] = [
        0x3F4B_68B9_9273_8FBF,
        0xBF43_80D0_1E4F_7B8C,
        0x3F4A_019F_A29F_7264,
        0xBF66_C16C_16B2_ACEC,
        0x3FB5_5555_5555_5545,
    ];
    let a = f64::from(n) + 1.0;
    let inverse = 1.0 / a;
    let mut series = f64::from_bits(0xBF5A_C321_0347_83F9);
    for term in SERIES {
        series = fma(series, inverse * inverse, f64::from_bits(term));
    }
    let correction = fma(series, inverse, f64::from_bits(0x3FED_67F1_C864_BEAE));
    let half_log = 0.5 * log_positive(a);
    (fma(a - 0.5, half_log, -a) + fma(a - 0.5, half_log, correction)) as f32
}
