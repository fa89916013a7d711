//! `TensorInitialize` and `TensorFillElement`.

use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass::{Constant, Linear, RandomFill, Scale};
use twinrand_core::plan::index_map::Divisor;
use twinrand_core::transform::{Normal, Uniform};

use super::view::Tensor;
use super::{Scalar, Streams, TensorViewMut};
use crate::backend::Plan;
use crate::error::{require, require_finite};
use crate::{Backend, Result};

impl<B: Backend, T: Scalar> TensorViewMut<'_, B, T> {
    /// `Distribution::set_uniform`: values in (`min`, `max`], from `f32` draws whatever `T` is.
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
        self.tensor.uniform(streams, min, max, int_scale)
    }

    /// `Distribution::set_gaussian`, with `int_scale` as in [`uniform`](Self::uniform).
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
        self.tensor.gaussian(streams, mean, std, int_scale)
    }

    /// `Distribution::set_linear`: `offset + delta_row * row + delta_column * column`, where row and
    /// column are the last two coordinates. One that the rank is too low to have is 0.
    ///
    /// # Errors
    /// If an argument is not finite.
    pub fn linear(&mut self, offset: f64, delta_row: f64, delta_column: f64) -> Result<()> {
        self.tensor.linear(offset, delta_row, delta_column)
    }

    /// `Distribution::set_identity`: 1 where all coordinates are equal, and 0 elsewhere.
    pub fn identity(&mut self) -> Result<()> {
        let diagonal = self.tensor.diagonal()?;
        self.tensor.fill(0)?;
        diagonal.fill(bits_of(T::cast_from(1.0)))
    }

    /// `TensorFillElement`: sets every element to `value`. To set a block of them, take a
    /// [`region_mut`](Self::region_mut) first.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.tensor.fill(bits_of(value))
    }
}

fn bits_of<T: Scalar>(value: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    u64::from_le_bytes(bytes)
}

fn scale(factor: f64, shift: f64, int_scale: Option<u32>) -> Result<Scale> {
    let places = int_scale.unwrap_or(0);
    require(places <= 30, "int_scale", "at most 30", places)?;
    Ok(Scale::new(factor, shift, int_scale))
}

/// These are called only on the tensor of a view that is borrowed exclusively.
impl Tensor {
    fn uniform(&self, streams: Streams, min: f64, max: f64, int_scale: Option<u32>) -> Result<()> {
        require_finite("min", min)?;
        require_finite("max", max)?;
        require_finite("max - min", max - min)?;
        self.random::<Uniform<f32>>(streams, scale(max - min, min, int_scale)?)
    }

    fn gaussian(
        &self,
        streams: Streams,
        mean: f64,
        std: f64,
        int_scale: Option<u32>,
    ) -> Result<()> {
        require_finite("mean", mean)?;
        require_finite("std", std)?;
        self.random::<Normal<f32>>(streams, scale(std, mean, int_scale)?)
    }

    fn random<D: Default>(&self, streams: Streams, scale: Scale) -> Result<()>
    where
        RandomFill<D>: Plan,
    {
        let plan = RandomFill {
            out: self.elements,
            seed: streams.seed().cast_unsigned(),
            streams: streams.count().into(),
            scale,
            draw: D::default(),
        };
        // SAFETY: the view's elements are distinct, inside its memory and borrowed exclusively.
        unsafe { self.run(&plan) }
    }

    fn linear(&self, offset: f64, delta_row: f64, delta_column: f64) -> Result<()> {
        require_finite("offset", offset)?;
        require_finite("delta_row", delta_row)?;
        require_finite("delta_column", delta_column)?;
        if self.elements.map.count == 0 {
            return Ok(());
        }
        let extent = |from_last| self.layout.extents().iter().rev().nth(from_last);
        let divisor =
            |from_last| Divisor::new(extent(from_last).map_or(1, |&extent| extent as u64));
        let plan = Linear {
            out: self.elements,
            rows: divisor(1),
            columns: divisor(0),
            offset,
            delta_row,
            delta_column,
        };
        // SAFETY: as in `random`.
        unsafe { self.run(&Each(plan)) }
    }

    fn fill(&self, bits: u64) -> Result<()> {
        // SAFETY: as in `random`.
        unsafe {
            self.run(&Each(Constant {
                out: self.elements,
                bits,
            }))
        }
    }
}
