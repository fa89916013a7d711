//! PyTorch's random numbers, on any machine. [`Generator`] is its CUDA generator, for any card and
//! [`Release`], and [`MtGenerator`] its CPU generator. [`init`] has the weights that layers start with,
//! and [`fused`] the draws inside attention, RNNs and compiled kernels.
//!
//! ```
//! use twinrand::{Card, Cpu, torch};
//!
//! let mut rng = torch::Generator::new(Cpu::new(), 10, Card::A100); // torch.manual_seed(10)
//! let mut latent = [0.0f32; 3];
//! rng.randn(&mut latent)?; // torch.randn(3, device="cuda")
//! assert_eq!(format!("{latent:.4?}"), "[-0.1029, 1.6810, -0.2708]");
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! An output stands for a dense tensor in memory order. `docs/torch.md` and `docs/torch-cpu.md` list the
//! operators and their oddities.

mod bounds;
mod cpu;
mod cuda;
pub mod fused;
pub mod init;
mod moments;
mod release;
mod request;
mod tensors;
mod truncated;
mod width;

pub use cpu::{MtGenerator, MtState, Platform};
pub use cuda::{Generator, State};
pub use release::Release;
pub use request::Request;
pub use width::VectorWidth;
