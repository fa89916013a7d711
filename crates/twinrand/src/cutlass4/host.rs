//! The fills of `cutlass::reference::host`.

use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass4::Rounding;
use twinrand_core::plan::cutlass4::host::HostFill;
use twinrand_core::plan::cutlass4::rand::{Lags, Leap, STRETCH, Words, leaps, seeded};
use twinrand_core::plan::strided::Strided;

use super::Request;
use crate::Result;
use crate::memory::{Call, Runnable, Scratch};

/// `rand`'s words are made a piece at a time, of at most 2 to this power stretches: 16 MiB.
const MOST_LEVELS: u32 = 14;

#[derive(Debug, Default)]
pub(super) struct Host {
    polynomials: Scratch,
    starts: Scratch,
    words: Scratch,
}

impl Host {
    pub fn fill(
        &mut self,
        call: &mut Call,
        seed: u64,
        request: Request,
        out: Strided,
    ) -> Result<()> {
        match request {
            Request::Uniform { low, high, bits } => {
                self.run::<false>(call, seed, out, [high - low, low], bits)
            }
            Request::Gaussian { mean, std, bits } => {
                self.run::<true>(call, seed, out, [std, mean], bits)
            }
        }
    }

    fn run<const GAUSSIAN: bool>(
        &mut self,
        call: &mut Call,
        seed: u64,
        out: Strided,
        [factor, shift]: [f64; 2],
        bits: Option<u32>,
    ) -> Result<()>
    where
        Each<HostFill<GAUSSIAN>>: Runnable,
    {
        let stretch_elements = STRETCH / HostFill::<GAUSSIAN>::WORDS;
        let stretches_from = |first: u64| (out.map.count - first).div_ceil(stretch_elements);
        let stretches = stretches_from(0).min(1 << MOST_LEVELS);
        let levels = u64::from(stretches.next_power_of_two().ilog2());
        let polynomials: Vec<_> = leaps().take(levels as usize + 1).collect();
        let polynomials = self.polynomials.hold(call, &polynomials)?;
        let starts = self.starts.reserve::<Lags>(call, stretches)?;
        let words = self.words.reserve(call, stretches * STRETCH)?;
        let leap = |level: u64, to| {
            let polynomial = polynomials.part(level, 1).cast();
            Each(Leap {
                polynomial,
                from: starts,
                to,
            })
        };

        // Each level doubles the stretches whose starts are known.
        call.upload(starts, &[seeded(seed as u32)])?;
        (0..levels)
            .try_for_each(|level| call.run(&leap(level, starts.part(1 << level, 1 << level))))?;
        for first in (0..out.map.count).step_by((stretches * stretch_elements) as usize) {
            let starts = starts.part(0, stretches_from(first));
            if first > 0 {
                call.run(&leap(levels, starts))?;
            }
            let (words, rounding) = (words.part(0, starts.len * STRETCH), Rounding::new(bits));
            call.run(&Each(Words { starts, out: words }))?;
            call.run(&Each(HostFill::<GAUSSIAN> {
                words,
                out,
                first,
                factor,
                shift,
                rounding,
            }))?;
        }
        Ok(())
    }
}
