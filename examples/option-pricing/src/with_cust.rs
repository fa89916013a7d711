//! The launch through cust.

use std::error::Error;

use cust::memory::DeviceCopy;
use cust::prelude::*;
use option_pricing::Call;

use crate::{CALL, PATHS, SEED};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/option.ptx"));

#[derive(Clone, Copy)]
#[repr(transparent)]
struct OnDevice(Call);
// SAFETY: a `Call` is plain numbers.
unsafe impl DeviceCopy for OnDevice {}

/// Every path's payoff.
pub fn payoffs() -> Result<Vec<f32>, Box<dyn Error>> {
    let _context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let payoffs = DeviceBuffer::<f32>::zeroed(PATHS as usize)?;
    let blocks = PATHS.div_ceil(256);
    // SAFETY: the arguments are those that the kernel declares, and they outlive the wait. A `Global` is an
    // address and a length.
    unsafe {
        launch!(module.option_payoffs<<<blocks, 256, 0, stream>>>(
            OnDevice(CALL), SEED, payoffs.as_device_ptr(), payoffs.len()
        ))?;
    }
    stream.synchronize()?;
    Ok(payoffs.as_host_vec()?)
}
