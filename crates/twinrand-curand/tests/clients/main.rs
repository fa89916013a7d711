//! C programs on the library: linked, preloaded, and installed under cuRAND's name.
//!
//! Some need NVIDIA's library, and the folder of its headers in `TWINRAND_CURAND_INCLUDE`. Without them they
//! are skipped, unless `TWINRAND_REQUIRE` names `libcurand` or `curand_header`.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod program;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod versions;

fn main() -> std::process::ExitCode {
    let trials = cfg_select! {
        all(target_os = "linux", target_env = "gnu") => linux::trials(),
        _ => Vec::new(),
    };
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
