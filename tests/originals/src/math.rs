//! The math routines beside each toolkit's own: those of one `f32` on all 2^32 inputs.
//!
//! This compares the GPU build. With `TWINRAND_RECORD` set it prints CUDA's results, which twinrand-core's
//! `tests/math` holds the host build to.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use twinrand::{Backend, Buffer};

use crate::nvcc::Kernels;
use crate::toolkit::Toolkit;

const OURS: &str = include_str!("../../ptx/tests.ptx");

const BLOCKS: u32 = 1 << 10;
const BLOCK: u32 = 256;
/// The results of one launch.
const BATCH: u64 = 1 << 26;
/// Steps that spread an argument's bits evenly, and not in step with the other's.
const SCATTER: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD1B5_4A32_D192_ED03];

const OF_F32: &str =
    "logf expf sinf cosf erff erfcf normcdff erfinvf erfcinvf fast_logf fast_expf fast_tanf powf";
const OF_F64: &str = "log log1p exp tan sinpi cospi erfcinv pow";
/// No stream uses these, so they have only the forms of CUDA 13.0.
const OF_F32_IN_13_0: &str = "tanf sincosf_sin sincosf_cos rsqrtf atan2f acosf asinf tanhf log1pf expm1f exp2f \
    log2f cbrtf lgammaf normcdfinvf fast_powf";
const OF_F64_IN_13_0: &str = "sin_f64 cos_f64 erf normcdf";

/// Each is tried with both signs.
const EDGES: [f64; 20] = [
    0.0,
    1e-320,
    1e-101,
    1e-45,
    1e-38,
    1e-10,
    0.003,
    0.3,
    0.5,
    0.999_999_9,
    1.0,
    1.003,
    1.5,
    1.999_999_9,
    2.0,
    3.0,
    128.0,
    3e38,
    f64::INFINITY,
    f64::NAN,
];

pub fn trials(toolkits: &[Toolkit]) -> Vec<Trial> {
    let trial = |toolkit: Toolkit| {
        let name = format!("math::cuda_{toolkit}");
        Trial::test(name, move || {
            Ok(compare(&toolkit).map_err(|error| format!("{error:#}"))?)
        })
    };
    toolkits.iter().cloned().map(trial).collect()
}

/// The bits of each argument's first value and of its step, and how many there are.
#[derive(Clone, Copy, Debug)]
struct Sweep {
    x: [u64; 2],
    y: [u64; 2],
    count: u64,
}

impl Sweep {
    /// As in `sweeps.txt`: from `first` to about `last`, with a second argument in reverse order.
    fn between([first, last]: [u64; 2], count: u64) -> Self {
        let step = (last - first) / (count - 1);
        Self {
            x: [first, step],
            y: [first + (count - 1) * step, step.wrapping_neg()],
            count,
        }
    }
}

struct Judge {
    ours: Kernels,
    theirs: Kernels,
    version: (u32, u32),
    results: Buffer<u64>,
    failures: Vec<String>,
}

impl Judge {
    /// The checksum of CUDA's results.
    fn run(&mut self, name: &str, sweep: Sweep) -> Result<u64> {
        let totals = self.theirs.gpu.zeros::<u64>(2)?;
        let (kernel, judge) = (format!("tests_{name}"), format!("judge_{name}"));
        for done in (0..sweep.count).step_by(BATCH as usize) {
            let from_here =
                |[first, step]: [u64; 2]| [first.wrapping_add(done.wrapping_mul(step)), step];
            let batch = [BATCH.min(sweep.count - done), self.results.address()];
            let arguments = |last| [from_here(sweep.x), from_here(sweep.y), batch, last].concat();
            let version = [self.version.0.into(), self.version.1.into()];
            // SAFETY: the buffers hold a batch and two totals, and the kernels take any shape.
            unsafe {
                self.ours.run(&kernel, BLOCKS, BLOCK, &arguments(version))?;
                self.theirs
                    .run(&judge, BLOCKS, BLOCK, &arguments([done, totals.address()]))?;
            }
        }
        let totals = self.theirs.gpu.download(&totals)?;
        if totals[0] != sweep.count {
            self.failures.push(format!(
                "{name}: {} differ in {sweep:x?}",
                sweep.count - totals[0]
            ));
        }
        Ok(totals[1])
    }

