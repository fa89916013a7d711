//! One thread's generator.

use bytemuck::{Pod, Zeroable};

use crate::engine::{Engine, Mrg32k3a, Philox, SubsequenceError, Xorwow};
use crate::math::{Real, fma};
use crate::plan::unrolled;
use crate::transform::{Bits, Normal, Transform, Uniform};

/// What a cached value is, in cuRAND's numbering.
const EMPTY: u32 = 0;
const NORMAL: u32 = 1;
const LOG_NORMAL: u32 = 2;

/// An engine and the second values of its last Box-Muller pairs: cuRAND's `curandState`.
///
/// Each method is the device function of the same name with `curand_` in front, and [`word`] is
/// `curand`. `State<Xorwow>` and `State<Mrg32k3a>` have cuRAND's memory layout, so CUDA C++ can
/// read them. Each is [`Pod`], so a buffer on either device can hold it as it is.
///
/// ```
/// use twinrand_core::device::State;
///
/// let thread = 17;
/// let mut rng = State::xorwow(42, thread, 0);
/// let (x, y) = (rng.uniform(), rng.uniform());
/// let arrivals = rng.poisson(3.5);
/// # assert!(x > 0.0 && y <= 1.0 && arrivals < 100);
/// ```
///
/// [`word`]: State::word
#[doc(alias("curandState", "curandState_t", "curandStateXORWOW_t"))]
#[doc(alias("curandStatePhilox4_32_10_t", "curandStateMRG32k3a_t"))]
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct State<E> {
    engine: E,
    kind: u32,
    kind_double: u32,
    cached: f32,
    padding: u32,
    cached_double: f64,
}

// SAFETY: every field is `Pod`, and the engine is a multiple of eight bytes, so nothing lies between them.
unsafe impl Pod for State<Xorwow> {}
// SAFETY: as above.
unsafe impl Pod for State<Mrg32k3a> {}
// SAFETY: as above.
unsafe impl Pod for State<Philox> {}

impl<E: Engine> From<E> for State<E> {
    #[inline(always)]
    fn from(engine: E) -> Self {
        Self {
            engine,
            kind: EMPTY,
            kind_double: EMPTY,
            cached: 0.0,
            padding: 0,
            cached_double: 0.0,
        }
    }
}

#[inline(always)]
fn log_normal<R: Real, const N: usize>(mut normals: [R; N], mean: R, std: R) -> [R; N] {
    unrolled(
        N,
        #[inline(always)]
        |i| normals[i] = fma(std, normals[i], mean).cuda_exp(),
    );
    normals
}

/// Returns the cached value if it is of this kind; otherwise the first of a new pair, whose second
/// takes the cache.
macro_rules! first_or_cached {
    ($state:ident . $kind:ident, $cached:ident, $wanted:expr, $pair:expr) => {
        if $state.$kind == $wanted {
            $state.$kind = EMPTY;
            $state.$cached
        } else {
            let [first, second] = $pair;
            ($state.$kind, $state.$cached) = ($wanted, second);
            first
        }
    };
}

mod fast_math;

impl<E: Engine> State<E> {
    /// The engine, for [`Engine::draw`] with a transform of your own.
    #[inline(always)]
    pub fn engine_mut(&mut self) -> &mut E {
        &mut self.engine
    }

    /// Two normals. They are a long chain of fused multiply-adds, which the baseline of x86-64 lacks.
    #[inline(always)]
    fn pair<T: Transform>(&mut self, normal: T) -> [T::Value; 2] {
        #[cfg(all(target_arch = "x86_64", feature = "std", not(target_feature = "fma")))]
        if std::is_x86_feature_detected!("fma") {
            #[target_feature(enable = "fma")]
            #[inline]
            fn with_fma<T: Transform>(engine: &mut impl Engine, normal: T) -> [T::Value; 2] {
                engine.draw(&normal)
            }
            // SAFETY: the processor has the instructions.
            return unsafe { with_fma(&mut self.engine, normal) };
        }
        self.engine.draw(&normal)
    }

