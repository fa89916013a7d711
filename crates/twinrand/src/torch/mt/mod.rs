//! PyTorch's CPU generator: one MT19937 sequence, in which each element takes the next words.

mod dropout;
mod generator;
mod methods;
mod mkl;
mod multinomial;
mod normal;
mod operation;
mod platform;
mod refusals;
mod serial;
mod state;
mod stretches;
mod sum;
mod top;
mod uniform;

pub use generator::MtGenerator;
pub use platform::Platform;
pub use state::MtState;
