//! The rules of cuRAND's Philox host generator.

use std::mem::offset_of;

use twinrand_core::plan::curand::draws::word_draws;
use twinrand_core::plan::curand::philox::{
    GROUP, Head, LANES, PhiloxAdvance, PhiloxFill, Resident,
};
use twinrand_core::plan::curand::runs::{LanePlace, Run, Runs};
use twinrand_core::plan::{Each, Span};
use twinrand_core::transform::host::OnHost;
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::Kind;
use super::algorithm::{Algorithm, Change};
use super::dialect::Dialect;
use super::positions::Positions;
use super::recipe::Recipe;
use super::settings::Settings;
use super::state::Saved;
use crate::memory::{Call, Runnable, Scratch, Target, Workspace};
use crate::{Element, Error, Result};

/// A fill of more than a few runs has them copied to the device and searched. Such a copy costs about
/// as much as this many runs, and settling the positions, which ends the need for it, as the second.
const COPY_COST: u64 = 16;
const SETTLING_COST: u64 = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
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
        self.settings.check(Kind::Philox)?;
        self.positions.check(LANES)?;
        let has_spare = |run: Run| run.place.spare != LanePlace::NO_SPARE;
        if self.positions.places(0..LANES.into()).any(has_spare) {
            return Err(Error::DamagedState("a Philox lane keeps no spare"));
        }
        Ok(())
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

    /// Says whether the lanes were moved.
    fn change(&mut self, change: Change) -> Result<bool> {
        let moves = self.settings.apply(Kind::Philox, change)?;
        if moves {
            // Two oddities of cuRAND: the offset counts groups as it grows but is read back as
            // values, and a new seed at offset 0 leaves the phase alone.
            let offset = self.settings.offset;
            if offset != 0 || matches!(change, Change::Restart(_) | Change::Offset(_)) {
                self.phase = (offset % 4) as u32;
            }
            self.positions = Positions::after(LANES, offset / 4);
        }
        Ok(moves)
    }
}

/// The lanes once a graph reads them in cuRAND's way: their positions and the seed are on the device, and a
/// replay moves the positions on, but each fill starts at the lane and the phase that the host gave it.
#[derive(Debug, Default)]
struct InGraphs {
    memory: [Scratch; 2],
    /// None after a setter, until the lanes are needed again.
    resident: Option<Resident>,
}

impl InGraphs {
    fn resident(&mut self, call: &mut Call, state: &PhiloxState) -> Result<Resident> {
        match self.resident {
            Some(resident) => Ok(resident),
            None => Ok(*self.resident.insert(store(call, state, &mut self.memory)?)),
        }
    }
}

#[derive(Debug)]
pub(super) struct PhiloxStream {
    /// The position, unless it is `resident`.
    state: PhiloxState,
    resident: Option<(Resident, [Scratch; 2])>,
    in_graphs: Option<InGraphs>,
    runs: Scratch,
    /// What copied runs have cost since the positions were last settled.
    spent_on_runs: u64,
    /// The settled positions, if `table_is_fresh`.
    table: Scratch,
    table_is_fresh: bool,
    /// Whether it has the two faults of cuRAND before 10.3.4, which [`run`](Self::run) describes.
    is_faulty: bool,
    /// Whether a setter has just put it at the start of a group other than the first.
    is_set_to_a_group: bool,
}

impl From<PhiloxState> for PhiloxStream {
    fn from(state: PhiloxState) -> Self {
        Self {
            state,
            resident: None,
            in_graphs: None,
            runs: Scratch::default(),
            spent_on_runs: 0,
            table: Scratch::default(),
            table_is_fresh: false,
            is_faulty: false,
            is_set_to_a_group: false,
        }
    }
}

