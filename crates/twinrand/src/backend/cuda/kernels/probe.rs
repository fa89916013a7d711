use twinrand_core::engine::{Mrg32k3a, Philox, Xorwow};
use twinrand_core::plan::Each;
use twinrand_core::plan::curand::probe::ProbeCalls;

family!("probe");

kernel!("probe_philox", Each<ProbeCalls<Philox>>);
kernel!("probe_xorwow", Each<ProbeCalls<Xorwow>>);
kernel!("probe_mrg32k3a", Each<ProbeCalls<Mrg32k3a>>);
