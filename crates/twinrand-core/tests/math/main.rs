//! Replays a GPU's results for every approximate instruction and math routine.

use half::{bf16, f16};
use twinrand_core::math::{self, Toolkit, sfu};

/// Sweeps above this many inputs take too long for every run.
const QUICK: u64 = 1 << 16;

/// A function from bit patterns to a bit pattern. One of a single argument ignores the second.
type OnBits = Box<dyn Fn(u64, u64) -> u64>;

/// The name may end in a version of CUDA, as `powf@11.8` does.
fn function(name: &str) -> OnBits {
    let (name, version) = name.split_once('@').unwrap_or((name, "13.0"));
    let (major, minor) = version.split_once('.').unwrap();
    let toolkit = Toolkit::of(major.parse().unwrap(), minor.parse().unwrap()).unwrap();
    macro_rules! on_bits {
        ($float:ty, |$x:ident, $y:pat_param| $result:expr) => {
            Box::new(move |x, y| {
                let ($x, $y) = (<$float>::from_bits(x as _), <$float>::from_bits(y as _));
                $result.to_bits().into()
            })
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
        "erff" => any_nan!(f32, |x, _| toolkit.erff(x)),
        "erfcf" => any_nan!(f32, |x, _| math::erfcf(x)),
        "normcdff" => any_nan!(f32, |x, _| math::normcdff(x)),
        "powf" => any_nan!(f32, |x, y| toolkit.powf(x, y)),
        "fast_logf" => any_nan!(f32, |x, _| math::fast_logf(x)),
        "fast_expf" => any_nan!(f32, |x, _| math::fast_expf(x)),
        "fast_tanf" => any_nan!(f32, |x, _| math::fast_tanf(x)),
        "tanf" => any_nan!(f32, |x, _| math::tanf(x)),
        "rsqrtf" => any_nan!(f32, |x, _| math::rsqrtf(x)),
        "acosf" => any_nan!(f32, |x, _| math::acosf(x)),
        "asinf" => any_nan!(f32, |x, _| math::asinf(x)),
        "tanhf" => any_nan!(f32, |x, _| math::tanhf(x)),
        "log1pf" => any_nan!(f32, |x, _| math::log1pf(x)),
        "expm1f" => any_nan!(f32, |x, _| math::expm1f(x)),
        "exp2f" => any_nan!(f32, |x, _| math::exp2f(x)),
        "log2f" => any_nan!(f32, |x, _| math::log2f(x)),
        "cbrtf" => any_nan!(f32, |x, _| math::cbrtf(x)),
        "lgammaf" => any_nan!(f32, |x, _| math::lgammaf(x)),
        "normcdfinvf" => any_nan!(f32, |x, _| math::normcdfinvf(x)),
        "sincosf_sin" => any_nan!(f32, |x, _| math::sincosf(x).0),
        "sincosf_cos" => any_nan!(f32, |x, _| math::sincosf(x).1),
        "atan2f" => any_nan!(f32, |x, y| math::atan2f(x, y)),
        "fast_powf" => any_nan!(f32, |x, y| math::fast_powf(x, y)),
        "sin_f64" => any_nan!(f64, |x, _| math::sin(x)),
        "cos_f64" => any_nan!(f64, |x, _| math::cos(x)),
        "erf" => any_nan!(f64, |x, _| math::erf(x)),
        "normcdf" => any_nan!(f64, |x, _| math::normcdf(x)),
        "log" => any_nan!(f64, |x, _| math::log(x)),
        "log1p" => any_nan!(f64, |x, _| math::log1p(x)),
        "exp" => any_nan!(f64, |x, _| math::exp(x)),
        "pow" => any_nan!(f64, |x, y| math::pow(x, y)),

        "logf_positive" => on_bits!(f32, |x, _| math::logf(x)),
        "log_positive" => on_bits!(f64, |x, _| math::log_positive(x)),
        "box_muller_radius" => on_bits!(f32, |x, _| math::box_muller_radius(x)),
        "box_muller_radius_f64" => on_bits!(f64, |x, _| math::box_muller_radius_f64(x)),
        "erfinvf" => any_nan!(f32, |x, _| toolkit.erfinvf(x)),
        "erfcinvf" => any_nan!(f32, |x, _| toolkit.erfcinvf(x)),
        "erfcinv" => any_nan!(f64, |x, _| math::erfcinv(x)),
        "tan" => any_nan!(f64, |x, _| math::tan(x)),
        "sincospi.0" | "sinpi" => any_nan!(f64, |x, _| math::sincospi(x).0),
        "sincospi.1" | "cospi" => any_nan!(f64, |x, _| math::sincospi(x).1),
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
fn the_plain_functions_are_cuda_13s() {
    for x in (0..=u32::MAX).step_by(4099).map(f32::from_bits) {
        let plain = [
            math::erff(x),
            math::erfinvf(x),
            math::erfcinvf(x),
            math::powf(x, 0.7),
        ];
        let toolkit = Toolkit::Cuda13;
        let named = [
            toolkit.erff(x),
            toolkit.erfinvf(x),
            toolkit.erfcinvf(x),
            toolkit.powf(x, 0.7),
        ];
        assert_eq!(plain.map(f32::to_bits), named.map(f32::to_bits));
    }
}

#[test]
fn each_toolkit_starts_at_its_own_version() {
    let minors = |major, last| (0..=last).map(move |minor| (major, minor));
    let versions: Vec<_> = (minors(11, 8).chain(minors(12, 9)))
        .chain(minors(13, 5))
        .collect();
    let of = |&(major, minor): &(u32, u32)| Toolkit::of(major, minor).unwrap();
    let runs = versions.chunk_by(|a, b| of(a) == of(b));
    let firsts: Vec<_> = runs.map(|run| run[0]).collect();
    assert_eq!(firsts, [(11, 0), (12, 1), (13, 0), (13, 2)]);
    assert!(firsts.iter().all(|it| of(&of(it).version()) == of(it)));
    for (major, minor) in [(10, 2), (11, 9), (12, 10), (13, 6), (14, 0)] {
        assert_eq!(Toolkit::of(major, minor), None);
    }
}

#[test]
fn fma_rounds_a_subnormal_result_once() {
    // A sum taken in f64 and then narrowed gives 0x10002.
    let [a, b, c] =
        std::hint::black_box([0x9700_0800, 0x1CFF_F001, 0x0001_0002]).map(f32::from_bits);
    assert_eq!(math::fma(a, b, c).to_bits(), 0x0001_0001);
}

#[test]
fn the_hosts_erff_is_glibcs() {
    let inputs = (0.25f32.to_bits()..7f32.to_bits()).step_by(37);
    let results = inputs.map(|bits| math::glibc::erff(f32::from_bits(bits | bits << 31)));
    let hash = results.fold(0u64, |hash, erf| {
        hash.wrapping_mul(31).wrapping_add(erf.to_bits().into())
    });
    // From glibc 2.36 on x86-64.
    assert_eq!(hash, 0x0CE6_0F81_42C7_E678);
}
