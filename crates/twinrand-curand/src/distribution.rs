//! A Poisson distribution in GPU memory, laid out as `curand_discrete` in a user's kernel reads it.
//!
//! The layouts are those of cuRAND's `curand_discrete.h`. A field that only cuRAND's host code reads is zero.
#![allow(non_camel_case_types)]

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use twinrand::internal::drop_in::{Discrete, current_gpu, discrete};
use twinrand::{Backend, Buffer};

use crate::status::{OrStatus, Result};
use crate::types::curandDiscreteDistribution_t;
use crate::types::curandMethod::{CURAND_DISCRETE_GAUSS, CURAND_M2};
use crate::types::curandStatus::{
    CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_PREEXISTING_FAILURE,
};

pub struct curandDiscreteDistribution_st;
pub struct curandDistributionM2Shift_st;
pub struct curandHistogramM2_st;

/// `curandDiscreteDistribution_st`. Here and below, a `u64` is an address.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Distribution {
    host_copy: u64,
    table: u64,
    host_table: u64,
    deviation: f64,
    mean: f64,
    method: u32,
    is_on_host: u32,
}

/// `curandDistributionM2Shift_st`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Table {
    cells: u64,
    host_cells: u64,
    first: u32,
    len: u32,
    is_on_host: u32,
    padding: u32,
}

/// `curandHistogramM2_st`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Cells {
    boundaries: u64,
    host_boundaries: u64,
    aliases: u64,
    host_aliases: u64,
    is_on_host: u32,
    padding: u32,
}

type Parts = Vec<Buffer<u8>>;

/// The memory of each distribution, by its handle.
fn live() -> MutexGuard<'static, BTreeMap<u64, Parts>> {
    static LIVE: Mutex<BTreeMap<u64, Parts>> = Mutex::new(BTreeMap::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn create(rate: f64) -> Result<curandDiscreteDistribution_t> {
    let mut parts = Parts::new();
    let made = current_gpu().and_then(|gpu| {
        lay_out(discrete(rate)?, |bytes| {
            Ok(parts.push_mut(gpu.upload(bytes)?).address())
        })
    });
    let address = made.or_status(CURAND_STATUS_PREEXISTING_FAILURE)?;
    live().insert(address, parts);
    Ok(std::ptr::without_provenance_mut(address as usize))
}

pub fn destroy(handle: curandDiscreteDistribution_t) -> Result {
    let parts = live().remove(&(handle.addr() as u64));
    parts.map(drop).ok_or(CURAND_STATUS_NOT_INITIALIZED)
}

/// Gives each part to `upload`, which returns its address, and returns the address of the whole.
fn lay_out(
    discrete: Discrete,
    mut upload: impl FnMut(&[u8]) -> twinrand::Result<u64>,
) -> twinrand::Result<u64> {
    let distribution = match discrete {
        Discrete::Normal { mean, deviation } => Distribution {
            method: CURAND_DISCRETE_GAUSS as u32,
            mean,
            deviation,
            ..Distribution::default()
        },
        Discrete::Alias {
            first,
            mut boundaries,
            mut aliases,
        } => {
            let len = aliases.len();
            // A uniform of 1.0 reads one cell past the table, so there is one, which gives the last one's alias.
            boundaries.push(0.0);
            aliases.push(aliases[len - 1]);
            let cells = Cells {
                boundaries: upload(cast_slice(&boundaries))?,
                aliases: upload(cast_slice(&aliases))?,
                ..Cells::default()
            };
            let table = Table {
                cells: upload(bytes_of(&cells))?,
                first,
                len: len as u32,
                ..Table::default()
            };
            Distribution {
                method: CURAND_M2 as u32,
                table: upload(bytes_of(&table))?,
                ..Distribution::default()
            }
        }
    };
    upload(bytes_of(&distribution))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fnv(bytes: &[u8]) -> u64 {
        let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
    }

    /// Each row was read back from a distribution that cuRAND 10.4.0 made.
    #[test]
    fn the_tables_are_curands() {
        for (rate, recorded) in [
            (1e-300, (0, 2, 0x271be7d4e51a6a45, 0xa8c7f832281a39c5)),
            (0.5, (0, 157, 0xdf936b5cbe942304, 0x6c92dd59d66715b6)),
            (10.0, (0, 304, 0xf99a0ca462fbbbf5, 0xb9f0011c96cf0bca)),
            (100.0, (0, 690, 0x619dc97b0de71101, 0x3c6381d53ba43cee)),
            (1000.0, (71, 2374, 0x9beb2e64337af292, 0x564d35138871de43)),
            (1999.99, (550, 3403, 0x41dffa157c5a2899, 0xe06dc421c363b7ba)),
        ] {
            let mut parts = Vec::new();
            let upload = |bytes: &[u8]| {
                parts.push(bytes.to_vec());
                Ok(parts.len() as u64 - 1)
            };
            let whole = lay_out(discrete(rate).unwrap(), upload).unwrap();
            let part = |address: u64| &parts[address as usize][..];
            let whole: Distribution = bytemuck::pod_read_unaligned(part(whole));
            let table: Table = bytemuck::pod_read_unaligned(part(whole.table));
            let cells: Cells = bytemuck::pod_read_unaligned(part(table.cells));
            let hash = |address, size| fnv(&part(address)[..size * table.len as usize]);
            let found = (
                table.first,
                table.len,
                hash(cells.boundaries, 8),
                hash(cells.aliases, 4),
            );
            assert_eq!(found, recorded, "rate {rate}");
        }
    }
}
