//! The launch through cudarc.

use std::error::Error;

use cudarc::driver::{CudaContext, DeviceRepr, LaunchConfig, PushKernelArg, sys};
use option_pricing::Call;

use crate::{CALL, PATHS, SEED};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/option.ptx"));

#[repr(transparent)]
struct OnDevice(Call);
// SAFETY: a `Call` is plain numbers.
unsafe impl DeviceRepr for OnDevice {}

/// Every path's payoff, or nothing on a machine without a GPU.
pub fn payoffs() -> Result<Option<Vec<f32>>, Box<dyn Error>> {
    // SAFETY: it only loads the driver's library, without which cudarc would panic.
    if !unsafe { sys::is_culib_present() } || CudaContext::device_count().unwrap_or(0) == 0 {
        return Ok(None);
    }
    let context = CudaContext::new(0)?;
    let module = context.load_module(PTX.into())?;
    let kernel = module.load_function("option_payoffs")?;
    let stream = context.default_stream();
    let (call, len) = (OnDevice(CALL), PATHS as usize);
    let mut payoffs = stream.alloc_zeros::<f32>(len)?;
    let shape = LaunchConfig {
        grid_dim: (PATHS.div_ceil(256), 1, 1),
        block_dim: (256, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&call).arg(&SEED).arg(&mut payoffs).arg(&len);
    // SAFETY: the arguments are those that the kernel declares. A `Global` is an address and a length.
    unsafe { launch.launch(shape)? };
    Ok(Some(stream.clone_dtoh(&payoffs)?))
}
