//! The reproducibility suite. Test names start with the back end: `cargo test --test suite -- gpu::`.

mod cutlass;
mod dgl;
mod differential;
mod fog;
mod grid_model;
mod megengine;
mod paddle;
mod poisson;
mod recordings;
mod sobol;
mod torch;
mod torch_sampling;
mod twisters;

use twinrand_tests::harness::Suite;

fn main() -> std::process::ExitCode {
    let mut suite = Suite::for_this_machine();
    differential::register(&mut suite);
    fog::register(&mut suite);
    paddle::register(&mut suite);
    poisson::register(&mut suite);
    megengine::register(&mut suite);
    cutlass::register(&mut suite);
    dgl::register(&mut suite);
    recordings::register(&mut suite);
    torch_sampling::register(&mut suite);
    sobol::register(&mut suite);
    torch::register(&mut suite);
    twisters::register(&mut suite);
    suite.run()
}
