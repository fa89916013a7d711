//! Fits the special function unit's tables to a GPU's outputs.
//!
//! Each dump holds one instruction's results as raw little-endian `f32`, for every `f32` in a range, in order:
//!
//! | File        | Instruction            | Inputs |
//! |-------------|------------------------|--------|
//! | `sin.f32`   | `sin.approx.f32`       | [4, 8) |
//! | `lg2.f32`   | `lg2.approx.f32`       | [1, 2) |
//! | `ex2.f32`   | `ex2.approx.f32`       | [1, 2) |
//! | `rcp.f32`   | `rcp.approx.ftz.f32`   | [1, 2) |
//! | `rsqrt.f32` | `rsqrt.approx.ftz.f32` | [1, 4) |
//! | `sqrt.f32`  | `sqrt.approx.ftz.f32`  | [1, 4) |

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

const TABLES: &str = "../crates/twinrand-core/src/math/sfu/tables.rs";

const HEADER: &str = "\
//! The interpolator's coefficients, fitted to a GPU's outputs. Written by `cargo xtask fit-sfu`: do not edit.

use super::interpolator::{Row, row};
";

/// One instruction. Its result is `((c0 << shift) + c1 x + weight c2 square(x) + bias) / 2^scale`, cut.
struct Instruction {
    name: &'static str,
    inputs: Range<f32>,
    rows: usize,
    /// The row, above the 17 bits of `x`, for an input's bits; none where the input bypasses the table.
    position: fn(u32) -> Option<u32>,
    shift: u32,
    weight: i64,
    bias: i64,
    scale: i32,
    /// The sum is cut to a multiple of this before it is cut to 24 bits.
    grain: i64,
}

#[rustfmt::skip]
const INSTRUCTIONS: [Instruction; 6] = [
    Instruction { name: "sin", inputs: 4.0..8.0, rows: 64, position: quarter_turn, shift: 11, weight: 1, bias: 0, scale: 37, grain: 1 },
    Instruction { name: "lg2", inputs: 1.0..2.0, rows: 64, position: above_one, shift: 12, weight: 2, bias: 0x3345, scale: 38, grain: 4 },
    Instruction { name: "ex2", inputs: 1.0..2.0, rows: 64, position: |bits| Some(bits - ONE), shift: 13, weight: 1, bias: 0x77E2, scale: 37, grain: 1 },
    Instruction { name: "rcp", inputs: 1.0..2.0, rows: 128, position: |bits| Some(2 * above_one(bits)?), shift: 14, weight: 2, bias: 0x8FCE, scale: 40, grain: 1 },
    Instruction { name: "rsqrt", inputs: 1.0..4.0, rows: 128, position: above_one, shift: 14, weight: 4, bias: 0x7FFF, scale: 40, grain: 1 },
    Instruction { name: "sqrt", inputs: 1.0..4.0, rows: 128, position: |bits| Some(bits - ONE), shift: 15, weight: 2, bias: 0x7FFF, scale: 40, grain: 1 },
];

const ONE: u32 = 1f32.to_bits();

fn above_one(bits: u32) -> Option<u32> {
    (bits != ONE).then(|| bits - ONE)
}

fn quarter_turn(bits: u32) -> Option<u32> {
    let exact = f64::from(f32::from_bits(bits)) * f64::from(f32::from_bits(0x3E22_F983));
    let turns = f64::from_bits(exact.to_bits() >> 29 << 29);
    let phase = (turns * f64::from(1 << 25)) as u32;
    Some(if phase >> 23 & 1 == 0 { phase } else { !phase } & 0x7F_FFFF)
}

/// What one output says about its row: `(c0 << shift) + c1 x + c2 square` lies in `sums`.
#[derive(Clone)]
struct Sample {
    x: i64,
    square: i64,
    sums: Range<i64>,
}

/// Fits every table to the dumps in `dumps` and rewrites twinrand-core's `tables.rs`.
pub fn run(dumps: &Path) -> Result<()> {
    let mut source = HEADER.to_owned();
    for instruction in &INSTRUCTIONS {
        let Instruction { name, rows, .. } = instruction;
        let path = dumps.join(format!("{name}.f32"));
        let samples = read_samples(instruction, &path)
            .with_context(|| format!("reading {}", path.display()))?;
        writeln!(
            source,
            "\npub(super) const {}: [Row; {rows}] = [",
            name.to_uppercase()
        )?;
        for (row, samples) in samples.iter().enumerate() {
            let [c0, c1, c2] = fit(samples, instruction.shift)
                .with_context(|| format!("fitting row {row} of {name}"))?;
            writeln!(source, "    row({c0}, {c1}, {c2}),")?;
        }
        source.push_str("];\n");
    }
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(TABLES), source)
        .context("writing the tables")
}

