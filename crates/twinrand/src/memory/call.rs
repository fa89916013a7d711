//! One call of a generator: where users' memory is checked, and where plans run.
//!
//! A family first lends the call each of its arguments, and gets a span back. The call checks the memory's
//! owner, its extent and its overlap with the others, and borrows it from then on. The family builds plans
//! from those spans and from its [`Scratch`](super::Scratch)s. A span is only an address, so before a plan runs,
//! the call makes sure that its [`Footprint`] lies inside what is held. That is why a family needs no
//! `unsafe`: a mistake in one is a panic, not a stray write.

use std::ops::Range;

use bytemuck::AnyBitPattern;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::footprint::addresses;
use twinrand_core::plan::{Footprint, Held, Span};

use super::sealed::{Located, Place};
use super::workspace::contains;
use super::{AnyInput, AnyView, Workspace};
use crate::backend::Plan;
use crate::cpu::{DefaultFloatMode, RunOnCpu};
use crate::cuda::Handback;
use crate::error::{at_most, require};
use crate::{Device, Error, Result};

/// A shuffle has the most arguments: two outputs, an input and scratch memory.
const MOST_LOANS: usize = 4;

/// A plan that a [`Call`] can run.
pub(crate) trait Runnable: Plan + Footprint {}

impl<P: Plan + Footprint> Runnable for P {}

/// The output of a fill: `out` receives the elements from `start` on of `total`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub out: AnySpan,
    pub start: u64,
    pub total: u64,
}

impl From<AnySpan> for Target {
    fn from(out: AnySpan) -> Self {
        Self {
            out,
            start: 0,
            total: out.len,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    /// Element `i` is read only to make element `i` of the output, so the two may be the very same memory.
    ReadInPlace,
    Write,
}

struct Loan {
    name: &'static str,
    addresses: Range<usize>,
    access: Access,
    _handback: Option<Handback>,
}

impl Loan {
    fn clashes_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.addresses, &other.addresses);
        let meet = ours.start < theirs.end && theirs.start < ours.end;
        match (self.access, other.access) {
            (Access::Write, Access::ReadInPlace) | (Access::ReadInPlace, Access::Write) => {
                meet && ours != theirs
            }
            (Access::Write, _) | (_, Access::Write) => meet,
            _ => false,
        }
    }
}

pub(crate) struct Call<'a> {
    pub(super) workspace: &'a mut Workspace,
    loans: [Option<Loan>; MOST_LOANS],
    _mode: DefaultFloatMode,
}

/// Lending memory. Each `name` is for errors.
impl<'a> Call<'a> {
    pub(super) fn new(workspace: &'a mut Workspace) -> Self {
        Self {
            workspace,
            loans: Default::default(),
            _mode: DefaultFloatMode::enter(),
        }
    }

    /// The output of an operator that serves windows of neighbouring elements.
    pub fn target(&mut self, out: AnyView<'a>) -> Result<Target> {
        if let Some(shard) = out.shard.filter(|shard| !shard.is_contiguous()) {
            let value = format_args!("a box of {} with gaps between them", shard.len());
            require(
                false,
                "this operator's window",
                "of neighbouring elements",
                value,
            )?;
        }
        Ok(Target {
            out: self.lend_any("the output", out.elements, Access::Write)?,
            start: out.start,
            total: out.total,
        })
    }

    /// An output that must be whole.
    pub fn output(&mut self, name: &'static str, out: AnyView<'a>) -> Result<AnySpan> {
        out.require_whole()?;
        self.lend_any(name, out.elements, Access::Write)
    }

    /// An input that is apart from every output.
    pub fn input(&mut self, name: &'static str, input: AnyInput<'a>) -> Result<AnySpan> {
        self.lend_any(name, input, Access::Read)
    }

    /// An input of an operator that works in place: it may also be the output, element for element.
    pub fn input_in_place(&mut self, name: &'static str, input: AnyInput<'a>) -> Result<AnySpan> {
        self.lend_any(name, input, Access::ReadInPlace)
    }

