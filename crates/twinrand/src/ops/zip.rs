//! What the operators that give each element of a tensor one word share.

use twinrand_core::plan::order::grid::{GridZip, Zip};
use twinrand_core::plan::walk::{Walk, Walked};

use crate::error::require_type;
use crate::memory::{Call, Runnable};
use crate::{AnyView, DType, Result};

/// Runs an elementwise plan over neighbours, or over a walk.
pub(crate) fn run_zip<Z: Zip>(call: &mut Call, walk: Option<&Walk>, plan: GridZip<Z>) -> Result<()>
where
    GridZip<Z>: Runnable,
    Walked<GridZip<Z>>: Runnable,
{
    match walk {
        Some(&walk) => call.run(&Walked { plan, walk }),
        None => call.run(&plan),
    }
}

pub(crate) fn require_mask_type(mask: &AnyView) -> Result<()> {
    require_type(
        "the mask",
        mask.dtype(),
        "bool or u8",
        &[DType::Bool, DType::U8],
    )
}
