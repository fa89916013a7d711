//! The orders of cuRAND's two Mersenne Twisters.
//!
//! Each gives one stream of words, in *rounds* that take the same number of words from every lane.
//! A fill finds its lanes at the start of a round, and leaves them at the start of the last round
//! that it touches, so nothing needs to be kept of a round that is partly spent.

use crate::engine::gf2::Polynomial;
use crate::engine::{mt19937, mtgp32};
use crate::plan::{Footprint, Held, Span};
use crate::transform::Transform;

/// `out` receives the words from `skip` on, counted from the lanes' round. It is not empty.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TwisterFill<Lane, T: Transform> {
    pub lanes: Span<Lane>,
    pub skip: u64,
    /// How many rounds the lanes move on.
    pub advance: u64,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: the back ends take their number of lanes from `lanes`, and clip their stores to `out`.
unsafe impl<Lane, T: Transform> Footprint for TwisterFill<Lane, T> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.lanes) && memory.writes(self.out)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mtgp32Lane {
    pub parameters: mtgp32::Parameters,
    pub state: [u32; mtgp32::STATE],
}

pub type Mt19937Lane = [u32; mt19937::STATE];

/// A round is a block of words from each lane in turn.
pub type Mtgp32Fill<T> = TwisterFill<Mtgp32Lane, T>;

/// Lanes that the fill neither reads nor moves may be left out at the end, in whole tiles.
pub type Mt19937Fill<T> = TwisterFill<Mt19937Lane, T>;

/// The words of an MTGP32 lane that a GPU keeps: room for its state and a block more.
pub const MTGP32_RING: u32 = 1024;
/// The MT19937 lanes that are worked on together.
pub const TILE_LANES: usize = 16;
/// A lane's words in a GPU's shared memory. The padding spreads neighbouring lanes over the banks.
pub const PADDED_LANE: usize = mt19937::STATE + 8;
/// The threads that share one jump. The recurrence lets so many words be made at once.
pub const JUMP_THREADS: usize = mt19937::STATE / 3;
/// A jump's polynomial has a term for each bit of a state. A GPU takes them a state's length at a time.
pub const JUMP_STAGES: u32 = u32::BITS;

/// Sets each lane of `to` to the same lane of `from`, after a jump.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mt19937Jump {
    pub from: Span<Mt19937Lane>,
    pub to: Span<Mt19937Lane>,
    /// One element.
    pub jump: Span<Polynomial>,
}

// SAFETY: it reads the one polynomial, and for each lane of `to` the same lane of `from`.
unsafe impl Footprint for Mt19937Jump {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.from)
            && memory.writes(self.to)
            && memory.reads(self.jump)
            && self.to.len == self.from.len
            && self.jump.len == 1
    }
}
