//! The binomial distribution, as PyTorch samples it.
//!
//! Its kernel mixes three precisions: the tensors' type, the working type, and `f64` wherever a constant
//! takes part. Each rounding here is one of that kernel's, and so is the fusing (nvcc 13.0, sm_90).

use super::Rng;
use crate::FloatType;
use crate::math::{Intrinsics, Real, ceil, floor, fma, sqrt};
use crate::plan::any_span::rounded_to;

/// From this mean on, rejection is quicker than counting.
const LEAST_MEAN_FOR_REJECTION: f32 = 10.0;

/// The successes in `count` trials of probability `p`, for tensors of type `float`.
#[inline(always)]
pub fn binomial<R: Intrinsics>(rng: &mut Rng, count: R, p: R, float: FloatType) -> R {
    if count <= R::ZERO || p <= R::ZERO {
        return R::ZERO;
    }
    if p >= R::ONE {
        return count;
    }
    // For a count that is NaN, PyTorch's loop never ends.
    if count.is_nan() || p.is_nan() {
        return count + p;
    }
    let counts_failures = p > R::from_f32(0.5);
    let p = if counts_failures { R::ONE - p } else { p };
    let events = if rounded_to(float, count * p) >= R::from_f32(LEAST_MEAN_FOR_REJECTION) {
        transformed_rejection(rng, count, p, float)
    } else {
        waiting_times(rng, count, p)
    };
    if counts_failures {
        count - events
    } else {
        events
    }
}

/// A uniform in [0, 1) from the low 24 bits of a word, in `f64` too.
#[inline(always)]
fn uniform<R: Real>(rng: &mut Rng) -> R {
    R::from_f32((rng.word() & 0xFF_FFFF) as f32 / (1 << 24) as f32)
}

/// Counts how many geometric gaps between successes fit in `count` trials.
#[inline(always)]
fn waiting_times<R: Intrinsics>(rng: &mut Rng, count: R, p: R) -> R {
    let log_of_failure = p.accurate_log_of_complement();
    let (mut trials, mut successes) = (R::ZERO, R::ZERO);
    loop {
        trials = trials + ceil(uniform::<R>(rng).cuda_log() / log_of_failure);
        if trials > count {
            return successes;
        }
        successes = successes + R::ONE;
    }
}

/// Hörmann's BTRS (J. Stat. Comput. Simul. 46, 1993), with the paper's letters.
#[inline(always)]
fn transformed_rejection<R: Real>(rng: &mut Rng, n: R, p: R, float: FloatType) -> R {
    let held = |value| rounded_to(float, value);
    let (one, half, wide) = (R::ONE, R::from_f32(0.5), R::to_f64);

    let (mean, q) = (held(n * p), held(one - p));
    let deviation = wide(sqrt(held(mean * q)));
    let b = R::from_f64(fma(deviation, 2.53, 1.15));
    let a = R::from_f64(fma(wide(p), 0.01, fma(wide(b), 0.0248, -0.0873)));
    let c = match float {
        FloatType::F16 | FloatType::BF16 => mean + half,
        FloatType::F32 | FloatType::F64 => fma(n, p, half),
    };
    let v_r = R::from_f64(0.92 - 4.2 / wide(b));
    loop {
        let u = uniform::<R>(rng) - half;
        let (v, u_s) = (uniform::<R>(rng), half - u.abs());
        let k = held(floor(fma((a + a) / u_s + b, u, c)));
        if k < R::ZERO || k > n {
            continue;
        }
        if wide(u_s) >= 0.07 && v <= v_r {
            return k;
        }

        // The logarithm of k's probability over that of the mode m.
        let (r, m) = (held(p / q), floor(held(held(n + one) * p)));
        let (past_m, past_k) = (n - m + one, held(held(n - k) + one));
        let terms = [
            wide(((m + one) / (r * past_m)).cuda_log()),
            wide(held(n + one) * (past_m / past_k).cuda_log()),
            wide((r * past_k / held(k + one)).cuda_log()),
        ];
        let leading = fma(wide(m) + 0.5, terms[0], terms[1]);
        let log_ratio =
            fma(wide(k) + 0.5, terms[2], leading) + stirling_tail(m) + stirling_tail(n - m)
                - stirling_tail(k)
                - stirling_tail(held(n - k));

        let alpha = R::from_f64((2.83 + 5.1 / wide(b)) * deviation);
        if (v * alpha / (a / (u_s * u_s) + b)).cuda_log() <= R::from_f64(log_ratio) {
            return k;
        }
    }
}

/// What Stirling's formula lacks of ln k!, rounded to the working type.
#[inline(always)]
pub(crate) fn stirling_tail<R: Real>(k: R) -> f64 {
    /// As `stirling_approx_tail` in PyTorch's `Distributions.h` rounds them.
    const FIRST: [f64; 10] = [
        0.081_061_466_795_327_2,
        0.041_340_695_955_409_2,
        0.027_677_925_684_998_3,
        0.020_790_672_103_765_09,
        0.016_644_691_189_821_1,
        0.013_876_128_823_070_7,
        0.011_896_709_945_891_7,
        0.010_411_265_261_972,
        0.009_255_462_182_712_73,
        0.008_330_563_433_362_87,
    ];
    let tail = match FIRST.get(k.to_f64() as usize) {
        Some(&tail) => tail,
        None => {
            let next = k + R::ONE;
            let square = (next * next).to_f64();
            (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / next.to_f64()
        }
    };
    R::from_f64(tail).to_f64()
}
