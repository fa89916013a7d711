//! The jump polynomials of the Mersenne Twisters.
//!
//! Every bit of a Twister's sequence `x` obeys one linear recurrence over GF(2). So if `p` is t^n
//! modulo its characteristic polynomial, `x[k + n]` is the exclusive or of `x[k + i]` over the terms
//! t^i of `p` (Haramoto, Matsumoto, Nishimura, Panneton and L'Ecuyer, 2008).

#[cfg(any(feature = "std", test))]
mod modulus;

#[cfg(any(feature = "std", test))]
pub use modulus::Modulus;

const WORDS: usize = 312;

/// Bit `i` is the coefficient of t^i.
pub type Polynomial = [u64; WORDS];

#[inline(always)]
pub fn has_term(polynomial: &[u64], exponent: usize) -> bool {
    polynomial[exponent / 64] >> (exponent % 64) & 1 == 1
}
