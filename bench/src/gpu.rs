//! Timing and hashing on the GPU. `scripts/bench_peers.py` does both in the same way.

use std::time::Instant;

use anyhow::Result;
use cust::event::{Event, EventFlags};
use cust::memory::{CopyDestination, DevicePointer, DeviceSlice};
use cust::stream::Stream;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use twinrand::{Backend, Buffer, Cuda};

use crate::median;

const WARM_UP_CALLS: usize = 3;
const PIECE_BYTES: usize = 1 << 22;
const PIECES_AT_ONCE: usize = 16;

/// How a call is timed.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    /// Between two events on the default stream, with nothing waited for until the last call is enqueued.
    Events,
    /// With a wait after each call. It is for calls that wait anyway.
    Wall,
}

fn calls(n: usize) -> usize {
    if n > 1 << 24 { 15 } else { 101 }
}

pub struct Gpu {
    pub backend: Cuda,
}

/// A buffer's memory, as cust sees it.
fn bytes<T>(buffer: &Buffer<T>) -> DeviceSlice<u8> {
    // SAFETY: the slice covers the buffer, and callers use it while they borrow that.
    unsafe {
        DeviceSlice::from_raw_parts(
            DevicePointer::from_raw(buffer.address()),
            buffer.len() * size_of::<T>(),
        )
    }
}

pub fn default_stream() -> Stream {
    // SAFETY: a `Stream` is its handle, and the null handle is the default stream, which cust never destroys.
    unsafe { std::mem::zeroed() }
}

fn add_pieces(digest: &mut Sha256, bytes: &[u8]) {
    let pieces: Vec<_> = bytes.par_chunks(PIECE_BYTES).map(Sha256::digest).collect();
    pieces.iter().for_each(|piece| digest.update(piece));
}

/// [`Gpu::digest`] for bytes on the host.
pub fn digest_of(bytes: &[u8]) -> String {
    let mut digest = Sha256::new();
    add_pieces(&mut digest, bytes);
    hex::encode(digest.finalize())
}

impl Gpu {
    pub fn new() -> Result<Self> {
        Ok(Self {
            backend: Cuda::new(0)?,
        })
    }

    /// The median time of a `call` that works on `n` values.
    pub fn time(
        &self,
        clock: Clock,
        n: usize,
        mut call: impl FnMut() -> Result<()>,
    ) -> Result<f64> {
        match clock {
            Clock::Events => self.between_events(n, call),
            Clock::Wall => {
                let times = (0..WARM_UP_CALLS + calls(n)).map(|_| self.by_the_wall(1, &mut call));
                Ok(median(
                    times.collect::<Result<Vec<_>>>()?.split_off(WARM_UP_CALLS),
                ))
            }
        }
    }

    /// The mean time of `count` calls and a wait for them all.
    pub fn by_the_wall(&self, count: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        (0..count).try_for_each(|_| call())?;
        self.backend.synchronize()?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
    }

    fn between_events(&self, n: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
        let stream = default_stream();
        let event = || Event::new(EventFlags::DEFAULT);
        let events = (0..calls(n))
            .map(|_| Ok((event()?, event()?)))
            .collect::<Result<Vec<_>>>()?;
        (0..WARM_UP_CALLS).try_for_each(|_| call())?;
        for (start, end) in &events {
            start.record(&stream)?;
            call()?;
            end.record(&stream)?;
        }
        self.backend.synchronize()?;
        let times = events
            .iter()
            .map(|(start, end)| Ok(f64::from(end.elapsed_time_f32(start)?) * 1e3));
        Ok(median(times.collect::<Result<_>>()?))
    }

    /// The time of a memset of the buffer.
    pub fn limit<T>(&self, buffer: &mut Buffer<T>) -> Result<f64> {
        self.between_events(buffer.len(), || Ok(bytes(buffer).set_8(0)?))
    }

    /// The SHA-256 of the SHA-256s of the buffer's pieces, which are hashed in parallel.
    pub fn digest<T>(&self, buffer: &Buffer<T>) -> Result<String> {
        let (all, mut digest) = (bytes(buffer), Sha256::new());
        let mut host = vec![0; all.len().min(PIECE_BYTES * PIECES_AT_ONCE)];
        for start in (0..all.len()).step_by(host.len()) {
            let host = &mut host[..(all.len() - start).min(PIECE_BYTES * PIECES_AT_ONCE)];
            all.index(start..start + host.len()).copy_to(host)?;
            add_pieces(&mut digest, host);
        }
        Ok(hex::encode(digest.finalize()))
    }
}
