//! candle's memory as twinrand's.

use candle_core::{DType, Device, Error, Result, Shape, Storage, Tensor, WithDType, bail};
use twinrand::{AnyInput, AnyView, Cpu, Storable};

/// Evaluates `$body` with `$T` as the type of `$dtype`.
macro_rules! with_type {
    ($dtype:expr, |$T:ident| $body:expr) => {
        with_type!($dtype, $T, $body, U8 u8, U32 u32, I16 i16, I32 i32, I64 i64,
            BF16 twinrand::bf16, F16 twinrand::f16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident, $body:expr, $($variant:ident $type:ty),+) => {
        match $dtype {
            $(DType::$variant => {
                type $T = $type;
                $body
            })+
            other => Err(Error::UnsupportedDTypeForOp(other, "twinrand").bt()),
        }
    };
}

/// Where values are made for one of candle's devices.
#[derive(Debug)]
pub struct Maker {
    /// That device if twinrand can work in its memory, or else the CPU.
    device: Device,
}

impl Maker {
    pub fn for_device(device: &Device) -> Self {
        let device = match device {
            Device::Cuda(_) if cfg!(feature = "cuda") => device.clone(),
            _ => Device::Cpu,
        };
        Self { device }
    }

    /// # Safety
    /// The result and the generators on it are dropped before `self`, and use only `self`'s tensors.
    pub unsafe fn backend(&self) -> Result<twinrand::Device> {
        #[cfg(feature = "cuda")]
        if let Device::Cuda(device) = &self.device {
            let stream = device.cuda_stream();
            let context = stream.context();
            // The per-thread stream's handle means that of the current context.
            context.bind_to_thread().map_err(Error::wrap)?;
            let gpu = twinrand::Cuda::new(context.ordinal() as u32).map_err(Error::wrap)?;
            // SAFETY: `self` keeps the stream and its context, and cudarc's slices are kept in order.
            let gpu = unsafe { gpu.on_raw_stream(stream.cu_stream().cast()) };
            return Ok(gpu.map_err(Error::wrap)?.into());
        }
        Ok(Cpu::new().into())
    }

    /// A new tensor, every element of which `fill` writes.
    pub fn tensor(
        &self,
        shape: Shape,
        dtype: DType,
        fill: impl FnOnce(AnyView) -> twinrand::Result<()>,
    ) -> Result<Tensor> {
        let mut sizes = shape.dims().iter();
        let bytes = sizes.try_fold(dtype.size_in_bytes(), |bytes, &size| {
            bytes.checked_mul(size)
        });
        if bytes.is_none() {
            bail!("a {dtype:?} tensor of shape {shape:?} is larger than any memory");
        }
        #[cfg(feature = "cuda")]
        if let Device::Cuda(device) = &self.device {
            let storage = with_type!(dtype, |T| {
                // SAFETY: the slice is dropped unread unless `fill` has written it all.
                let mut slice = unsafe { device.alloc::<T>(shape.elem_count()) }?;
                fill(AnyView::new(&mut slice)).map_err(Error::wrap)?;
                Ok(candle_core::CudaStorage::wrap_cuda_slice(
                    slice,
                    device.clone(),
                ))
            })?;
            let none = candle_core::op::BackpropOp::none();
            return Ok(Tensor::from_storage(
                Storage::Cuda(storage),
                shape,
                none,
                false,
            ));
        }
        with_type!(dtype, |T| on_cpu::<T>(shape, fill))
    }

    /// Calls `read` with a tensor's elements in row-major order.
    pub fn reading<R>(
        &self,
        tensor: &Tensor,
        read: impl FnOnce(AnyInput) -> Result<R>,
    ) -> Result<R> {
        let tensor = tensor.to_device(&self.device)?.contiguous()?;
        let (storage, layout) = tensor.storage_and_layout();
        let range = layout.start_offset()..layout.start_offset() + tensor.elem_count();
        with_type!(tensor.dtype(), |T| match &*storage {
            Storage::Cpu(storage) => read(AnyInput::new(&storage.as_slice::<T>()?[range])),
            #[cfg(feature = "cuda")]
            Storage::Cuda(storage) => read((&storage.as_cuda_slice::<T>()?.slice(range)).into()),
            _ => unreachable!("the tensor was moved to this device"),
        })
    }
}

fn on_cpu<T: WithDType + Storable + bytemuck::Zeroable>(
    shape: Shape,
    fill: impl FnOnce(AnyView) -> twinrand::Result<()>,
) -> Result<Tensor> {
    let Ok(mut values) = bytemuck::allocation::try_zeroed_vec::<T>(shape.elem_count()) else {
        bail!(
            "there is no memory for a {:?} tensor of shape {shape:?}",
            <T as WithDType>::DTYPE
        );
    };
    fill(AnyView::new(&mut values)).map_err(Error::wrap)?;
    Tensor::from_vec(values, shape, &Device::Cpu)
}
