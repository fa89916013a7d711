//! The seed and the offset, wherever they are kept.

use twinrand_core::plan::order::key::{Key, KeyAdvance, KeySource};
use twinrand_core::plan::{Each, Span};

use crate::backend::Device;
use crate::memory::Scratch;
use crate::{Card, Result};

/// A generator without its back end's type.
///
/// An operator takes the [`key`](Self::key), runs its plans, and then calls
/// [`advance`](Self::advance) once with all that they reserved.
#[derive(Debug)]
pub(super) struct Stream {
    pub device: Device,
    pub card: Card,
    /// The word in which a check of a device tensor reports.
    pub status: Scratch,
    /// Where `randperm` and `multinomial` sort.
    pub scratch: Scratch,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Host(Key),
    Resident { key: Span<Key>, _memory: Scratch },
}

impl Stream {
    pub fn new(device: Device, card: Card, key: Key) -> Self {
        Self {
            device,
            card,
            status: Scratch::default(),
            scratch: Scratch::default(),
            place: Place::Host(key),
        }
    }

    /// The key of the next launch. Only a resident one is given out during a capture.
    pub fn key(&self) -> Result<KeySource> {
        Ok(match self.place {
            Place::Host(key) => {
                self.device.refuse_capture()?;
                KeySource::by_value(key)
            }
            Place::Resident { key, .. } => KeySource::resident(key),
        })
    }

    /// Reserves `words`, rounded up to whole blocks.
    pub fn advance(&mut self, words: u64) -> Result<()> {
        let words = words.next_multiple_of(4);
        match &mut self.place {
            Place::Host(key) => *key = key.ahead(words),
            &mut Place::Resident { key: resident, .. } if words > 0 => {
                // SAFETY: the memory is this stream's own.
                unsafe { self.device.run(&Each(KeyAdvance { resident, words }))? }
            }
            Place::Resident { .. } => {}
        }
        Ok(())
    }

    /// The key's value. Reading a resident one waits for the GPU.
    pub fn current(&self) -> Result<Key> {
        match self.place {
            Place::Host(key) => Ok(key),
            // SAFETY: the memory is this stream's own, and holds a key.
            Place::Resident { key, .. } => Ok(unsafe { self.device.read(key)? }[0]),
        }
    }

    pub fn set(&mut self, new: Key) -> Result<()> {
        match &mut self.place {
            Place::Host(key) => *key = new,
            Place::Resident { key, .. } => {
                // A captured copy would read `new` at each replay, long after it has gone.
                self.device.refuse_capture()?;
                // SAFETY: the memory is this stream's own, and `new` is not page-locked.
                unsafe { self.device.write(*key, &[new])? }
            }
        }
        Ok(())
    }

    pub fn make_resident(&mut self) -> Result<()> {
        self.device.refuse_capture()?;
        if let Place::Host(key) = self.place {
            let mut memory = Scratch::default();
            self.place = Place::Resident {
                key: memory.hold(&self.device, &[key])?,
                _memory: memory,
            };
        }
        Ok(())
    }
}