    fn routine(&mut self, name: &str, bits: fn(f64) -> u64, printed: &mut String) -> Result<()> {
        let label = format!("{name}@{}.{}", self.version.0, self.version.1);
        let (is_f32, is_binary) = (
            bits(1.0) >> 32 == 0,
            name.contains("pow") || name == "atan2f",
        );
        let everything = [0, if is_f32 { u32::MAX.into() } else { u64::MAX }];
        let ranges = [
            [0.001, 1.0],
            [0.99, 1.0],
            [1.0, 2.0],
            [1e-12, 0.004],
            [0.25, 1e18],
            [-0.01, -40.0],
            [2.0, 40.0],
        ];
        for range in ranges
            .map(|range| range.map(bits))
            .into_iter()
            .chain([everything])
        {
            let most = (range[1] - range[0]).min(if is_f32 {
                u32::MAX.into()
            } else {
                (1 << 28) - 1
            });
            for sweep in [(1 << 16) - 1, most + 1].map(|count| Sweep::between(range, count)) {
                let (checksum, [first, step]) = (self.run(name, sweep)?, sweep.x);
                *printed += &format!(
                    "sweeps.txt: {label} {first:x} {step:x} {:x} {checksum:x}\n",
                    sweep.count
                );
            }
        }

        let edges: Vec<u64> = EDGES
            .iter()
            .flat_map(|&edge| [edge, -edge])
            .map(bits)
            .collect();
        for &x in &edges {
            for &y in if is_binary { &edges[..] } else { &[0] } {
                let result = self.run(
                    name,
                    Sweep {
                        x: [x, 0],
                        y: [y, 0],
                        count: 1,
                    },
                )?;
                let y = if is_binary {
                    format!(" {y:x}")
                } else {
                    String::new()
                };
                *printed += &format!("points.txt: {label} {x:x}{y} {result:x}\n");
            }
        }

        if is_binary {
            let (all, count) = if is_f32 {
                ([0, 1], 1 << 32)
            } else {
                ([0, SCATTER[0]], 1 << 28)
            };
            for other in [-7.0, -0.6, 1e-30, 0.001, 0.3, 0.999, 1.01, 2.0, 3.7, 1000.0] {
                let other = [bits(other), 0];
                self.run(
                    name,
                    Sweep {
                        x: all,
                        y: other,
                        count,
                    },
                )?;
                self.run(
                    name,
                    Sweep {
                        x: other,
                        y: all,
                        count,
                    },
                )?;
            }
            let [x, y] = SCATTER.map(|step| [0, step]);
            self.run(name, Sweep { x, y, count })?;
        }
        Ok(())
    }
}

fn compare(toolkit: &Toolkit) -> Result<()> {
    let theirs = toolkit.math()?;
    let mut judge = Judge {
        ours: Kernels::from_ptx(OURS)?,
        results: theirs.gpu.zeros(BATCH as usize)?,
        theirs,
        version: toolkit.version,
        failures: Vec::new(),
    };
    let mut printed = String::new();
    let names = |all: &'static str, more: &'static str| {
        let more = if toolkit.version == (13, 0) { more } else { "" };
        all.split_whitespace().chain(more.split_whitespace())
    };
    for name in names(OF_F32, OF_F32_IN_13_0) {
        judge.routine(name, |x| (x as f32).to_bits().into(), &mut printed)?;
    }
    for name in names(OF_F64, OF_F64_IN_13_0) {
        judge.routine(name, f64::to_bits, &mut printed)?;
    }
    if std::env::var_os("TWINRAND_RECORD").is_some() {
        print!("{printed}");
    }
    ensure!(judge.failures.is_empty(), "{}", judge.failures.join("\n"));
    Ok(())
}
