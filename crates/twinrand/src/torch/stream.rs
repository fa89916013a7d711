//! The seed and the offset, wherever they are kept.

use twinrand_core::plan::order::key::{Key, KeyAdvance, KeySource};
use twinrand_core::plan::{Each, Span};

use super::{Release, Request};
use crate::memory::{Call, Scratch, Workspace};
use crate::{AnyView, Card, Device, Result};

/// A generator without its back end's type.
#[derive(Debug)]
pub(super) struct Stream {
    pub workspace: Workspace,
    pub card: Card,
    pub release: Release,
    sorting: Scratch,
    packing: Scratch,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Host(Key),
    /// In the workspace, where the replays of a CUDA graph move it on.
    Resident(Span<Key>),
}

/// One call of an operator. It draws from `key` on, and leaves moving the stream to [`Stream::fill`].
pub(super) struct Operation<'a> {
    pub call: Call<'a>,
    pub card: Card,
    pub release: Release,
    pub key: KeySource,
    /// Where `randperm` and `multinomial` sort, and other operators keep what they draw on the way.
    pub sorting: &'a mut Scratch,
    /// Where weights with strides are copied.
    pub packing: &'a mut Scratch,
}

impl Stream {
    pub fn new(device: Device, card: Card, key: Key) -> Self {
        Self {
            workspace: Workspace::new(device),
            card,
            release: Release::default(),
            sorting: Scratch::default(),
            packing: Scratch::default(),
            place: Place::Host(key),
        }
    }

    pub fn fill<'a>(&'a mut self, request: Request<'a>, out: AnyView<'a>) -> Result<()> {
        let key = match self.place {
            Place::Host(key) => {
                // Every replay would get this key.
                self.workspace.device().refuse_capture()?;
                KeySource::by_value(key)
            }
            Place::Resident(key) => KeySource::resident(key),
        };
        let mut operation = Operation {
            call: self.workspace.call(),
            card: self.card,
            release: self.release,
            key,
            sorting: &mut self.sorting,
            packing: &mut self.packing,
        };
        // `CUDAGeneratorState::increase` rounds up to whole blocks.
        let words = operation.serve(request, out)?.next_multiple_of(4);
        match &mut self.place {
            Place::Host(key) => *key = key.ahead(words),
            &mut Place::Resident(resident) if words > 0 => {
                operation.call.run(&Each(KeyAdvance { resident, words }))?;
            }
            Place::Resident(_) => {}
        }
        Ok(())
    }

    /// The key's value. Reading a resident one waits for the GPU.
    pub fn current(&self) -> Result<Key> {
        match self.place {
            Place::Host(key) => Ok(key),
            Place::Resident(key) => Ok(self.workspace.download(key)?[0]),
        }
    }

    pub fn set(&mut self, new: Key) -> Result<()> {
        match &mut self.place {
            Place::Host(key) => *key = new,
            Place::Resident(key) => self.workspace.call().upload(*key, &[new])?,
        }
        Ok(())
    }

    pub fn make_resident(&mut self) -> Result<()> {
        self.workspace.device().refuse_capture()?;
        if let Place::Host(key) = self.place {
            self.place =
                Place::Resident(Scratch::default().hold(&mut self.workspace.call(), &[key])?);
        }
        Ok(())
    }
}
