//! Cleaning up after an interruption.

use std::path::PathBuf;

use anyhow::Result;

const INTERRUPTED: i32 = 130;

/// Removes `path` and exits when the process is told to stop. A signal that the parent chose to have
/// ignored, as `nohup` and a script's `&` do, stays ignored.
pub fn remove_when_interrupted(path: PathBuf) -> Result<()> {
    // These are the ones that ctrlc takes over.
    #[cfg(unix)]
    let ignored =
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(|signal| (signal, is_ignored(signal)));
    ctrlc::set_handler(move || {
        let _ = std::fs::remove_file(&path);
        std::process::exit(INTERRUPTED);
    })?;
    #[cfg(unix)]
    for (signal, _) in ignored.into_iter().filter(|&(_, ignored)| ignored) {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
