use twinrand_core::plan::curand::draws::wide_draws::{self, Bits, Normal};
use twinrand_core::plan::curand::poisson::Inversion;
use twinrand_core::plan::curand::sobol::InStrides;
use twinrand_core::transform::{PoissonFromNormal, Then};

type Sobol<T> = InStrides<u64, T>;

family!("sobol64");

curand_kernels!("sobol64", Sobol, wide_draws);
kernel!("sobol64_poisson_inversion", Sobol<Then<Bits, Inversion>>);
kernel!(
    "sobol64_poisson_from_normal",
    Sobol<Then<Normal, PoissonFromNormal>>
);
cuda_12_kernels!("sobol64", Sobol, wide_draws, PoissonFromNormal);
