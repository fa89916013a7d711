//! The real libcurand, as the oracle of the tests and the peer of the benchmark.

use std::ffi::{OsStr, OsString, c_int, c_void};
use std::mem::ManuallyDrop;

use libloading::Library;
use twinrand::curand::{Kind, Ordering};
use twinrand::{Backend, Cpu, Cuda, DType, Element};

/// The file that `TWINRAND_LIBCURAND` names, or else the name to look for on the loader's path.
pub fn file() -> OsString {
    let named = std::env::var_os("TWINRAND_LIBCURAND").filter(|name| !name.is_empty());
    named.unwrap_or("libcurand.so.10".into())
}

/// Loads NVIDIA's library for good: unloading it while another thread loads it crashes its exit handlers.
pub fn load(file: &OsStr) -> anyhow::Result<ManuallyDrop<Library>> {
    // SAFETY: cuRAND's initialisers are safe to run, and the symbol is only looked for.
    unsafe {
        let library = ManuallyDrop::new(Library::new(file)?);
        anyhow::ensure!(
            library.get::<*const u8>("twinrand_stand_in").is_err(),
            "{} is twinrand's stand-in for libcurand, and twinrand cannot be its own oracle",
            file.display()
        );
        Ok(library)
    }
}

/// A `curandStatus_t` other than success.
pub type Status = Result<(), c_int>;

/// What a generate call makes. Its width is that of the output's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Bits,
    Uniform,
    Normal { mean: f64, std: f64 },
    LogNormal { mean: f64, std: f64 },
    Poisson { rate: f64 },
}

/// The back ends that cuRAND has generators for.
pub trait Place: Backend {
    /// The function that creates them.
    const CREATE: &str;

    /// Calls `fill` with the address of `len` elements, and returns them.
    fn collect<T: Element>(
        &self,
        len: usize,
        fill: impl FnOnce(*mut T) -> Status,
    ) -> Result<Vec<T>, c_int>;
}

impl Place for Cpu {
    const CREATE: &str = "curandCreateGeneratorHost";

    fn collect<T: Element>(
        &self,
        len: usize,
        fill: impl FnOnce(*mut T) -> Status,
    ) -> Result<Vec<T>, c_int> {
        let mut values = vec![T::default(); len];
        fill(values.as_mut_ptr()).map(|()| values)
    }
}

/// cuRAND works in the primary context of GPU 0 and on its default stream, as `Cuda::new(0)` does.
impl Place for Cuda {
    const CREATE: &str = "curandCreateGenerator";

    fn collect<T: Element>(
        &self,
        len: usize,
        fill: impl FnOnce(*mut T) -> Status,
    ) -> Result<Vec<T>, c_int> {
        let buffer = self.zeros::<T>(len).unwrap();
        fill(buffer.address() as *mut T).map(|()| self.download(&buffer).unwrap())
    }
}

/// Calls the function `$name`, whose signature in `curand.h` is that of the arguments.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name).unwrap()($($argument),*) {
            0 => Ok(()),
            status => Err(status),
        }
    };
}

/// A `curandGenerator_t`. Its setters are cuRAND's, and so are the errors.
pub struct Reference<B> {
    library: ManuallyDrop<Library>,
    handle: *mut c_void,
    is_quasirandom: bool,
    backend: B,
}

macro_rules! setters {
    ($($method:ident($($value:ident: $type:ty)?) = $name:literal;)*) => {$(
        pub fn $method(&mut self $(, $value: $type)?) -> Status {
            // SAFETY: the handle is live.
            unsafe { call!(self.library, $name, self.handle => *mut c_void $(, $value => $type)?) }
        }
    )*};
}

impl<B: Place> Reference<B> {
    /// # Panics
    /// If libcurand cannot be loaded, or does not have this kind.
    pub fn new(backend: B, kind: Kind) -> Self {
        Self::in_library(load(&file()).unwrap(), backend, kind)
    }

