//! The seed and the offset of an operator that draws from Philox.

use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::sort::{Order, Sort};

use crate::memory::{Call, Scratch, Workspace};
use crate::{AnyView, Device, Error, Result, sort};

/// An operator without its type or its back end's.
#[derive(Debug)]
pub(super) struct Stream {
    pub workspace: Workspace,
    pub key: Key,
    sorting: Scratch,
}

/// One call of an operator.
pub(super) struct Operation<'a> {
    pub call: Call<'a>,
    pub key: Key,
    sorting: &'a mut Scratch,
}

impl Stream {
    pub fn new(device: Device, seed: u64) -> Self {
        Self {
            workspace: Workspace::new(device),
            key: Key { seed, offset: 0 },
            sorting: Scratch::default(),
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

    /// Runs an operator. If it succeeds the stream moves on by `words`, however many it read.
    pub fn operate<'a>(
        &'a mut self,
        words: u64,
        operator: impl FnOnce(&mut Operation<'a>) -> Result<()>,
    ) -> Result<()> {
        self.workspace.device().refuse_capture()?;
        operator(&mut Operation {
            call: self.workspace.call(),
            key: self.key,
            sorting: &mut self.sorting,
        })?;
        self.key = self.key.ahead(words);
        Ok(())
    }
}

impl<'a> Operation<'a> {
    /// A sort in the caller's bytes of scratch memory, or else in the operator's own.
    pub fn plan_sort(&mut self, order: Order, given: Option<AnyView<'a>>) -> Result<Sort> {
        match given {
            Some(bytes) => sort::plan(order, self.call.output("the scratch memory", bytes)?.span()),
            None => sort::plan_in(&mut self.call, self.sorting, order),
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

            /// Goes on with another stream, as [`Generator::move_to`](crate::curand::Generator::move_to) does.
            pub fn move_to(&mut self, backend: B) -> $crate::Result<()> {
                self.stream.workspace.move_to(backend.into())
            }
        }
    };
}
