//! The host generators beside cuRAND's, on the GPU. Both make the same calls, so their last outputs must agree.

use anyhow::{Result, anyhow, bail, ensure};
use twinrand::curand::{Generator, Request};
use twinrand::cutlass::{Layout, TensorView};
use twinrand::request::dtype_named;
use twinrand::{AnyView, Backend, Buffer, Cuda, DType, Device};
use twinrand_tests::libcurand::{Distribution, Reference, Status};

use crate::gpu::{Clock, Gpu};
use crate::{Times, in_turns};

pub const STANDARD_NORMAL: Distribution = Distribution::Normal {
    mean: 0.0,
    std: 1.0,
};
/// Each side makes this many batches of calls, in turns.
const BATCHES: usize = 7;

pub fn checked(status: Status) -> Result<()> {
    status.map_err(|code| anyhow!("cuRAND failed with status {code}"))
}

#[derive(Clone, Copy)]
enum Call {
    Seed(u64),
    Fill(Request, DType, usize),
}

impl Call {
    fn named(distribution: &str, dtype: &str, n: usize) -> Result<Self> {
        let request = match distribution.strip_prefix("poisson") {
            Some("") => Request::Poisson { rate: 10.0 },
            Some(rate) => Request::Poisson {
                rate: rate[1..].parse()?,
            },
            None => Request::from_arguments(distribution, Vec::new())?,
        };
        Ok(Self::Fill(request, dtype_named(dtype)?, n))
    }

    /// Its output's length in 32-bit words.
    fn words(self) -> usize {
        match self {
            Self::Seed(_) => 0,
            Self::Fill(_, dtype, n) => n * dtype.size() / 4,
        }
    }
}

struct Pair {
    peer: Reference<Cuda>,
    ours: Generator,
    device: Device,
}

impl Pair {
    /// `kind` may end in `*` and a number of dimensions.
    fn new(gpu: &Gpu, kind: &str) -> Result<Self> {
        let (kind, dimensions) = kind.split_once('*').unwrap_or((kind, ""));
        let mut peer = Reference::new(gpu.backend.clone(), kind.parse()?);
        let mut ours = Generator::new(gpu.backend.clone(), kind.parse()?)?;
        if !dimensions.is_empty() {
            checked(peer.set_dimensions(dimensions.parse()?))?;
            ours.set_dimensions(dimensions.parse()?)?;
        }
        Ok(Self {
            peer,
            ours,
            device: gpu.backend.clone().into(),
        })
    }

    /// Enqueues a call on our generator, or on cuRAND's.
    fn call(&mut self, is_ours: bool, call: Call, out: &mut Buffer<i32>) -> Result<()> {
        assert!(call.words() <= out.len(), "the output has room");
        let (request, dtype, n) = match call {
            Call::Seed(seed) if is_ours => return Ok(self.ours.set_seed_without_rewind(seed)?),
            Call::Seed(seed) => return checked(self.peer.set_seed(seed)),
            Call::Fill(request, dtype, n) => (request, dtype, n),
        };
        let address = out.address();
        if is_ours {
            // SAFETY: the buffer has room, and any bits are its values.
            let out = unsafe { AnyView::from_raw_parts(&self.device, address, dtype, n) };
            return Ok(self.ours.fill(request, out)?);
        }
        let distribution = match request {
            Request::Bits => Distribution::Bits,
            Request::Uniform => Distribution::Uniform,
            Request::Normal { mean, std } => Distribution::Normal { mean, std },
            Request::LogNormal { mean, std } => Distribution::LogNormal { mean, std },
            Request::Poisson { rate } => Distribution::Poisson { rate },
            _ => bail!("cuRAND has no {request:?}"),
        };
        // SAFETY: the buffer has room, and waits for the default stream before it is freed.
        checked(unsafe {
            match dtype {
                DType::U32 => self.peer.generate(distribution, address as *mut u32, n),
                DType::U64 => self.peer.generate(distribution, address as *mut u64, n),
                DType::F32 => self.peer.generate(distribution, address as *mut f32, n),
                DType::F64 => self.peer.generate(distribution, address as *mut f64, n),
                _ => bail!("cuRAND has no {dtype}"),
            }
        })
    }

