use twinrand_core::layout::Each;
use twinrand_core::layout::key::KeyAdvance;

family!("torch");

kernel!("torch_advance", Each<KeyAdvance>);
