//! Which method `curandGeneratePoisson` takes, and the tables that a generator keeps for it.

use std::collections::VecDeque;

use twinrand_core::math::sqrt;
use twinrand_core::plan::curand::poisson::{Alias, Cell, Inversion};

use super::Kind;
use super::poisson_tables::{self, LnFactorials, Table};
use super::recipe::Recipe;
use crate::Result;
use crate::backend::cpu::DefaultFloatMode;
use crate::error::require;
use crate::memory::{Call, Scratch};

/// `MAX_LAMBDA` and `MIN_GAUSS_LAMBDA` in cuRAND's `curand_globals.h`. The other limits of the methods are
/// in no header: they were found by running the library.
const GREATEST_RATE: f64 = 400_000.0;
const NORMAL_FROM: f64 = 2000.0;

/// How many rates keep their tables.
const RECENT_RATES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Alias,
    Search,
    Inversion,
    Normal,
}

fn method(kind: Kind, rate: f64) -> Method {
    let (small, small_below, normal) = match (kind, kind.sobol_bits()) {
        (_, Some(64)) => (Method::Search, 2.0, rate >= NORMAL_FROM),
        (_, Some(_)) => (Method::Alias, 10.0, rate > 8000.0),
        (Kind::Mtgp32, _) => (Method::Alias, 32.0, rate > 8000.0),
        _ => (Method::Alias, NORMAL_FROM, rate >= NORMAL_FROM),
    };
    match rate < small_below {
        true => small,
        false if normal => Method::Normal,
        false => Method::Inversion,
    }
}

fn check_rate(rate: f64) -> Result<()> {
    let is_served = rate > 0.0 && rate <= GREATEST_RATE;
    require(is_served, "the rate", "above 0 and at most 400,000", rate)
}

/// What `curand_discrete` draws Poisson counts from, in a user's kernel.
#[derive(Debug)]
#[allow(missing_docs, reason = "each variant's doc explains its fields")]
pub enum Discrete {
    /// The count is `first` plus a cell's index if the uniform is below its boundary, or else plus its alias.
    Alias {
        first: u32,
        boundaries: Vec<f64>,
        aliases: Vec<u32>,
    },
    /// The count is a rounded normal.
    Normal { mean: f64, deviation: f64 },
}

/// `curandCreatePoissonDistribution`, on the host.
pub fn discrete(rate: f64) -> Result<Discrete> {
    let _mode = DefaultFloatMode::enter();
    if !rate.is_nan() {
        check_rate(rate)?;
    }
    if method(Kind::Xorwow, rate) != Method::Alias {
        return Ok(Discrete::Normal {
            mean: rate,
            deviation: sqrt(rate),
        });
    }
    let Table { first, entries } = poisson_tables::histogram(rate, &mut LnFactorials::default());
    let (boundaries, aliases) = entries.into_iter().unzip();
    Ok(Discrete::Alias {
        first,
        boundaries,
        aliases,
    })
}

/// Leaves room for the tables of nearby rates too, since memory that grows waits for the GPU.
fn make_room<T>(memory: &mut Scratch, call: &mut Call, len: usize) -> Result<()> {
    let room = len.next_power_of_two() as u64;
    memory.reserve::<T>(call, room).map(drop)
}

#[derive(Debug)]
struct Entry {
    rate: f64,
    recipe: Recipe,
    memory: Scratch,
}

#[derive(Debug, Default)]
pub(super) struct PoissonTables {
    recent: VecDeque<Entry>,
    /// The tables that graphs read.
    kept: Vec<Entry>,
    ln_factorials: LnFactorials,
}

impl PoissonTables {
    /// Makes this rate's table, if it needs one, and keeps it for good.
    pub fn keep(&mut self, call: &mut Call, kind: Kind, rate: f64) -> Result<()> {
        self.recipe(call, kind, rate, false)?;
        let place = self.recent.iter().position(|entry| entry.rate == rate);
        self.kept
            .extend(place.and_then(|place| self.recent.remove(place)));
        Ok(())
    }

    /// The recipe for this rate, valid until the next call. With `keep_all` it stays valid, as a
    /// captured CUDA graph needs.
    pub fn recipe(
        &mut self,
        call: &mut Call,
        kind: Kind,
        rate: f64,
        keep_all: bool,
    ) -> Result<Recipe> {
        check_rate(rate)?;
        let method = method(kind, rate);
        if method == Method::Normal {
            return Ok(Recipe::RoundedNormal(rate));
        }
        let mut entries = self.recent.iter().chain(&self.kept);
        if let Some(entry) = entries.find(|entry| entry.rate == rate) {
            return Ok(entry.recipe);
        }
        if keep_all {
            let expected = "one that was used before the capture began";
            require(!call.device().is_capturing()?, "the rate", expected, rate)?;
        } else {
            call.device().refuse_capture()?;
        }

        let full = !keep_all && self.recent.len() >= RECENT_RATES;
        let mut memory = self
            .recent
            .pop_front_if(|_| full)
            .map(|oldest| oldest.memory)
            .unwrap_or_default();
        let ln_factorials = &mut self.ln_factorials;
        let recipe = if method == Method::Alias {
            // MT19937's uniform is the middle of a word's interval, and the others' is its top.
            let within = if kind == Kind::Mt19937 { 0.5 } else { 1.0 };
            let Table { first, entries } = poisson_tables::alias(rate, within, ln_factorials);
            make_room::<Cell>(&mut memory, call, entries.len())?;
            // SAFETY: a table has entries, and its memory lives as long as the recipe is valid.
            Recipe::Alias(unsafe { Alias::new(memory.hold(call, &entries)?, first, within) })
        } else {
            let Table { first, entries } = match (method, kind.sobol_bits()) {
                (Method::Search, _) => poisson_tables::search::<u64>(rate),
                (_, Some(64)) => poisson_tables::inversion::<u64>(rate, ln_factorials),
                _ => poisson_tables::inversion::<u32>(rate, ln_factorials),
            };
            make_room::<u64>(&mut memory, call, entries.len())?;
            // SAFETY: as above.
            Recipe::Inversion(unsafe { Inversion::new(memory.hold(call, &entries)?, first) })
        };
        self.recent.push_back(Entry {
            rate,
            recipe,
            memory,
        });
        Ok(recipe)
    }
}
