//! Each of twinrand-kernel's primitives. The suite compiles this file too, and launches it on every device.

use bytemuck::{Pod, Zeroable};
use twinrand_kernel::atomic::{Relaxed, SeqCst};
use twinrand_kernel::device::State;
use twinrand_kernel::engine::{Mrg32k3a, Philox, Xorwow};
use twinrand_kernel::shared::dynamic_shared_mem;
use twinrand_kernel::warp::{self, FULL_MASK};
use twinrand_kernel::{Global, kernel, shared_array, thread};

#[kernel]
pub fn kit_places(out: Global<[[u32; 3]; 6]>) {
    let flags = [
        warp::lane_id(),
        thread::first().into(),
        thread::index_2d().y,
    ];
    let places = [
        thread::thread_idx(),
        thread::block_idx(),
        thread::block_dim(),
        thread::grid_dim(),
        thread::index_3d(),
    ];
    let [a, b, c, d, e] = places.map(Into::into);
    out.write(thread::index(), [a, b, c, d, e, flags]);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
}

/// Parameters of each kind and of several sizes.
#[kernel]
pub fn kit_parameters(
    negate: bool,
    line: Line,
    shift: u16,
    xs: &[f32],
    none: &[u8],
    out: Global<f64>,
) {
    let index = thread::index_1d();
    if let Some(&x) = xs.get(index as usize) {
        let y = line.slope * f64::from(x) + line.intercept + f64::from(shift) + none.len() as f64;
        out.write(index, if negate { -y } else { y });
    }
}

/// # Safety
/// Both have an element for each thread.
#[kernel]
pub unsafe fn kit_pointers(from: *const u32, to: *mut u32) {
    let index = thread::index_1d() as usize;
    // SAFETY: the thread's own elements.
    unsafe { to.add(index).write(!from.add(index).read()) }
}

/// Each thread gets what the one at the other end of its block has put in four static arrays and the dynamic one.
#[kernel]
pub fn kit_mirror(out: Global<[u64; 5]>) {
    const THREADS: u32 = 96;
    let (bytes, halves) = (shared_array![u8; THREADS as usize], shared_array![u16; 96]);
    let (more_bytes, triples) = (
        shared_array![u8; THREADS as usize],
        shared_array![[u32; 3]; 96],
    );
    let (wide, own, index) = (
        dynamic_shared_mem::<u64>(),
        thread::thread_idx_x(),
        thread::index_1d(),
    );
    bytes.add(own).write(index as u8);
    more_bytes.add(own).write(!index as u8);
    halves.add(own).write(index as u16 + 1000);
    triples.add(own).write([0, 0, index << 16]);
    wide.add(own).write(u64::from(index) << 40);
    thread::sync_threads();
    let other = THREADS - 1 - own;
    let found = [
        bytes.add(other).read().into(),
        more_bytes.add(other).read().into(),
        halves.add(other).read().into(),
        triples.cast::<u32>().add(3 * other + 2).read().into(),
        wide.add(other).read(),
    ];
    out.write(index, found);
}

/// The top bit of each result says whether it came from another lane.
#[kernel]
pub fn kit_shuffles(operand: u32, width: u32, out: Global<[u64; 4]>) {
    let index = thread::index_1d();
    let wide = u64::from(index) << 32 | u64::from(index);
    let flagged = |(value, is_other): (u64, bool)| value | u64::from(is_other) << 63;
    let (narrow, is_other) = warp::warp_shuffle_idx(FULL_MASK, index as u16, operand, width);
    let found = [
        (u64::from(narrow) << 32 | u64::from(narrow), is_other),
        warp::warp_shuffle_up(FULL_MASK, wide, operand, width),
        warp::warp_shuffle_down(FULL_MASK, wide, operand, width),
        warp::warp_shuffle_xor(FULL_MASK, wide, operand, width),
    ];
    out.write(index, found.map(flagged));
}

/// Votes on `thread < limit`: in the block, then in the odd and the even lanes apart, then among those below it.
#[kernel]
pub fn kit_votes(limit: u32, out: Global<[u32; 8]>) {
    let own = thread::thread_idx_x();
    let (holds, mask) = (own < limit, 0x5555_5555 << (own % 2));
    let slots = shared_array![u32; 80];
    slots.add(own).write(own);
    warp::sync_warp(mask);
    thread::block_fence();
    let mut found = [
        slots.add(own ^ 2).read(),
        thread::sync_threads_count(holds.into()),
        thread::sync_threads_and(holds.into()),
        thread::sync_threads_or(holds.into()),
        warp::warp_vote_ballot(mask, holds),
        warp::warp_vote_all(mask, holds).into(),
        warp::warp_vote_any(mask, holds).into(),
        0,
    ];
    thread::system_fence();
    if holds {
        found[7] = warp::warp_vote_ballot(FULL_MASK, true);
    }
    out.write(own, found);
}

/// Every thread of one block applies each operation to an element in the first half of `totals`, and to one in a
/// copy of the second half in shared memory.
macro_rules! atomics {
    ($($name:ident: $type:ty, $($operation:ident)*;)*) => {$(
        #[kernel]
        pub fn $name(values: &[$type], totals: Global<$type>) {
            let (own, count) = (thread::thread_idx_x() as usize, totals.len() / 2);
            let (copy, value) = (shared_array![$type; 8], values.get(own).copied().unwrap_or_default());
            if own < count {
                copy.add(own).write(totals.read(count + own));
            }
            thread::sync_threads();
            let mut places = 0..;
            $(
                let place: u32 = places.next().unwrap_or_default();
                totals.atomic(place).$operation(value, Relaxed);
                copy.add(place).atomic().$operation(value, Relaxed);
            )*
            thread::sync_threads();
            if own < count {
                totals.write(count + own, copy.add(own).read());
            }
        }
    )*};
}

atomics! {
    kit_atomics_u32: u32, fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor;
    kit_atomics_i32: i32, fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor;
    kit_atomics_u64: u64, fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor;
    kit_atomics_i64: i64, fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor;
    kit_atomics_f32: f32, fetch_add fetch_sub;
    kit_atomics_f64: f64, fetch_add fetch_sub;
}

/// Each thread takes a ticket by a loop of `compare_and_swap`, and passes its own number on with `swap`.
#[kernel]
pub fn kit_tickets(counters: Global<u64>, out: Global<[u64; 2]>) {
    let (counter, index) = (counters.atomic(0), thread::index_1d());
    let mut ticket = counter.load(SeqCst);
    loop {
        match counter.compare_and_swap(ticket, ticket + 1, SeqCst) {
            held if held == ticket => break,
            held => ticket = held,
        }
    }
    out.write(
        index,
        [
            ticket,
            counters.atomic(1).swap(u64::from(index) + 1, Relaxed),
        ],
    );
}

/// Goes on with states that are kept in buffers.
#[kernel]
pub fn kit_states(
    philox: Global<State<Philox>>,
    xorwow: Global<State<Xorwow>>,
    mrg: Global<State<Mrg32k3a>>,
    out: Global<[f32; 3]>,
) {
    let index = thread::index_1d();
    let (mut a, mut b, mut c) = (philox.read(index), xorwow.read(index), mrg.read(index));
    out.write(index, [a.normal(), b.normal(), c.normal()]);
    philox.write(index, a);
    xorwow.write(index, b);
    mrg.write(index, c);
}
