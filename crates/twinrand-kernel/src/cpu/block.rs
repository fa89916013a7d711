//! Scheduling a block's threads.

use std::any::Any;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{iter, mem, ptr};

use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::shape::{place_of, volume};
use super::stacks::{Stack, Stacks};
use super::thread::{
    self, BLOCK_DIM, BLOCK_IDX, Event, GRID_DIM, HAS_WAITED, THREAD_IDX, Wait, YIELDER,
};
use super::{Shape, shared};
use crate::{UVec3, warp};

const LANES: usize = warp::SIZE as usize;

/// A thread's panic, or a rule that it broke.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The block's place in the grid.
    pub block: UVec3,
    /// The thread's place in the block.
    pub thread: UVec3,
    /// What went wrong.
    pub reason: String,
}

impl Fault {
    fn of(thread: UVec3, reason: String) -> Self {
        Self {
            block: BLOCK_IDX.get(),
            thread,
            reason,
        }
    }

    fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let message = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        Self::of(THREAD_IDX.get(), message.unwrap_or("it panicked").into())
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "block {}, thread {}: {}",
            self.block, self.thread, self.reason
        )
    }
}

impl std::error::Error for Fault {}

/// One host thread's part in a launch.
pub(super) struct Launch<F> {
    shape: Shape,
    /// Calls [`run_threads`](super::run_threads).
    start: F,
    first_stack: Stacks,
    /// Taken when a thread first waits.
    other_stacks: Stacks,
    places: Vec<UVec3>,
}

impl<F: Fn() + Copy + 'static> Launch<F> {
    pub fn new(shape: Shape, start: F) -> Self {
        assert!(YIELDER.get().is_null(), "a kernel cannot launch another");
        BLOCK_DIM.set(shape.block);
        GRID_DIM.set(shape.grid);
        Self {
            shape,
            start,
            first_stack: Stacks::default(),
            other_stacks: Stacks::default(),
            places: Vec::new(),
        }
    }

    pub fn run(&mut self, block: u64) -> Result<(), Fault> {
        BLOCK_IDX.set(place_of(block, self.shape.grid));
        THREAD_IDX.set(UVec3::ZERO);
        HAS_WAITED.set(false);
        shared::begin_block(self.shape.shared_bytes);
        let outcome = catch_unwind(AssertUnwindSafe(|| self.schedule()));
        YIELDER.set(ptr::null());
        outcome.unwrap_or_else(|panic| Err(Fault::of_panic(&*panic)))
    }

    fn schedule(&mut self) -> Result<(), Fault> {
        let mut first = spawn(&mut self.first_stack.at_least(1)[0], self.start);
        let CoroutineResult::Yield(wait) = first.resume(0) else {
            return Ok(());
        };
        HAS_WAITED.set(true);
        let (count, waiting) = (volume(self.shape.block), thread::rank() as usize);
        if self.places.is_empty() {
            self.places
                .extend((0..count).map(|rank| place_of(rank, self.shape.block)));
        }
        let stacks = self.other_stacks.at_least(count as usize - 1);
        let later = stacks[waiting..]
            .iter_mut()
            .map(|stack| spawn(stack, self.start));
        let mut block = Block {
            states: Vec::from_iter(
                iter::repeat_n(State::Returned, waiting).chain([State::Waiting(wait)]),
            ),
            coroutines: iter::once(first).chain(later).collect(),
            first: waiting,
            places: &self.places,
        };
        block.states.resize(count as usize, State::Ready(0));
        let outcome = block.run();
        // Dropping a thread that waits would unwind it.
        if cfg!(panic = "abort") && outcome.is_err() {
            mem::forget(block);
        }
        outcome
    }
}

type Thread<'a> = Coroutine<u64, Wait, (), &'a mut Stack>;

fn spawn(stack: &mut Stack, start: impl Fn() + 'static) -> Thread<'_> {
    let body = move |yielder: &Yielder<u64, Wait>, _| {
        YIELDER.set(yielder);
        start();
    };
    // SAFETY: the result borrows the stack, and `body` borrows nothing.
    unsafe { Coroutine::with_stack_unchecked(stack, body) }
}

#[derive(Clone, Copy)]
enum State {
    /// With the answer to its last wait.
    Ready(u64),
    Waiting(Wait),
    Returned,
}

/// A block in which a thread has waited. Threads go by their rank.
struct Block<'a> {
    states: Vec<State>,
    /// Those of the threads from `first` on. The earlier ones had returned by then.
    coroutines: Vec<Thread<'a>>,
    first: usize,
    places: &'a [UVec3],
}