    /// `skipahead`. Cached normals stay.
    #[doc(alias = "skipahead")]
    #[inline]
    pub fn skip(&mut self, steps: u64) {
        self.engine.skip(steps);
    }

    /// `skipahead_sequence`. Cached normals stay.
    #[doc(alias = "skipahead_sequence")]
    #[inline]
    pub fn skip_sequences(&mut self, count: u64) {
        self.engine.skip_sequences(count);
    }

    /// `curand`: 32 random bits.
    #[doc(alias = "curand")]
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        self.engine.draw::<_, 1>(&E::Bits::default())[0]
    }

    /// `curand_uniform`: a uniform in (0, 1], `(x + 1/2) / 2^32` for a word `x` that is rounded to `f32`
    /// first. MRG32k3a's is its output over its modulus.
    #[doc(alias = "curand_uniform")]
    #[inline(always)]
    pub fn uniform(&mut self) -> f32 {
        self.engine.draw::<_, 1>(&E::Uniform::default())[0]
    }

    /// `curand_uniform_double`: a uniform in (0, 1]. Only XORWOW's has more than 32 random bits: it is
    /// `(x + 1/2) / 2^53` for 53 bits `x` of two words.
    #[doc(alias = "curand_uniform_double")]
    #[inline(always)]
    pub fn uniform_double(&mut self) -> f64 {
        self.engine.draw::<_, 1>(&E::UniformDouble::default())[0]
    }

    /// `curand_normal`: a standard normal, from [`normal2`](Self::normal2). Every second call returns the
    /// pair's cached value and draws nothing.
    #[doc(alias = "curand_normal")]
    #[inline(always)]
    pub fn normal(&mut self) -> f32 {
        first_or_cached!(self.kind, cached, NORMAL, self.normal2())
    }

    /// `curand_normal2`: two standard normals, past the cache. They are `√(-2 ln u)` times `sin 2πv` and
    /// `cos 2πv`, for uniforms `u` and `v`: Box and Muller's transform (1958).
    #[doc(alias = "curand_normal2")]
    #[inline(always)]
    pub fn normal2(&mut self) -> [f32; 2] {
        self.pair(E::Normal::default())
    }

    /// As [`normal`](Self::normal), with a cache of its own.
    #[doc(alias = "curand_normal_double")]
    #[inline(always)]
    pub fn normal_double(&mut self) -> f64 {
        first_or_cached!(
            self.kind_double,
            cached_double,
            NORMAL,
            self.normal2_double()
        )
    }

    /// As [`normal2`](Self::normal2), in `f64`.
    #[doc(alias = "curand_normal2_double")]
    #[inline(always)]
    pub fn normal2_double(&mut self) -> [f64; 2] {
        self.pair(E::NormalDouble::default())
    }

    /// `curand_log_normal`: `exp(mean + std z)` for a standard normal `z`, from 0 up.
    ///
    /// It shares [`normal`](Self::normal)'s cache, and each discards the other's value. A cached
    /// value keeps the parameters of the call that made it.
    #[doc(alias = "curand_log_normal")]
    #[inline(always)]
    pub fn log_normal(&mut self, mean: f32, std: f32) -> f32 {
        first_or_cached!(self.kind, cached, LOG_NORMAL, self.log_normal2(mean, std))
    }

    /// Two of [`log_normal`](Self::log_normal), past the cache.
    #[doc(alias = "curand_log_normal2")]
    #[inline(always)]
    pub fn log_normal2(&mut self, mean: f32, std: f32) -> [f32; 2] {
        log_normal(self.normal2(), mean, std)
    }

    /// As [`log_normal`](Self::log_normal), with [`normal_double`](Self::normal_double)'s cache.
    #[doc(alias = "curand_log_normal_double")]
    #[inline(always)]
    pub fn log_normal_double(&mut self, mean: f64, std: f64) -> f64 {
        first_or_cached!(
            self.kind_double,
            cached_double,
            LOG_NORMAL,
            self.log_normal2_double(mean, std)
        )
    }

    /// Two of [`log_normal_double`](Self::log_normal_double), past the cache.
    #[doc(alias = "curand_log_normal2_double")]
    #[inline(always)]
    pub fn log_normal2_double(&mut self, mean: f64, std: f64) -> [f64; 2] {
        log_normal(self.normal2_double(), mean, std)
    }
}

