//! Keeping host generators whole across `fork`.
//!
//! A child has only the thread that forked. A lock that another held would never be released there, and what
//! it guarded would be half changed. So `fork` waits for the calls on the host that are under way.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

static CALLS: RwLock<()> = RwLock::new(());
static FORKS: AtomicU32 = AtomicU32::new(0);

/// No thread forks while this lives. A thread must not have two.
pub fn hold_off() -> RwLockReadGuard<'static, ()> {
    watch();
    CALLS.read().unwrap_or_else(PoisonError::into_inner)
}

/// A number that is greater in a child of this process.
pub fn generation() -> u32 {
    watch();
    FORKS.load(Relaxed)
}

#[cfg(not(unix))]
fn watch() {}

#[cfg(unix)]
fn watch() {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::RwLockWriteGuard;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::{Acquire, Release};

    type Pause = RwLockWriteGuard<'static, ()>;
    thread_local! {
        /// With no destructor, it can still be used while its thread exits.
        static PAUSE: ManuallyDrop<Cell<Option<Pause>>> = const { ManuallyDrop::new(Cell::new(None)) };
    }
    extern "C" fn before() {
        let pause = || CALLS.write().unwrap_or_else(PoisonError::into_inner);
        PAUSE.with(|held| held.set(Some(held.take().unwrap_or_else(pause))));
    }
    extern "C" fn in_parent() {
        PAUSE.with(|held| held.set(None));
    }
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        in_parent();
    }

    // A `Once` could itself be caught by a fork. Threads that race here each register, which is harmless.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Acquire) {
        // SAFETY: the handlers are in this library, which is never unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        IS_WATCHING.store(true, Release);
    }
}