/// The lanes whose bits are set.
fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    let rests = iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl Block<'_> {
    fn run(&mut self) -> Result<(), Fault> {
        loop {
            // A warp goes all the way to the barrier while its stacks are in the cache.
            for warp in (0..self.states.len()).step_by(LANES) {
                while self.resume(warp) {
                    self.exchange(warp)?;
                }
            }
            if !self.pass_barrier()? {
                return Ok(());
            }
        }
    }

    /// Runs each ready thread of the warp that starts at `warp`. Returns whether any now waits for other lanes.
    fn resume(&mut self, warp: usize) -> bool {
        let mut waits_for_lanes = false;
        for (rank, state) in self.states.iter_mut().enumerate().skip(warp).take(LANES) {
            if let State::Ready(answer) = *state {
                THREAD_IDX.set(self.places[rank]);
                let wait = self.coroutines[rank - self.first].resume(answer).as_yield();
                *state = wait.map_or(State::Returned, State::Waiting);
            }
            waits_for_lanes |=
                matches!(state, State::Waiting(wait) if wait.event != Event::Barrier);
        }
        waits_for_lanes
    }

    /// Answers each vote, shuffle and `sync_warp` whose lanes are all there. No lane can run, so there has to be one.
    fn exchange(&mut self, warp: usize) -> Result<(), Fault> {
        let (mut has_answered, mut stuck) = (false, None);
        for rank in warp..self.states.len().min(warp + LANES) {
            match self.states[rank] {
                State::Waiting(wait) if wait.event != Event::Barrier => {
                    match self.missing_lane(warp, wait) {
                        Some(other) => stuck = stuck.or(Some((rank, wait, other))),
                        None => {
                            self.answer(warp, wait)?;
                            has_answered = true;
                        }
                    }
                }
                _ => {}
            }
        }
        match stuck {
            Some((rank, wait, other)) if !has_answered => {
                Err(self.fault(rank, wait, "waits for", other))
            }
            _ => Ok(()),
        }
    }

    /// A thread of the mask that has neither returned nor come to the same wait.
    fn missing_lane(&self, warp: usize, wait: Wait) -> Option<usize> {
        lanes(wait.mask)
            .map(|lane| warp + lane)
            .find(|&rank| match self.states.get(rank) {
                Some(State::Waiting(other)) => (other.event, other.mask) != (wait.event, wait.mask),
                Some(State::Ready(_)) => true,
                Some(State::Returned) | None => false,
            })
    }

    fn answer(&mut self, warp: usize, Wait { event, mask, .. }: Wait) -> Result<(), Fault> {
        let (mut values, mut present, mut votes) = ([0; LANES], 0u32, 0u32);
        for lane in lanes(mask) {
            if let Some(State::Waiting(wait)) = self.states.get(warp + lane) {
                values[lane] = wait.value;
                present |= 1 << lane;
                votes |= u32::from(wait.value != 0) << lane;
            }
        }
        if event == Event::SyncWarp {
            shared::synchronize_lanes(lanes(present).map(|lane| warp + lane));
        }
        for rank in lanes(present).map(|lane| warp + lane) {
            self.states[rank] = State::Ready(match (event, self.states[rank]) {
                (Event::Shuffle(_), State::Waiting(wait)) if present >> wait.source & 1 == 0 => {
                    return Err(self.fault(
                        rank,
                        wait,
                        "shuffles from",
                        warp + usize::from(wait.source),
                    ));
                }
                (Event::Shuffle(_), State::Waiting(wait)) => values[usize::from(wait.source)],
                _ => votes.into(),
            });
        }
        Ok(())
    }

    /// Every thread has returned or is at a barrier. Returns whether there is one.
    fn pass_barrier(&mut self) -> Result<bool, Fault> {
        let waiting = |(rank, state): (usize, &State)| match *state {
            State::Waiting(wait) => Some((rank, wait)),
            _ => None,
        };
        let Some((first, wait)) = self.states.iter().enumerate().find_map(waiting) else {
            return Ok(false);
        };
        let mut count = 0;
        for (rank, state) in self.states.iter().enumerate() {
            match state {
                State::Waiting(other)
                    if ptr::eq(other.place, wait.place) || other.place == wait.place =>
                {
                    count += other.value
                }
                _ => return Err(self.fault(first, wait, "waits for", rank)),
            }
        }
        self.states.fill(State::Ready(count));
        shared::synchronize_block();
        Ok(true)
    }

    #[cold]
    fn fault(&self, rank: usize, wait: Wait, verb: &str, other: usize) -> Fault {
        let site = |wait: Wait| match wait.event {
            Event::Barrier => format!("the barrier at {}", wait.place),
            Event::SyncWarp => format!("the `sync_warp` at {} (mask {:#x})", wait.place, wait.mask),
            Event::Vote => format!("the vote at {} (mask {:#x})", wait.place, wait.mask),
            Event::Shuffle(_) => format!("the shuffle at {} (mask {:#x})", wait.place, wait.mask),
        };
        let other = match (self.states.get(other), self.places.get(other)) {
            (Some(State::Returned), Some(place)) => format!("thread {place}, which has returned"),
            (Some(&State::Waiting(wait)), Some(place)) => {
                format!("thread {place}, which is in {}", site(wait))
            }
            (_, Some(place)) => format!("thread {place}, which is elsewhere"),
            _ => format!("lane {}, which the block does not have", other % LANES),
        };
        Fault::of(
            self.places[rank],
            format!("in {} it {verb} {other}", site(wait)),
        )
    }
}
