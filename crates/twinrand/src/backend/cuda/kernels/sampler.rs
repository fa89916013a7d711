use twinrand_core::plan::Each;
use twinrand_core::plan::order::sample::{
    Beta, InGroups, MegEnginePoisson, Poisson, Sample, ScaledGamma, StandardGamma,
};
use twinrand_core::plan::walk::Walked;

family!("sampler");

kernel!("sampler_beta", Each<Sample<Beta>>);
kernel!("sampler_megengine_poisson", Each<Sample<MegEnginePoisson>>);
kernel!("sampler_poisson", Each<Sample<Poisson>>);
kernel!("sampler_scaled_gamma", Each<Sample<ScaledGamma>>);
kernel!("sampler_standard_gamma", Each<Sample<StandardGamma<f32>>>);
kernel!(
    "sampler_standard_gamma_f64",
    Each<Sample<StandardGamma<f64>>>
);
kernel!("sampler_walked_poisson", Each<Walked<Sample<Poisson>>>);
kernel!(
    "sampler_walked_standard_gamma",
    Each<Walked<Sample<StandardGamma<f32>>>>
);
kernel!(
    "sampler_walked_standard_gamma_f64",
    Each<Walked<Sample<StandardGamma<f64>>>>
);
kernel!(
    "sampler_cuda11_standard_gamma",
    Each<Sample<StandardGamma<f32, true>>>
);
kernel!(
    "sampler_cuda11_walked_standard_gamma",
    Each<Walked<Sample<StandardGamma<f32, true>>>>
);

kernel!("sampler_grouped_beta", InGroups<Beta>);
kernel!(
    "sampler_grouped_megengine_poisson",
    InGroups<MegEnginePoisson>
);
kernel!("sampler_grouped_poisson", InGroups<Poisson>);
kernel!("sampler_grouped_scaled_gamma", InGroups<ScaledGamma>);
kernel!(
    "sampler_grouped_standard_gamma",
    InGroups<StandardGamma<f32>>
);
kernel!(
    "sampler_grouped_standard_gamma_f64",
    InGroups<StandardGamma<f64>>
);
kernel!(
    "sampler_cuda11_grouped_standard_gamma",
    InGroups<StandardGamma<f32, true>>
);
