//! A generator's device, and the working memory that it keeps there between calls.

use std::ops::Range;

use bytemuck::AnyBitPattern;
use twinrand_core::plan::footprint::addresses;
use twinrand_core::plan::{Held, Span};

use super::Call;
use super::allocation::Allocation;
use crate::{Device, Result};

#[derive(Debug)]
pub(crate) struct Workspace {
    device: Device,
    arrays: Vec<Option<Allocation>>,
    /// The words in which [`Call::inspect`] gets its answer.
    pub(super) verdict: Scratch,
}

/// The name of one array in a [`Workspace`]. The array only grows, and lasts as long as the workspace.
#[derive(Debug, Default)]
pub(crate) struct Scratch(Option<usize>);

impl Scratch {
    /// Room for `len` elements. The contents are kept unless it has to grow, which on a GPU waits
    /// for the work that uses the old memory.
    pub fn reserve<T>(&mut self, call: &mut Call, len: u64) -> Result<Span<T>> {
        let Workspace { device, arrays, .. } = &mut *call.workspace;
        let index = *self.0.get_or_insert_with(|| {
            arrays.push(None);
            arrays.len() - 1
        });
        let array = &mut arrays[index];
        if let Some(span) = array.as_ref().and_then(|memory| memory.span(len)) {
            return Ok(span);
        }
        if let Some(mut short) = array.take() {
            // SAFETY: it was allocated in this context, and no plan that still names it will fit.
            unsafe { short.free(device) };
        }
        let memory = array.insert(Allocation::new::<T>(device, len)?);
        Ok(memory.span(len).expect("it was allocated for this length"))
    }

    /// A copy of `values` on the device, made in order with plans.
    pub fn hold<T: Copy>(&mut self, call: &mut Call, values: &[T]) -> Result<Span<T>> {
        let span = self.reserve(call, values.len() as u64)?;
        call.upload(span, values)?;
        Ok(span)
    }
}

/// An array that is zero between calls, since the plans that use it leave it so.
#[derive(Debug, Default)]
pub(crate) struct Zeros {
    memory: Scratch,
    cleared: u64,
}

impl Zeros {
    pub fn reserve(&mut self, call: &mut Call, len: u64) -> Result<Span<u64>> {
        let span = self.memory.reserve(call, len)?;
        if self.cleared < len {
            call.clear(span)?;
            self.cleared = len;
        }
        Ok(span)
    }
}

impl Workspace {
    pub fn new(device: Device) -> Self {
        Self {
            device,
            arrays: Vec::new(),
            verdict: Scratch::default(),
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn call(&mut self) -> Call<'_> {
        Call::new(self)
    }

    /// Goes on with the same memory on another stream, or with other CPU settings.
    pub fn move_to(&mut self, device: Device) -> Result<()> {
        self.device.move_to(device)
    }

    /// As [`move_to`](Self::move_to), without touching the old stream.
    ///
    /// # Safety
    /// `device` is in the same context, and its work runs after all that has used this workspace.
    pub unsafe fn jump_to(&mut self, device: Device) {
        self.device = device;
    }

    /// Waits for earlier plans, then copies some of the workspace's own memory to the host.
    pub fn download<T: AnyBitPattern>(&self, from: Span<T>) -> Result<Vec<T>> {
        let holds = &|addresses, _| self.holds(&addresses);
        assert!(Held { holds }.reads(from), "the workspace has this memory");
        // SAFETY: the memory is live, and any bits are values.
        unsafe { self.device.read(from) }
    }

    pub(super) fn holds(&self, wanted: &Range<usize>) -> bool {
        let arrays = self.arrays.iter().flatten();
        arrays
            .filter_map(|memory| addresses(memory.bytes()))
            .any(|held| contains(&held, wanted))
    }
}

pub(super) fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Drop for Workspace {
    fn drop(&mut self) {
        for memory in self.arrays.iter_mut().flatten() {
            // SAFETY: it was allocated in this context, and this is its last use.
            unsafe { memory.free(&self.device) };
        }
    }
}
