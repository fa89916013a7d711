//! Replays a GPU's results for every approximate instruction and math routine.

use half::{bf16, f16};
use twinrand_core::math::{self, sfu};

/// Sweeps above this many inputs take too long for every run.
const QUICK: u64 = 1 << 16;

/// A function from bit patterns to a bit pattern. One of a single argument ignores the second.
type OnBits = fn(u64, u64) -> u64;

fn function(name: &str) -> OnBits {
    macro_rules! on_bits {
        ($float:ty, |$x:ident, $y:pat_param| $result:expr) => {
            |x, y| {
                let ($x, $y) = (<$float>::from_bits(x as _), <$float>::from_bits(y as _));
                $result.to_bits().into()
            }
        };
    }
    macro_rules! any_nan {
        ($float:ty, |$x:ident, $y:pat_param| $result:expr) => {
            on_bits!($float, |$x, $y| Some($result)
                .filter(|r| !r.is_nan())
                .unwrap_or(<$float>::NAN))
        };
    }
    match name {
        "sin" => on_bits!(f32, |x, _| sfu::sin(x)),
        "cos" => on_bits!(f32, |x, _| sfu::cos(x)),
        "sin_cos.0" => on_bits!(f32, |x, _| sfu::sin_cos(x).0),
        "sin_cos.1" => on_bits!(f32, |x, _| sfu::sin_cos(x).1),
        "lg2" => on_bits!(f32, |x, _| sfu::lg2(x)),
        "lg2_ftz" => on_bits!(f32, |x, _| sfu::lg2_ftz(x)),
        "ex2" => on_bits!(f32, |x, _| sfu::ex2(x)),
        "ex2_ftz" => on_bits!(f32, |x, _| sfu::ex2_ftz(x)),
        "rcp_ftz" => on_bits!(f32, |x, _| sfu::rcp_ftz(x)),
        "rsqrt_ftz" => on_bits!(f32, |x, _| sfu::rsqrt_ftz(x)),
        "div" => on_bits!(f32, |x, y| sfu::div(x, y)),
        "rcp_f64" => on_bits!(f64, |x, _| sfu::rcp_f64(x)),
        "rsqrt_f64" => on_bits!(f64, |x, _| sfu::rsqrt_f64(x)),

        "f32_to_f16" => on_bits!(f32, |x, _| math::f32_to_f16(x)),
        "f32_to_bf16" => on_bits!(f32, |x, _| math::f32_to_bf16(x)),
        "f64_to_f16" => on_bits!(f64, |x, _| math::f64_to_f16(x)),
        "f16_to_f32" => on_bits!(f16, |x, _| math::f16_to_f32(x)),
        "bf16_to_f32" => on_bits!(bf16, |x, _| math::bf16_to_f32(x)),

        "logf" => any_nan!(f32, |x, _| math::logf(x)),
        "expf" => any_nan!(f32, |x, _| math::expf(x)),
        "sinf" => any_nan!(f32, |x, _| math::sinf(x)),
        "cosf" => any_nan!(f32, |x, _| math::cosf(x)),
        "erff" => any_nan!(f32, |x, _| math::erff(x)),
        "erfcf" => any_nan!(f32, |x, _| math::erfcf(x)),
        "normcdff" => any_nan!(f32, |x, _| math::normcdff(x)),
        "powf" => any_nan!(f32, |x, y| math::powf(x, y)),
        "fast_logf" => any_nan!(f32, |x, _| math::fast_logf(x)),
        "fast_expf" => any_nan!(f32, |x, _| math::fast_expf(x)),
        "fast_tanf" => any_nan!(f32, |x, _| math::fast_tanf(x)),
        "log" => any_nan!(f64, |x, _| math::log(x)),
        "log1p" => any_nan!(f64, |x, _| math::log1p(x)),
        "exp" => any_nan!(f64, |x, _| math::exp(x)),
        "pow" => any_nan!(f64, |x, y| math::pow(x, y)),

        "logf_positive" => on_bits!(f32, |x, _| math::logf(x)),
        "log_positive" => on_bits!(f64, |x, _| math::log_positive(x)),
        "box_muller_radius" => on_bits!(f32, |x, _| math::box_muller_radius(x)),
        "box_muller_radius_f64" => on_bits!(f64, |x, _| math::box_muller_radius_f64(x)),
        "erfcinvf" => on_bits!(f32, |x, _| math::erfcinvf(x)),
        "erfcinv" => on_bits!(f64, |x, _| math::erfcinv(x)),
        "tan" => on_bits!(f64, |x, _| math::tan(x)),
        "sincospi.0" => on_bits!(f64, |x, _| math::sincospi(x).0),
        "sincospi.1" => on_bits!(f64, |x, _| math::sincospi(x).1),
        _ => panic!("no function is named {name}"),
    }
}

/// Each record's line, function and numbers.
fn records(file: &str) -> impl Iterator<Item = (&str, OnBits, Vec<u64>)> {
    file.lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| {
            let (name, numbers) = line.split_once(' ').unwrap();
            let numbers = numbers
                .split(' ')
                .map(|n| u64::from_str_radix(n, 16).unwrap());
            (line, function(name), numbers.collect())
        })
}

fn replay_sweeps(wanted: fn(u64) -> bool) {
    let mut replayed = 0;
    for (line, f, numbers) in records(include_str!("sweeps.txt")) {
        let [first, step, count, checksum] = numbers[..] else {
            panic!("malformed: {line}")
        };
        if wanted(count) {
            let result = |i: u64| f(first + i * step, first + (count - 1 - i) * step);
            let terms = (0..count).map(|i| result(i).wrapping_mul(2 * i + 1));
            assert_eq!(terms.fold(0, u64::wrapping_add), checksum, "{line}");
            replayed += 1;
        }
    }
    assert_ne!(replayed, 0);
}

#[test]
fn edge_cases_match_the_gpu() {
    for (line, f, numbers) in records(include_str!("points.txt")) {
        let result = f(numbers[0], numbers[1]);
        assert_eq!(Some(&result), numbers.last(), "{line}: got {result:x}");
    }
}

#[test]
fn sampled_sweeps_match_the_gpu() {
    replay_sweeps(|count| count <= QUICK);
}

#[test]
#[ignore = "sweeps up to 2^32 inputs for each function"]
fn exhaustive_sweeps_match_the_gpu() {
    replay_sweeps(|count| count > QUICK);
}

#[test]
fn fma_rounds_a_subnormal_result_once() {
    // A sum taken in f64 and then narrowed gives 0x10002.
    let [a, b, c] =
        std::hint::black_box([0x9700_0800, 0x1CFF_F001, 0x0001_0002]).map(f32::from_bits);
    assert_eq!(math::fma(a, b, c).to_bits(), 0x0001_0001);
}
