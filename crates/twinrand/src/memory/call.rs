//! One call of a generator: where users' memory is checked, and where plans run.
//!
//! A family first lends the call each of its arguments, and gets a span back. The call checks the memory's
//! owner, its extent and its overlap with the others, and borrows it from then on. The family builds plans
//! from those spans and from its [`Scratch`](super::Scratch)s. A span is only an address, so before a plan runs,
//! the call makes sure that its [`Footprint`] lies inside what is held. That is why a family needs no
//! `unsafe`: a mistake in one is a panic, not a stray write.

use std::ops::Range;

use bytemuck::{AnyBitPattern, Zeroable};
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::footprint::addresses;
use twinrand_core::plan::{Footprint, Held, Span};

use super::sealed::Residence;
use super::workspace::contains;
use super::{AnyInput, AnyView, Workspace};
use crate::backend::Plan;
use crate::backend::cpu::{DefaultFloatMode, RunOnCpu};
use crate::backend::cuda::Handback;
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

/// An argument of a call, and what the operator does with it.
pub(crate) enum Use<'a> {
    /// An output that must be whole.
    Write(AnyView<'a>),
    /// An input that is apart from every output.
    Read(AnyInput<'a>),
    /// Element `i` is read only to make element `i` of the output, so the two may be the very same memory.
    ReadInPlace(AnyInput<'a>),
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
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

    /// Checks an argument whose elements are neighbours, and holds it until the call ends.
    pub fn lend(&mut self, name: &'static str, argument: Use<'a>) -> Result<AnySpan> {
        let elements = match &argument {
            Use::Write(out) => out.require_whole().map(|()| out.elements)?,
            Use::Read(input) | Use::ReadInPlace(input) => *input,
        };
        elements.require_packed(name)?;
        self.hold(name, argument)
    }

    /// [`lend`](Self::lend) for the bytes of `len` elements of a type that may have no [`DType`](crate::DType).
    pub fn lend_as<T>(&mut self, name: &'static str, bytes: Use<'a>, len: u64) -> Result<Span<T>> {
        let start = self.lend_aligned(name, bytes, len, align_of::<T>())?.cast();
        Ok(Span { start, len })
    }

    /// The address in [`lend_as`](Self::lend_as)'s span, for a type with this alignment.
    pub(super) fn lend_aligned(
        &mut self,
        name: &'static str,
        bytes: Use<'a>,
        len: u64,
        alignment: usize,
    ) -> Result<*mut u8> {
        let start = self.lend(name, bytes)?.bytes().start;
        if len == 0 {
            return Ok(std::ptr::without_provenance_mut(alignment));
        }
        require_aligned(start, alignment).map(|()| start)
    }

    /// Lends the output of an operator that serves windows of neighbouring elements.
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
            out: self.lend("the output", Use::Write(AnyView::whole(out.elements)))?,
            start: out.start,
            total: out.total,
        })
    }

    /// Every check of users' memory. The span reaches from a tensor's first element to its last.
    pub(super) fn hold(&mut self, name: &'static str, argument: Use<'a>) -> Result<AnySpan> {
        let (
            AnyInput {
                span, residence, ..
            },
            access,
        ) = match argument {
            Use::Write(out) => (out.elements, Access::Write),
            Use::Read(input) => (input, Access::Read),
            Use::ReadInPlace(input) => (input, Access::ReadInPlace),
        };
        let (bytes, alignment) = (span.bytes(), span.dtype.size());
        let [buffer, generator] =
            [residence, Residence::of(self.device())].map(|residence| match residence {
                Residence::Host | Residence::Scattered => "the CPU",
                Residence::Gpu | Residence::Owned(_) => "the GPU",
            });
        if buffer != generator {
            return Err(Error::WrongDevice {
                buffer: buffer.into(),
                generator: generator.into(),
            });
        }
        require(
            residence != Residence::Scattered,
            name,
            "contiguous and row-major (`fill_array` takes any output, and `as_standard_layout` copies an input)",
            format_args!("an array with other strides"),
        )?;
        if bytes.len == 0 {
            // An empty tensor from C may be null, which not even an empty slice can be.
            return Ok(AnySpan::new(Span::<u64>::EMPTY.start.cast(), 0, span.dtype));
        }
        require_aligned(bytes.start, alignment)?;
        at_most(
            "the size in bytes",
            bytes.len,
            (usize::MAX - bytes.start.addr()) as u64,
        )?;
        let addresses = addresses(bytes).expect("its end was just checked");
        let handback = match (self.device(), residence) {
            (Device::Cuda(gpu), Residence::Owned(owner)) => Some(gpu.take_over(owner)?),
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
        Ok(span)
    }
}