    /// An input of a type that has no [`DType`](crate::DType).
    pub fn readable<B, T>(
        &mut self,
        name: &'static str,
        memory: &'a (impl Located<B, T> + ?Sized),
    ) -> Result<Span<T>> {
        self.lend(name, memory.place(), memory.span(), Access::Read)
    }

    /// An output of such a type.
    pub fn writable<B, T>(
        &mut self,
        name: &'static str,
        memory: &'a mut (impl Located<B, T> + ?Sized),
    ) -> Result<Span<T>> {
        let is_plain = matches!(memory.arrangement(), (None, None));
        require(
            is_plain,
            name,
            "contiguous",
            format_args!("a shard or strided"),
        )?;
        self.lend(name, memory.place_mut(), memory.span_mut(), Access::Write)
    }

    fn lend<T>(
        &mut self,
        name: &'static str,
        place: Place,
        span: Span<T>,
        access: Access,
    ) -> Result<Span<T>> {
        let bytes = Span {
            start: span.start.cast(),
            len: span.len.saturating_mul(size_of::<T>() as u64),
        };
        self.accept(name, place, bytes, align_of::<T>(), access)?;
        Ok(if span.len == 0 { Span::EMPTY } else { span })
    }

    fn lend_any(
        &mut self,
        name: &'static str,
        any: AnyInput<'a>,
        access: Access,
    ) -> Result<AnySpan> {
        any.require_packed(name)?;
        self.lend_reach(name, any, access)
    }

    /// The memory from a tensor's first element to its last.
    pub(super) fn lend_reach(
        &mut self,
        name: &'static str,
        any: AnyInput<'a>,
        access: Access,
    ) -> Result<AnySpan> {
        let AnyInput { span, place, .. } = any;
        self.accept(name, place, span.bytes(), span.dtype.size(), access)?;
        // An empty tensor from C may be null, which not even an empty slice can be.
        let nowhere = Span::<u64>::EMPTY.start.cast();
        Ok(if span.len == 0 {
            AnySpan::new(nowhere, 0, span.dtype)
        } else {
            span
        })
    }

    /// Every check of users' memory.
    fn accept(
        &mut self,
        name: &'static str,
        place: Place,
        bytes: Span<u8>,
        alignment: usize,
        access: Access,
    ) -> Result<()> {
        let [buffer, generator] = [place, self.device().place()].map(|place| match place {
            Place::Host | Place::Scattered => "CPU",
            Place::Gpu | Place::Owned(_) => "GPU",
        });
        if buffer != generator {
            return Err(Error::WrongDevice { buffer, generator });
        }
        require(
            place != Place::Scattered,
            name,
            "contiguous and row-major (`fill_array` takes any output, and `as_standard_layout` copies an input)",
            format_args!("an array with other strides"),
        )?;
        if bytes.len == 0 {
            return Ok(());
        }
        // A misaligned store would end a GPU's context, and every other user's work in it.
        let is_aligned = bytes.start.addr().is_multiple_of(alignment);
        require(
            is_aligned,
            "the address",
            "aligned for its type",
            bytes.start,
        )?;
        at_most(
            "the size in bytes",
            bytes.len,
            (usize::MAX - bytes.start.addr()) as u64,
        )?;
        let addresses = addresses(bytes).expect("its end was just checked");
        let handback = match (self.device(), place) {
            (Device::Cuda(gpu), Place::Owned(owner)) => Some(gpu.take_over(owner)?),
            _ => None,
        };
        match self.device() {
            Device::Cpu(_) => require(addresses.start != 0, "the address", "other than null", 0)?,
            Device::Cuda(gpu) => gpu.require_own(addresses.clone())?,
        }
        let loan = Loan {
            name,
            addresses,
            access,
            _handback: handback,
        };
        if let Some(earlier) = self
            .loans
            .iter()
            .flatten()
            .find(|it| it.clashes_with(&loan))
        {
            return Err(Error::Overlap {
                first: earlier.name,
                second: name,
            });
        }
        let free = self.loans.iter_mut().find(|loan| loan.is_none());
        *free.expect("a call has few arguments") = Some(loan);
        Ok(())
    }
}

