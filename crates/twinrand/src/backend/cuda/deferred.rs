//! Memory that is no longer wanted, but that enqueued work may still use.

use std::mem::MaybeUninit;

use super::driver::{self, Address, Handle};

#[derive(Debug, Default)]
pub(super) struct Deferred {
    /// The source of each upload, and an event behind it. The driver may read a source as late as that.
    pub uploads: Vec<(Handle, Vec<MaybeUninit<u8>>)>,
    /// GPU memory to free after the next wait for its stream, which may be in capture for now.
    pub frees: Vec<(Handle, Address)>,
}

impl Deferred {
    /// The context must be current, in the relaxed capture mode.
    pub fn drop_finished_uploads(&mut self) {
        // SAFETY: each event is live until it is taken off the list.
        self.uploads.retain(|&(event, _)| unsafe {
            driver::query_event(event).is_err() || driver::destroy_event(event).is_err()
        });
    }

    /// Takes the memory that a wait for `stream`, begun after this, makes safe to free.
    pub fn take_frees(&mut self, stream: Handle) -> Vec<Address> {
        let due = self.frees.extract_if(.., |&mut (owner, _)| owner == stream);
        due.map(|(_, address)| address).collect()
    }
}