impl PhiloxStream {
    pub fn run<T>(&mut self, call: &mut Call, transform: T, mut target: Target) -> Result<()>
    where
        T: Transform<Value: Element>,
        PhiloxFill<T>: Runnable,
    {
        let (mut out, group_blocks) = (target.out.span(), PhiloxFill::<T>::GROUP_BLOCKS);
        // The first fault: such a fill leaves a last part of a group unwritten.
        if self.is_faulty && self.is_set_to_a_group {
            out.len -= out.len % u64::from(GROUP);
            target.total = out.len;
        }
        let head = self.state.head();
        let plan_from = |resident: Resident| PhiloxFill {
            head,
            resident_head: resident.head,
            runs: Runs::NONE,
            table: resident.positions,
            out,
            transform,
        };
        if let Some((resident, _)) = self.resident {
            advance_resident(call, resident, target.start, group_blocks)?;
            call.run(&plan_from(resident))?;
            return advance_resident(call, resident, target.total - target.start, group_blocks);
        }
        if self.state.positions.is_crowded() || self.spent_on_runs > SETTLING_COST {
            self.state.positions.settle();
            (self.spent_on_runs, self.table_is_fresh) = (0, false);
        }
        if let Some(in_graphs) = &mut self.in_graphs {
            assert_eq!(out.len, target.total, "cuRAND's calls have no windows");
            let resident = in_graphs.resident(call, &self.state)?;
            let advance = |values, moves_head| {
                Each(PhiloxAdvance {
                    resident,
                    values,
                    group_blocks,
                    moves_head,
                })
            };
            // A graph cannot hold an upload, so the head is zeroed after its seed and then moved into place.
            call.clear(Span {
                start: resident
                    .head
                    .start
                    .cast::<u8>()
                    .wrapping_add(offset_of!(Head, offset)),
                len: (size_of::<Head>() - offset_of!(Head, offset)) as u64,
            })?;
            call.run(&advance((head.cursor * GROUP + head.phase).into(), true))?;
            call.run(&plan_from(resident))?;
            call.run(&advance(out.len, false))?;
        } else if out.len > 0 {
            let table = self.table(call)?;
            let ahead = (target.start > 0).then(|| {
                let mut state = self.state.clone();
                state.advance(target.start, group_blocks);
                state
            });
            let state = ahead.as_ref().unwrap_or(&self.state);
            let groups = (out.len + u64::from(state.phase)).div_ceil(GROUP.into());
            let moves = state.positions.moves(groups);
            let runs = state.positions.for_plan(moves, call, &mut self.runs)?;
            if runs.many.len > 0 {
                self.spent_on_runs += COPY_COST + runs.many.len;
            }
            let plan = PhiloxFill {
                head: state.head(),
                resident_head: Span::EMPTY,
                runs,
                table,
                out,
                transform,
            };
            call.run(&plan)?;
        }
        self.state.advance(target.total, group_blocks);
        // The second: a fill that stays inside a group forgets the values of it that came before.
        if self.is_faulty && u64::from(head.phase) + out.len < GROUP.into() {
            self.state.phase = out.len as u32;
        }
        self.is_set_to_a_group = false;
        Ok(())
    }

    /// The settled positions on the device. They are copied there once for each settling.
    fn table(&mut self, call: &mut Call) -> Result<Span<u64>> {
        match self.state.positions.settled() {
            [] => Ok(Span::EMPTY),
            _ if self.table_is_fresh => self.table.reserve(call, LANES.into()),
            settled => {
                let table = self.table.hold(call, settled)?;
                self.table_is_fresh = true;
                Ok(table)
            }
        }
    }

    /// The position, wherever it is kept.
    fn current(&self, workspace: &Workspace) -> Result<PhiloxState> {
        let Some((resident, _)) = &self.resident else {
            return Ok(self.state.clone());
        };
        let (head, table) = (
            workspace.download(resident.head)?[0],
            workspace.download(resident.positions)?,
        );
        Ok(PhiloxState {
            settings: Settings {
                offset: head.offset,
                ..self.state.settings
            },
            phase: head.phase,
            positions: Positions::from_table(head.cursor, table),
        })
    }
}

/// Writes a position into memory of its own, at the same addresses each time.
fn store(
    call: &mut Call,
    state: &PhiloxState,
    [head, table]: &mut [Scratch; 2],
) -> Result<Resident> {
    let positions = table.hold(call, &state.positions.to_table())?;
    Ok(Resident {
        head: head.hold(call, &[state.head()])?,
        positions,
    })
}

fn advance_resident(
    call: &mut Call,
    resident: Resident,
    values: u64,
    group_blocks: u32,
) -> Result<()> {
    if values > 0 {
        for moves_head in [false, true] {
            call.run(&Each(PhiloxAdvance {
                resident,
                values,
                group_blocks,
                moves_head,
            }))?;
        }
    }
    Ok(())
}

impl Algorithm for PhiloxStream {
    fn kind(&self) -> Kind {
        Kind::Philox
    }

