//! On a CPU, each mistake in a kernel is an error that names the block, the thread and the cause.

use twinrand::{Backend, Cpu, Error, Shape};
use twinrand_kernel::atomic::Relaxed;
use twinrand_kernel::shared::dynamic_shared_mem;
use twinrand_kernel::thread::{self, sync_threads};
use twinrand_kernel::warp::{
    FULL_MASK, sync_warp, warp_shuffle_down, warp_shuffle_idx, warp_vote_any,
};
use twinrand_kernel::{Global, kernel, shared_array};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [each_mistake_is_named, sound_uses_of_shared_memory_pass]
    );
}

/// A thread's number in its block of 8 × 5, and an output of 40.
type Body = fn(u32, Global<u32>);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Chosen(Body);

// SAFETY: it is one address, with no padding.
unsafe impl bytemuck::NoUninit for Chosen {}

/// The first three blocks are sound.
#[kernel]
fn run(body: Chosen, out: Global<u32>) {
    if thread::block_idx_y() > 0 {
        body.0(8 * thread::thread_idx_y() + thread::thread_idx_x(), out);
    }
}

fn launch(body: Body) -> twinrand::Result<()> {
    let shape = Shape::new((3, 40), (8, 5)).with_shared_bytes(160);
    Cpu::new().launch(run(), shape, (Chosen(body), &mut [0; 40]))
}

/// A mistake, the thread that is blamed, and parts of the reason.
#[rustfmt::skip]
const MISTAKES: &[(Body, u32, [&str; 2])] = &[
    (|own, _| if own != 9 { sync_threads() }, 0, ["the barrier at", "thread (1, 1, 0), which has returned"]),
    (|own, _| if own >= 3 { sync_threads() }, 3, ["kernel_faults.rs:", "thread (0, 0, 0), which has returned"]),
    (|own, _| if own < 32 { sync_threads() } else { _ = thread::sync_threads_or(1) }, 0, ["thread (0, 4, 0)", "which is in the barrier at"]),
    (|own, _| if own != 5 { warp_shuffle_idx(FULL_MASK, own, 5, 32); }, 0, ["shuffles from thread (5, 0, 0)", "has returned"]),
    (|own, _| _ = warp_shuffle_down(FULL_MASK, own, 1, 32), 39, ["shuffles from lane 8", "does not have"]),
    (|own, _| if own < 4 { warp_shuffle_down(0xF, own, 1, 32); } else { sync_threads() }, 3, ["(mask 0xf)", "shuffles from thread (4, 0, 0)"]),
    (|own, _| if own == 7 { sync_threads() } else { warp_vote_any(FULL_MASK, true); }, 0, ["the vote at", "(7, 0, 0), which is in the barrier"]),
    (|own, _| sync_warp(if own == 0 { 3 } else { FULL_MASK }), 0, ["(mask 0x3)", "(mask 0xffffffff)"]),
    (|_, _| sync_warp(3), 2, ["its lane, 2,", "not in the mask 0x3"]),
    (|own, _| _ = warp_shuffle_idx(FULL_MASK, own, 0, 12), 0, ["power of two", "is 12"]),
    (|own, _| { sync_threads(); assert!(own != 33, "not {own}"); sync_threads() }, 33, ["not 33", ""]),
    (|own, out| out.write(own + 1, 0), 39, ["element 40 of a buffer of 40", "kernel_faults.rs:"]),
    (|own, _| shared_array![u16; 39].add(own).write(0), 39, ["element 39 of a shared array of 39", ""]),
    (|own, _| dynamic_shared_mem::<u32>().add(own as i32 - 1).write(0), 0, ["element -1 of a shared array of 40", ""]),
    (|_, _| dynamic_shared_mem::<u8>().add(2).cast::<u32>().write(0), 0, ["byte 2", "no multiple of 4"]),
    (|_, _| shared_array![u8; 49_000].write(0), 0, ["needs 49160 bytes", "48 KiB"]),
    (|_, _| _ = shared_array![f32; 1].read(), 0, ["has not written", "kernel_faults.rs:"]),
    (|own, _| shared_array![u32; 1].write(own), 1, ["writes shared memory that thread (0, 0, 0) wrote", "no barrier"]),
    (read_after_write, 1, ["reads shared memory that thread (0, 0, 0) wrote", "no barrier"]),
    (write_after_read, 39, ["writes shared memory that thread (0, 0, 0) read", "no barrier"]),
    (read_among_atomics, 1, ["writes shared memory that thread (0, 0, 0) read", "no barrier"]),
    (read_from_another_warp, 32, ["reads shared memory that thread (0, 0, 0) wrote", "no barrier"]),
];

/// Run in order, its threads would get the right values.
fn read_after_write(own: u32, _: Global<u32>) {
    let tile = shared_array![u8; 40];
    tile.add(own).write(1);
    tile.add(own.saturating_sub(1)).read();
}

/// So would these.
fn write_after_read(own: u32, _: Global<u32>) {
    let slot = dynamic_shared_mem::<u32>();
    for round in 0..2 {
        if own == 39 {
            slot.write(round);
        }
        sync_threads();
        slot.read();
    }
}

fn read_among_atomics(_: u32, _: Global<u32>) {
    let total = shared_array![u32; 1];
    total.write(0);
    sync_threads();
    total.atomic().fetch_add(1, Relaxed);
    total.read();
}

fn read_from_another_warp(own: u32, _: Global<u32>) {
    let tile = shared_array![u32; 40];
    tile.add(own).write(own);
    sync_warp(FULL_MASK);
    tile.read();
}

fn each_mistake_is_named() {
    for (row, &(body, blamed, parts)) in MISTAKES.iter().enumerate() {
        let Err(Error::Kernel {
            kernel,
            block,
            thread,
            reason,
        }) = launch(body)
        else {
            panic!("mistake {row} has passed");
        };
        assert_eq!(
            (kernel, block, thread),
            ("run", (0, 1, 0), (blamed % 8, blamed / 8, 0)),
            "{reason}"
        );
        assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
    }
}

/// Neighbouring bytes are apart, all may raise one flag, and `sync_warp` orders a warp.
fn sound_uses_of_shared_memory_pass() {
    launch(|own, _| {
        let (bytes, flag) = (shared_array![u8; 40], shared_array![u32; 1]);
        bytes.add(own).write(own as u8);
        flag.write(1);
        sync_warp(FULL_MASK);
        assert_eq!(bytes.add(own ^ 1).read(), own as u8 ^ 1);
        sync_threads();
        assert_eq!(flag.read(), 1);
    })
    .unwrap();
}
