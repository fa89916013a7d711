use twinrand_core::plan::curand::draws::one_word_draws::{self, Bits, Normal};
use twinrand_core::plan::curand::poisson::{Alias, Inversion};
use twinrand_core::plan::curand::sobol::InStrides;
use twinrand_core::transform::{PoissonFromNormal, Then};

type Sobol<T> = InStrides<u32, T>;

family!("sobol32");

curand_kernels!("sobol32", Sobol, one_word_draws);
kernel!("sobol32_poisson_alias", Sobol<Then<Bits, Alias>>);
kernel!("sobol32_poisson_inversion", Sobol<Then<Bits, Inversion>>);
kernel!(
    "sobol32_poisson_from_normal",
    Sobol<Then<Normal, PoissonFromNormal>>
);
cuda_12_kernels!("sobol32", Sobol, one_word_draws, PoissonFromNormal);
