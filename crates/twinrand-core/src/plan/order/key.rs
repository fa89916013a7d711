//! The seed and offset of a framework's Philox generator.

use crate::plan::{Elementwise, Footprint, Held, Span};

/// The arguments that every thread of a launch gives `curand_init`, besides its subsequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Key {
    pub seed: u64,
    /// In 32-bit words.
    pub offset: u64,
}

impl Key {
    /// The index of the block that holds the first word of a thread's draw number `draw`.
    #[inline(always)]
    pub fn block(self, draw: u64) -> u64 {
        self.offset / 4 + draw
    }

    #[inline(always)]
    pub fn ahead(self, words: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(words),
            ..self
        }
    }
}

/// A key as a plan gets it: by value, or in device memory, where a replayed CUDA graph moves it on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KeySource {
    /// With a resident key, only its offset counts: it is added to the resident one.
    key: Key,
    /// One element, or none.
    resident: Span<Key>,
}

// SAFETY: `get` reads element 0 of `resident`, and only if there is one.
unsafe impl Footprint for KeySource {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.resident)
    }
}

impl KeySource {
    pub fn by_value(key: Key) -> Self {
        Self {
            key,
            resident: Span::EMPTY,
        }
    }

    pub fn resident(resident: Span<Key>) -> Self {
        Self {
            key: Key { seed: 0, offset: 0 },
            resident,
        }
    }

    /// The key of a launch that follows one which reserved `words`.
    pub fn ahead(self, words: u64) -> Self {
        Self {
            key: self.key.ahead(words),
            ..self
        }
    }

    /// The key, unless it is resident.
    #[inline(always)]
    pub fn value(&self) -> Option<Key> {
        (self.resident.len == 0).then_some(self.key)
    }

    /// # Safety
    /// The plan's memory is live.
    #[inline(always)]
    pub unsafe fn get(&self) -> Key {
        match self.value() {
            Some(key) => key,
            // SAFETY: `resident` is the plan's, and is not empty if there is no value.
            None => unsafe { self.resident.read(0) }.ahead(self.key.offset),
        }
    }
}

/// Moves a resident key on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KeyAdvance {
    pub resident: Span<Key>,
    pub words: u64,
}

// SAFETY: the items are the elements of `resident`.
unsafe impl Footprint for KeyAdvance {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.resident)
    }
}

impl Elementwise for KeyAdvance {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.resident.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: an index below the count is an element of `resident`, and this item's alone.
        unsafe {
            let key = self.resident.read(index);
            self.resident.write(index, key.ahead(self.words));
        }
    }
}
