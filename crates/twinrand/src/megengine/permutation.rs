//! Random permutations.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::sort::Order;
use twinrand_core::plan::sort::permutation::{BreakTies, DrawKeys};

use super::philox::{OperatorCall, PhiloxOperator};
use super::require_elements;
use crate::error::{at_most, require_output_type};
use crate::memory::Use;
use crate::ops::{permutation, sort};
use crate::{AnyView, DType, Element, Memory, Result};

/// How far a permutation or a shuffle moves the offset.
pub(super) const WORDS: u64 = 8;
const MOST_I16: u64 = 32_765;

/// A type that [`Permutation`] writes: `i32`, `i16` or `f32`.
pub trait Index: Element {}

impl Index for i32 {}
impl Index for i16 {}
impl Index for f32 {}

philox_operator! {
    /// `PermutationRNG`.
    Permutation
}

impl Permutation {
    /// The numbers below the length of `out`, in a random order. In `f32`, those above 2^24 are rounded.
    ///
    /// The operator keeps its scratch memory for later calls, until it is dropped.
    ///
    /// # Errors
    /// If `out` is empty, or longer than 1,394,115,657 (32,765 for `i16`).
    pub fn fill<T: Index>(&mut self, out: &mut (impl Memory<T> + ?Sized)) -> Result<()> {
        self.stream.permutation(AnyView::new(out), None)
    }

    /// `get_workspace_in_bytes`: the scratch memory that a permutation of `len` needs.
    ///
    /// # Errors
    /// If `len` is above 1,394,115,657.
    pub fn scratch_bytes(&self, len: usize) -> Result<usize> {
        Ok(scratch_bytes(len as u64)? as usize)
    }

    /// [`fill`](Self::fill) in the caller's scratch memory, which may have any alignment and contents.
    ///
    /// # Errors
    /// As `fill`, and if `scratch` is shorter than [`scratch_bytes`](Self::scratch_bytes).
    pub fn fill_with_scratch<T: Index>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        scratch: &mut (impl Memory<u8> + ?Sized),
    ) -> Result<()> {
        self.stream
            .permutation(AnyView::new(out), Some(AnyView::new(scratch)))
    }
}

pub(super) fn scratch_bytes(len: u64) -> Result<u64> {
    sort::scratch_bytes(&permutation::order(len)?)
}

/// The places at which a run of tied keys may start and be shuffled. MegEngine's kernel compares
/// neighbours through warp shuffles. It misses a run at the front, and one of just the last two places
/// unless they lie in different warps.
fn shuffled_starts(len: u64) -> [u64; 2] {
    [
        1,
        if len % 32 == 1 {
            len
        } else {
            len.saturating_sub(2)
        },
    ]
}

impl PhiloxOperator {
    pub fn permutation(&mut self, out: AnyView, scratch: Option<AnyView>) -> Result<()> {
        require_output_type(
            "permutation",
            out.dtype(),
            &[DType::I32, DType::I16, DType::F32],
        )?;
        self.operate(WORDS, |operation| {
            let out = operation.call.lend("the output", Use::Write(out))?;
            require_elements(out.len)?;
            if out.dtype == DType::I16 {
                at_most("the length of a permutation of i16", out.len, MOST_I16)?;
            }
            operation.permute(out, scratch)
        })
    }
}

impl<'a> OperatorCall<'a> {
    pub fn permute(&mut self, out: AnySpan, scratch: Option<AnyView<'a>>) -> Result<()> {
        let descending = Order {
            flip: u64::MAX,
            ..permutation::order(out.len)?
        };
        let sort = self.plan_sort(descending, scratch)?;
        let keys = DrawKeys {
            key: self.key,
            out: sort.pairs.keys,
            wide: descending.bits > 32,
        };
        let ties = BreakTies {
            sorted: sort.pairs,
            key: KeySource::by_value(self.key),
            out,
            shuffled: shuffled_starts(out.len),
            word_mask: i32::MAX as u32,
        };
        self.call.run(&Each(keys))?;
        self.call.run(&sort)?;
        self.call.run(&Each(ties))
    }
}
