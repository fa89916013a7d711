//! Running a kernel on a CPU. twinrand's `Backend::launch` is the safe way in, and shares the blocks among cores.
//!
//! A block runs on one of the host's threads. Its own threads run one after another, in a plain loop until one has
//! to wait. From then on each is a coroutine, which runs until its next barrier, vote or shuffle.

mod arithmetic;
mod block;
mod kernel;
mod shape;
mod shared;
mod stacks;
pub(crate) mod target;
mod thread;

pub use block::Fault;
pub use kernel::{Entry, Kernel, Value};
pub use shape::Shape;
#[doc(hidden)]
pub use {kernel::Arguments, thread::run_threads};
