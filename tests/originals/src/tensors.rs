//! What the comparisons of tensor samplers share.

use anyhow::{Result, bail};
use twinrand::device::State;
use twinrand::math::Real;
use twinrand::{DType, Float, f16};

use crate::VALUES;
use crate::spread::Regime;

pub const SEED: u64 = 2024;
/// No multiple of any block size.
pub const LEN: usize = 4_200_001;
pub const CALLS: usize = VALUES.div_ceil(LEN);

/// The parameter tensor with this number.
pub fn parameters<T: Float>(number: u64, regime: Regime) -> Vec<T> {
    let regime = match T::DTYPE {
        DType::F16 => regime.up_to(f16::MAX.into()),
        _ => regime,
    };
    let mut rng = State::philox(1, number, 0);
    (0..LEN)
        .map(|_| T::narrow(Real::from_f64(regime.pick(&mut rng))))
        .collect()
}

/// Counts the values of a comparison that differ, and keeps the first.
#[derive(Default)]
pub struct Differences {
    count: usize,
    first: Option<String>,
}

impl Differences {
    pub fn add<T: Float>(&mut self, place: &str, found: &[T], expected: &[T], parameters: &[T]) {
        assert_eq!((found.len(), expected.len()), (LEN, LEN));
        let bits = bytemuck::bytes_of::<T>;
        for i in (0..LEN).filter(|&i| bits(&found[i]) != bits(&expected[i])) {
            self.count += 1;
            self.first.get_or_insert_with(|| {
                let (found, expected, parameter) = (found[i], expected[i], parameters[i]);
                format!("{place}, element {i} is {found:?}, not {expected:?}, for {parameter:?}")
            });
        }
    }

    pub fn verdict(self) -> Result<()> {
        match self.first {
            Some(first) => bail!("{} values differ. {first}", self.count),
            None => Ok(()),
        }
    }
}
