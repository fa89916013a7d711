//! The reproducibility suite. Test names start with the back end: `cargo test --test suite -- gpu::`.

mod recordings;

use twinrand_tests::harness::Suite;

fn main() -> std::process::ExitCode {
    let mut suite = Suite::for_this_machine();
    recordings::register(&mut suite);
    suite.run()
}
