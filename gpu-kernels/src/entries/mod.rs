//! What one thread does for each kind of plan.

mod grid;
mod in_order;
mod lanes;
mod mt19937;
mod mtgp32;
mod philox;
mod race;
mod round_robin;
mod sample;
mod sequence;
mod sobol;
mod sort;
mod strands;

use twinrand_core::plan::{Each, Elementwise};
use twinrand_kernel::thread;

pub trait Entry {
    /// # Safety
    /// The plan's memory is live, and the launch has the shape that the implementation expects.
    unsafe fn enter(&self);
}

/// Any shape along x.
impl<P: Elementwise> Entry for Each<P> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let threads = thread::grid_dim_x() * thread::block_dim_x();
        // SAFETY: threads start at different indices, and all step by their number, so no index runs twice.
        unsafe { self.0.items_from(thread::index_1d().into(), threads.into()) }
    }
}
