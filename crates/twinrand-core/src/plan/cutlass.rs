//! CUTLASS's operations that draw nothing. The tensors of a plan have the same extents.

use core::sync::atomic::{AtomicU32, Ordering};

use crate::math::fma;
use crate::plan::index_map::Divisor;
use crate::plan::strided::Strided;
use crate::plan::{Elementwise, Footprint, Held, Span};

/// Makes a plan [`Elementwise`] over the elements of one of its tensors.
macro_rules! over_elements {
    ($plan:ident . $tensor:ident, |$this:ident, $index:ident| $body:expr) => {
        impl Elementwise for $plan {
            const GRAIN: u64 = 1 << 15;

            #[inline(always)]
            fn items(&self) -> u64 {
                self.$tensor.map.count
            }

            #[inline(always)]
            unsafe fn item(&self, $index: u64) {
                let $this = self;
                // SAFETY: all the plan's tensors have the count that `index` is below, and no two indices of an
                // output share an element.
                unsafe { $body }
            }
        }
    };
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Constant {
    pub out: Strided,
    pub bits: u64,
}

// SAFETY: the items are `out`'s elements, whose offsets lie within its reach.
unsafe impl Footprint for Constant {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out.reach())
    }
}

over_elements!(Constant.out, |plan, index| plan
    .out
    .set_bits(index, plan.bits));

/// A linear function of the last two coordinates.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Linear {
    pub out: Strided,
    pub rows: Divisor,
    pub columns: Divisor,
    pub offset: f64,
    pub delta_row: f64,
    pub delta_column: f64,
}

// SAFETY: the items are `out`'s elements, whose offsets lie within its reach.
unsafe impl Footprint for Linear {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out.reach())
    }
}

over_elements!(Linear.out, |plan, index| {
    let (line, column) = plan.columns.divide(index);
    let (_, row) = plan.rows.divide(line);
    let row_start = fma(plan.delta_row, row as f64, plan.offset);
    let value = fma(plan.delta_column, column as f64, row_start);
    plan.out.set_value(index, value)
});

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Convert {
    pub out: Strided,
    pub source: Strided,
}

// SAFETY: the items are the elements of two tensors of one count, whose offsets lie within their reaches.
unsafe impl Footprint for Convert {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out.reach())
            && memory.reads(self.source.reach())
            && self.source.map.count == self.out.map.count
    }
}

over_elements!(Convert.out, |plan, index| {
    if plan.out.kind == plan.source.kind {
        plan.out.set_bits(index, plan.source.bits(index))
    } else {
        plan.out.set_value(index, plan.source.value(index))
    }
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl BinaryOp {
    /// An `f64` has over twice the digits of the narrower floats, so rounding its result again gives
    /// their own correctly rounded one.
    #[inline(always)]
    fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        }
    }

    /// The operands come from 32 bits, so nothing overflows.
    #[inline(always)]
    fn on_integers(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a.checked_div(b).unwrap_or(0),
        }
    }
}

/// `out = out ∘ operand`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Combine {
    pub out: Strided,
    pub operand: Strided,
    pub operation: BinaryOp,
}

// SAFETY: the items are the elements of two tensors of one count, whose offsets lie within their reaches.
unsafe impl Footprint for Combine {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out.reach())
            && memory.reads(self.operand.reach())
            && self.operand.map.count == self.out.map.count
    }
}

over_elements!(Combine.out, |plan, index| {
    let (a, b) = (plan.out.value(index), plan.operand.value(index));
    if plan.out.is_integer() {
        let result = plan.operation.on_integers(a as i64, b as i64);
        plan.out.set_bits(index, result as u64)
    } else {
        plan.out.set_value(index, plan.operation.on_floats(a, b))
    }
});

/// # Safety
/// `flag` is live, and only this function uses it meanwhile.
#[inline(always)]
unsafe fn raise_if(condition: bool, flag: Span<u32>) {
    // SAFETY: the flag is a live and aligned word, which is only used atomically.
    let flag = unsafe { AtomicU32::from_ptr(flag.start) };
    // Reading first keeps threads from fighting over the flag's cache line.
    if condition && flag.load(Ordering::Relaxed) == 0 {
        flag.store(1, Ordering::Relaxed);
    }
}

/// Sets `flag` if any bit differs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Differs {
    pub left: Strided,
    pub right: Strided,
    pub flag: Span<u32>,
}

// SAFETY: the items are the elements of two tensors of one count, and the flag is one word.
unsafe impl Footprint for Differs {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.left.reach())
            && memory.reads(self.right.reach())
            && memory.writes(self.flag)
            && self.left.map.count == self.right.map.count
            && self.flag.len == 1
    }
}

over_elements!(Differs.left, |plan, index| {
    raise_if(plan.left.bits(index) != plan.right.bits(index), plan.flag)
});

/// Sets `flag` if any element has no bit set.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HasZero {
    pub tensor: Strided,
    pub flag: Span<u32>,
}

// SAFETY: the items are the tensor's elements, and the flag is one word.
unsafe impl Footprint for HasZero {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.tensor.reach()) && memory.writes(self.flag) && self.flag.len == 1
    }
}

over_elements!(HasZero.tensor, |plan, index| {
    raise_if(plan.tensor.bits(index) == 0, plan.flag)
});
