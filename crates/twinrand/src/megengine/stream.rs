//! The seed and the offset of an operator that draws from Philox.

use twinrand_core::plan::Span;
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::sort::{Order, Sort};

use crate::backend::Device;
use crate::memory::Scratch;
use crate::{Error, Result, sort};

/// An operator without its type or its back end's.
#[derive(Debug)]
pub(super) struct Stream {
    pub device: Device,
    pub key: Key,
    scratch: Scratch,
}

impl Stream {
    pub fn new(device: Device, seed: u64) -> Self {
        Self {
            device,
            key: Key { seed, offset: 0 },
            scratch: Scratch::default(),
        }
    }

    pub fn resume(device: Device, seed: u64, offset: u64) -> Result<Self> {
        if !offset.is_multiple_of(4) {
            return Err(Error::DamagedState("the offset is no multiple of 4"));
        }
        Ok(Self {
            key: Key { seed, offset },
            ..Self::new(device, seed)
        })
    }

    /// Moves on by a fixed step, however many words the call read.
    pub fn advance(&mut self, words: u64) {
        self.key = self.key.ahead(words);
    }

    /// A sort in the caller's scratch memory, or else in the operator's own.
    pub fn plan_sort(&mut self, order: Order, given: Option<Span<u8>>) -> Result<Sort> {
        match given {
            Some(scratch) => sort::plan(order, scratch),
            None => sort::plan_in(&self.device, &mut self.scratch, order),
        }
    }
}

/// Defines an operator type around a [`Stream`], with the methods that all such types have.
macro_rules! philox_operator {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<B> {
            stream: super::stream::Stream,
            backend: std::marker::PhantomData<B>,
        }

        impl<B: $crate::Backend> $name<B> {
            /// A new operator with this seed.
            pub fn new(backend: B, seed: u64) -> Self {
                let stream = super::stream::Stream::new(backend.into(), seed);
                Self { stream, backend: std::marker::PhantomData }
            }

            /// An operator that goes on from `state`.
            ///
            /// # Errors
            /// If the state is another operator's, or was loaded from a damaged file.
            pub fn resume(backend: B, state: &super::State) -> $crate::Result<Self> {
                let super::state::Position::$name { offset } = state.operator else {
                    return Err(super::state::ANOTHER_OPERATOR);
                };
                let stream = super::stream::Stream::resume(backend.into(), state.seed, offset)?;
                Ok(Self { stream, backend: std::marker::PhantomData })
            }

            /// The current position.
            pub fn state(&self) -> super::State {
                let offset = self.offset();
                super::State::new(self.stream.key.seed, super::state::Position::$name { offset })
            }

            /// Sets `param().seed`. As in MegEngine, the offset stays: to rewind, make a new operator.
            pub fn set_seed_without_rewind(&mut self, seed: u64) {
                self.stream.key.seed = seed;
            }

            /// The word of each Philox subsequence at which the next call starts.
            pub fn offset(&self) -> u64 {
                self.stream.key.offset
            }
        }
    };
}
