use twinrand_core::plan::Each;
use twinrand_core::plan::order::sequence::SequenceLanes;
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::plan::torch_cpu::Narrowed;
use twinrand_core::plan::torch_cpu::distributions::{
    Bernoulli, BernoulliEach, Cauchy, Dropout, Exponential, Geometric, Uniform, UniformDouble,
};
use twinrand_core::plan::torch_cpu::mkl::MklFill;
use twinrand_core::plan::torch_cpu::normal::{
    BlockNormal, BlockNormalDouble, BlockNormalHalf, BlockNormalPortable, PairNormal,
};
use twinrand_core::plan::torch_cpu::tensors::DropChannels;
use twinrand_core::{bf16, f16};

family!("torchcpu");

macro_rules! draws {
    ($($name:literal: $draw:ty;)+) => {$(
        kernel!(concat!("torchcpu_", $name), SequenceLanes<$draw>);
    )+};
}

draws! {
    "uniform": Uniform;
    "uniform_f64": UniformDouble;
    "block_normal_fused": BlockNormal<true>;
    "block_normal_unfused": BlockNormal<false>;
    "block_normal_portable": BlockNormalPortable;
    "block_normal_f16": BlockNormalHalf<f16>;
    "block_normal_bf16": BlockNormalHalf<bf16>;
    "block_normal_f64": BlockNormalDouble;
    "pair_normal": Narrowed<PairNormal<false>>;
    "log_normal": Narrowed<PairNormal<true>>;
    "exponential": Narrowed<Exponential>;
    "cauchy": Narrowed<Cauchy>;
    "geometric": Geometric;
    "integers": Integers<u64, 1>;
    "integers_wide": Integers<u64, 2>;
    "bernoulli": Bernoulli;
    "bernoulli_each_f16": BernoulliEach<f16>;
    "bernoulli_each_bf16": BernoulliEach<bf16>;
    "bernoulli_each_f32": BernoulliEach<f32>;
    "bernoulli_each_f64": BernoulliEach<f64>;
    "dropout_f16": Dropout<f16>;
    "dropout_bf16": Dropout<bf16>;
    "dropout_f32": Dropout<f32>;
    "dropout_f64": Dropout<f64>;
}
kernel!("torchcpu_drop_channels", Each<DropChannels>);
kernel!("torchcpu_mkl", Each<MklFill>);
