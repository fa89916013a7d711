use twinrand_core::layout::Each;
use twinrand_core::layout::curand::word_draws;
use twinrand_core::layout::philox::{PhiloxAdvance, PhiloxFill};

family!("philox");

curand_kernels!("philox", PhiloxFill, word_draws);
kernel!("philox_advance", Each<PhiloxAdvance>);
