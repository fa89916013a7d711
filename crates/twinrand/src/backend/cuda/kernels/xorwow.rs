use twinrand_core::engine::Xorwow;
use twinrand_core::plan::Each;
use twinrand_core::plan::curand::device_states::XorwowStates;
use twinrand_core::plan::curand::draws::word_draws;
use twinrand_core::plan::curand::lanes::{self, Chunked, LaneFill, LanePoisson, LaneSetup};
use twinrand_core::plan::curand::poisson::Alias;
use twinrand_core::transform::{PoissonFromNormal, Then};

type Narrow<T> = Chunked<Xorwow, LaneFill<Xorwow, T>>;
type Wide<T> = lanes::Wide<Xorwow, T>;

family!("xorwow");

kernel!("xorwow_setup", Each<LaneSetup<Xorwow>>);
curand_kernels!("xorwow", Narrow, word_draws);
curand_kernels!("xorwow_wide", Wide, word_draws);
kernel!(
    "xorwow_poisson_alias",
    Narrow<Then<word_draws::Bits, Alias>>
);
kernel!(
    "xorwow_wide_poisson_alias",
    Wide<Then<word_draws::Bits, Alias>>
);
kernel!("xorwow_poisson_from_normal", Chunked<Xorwow, LanePoisson<Xorwow, word_draws::Normal, PoissonFromNormal>>);
kernel!("xorwow_states", Each<XorwowStates>);
