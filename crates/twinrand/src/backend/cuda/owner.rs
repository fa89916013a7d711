//! Memory that another library keeps in order on a stream of its own.
//!
//! A call that borrows such memory runs after that stream, and makes the stream go on after the call. To the
//! library it is then as if the work had been enqueued there.

use std::thread::ThreadId;

use super::Cuda;
use super::driver::{self, Handle};
use crate::{Error, Result};

/// The stream that some memory belongs to. Its handles are live as long as the memory is borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    pub(crate) ordinal: u32,
    pub(crate) context: Handle,
    pub(crate) stream: Handle,
    /// As a [`Cuda`]'s.
    pub(crate) home_thread: Option<ThreadId>,
    /// What the library's other streams wait for before they use the memory.
    pub(crate) event: Option<Handle>,
}

// SAFETY: the driver's handles may be used from any thread, and `home_thread` sees to the one that may not.
unsafe impl Send for Owner {}
// SAFETY: as above.
unsafe impl Sync for Owner {}

/// When it drops, the owner's stream goes on after ours. It must not outlive the borrow of the memory.
pub(crate) struct Handback {
    ours: Cuda,
    theirs: Cuda,
    event: Option<Handle>,
}

impl Cuda {
    /// Makes later work on this stream run after all that the owner has enqueued.
    pub(crate) fn take_over(&self, owner: Owner) -> Result<Handback> {
        let (buffer, generator) = (owner.ordinal, self.info().ordinal);
        if buffer != generator {
            return Err(Error::WrongDevice {
                buffer: format!("GPU {buffer}"),
                generator: format!("GPU {generator}"),
            });
        }
        if owner.context != self.context.handle {
            return Err(Error::WrongContext);
        }
        let theirs = Self {
            stream: owner.stream,
            home_thread: owner.home_thread,
            ..*self
        };
        if theirs.stream() != self.stream() {
            // Our work would run now, and be missing from their graph.
            theirs.refuse_capture()?;
        }
        self.follow(&theirs)?;
        Ok(Handback {
            ours: self.clone(),
            theirs,
            event: owner.event,
        })
    }
}

impl Handback {
    fn order(&self) -> Result<()> {
        self.theirs.follow(&self.ours)?;
        let Some(event) = self.event else {
            return Ok(());
        };
        // SAFETY: the event and the stream are live, and belong to this context.
        let record = || unsafe { driver::record_event(event, self.theirs.stream()) };
        self.theirs.context.enter(record)
    }
}

impl Drop for Handback {
    fn drop(&mut self) {
        // A wait gives the same order. If that fails too the context is lost, which its next call reports.
        drop(self.order().or_else(|_| self.ours.wait()));
    }
}
