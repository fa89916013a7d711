//! Makes the files in the crates' `data` folders, whose READMEs give their formats.

use std::fs;
use std::iter::successors;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use twinrand_core::engine::gf2::Modulus;
use twinrand_core::engine::{mt19937, mtgp32};

const SOBOL_DIMENSIONS: usize = 20_000;
const MTGP32_LANES: usize = mtgp32::LANES as usize;
/// cuRAND's MT19937 lanes are 2^2048 words apart.
const MT19937_SPACING_LOG2: usize = 2048;

/// Computes the Twisters' polynomials, and packs whichever published tables are given.
#[derive(clap::Args)]
pub struct Tables {
    /// Joe and Kuo's `new-joe-kuo-6.21201`.
    #[arg(long)]
    joe_kuo: Option<PathBuf>,
    /// `cuda-sample/mtgp32dc-param-11213.c` of the MTGP distribution.
    #[arg(long)]
    mtgp32: Option<PathBuf>,
}

impl Tables {
    /// Writes the tables into the workspace at `root`.
    pub fn run(&self, root: &Path) -> Result<()> {
        let data = root.join("crates/twinrand/data");
        let read = |path: &Path| {
            fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))
        };
        if let Some(path) = &self.joe_kuo {
            fs::write(data.join("sobol.bin"), sobol(&read(path)?)?)?;
        }
        if let Some(path) = &self.mtgp32 {
            let file = root.join("crates/twinrand-core/data/mtgp32.bin");
            fs::write(file, mtgp32(&read(path)?)?)?;
        }
        fs::write(data.join("mtgp32-moduli.bin"), mtgp32_moduli())?;
        Ok(fs::write(data.join("mt19937-jumps.bin"), mt19937_jumps())?)
    }
}

fn pack(bits: &[bool]) -> impl Iterator<Item = u8> {
    bits.chunks(8)
        .map(|byte| byte.iter().rfold(0, |sum, &bit| sum << 1 | u8::from(bit)))
}

fn sobol(text: &str) -> Result<Vec<u8>> {
    let rows: Vec<&str> = text.lines().skip(1).take(SOBOL_DIMENSIONS - 1).collect();
    ensure!(rows.len() == SOBOL_DIMENSIONS - 1, "too few dimensions");
    let mut bits = Vec::new();
    let mut put = |value: u32, width: u32| bits.extend((0..width).map(|k| value >> k & 1 == 1));
    for row in rows {
        let numbers = row
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<Vec<u32>, _>>()?;
        let ([_, degree, inner], initial) = numbers.split_first_chunk().context("short row")?;
        let fits = (1..32).contains(degree) && initial.len() == *degree as usize;
        ensure!(
            fits && inner >> (degree - 1) == 0,
            "bad polynomial in `{row}`"
        );
        put(*degree, 5);
        put(*inner, degree - 1);
        for (width, m) in (0..).zip(initial) {
            ensure!(
                m % 2 == 1 && m >> 1 >> width == 0,
                "bad initial number in `{row}`"
            );
            put(m >> 1, width);
        }
    }
    Ok(pack(&bits).collect())
}

fn mtgp32(source: &str) -> Result<Vec<u8>> {
    let mut words = Vec::new();
    for set in source.split("/* No.").skip(1).take(MTGP32_LANES) {
        let (_, fields) = set.split_once("*/").context("unclosed comment")?;
        let numbers = fields
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|token| token.starts_with(|c: char| c.is_ascii_digit()))
            .map(|token| match token.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16),
                None => token.parse(),
            })
            .collect::<Result<Vec<_>, _>>()?;
        ensure!(
            numbers.len() > 36 && numbers[0] == 11_213,
            "not a set of exponent 11213"
        );
        words.extend(&numbers[1..4]);
        for table in numbers[4..36].chunks(16) {
            words.extend([table[1], table[2], table[4], table[8]]);
        }
    }
    ensure!(words.len() == 11 * MTGP32_LANES, "too few parameter sets");
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// t^(2^2048 * 2^k) modulo the characteristic polynomial, for each doubling `k` of the lanes.
fn mt19937_jumps() -> Vec<u8> {
    let mut sequence = vec![0; 2 * mt19937::DEGREE];
    mt19937::sequence(&mt19937::seeded(1), &mut sequence);
    let modulus = Modulus::of(&sequence);
    let squares = successors(Some(modulus.power(1)), |power| {
        Some(modulus.square(power, false))
    });
    let jumps = squares
        .skip(MT19937_SPACING_LOG2)
        .take(mt19937::LANES.ilog2() as usize);
    jumps.flatten().flat_map(u64::to_le_bytes).collect()
}

/// Each lane's characteristic polynomial, from the parameters that this task was built with.
fn mtgp32_moduli() -> Vec<u8> {
    let mut bytes = Vec::new();
    for lane in 0..mtgp32::LANES {
        bytes.extend(mtgp32::Parameters::of(lane).modulus().to_bytes());
    }
    bytes
}
