//! Where plans run: the two back ends, and the [`Device`] that is either.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod device;
mod in_order;
#[cfg(feature = "kernel")]
mod own_kernel;
mod primitives;

pub use device::Device;
pub(crate) use in_order::InOrder;
pub(crate) use primitives::Plan;
