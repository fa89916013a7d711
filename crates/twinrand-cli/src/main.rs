//! The `twinrand` binary.

fn main() {
    twinrand_cli::command::run_and_exit(std::env::args_os())
}
