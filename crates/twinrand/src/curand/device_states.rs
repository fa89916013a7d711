//! Setting up the device API's states in bulk.

use twinrand_core::device::State;
use twinrand_core::engine::Xorwow;
use twinrand_core::plan::curand::device_states::XorwowStates;
use twinrand_core::plan::{Each, Span};

use crate::error::at_most;
use crate::memory::{Call, Use, Workspace};
use crate::{Device, Memory, Result};

/// Sets `states[i]` as `curand_init(seed, first_subsequence + i, offset)` does, for kernels that keep
/// a XORWOW state for each thread. The states have the layout of cuRAND's `curandState`.
///
/// ```
/// use twinrand::device::State;
/// use twinrand::{Backend, Cpu, curand};
///
/// let cpu = Cpu::new();
/// let mut states = cpu.zeros(1024)?;
/// curand::xorwow_states(&cpu, &mut states, 42, 0, 0)?;
/// assert_eq!(states[1000].word(), State::xorwow(42, 1000, 0).word());
/// # Ok::<(), twinrand::Error>(())
/// ```
///
/// # Errors
/// If the last subsequence would pass `u64::MAX`, or `states` is on another GPU.
#[doc(alias = "curand_init")]
pub fn xorwow_states(
    device: impl Into<Device>,
    states: &mut (impl Memory<State<Xorwow>> + ?Sized),
    seed: u64,
    first_subsequence: u64,
    offset: u64,
) -> Result<()> {
    let mut workspace = Workspace::new(device.into());
    let mut call = workspace.call();
    let len = states.span().len;
    let out = call.lend_as("the states", Use::Write(states.bytes_to_write()), len)?;
    at_most(
        "the last subsequence",
        u128::from(first_subsequence) + u128::from(out.len.saturating_sub(1)),
        u64::MAX,
    )?;
    set_up(&mut call, Xorwow::new(seed, first_subsequence, offset), out)
}

/// Not generic, so that the plan is compiled here and not in each user's crate.
fn set_up(call: &mut Call, origin: Xorwow, out: Span<State<Xorwow>>) -> Result<()> {
    call.run(&Each(XorwowStates { origin, out }))
}
