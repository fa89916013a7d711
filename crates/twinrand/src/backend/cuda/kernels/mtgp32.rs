use twinrand_core::plan::curand::draws::one_word_draws::{self, Bits, Normal};
use twinrand_core::plan::curand::poisson::{Alias, Inversion};
use twinrand_core::plan::curand::twister::Mtgp32Fill;
use twinrand_core::transform::{PoissonFromNormal, Then};

family!("mtgp32");

curand_kernels!("mtgp32", Mtgp32Fill, one_word_draws);
kernel!("mtgp32_poisson_alias", Mtgp32Fill<Then<Bits, Alias>>);
kernel!(
    "mtgp32_poisson_inversion",
    Mtgp32Fill<Then<Bits, Inversion>>
);
kernel!(
    "mtgp32_poisson_from_normal",
    Mtgp32Fill<Then<Normal, PoissonFromNormal>>
);
cuda_12_kernels!("mtgp32", Mtgp32Fill, one_word_draws, PoissonFromNormal);
