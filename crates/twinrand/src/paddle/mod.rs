//! Paddle's GPU generator, for any card: Paddle 3's operators, and the three fills of its 2022 header.
//!
//! ```
//! use twinrand::paddle::{Generator, Release};
//! use twinrand::{Card, Cpu};
//!
//! let mut rng = Generator::new(Cpu::new(), 42, Card::V100).with_release(Release::V3_3); // paddle.seed(42)
//! let (mut weights, mut order) = (vec![0.0f32; 1000], vec![0i64; 10]);
//! rng.uniform(&mut weights, -0.1, 0.1)?;
//! rng.randperm(&mut order)?;
//! assert_eq!(rng.offset(), 18);
//! # Ok::<(), twinrand::Error>(())
//! ```

mod fills;
mod generator;
mod multinomial;
mod release;
mod request;
mod state;
mod tensors;

pub use generator::Generator;
pub use release::Release;
pub use request::Request;
pub use state::State;
pub use twinrand_core::paddle::{Exponential, HostExponential, Interval, Launch};
use twinrand_core::plan::order::key::{Key, KeySource};

use crate::Card;
use crate::memory::{Call, Scratch};

/// One call of an operator. It draws from `key` on, and each method returns the words that it reserves.
struct Operation<'a> {
    call: Call<'a>,
    card: Card,
    release: Release,
    key: Key,
    /// Where it sorts, or keeps its sums.
    scratch: &'a mut Scratch,
    /// Where it keeps a copy of its keys or its weights.
    copy: &'a mut Scratch,
}

impl Operation<'_> {
    fn key_source(&self) -> KeySource {
        KeySource::by_value(self.key)
    }
}
