//! Where a card's stream stands under `as_card`. It is kept in a `torch.Generator`.
//!
//! This is native code so that no signal handler runs between reading a position and storing the next, and
//! no other thread between the last look at the generator and the store.

use pyo3::exceptions::PyRuntimeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// A seed and an offset.
pub type Position = (u64, u64);

const WORDS_PER_BLOCK: u64 = 4;

/// Whether it is a GPU's generator, which has an offset of its own.
fn has_offset(generator: &Bound<PyAny>) -> PyResult<bool> {
    let py = generator.py();
    let device = generator.getattr(intern!(py, "device"))?;
    device.getattr(intern!(py, "type"))?.ne(intern!(py, "cpu"))
}

/// A copy of a CPU generator's state.
///
/// It ends with a spare `f32` normal, and whether there is one. No operator uses that, `set_state` keeps it and
/// seeding clears it, so it can hold the number of Philox blocks that are spent.
struct CpuState<'py> {
    tensor: Bound<'py, PyAny>,
    spare: *mut [u8; 8],
}

impl<'py> CpuState<'py> {
    fn of(generator: &Bound<'py, PyAny>) -> PyResult<Self> {
        static BASE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

        let py = generator.py();
        // Not a subclass's method, since the bytes of whatever that returned would be written.
        let base = BASE.import(py, "torch._C", "Generator")?;
        let tensor = base.call_method1(intern!(py, "get_state"), (generator,))?;
        let start: usize = tensor.call_method0(intern!(py, "data_ptr"))?.extract()?;
        let len: usize = tensor.call_method0(intern!(py, "numel"))?.extract()?;
        let spare = std::ptr::with_exposed_provenance_mut(start + len - 8);
        Ok(Self { tensor, spare })
    }

    fn offset(&self) -> u64 {
        // SAFETY: these are the last 8 of the state's 5056 bytes, which `tensor` keeps.
        let [blocks @ .., is_set, _, _, _] = unsafe { self.spare.read() };
        u64::from(is_set != 0) * u64::from(u32::from_ne_bytes(blocks)) * WORDS_PER_BLOCK
    }

    fn set_offset(&mut self, offset: u64) -> PyResult<()> {
        let blocks = u32::try_from(offset / WORDS_PER_BLOCK).map_err(|_| {
            PyRuntimeError::new_err(
                "a CPU generator holds a card's offset only below 2^34: seed it again, or use \
                 twinrand.torch.emulate, whose CUDA generators have no such limit",
            )
        })?;
        let [a, b, c, d] = blocks.to_ne_bytes();
        // SAFETY: as in `offset`, and nobody else has this tensor.
        unsafe { self.spare.write([a, b, c, d, 1, 0, 0, 0]) };
        Ok(())
    }
}

fn read<'py>(generator: &Bound<'py, PyAny>) -> PyResult<(Position, Option<CpuState<'py>>)> {
    let py = generator.py();
    let number = |method| generator.call_method0(method)?.extract::<u64>();
    let (offset, state) = if has_offset(generator)? {
        (number(intern!(py, "get_offset"))?, None)
    } else {
        let state = CpuState::of(generator)?;
        (state.offset(), Some(state))
    };
    Ok(((number(intern!(py, "initial_seed"))?, offset), state))
}

/// The seed and the offset of the card's stream in a `torch.Generator`.
#[pyfunction]
pub fn position_of(generator: &Bound<PyAny>) -> PyResult<Position> {
    Ok(read(generator)?.0)
}

/// Moves the generator on from `start`. If another thread has seeded or restored it since, that counts as
/// having come after the draw, and stands.
pub fn advance(generator: &Bound<PyAny>, start: Position, offset: u64) -> PyResult<()> {
    let py = generator.py();
    match read(generator)? {
        (now, _) if now != start || offset == start.1 => {}
        (_, None) => drop(generator.call_method1(intern!(py, "set_offset"), (offset,))?),
        (_, Some(mut state)) => {
            state.set_offset(offset)?;
            generator.call_method1(intern!(py, "set_state"), (&state.tensor,))?;
        }
    }
    Ok(())
}
