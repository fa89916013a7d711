//! Where Sobol direction numbers come from.

use std::ffi::OsStr;
use std::fmt::{self, Debug};
use std::iter::{once, repeat_with};

use twinrand_core::engine::{Engine, Philox, sobol};

use super::installed::{self, LIBCURAND, TOOLKIT_LIBCURAND};
use crate::{Error, Result};

/// cuRAND's limit, and the extent of the embedded table.
pub(crate) const MOST_DIMENSIONS: u32 = 20_000;

static JOE_KUO: &[u8] = include_bytes!("../../data/sobol.bin");

/// One dimension at 64 bits. At 32 bits it is the upper halves of the first 32 numbers.
pub(crate) struct Dimension {
    pub numbers: [u64; 64],
    pub shift: u64,
}

/// Joe and Kuo's dimensions, in order.
pub(crate) fn plain() -> impl Iterator<Item = Dimension> {
    let mut bits = JOE_KUO
        .iter()
        .flat_map(|byte| (0..8).map(move |bit| u32::from(byte >> bit & 1)));
    let mut read = move |width: usize| {
        (0..width)
            .zip(&mut bits)
            .fold(0, |sum, (k, bit)| sum | bit << k)
    };
    let stored = repeat_with(move || {
        let degree = read(5) as usize;
        let inner = read(degree - 1);
        let initial: Vec<u32> = (0..degree).map(|width| 2 * read(width) + 1).collect();
        sobol::directions(inner, &initial)
    });
    let all = once(sobol::directions(0, &[]))
        .chain(stored)
        .take(MOST_DIMENSIONS as usize);
    all.map(|numbers| Dimension { numbers, shift: 0 })
}

/// Our own scramble. Dimension `d` takes its bits from Philox's subsequence `d` of the seed.
pub(crate) fn seeded(seed: u64) -> impl Iterator<Item = Dimension> {
    plain()
        .zip(0..)
        .map(move |(Dimension { mut numbers, .. }, dimension)| {
            let mut philox = Philox::new(seed, dimension, 0);
            let shift = sobol::scramble(&mut numbers, || {
                u64::from(philox.step()) | u64::from(philox.step()) << 32
            });
            Dimension { numbers, shift }
        })
}

/// cuRAND's scramble, which follows from no published rule, inside the user's own libcurand.
pub(crate) struct CurandScramble {
    numbers: &'static [[u64; 64]],
    shifts: &'static [u64],
}

impl Debug for CurandScramble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CurandScramble").finish_non_exhaustive()
    }
}

impl CurandScramble {
    pub fn load() -> Result<Self> {
        if let Some(name) = installed::named_file() {
            return Self::load_from(name.as_ref());
        }
        // The loader stops at the first file of this name, which may be our own stand-in for it.
        Self::load_from(LIBCURAND.as_ref()).or_else(|error| {
            installed::files_on_the_loaders_path()
                .into_iter()
                .chain([TOOLKIT_LIBCURAND.into()])
                .find_map(|file| Self::load_from(file.as_ref()).ok())
                .ok_or(error)
        })
    }

    #[cfg(not(any(unix, windows)))]
    fn load_from(name: &OsStr) -> Result<Self> {
        Err(Error::NoLibcurand {
            reason: format!("this target cannot load {}", name.display()),
        })
    }

    #[cfg(any(unix, windows))]
    fn load_from(name: &OsStr) -> Result<Self> {
        use std::ffi::c_int;
        use std::mem::ManuallyDrop;
        use std::slice::from_raw_parts;

        use libloading::Library;

        /// `CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6`.
        const SCRAMBLED_64: c_int = 104;
        type Vectors = unsafe extern "C" fn(*mut *const [u64; 64], c_int) -> c_int;
        type Constants = unsafe extern "C" fn(*mut *const u64) -> c_int;

        let failed = |error: libloading::Error| Error::NoLibcurand {
            reason: std::error::Error::source(&error)
                .map_or(error.to_string(), ToString::to_string),
        };
        let (mut numbers, mut shifts) = (std::ptr::null(), std::ptr::null());
        // SAFETY: the library with cuRAND's name, or that the user says is cuRAND, is that,
        // and its header gives these signatures.
        let statuses = unsafe {
            // It stays loaded: unloading it while another thread loads it crashes its exit handlers.
            let library = ManuallyDrop::new(Library::new(name).map_err(failed)?);
            // `twinrand-curand` would come straight back here.
            if library.get::<*const u8>("twinrand_stand_in").is_ok() {
                return Err(Error::NoLibcurand {
                    reason: format!("{} is twinrand's stand-in for it", name.display()),
                });
            }
            let vectors = library
                .get::<Vectors>("curandGetDirectionVectors64")
                .map_err(failed)?;
            let constants = library
                .get::<Constants>("curandGetScrambleConstants64")
                .map_err(failed)?;
            [vectors(&mut numbers, SCRAMBLED_64), constants(&mut shifts)]
        };
        if statuses != [0, 0] || numbers.is_null() || shifts.is_null() {
            return Err(Error::NoLibcurand {
                reason: format!("its tables gave the statuses {statuses:?}"),
            });
        }
        let len = MOST_DIMENSIONS as usize;
        // SAFETY: both tables are constant and have this many entries, and the library is never unloaded.
        Ok(unsafe {
            Self {
                numbers: from_raw_parts(numbers, len),
                shifts: from_raw_parts(shifts, len),
            }
        })
    }

    pub fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        self.numbers
            .iter()
            .zip(self.shifts)
            .map(|(&numbers, &shift)| Dimension { numbers, shift })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_is_named_in_the_error() {
        let error = CurandScramble::load_from("libcurand-that-is-absent.so".as_ref()).unwrap_err();
        assert!(matches!(error, Error::NoLibcurand { .. }));
        assert!(error.to_string().contains("TWINRAND_LIBCURAND"));
        assert!(
            cfg!(windows) || error.to_string().contains("libcurand-that-is-absent.so"),
            "{error}"
        );
    }
}
