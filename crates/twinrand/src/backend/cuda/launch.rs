//! Enqueueing a kernel.

use std::ffi::c_void;

use twinrand_core::plan::{Each, Elementwise};
use twinrand_core::transform::Transform;

use super::{Cuda, Kernel, Source, driver};
use crate::Result;

/// A plan that a GPU can run.
pub(crate) trait RunOnGpu {
    /// # Safety
    /// As [`Device::run`](crate::Device::run).
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()>;
}

/// Our own launch shape. It never changes a bit of the output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub grid: [u32; 2],
    pub block: u32,
    pub shared_bytes: u32,
}

impl Shape {
    /// The most blocks along y.
    pub const MOST_ROWS: u64 = 65_535;

    /// At least `threads` threads along x, in blocks of `block`.
    pub fn line(threads: u32, block: u32) -> Self {
        Self {
            grid: [threads.div_ceil(block), 1],
            block,
            shared_bytes: 0,
        }
    }

    /// The same blocks `rows` times along y.
    pub fn rows(self, rows: u32) -> Self {
        Self {
            grid: [self.grid[0], rows],
            ..self
        }
    }
}

/// Whether memory, not arithmetic, limits a transform: it is a plain word or a wide uniform.
pub(super) fn is_light<T: Transform>() -> bool {
    size_of::<T>() == 0 && T::VALUES == 1 && size_of::<T::Value>() >= 4
}

impl Cuda {
    /// How many threads the GPU runs at once.
    pub(super) fn resident_threads(&self) -> u32 {
        self.info().sm_count * self.info().threads_per_sm
    }

    /// For a kernel that strides over whatever items its grid leaves.
    pub(super) fn shape_for_items(&self, items: u64) -> Shape {
        // A few items for a thread spread its set-up, once there are enough to occupy the GPU several times.
        let waves = items / u64::from(self.resident_threads()).max(1);
        let threads = items.div_ceil((waves / 4).clamp(1, 4)).min(1 << 30) as u32;
        // Few items are spread over more multiprocessors.
        let is_few = threads < 64 * self.info().sm_count;
        Shape::line(threads, if is_few { 32 } else { 128 })
    }

    /// # Safety
    /// As [`Device::run`](crate::Device::run), and `shape` is one that the kernel expects.
    pub(super) unsafe fn launch<K: Kernel>(&self, plan: &K, shape: Shape) -> Result<()> {
        // SAFETY: the lists tie `K::SOURCE` to the kernel whose argument is a `K`.
        unsafe { self.launch_erased(K::SOURCE, std::ptr::from_ref(plan).cast(), shape) }
    }

    unsafe fn launch_erased(
        &self,
        source: Source,
        plan: *const c_void,
        shape: Shape,
    ) -> Result<()> {
        let Shape {
            grid: [x, y],
            block,
            shared_bytes,
        } = shape;
        if x == 0 || y == 0 {
            return Ok(());
        }
        let function = self.context.function(source)?;
        // SAFETY: the plan is the function's one argument.
        unsafe {
            self.enqueue(
                function,
                [[x, y, 1], [block, 1, 1]],
                shared_bytes,
                &mut [plan],
            )
        }
    }

    /// # Safety
    /// As [`Device::launch_entry`](crate::Device::launch_entry), for the kernel of this name in `ptx`.
    #[cfg(feature = "kernel")]
    pub(crate) unsafe fn launch_own(
        &self,
        ptx: &'static str,
        name: &'static str,
        shape: crate::Shape,
        arguments: &mut [*const c_void],
    ) -> Result<()> {
        if shape.blocks() == 0 {
            return Ok(());
        }
        let function = self.context.own_function(ptx, name)?;
        // SAFETY: it is the function whose arguments these are.
        unsafe {
            self.enqueue(
                function,
                [shape.grid.into(), shape.block.into()],
                shape.shared_bytes,
                arguments,
            )
        }
    }

    unsafe fn enqueue(
        &self,
        function: driver::Handle,
        [[grid_x, grid_y, grid_z], [block_x, block_y, block_z]]: [[u32; 3]; 2],
        shared_bytes: u32,
        arguments: &mut [*const c_void],
    ) -> Result<()> {
        // SAFETY: the function and the stream are this context's. The driver copies the arguments before it
        // returns.
        self.context.enter(|| unsafe {
            driver::launch(
                function,
                grid_x,
                grid_y,
                grid_z,
                block_x,
                block_y,
                block_z,
                shared_bytes,
                self.stream(),
                arguments.as_mut_ptr(),
                std::ptr::null_mut(),
            )
        })
    }
}

impl<P: Elementwise> RunOnGpu for Each<P>
where
    Self: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: the kernel takes any shape along x.
        unsafe { gpu.launch(self, gpu.shape_for_items(self.0.items())) }
    }
}
