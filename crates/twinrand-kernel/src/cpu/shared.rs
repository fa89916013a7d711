//! A block's shared memory, which checks each access.
//!
//! The threads take turns, so a missing barrier would often give the right values here and wrong ones on a GPU. To see
//! it, each word keeps who last wrote it and who read it, and when: a clock ticks at each barrier and `sync_warp`.

use std::cell::RefCell;
use std::panic::Location;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};

use super::arithmetic::{Space, updated};
use super::shape::place_of;
use super::thread::{self, BLOCK_DIM, YIELDER};
use crate::atomic::{Number, Operation};
use crate::shared::{ALIGNMENT, MOST_BYTES};
use crate::warp;

const WORD: usize = 4;

thread_local! {
    static MEMORY: RefCell<Memory> = const { RefCell::new(Memory::UNUSED) };
}

/// One thread's use of a place.
#[derive(Clone, Copy, Default)]
struct Access {
    time: u32,
    thread: u16,
    is_atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Access,
    read: Access,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Write,
    /// A write of what the place holds already.
    Rewrite,
    Atomic,
}

struct Clock {
    now: u32,
    block_start: u32,
    last_barrier: u32,
    /// For each thread.
    last_sync_warp: [u32; 1024],
}

impl Clock {
    /// Whether `thread` is sure to come after the access.
    #[inline]
    fn orders(&self, earlier: Access, thread: u16) -> bool {
        let has_synced = |thread: u16| earlier.time < self.last_sync_warp[usize::from(thread)];
        let warp = |thread: u16| u32::from(thread) / warp::SIZE;
        earlier.time < self.last_barrier
            || earlier.thread == thread
            || warp(earlier.thread) == warp(thread)
                && has_synced(thread)
                && has_synced(earlier.thread)
    }

    fn tick(&mut self) -> u32 {
        self.now = self
            .now
            .checked_add(1)
            .expect("a block passes under 2^31 barriers");
        self.now
    }
}

struct Memory {
    bytes: Vec<u8>,
    /// One for each word, or for each byte once the block has used a part of a word.
    histories: Vec<History>,
    by_byte: bool,
    dynamic_bytes: u32,
    /// The site and the start of each static array that the block has used.
    arrays: Vec<(usize, u32)>,
    clock: Clock,
}

impl Memory {
    const UNUSED: Self = Self {
        bytes: Vec::new(),
        histories: Vec::new(),
        by_byte: false,
        dynamic_bytes: 0,
        arrays: Vec::new(),
        clock: Clock {
            now: 0,
            block_start: 0,
            last_barrier: 0,
            last_sync_warp: [0; 1024],
        },
    };

    fn resize(&mut self, bytes: u32) {
        let bytes = (bytes as usize).next_multiple_of(ALIGNMENT);
        self.bytes.resize(bytes, 0);
        self.histories.resize(
            if self.by_byte { bytes } else { bytes / WORD },
            History::default(),
        );
    }

    #[cold]
    fn keep_history_by_byte(&mut self) {
        self.histories = self
            .histories
            .iter()
            .flat_map(|&word| [word; WORD])
            .collect();
        self.by_byte = true;
    }

    /// Checks and records a use of the `T` at `at`, which is inside the memory.
    #[inline]
    fn record<T>(&mut self, at: usize, kind: Use, place: &Location) {
        if align_of::<T>() < WORD && !self.by_byte {
            self.keep_history_by_byte();
        }
        let histories = if self.by_byte {
            &mut self.histories[at..][..size_of::<T>()]
        } else {
            &mut self.histories[at / WORD..][..size_of::<T>() / WORD]
        };
        let (clock, thread) = (&self.clock, thread::rank() as u16);
        let own = Access {
            time: clock.now,
            thread,
            is_atomic: kind == Use::Atomic,
        };
        for History { write, read } in histories {
            if matches!(kind, Use::Read | Use::Atomic) && write.time < clock.block_start {
                panic!("at {place} it reads shared memory that its block has not written");
            }
            if clock.orders(*write, thread) {
                if kind != Use::Read {
                    *write = own;
                }
            } else if kind
                != if write.is_atomic {
                    Use::Atomic
                } else {
                    Use::Rewrite
                }
            {
                race(place, kind, *write, "wrote");
            }
            // Of two accesses that may go together, the other thread's is kept, since ours cannot race with us.
            if clock.orders(*read, thread) {
                if kind == Use::Read {
                    *read = own;
                }
            } else if kind != Use::Read {
                race(place, kind, *read, "read");
            }
        }
    }
}

#[cold]
fn race(place: &Location, kind: Use, other: Access, other_verb: &str) -> ! {
    let verb = if kind == Use::Read { "reads" } else { "writes" };
    let other = place_of(other.thread.into(), BLOCK_DIM.get());
    panic!(
        "at {place} it {verb} shared memory that thread {other} {other_verb}, with no barrier between them"
    );
}

