//! A view without its types.

use twinrand_core::plan::index_map::IndexMap;
use twinrand_core::plan::strided::{Kind, Stored, Strided};

use super::Layout;
use crate::memory::{Call, Use, Workspace};
use crate::{AnyInput, AnyView, Device, Result, f16};

#[derive(Debug)]
pub(super) enum Borrowed<'a> {
    Shared(AnyInput<'a>),
    Exclusive(AnyView<'a>),
}

impl Borrowed<'_> {
    fn as_input(&self) -> AnyInput<'_> {
        match self {
            Self::Shared(input) => *input,
            Self::Exclusive(view) => view.as_input(),
        }
    }

    fn as_view(&mut self) -> AnyView<'_> {
        match self {
            Self::Shared(_) => unreachable!("only a `TensorViewMut` writes"),
            Self::Exclusive(view) => view.reborrow(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Tensor<'a> {
    pub device: Device,
    pub layout: Layout,
    pub kind: Kind,
    map: IndexMap,
    /// From the first element to the last.
    memory: Borrowed<'a>,
}

impl<'a> Tensor<'a> {
    pub fn new(device: Device, mut memory: Borrowed<'a>, layout: Layout) -> Result<Self> {
        // Memory of another device is refused here, and not only at its first use.
        let mut workspace = Workspace::new(device.clone());
        match memory {
            Borrowed::Shared(input) => workspace.call().lend("the tensor", Use::Read(input))?,
            Borrowed::Exclusive(_) => workspace
                .call()
                .lend("the tensor", Use::Write(memory.as_view()))?,
        };
        let tensor = Self::at(device, memory, 0, layout)?;
        if let Borrowed::Exclusive(_) = tensor.memory {
            tensor.layout.require_distinct()?;
        }
        Ok(tensor)
    }

    /// The elements of `layout`, counted from element `first` of `memory`.
    fn at(device: Device, memory: Borrowed<'a>, first: u64, layout: Layout) -> Result<Self> {
        let (dtype, len) = (memory.as_input().dtype(), memory.as_input().len() as u64);
        let kind = with_dtype!("CUTLASS", dtype, [f16, f32, f64, i32, i8], |T| Ok(T::KIND))?;
        let map = layout.map_within(len - first)?;
        let memory = match memory {
            Borrowed::Shared(input) => Borrowed::Shared(input.part(first, map.reach())),
            Borrowed::Exclusive(view) => Borrowed::Exclusive(view.part(first, map.reach())),
        };
        Ok(Self {
            device,
            layout,
            kind,
            map,
            memory,
        })
    }

    pub fn region(&self, offset: &[usize], size: &[usize]) -> Result<Tensor<'_>> {
        let (first, layout) = self.layout.region(offset, size)?;
        let memory = Borrowed::Shared(self.memory.as_input());
        Tensor::at(self.device.clone(), memory, first, layout)
    }

    pub fn region_mut(&mut self, offset: &[usize], size: &[usize]) -> Result<Tensor<'_>> {
        let (first, layout) = self.layout.region(offset, size)?;
        self.part_mut(first, layout)
    }

    pub fn diagonal_mut(&mut self) -> Result<Tensor<'_>> {
        self.part_mut(0, self.layout.diagonal())
    }

    fn part_mut(&mut self, first: u64, layout: Layout) -> Result<Tensor<'_>> {
        let memory = Borrowed::Exclusive(self.memory.as_view());
        Tensor::at(self.device.clone(), memory, first, layout)
    }

    /// A workspace for one operation, none of which a CUDA graph can capture.
    pub fn workspace(&self) -> Result<Workspace> {
        self.device.refuse_capture()?;
        Ok(Workspace::new(self.device.clone()))
    }

    pub fn lend_to_write<'c>(&'c mut self, call: &mut Call<'c>) -> Result<Strided> {
        let (kind, map) = (self.kind, self.map);
        let start = call
            .lend("the output", Use::Write(self.memory.as_view()))?
            .bytes()
            .start;
        Ok(Strided { start, kind, map })
    }

    /// With `in_place` it may be the very memory of the output, which then has the same layout.
    pub fn lend_to_read<'c>(&'c self, call: &mut Call<'c>, in_place: bool) -> Result<Strided> {
        let usage = if in_place {
            Use::ReadInPlace
        } else {
            Use::Read
        };
        let span = call.lend("the other tensor", usage(self.memory.as_input()))?;
        Ok(Strided {
            start: span.bytes().start,
            kind: self.kind,
            map: self.map,
        })
    }
}
