//! PyTorch's CPU generator: one MT19937 sequence, in which each element takes the next words.

mod dropout;
mod generator;
mod mkl;
mod multinomial;
mod normal;
mod platform;
mod refusals;
mod serial;
mod serve;
mod state;
mod stretches;
mod sum;
mod top;
mod uniform;

pub use generator::MtGenerator;
pub use platform::Platform;
pub use state::MtState;
