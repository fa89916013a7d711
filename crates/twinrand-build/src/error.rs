//! Why there is no PTX.

use std::fmt::{self, Debug, Display};
use std::io;
use std::path::{Path, PathBuf};

/// Why there is no PTX. Its `Debug` form is its message, since that is what a failed `main` prints.
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The source of `core` is not in this folder.
    NoRustSrc { tried: PathBuf },
    /// The caller is no build script, and has not said where the output goes.
    NoOutDir,
    /// `embed` was called for another package than the build script's.
    NotOwnPackage,
    /// A file or a program could not be used.
    Io { path: PathBuf, source: io::Error },
    /// cargo or rustc failed, and has printed why.
    Failed { program: PathBuf },
    /// The crate has no entry point.
    NoKernel,
    /// A kernel can panic. `calls` leads from it to the panic.
    PanicPath { kernel: String, calls: Vec<String> },
    /// A kernel calls a function that neither the crate nor the driver has.
    Undefined { kernel: String, function: String },
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        |source| Self::Io { path, source }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRustSrc { tried } => write!(
                f,
                "compiling for a GPU needs the source of `core`, which is not in {}. Run `rustup \
                 component add rust-src`, or set TWINRAND_RUST_SRC to the `library` folder of this \
                 rustc's source, such as `lib/rustlib/src/rust/library` in conda-forge's `rust-src`",
                tried.display()
            ),
            Self::NoOutDir => f.write_str(
                "OUT_DIR is not set: outside a build script, use `target_dir` and `compile`",
            ),
            Self::NotOwnPackage => f.write_str(
                "`embed` is for the kernel crate's own build script, as `Builder::new(\".\").embed()`",
            ),
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
            Self::Failed { program } => {
                write!(f, "{} failed on the kernels, as above", program.display())
            }
            Self::NoKernel => f.write_str(
                "the crate has no kernel: one is a function with twinrand-kernel's `#[kernel]`",
            ),
            Self::PanicPath { kernel, calls } => write!(
                f,
                "kernel `{kernel}` can panic, through `{}`. On a GPU that would end the whole context. \
                 Use a form that cannot fail, such as `get` for an index or `checked_div` for a division, \
                 or call `Builder::allow_panics`",
                calls.join("` and then `")
            ),
            Self::Undefined { kernel, function } => write!(
                f,
                "kernel `{kernel}` calls `{function}`, which a GPU does not have. For CUDA's math \
                 routines, use `twinrand_core::math`"
            ),
        }
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
