//! Reading a DLPack capsule. The structs are the fronts of those in `dlpack.h`, version 1.

use std::ffi::c_void;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use twinrand::DType;

use crate::error::{Result, value_error};
use crate::memory::Description;

/// `DLPACK_FLAG_BITMASK_READ_ONLY` and `DLPACK_FLAG_BITMASK_IS_COPIED`.
const READ_ONLY_OR_COPIED: u64 = 0b11;

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    manager: [*mut c_void; 2],
    flags: u64,
    tensor: Tensor,
}

/// The capsule is only borrowed: its own destructor still releases the array.
pub fn read<'a>(capsule: &'a Bound<PyCapsule>) -> Result<Description<'a>> {
    // SAFETY: a capsule's name says which struct it holds, and it keeps that and its lists alive.
    unsafe {
        let (tensor, writable) = if capsule.is_valid_checked(Some(c"dltensor")) {
            let tensor = capsule.pointer_checked(Some(c"dltensor"))?;
            (tensor.cast::<Tensor>().as_ref(), true)
        } else {
            let versioned = capsule.pointer_checked(Some(c"dltensor_versioned"))?;
            let major = versioned.cast::<u32>().read();
            if major != 1 {
                return Err(value_error(format!(
                    "DLPack's version must be 1, but is {major}"
                )));
            }
            let versioned = versioned.cast::<Versioned>().as_ref();
            (
                &versioned.tensor,
                versioned.flags & READ_ONLY_OR_COPIED == 0,
            )
        };
        let list = |start: *const i64| {
            (!start.is_null()).then(|| std::slice::from_raw_parts(start, tensor.rank as usize))
        };
        Ok(Description {
            address: tensor.data.expose_provenance() as u64 + tensor.byte_offset,
            is_on_gpu: is_on_gpu(tensor)?,
            dtype: dtype(tensor)?,
            shape: list(tensor.shape).unwrap_or_default(),
            strides: list(tensor.strides),
            writable,
        })
    }
}

fn is_on_gpu(tensor: &Tensor) -> Result<bool> {
    // `kDLCPU` and `kDLCUDAHost`, and then `kDLCUDA` and `kDLCUDAManaged`.
    match tensor.device_type {
        1 | 3 => Ok(false),
        2 | 13 => Ok(true),
        other => Err(value_error(format!(
            "the array must be on the CPU or an NVIDIA GPU, but has DLPack's device type {other}"
        ))),
    }
}

fn dtype(tensor: &Tensor) -> PyResult<DType> {
    // The codes are those of `DLDataTypeCode`.
    let family: &[DType] = match tensor.code {
        0 => &[DType::I8, DType::I16, DType::I32, DType::I64],
        1 => &[DType::U8, DType::U32, DType::U64],
        2 => &[DType::F16, DType::F32, DType::F64],
        4 => &[DType::BF16],
        6 => &[DType::Bool],
        _ => &[],
    };
    let Tensor {
        code, bits, lanes, ..
    } = *tensor;
    let fits = |dtype: &&DType| lanes == 1 && dtype.size() * 8 == usize::from(bits);
    family.iter().find(fits).copied().ok_or_else(|| {
        let names: Vec<_> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
        PyTypeError::new_err(format!(
            "the dtype must be one of {}, but has {bits} bits and DLPack's type code {code}",
            names.join(", ")
        ))
    })
}
