//! The plans of cuRAND's host generators. They call the system's math library, so they have no kernels.

use twinrand_core::engine::{Mrg32k3a, Xorwow};
use twinrand_core::plan::curand::lanes::{LaneFill, LanePoisson};
use twinrand_core::plan::curand::philox::PhiloxFill;
use twinrand_core::plan::curand::sobol::SobolFill;
use twinrand_core::plan::curand::twister::{Mt19937Fill, Mtgp32Fill};
use twinrand_core::transform::host::OnHost;
use twinrand_core::transform::{Then, Transform};

use super::{Cuda, RunOnGpu};
use crate::Result;

macro_rules! host_only {
    ($($plan:ty),*) => {$(
        impl<N, M> RunOnGpu for $plan
        where
            Then<N, OnHost<M>>: Transform,
        {
            unsafe fn run_on_gpu(&self, _: &Cuda) -> Result<()> {
                unreachable!("a host generator stays on the CPU")
            }
        }
    )*};
}

host_only!(
    PhiloxFill<Then<N, OnHost<M>>>,
    LaneFill<Xorwow, Then<N, OnHost<M>>>,
    LaneFill<Mrg32k3a, Then<N, OnHost<M>>>,
    LanePoisson<Xorwow, N, OnHost<M>>,
    LanePoisson<Mrg32k3a, N, OnHost<M>>,
    Mtgp32Fill<Then<N, OnHost<M>>>,
    Mt19937Fill<Then<N, OnHost<M>>>,
    SobolFill<u32, Then<N, OnHost<M>>>,
    SobolFill<u64, Then<N, OnHost<M>>>
);
