//! The launch shape of rocRAND's Philox order.

use twinrand_core::plan::rocrand::InOrder;
use twinrand_core::transform::Transform;

use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

impl<T: Transform> RunOnGpu for InOrder<T>
where
    Self: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: the kernel takes any shape along x.
        unsafe { gpu.launch(self, gpu.shape_for_items(self.groups())) }
    }
}
