use twinrand_core::plan::curand::draws::mt19937_draws::{self, Bits, Normal};
use twinrand_core::plan::curand::poisson::Alias;
use twinrand_core::plan::curand::twister::{Mt19937Fill, Mt19937Jump};
use twinrand_core::transform::Then;
use twinrand_core::transform::one_word::CoarsePoissonFromNormal;

family!("mt19937");

kernel!("mt19937_jump", Mt19937Jump);
curand_kernels!("mt19937", Mt19937Fill, mt19937_draws);
kernel!("mt19937_poisson_alias", Mt19937Fill<Then<Bits, Alias>>);
kernel!(
    "mt19937_poisson_from_normal",
    Mt19937Fill<Then<Normal, CoarsePoissonFromNormal>>
);
cuda_12_kernels!(
    "mt19937",
    Mt19937Fill,
    mt19937_draws,
    CoarsePoissonFromNormal
);
