//! What `twinrand-curand` needs beyond the public API. None of it is promised.

use std::ffi::c_void;

use twinrand_core::engine::SobolWord;

pub use super::dialect::Dialect;
use super::directions::{self, CurandScramble, Dimension};
pub use super::installed::{
    TOOLKIT_LIBCURAND, files_on_the_loaders_path, loaded_files, named_file,
};
pub use super::poisson::{Discrete, discrete};
use super::{Generator, Kind, Request};
use crate::cuda::Trail;
use crate::{AnyView, Cpu, Cuda, DType, Device, Result};

/// A generator that lives as cuRAND's does. On a GPU each call runs in the calling thread's context, on
/// the stream that was set last, and can be captured in a CUDA graph.
#[derive(Debug)]
pub struct DropIn {
    /// Between calls its stream may be gone, so only its setters may be used.
    generator: Generator<Device>,
    dialect: Dialect,
    stream: *mut c_void,
    /// A generator on the host has none.
    trail: Option<Trail>,
}

impl DropIn {
    /// `curandCreateGeneratorHost`.
    pub fn on_host(kind: Kind, dialect: Dialect) -> Result<Self> {
        Ok(Self {
            generator: Generator::new(Cpu::new().into(), kind)?,
            dialect,
            stream: std::ptr::null_mut(),
            trail: None,
        })
    }

    /// `curandCreateGenerator`, on what [`current_gpu`] gave, in the cuRAND of this version.
    pub fn on_gpu(gpu: Cuda, kind: Kind, version: i32) -> Result<Self> {
        Ok(Self {
            trail: Some(Trail::new(&gpu)?),
            generator: Generator::new(gpu.into(), kind)?,
            dialect: Dialect {
                version,
                of_host: false,
            },
            stream: std::ptr::null_mut(),
        })
    }

    pub fn is_on_host(&self) -> bool {
        self.trail.is_none()
    }

    pub fn kind(&self) -> Kind {
        self.generator.kind()
    }

    /// The generator, for its setters.
    ///
    /// # Safety
    /// It is not made to fill, to move or to allocate.
    pub unsafe fn settings(&mut self) -> &mut Generator<Device> {
        &mut self.generator
    }

    /// `curandSetStream`. The stream is not touched until it is used.
    pub fn set_stream(&mut self, stream: *mut c_void) {
        self.stream = stream;
        self.trail.iter_mut().for_each(Trail::forget_stream);
    }

    /// `curandGenerateSeeds`. On a GPU it does set the lanes up, which reaches graphs that were captured earlier.
    ///
    /// # Safety
    /// The stream is live.
    pub unsafe fn generate_seeds(&mut self) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.follow_caller()? };
        self.generator.generate_seeds()?;
        let Some(trail) = &mut self.trail else {
            return Ok(());
        };
        // A graph may be launched on any stream, so this has finished when it returns.
        // SAFETY: the trail has put that stream in order.
        trail.run_aside(|aside| unsafe { self.generator.jump_to(aside).set_up() })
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
        // SAFETY: the caller's promises. The trail puts each stream in order before the generator jumps to
        // it, but for one that is being captured: whoever launches the graph orders that.
        unsafe {
            let gpu = self.follow_caller()?;
            let (generator, dialect) = (&mut self.generator, self.dialect);
            let out = |device| AnyView::from_raw_parts(&device, address, dtype, len);
            let (Some(gpu), Some(trail)) = (gpu, &mut self.trail) else {
                return generator.fill_as_curand(dialect, request, out(Cpu::new().into()));
            };
            let out = out(gpu.clone().into());
            if !gpu.is_capturing()? {
                return trail.run(&gpu, || {
                    generator
                        .jump_to(&gpu)
                        .fill_as_curand(dialect, request, out)
                });
            }
            trail.run_aside(|aside| generator.jump_to(aside).prepare_for_graph(request))?;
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
        let Some(trail) = &self.trail else {
            return Ok(None);
        };
        // SAFETY: the caller's promise.
        let gpu = unsafe { Cuda::of_caller(self.stream)? };
        if !trail.is_in_context_of(&gpu) {
            *self = Self {
                trail: Some(Trail::new(&gpu)?),
                generator: Generator::resume(gpu.clone().into(), &self.generator.state()?)?,
                dialect: self.dialect,
                stream: self.stream,
            };
        }
        Ok(Some(gpu))
    }
}

impl Drop for DropIn {
    fn drop(&mut self) {
        if let Some(trail) = &mut self.trail {
            // SAFETY: the trail has put that stream in order.
            unsafe { self.generator.jump_to(&trail.end()) };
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
    Ok(match scrambled {
        true => CurandScramble::load()?
            .dimensions()
            .flat_map(numbers)
            .collect(),
        false => directions::plain().flat_map(numbers).collect(),
    })
}

/// Every dimension's constant in cuRAND's scramble.
pub fn scramble_constants<W: SobolWord>() -> Result<Vec<W>> {
    let scramble = CurandScramble::load()?;
    Ok(scramble.dimensions().map(|it| W::top(it.shift)).collect())
}
