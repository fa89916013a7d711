//! The rules of cuRAND's Philox host generator.

use twinrand_core::plan::Each;
use twinrand_core::plan::curand::draws::word_draws;
use twinrand_core::plan::curand::philox::{
    GROUP, Head, LANES, PhiloxAdvance, PhiloxFill, Resident,
};
use twinrand_core::plan::curand::runs::Runs;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::Kind;
use super::positions::Positions;
use super::request::Request;
use super::settings::Settings;
use super::state::Saved;
use super::stream::{Change, Stream};
use crate::backend::{Device, Plan};
use crate::memory::{Scratch, Target};
use crate::{Element, Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct PhiloxState {
    settings: Settings,
    /// How many values of the current group are spent.
    phase: u32,
    positions: Positions,
}

impl PhiloxState {
    pub fn new(seed: u64) -> Self {
        Self {
            settings: Settings::new(seed),
            phase: 0,
            positions: Positions::after(LANES, 0),
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.phase >= GROUP {
            return Err(Error::DamagedState("its phase is above 3"));
        }
        self.positions.check(LANES)
    }

    fn head(&self) -> Head {
        let Settings { seed, offset, .. } = self.settings;
        Head {
            seed,
            offset,
            cursor: self.positions.cursor(),
            phase: self.phase,
        }
    }

    fn advance(&mut self, values: u64, group_blocks: u32) {
        let mut head = self.head();
        self.positions
            .advance(head.advance(values), group_blocks.into());
        (self.settings.offset, self.phase) = (head.offset, head.phase);
    }

    fn change(&mut self, change: Change) -> Result<()> {
        if self.settings.apply(Kind::Philox, change)? {
            // Two oddities of cuRAND: the offset counts groups as it grows but is read back as
            // values, and a new seed at offset 0 leaves the phase alone.
            let offset = self.settings.offset;
            if offset != 0 || matches!(change, Change::Restart(_) | Change::Offset(_)) {
                self.phase = (offset % 4) as u32;
            }
            self.positions = Positions::after(LANES, offset / 4);
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct PhiloxStream {
    /// The position, unless it is `resident`.
    state: PhiloxState,
    resident: Option<(Resident, [Scratch; 2])>,
    runs: Scratch,
}

impl From<PhiloxState> for PhiloxStream {
    fn from(state: PhiloxState) -> Self {
        Self {
            state,
            resident: None,
            runs: Scratch::default(),
        }
    }
}

impl PhiloxStream {
    /// # Safety
    /// As [`Stream::fill`].
    pub unsafe fn run<T>(&mut self, device: &Device, transform: T, target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        PhiloxFill<T>: Plan,
    {
        let (out, group_blocks) = (target.out.span(), PhiloxFill::<T>::GROUP_BLOCKS);
        if let Some((resident, _)) = self.resident {
            let plan = PhiloxFill {
                head: self.state.head(),
                runs: Runs::NONE,
                resident,
                out,
                transform,
            };
            // SAFETY: the caller vouches for the output, and the position is this stream's own.
            return unsafe {
                advance_resident(device, resident, target.start, group_blocks)?;
                device.run(&plan)?;
                advance_resident(device, resident, target.total - target.start, group_blocks)
            };
        }
        if out.len > 0 {
            let ahead = (target.start > 0).then(|| {
                let mut state = self.state.clone();
                state.advance(target.start, group_blocks);
                state
            });
            let state = ahead.as_ref().unwrap_or(&self.state);
            let groups = (out.len + u64::from(state.phase)).div_ceil(GROUP.into());
            let runs = state.positions.runs(groups, device, &mut self.runs)?;
            let plan = PhiloxFill {
                head: state.head(),
                runs,
                resident: Resident::NONE,
                out,
                transform,
            };
            // SAFETY: the caller vouches for the output, and the runs are this stream's own.
            unsafe { device.run(&plan)? };
        }
        self.state.advance(target.total, group_blocks);
        Ok(())
    }

    /// The position, wherever it is kept.
    fn current(&self, device: &Device) -> Result<PhiloxState> {
        let Some((resident, _)) = &self.resident else {
            return Ok(self.state.clone());
        };
        // SAFETY: this stream's own memory, which `store` has filled.
        let (head, table) = unsafe {
            (
                device.read(resident.head)?[0],
                device.read(resident.positions)?,
            )
        };
        Ok(PhiloxState {
            settings: Settings {
                offset: head.offset,
                ..self.state.settings
            },
            phase: head.phase,
            positions: Positions::from_table(head.cursor, &table),
        })
    }
}

/// Writes a position into memory of its own, at the same addresses each time.
fn store(
    device: &Device,
    state: &PhiloxState,
    [head, table]: &mut [Scratch; 2],
) -> Result<Resident> {
    let positions = table.hold(device, &state.positions.to_table())?;
    Ok(Resident {
        head: head.hold(device, &[state.head()])?,
        positions,
    })
}

/// # Safety
/// `resident` is live memory of `device`.
unsafe fn advance_resident(
    device: &Device,
    resident: Resident,
    values: u64,
    group_blocks: u32,
) -> Result<()> {
    if values > 0 {
        for moves_head in [false, true] {
            // SAFETY: the caller's promise.
            unsafe {
                device.run(&Each(PhiloxAdvance {
                    resident,
                    values,
                    group_blocks,
                    moves_head,
                }))?
            };
        }
    }
    Ok(())
}

impl Stream for PhiloxStream {
    fn kind(&self) -> Kind {
        Kind::Philox
    }

    unsafe fn fill(&mut self, device: &Device, request: Request, target: Target) -> Result<()> {
        let (bits, normal) = (word_draws::Bits::default(), word_draws::Normal::default());
        // SAFETY: the caller's promise.
        unsafe {
            match request {
                Request::Alias(table) => self.run(device, bits.then(table), target),
                Request::RoundedNormal(rate) => {
                    self.run(device, normal.then(PoissonFromNormal::new(rate)), target)
                }
                _ => with_transform!(word_draws, request, target.out.dtype, |transform| {
                    self.run(device, transform, target)
                }),
            }
        }
    }

    fn change(&mut self, device: &Device, change: Change) -> Result<()> {
        if self.resident.is_none() {
            return self.state.change(change);
        }
        let mut state = self.current(device)?;
        state.change(change)?;
        if let Some((_, memory)) = &mut self.resident {
            store(device, &state, memory)?;
        }
        self.state = state;
        Ok(())
    }

    fn save(&self, device: &Device) -> Result<Saved> {
        self.current(device).map(Saved::Philox)
    }

    fn make_capturable(&mut self, device: &Device) -> Result<()> {
        if self.resident.is_none() {
            let mut memory = Default::default();
            self.resident = Some((store(device, &self.state, &mut memory)?, memory));
        }
        Ok(())
    }

    fn is_capturable(&self) -> bool {
        self.resident.is_some()
    }
}
