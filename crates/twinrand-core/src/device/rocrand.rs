//! rocRAND's device API, which is hipRAND's on an AMD card: integers and uniforms.
//!
//! There are no normals. An AMD card takes their sine, cosine and logarithm from its own hardware and library.
//!
//! ```
//! use twinrand_core::device::rocrand::State;
//!
//! let mut rng = State::xorwow(42, 17, 0); // rocrand_init(42, 17, 0, &state)
//! let u = rng.uniform(); // rocrand_uniform(&state)
//! # assert!(0.0 < u && u <= 1.0);
//! ```

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::engine::{Engine, Philox, Xorwow};
use crate::math::Real;
use crate::transform::{Bits, Transform, UniformOf, Vendor};

/// rocRAND's uniform in (0, 1]: an `f32` from one word, or an `f64` from two.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Uniform<R>(PhantomData<R>);

impl<R: Real> Transform for Uniform<R> {
    type Value = R;
    const WORDS: usize = UniformOf::<R>::WORDS;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [R]) {
        UniformOf::new(Vendor::Amd).apply(words, values);
    }
}

/// One thread's generator. Each method is the device function of its name with `rocrand_` in front.
#[doc(alias("rocrand_state_xorwow", "rocrand_state_philox4x32_10", "hiprandState"))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct State<E>(pub(crate) E);

impl State<Xorwow> {
    /// `rocrand_init`.
    #[inline]
    pub fn xorwow(seed: u64, subsequence: u64, offset: u64) -> Self {
        let seed = Xorwow::seed_of_rocrand(seed);
        Self(Xorwow::new(seed, subsequence, offset))
    }
}

impl State<Philox> {
    /// `rocrand_init`.
    #[inline(always)]
    pub fn philox(seed: u64, subsequence: u64, offset: u64) -> Self {
        Self(Philox::new(seed, subsequence, offset))
    }

    /// `rocrand4`: the next four words.
    #[doc(alias = "rocrand4")]
    #[inline(always)]
    pub fn word4(&mut self) -> [u32; 4] {
        self.0.draw(&Bits)
    }

    /// Four of [`uniform`](Self::uniform).
    #[inline(always)]
    pub fn uniform4(&mut self) -> [f32; 4] {
        self.0.draw(&Uniform::default())
    }

    /// Two of [`uniform_double`](Self::uniform_double).
    #[inline(always)]
    pub fn uniform_double2(&mut self) -> [f64; 2] {
        self.0.draw(&Uniform::default())
    }
}

impl<E: Engine> State<E> {
    /// `rocrand`: 32 random bits.
    #[doc(alias = "rocrand")]
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        self.0.step()
    }

    /// A uniform in (0, 1]: `(x + 1) / 2^32` for a word `x` that is rounded to `f32` first.
    #[inline(always)]
    pub fn uniform(&mut self) -> f32 {
        self.0.draw::<_, 1>(&Uniform::default())[0]
    }

    /// A uniform in (0, 1]: `(x + 1) / 2^53` for 53 bits `x` of two words.
    #[inline(always)]
    pub fn uniform_double(&mut self) -> f64 {
        self.0.draw::<_, 1>(&Uniform::default())[0]
    }

    /// `skipahead`.
    #[doc(alias = "skipahead")]
    #[inline]
    pub fn skip(&mut self, steps: u64) {
        self.0.skip(steps);
    }

    /// `skipahead_sequence`, which is `skipahead_subsequence` too.
    #[doc(alias = "skipahead_sequence")]
    #[inline]
    pub fn skip_sequences(&mut self, count: u64) {
        self.0.skip_sequences(count);
    }
}
