//! What the driver knows of an address, and whether a back end may use the memory there.

use std::ops::Range;

use super::Cuda;
use super::driver::{self, Address, Handle};
use crate::{Error, Result};

// Values of `CUpointer_attribute` in `cuda.h`, less the prefix `CU_POINTER_ATTRIBUTE_`.
const CONTEXT: u32 = 1;
const MEMORY_TYPE: u32 = 2;
const BUFFER_ID: u32 = 7;
const DEVICE_ORDINAL: u32 = 9;
const RANGE_START_ADDR: u32 = 11;
const RANGE_SIZE: u32 = 12;

/// `CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS`: the GPU can write what `malloc` gives.
const PAGEABLE_MEMORY_ACCESS: u32 = 88;

#[derive(Default)]
pub(super) struct Pointer {
    /// Null for memory from a pool, and for memory that was mapped into reserved addresses.
    pub context: Handle,
    /// 0 for an address that the driver does not know.
    memory_type: u32,
    /// No two allocations of a process have the same.
    pub serial: u64,
    pub ordinal: u32,
    start: usize,
    size: usize,
}

impl Pointer {
    pub fn to(address: Address) -> Result<Self> {
        let mut found = Self::default();
        let which = [
            CONTEXT,
            MEMORY_TYPE,
            BUFFER_ID,
            DEVICE_ORDINAL,
            RANGE_START_ADDR,
            RANGE_SIZE,
        ];
        let values = [
            (&raw mut found.context).cast(),
            (&raw mut found.memory_type).cast(),
            (&raw mut found.serial).cast(),
            (&raw mut found.ordinal).cast(),
            (&raw mut found.start).cast(),
            (&raw mut found.size).cast(),
        ];
        // SAFETY: each field has its attribute's type, and the address is only looked up.
        unsafe {
            driver::pointer_attributes(which.len() as u32, which.as_ptr(), values.as_ptr(), address)
        }?;
        if found.memory_type == 0 {
            return Err(Error::NotGpuMemory {
                address: address.addr() as u64,
            });
        }
        Ok(found)
    }

    fn allocation(&self) -> Range<usize> {
        self.start..self.start + self.size
    }
}

impl Cuda {
    /// Refuses memory of another GPU, and memory that runs past the end of its allocation. On the default
    /// stream, whose fills are safe because their context orders them, it also refuses another context's.
    pub(crate) fn require_own(&self, bytes: Range<usize>) -> Result<()> {
        let at = |address| Pointer::to(std::ptr::without_provenance_mut(address));
        if self.takes_any_memory {
            return at(bytes.start).map(drop).or_else(|unknown| {
                let ordinal = self.info().ordinal;
                let reaches = driver::device_attribute(PAGEABLE_MEMORY_ACCESS, ordinal);
                if reaches == Ok(1) {
                    Ok(())
                } else {
                    Err(unknown)
                }
            });
        }
        let mut pointer = at(bytes.start)?;
        if pointer.context != self.context.handle {
            let (buffer, generator) = (pointer.ordinal, self.info().ordinal);
            if buffer != generator {
                return Err(Error::WrongDevice {
                    buffer: format!("GPU {buffer}"),
                    generator: format!("GPU {generator}"),
                });
            }
            if !pointer.context.is_null() && self.stream.is_null() {
                return Err(Error::WrongContext);
            }
        }
        // Page-locked host memory can have its range reported at another address, which says nothing.
        if !pointer.allocation().contains(&bytes.start) {
            return Ok(());
        }
        while pointer.allocation().end < bytes.end {
            let end = pointer.allocation().end;
            // A buffer that grows in place is mapped into several reservations, one after another.
            let goes_on =
                |next: &Pointer| pointer.context.is_null() && next.allocation().contains(&end);
            pointer = at(end).ok().filter(goes_on).ok_or(Error::PastAllocation {
                bytes: bytes.len(),
                available: end - bytes.start,
            })?;
        }
        Ok(())
    }
}
