//! Calls of the device API in a single thread, so that its recordings can be replayed on a GPU.

use crate::device::{State, rocrand};
use crate::engine::{Engine, Mrg32k3a, Philox, Xorwow};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// The arguments of a device function.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Arguments {
    pub mean: f64,
    pub std: f64,
    pub rate: f64,
    pub distance: u64,
}

/// An engine that a probe can run.
pub trait Probed: Engine + Send + Sync {
    /// `curand_init`. The host has checked the subsequence.
    fn init(start: [u64; 3]) -> Option<State<Self>>;

    fn as_philox(_: &mut State<Self>) -> Option<&mut State<Philox>> {
        None
    }
}

impl Probed for Philox {
    #[inline(always)]
    fn init([seed, subsequence, offset]: [u64; 3]) -> Option<State<Self>> {
        Some(State::philox(seed, subsequence, offset))
    }

    #[inline(always)]
    fn as_philox(state: &mut State<Self>) -> Option<&mut State<Philox>> {
        Some(state)
    }
}

impl Probed for Xorwow {
    #[inline(always)]
    fn init([seed, subsequence, offset]: [u64; 3]) -> Option<State<Self>> {
        Some(State::xorwow(seed, subsequence, offset))
    }
}

impl Probed for Mrg32k3a {
    #[inline(always)]
    fn init([seed, subsequence, offset]: [u64; 3]) -> Option<State<Self>> {
        State::mrg32k3a(seed, subsequence, offset).ok()
    }
}

macro_rules! functions {
    (|$state:ident, $a:ident| $($name:ident $(in $philox:ident)?: $type:ty = $call:expr;)*) => {
        /// A device function, by cuRAND's or rocRAND's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        #[allow(non_camel_case_types)]
        pub enum Function {
            $($name,)*
        }

        impl Function {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The size of one result in bytes.
            pub fn result_size(self) -> usize {
                match self {
                    $(Self::$name => size_of::<$type>(),)*
                }
            }

            pub fn is_philox_only(self) -> bool {
                match self {
                    $(Self::$name => !stringify!($($philox)?).is_empty(),)*
                }
            }

            /// # Safety
            /// `out` is aligned and has room for the result with this index.
            #[inline(always)]
            unsafe fn call<E: Probed>(self, $state: &mut State<E>, $a: &Arguments, out: *mut u8, index: usize) {
                match self {
                    $(Self::$name => {
                        $(let Some($philox) = E::as_philox($state) else { return };)?
                        let result: $type = $call;
                        // SAFETY: this arm's type is the one that `result_size` measures.
                        unsafe { out.cast::<$type>().add(index).write(result) }
                    })*
                }
            }
        }
    };
}

/// Calls one of rocRAND's functions on a state's engine.
#[inline(always)]
fn as_rocrand<E: Engine, T>(
    state: &mut State<E>,
    function: impl FnOnce(&mut rocrand::State<E>) -> T,
) -> T {
    let mut own = rocrand::State(*state.engine_mut());
    let result = function(&mut own);
    *state.engine_mut() = own.0;
    result
}

functions! {
    |state, a|
    skipahead: () = state.skip(a.distance);
    skipahead_sequence: () = state.skip_sequences(a.distance);
    curand: u32 = state.word();
    curand_uniform: f32 = state.uniform();
    curand_uniform_double: f64 = state.uniform_double();
    curand_normal: f32 = state.normal();
    curand_normal2: [f32; 2] = state.normal2();
    curand_normal_double: f64 = state.normal_double();
    curand_normal2_double: [f64; 2] = state.normal2_double();
    curand_log_normal: f32 = state.log_normal(a.mean as f32, a.std as f32);
    curand_log_normal2: [f32; 2] = state.log_normal2(a.mean as f32, a.std as f32);
    curand_log_normal_double: f64 = state.log_normal_double(a.mean, a.std);
    curand_log_normal2_double: [f64; 2] = state.log_normal2_double(a.mean, a.std);
    curand_poisson: u32 = state.poisson(a.rate);
    curand4 in philox: [u32; 4] = philox.word4();
    curand_uniform4 in philox: [f32; 4] = philox.uniform4();
    curand_uniform2_double in philox: [f64; 2] = philox.uniform2_double();
    curand_uniform4_double in philox: [f64; 4] = philox.uniform4_double();
    curand_normal4 in philox: [f32; 4] = philox.normal4();
    curand_normal4_double in philox: [f64; 4] = philox.normal4_double();
    curand_log_normal4 in philox: [f32; 4] = philox.log_normal4(a.mean as f32, a.std as f32);
    curand_log_normal4_double in philox: [f64; 4] = philox.log_normal4_double(a.mean, a.std);
    curand_poisson4 in philox: [u32; 4] = philox.poisson4(a.rate);
    rocrand: u32 = as_rocrand(state, rocrand::State::word);
    rocrand_uniform: f32 = as_rocrand(state, rocrand::State::uniform);
    rocrand_uniform_double: f64 = as_rocrand(state, rocrand::State::uniform_double);
    rocrand4 in philox: [u32; 4] = as_rocrand(philox, rocrand::State::word4);
    rocrand_uniform4 in philox: [f32; 4] = as_rocrand(philox, rocrand::State::uniform4);
    rocrand_uniform_double2 in philox: [f64; 2] = as_rocrand(philox, rocrand::State::uniform_double2);
}

/// Calls a function `count` times, and writes the results one after another.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ProbeCalls<E> {
    /// One state, which is set from `start` first if `is_first`.
    pub state: Span<State<E>>,
    pub start: [u64; 3],
    pub is_first: bool,
    pub function: Function,
    pub arguments: Arguments,
    pub count: u64,
    pub out: Span<u8>,
}

// SAFETY: it uses one state, and writes `count` results, none aligned to more than 8 bytes.
unsafe impl<E> Footprint for ProbeCalls<E> {
    fn fits(&self, memory: &Held) -> bool {
        let bytes = self.count.checked_mul(self.function.result_size() as u64);
        memory.writes(self.state)
            && memory.writes(self.out)
            && self.state.len == 1
            && bytes.is_some_and(|bytes| bytes <= self.out.len)
            && (self.out.len == 0 || self.out.start.addr().is_multiple_of(8))
    }
}

impl<E: Probed> Elementwise for ProbeCalls<E> {
    #[inline(always)]
    fn items(&self) -> u64 {
        1
    }

    #[inline(always)]
    unsafe fn item(&self, _: u64) {
        // SAFETY: the host made room for the state and for `count` aligned results.
        unsafe {
            let state = if self.is_first {
                E::init(self.start)
            } else {
                Some(self.state.read(0))
            };
            let Some(mut state) = state else { return };
            for index in 0..self.count as usize {
                self.function
                    .call(&mut state, &self.arguments, self.out.start, index);
            }
            self.state.write(0, state);
        }
    }
}