    /// Times steps of `n` values. `step` gives the calls of each, by its number.
    fn race<const CALLS: usize>(
        &mut self,
        gpu: &Gpu,
        clock: Clock,
        n: usize,
        step: impl Fn(u64) -> [Call; CALLS],
    ) -> Result<Times> {
        let words = step(0).map(Call::words).into_iter().max().unwrap_or(0);
        let mut outs = [gpu.backend.zeros(words)?, gpu.backend.zeros(words)?];
        let mut steps = [0; 2];
        let mut take_step = |side: usize| {
            steps[side] += 1;
            step(steps[side])
                .into_iter()
                .try_for_each(|call| self.call(side == 1, call, &mut outs[side]))
        };
        let [peer_us, ours_us] = match clock {
            Clock::Events => {
                let turns = if n > 1 << 22 { 1 } else { BATCHES };
                in_turns(turns, |side| gpu.time(clock, n, || take_step(side)))?
            }
            Clock::Wall => {
                let batch = ((1 << 26) / n).clamp(2, 32);
                in_turns(BATCHES, |side| gpu.by_the_wall(batch, || take_step(side)))?
            }
        };
        let view =
            |side: usize| TensorView::new(&gpu.backend, &outs[side], Layout::packed(&[words]));
        ensure!(view(0)?.equals(&view(1)?)?, "the outputs differ");
        Ok(Times {
            peer: "cuRAND",
            peer_us,
            ours_us,
            limit_us: gpu.limit(&mut outs[0])?,
        })
    }
}

pub fn measure(gpu: &Gpu, kind: &str, distribution: &str, dtype: &str, n: usize) -> Result<Times> {
    let (mut pair, after_seed) = (
        Pair::new(gpu, kind)?,
        distribution.strip_prefix("new_seed_then_"),
    );
    let fill = Call::named(after_seed.unwrap_or(distribution), dtype, n)?;
    match after_seed {
        Some(_) => pair.race(gpu, Clock::Events, n, |step| [Call::Seed(step), fill]),
        None => pair.race(gpu, Clock::Events, n, |_| [fill]),
    }
}

/// The generators of the last cell. They go on to its other sizes, since MT19937 is slow to seed.
#[derive(Default)]
pub struct Sweep(Option<(String, Pair)>);

impl Sweep {
    pub fn measure(
        &mut self,
        gpu: &Gpu,
        kind: &str,
        distribution: &str,
        dtype: &str,
        n: usize,
    ) -> Result<Times> {
        let (name, fill) = (
            [kind, distribution, dtype].join("/"),
            Call::named(distribution, dtype, n)?,
        );
        let mut pair = match self.0.take() {
            Some((last, pair)) if last == name => pair,
            _ => Pair::new(gpu, kind)?,
        };
        let times = pair.race(gpu, Clock::Wall, n, |_| [fill])?;
        self.0 = Some((name, pair));
        Ok(times)
    }
}

pub fn measure_pattern(gpu: &Gpu, kind: &str, pattern: &str, n: usize) -> Result<Times> {
    let uniform = |n| Call::Fill(Request::Uniform, DType::F32, n);
    let mixed = |n| {
        [
            uniform(n),
            Call::Fill(
                Request::Normal {
                    mean: 0.0,
                    std: 1.0,
                },
                DType::F64,
                n,
            ),
        ]
    };
    let mut pair = Pair::new(gpu, kind)?;
    match pattern {
        "mixed_types" => pair.race(gpu, Clock::Wall, n, |_| mixed(n)),
        "uniform_after_mixed_types" => {
            let mut out = gpu.backend.zeros(200)?;
            for call in mixed(100).repeat(2000) {
                pair.call(false, call, &mut out)?;
                pair.call(true, call, &mut out)?;
            }
            pair.race(gpu, Clock::Wall, n, |_| [uniform(n)])
        }
        "new_poisson_rates" => pair.race(gpu, Clock::Wall, n, |step| {
            let rate = 100.0 + step as f64 / 64.0;
            [Call::Fill(Request::Poisson { rate }, DType::U32, n)]
        }),
        _ => bail!("there is no such pattern"),
    }
}
