//! What `twinrand-curand` needs beyond the public API. None of it is promised.

use std::ffi::c_void;

use twinrand_core::engine::SobolWord;

use crate::backend::cuda::StreamOrder;
pub use crate::curand::dialect::Dialect;
use crate::curand::directions::{self, CurandScramble, Dimension};
pub use crate::curand::installed::{
    TOOLKIT_LIBCURAND, files_on_the_loaders_path, loaded_files, named_file,
};
pub use crate::curand::poisson::{Discrete, discrete};
use crate::curand::{Generator, Kind, Ordering, Request};
use crate::{AnyView, Cpu, Cuda, DType, Device, Result};

/// A generator that lives as cuRAND's does. On a GPU each call runs in the calling thread's context, on
/// the stream that was set last, and can be captured in a CUDA graph.
#[derive(Debug)]
pub struct DropIn {
    /// Between calls its stream may be gone, so only its setters may be used.
    generator: Generator,
    dialect: Dialect,
    stream: *mut c_void,
    /// A generator on the host has none.
    order: Option<StreamOrder>,
}

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Seed(u64),
    Offset(u64),
    Ordering(Ordering),
    Dimensions(u32),
}

impl DropIn {
    /// `curandCreateGeneratorHost`.
    pub fn on_host(kind: Kind, dialect: Dialect) -> Result<Self> {
        Ok(Self {
            generator: Generator::new(Cpu::new(), kind)?,
            dialect,
            stream: std::ptr::null_mut(),
            order: None,
        })
    }

    /// `curandCreateGenerator`, on what [`current_gpu`] gave, in the cuRAND of this version.
    pub fn on_gpu(gpu: Cuda, kind: Kind, version: i32) -> Result<Self> {
        Ok(Self {
            order: Some(StreamOrder::new(&gpu)?),
            generator: Generator::new(gpu, kind)?,
            dialect: Dialect {
                version,
                of_host: false,
            },
            stream: std::ptr::null_mut(),
        })
    }

    pub fn is_on_host(&self) -> bool {
        self.order.is_none()
    }

    pub fn kind(&self) -> Kind {
        self.generator.kind()
    }

    /// Any `curandSet…` call but the stream's. It touches no stream and no device memory.
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        match setting {
            Setting::Seed(seed) => self.generator.set_seed_without_rewind(seed),
            Setting::Offset(offset) => self.generator.set_offset(offset),
            Setting::Ordering(ordering) => self.generator.set_ordering(ordering),
            Setting::Dimensions(dimensions) => self.generator.set_dimensions(dimensions),
        }
    }

    /// `curandSetStream`. The stream is not touched until it is used.
    pub fn set_stream(&mut self, stream: *mut c_void) {
        self.stream = stream;
        self.order.iter_mut().for_each(StreamOrder::forget_stream);
    }

    /// `curandGenerateSeeds`. On a GPU it does set the lanes up, which reaches graphs that were captured earlier.
    ///
    /// # Safety
    /// The stream is live.
    pub unsafe fn generate_seeds(&mut self) -> Result<()> {
        // SAFETY: it asks only for a live stream, as this does.
        unsafe { self.follow_caller()? };
        self.generator.generate_seeds()?;
        let Some(order) = &mut self.order else {
            return Ok(());
        };
        // A graph may be launched on any stream, so this has finished when it returns.
        // SAFETY: that stream has just been put behind all earlier work.
        order.run_aside(|aside| unsafe { self.generator.jump_to(aside).set_up() })
    }

    /// Any `curandGenerate…` call. A mean or deviation need not be finite.
    ///
    /// # Safety
    /// The stream is live, and `address` is as in [`AnyView::from_raw_parts`].
    pub unsafe fn fill(
        &mut self,
        request: Request,
        address: u64,
        dtype: DType,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the view and the stream are used only in this call. Each stream is put in order before the
        // generator jumps to it, but for one that is being captured: whoever launches the graph orders that.
        unsafe {
            let gpu = self.follow_caller()?;
            let (generator, dialect) = (&mut self.generator, self.dialect);
            let out = |device| AnyView::from_raw_parts(&device, address, dtype, len);
            let (Some(gpu), Some(order)) = (gpu, &mut self.order) else {
                return generator.fill_as_curand(dialect, request, out(Cpu::new().into()));
            };
            let out = out(Device::from(&gpu));
            if !gpu.is_capturing()? {
                return order.run(&gpu, || {
                    generator
                        .jump_to(&gpu)
                        .fill_as_curand(dialect, request, out)
                });
            }
            order.run_aside(|aside| generator.jump_to(aside).prepare_for_graph(request))?;
            generator
                .jump_to(&gpu)
                .fill_as_curand(dialect, request, out)
        }
    }

    /// Where the next work of a GPU generator goes. If that is in another context, the generator moves there.
    ///
    /// # Safety
    /// The stream is live.
    unsafe fn follow_caller(&mut self) -> Result<Option<Cuda>> {
        let Some(order) = &self.order else {
            return Ok(None);
        };
        // SAFETY: the stream is live for this call, and between calls only `set` uses the generator.
        let gpu = unsafe { Cuda::of_caller(self.stream)? };
        if !order.is_in_context_of(&gpu) {
            *self = Self {
                order: Some(StreamOrder::new(&gpu)?),
                generator: Generator::resume(&gpu, &self.generator.state()?)?,
                dialect: self.dialect,
                stream: self.stream,
            };
        }
        Ok(Some(gpu))
    }
}

impl Drop for DropIn {
    fn drop(&mut self) {
        if let Some(order) = &mut self.order {
            // SAFETY: that stream has just been put behind all earlier work.
            unsafe { self.generator.jump_to(&order.end()) };
        }
    }
}

/// The default stream of the context that the CUDA runtime would use on this thread.
pub fn current_gpu() -> Result<Cuda> {
    // SAFETY: the default stream is always live. What is left of a destroyed context is never freed.
    unsafe { Cuda::of_caller(std::ptr::null_mut()) }
}

/// Every dimension's Sobol direction numbers, one dimension after another.
pub fn direction_numbers<W: SobolWord>(scrambled: bool) -> Result<Vec<W>> {
    let numbers = |it: Dimension| it.numbers.into_iter().take(W::BITS).map(W::top);
    Ok(if scrambled {
        CurandScramble::load()?
            .dimensions()
            .flat_map(numbers)
            .collect()
    } else {
        directions::plain().flat_map(numbers).collect()
    })
}

/// Every dimension's constant in cuRAND's scramble.
pub fn scramble_constants<W: SobolWord>() -> Result<Vec<W>> {
    let scramble = CurandScramble::load()?;
    Ok(scramble.dimensions().map(|it| W::top(it.shift)).collect())
}