pub(super) fn begin_block(dynamic_bytes: u32) {
    MEMORY.with_borrow_mut(|memory| {
        if memory.clock.now > u32::MAX / 2 {
            *memory = Memory::UNUSED;
        }
        // What is left of earlier blocks' histories is older than this one's start.
        let now = memory.clock.tick();
        (memory.clock.block_start, memory.clock.last_barrier) = (now, now);
        (memory.dynamic_bytes, memory.by_byte) = (dynamic_bytes, false);
        memory.arrays.clear();
        memory.resize(dynamic_bytes);
    });
}

pub(super) fn synchronize_block() {
    MEMORY.with_borrow_mut(|memory| memory.clock.last_barrier = memory.clock.tick());
}

pub(super) fn synchronize_lanes(threads: impl Iterator<Item = usize>) {
    MEMORY.with_borrow_mut(|memory| {
        let now = memory.clock.tick();
        threads.for_each(|thread| memory.clock.last_sync_warp[thread] = now);
    });
}

/// A byte's place in an array, which it may have left.
#[derive(Clone, Copy)]
pub struct SharedAddress {
    array_start: u32,
    array_bytes: u32,
    offset: u32,
}

impl SharedAddress {
    #[inline]
    pub fn dynamic() -> Self {
        Self {
            array_start: 0,
            array_bytes: MEMORY.with_borrow(|memory| memory.dynamic_bytes),
            offset: 0,
        }
    }

    #[inline]
    pub fn array(site: usize, bytes: u32) -> Self {
        assert!(!YIELDER.get().is_null(), "only a kernel has shared memory");
        let array_start = MEMORY.with_borrow_mut(|memory| {
            if let Some(&(_, start)) = memory.arrays.iter().find(|array| array.0 == site) {
                return start;
            }
            let start = memory.bytes.len() as u32;
            assert!(
                start + bytes <= MOST_BYTES,
                "its block needs {} bytes of shared memory, and has 48 KiB",
                start + bytes
            );
            memory.resize(start + bytes);
            memory.arrays.push((site, start));
            start
        });
        Self {
            array_start,
            array_bytes: bytes,
            offset: 0,
        }
    }

    #[inline]
    pub fn add(self, bytes: u32) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }

    /// The place of a `T` here, in the block's memory.
    #[inline]
    #[track_caller]
    fn checked<T>(self) -> usize {
        let offset = self.offset as usize;
        if u64::from(self.offset) + size_of::<T>() as u64 > self.array_bytes.into()
            || !offset.is_multiple_of(align_of::<T>())
        {
            self.refuse(size_of::<T>(), align_of::<T>());
        }
        self.array_start as usize + offset
    }

    #[cold]
    #[track_caller]
    fn refuse(self, size: usize, alignment: usize) -> ! {
        let (place, offset, size) = (Location::caller(), self.offset as i32, size.max(1) as i32);
        assert!(
            offset % alignment as i32 == 0,
            "at {place} it uses byte {offset} of shared memory, which is no multiple of {alignment}"
        );
        panic!(
            "at {place} it uses element {} of a shared array of {}",
            offset / size,
            self.array_bytes as i32 / size
        );
    }

    #[inline]
    #[track_caller]
    pub fn read<T: Pod>(self) -> T {
        let (at, place) = (self.checked::<T>(), Location::caller());
        MEMORY.with_borrow_mut(|memory| {
            memory.record::<T>(at, Use::Read, place);
            pod_read_unaligned(&memory.bytes[at..][..size_of::<T>()])
        })
    }

    #[inline]
    #[track_caller]
    pub fn write<T: Pod>(self, value: T) {
        let (at, place) = (self.checked::<T>(), Location::caller());
        MEMORY.with_borrow_mut(|memory| {
            let bytes = &mut memory.bytes[at..][..size_of::<T>()];
            let kind = if bytes == bytes_of(&value) {
                Use::Rewrite
            } else {
                Use::Write
            };
            bytes.copy_from_slice(bytes_of(&value));
            memory.record::<T>(at, kind, place);
        });
    }

    #[inline]
    #[track_caller]
    pub fn modify<T: Number>(self, operation: Operation, value: T) -> T {
        let (at, place) = (self.checked::<T>(), Location::caller());
        MEMORY.with_borrow_mut(|memory| {
            memory.record::<T>(at, Use::Atomic, place);
            let bytes = &mut memory.bytes[at..][..size_of::<T>()];
            let old = pod_read_unaligned(bytes);
            bytes.copy_from_slice(bytes_of(&updated(Space::Shared, old, operation, value)));
            old
        })
    }
}
