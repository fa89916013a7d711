//! The host's side of `ising.cu`. It is the same code for either device.

use ising_kernels::{BLOCK, half_sweep, start};
use twinrand::device::State;
use twinrand::engine::Xorwow;
use twinrand::{Backend, Buffer, Device, Memory, Result, Shape};

/// The temperature at the left edge. It doubles towards the right, and passes the critical 2.27 in the middle.
pub const COLDEST: f32 = 1.5;

/// A square of spins that wraps around.
pub struct Lattice {
    device: Device,
    side: u32,
    /// A generator for each two sites.
    pub states: Buffer<State<Xorwow>>,
    /// Each is 1 or -1.
    pub spins: Buffer<i8>,
}

impl Lattice {
    /// Random spins.
    ///
    /// # Panics
    /// Unless `side` is a power of two from 32 to 2^15.
    pub fn new(device: &Device, side: u32, seed: u64) -> Result<Self> {
        assert!(
            side.is_power_of_two() && (32..=1 << 15).contains(&side),
            "the side must be a power of two from 32 to 32768"
        );
        let pairs = side * side / 2;
        let mut states = device.zeros(pairs as usize)?;
        let mut spins = device.zeros(2 * pairs as usize)?;
        device.launch(
            start(),
            Shape::covering(pairs, 256),
            (seed, &mut states, &mut spins),
        )?;
        Ok(Self {
            device: device.clone(),
            side,
            states,
            spins,
        })
    }

    /// Draws every spin anew, and adds them all to `magnetization[0]`.
    pub fn sweep(&mut self, magnetization: &mut impl Memory<i32>) -> Result<()> {
        let shape = Shape::covering((self.side / 2, self.side), (BLOCK, BLOCK));
        let warming = COLDEST / self.side as f32;
        for colour in 0..2 {
            let arguments = (
                colour,
                COLDEST,
                warming,
                &mut self.states,
                &mut self.spins,
                &mut *magnetization,
            );
            self.device.launch(half_sweep(), shape, arguments)?;
        }
        Ok(())
    }
}

/// The spins after `sweeps`, and the line that the original prints.
pub fn simulate(device: &Device, side: u32, sweeps: usize) -> Result<(Vec<i8>, String)> {
    let mut lattice = Lattice::new(device, side, 2024)?;
    let mut sums = device.zeros::<i32>(sweeps)?;
    for sweep in 0..sweeps {
        lattice.sweep(&mut sums.view(sweep..=sweep)?)?;
    }
    let (spins, sums) = (device.download(&lattice.spins)?, device.download(&sums)?);

    let numbers = spins
        .iter()
        .map(|&spin| spin.into())
        .chain(sums.iter().copied());
    let checksum = numbers.fold(0u64, |sum, number: i32| {
        sum.wrapping_mul(1_000_003)
            .wrapping_add_signed(number.into())
    });
    let magnetization = sums.last().unwrap_or(&0);
    Ok((
        spins,
        format!("magnetization {magnetization}, checksum {checksum:016x}"),
    ))
}
