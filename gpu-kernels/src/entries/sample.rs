//! Sampling from tensors of parameters.
//!
//! A warp runs every branch that one of its threads takes, and repeats a loop until its last thread is done. So a
//! block first lists its tile's elements by group, and each warp takes elements of one group. It gives them one try,
//! and the few that need more are listed again, to go through the sampler's loop together.

use twinrand_core::plan::order::key::{Key, KeySource};
use twinrand_core::plan::order::sample::{InGroups, Sampler};
use twinrand_kernel::atomic::Relaxed;
use twinrand_kernel::shared::{Shared, dynamic_shared_mem};
use twinrand_kernel::{thread, warp};

use super::Entry;

/// Places in the tile, in no particular order.
#[derive(Clone, Copy)]
struct List {
    len: Shared<u32>,
    places: Shared<u16>,
}

impl List {
    /// The lengths of all lists come first in shared memory, and then their places.
    #[inline(always)]
    fn new<S: Sampler>(work: &InGroups<S>, number: u32) -> Self {
        let lens = dynamic_shared_mem::<u32>();
        let places = lens.add(InGroups::<S>::LISTS).cast::<u16>();
        Self {
            len: lens.add(number),
            places: places.add(number * work.tile),
        }
    }

    #[inline(always)]
    fn push(self, place: u32) {
        let slot = self.len.atomic().fetch_add(1, Relaxed);
        self.places.add(slot).write(place as u16);
    }
}

/// Calls `work` with `first`, and with each number below `end` that is a whole number of blocks further on.
#[inline(always)]
fn in_turns(first: u32, end: u32, work: impl Fn(u32)) {
    let mut number = first;
    while number < end {
        work(number);
        number += thread::block_dim_x();
    }
}

/// The plan's key. The assembler knows that a shuffle gives all threads one value, and so keeps Philox's twenty
/// round keys in the registers that a warp shares.
///
/// # Safety
/// The plan's memory is live.
#[inline(always)]
unsafe fn key_of_warp(source: &KeySource) -> Key {
    let of_warp = |word| warp::warp_shuffle_idx(warp::FULL_MASK, word, 0, warp::SIZE).0;
    // SAFETY: a resident key is part of the plan's memory.
    let Key { seed, offset } = unsafe { source.get() };
    Key {
        seed: of_warp(seed),
        offset: of_warp(offset),
    }
}

/// The plan has fewer than 2^32 elements.
#[inline(always)]
fn index_of<S>(work: &InGroups<S>, place: u32) -> u64 {
    (thread::block_idx_x() * work.tile + place).into()
}

/// Lists the tile's places by group, gives each element its first try, and lists those that get no value in `left`.
///
/// # Safety
/// As [`Entry::enter`]. The lists are empty.
#[inline(always)]
unsafe fn try_by_group<S: Sampler>(work: &InGroups<S>, key: Key, left: List) {
    let (plan, own) = (&work.plan, thread::thread_idx_x());
    let len = work.tile.min((plan.out.len - index_of(work, 0)) as u32);
    in_turns(
        own,
        len,
        #[inline(always)]
        |place| {
            // SAFETY: a place below `len` is an element of the plan.
            let group = S::group(unsafe { plan.parameters_at(index_of(work, place)) });
            List::new(work, group as u32).push(place);
        },
    );
    thread::sync_threads();

    let mut first = own;
    for group in 0..S::GROUPS as u32 {
        let list = List::new(work, group);
        let count = list.len.read();
        in_turns(
            first,
            count,
            #[inline(always)]
            |slot| {
                let place = list.places.add(slot).read().into();
                let index = index_of(work, place);
                // SAFETY: each of the tile's elements is in one slot of one list, which one thread takes.
                unsafe {
                    match S::first_try(plan.element(key, index, index)) {
                        Some(value) => plan.out.write(index, value),
                        None => left.push(place),
                    }
                }
            },
        );
        // The next list starts with the warp after this one's last, so that all have as much to do.
        first =
            first.wrapping_sub(count.next_multiple_of(warp::SIZE)) & (thread::block_dim_x() - 1);
    }
}

/// A block for each tile, with a power of two of warps, and the plan's shared memory.
impl<S: Sampler> Entry for InGroups<S> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (plan, own) = (&self.plan, thread::thread_idx_x());
        let left = List::new(self, S::GROUPS as u32);
        if own < Self::LISTS {
            List::new(self, own).len.write(0);
        }
        thread::sync_threads();

        // SAFETY: the memory is live and the lists are empty. Each element that is left is in one slot, and its
        // first try has not written it.
        unsafe {
            let key = key_of_warp(&plan.key);
            // The usual type has its own copy of the code, with no branch on the type at each load and store.
            match plan.of_f32() {
                Some(plan) => try_by_group(&Self { plan, ..*self }, key, left),
                None => try_by_group(self, key, left),
            }
            thread::sync_threads();

            in_turns(
                own,
                left.len.read(),
                #[inline(always)]
                |slot| {
                    let index = index_of(self, left.places.add(slot).read().into());
                    plan.out
                        .write(index, S::sample(plan.element(key, index, index)));
                },
            );
        }
    }
}
