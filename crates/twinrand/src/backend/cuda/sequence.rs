//! One MT19937 sequence, read in order. The host sends its engine's state, and the GPU doubles that one
//! lane until it has enough.

use std::sync::OnceLock;

use twinrand_core::engine::Mt19937;
use twinrand_core::engine::gf2::Polynomial;
use twinrand_core::engine::mt19937::{STATE, twist};
use twinrand_core::plan::Span;
use twinrand_core::plan::curand::twister::{Mt19937Jump, Mt19937Lane};
use twinrand_core::plan::order::sequence::{Draw, LANE_THREADS, RING_WORDS, SequenceLanes};

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::backend::InOrder;
use crate::{Cpu, Result};

/// More lanes than this would not run at once.
const MOST_LANES: u64 = 1024;

/// How a fill is cut into lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    lane_words: u64,
    lanes: u64,
}

impl Cut {
    /// Each lane adds a jump, and a lane's own words are made one batch after another. The two costs
    /// balance where lanes grow as the root of the fill.
    pub fn of(words: u64) -> Self {
        let lane_words = (32 * words.isqrt())
            .max(words.div_ceil(MOST_LANES))
            .max(1 << 16)
            .next_power_of_two();
        Self {
            lane_words,
            lanes: words.div_ceil(lane_words).max(1),
        }
    }

    fn doublings(self) -> u32 {
        self.lanes.next_power_of_two().ilog2()
    }

    /// The scratch memory that it needs, in lanes. A polynomial is as large as a lane.
    pub fn scratch_len(self) -> u64 {
        u64::from(self.doublings()) + self.lanes
    }
}

/// The jump over 2^`power` words, in the shape of a lane, so that one copy sends both.
fn jump(power: u32) -> Mt19937Lane {
    static JUMPS: [OnceLock<Box<Polynomial>>; u64::BITS as usize] = [const { OnceLock::new() }; _];
    let make = || Box::new(Cpu::new().mt19937_polynomial(1 << power));
    let jump = JUMPS[power as usize].get_or_init(make);
    std::array::from_fn(|k| bytemuck::cast_slice(&jump[..])[k])
}

/// The engine's next words, not yet tempered.
fn first_lane(engine: &Mt19937) -> Mt19937Lane {
    let mut lane = engine.state;
    twist(&mut lane);
    lane.rotate_right(STATE - engine.used);
    lane[..STATE - engine.used].copy_from_slice(&engine.state[engine.used..]);
    lane
}

impl Cuda {
    /// Finds the lanes of a sequence that starts where `engine` stands.
    ///
    /// # Safety
    /// `scratch` is live memory of this GPU as long as `cut` asks for, which nothing else uses.
    unsafe fn find_lanes(
        &self,
        engine: &Mt19937,
        cut: Cut,
        scratch: Span<Mt19937Lane>,
    ) -> Result<Span<Mt19937Lane>> {
        let doublings = 0..cut.doublings();
        let mut sent: Vec<_> = (doublings.clone())
            .map(|doubling| jump(cut.lane_words.ilog2() + doubling))
            .collect();
        let lanes = scratch.part(sent.len() as u64, cut.lanes);
        sent.push(first_lane(engine));
        // SAFETY: `scratch` holds the jumps and then the lanes. A jump reads the lanes that are ready, and writes
        // those after them.
        unsafe {
            self.write(scratch.start, &sent)?;
            for doubling in doublings {
                let to = lanes.part(1 << doubling, 1 << doubling);
                let (from, jump) = (
                    lanes.part(0, to.len),
                    scratch.part(doubling.into(), 1).cast(),
                );
                Mt19937Jump { from, to, jump }.run_on_gpu(self)?;
            }
        }
        Ok(lanes)
    }
}

impl<D: Draw> RunOnGpu for InOrder<'_, D>
where
    SequenceLanes<D>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let (cut, engine) = (Cut::of(self.fill.words()), &mut **self.engine.borrow_mut());
        assert!(self.scratch.len >= cut.scratch_len(), "the lanes have room");
        let shape = Shape {
            grid: [cut.lanes as u32, 1],
            block: LANE_THREADS,
            shared_bytes: 4 * RING_WORDS,
        };
        // SAFETY: the scratch memory has the room just checked, and each lane has a block with its ring.
        unsafe {
            let plan = SequenceLanes {
                lanes: gpu.find_lanes(engine, cut, self.scratch)?,
                lane_words: cut.lane_words,
                fill: self.fill,
            };
            gpu.launch(&plan, shape)?;
        }
        Cpu::new().skip_words(engine, self.fill.words());
        Ok(())
    }
}
