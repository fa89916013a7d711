//! Whole numbers as people type them.

use anyhow::{Context, Result, anyhow, ensure};

/// Reads `1000000`, `1_000_000`, `1e6` or `2.5e3` exactly, which a float could not above 2^53.
pub fn parse<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let text = text.trim().replace('_', "").to_lowercase();
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let expected = "expected a whole number, such as 1000000 or 1e6";
    ensure!(fraction.bytes().all(|byte| byte.is_ascii_digit()), expected);
    let digits: i128 = format!("{whole}{fraction}")
        .parse()
        .ok()
        .context(expected)?;
    let exponent = exponent.parse::<i16>().ok().context(expected)?;
    let power = i64::from(exponent) - fraction.len() as i64;
    let scale = 10_i128.checked_pow(power.unsigned_abs() as u32);
    let value = if power < 0 {
        let exact = scale.filter(|scale| digits % scale == 0);
        Some(digits / exact.context(expected)?)
    } else {
        scale.and_then(|scale| digits.checked_mul(scale))
    };
    value
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| anyhow!("it is not in the range of {}", std::any::type_name::<T>()))
}
