//! What can go wrong.

use std::fmt::Debug;

use twinrand_core::plan::any_span::{AnySpan, FloatSpan};

use crate::DType;

/// The result of a twinrand call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// There is no GPU that can be used: this build or the driver is the reason.
    #[error("no NVIDIA GPU is available ({reason})")]
    NoGpu { reason: String },

    /// The ordinal names no GPU.
    #[error("there is no GPU {ordinal}: this machine has {count}")]
    NoSuchGpu { ordinal: u32, count: u32 },

    /// The card is older than Volta.
    #[error("the GPU has compute capability {major}.{minor}, and 7.0 is needed")]
    GpuTooOld { major: u32, minor: u32 },

    /// A buffer belongs to another context of the GPU, whose copies and frees would not wait for a fill.
    #[error(
        "the buffer belongs to another CUDA context than the generator: fill it on a stream of \
         its own context, through `Cuda::on_stream`"
    )]
    WrongContext,

    /// An address is not, or no longer, memory that the driver knows.
    #[error("address {address:#x} is not GPU memory")]
    NotGpuMemory { address: u64 },

    /// The stream is being captured into a CUDA graph, and this call would wait for it, or each replay
    /// would give the same numbers. A Philox or torch generator has `make_capturable` for its fills.
    #[error(
        "this call cannot be captured in a CUDA graph, so it has to come before or after the \
        capture: a graph holds only the fills of a Philox or torch generator that was made capturable"
    )]
    NotCapturable,

    /// Any other failure that the driver reports.
    #[error("{call} failed with {name} ({code})")]
    Driver {
        call: &'static str,
        code: u32,
        name: String,
    },

    /// An allocation failed.
    #[error("out of memory: {bytes} bytes could not be allocated")]
    OutOfMemory { bytes: usize },

    /// An argument is outside its domain.
    #[error("{name} must be {expected}, but is {value}")]
    Parameter {
        name: &'static str,
        expected: &'static str,
        value: String,
    },

    /// A size is past a limit, or overflows.
    #[error("{what} is {size}, past the limit of {limit}")]
    TooLarge {
        what: &'static str,
        size: u128,
        limit: u128,
    },

    /// Two lengths that must agree do not.
    #[error("{what} has {found} elements, but needs {expected}")]
    LengthMismatch {
        what: &'static str,
        expected: u64,
        found: u64,
    },

    /// The operation has no form for this element type.
    #[error("{operation} cannot write {dtype}")]
    ElementType {
        operation: &'static str,
        dtype: DType,
    },

    /// cuRAND's dynamic ordering was asked for.
    #[error(
        "the dynamic ordering depends on the GPU and the cuRAND build, so it has no portable \
        definition: use the default ordering"
    )]
    DynamicOrdering,

    /// The generator has no such setting or output.
    #[error("{generator} has no {what}")]
    Unsupported {
        generator: String,
        what: &'static str,
    },

    /// A Sobol fill would end in the middle of a point.
    #[error("the length {len} is not a multiple of the {dimensions} dimensions")]
    PartialPoint { len: u64, dimensions: u32 },

    /// cuRAND's Sobol scramble was asked for, and the library that holds it cannot be loaded.
    #[error(
        "cuRAND's Sobol scramble is read from libcurand, which could not be loaded ({reason}): \
        put it on the loader's path, set TWINRAND_LIBCURAND to the file (pip installs it as \
        nvidia/cu13/lib/libcurand.so.10), or use a seeded Sobol generator, which needs nothing"
    )]
    NoLibcurand { reason: String },

    /// A saved state holds values that no generator has.
    #[error("the saved state is damaged: {0}")]
    DamagedState(&'static str),

    /// CUDA does not work in the child of a process that has used it.
    #[error(
        "the GPU cannot be used in a process that was forked after CUDA had started: start a new \
        process, or resume the state on the CPU"
    )]
    Forked,

    /// Memory is on another device than the generator.
    #[error("the buffer is on {buffer}, but the generator runs on {generator}")]
    WrongDevice { buffer: String, generator: String },

    /// GPU memory runs past the end of the allocation that it starts in.
    #[error("the buffer has {bytes} bytes, but its allocation ends after {available}")]
    PastAllocation { bytes: usize, available: usize },

    /// A call would write memory that it also uses in another way.
    #[error("{first} and {second} overlap in memory")]
    Overlap {
        first: &'static str,
        second: &'static str,
    },

    /// A tensor that a call reads has a type that it cannot take.
    #[error("{what} must be of type {expected}, but is of type {found}")]
    TensorType {
        what: &'static str,
        expected: &'static str,
        found: DType,
    },

    /// The operator cannot make a part of its output alone. Make the whole, and take the part from that.
    #[error(
        "this operator's output must be a whole tensor, but is a window of {len} elements out of {total}"
    )]
    NotWhole { len: u64, total: u64 },

    /// The text does not name one card.
    #[error(
        "the card {name:?} is not understood: {reason}. Any card can be given as its multiprocessors and the \
        threads of each, as in `132x2048`, or `amd-304x2048` for AMD's. On its machine, `twinrand info` prints them, and \
        `torch.cuda.get_device_properties(0)` has them as `multi_processor_count` and \
        `max_threads_per_multi_processor`"
    )]
    UnknownCard { name: String, reason: String },

    /// A thread of your own kernel has panicked on the CPU, or broken a rule that is checked there. Unlike other
    /// errors, it leaves the outputs partly written.
    #[error("kernel `{kernel}`, block {block:?}, thread {thread:?}: {reason}")]
    Kernel {
        kernel: &'static str,
        block: (u32, u32, u32),
        thread: (u32, u32, u32),
        reason: String,
    },

    /// Your own kernel was launched on a GPU, and its crate was not compiled for one.
    #[error(
        "kernel `{kernel}` has no PTX: its crate's build script has to call \
        `twinrand_build::Builder::new(\".\").embed()`"
    )]
    NoPtx { kernel: &'static str },

    /// The original's bits are not known for this call, so any values could be wrong.
    #[error("{operation} in {dtype} cannot be reproduced: {reason}")]
    NotReproducible {
        operation: &'static str,
        dtype: DType,
        reason: &'static str,
    },
}

