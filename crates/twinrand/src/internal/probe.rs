//! The device API in one thread of either back end, for `twinrand replay`. This is not a stable API.

use twinrand_core::engine::{Mrg32k3a, Philox, Xorwow};
pub use twinrand_core::plan::curand::probe::{Arguments, Function};
use twinrand_core::plan::curand::probe::{ProbeCalls, Probed};
use twinrand_core::plan::{Each, Span};

use crate::curand::Kind;
use crate::error::{require, require_output_type};
use crate::memory::{Call, Runnable, Scratch, Use, Workspace};
use crate::{AnyView, DType, Device, Error, Result};

pub struct Probe {
    workspace: Workspace,
    thread: Thread,
}

struct Thread {
    kind: Kind,
    start: [u64; 3],
    is_first: bool,
    state: Scratch,
}

impl Probe {
    pub fn new(
        device: impl Into<Device>,
        kind: Kind,
        seed: u64,
        subsequence: u64,
        offset: u64,
    ) -> Result<Self> {
        let fits = kind != Kind::Mrg32k3a || Mrg32k3a::new(seed, subsequence, 0).is_ok();
        require(fits, "an MRG32k3a subsequence", "below 2^51", subsequence)?;
        Ok(Self {
            workspace: Workspace::new(device.into()),
            thread: Thread {
                kind,
                start: [seed, subsequence, offset],
                is_first: true,
                state: Scratch::default(),
            },
        })
    }

    /// Calls `function` as often as the bytes of `out` have room for, or once if it has no result.
    pub fn call(&mut self, function: Function, arguments: Arguments, out: AnyView) -> Result<()> {
        require_output_type("a probe", out.dtype(), &[DType::U8])?;
        let mut call = self.workspace.call();
        let out = call.lend("the output", Use::Write(out))?.bytes();
        let is_aligned = out.start.addr().is_multiple_of(8);
        require(is_aligned, "the address", "a multiple of 8", out.start)?;
        let run = match self.thread.kind {
            Kind::Philox => Thread::run::<Philox>,
            Kind::Xorwow if !function.is_philox_only() => Thread::run::<Xorwow>,
            Kind::Mrg32k3a if !function.is_philox_only() => Thread::run::<Mrg32k3a>,
            generator => {
                return Err(Error::Unsupported {
                    generator: generator.to_string(),
                    what: "such device function",
                });
            }
        };
        run(&mut self.thread, &mut call, function, arguments, out)
    }
}

impl Thread {
    fn run<E: Probed>(
        &mut self,
        call: &mut Call,
        function: Function,
        arguments: Arguments,
        out: Span<u8>,
    ) -> Result<()>
    where
        Each<ProbeCalls<E>>: Runnable,
    {
        let state = self.state.reserve(call, 1)?;
        let count = out.len.checked_div(function.result_size() as u64);
        call.run(&Each(ProbeCalls {
            state,
            start: self.start,
            is_first: self.is_first,
            function,
            arguments,
            count: count.unwrap_or(1),
            out,
        }))?;
        self.is_first = false;
        Ok(())
    }
}
