use twinrand_core::engine::Mrg32k3a;
use twinrand_core::plan::Each;
use twinrand_core::plan::curand::draws::mrg_draws;
use twinrand_core::plan::curand::lanes::{Chunked, LaneFill, LanePoisson, LaneSetup};
use twinrand_core::plan::curand::poisson::Alias;
use twinrand_core::transform::{PoissonFromNormal, Then};

type Narrow<T> = Chunked<Mrg32k3a, LaneFill<Mrg32k3a, T>>;

family!("mrg32k3a");

kernel!("mrg32k3a_setup", Each<LaneSetup<Mrg32k3a>>);
curand_kernels!("mrg32k3a", Narrow, mrg_draws);
kernel!(
    "mrg32k3a_poisson_alias",
    Narrow<Then<mrg_draws::Bits, Alias>>
);
kernel!("mrg32k3a_poisson_from_normal", Chunked<Mrg32k3a, LanePoisson<Mrg32k3a, mrg_draws::Normal, PoissonFromNormal>>);
