//! The Sobol tables that callers get pointers to. Each is made when it is first asked for, and then kept.

use std::sync::{Mutex, PoisonError};

use twinrand::engine::SobolWord;
use twinrand::internal::drop_in::{direction_numbers, scramble_constants};

use crate::fork;
use crate::status::{OrStatus, Result};
use crate::types::curandStatus::CURAND_STATUS_INITIALIZATION_FAILED;

/// The tables of one width. One that is empty has not been made.
pub struct Tables<W> {
    plain: Mutex<Vec<W>>,
    scrambled: Mutex<Vec<W>>,
    constants: Mutex<Vec<W>>,
}

pub static NARROW: Tables<u32> = Tables::new();
pub static WIDE: Tables<u64> = Tables::new();

impl<W: SobolWord> Tables<W> {
    const fn new() -> Self {
        Self {
            plain: Mutex::new(Vec::new()),
            scrambled: Mutex::new(Vec::new()),
            constants: Mutex::new(Vec::new()),
        }
    }

    pub fn directions(&self, scrambled: bool) -> Result<*mut W::Directions> {
        let table = if scrambled {
            &self.scrambled
        } else {
            &self.plain
        };
        start_of(table, || direction_numbers(scrambled)).map(<*mut W>::cast)
    }

    pub fn constants(&self) -> Result<*mut W> {
        start_of(&self.constants, scramble_constants)
    }
}

fn start_of<W>(
    table: &Mutex<Vec<W>>,
    make: impl FnOnce() -> twinrand::Result<Vec<W>>,
) -> Result<*mut W> {
    let _no_fork = fork::hold_off();
    let mut table = table.lock().unwrap_or_else(PoisonError::into_inner);
    if table.is_empty() {
        *table = make().or_status(CURAND_STATUS_INITIALIZATION_FAILED)?;
    }
    Ok(table.as_mut_ptr())
}