/// Working on that memory. On a GPU all of it is only enqueued, but for what returns values.
///
/// # Panics
/// Each method, if it would reach outside the memory that is held.
impl Call<'_> {
    pub fn workspace(&self) -> &Workspace {
        self.workspace
    }

    pub fn device(&self) -> &Device {
        self.workspace.device()
    }

    pub fn run(&mut self, plan: &impl Runnable) -> Result<()> {
        self.insist(&|held| plan.fits(held));
        // SAFETY: the plan stays inside memory that is on this device, and borrowed or our own.
        unsafe { self.device().run(plan) }
    }

    /// Runs a plan that holds a user's own code, and so has no kernel.
    pub fn run_on_cpu(&mut self, plan: &(impl RunOnCpu + Footprint)) -> Result<()> {
        self.insist(&|held| plan.fits(held));
        let &Device::Cpu(cpu) = self.device() else {
            unreachable!("only a generator on `Cpu` takes a user's code");
        };
        // SAFETY: as in `run`.
        unsafe { plan.run_on_cpu(cpu) }
    }

    /// Runs a plan that looks for faults in a tensor, and waits for its verdict: `words` words that are zero
    /// at first. Every operator checks its tensors in this way.
    pub fn inspect<P: Runnable>(
        &mut self,
        words: u64,
        plan: impl FnOnce(Span<u32>) -> P,
    ) -> Result<Vec<u32>> {
        self.device().refuse_capture()?;
        let mut scratch = std::mem::take(&mut self.workspace.verdict);
        let verdict = scratch.reserve(self, words);
        self.workspace.verdict = scratch;
        let verdict = verdict?;
        self.clear(verdict)?;
        self.run(&plan(verdict))?;
        self.download(verdict)
    }

    /// Sets every byte to zero.
    pub fn clear<T>(&mut self, span: Span<T>) -> Result<()> {
        self.insist(&|held| held.writes(span));
        // SAFETY: the memory is held, and zero is a value of every element type.
        unsafe { self.device().clear(span) }
    }

    /// Copies `values` to the start of `to`.
    pub fn upload<T: Copy>(&mut self, to: Span<T>, values: &[T]) -> Result<()> {
        self.insist(&|held| held.writes(to));
        // SAFETY: the memory is held, and `write` checks the length.
        unsafe { self.device().write(to, values) }
    }

    /// Copies `from` over `to`, which is apart from it and as long.
    pub fn copy<T: Copy>(&mut self, to: Span<T>, from: Span<T>) -> Result<()> {
        self.insist(&|held| held.writes(to) && held.reads(from));
        // SAFETY: the memory is held, and `copy` checks the length.
        unsafe { self.device().copy(to, from) }
    }

    /// Waits for earlier plans, then copies `from` to the host.
    pub fn download<T: AnyBitPattern>(&self, from: Span<T>) -> Result<Vec<T>> {
        self.insist(&|held| held.reads(from));
        // SAFETY: the memory is held, and any bits are values.
        unsafe { self.device().read(from) }
    }

    fn insist(&self, fits: &dyn Fn(&Held) -> bool) {
        let holds = &|wanted: Range<usize>, to_write: bool| {
            let mut loans = self.loans.iter().flatten();
            let allows = |loan: &Loan| !to_write || loan.access == Access::Write;
            loans.any(|loan| allows(loan) && contains(&loan.addresses, &wanted))
                || self.workspace.holds(&wanted)
        };
        assert!(
            fits(&Held { holds }),
            "a plan stays inside its call's memory"
        );
    }
}