/// A misaligned store would end a GPU's context, and every other user's work in it.
fn require_aligned(start: *mut u8, alignment: usize) -> Result<()> {
    let is_aligned = start.addr().is_multiple_of(alignment);
    require(is_aligned, "the address", "aligned for its type", start)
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
        self.assert_held(&|held| plan.fits(held));
        // SAFETY: the plan stays inside memory that is on this device, and borrowed or our own.
        unsafe { self.device().run(plan) }
    }

    /// Runs a plan that holds a user's own code, and so has no kernel.
    pub fn run_on_cpu(&mut self, plan: &(impl RunOnCpu + Footprint)) -> Result<()> {
        self.assert_held(&|held| plan.fits(held));
        let &Device::Cpu(cpu) = self.device() else {
            let expected = "the CPU, since an embedded kernel cannot call your code";
            return require(
                false,
                "the device",
                expected,
                format_args!("{}", self.device()),
            );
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
    pub fn clear<T: Zeroable>(&mut self, span: Span<T>) -> Result<()> {
        self.assert_held(&|held| held.writes(span));
        // SAFETY: the memory is held, and zeros are a value of `T`.
        unsafe { self.device().clear(span) }
    }

    /// Copies `values` to the start of `to`.
    pub fn upload<T: Copy>(&mut self, to: Span<T>, values: &[T]) -> Result<()> {
        self.assert_held(&|held| held.writes(to));
        // SAFETY: the memory is held, and `write` checks the length.
        unsafe { self.device().write(to, values) }
    }

    /// Copies `from` over `to`, which is apart from it and as long.
    pub fn copy<T: Copy>(&mut self, to: Span<T>, from: Span<T>) -> Result<()> {
        self.assert_held(&|held| held.writes(to) && held.reads(from));
        // SAFETY: the memory is held, and `copy` checks the length.
        unsafe { self.device().copy(to, from) }
    }

    /// Waits for earlier plans, then copies `from` to the host.
    pub fn download<T: AnyBitPattern>(&self, from: Span<T>) -> Result<Vec<T>> {
        self.assert_held(&|held| held.reads(from));
        // SAFETY: the memory is held, and any bits are values.
        unsafe { self.device().read(from) }
    }

    fn assert_held(&self, fits: &dyn Fn(&Held) -> bool) {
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

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use twinrand_core::plan::Each;
    use twinrand_core::plan::cutlass::Constant;
    use twinrand_core::plan::index_map::IndexMap;
    use twinrand_core::plan::strided::{Kind, Strided};

    use super::*;
    use crate::Cpu;

    /// Lends the middle four of eight bytes, and runs a plan that sets `len` bytes from `first` on.
    fn set_bytes(lend: fn(&mut [u8]) -> Use, first: usize, len: u64) -> (bool, [u8; 8]) {
        let (mut memory, mut workspace) = ([0; 8], Workspace::new(Cpu::new().into()));
        let mut call = workspace.call();
        let lent = call.lend("the bytes", lend(&mut memory[2..6])).unwrap();
        let out = Strided {
            start: lent.bytes().start.wrapping_sub(2).wrapping_add(first),
            kind: Kind::I8,
            map: IndexMap::new([(len, 1)].into_iter()),
        };
        let run = || call.run(&Each(Constant { out, bits: 7 })).unwrap();
        let has_run = catch_unwind(AssertUnwindSafe(run)).is_ok();
        drop(call);
        (has_run, memory)
    }

    #[test]
    fn a_plan_runs_only_if_its_footprint_is_inside_what_was_lent() {
        let write: fn(&mut [u8]) -> Use = |bytes| Use::Write(AnyView::new(bytes));
        let read: fn(&mut [u8]) -> Use = |bytes| Use::Read(AnyInput::new(&*bytes));
        let refused = (false, [0; 8]);
        assert_eq!(set_bytes(write, 2, 4), (true, [0, 0, 7, 7, 7, 7, 0, 0]));
        assert_eq!(set_bytes(write, 2, 5), refused, "past the end");
        assert_eq!(set_bytes(write, 1, 4), refused, "before the start");
        assert_eq!(set_bytes(read, 2, 4), refused, "into an input");
    }
}
