//! The kernels of `ising.cu`, line for line. This crate compiles for a GPU and for the CPU.
#![no_std]

use twinrand_kernel::atomic::Relaxed;
use twinrand_kernel::device::State;
use twinrand_kernel::engine::Xorwow;
use twinrand_kernel::math::{fma, tanhf};
use twinrand_kernel::{Global, kernel, shared_array, thread, warp};

/// A block has this many threads each way, and updates one colour of a checkerboard in a tile twice as wide.
pub const BLOCK: u32 = 16;
const PITCH: u32 = 2 * BLOCK + 2;
const ROWS: u32 = BLOCK + 2;

/// A thread for each two sites that lie side by side.
#[kernel]
pub fn start(seed: u64, states: Global<State<Xorwow>>, spins: Global<i8>) {
    let index = thread::index_1d();
    let mut state = State::xorwow(seed, index.into(), 0);
    spins.write(2 * index, if state.uniform() < 0.5 { -1 } else { 1 });
    spins.write(2 * index + 1, if state.uniform() < 0.5 { -1 } else { 1 });
    states.write(index, state);
}

/// Draws new spins for one colour, and adds them to `magnetization[0]`.
#[kernel]
pub fn half_sweep(
    colour: u32,
    coldest: f32,
    warming: f32,
    states: Global<State<Xorwow>>,
    spins: Global<i8>,
    magnetization: Global<i32>,
) {
    let tile = shared_array![i8; (ROWS * PITCH) as usize];
    let total = shared_array![i32; 1];
    let (place, block) = (thread::thread_idx(), thread::block_idx());
    let (side, own) = (thread::grid_dim_y() * BLOCK, place.y * BLOCK + place.x);
    let (left, top) = (block.x * 2 * BLOCK, block.y * BLOCK);

    // The tile and its border. The side is a power of two.
    let mut cell = own;
    while cell < ROWS * PITCH {
        let x = (left + cell % PITCH + side - 1) & (side - 1);
        let y = (top + cell / PITCH + side - 1) & (side - 1);
        tile.add(cell).write(spins.read(y * side + x));
        cell += BLOCK * BLOCK;
    }
    if own == 0 {
        total.write(0);
    }
    thread::sync_threads();

    let column = 2 * place.x + (place.y + colour) % 2;
    let cell = (place.y + 1) * PITCH + column + 1;
    let at = |cell: u32| i32::from(tile.add(cell).read());
    let field = at(cell - 1) + at(cell + 1) + at(cell - PITCH) + at(cell + PITCH);
    // nvcc fuses both of these products with their sums.
    let temperature = fma(warming, (left + column) as f32, coldest);
    let up = fma(0.5, tanhf(field as f32 / temperature), 0.5);

    let site = (top + place.y) * side + left + column;
    let mut state = states.read(site / 2);
    let mut spin = if state.uniform() <= up { 1 } else { -1 };
    states.write(site / 2, state);
    spins.write(site, spin as i8);

    for delta in [16, 8, 4, 2, 1] {
        spin += warp::warp_shuffle_down(warp::FULL_MASK, spin, delta, warp::SIZE).0;
    }
    if own % warp::SIZE == 0 {
        total.atomic().fetch_add(spin, Relaxed);
    }
    thread::sync_threads();
    if own == 0 {
        magnetization.atomic(0).fetch_add(total.read(), Relaxed);
    }
}
