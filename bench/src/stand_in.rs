//! Short calls of cuRAND's C functions, in the stand-in for libcurand and in the real one.

use std::mem::ManuallyDrop;

use anyhow::{Result, ensure};
use cust::stream::{Stream, StreamFlags};
use libloading::Library;
use twinrand::Backend;
use twinrand_tests::libcurand::{self, Reference};

use crate::curand::{STANDARD_NORMAL, checked};
use crate::gpu::Gpu;
use crate::{Times, in_turns};

/// Where `cargo xtask gpu-test` puts it.
const STAND_IN: &str = "libcurand/lib/libtwinrand_curand.so";
const BATCHES: usize = 31;
const CALLS: usize = 200;

/// With `own_streams` there are two generators, each on a stream of its own.
pub fn measure(gpu: &Gpu, kind: &str, own_streams: bool, n: usize) -> Result<Times> {
    // SAFETY: the stand-in's initialisers are safe to run.
    let ours = || unsafe { Library::new(STAND_IN) }.map(ManuallyDrop::new);
    let new_stream = || Stream::new(StreamFlags::NON_BLOCKING, None);
    let streams = [new_stream()?, new_stream()?];
    let mut sides = [Vec::new(), Vec::new()];
    for stream in &streams[..1 + usize::from(own_streams)] {
        for (side, library) in sides
            .iter_mut()
            .zip([libcurand::load(&libcurand::file())?, ours()?])
        {
            let mut generator = Reference::in_library(library, gpu.backend.clone(), kind.parse()?);
            if own_streams {
                checked(generator.set_stream(stream.as_inner().cast()))?;
            }
            side.push((generator, gpu.backend.zeros::<f32>(n)?));
        }
    }
    gpu.backend.synchronize()?;

    let [peer_us, ours_us] = in_turns(BATCHES, |side| {
        let batch = || {
            for _ in 0..CALLS {
                for (generator, out) in &mut sides[side] {
                    // SAFETY: `out` has `n` elements, and outlives the wait.
                    checked(unsafe {
                        generator.generate(STANDARD_NORMAL, out.address() as *mut f32, n)
                    })?;
                }
            }
            Ok(cust::context::CurrentContext::synchronize()?)
        };
        Ok(gpu.by_the_wall(1, batch)? / CALLS as f64)
    })?;
    for ((_, theirs), (_, ours)) in sides[0].iter().zip(&sides[1]) {
        ensure!(
            gpu.digest(theirs)? == gpu.digest(ours)?,
            "the outputs differ"
        );
    }
    Ok(Times {
        peer: "cuRAND",
        peer_us,
        ours_us,
        limit_us: gpu.limit(&mut sides[0][0].1)?,
    })
}
