//! The reproducibility suite. Test names start with the back end: `cargo test --test suite -- gpu::`.

mod cards;
mod cuda_streams;
#[cfg(feature = "cuda")]
mod cust_interop;
mod cutlass;
mod cutlass4;
mod device_api;
mod dgl;
mod differential;
mod exhaustion;
mod fog;
mod fused;
mod grid_model;
mod host_api;
mod hostile;
mod kernel_faults;
mod kernel_kit;
mod kernel_variants;
mod lane_model;
mod lanes;
mod megengine;
#[cfg(feature = "cuda")]
mod own_kernels;
mod paddle;
mod paddle_3;
mod paddle_published;
mod pitfalls;
mod poisson;
mod recordings;
mod released_states;
mod rocrand;
mod run_time;
mod sampler_groups;
mod shards;
mod small_stack;
mod sobol;
mod states;
mod threads;
mod toolkits;
mod torch;
mod torch_cpu;
mod torch_init;
mod torch_releases;
mod torch_sampling;
mod twisters;

use twinrand_tests::harness::Suite;

fn main() -> std::process::ExitCode {
    let mut suite = Suite::for_this_machine();
    cards::register(&mut suite);
    cuda_streams::register(&mut suite);
    cutlass::register(&mut suite);
    cutlass4::register(&mut suite);
    device_api::register(&mut suite);
    dgl::register(&mut suite);
    differential::register(&mut suite);
    exhaustion::register(&mut suite);
    fog::register(&mut suite);
    fused::register(&mut suite);
    host_api::register(&mut suite);
    hostile::register(&mut suite);
    kernel_faults::register(&mut suite);
    kernel_kit::register(&mut suite);
    kernel_variants::register(&mut suite);
    lanes::register(&mut suite);
    megengine::register(&mut suite);
    #[cfg(feature = "cuda")]
    own_kernels::register(&mut suite);
    paddle::register(&mut suite);
    paddle_3::register(&mut suite);
    paddle_published::register(&mut suite);
    pitfalls::register(&mut suite);
    poisson::register(&mut suite);
    recordings::register(&mut suite);
    released_states::register(&mut suite);
    rocrand::register(&mut suite);
    small_stack::register(&mut suite);
    run_time::register(&mut suite);
    sampler_groups::register(&mut suite);
    shards::register(&mut suite);
    sobol::register(&mut suite);
    states::register(&mut suite);
    #[cfg(feature = "cuda")]
    cust_interop::register(&mut suite);
    threads::register(&mut suite);
    toolkits::register(&mut suite);
    torch::register(&mut suite);
    torch_cpu::register(&mut suite);
    torch_init::register(&mut suite);
    torch_releases::register(&mut suite);
    torch_sampling::register(&mut suite);
    twisters::register(&mut suite);
    suite.run()
}
