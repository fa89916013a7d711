//! The draws inside PyTorch's fused kernels: attention's dropout, cuDNN's RNN dropout, and `torch.compile`'s
//! numbers. [`Generator::fused`] gives them as whole tensors, and the formulas here serve a kernel of your own.
//!
//! ```
//! use twinrand::torch::fused::{AttentionDropout, Flash, Weight};
//! use twinrand::{Card, Cpu, torch};
//!
//! let mut rng = torch::Generator::new(Cpu::new(), 42, Card::A100);
//! let mut kept = vec![0; 2 * 128 * 128]; // two heads
//! rng.fused().flash_mask(&mut kept, 0.1, 128, 128)?;
//!
//! let weight = Weight { head: 1, query: 0, key: 5 };
//! assert_eq!(kept[128 * 128 + 5] == 1, Flash::new(42, 0, 0.1).keeps(weight));
//! # Ok::<(), twinrand::Error>(())
//! ```

use twinrand_core::device::State;
use twinrand_core::engine::{Philox, Xorwow};
pub use twinrand_core::fused::*;
use twinrand_core::plan::curand::device_states::XorwowStates;
use twinrand_core::plan::torch::attention::{AttentionMask, Tiled};
use twinrand_core::plan::torch::compiled::{Compiled, Primitive, Rand, Randint, Randn};
use twinrand_core::plan::torch::recurrent::RnnMask;
use twinrand_core::plan::{Each, Span};

use super::Generator;
use super::cuda::PhiloxCall;
use crate::error::{at_most, require, require_len, require_output_type, require_type};
use crate::memory::{Runnable, Use};
use crate::ops::zip::require_mask_type;
use crate::{AnyView, Card, DType, Result, Storable};

requests! {
    /// A fused kernel's draw, for [`Fused::fill`]. The typed method of the same name has the details.
    #[derive(Debug)]
    pub enum Request<'a> {
        /// The weights that flash attention keeps.
        FlashMask = flash_mask -> U8 { p: f64, queries: u64, keys: u64 },
        /// The weights that cuDNN's attention keeps.
        CudnnMask = cudnn_mask -> U8 { p: f64, queries: u64, keys: u64 },
        /// The weights that memory-efficient attention keeps.
        EfficientMask = efficient_mask -> U8 { p: f64 },
        /// The states of cuDNN's RNN dropout.
        RnnStates = rnn_states -> I64,
        /// The elements of a layer's input that cuDNN's RNN keeps.
        RnnMask = rnn_mask -> U8 { states: AnyView<'a>, p: f64 },
        /// A compiled `rand`.
        CompiledRand = compiled_rand -> F32 { seed: i64 },
        /// A compiled `randn`.
        CompiledRandn = compiled_randn -> F32 { seed: i64 },
        /// A compiled `randint`.
        CompiledRandint = compiled_randint -> I64 { seed: i64, low: i64, high: i64 },
    }
}

/// A [`Generator`], as PyTorch's fused kernels draw from it. Every output is whole and contiguous.
///
/// # Errors
/// Each mask fails unless `p` is above 0 and below 1, and each compiled fill from 2^31 elements on.
#[derive(Debug)]
pub struct Fused<'g>(&'g mut Generator);

impl Generator {
    /// The draws that fused kernels make from this generator.
    pub fn fused(&mut self) -> Fused<'_> {
        Fused(self)
    }
}

/// The length of [`Fused::rnn_states`]: 1024 of cuRAND's XORWOW states for each multiprocessor.
pub fn rnn_states_len(card: Card) -> usize {
    card.sm_count() as usize * 1024 * size_of::<State<Xorwow>>() / size_of::<i64>()
}

impl Fused<'_> {
    /// Runs any request. The typed methods all come here.
    ///
    /// # Errors
    /// As the typed method, and if a tensor has another type than that takes. A mask may be `bool` too.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        if self.0.card().vendor() == crate::Vendor::Amd {
            return Err(crate::Error::NotReproducible {
                operation: request.name(),
                dtype: out.dtype(),
                reason: "a build for an AMD card has other fused kernels",
            });
        }
        match request {
            Request::FlashMask { p, queries, keys } => self.0.serve(|operation| {
                let weights = operation.attention_mask::<Flash>(out, p, queries, keys)?;
                Ok(32 * (weights / (queries * keys)))
            }),
            Request::CudnnMask { p, queries, keys } => {
                (self.0).serve(|it| it.attention_mask::<Cudnn>(out, p, queries, keys))
            }
            Request::EfficientMask { p } => {
                let len = (out.len() as u64).max(1);
                (self.0).serve(|it| it.attention_mask::<Efficient>(out, p, 1, len))
            }
            Request::RnnStates => {
                // `random_` of one `int64`, which the original waits for too.
                let [high, low, ..] =
                    Philox::block(self.0.initial_seed()?, 0, self.0.offset()? / 4);
                let seed = (u64::from(high) << 32 | u64::from(low)) % (1 << 63);
                self.0.serve(|operation| {
                    let (origin, out) = (Xorwow::new(seed, 0, 0), operation.lend_states(out)?);
                    operation.call.run(&Each(XorwowStates { origin, out }))?;
                    Ok(4)
                })
            }
            Request::RnnMask { states, p } => self.0.serve(|operation| {
                let (out, p) = operation.lend_mask(out, p)?;
                let states = operation.lend_states(states)?;
                operation.call.run(&Each(RnnMask { states, out, p }))?;
                Ok(0)
            }),
            Request::CompiledRand { seed } => self.0.serve(|it| it.compiled(out, seed, Rand)),
            Request::CompiledRandn { seed } => self.0.serve(|it| it.compiled(out, seed, Randn)),
            Request::CompiledRandint { seed, low, high } => {
                require(low < high, "high", "above low", high)?;
                (self.0).serve(|it| it.compiled(out, seed, Randint { low, high }))
            }
        }
    }
}