    fn fill(&mut self, call: &mut Call, recipe: Recipe, target: Target) -> Result<()> {
        let (bits, normal) = (word_draws::Bits::default(), word_draws::Normal::default());
        match recipe {
            Recipe::Alias(table) => self.run(call, bits.then(table), target),
            Recipe::RoundedNormal(rate) => {
                self.run(call, normal.then(PoissonFromNormal::new(rate)), target)
            }
            Recipe::RoundedOnHost(rate) => {
                let count = OnHost(PoissonFromNormal::new(rate));
                self.run(call, word_draws::HostNormal::default().then(count), target)
            }
            _ => with_transform!(word_draws, recipe, target.out.dtype, |transform| {
                self.run(call, transform, target)
            }),
        }
    }

    fn change(&mut self, call: &mut Call, change: Change) -> Result<()> {
        if self.resident.is_none() {
            if self.state.change(change)? {
                let offset = self.state.settings.offset;
                self.is_set_to_a_group = offset != 0
                    && offset.is_multiple_of(GROUP.into())
                    && !matches!(change, Change::Initialize);
                if let Some(in_graphs) = &mut self.in_graphs {
                    in_graphs.resident = None;
                }
            }
            return Ok(());
        }
        let mut state = self.current(call.workspace())?;
        state.change(change)?;
        if let Some((_, memory)) = &mut self.resident {
            store(call, &state, memory)?;
        }
        self.state = state;
        Ok(())
    }

    fn follow(&mut self, dialect: Dialect) {
        self.is_faulty = dialect.has_faulty_philox();
    }

    fn set_up(&mut self, call: &mut Call) -> Result<()> {
        match &mut self.in_graphs {
            Some(in_graphs) => in_graphs.resident(call, &self.state).map(drop),
            None => Ok(()),
        }
    }

    fn prepare_for_graph(&mut self, call: &mut Call) -> Result<()> {
        self.in_graphs.get_or_insert_default();
        self.set_up(call)
    }

    fn save(&self, workspace: &Workspace) -> Result<Saved> {
        self.current(workspace).map(Saved::Philox)
    }

    fn make_capturable(&mut self, call: &mut Call) -> Result<()> {
        if self.resident.is_none() {
            let mut memory = Default::default();
            self.resident = Some((store(call, &self.state, &mut memory)?, memory));
        }
        Ok(())
    }

    fn is_capturable(&self) -> bool {
        self.resident.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::curand::algorithm::fill_ends;
    use crate::{AnyView, Cpu};

    fn uniform<T: Element>(stream: &mut PhiloxStream, workspace: &mut Workspace, len: usize) {
        let mut out = vec![T::default(); len];
        let mut call = workspace.call();
        let target = call.target(AnyView::new(&mut out)).unwrap();
        stream.fill(&mut call, Recipe::Uniform, target).unwrap();
    }

    /// The words are those of cuRAND on an H100: a fill, three replays of a second, and a third.
    #[test]
    fn replays_move_the_lanes_on_as_curands_do() {
        let stream = &mut PhiloxStream::from(PhiloxState::new(1234));
        let workspace = &mut Workspace::new(Cpu::new().into());
        let mut ends = vec![fill_ends(stream, workspace, 1002)];
        stream.prepare_for_graph(&mut workspace.call()).unwrap();
        let captured = stream.state.clone();
        for _ in 0..3 {
            // A graph holds what the host knew at the capture.
            stream.state = captured.clone();
            ends.push(fill_ends(stream, workspace, 1002));
        }
        ends.push(fill_ends(stream, workspace, 1002));
        let recorded = [
            [0x2090b348, 0x629b4dba],
            [0x1eeced59, 0xcacc8c74],
            [0x343a5048, 0x97682fed],
            [0xfc0d5fb8, 0x7e0e8d15],
            [0x437cc7b4, 0x73f821aa],
        ];
        assert_eq!(ends, recorded);

        stream
            .change(&mut workspace.call(), Change::Offset(0))
            .unwrap();
        assert_eq!(fill_ends(stream, workspace, 1002), recorded[0]);
    }

    #[test]
    fn long_fills_after_mixed_calls_soon_copy_nothing_to_the_device() {
        for pairs in [3, 200, 50_000] {
            let mut stream = PhiloxStream::from(PhiloxState::new(1));
            let workspace = &mut Workspace::new(Cpu::new().into());
            let runs = |stream: &PhiloxStream| stream.state.positions.moves(LANES.into()).count();
            for _ in 0..pairs {
                uniform::<f32>(&mut stream, workspace, 4);
                uniform::<f64>(&mut stream, workspace, 4);
                assert!(runs(&stream) < 520);
            }
            (0..50).for_each(|_| uniform::<f32>(&mut stream, workspace, 300_000));
            assert!(runs(&stream) <= Runs::FEW && stream.table_is_fresh);
        }
    }
}
