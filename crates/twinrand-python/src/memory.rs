//! Another library's array, as an address and a layout.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use twinrand::request::dtype_named;
use twinrand::{AnyInput, AnyView, DType, Device, Error, Layout};

use crate::dlpack;
use crate::error::{Result, value_error};
use crate::stream::Stream;

/// What an array's library says about it.
pub struct Description<'a> {
    pub address: u64,
    pub is_on_gpu: bool,
    pub dtype: DType,
    pub shape: &'a [i64],
    /// In elements. Without them the array is row-major.
    pub strides: Option<&'a [i64]>,
    pub writable: bool,
}

/// An array's memory, and the object that keeps it allocated.
#[pyclass(frozen, module = "twinrand._native")]
#[derive(Clone)]
pub struct Memory {
    address: u64,
    is_on_gpu: bool,
    dtype: DType,
    layout: Layout,
    /// The number of elements in memory from the first to the last.
    reach: usize,
    /// The library is quicker with memory that is given no layout.
    is_row_major: bool,
    writable: bool,
    pub stream: Option<Stream>,
    _owner: Arc<Py<PyAny>>,
}

#[pymethods]
impl Memory {
    /// An array that has no DLPack. The package vouches for what its library says.
    #[new]
    fn new(
        owner: Py<PyAny>,
        address: u64,
        is_on_gpu: bool,
        dtype: &str,
        shape: Vec<i64>,
        strides: Option<Vec<i64>>,
        writable: bool,
    ) -> Result<Self> {
        let array = Description {
            address,
            is_on_gpu,
            dtype: dtype_named(dtype).map_err(|error| PyTypeError::new_err(error.to_string()))?,
            shape: &shape,
            strides: strides.as_deref(),
            writable,
        };
        Self::described(owner, &array)
    }

    /// Takes a DLPack capsule, or a `Memory`, which keeps its stream unless it is given one.
    #[staticmethod]
    #[pyo3(signature = (array, stream = None))]
    pub fn of(array: &Bound<PyAny>, stream: Option<Stream>) -> Result<Self> {
        let mut memory = match array.cast::<PyCapsule>() {
            Ok(capsule) => Self::described(array.clone().unbind(), &dlpack::read(capsule)?)?,
            Err(_) => array.cast::<Self>().map_err(PyErr::from)?.get().clone(),
        };
        memory.stream = stream.or(memory.stream);
        Ok(memory)
    }

    #[getter]
    fn is_on_gpu(&self) -> bool {
        self.is_on_gpu
    }

    /// The library's name of the type, such as `f32`.
    #[getter]
    fn dtype(&self) -> &str {
        self.dtype.name()
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.layout.extents().into()
    }
}

fn sizes(what: &str, list: &[i64]) -> Result<Vec<usize>> {
    let sizes = list.iter().map(|&size| usize::try_from(size).ok());
    sizes.collect::<Option<_>>().ok_or_else(|| {
        value_error(format!(
            "an array's {what} must not be negative, but are {list:?}"
        ))
    })
}

impl Memory {
    fn described(owner: Py<PyAny>, array: &Description) -> Result<Self> {
        let extents = sizes("extents", array.shape)?;
        let layout = match array.strides {
            Some(strides) => Layout::strided(&extents, &sizes("strides", strides)?)?,
            None => Layout::packed(&extents),
        };
        let reach = if extents.contains(&0) {
            0
        } else {
            (extents.iter().zip(layout.strides()))
                .map(|(extent, &stride)| (extent - 1).saturating_mul(stride))
                .fold(1, usize::saturating_add)
        };
        let mut dimensions = extents.iter().zip(layout.strides()).rev();
        let packed = dimensions.try_fold(1usize, |inner, (&extent, &stride)| {
            (extent == 1 || stride == inner).then(|| inner.saturating_mul(extent))
        });
        Ok(Self {
            is_row_major: packed.is_some(),
            address: array.address,
            is_on_gpu: array.is_on_gpu,
            dtype: array.dtype,
            layout,
            reach,
            writable: array.writable,
            stream: None,
            _owner: Arc::new(owner),
        })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// The library itself tells one GPU's memory from another's.
    fn require_on(&self, device: &Device) -> Result<()> {
        let sides = [self.is_on_gpu, matches!(device, Device::Cuda(_))];
        if sides[0] == sides[1] {
            return Ok(());
        }
        let [buffer, generator] =
            sides.map(|is_gpu| if is_gpu { "the GPU" } else { "the CPU" }.into());
        Err(Error::WrongDevice { buffer, generator }.into())
    }

    pub fn input(&self, device: &Device) -> Result<AnyInput<'_>> {
        self.require_on(device)?;
        // SAFETY: the owner keeps the memory, and on a GPU its library frees it in the order of the stream.
        // As with NumPy's own functions that release the GIL, it is for the user not to race with a call.
        let memory =
            unsafe { AnyInput::from_raw_parts(device, self.address, self.dtype, self.reach) };
        if self.is_row_major {
            Ok(memory)
        } else {
            Ok(memory.strided(&self.layout)?)
        }
    }

    pub fn output(&self, device: &Device) -> Result<AnyView<'_>> {
        self.require_on(device)?;
        if !self.writable {
            return Err(value_error("the array to fill is read-only"));
        }
        // SAFETY: as in `input`, and the array's library lets it be written.
        let memory =
            unsafe { AnyView::from_raw_parts(device, self.address, self.dtype, self.reach) };
        if self.is_row_major {
            Ok(memory)
        } else {
            Ok(memory.strided(&self.layout)?)
        }
    }
}
