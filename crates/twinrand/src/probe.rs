//! The device API in one thread of either back end, for `twinrand replay`. This is not a stable API.
#![allow(missing_docs)]

use std::marker::PhantomData;

use twinrand_core::engine::{Mrg32k3a, Philox, Xorwow};
pub use twinrand_core::plan::curand::probe::{Arguments, Function};
use twinrand_core::plan::curand::probe::{ProbeCalls, Probed};
use twinrand_core::plan::{Each, Span};

use crate::backend::{Device, Plan};
use crate::curand::Kind;
use crate::error::require;
use crate::memory::Scratch;
use crate::{Backend, Error, Memory, Result};

pub struct Probe<B> {
    thread: Thread,
    backend: PhantomData<B>,
}

struct Thread {
    device: Device,
    kind: Kind,
    start: [u64; 3],
    is_first: bool,
    state: Scratch,
}

impl<B: Backend> Probe<B> {
    pub fn new(backend: B, kind: Kind, seed: u64, subsequence: u64, offset: u64) -> Result<Self> {
        let fits = kind != Kind::Mrg32k3a || Mrg32k3a::new(seed, subsequence, 0).is_ok();
        require(fits, "an MRG32k3a subsequence", "below 2^51", subsequence)?;
        let (device, start) = (backend.into(), [seed, subsequence, offset]);
        Ok(Self {
            thread: Thread {
                device,
                kind,
                start,
                is_first: true,
                state: Scratch::default(),
            },
            backend: PhantomData,
        })
    }

    /// Calls `function` as often as `out` has room for, or once if it has no result.
    pub fn call(
        &mut self,
        function: Function,
        arguments: Arguments,
        out: &mut (impl Memory<B, u8> + ?Sized),
    ) -> Result<()> {
        let out = self.thread.device.writable(out)?;
        // SAFETY: `out` is on this device, and borrowed exclusively.
        unsafe { self.thread.call(function, arguments, out) }
    }
}

impl Thread {
    /// # Safety
    /// As [`Device::run`].
    unsafe fn call(
        &mut self,
        function: Function,
        arguments: Arguments,
        out: Span<u8>,
    ) -> Result<()> {
        require(
            out.len == 0 || out.start.addr().is_multiple_of(8),
            "the address",
            "a multiple of 8",
            out.start,
        )?;
        let run = match self.kind {
            Kind::Philox => Self::run::<Philox>,
            Kind::Xorwow if !function.is_philox_only() => Self::run::<Xorwow>,
            Kind::Mrg32k3a if !function.is_philox_only() => Self::run::<Mrg32k3a>,
            generator => {
                return Err(Error::Unsupported {
                    generator,
                    what: "such device function",
                });
            }
        };
        // SAFETY: the caller's promise, and the alignment just checked.
        unsafe { run(self, function, arguments, out) }
    }

    unsafe fn run<E: Probed>(
        &mut self,
        function: Function,
        arguments: Arguments,
        out: Span<u8>,
    ) -> Result<()>
    where
        Each<ProbeCalls<E>>: Plan,
    {
        let state = self.state.reserve(&self.device, 1)?;
        let count = out
            .len
            .checked_div(function.result_size() as u64)
            .unwrap_or(1);
        let Self {
            start, is_first, ..
        } = *self;
        // SAFETY: the caller vouches for `out`, which has room for `count` results.
        unsafe {
            self.device.run(&Each(ProbeCalls {
                state,
                start,
                is_first,
                function,
                arguments,
                count,
                out,
            }))?
        };
        self.is_first = false;
        Ok(())
    }
}
