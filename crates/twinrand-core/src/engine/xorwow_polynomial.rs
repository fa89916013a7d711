//! Powers of XORWOW's step, as polynomials over GF(2).
//!
//! The xorshift part of the step is a linear map T on 160 bits. T is a root of its characteristic
//! polynomial P, so T^k equals the polynomial x^k mod P evaluated at T.

/// P without its leading term x^160: the low 128 coefficients, then the high 32.
const MODULUS: (u128, u32) = (0x0f3c_0035_0006_2121_0861_0030_0006_0001, 0x0000_0f0e);

/// Subsequences are 2^67 steps apart.
const SUBSEQUENCE_BITS: usize = 67;

/// A polynomial of degree below 160. Bit `i` of word `j` is the coefficient of x^(32j + i).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Polynomial(pub [u32; 5]);

/// `table[i][j]` is the jump by `(j + 1) * 16^i` units, so a jump costs one entry per hex digit.
pub type Digits = [[Polynomial; 15]; 16];

pub static STEPS: Digits = digits(Polynomial::X);
pub static SUBSEQUENCES: Digits = digits(Polynomial::X.squared(SUBSEQUENCE_BITS));

impl Polynomial {
    pub const ONE: Self = Self([1, 0, 0, 0, 0]);
    const X: Self = Self([2, 0, 0, 0, 0]);

    /// The product modulo P.
    pub const fn times(&self, other: &Self) -> Self {
        let [a, b, c, d, top] = other.0;
        let bottom = a as u128 | (b as u128) << 32 | (c as u128) << 64 | (d as u128) << 96;
        let (mut low, mut high) = (0u128, 0u32);
        let mut power = 160;
        while power > 0 {
            power -= 1;
            let overflows = high >> 31 == 1;
            (low, high) = (low << 1, high << 1 | (low >> 127) as u32);
            if overflows {
                (low, high) = (low ^ MODULUS.0, high ^ MODULUS.1);
            }
            if self.0[power / 32] >> (power % 32) & 1 == 1 {
                (low, high) = (low ^ bottom, high ^ top);
            }
        }
        Self([
            low as u32,
            (low >> 32) as u32,
            (low >> 64) as u32,
            (low >> 96) as u32,
            high,
        ])
    }

    const fn squared(mut self, mut times: usize) -> Self {
        while times > 0 {
            self = self.times(&self);
            times -= 1;
        }
        self
    }
}

const fn digits(mut unit: Polynomial) -> Digits {
    let mut table = [[Polynomial::ONE; 15]; 16];
    let mut place = 0;
    while place < 16 {
        let mut power = unit;
        let mut digit = 0;
        while digit < 15 {
            table[place][digit] = power;
            power = power.times(&unit);
            digit += 1;
        }
        unit = power;
        place += 1;
    }
    table
}

/// The entries of `table` whose product is the jump by `count` units.
#[inline(always)]
pub fn factors(
    table: &'static Digits,
    mut count: u64,
) -> impl Iterator<Item = &'static Polynomial> {
    core::iter::from_fn(move || {
        (count != 0).then(|| {
            let place = count.trailing_zeros() as usize / 4 % 16;
            let digit = (count >> (4 * place)) as usize % 16;
            count &= !(15 << (4 * place));
            &table[place][digit.wrapping_sub(1).min(14)]
        })
    })
}
