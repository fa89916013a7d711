//! One thread's place in one dimension of a Sobol sequence.

use bytemuck::{Pod, Zeroable};

use crate::engine::sobol::{Word, coordinate, turn};
use crate::math::{exp, expf, fma};
use crate::transform::one_word::{OpenUnit, Quantile, Unit};
use crate::transform::search::PoissonSearch;
use crate::transform::{Map, PoissonFromNormal};

/// cuRAND's `curandStateSobol32` or `curandStateSobol64`, plain or scrambled, with its memory layout.
///
/// Every method takes one point, so normals come from the inverse distribution function.
/// `twinrand::curand::Generator::sobol_states` makes the states of up to 20,000 dimensions.
///
/// ```
/// use twinrand_core::device::Sobol;
///
/// let first_dimension = core::array::from_fn(|k| 1 << (31 - k));
/// let mut points = Sobol::<u32>::new(first_dimension, 1);
/// assert_eq!([points.uniform(), points.uniform(), points.uniform()], [0.5, 0.75, 0.25]);
/// ```
#[doc(alias("curandStateSobol32_t", "curandStateSobol64_t"))]
#[doc(alias = "curandStateScrambledSobol32_t")]
#[doc(alias = "curandStateScrambledSobol64_t")]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sobol<W: Word> {
    index: W,
    coordinate: W,
    shift: W,
    directions: W::Directions,
}

// SAFETY: every field is made of integers, and no method relies on their values.
unsafe impl<W: Word> Zeroable for Sobol<W> {}
// SAFETY: as above, and they are all of one size, so nothing lies between them.
unsafe impl<W: Word> Pod for Sobol<W> {}

impl<W: Word> Sobol<W> {
    /// `curand_init(directions, offset)`: starts at point `offset`.
    #[doc(alias = "curand_init")]
    #[inline]
    pub fn new(directions: W::Directions, offset: W) -> Self {
        Self::scrambled(directions, W::default(), offset)
    }

    /// `curand_init(directions, shift, offset)`, for scrambled direction numbers and their constant.
    #[doc(alias = "curand_init")]
    #[inline]
    pub fn scrambled(directions: W::Directions, shift: W, offset: W) -> Self {
        let mut state = Self {
            index: W::default(),
            coordinate: shift,
            shift,
            directions,
        };
        state.skip(offset);
        state
    }

    /// `skipahead`. The index wraps at the width of `W`.
    #[doc(alias = "skipahead")]
    #[inline]
    pub fn skip(&mut self, points: W) {
        let index = self.index.into().wrapping_add(points.into());
        self.index = W::truncate(index);
        // The remainder changes nothing, but keeps a panic path out of a kernel.
        self.coordinate = coordinate(self.shift, index, |k| self.directions.as_ref()[k % W::BITS]);
    }

    /// `curand`: the coordinate as a binary fraction.
    #[doc(alias = "curand")]
    #[inline(always)]
    pub fn word(&mut self) -> W {
        let (word, index) = (self.coordinate, self.index.into());
        self.coordinate ^= self.directions.as_ref()[turn::<W>(index)];
        self.index = W::truncate(index.wrapping_add(1));
        word
    }

    /// `curand_uniform`: the coordinate plus half a step, in (0, 1].
    #[doc(alias = "curand_uniform")]
    #[inline(always)]
    pub fn uniform(&mut self) -> f32 {
        Unit::<f32>::default().map(self.word())
    }

    /// As [`uniform`](Self::uniform), in `f64`.
    #[doc(alias = "curand_uniform_double")]
    #[inline(always)]
    pub fn uniform_double(&mut self) -> f64 {
        Unit::<f64>::default().map(self.word())
    }

    /// `curand_normal`: a standard normal, by the inverse of its distribution function.
    #[doc(alias = "curand_normal")]
    #[inline(always)]
    pub fn normal(&mut self) -> f32 {
        Quantile::<f32>::default().map(self.word())
    }

    /// As [`normal`](Self::normal), in `f64`.
    #[doc(alias = "curand_normal_double")]
    #[inline(always)]
    pub fn normal_double(&mut self) -> f64 {
        Quantile::<f64>::default().map(self.word())
    }

    /// `curand_log_normal`: `exp(mean + std z)` for a [`normal`](Self::normal) `z`, from 0 up.
    #[doc(alias = "curand_log_normal")]
    #[inline(always)]
    pub fn log_normal(&mut self, mean: f32, std: f32) -> f32 {
        expf(fma(std, self.normal(), mean))
    }

    /// As [`log_normal`](Self::log_normal), in `f64`.
    #[doc(alias = "curand_log_normal_double")]
    #[inline(always)]
    pub fn log_normal_double(&mut self, mean: f64, std: f64) -> f64 {
        exp(fma(std, self.normal_double(), mean))
    }

    /// A Poisson count: by search below a rate of 1000, and from a normal above. A rate that is not
    /// positive gives 0.
    #[doc(alias = "curand_poisson")]
    #[inline]
    pub fn poisson(&mut self, rate: f64) -> u32 {
        if rate < 1000.0 {
            PoissonSearch::count(OpenUnit.map(self.word()), rate)
        } else {
            PoissonFromNormal::new(rate).map(self.normal_double())
        }
    }
}
