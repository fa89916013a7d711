//! The seed and the offset of an operator that draws from Philox.

use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::sort::{Order, Sort};

use crate::memory::{Call, Scratch, Use, Workspace};
use crate::ops::sort;
use crate::{AnyView, Device, Error, Result};

/// What all the operators that draw from Philox have.
#[derive(Debug)]
pub(super) struct PhiloxOperator {
    pub workspace: Workspace,
    pub key: Key,
    scratch: Scratch,
}

/// One call of an operator.
pub(super) struct OperatorCall<'a> {
    pub call: Call<'a>,
    pub key: Key,
    scratch: &'a mut Scratch,
}

impl PhiloxOperator {
    pub fn new(device: Device, seed: u64) -> Self {
        Self {
            workspace: Workspace::new(device),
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

    /// Runs an operator. If it succeeds the stream moves on by `words`, however many it read.
    pub fn operate<'a>(
        &'a mut self,
        words: u64,
        operator: impl FnOnce(&mut OperatorCall<'a>) -> Result<()>,
    ) -> Result<()> {
        self.workspace.device().refuse_capture()?;
        operator(&mut OperatorCall {
            call: self.workspace.call(),
            key: self.key,
            scratch: &mut self.scratch,
        })?;
        self.key = self.key.ahead(words);
        Ok(())
    }
}

impl<'a> OperatorCall<'a> {
    /// A sort in the caller's bytes of scratch memory, or else in the operator's own.
    pub fn plan_sort(&mut self, order: Order, given: Option<AnyView<'a>>) -> Result<Sort> {
        match given {
            Some(bytes) => sort::plan(
                order,
                self.call
                    .lend("the scratch memory", Use::Write(bytes))?
                    .span(),
            ),
            None => sort::plan_in(&mut self.call, self.scratch, order),
        }
    }
}

/// Defines an operator type around a [`PhiloxOperator`], with the methods that all such types have.
macro_rules! philox_operator {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name {
            stream: super::philox::PhiloxOperator,
        }

        impl $name {
            /// A new operator with this seed.
            pub fn new(device: impl Into<$crate::Device>, seed: u64) -> Self {
                let stream = super::philox::PhiloxOperator::new(device.into(), seed);
                Self { stream }
            }

            /// An operator that goes on from `state`.
            ///
            /// # Errors
            /// If the state is another operator's, or was loaded from a damaged file.
            pub fn resume(device: impl Into<$crate::Device>, state: &super::State) -> $crate::Result<Self> {
                let super::state::Position::$name { offset } = state.operator else {
                    return Err(super::state::ANOTHER_OPERATOR);
                };
                let stream = super::philox::PhiloxOperator::resume(device.into(), state.seed, offset)?;
                Ok(Self { stream })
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
            pub fn move_to(&mut self, device: impl Into<$crate::Device>) -> $crate::Result<()> {
                self.stream.workspace.move_to(device.into())
            }
        }
    };
}