impl State<Xorwow> {
    /// `curand_init` for `curandStateXORWOW_t`, the default `curandState`.
    #[doc(alias = "curand_init")]
    #[inline]
    pub fn xorwow(seed: u64, subsequence: u64, offset: u64) -> Self {
        Xorwow::new(seed, subsequence, offset).into()
    }
}

impl State<Mrg32k3a> {
    /// `curand_init` for `curandStateMRG32k3a_t`.
    ///
    /// # Errors
    /// `subsequence` must be below 2^51.
    #[doc(alias = "curand_init")]
    #[inline]
    pub fn mrg32k3a(seed: u64, subsequence: u64, offset: u64) -> Result<Self, SubsequenceError> {
        Mrg32k3a::new(seed, subsequence, offset).map(Self::from)
    }

    /// `skipahead_subsequence`. Cached normals stay.
    ///
    /// # Errors
    /// `count` must be below 2^51.
    #[doc(alias = "skipahead_subsequence")]
    #[inline]
    pub fn skip_subsequences(&mut self, count: u64) -> Result<(), SubsequenceError> {
        self.engine.skip_subsequences(count)
    }
}

/// The forms that cuRAND has for Philox alone. None uses a cache.
impl State<Philox> {
    /// `curand_init` for `curandStatePhilox4_32_10_t`.
    #[doc(alias = "curand_init")]
    #[inline(always)]
    pub fn philox(seed: u64, subsequence: u64, offset: u64) -> Self {
        Philox::new(seed, subsequence, offset).into()
    }

    /// `curand4`: the next four words.
    #[doc(alias = "curand4")]
    #[inline(always)]
    pub fn word4(&mut self) -> [u32; 4] {
        self.engine.draw(&Bits)
    }

    /// Four of [`uniform`](Self::uniform), in (0, 1].
    #[doc(alias = "curand_uniform4")]
    #[inline(always)]
    pub fn uniform4(&mut self) -> [f32; 4] {
        self.engine.draw(&Uniform::<f32>::default())
    }

    /// Two uniforms in (0, 1], each `(x + 1/2) / 2^53` for 53 bits `x` of two words.
    #[doc(alias = "curand_uniform2_double")]
    #[inline(always)]
    pub fn uniform2_double(&mut self) -> [f64; 2] {
        self.engine.draw(&Uniform::<f64>::default())
    }

    /// Four uniforms in (0, 1], as [`uniform2_double`](Self::uniform2_double) makes them.
    #[doc(alias = "curand_uniform4_double")]
    #[inline(always)]
    pub fn uniform4_double(&mut self) -> [f64; 4] {
        self.engine.draw(&Uniform::<f64>::default())
    }

    /// Four standard normals: two pairs of [`normal2`](Self::normal2)'s formula.
    #[doc(alias = "curand_normal4")]
    #[inline(always)]
    pub fn normal4(&mut self) -> [f32; 4] {
        self.engine.draw(&Normal::<f32>::default())
    }

    /// Four standard normals: two pairs of [`normal2_double`](Self::normal2_double)'s formula.
    #[doc(alias = "curand_normal4_double")]
    #[inline(always)]
    pub fn normal4_double(&mut self) -> [f64; 4] {
        self.engine.draw(&Normal::<f64>::default())
    }

    /// `exp(mean + std z)` for each `z` of [`normal4`](Self::normal4).
    #[doc(alias = "curand_log_normal4")]
    #[inline(always)]
    pub fn log_normal4(&mut self, mean: f32, std: f32) -> [f32; 4] {
        log_normal(self.normal4(), mean, std)
    }

    /// `exp(mean + std z)` for each `z` of [`normal4_double`](Self::normal4_double).
    #[doc(alias = "curand_log_normal4_double")]
    #[inline(always)]
    pub fn log_normal4_double(&mut self, mean: f64, std: f64) -> [f64; 4] {
        log_normal(self.normal4_double(), mean, std)
    }
}