methods! {
    impl [Fused<'_>] {
        /// The mask of [`Flash`] attention, which is 1 where a weight is kept: for each head, `queries` rows of `keys`.
        ///
        /// # Errors
        /// Unless `out` is a whole number of heads, and `queries` and `keys` are from 1 to 2^32 - 64.
        fn flash_mask(out: u8, p: number f64, queries: number usize, keys: number usize) => FlashMask;
        /// The mask of [`Cudnn`]'s attention, in the form of [`flash_mask`](Self::flash_mask) and with its errors.
        fn cudnn_mask(out: u8, p: number f64, queries: number usize, keys: number usize) => CudnnMask;
        /// The mask of memory-[`Efficient`] attention, whose shape does not matter.
        ///
        /// # Errors
        /// If there are more than 2^32 - 64 weights.
        fn efficient_mask(out: u8, p: number f64) => EfficientMask;
        /// What cuDNN sets up at the first RNN with dropout after the generator is seeded or restored. Every later
        /// one goes on with these states.
        ///
        /// # Errors
        /// Unless `out` has [`rnn_states_len`] elements.
        fn rnn_states(out: i64) => RnnStates;
        /// The mask of a layer's input, in time-major order. Each layer but the first takes one for each direction.
        /// It moves `states` on, and not the generator.
        fn rnn_mask(out: u8, states: write i64, p: number f64) => RnnMask;
        /// [`compiled::rand`] of every index. Like the next two, it leaves the generator where it is.
        fn compiled_rand(out: f32, seed: number i64) => CompiledRand;
        /// [`compiled::randn`] of every index.
        fn compiled_randn(out: f32, seed: number i64) => CompiledRandn;
        /// [`compiled::randint`] of every index.
        ///
        /// # Errors
        /// Unless `high` is above `low`.
        fn compiled_randint(out: i64, seed: number i64, low: number i64, high: number i64) => CompiledRandint;
    }
}

impl<'a> PhiloxCall<'a> {
    /// Returns the number of weights.
    fn attention_mask<D: Tiled>(
        &mut self,
        out: AnyView<'a>,
        p: f64,
        queries: u64,
        keys: u64,
    ) -> Result<u64>
    where
        Each<AttentionMask<D>>: Runnable,
    {
        // The last tile's rows and columns still fit 32 bits.
        const LONGEST: u64 = (1 << 32) - 64;

        let (out, p) = self.lend_mask(out, p)?;
        for (name, count) in [("the queries", queries), ("a row's weights", keys)] {
            require(count > 0, name, "at least 1", count)?;
            at_most(name, count, LONGEST)?;
        }
        let is_whole = out.len.is_multiple_of(queries * keys);
        let expected = "a multiple of the queries times the keys";
        require(is_whole, "the mask's length", expected, out.len)?;
        let plan = AttentionMask::<D>::new(self.key, out, p, queries as u32, keys as u32);
        self.call.run(&Each(plan))?;
        Ok(out.len)
    }

    fn lend_mask(&mut self, out: AnyView<'a>, p: f64) -> Result<(Span<u8>, f32)> {
        require(0.0 < p && p < 1.0, "p", "above 0 and below 1", p)?;
        require_mask_type(&out)?;
        Ok((
            self.call.lend("the mask", Use::Write(out))?.bits(),
            p as f32,
        ))
    }

    fn lend_states(&mut self, states: AnyView<'a>) -> Result<Span<State<Xorwow>>> {
        const WHAT: &str = "the states";

        require_type(WHAT, states.dtype(), "i64", &[DType::I64])?;
        require_len(WHAT, states.len() as u64, rnn_states_len(self.card) as u64)?;
        Ok(self.call.lend(WHAT, Use::Write(states))?.bytes().cast())
    }

    fn compiled<P: Primitive>(&mut self, out: AnyView<'a>, seed: i64, primitive: P) -> Result<u64>
    where
        P::Value: Storable,
        Each<Compiled<P>>: Runnable,
    {
        require_output_type("a compiled fill", out.dtype(), &[P::Value::DTYPE])?;
        at_most("the number of elements", out.len() as u64, i32::MAX as u64)?;
        let out = self.call.lend("the output", Use::Write(out))?.span();
        self.call.run(&Each(Compiled {
            seed,
            out,
            primitive,
        }))?;
        Ok(0)
    }
}