    /// A generator of any library that has cuRAND's functions.
    pub fn in_library(library: ManuallyDrop<Library>, backend: B, kind: Kind) -> Self {
        let code = match kind {
            Kind::Xorwow => 101,
            Kind::Mrg32k3a => 121,
            Kind::Mtgp32 => 141,
            Kind::Mt19937 => 142,
            Kind::Philox => 161,
            Kind::Sobol32 => 201,
            Kind::ScrambledSobol32 => 202,
            Kind::Sobol64 => 203,
            Kind::ScrambledSobol64 => 204,
            _ => panic!("cuRAND has no {kind}"),
        };
        let mut handle = std::ptr::null_mut();
        // SAFETY: the call stores into a local.
        unsafe {
            call!(library, B::CREATE, &raw mut handle => *mut *mut c_void, code => c_int).unwrap();
            Self {
                library,
                handle,
                is_quasirandom: code > 200,
                backend,
            }
        }
    }

    setters! {
        set_seed(seed: u64) = "curandSetPseudoRandomGeneratorSeed";
        set_offset(offset: u64) = "curandSetGeneratorOffset";
        set_dimensions(dimensions: u32) = "curandSetQuasiRandomGeneratorDimensions";
        set_ordering_code(code: c_int) = "curandSetGeneratorOrdering";
        set_stream(stream: *mut c_void) = "curandSetStream";
        generate_seeds() = "curandGenerateSeeds";
    }

    pub fn set_ordering(&mut self, ordering: Ordering) -> Status {
        self.set_ordering_code(match ordering {
            Ordering::Best => 100,
            Ordering::Default if self.is_quasirandom => 201,
            Ordering::Default => 101,
            Ordering::Seeded => 102,
            Ordering::Legacy => 103,
            Ordering::Dynamic => 104,
            _ => panic!("cuRAND has no {ordering} ordering"),
        })
    }

    /// The next `len` values.
    pub fn values<T: Element>(
        &mut self,
        distribution: Distribution,
        len: usize,
    ) -> Result<Vec<T>, c_int> {
        // SAFETY: `collect` provides that many elements, and waits before it frees them.
        self.backend
            .clone()
            .collect(len, |out| unsafe { self.generate(distribution, out, len) })
    }

    /// Makes the next `len` values; on a GPU, enqueues that.
    ///
    /// # Safety
    /// `out` is `len` elements of the back end's memory, which stay live until the call has run.
    pub unsafe fn generate<T: Element>(
        &mut self,
        distribution: Distribution,
        out: *mut T,
        len: usize,
    ) -> Status {
        use {DType::*, Distribution::*};

        macro_rules! generate {
            ($name:literal $(, $argument:expr => $type:ty)*) => {
                call!(self.library, concat!("curandGenerate", $name), self.handle => *mut c_void,
                    out => *mut T, len => usize $(, $argument as $type => $type)*)
            };
        }
        // SAFETY: the caller gives room for the values, and each function writes the type that is matched.
        unsafe {
            match (distribution, T::DTYPE) {
                (Bits, U32) => generate!(""),
                (Bits, U64) => generate!("LongLong"),
                (Uniform, F32) => generate!("Uniform"),
                (Uniform, F64) => generate!("UniformDouble"),
                (Normal { mean, std }, F32) => generate!("Normal", mean => f32, std => f32),
                (Normal { mean, std }, F64) => generate!("NormalDouble", mean => f64, std => f64),
                (LogNormal { mean, std }, F32) => generate!("LogNormal", mean => f32, std => f32),
                (LogNormal { mean, std }, F64) => {
                    generate!("LogNormalDouble", mean => f64, std => f64)
                }
                (Poisson { rate }, U32) => generate!("Poisson", rate => f64),
                (_, dtype) => panic!("cuRAND has no {distribution:?} of {dtype}"),
            }
        }
    }
}

impl<B> Drop for Reference<B> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        let status =
            unsafe { call!(self.library, "curandDestroyGenerator", self.handle => *mut c_void) };
        assert!(status.is_ok() || std::thread::panicking(), "{status:?}");
    }
}
