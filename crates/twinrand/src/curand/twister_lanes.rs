//! Setting up the lanes of the Mersenne Twisters.

use std::array::from_fn;
use std::fmt::Debug;
use std::sync::OnceLock;

use twinrand_core::engine::gf2::{Modulus, Polynomial};
use twinrand_core::engine::mtgp32::Parameters;
use twinrand_core::engine::{mt19937, mtgp32};
use twinrand_core::plan::Span;
use twinrand_core::plan::curand::twister::{Mt19937Jump, Mt19937Lane, Mtgp32Lane, TILE_LANES};

use super::{Kind, Ordering};
use crate::memory::{Call, Scratch};
use crate::{Device, Result};

const MTGP32_LEGACY_LANES: u32 = 64;
static MTGP32_MODULI: &[u8] = include_bytes!("../../data/mtgp32-moduli.bin");
static MT19937_JUMPS: &[u8] = include_bytes!("../../data/mt19937-jumps.bin");

/// A Twister's lanes in a device's memory.
pub(super) trait Lanes: Debug + Default + Send + Sync {
    const KIND: Kind;
    type Lane: Copy;

    fn round_words(ordering: Ordering) -> u64;

    /// The rounds that are quicker to walk through than to jump over.
    fn longest_walk(device: &Device) -> u64;

    /// Puts the lanes at `round`, or a walk before it, and returns the round that they stand at.
    fn set_up(&mut self, call: &mut Call, seed: u64, ordering: Ordering, round: u64)
    -> Result<u64>;

    /// The lanes that the next `words` words need.
    fn serving(&mut self, call: &mut Call, words: u64) -> Result<Span<Self::Lane>>;
}

#[derive(Debug, Default)]
pub(super) struct Mtgp32 {
    memory: Scratch,
    count: u64,
}

fn mtgp32_modulus(lane: u32) -> Modulus {
    const BYTES: usize = mtgp32::DEGREE / 8 + 1;
    Modulus::from_bytes(&MTGP32_MODULI.as_chunks::<BYTES>().0[lane as usize])
}

impl Lanes for Mtgp32 {
    const KIND: Kind = Kind::Mtgp32;
    type Lane = Mtgp32Lane;

    fn round_words(ordering: Ordering) -> u64 {
        let lanes = match ordering {
            Ordering::Legacy => MTGP32_LEGACY_LANES,
            _ => mtgp32::LANES,
        };
        u64::from(lanes) * mtgp32::BLOCK as u64
    }

    /// Each lane has a polynomial of its own, so a jump takes one of the host's cores a fifth of a second.
    fn longest_walk(device: &Device) -> u64 {
        if device.is_gpu() { 1 << 17 } else { 1 << 12 }
    }

    fn set_up(
        &mut self,
        call: &mut Call,
        seed: u64,
        ordering: Ordering,
        round: u64,
    ) -> Result<u64> {
        let round = if round > Self::longest_walk(call.device()) {
            round
        } else {
            0
        };
        let cpu = call.device().host();
        let lane = |lane| {
            let parameters = Parameters::of(lane);
            let mut state = parameters.seeded(seed, lane);
            if round > 0 {
                let modulus = mtgp32_modulus(lane);
                cpu.vectorized(
                    &mut state,
                    #[inline(always)]
                    |state, _| *state = parameters.ahead(state, round, &modulus),
                );
            }
            Mtgp32Lane { parameters, state }
        };
        let count = Self::round_words(ordering) / mtgp32::BLOCK as u64;
        let made = vec![OnceLock::new(); count as usize];
        // Seeding is quick, and only a jump is worth a thread.
        let grain = if round == 0 { count } else { 1 };
        call.device().on_host_threads(count, grain, &|numbers| {
            for number in numbers {
                made[number as usize].get_or_init(|| lane(number as u32));
            }
        });
        let lanes: Vec<_> = made.into_iter().flat_map(OnceLock::into_inner).collect();
        self.count = self.memory.hold(call, &lanes)?.len;
        Ok(round)
    }

    fn serving(&mut self, call: &mut Call, _: u64) -> Result<Span<Mtgp32Lane>> {
        self.memory.reserve(call, self.count)
    }
}

/// Lanes are made by doubling, and only once a fill reaches them.
#[derive(Debug, Default)]
pub(super) struct Mt19937 {
    memory: Scratch,
    jump: Scratch,
    ready: u64,
}

/// The jump over 2^`doubling` lanes.
fn jump(doubling: u32) -> Polynomial {
    let words = &MT19937_JUMPS[doubling as usize * size_of::<Polynomial>()..]
        .as_chunks()
        .0;
    from_fn(|k| u64::from_le_bytes(words[k]))
}

impl Lanes for Mt19937 {
    const KIND: Kind = Kind::Mt19937;
    type Lane = Mt19937Lane;

    fn round_words(_: Ordering) -> u64 {
        mt19937::ROUND as u64
    }

    fn longest_walk(_: &Device) -> u64 {
        1 << 10
    }

    fn set_up(&mut self, call: &mut Call, seed: u64, _: Ordering, round: u64) -> Result<u64> {
        self.memory
            .reserve::<Mt19937Lane>(call, mt19937::LANES as u64)?;
        // cuRAND ignores the seed's upper half.
        self.ready = self
            .memory
            .hold(call, &[mt19937::first_lane(seed as u32, round)])?
            .len;
        Ok(round)
    }

    fn serving(&mut self, call: &mut Call, words: u64) -> Result<Span<Mt19937Lane>> {
        let all = self.memory.reserve(call, mt19937::LANES as u64)?;
        let mut needed = words
            .div_ceil(mt19937::GROUP as u64)
            .clamp(TILE_LANES as u64, all.len);
        // A GPU makes the rest as soon as a second fill needs more, so that a loop stalls only once.
        if call.device().is_gpu() && (2..needed).contains(&self.ready) {
            needed = all.len;
        }
        while self.ready < needed {
            let jump = self.jump.hold(call, &[jump(self.ready.ilog2())])?;
            let (from, to) = (all.part(0, self.ready), all.part(self.ready, self.ready));
            call.run(&Mt19937Jump { from, to, jump })?;
            self.ready *= 2;
        }
        Ok(all.part(0, self.ready))
    }
}
