use twinrand_core::plan::Each;
use twinrand_core::plan::curand::draws::word_draws;
use twinrand_core::plan::curand::philox::{PhiloxAdvance, PhiloxFill};
use twinrand_core::plan::curand::poisson::Alias;
use twinrand_core::transform::{PoissonFromNormal, Then};

family!("philox");

curand_kernels!("philox", PhiloxFill, word_draws);
kernel!(
    "philox_poisson_alias",
    PhiloxFill<Then<word_draws::Bits, Alias>>
);
kernel!(
    "philox_poisson_from_normal",
    PhiloxFill<Then<word_draws::Normal, PoissonFromNormal>>
);
kernel!("philox_advance", Each<PhiloxAdvance>);