/// An [`Error::Parameter`] unless `holds`.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    expected: &'static str,
    value: impl Debug,
) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Parameter {
            name,
            expected,
            value: format!("{value:?}"),
        })
    }
}

/// The refusal of an operator that passes through AMD's own math.
pub(crate) fn needs_amds_math(operation: &'static str, dtype: DType) -> Error {
    Error::NotReproducible {
        operation,
        dtype,
        reason: "an AMD card makes it with its own math, and only its integers and uniforms are known",
    }
}

/// An [`Error::Parameter`] if `value` is NaN or infinite.
pub(crate) fn require_finite(name: &'static str, value: impl Into<f64>) -> Result<()> {
    let value = value.into();
    require(value.is_finite(), name, "finite", value)
}

/// An [`Error::LengthMismatch`] unless the lengths agree.
pub(crate) fn require_len(what: &'static str, found: u64, expected: u64) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::LengthMismatch {
            what,
            expected,
            found,
        })
    }
}

/// An [`Error::TooLarge`] if `size` is above `limit`.
pub(crate) fn at_most(what: &'static str, size: impl Into<u128>, limit: u64) -> Result<u64> {
    let (size, limit) = (size.into(), limit.into());
    if size <= limit {
        Ok(size as u64)
    } else {
        Err(Error::TooLarge { what, size, limit })
    }
}

/// An [`Error::ElementType`] unless an output's type is among `accepted`.
pub(crate) fn require_output_type(
    operation: &'static str,
    dtype: DType,
    accepted: &[DType],
) -> Result<()> {
    if accepted.contains(&dtype) {
        Ok(())
    } else {
        Err(Error::ElementType { operation, dtype })
    }
}

/// An [`Error::TensorType`] unless a tensor's type is among `accepted`, which `expected` puts in words.
pub(crate) fn require_type(
    what: &'static str,
    found: DType,
    expected: &'static str,
    accepted: &[DType],
) -> Result<()> {
    if accepted.contains(&found) {
        Ok(())
    } else {
        Err(Error::TensorType {
            what,
            expected,
            found,
        })
    }
}

/// An [`Error::TensorType`] unless an input has the output's type.
pub(crate) fn require_same_type(what: &'static str, found: DType, output: DType) -> Result<()> {
    require_type(what, found, output.name(), &[output])
}

/// An input as floats, or an [`Error::TensorType`].
pub(crate) fn require_floats(what: &'static str, input: AnySpan) -> Result<FloatSpan> {
    input.floats().ok_or(Error::TensorType {
        what,
        expected: "f16, bf16, f32 or f64",
        found: input.dtype,
    })
}

/// An empty vector with room for `len` elements, or an error where `with_capacity` would abort.
pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    let reserved = values.try_reserve_exact(len);
    reserved.map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}
