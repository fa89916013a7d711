//! `bernoulli` with a tensor of probabilities.

use super::PhiloxCall;
use crate::memory::Order;
use crate::ops::bernoulli::Trials;
use crate::{AnyInput, AnyView, Result};

/// What `bernoulli_kernel` in `DistributionTemplates.h` reserves, whatever the length.
const RESERVED_WORDS: u64 = 10;

impl<'a> PhiloxCall<'a> {
    pub fn bernoulli_each(&mut self, out: AnyView<'a>, p: AnyInput<'a>) -> Result<u64> {
        let words = if out.total() > 0 { RESERVED_WORDS } else { 0 };
        let mut trials = Trials {
            call: &mut self.call,
            scratch: self.scratch,
            key: self.key,
            vendor: self.card.vendor(),
        };
        trials.run(out, p, Order::Agreed).map(|()| words)
    }
}