/// Sorts a dump's outputs into the table's rows.
fn read_samples(instruction: &Instruction, path: &Path) -> Result<Vec<Vec<Sample>>> {
    let inputs = instruction.inputs.start.to_bits()..instruction.inputs.end.to_bits();
    let size = fs::metadata(path)?.len();
    ensure!(
        size == 4 * inputs.len() as u64,
        "it has {size} bytes, not {}",
        4 * inputs.len()
    );

    let squares: Vec<i64> = (0..1 << 17).map(truncated_square).collect();
    let scale = 2f64.powi(instruction.scale);
    let mut rows = vec![Vec::new(); instruction.rows];
    for (input, &output) in inputs.zip(fs::read(path)?.as_chunks().0) {
        let Some(position) = (instruction.position)(input) else {
            continue;
        };
        let output = f32::from_le_bytes(output).abs();
        ensure!(output <= 4.0, "the output for {input:#x} is {output}");
        let [least, next] =
            [output, output.next_up()].map(|y| (f64::from(y) * scale) as i64 - instruction.bias);
        let x = position as usize & 0x1_FFFF;
        rows[position as usize >> 17].push(Sample {
            x: x as i64,
            square: instruction.weight * squares[x],
            sums: least..next.max(least + instruction.grain),
        });
    }
    Ok(rows)
}

/// The unit's squarer, which drops every partial product below 2^18.
fn truncated_square(x: i64) -> i64 {
    (0..17).map(|i| (x >> i & 1) * (x >> (18 - i))).sum::<i64>() >> 1
}

/// The one triple near the least-squares estimate that gives every sample.
fn fit(samples: &[Sample], shift: u32) -> Result<[i64; 3]> {
    let [slope, curvature] = least_squares(samples).map(|c| c.round() as i64);
    let mut triples = Vec::new();
    for c1 in slope - 1..=slope + 1 {
        for c2 in curvature - 1..=curvature + 1 {
            let allowed = samples
                .iter()
                .try_fold(0..1 << 41, |allowed: Range<i64>, sample| {
                    let terms = c1 * sample.x + c2 * sample.square;
                    let both = allowed.start.max(sample.sums.start - terms)
                        ..allowed.end.min(sample.sums.end - terms);
                    (!both.is_empty()).then_some(both)
                });
            if let Some(Range { start, end }) = allowed {
                triples.extend(
                    (((start - 1) >> shift) + 1..=(end - 1) >> shift).map(|c0| [c0, c1, c2]),
                );
            }
        }
    }
    match triples[..] {
        [triple] => Ok(triple),
        _ => bail!("{} triples fit, where exactly one should", triples.len()),
    }
}

/// Estimates `c1` and `c2` from the middles of the samples' ranges.
fn least_squares(samples: &[Sample]) -> [f64; 2] {
    let columns = |s: &Sample| {
        [
            s.x as f64,
            s.square as f64,
            (s.sums.start + s.sums.end) as f64 / 2.0,
        ]
    };
    let mean = [0, 1, 2]
        .map(|i| samples.iter().map(|s| columns(s)[i]).sum::<f64>() / samples.len() as f64);
    let covariance = |i: usize, j: usize| -> f64 {
        samples
            .iter()
            .map(columns)
            .map(|c| (c[i] - mean[i]) * (c[j] - mean[j]))
            .sum()
    };
    let [xx, xs, ss, xy, sy] =
        [(0, 0), (0, 1), (1, 1), (0, 2), (1, 2)].map(|(i, j)| covariance(i, j));
    [xy * ss - sy * xs, sy * xx - xy * xs].map(|numerator| numerator / (xx * ss - xs * xs))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples_of([c0, c1, c2]: [i64; 3]) -> Vec<Sample> {
        let sample = |x| {
            let square = truncated_square(x);
            let cut = ((c0 << 13) + c1 * x + c2 * square) >> 15 << 15;
            Sample {
                x,
                square,
                sums: cut..cut + (1 << 15),
            }
        };
        (0..1 << 17).map(sample).collect()
    }

    #[test]
    fn recovers_a_row_from_its_cut_outputs() {
        let row = [40_000_003, -31_001, 612];
        assert_eq!(fit(&samples_of(row), 13).unwrap(), row);
    }

    #[test]
    fn refuses_a_row_with_one_wrong_output() {
        let mut samples = samples_of([40_000_003, -31_001, 612]);
        let Range { start, end } = samples[777].sums;
        samples[777].sums = end..2 * end - start;
        assert!(
            fit(&samples, 13)
                .unwrap_err()
                .to_string()
                .starts_with("0 triples")
        );
    }
}
