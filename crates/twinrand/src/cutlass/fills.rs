//! `TensorInitialize` and `TensorFillElement`.

use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass::{Constant, Linear};
use twinrand_core::plan::index_map::Divisor;
use twinrand_core::plan::order::round_robin::{RoundRobinFill, Scale};
use twinrand_core::plan::strided::{Stored, Strided};
use twinrand_core::transform::{Normal, Uniform};
use twinrand_core::with_scalar;

use super::tensor::{Borrowed, Tensor};
use super::{Layout, Scalar, Streams, TensorViewMut};
use crate::error::{require, require_finite};
use crate::memory::{Call, Runnable};
use crate::{AnyView, Device, Result};

requests! {
    /// A `Distribution` and its arguments, for [`fill`]. [`TensorViewMut`]'s methods have the details and
    /// the errors.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Request {
        /// Values in (low, high], cut to `int_scale` binary places.
        Uniform = uniform -> F32 { low: f64 = 0.0, high: f64 = 1.0, int_scale: Option<u32> = Some(0) },
        /// Normal values, cut to `int_scale` binary places.
        Gaussian = normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0, int_scale: Option<u32> = Some(0) },
        /// A linear function of the row and the column.
        Linear = linear -> F32 { offset: f64 = 0.0, delta_row: f64 = 0.0, delta_column: f64 = 0.0 },
        /// 1 where all coordinates are equal, and 0 elsewhere.
        Identity = identity -> F32,
    }
}

/// `TensorInitialize` on memory of any type, seen through `layout`. Only a random fill uses `streams`.
///
/// # Errors
/// As [`TensorViewMut::new`] and the request's typed method, and if the type is no [`Scalar`].
pub fn fill(
    device: &Device,
    streams: Streams,
    layout: Layout,
    request: Request,
    out: AnyView,
) -> Result<()> {
    Tensor::new(device.clone(), Borrowed::Exclusive(out), layout)?.initialize(streams, request)
}

impl<T: Scalar> TensorViewMut<'_, T> {
    /// `Distribution::set_uniform`: `min + (max - min) u`, in (`min`, `max`], for cuRAND's `f32` uniform `u`
    /// whatever `T` is.
    ///
    /// `int_scale` cuts each value towards zero to that many binary places. CUTLASS's default is
    /// `Some(0)`, whole numbers, and its negative values are `None`.
    ///
    /// # Errors
    /// If `min`, `max` or their difference is not finite, or `int_scale` is above 30.
    pub fn uniform(
        &mut self,
        streams: Streams,
        min: f64,
        max: f64,
        int_scale: Option<u32>,
    ) -> Result<()> {
        let (low, high) = (min, max);
        self.view.tensor.initialize(
            streams,
            Request::Uniform {
                low,
                high,
                int_scale,
            },
        )
    }

    /// `Distribution::set_gaussian`: `mean + std z` for cuRAND's standard normal `z`, with `int_scale` as in
    /// [`uniform`](Self::uniform).
    ///
    /// # Errors
    /// If `mean` or `std` is not finite, or `int_scale` is above 30.
    pub fn gaussian(
        &mut self,
        streams: Streams,
        mean: f64,
        std: f64,
        int_scale: Option<u32>,
    ) -> Result<()> {
        self.view.tensor.initialize(
            streams,
            Request::Gaussian {
                mean,
                std,
                int_scale,
            },
        )
    }

    /// `Distribution::set_linear`: `offset + delta_row * row + delta_column * column`, where row and
    /// column are the last two coordinates. One that the rank is too low to have is 0.
    ///
    /// # Errors
    /// If an argument is not finite.
    pub fn linear(&mut self, offset: f64, delta_row: f64, delta_column: f64) -> Result<()> {
        self.view.tensor.initialize(
            Streams::UNUSED,
            Request::Linear {
                offset,
                delta_row,
                delta_column,
            },
        )
    }

    /// `Distribution::set_identity`: 1 where all coordinates are equal, and 0 elsewhere.
    pub fn identity(&mut self) -> Result<()> {
        self.view
            .tensor
            .initialize(Streams::UNUSED, Request::Identity)
    }

    /// `TensorFillElement`: sets every element to `value`. To set a block of them, take a
    /// [`region_mut`](Self::region_mut) first.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.view.tensor.set_all(bits_of(value))
    }
}

fn bits_of<T: Stored>(value: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    u64::from_le_bytes(bytes)
}

fn scale(factor: f64, shift: f64, int_scale: Option<u32>) -> Result<Scale> {
    let places = int_scale.unwrap_or(0);
    require(places <= 30, "int_scale", "at most 30", places)?;
    Ok(Scale::new(factor, shift, int_scale))
}

fn draw<D: Default>(call: &mut Call, out: Strided, streams: Streams, scale: Scale) -> Result<()>
where
    RoundRobinFill<D>: Runnable,
{
    call.run(&RoundRobinFill {
        out,
        seed: streams.seed().cast_unsigned(),
        lanes: streams.count().into(),
        scale,
        draw: D::default(),
    })
}

impl Tensor<'_> {
    fn initialize(&mut self, streams: Streams, request: Request) -> Result<()> {
        match request {
            Request::Uniform {
                low,
                high,
                int_scale,
            } => self.write(|call, out| {
                require_finite("min", low)?;
                require_finite("max", high)?;
                require_finite("max - min", high - low)?;
                draw::<Uniform<f32>>(call, out, streams, scale(high - low, low, int_scale)?)
            }),
            Request::Gaussian {
                mean,
                std,
                int_scale,
            } => self.write(|call, out| {
                require_finite("mean", mean)?;
                require_finite("std", std)?;
                draw::<Normal<f32>>(call, out, streams, scale(std, mean, int_scale)?)
            }),
            Request::Linear {
                offset,
                delta_row,
                delta_column,
            } => {
                require_finite("offset", offset)?;
                require_finite("delta_row", delta_row)?;
                require_finite("delta_column", delta_column)?;
                if self.layout.extents().contains(&0) {
                    return Ok(());
                }
                let extent = |from_last| self.layout.extents().iter().rev().nth(from_last);
                let [rows, columns] = [1, 0].map(|from_last| {
                    Divisor::new(extent(from_last).map_or(1, |&extent| extent as u64))
                });
                self.write(|call, out| {
                    call.run(&Each(Linear {
                        out,
                        rows,
                        columns,
                        offset,
                        delta_row,
                        delta_column,
                    }))
                })
            }
            Request::Identity => {
                let one = with_scalar!(self.kind, |T| bits_of(T::cast_from(1.0)));
                self.set_all(0)?;
                self.diagonal_mut()?.set_all(one)
            }
        }
    }

    fn set_all(&mut self, bits: u64) -> Result<()> {
        self.write(|call, out| call.run(&Each(Constant { out, bits })))
    }

    fn write(&mut self, work: impl FnOnce(&mut Call, Strided) -> Result<()>) -> Result<()> {
        let mut workspace = self.workspace()?;
        let mut call = workspace.call();
        let out = self.lend_to_write(&mut call)?;
        work(&mut call, out)
    }
}
