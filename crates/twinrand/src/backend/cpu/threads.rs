//! Sharing work out among threads.
//!
//! The caller takes pieces from a shared counter until none is left, and only *offers* rayon's pool to
//! do the same. So it never waits for a thread to become free, and never runs another task of the pool
//! while it waits, which could take a lock that the caller holds.

use std::any::Any;
use std::error::Error;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use twinrand_core::plan::Span;

use super::Cpu;
use super::float_mode::DefaultFloatMode;

/// The last pieces are usually done sooner than a sleeping thread could be woken.
const SPINS_BEFORE_SLEEP: u32 = 2000;
const UNPOISONED: &str = "nothing panics under this lock";

/// Whether rayon's global pool fits under `ulimit -v`. One that does not would leave no memory for the
/// fill, and a thread that cannot allocate while it starts aborts the process.
#[cfg(target_os = "linux")]
fn pool_fits() -> bool {
    /// A stack, and the arena that glibc maps for the thread's allocations.
    const THREAD_BYTES: libc::rlim_t = (2 + 64) << 20;
    const PROGRAM_BYTES: libc::rlim_t = 128 << 20;

    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: the call writes only to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    if limit.rlim_cur == libc::RLIM_INFINITY {
        return true;
    }
    let room = limit.rlim_cur.saturating_sub(PROGRAM_BYTES) / THREAD_BYTES;
    // A pool that starts no thread still says how many rayon would start.
    let unstarted = rayon::ThreadPoolBuilder::new().spawn_handler(|_| Ok(()));
    unstarted
        .build()
        .is_ok_and(|pool| pool.current_num_threads() as libc::rlim_t <= room)
}

#[cfg(not(target_os = "linux"))]
fn pool_fits() -> bool {
    true
}

/// The threads of the pool that would take an offer: 1 where there is none.
fn pool_threads() -> usize {
    /// The process that first asked. A child of it has the pool's queues, but not its threads.
    static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
    static HAS_GLOBAL_POOL: OnceLock<bool> = OnceLock::new();

    if cfg!(target_family = "wasm") {
        return 1;
    }
    let process = std::process::id();
    // Rayon would panic if it could not start its threads. An error with no source means they are there.
    let start_global = || match rayon::ThreadPoolBuilder::new().build_global() {
        Ok(()) => true,
        Err(error) => error.source().is_none(),
    };
    let has_pool = *FIRST_PROCESS.get_or_init(|| process) == process
        && (rayon::current_thread_index().is_some()
            || *HAS_GLOBAL_POOL.get_or_init(|| pool_fits() && start_global()));
    if has_pool {
        rayon::current_num_threads()
    } else {
        1
    }
}

impl Cpu {
    /// The most threads that a fill from this thread would use.
    pub(crate) fn threads(self) -> usize {
        match self.most_threads.get() {
            1 => 1,
            most => most.min(pool_threads()),
        }
    }

    /// Calls `work` on ranges of at most `grain` that cover `0..count`, in parallel if there are several.
    pub(crate) fn in_parallel(self, count: u64, grain: u64, work: &(dyn Fn(Range<u64>) + Sync)) {
        let pieces = count.div_ceil(grain);
        let do_piece = |piece: u64| work(piece * grain..count.min((piece + 1) * grain));
        let threads = match pieces {
            0 | 1 => 1,
            _ => pieces.min(self.threads() as u64),
        };
        if threads == 1 {
            return (0..pieces).for_each(do_piece);
        }
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes. `Job::work` says when the pointer is followed.
            work: unsafe { std::mem::transmute::<&(dyn Fn(u64) + Sync), *const Work>(&do_piece) },
            pieces,
            threads,
            taken: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            offers_left: AtomicUsize::new(threads as usize - 1),
            panic: Mutex::new(None),
            all_finished: Condvar::new(),
        });
        job.take_part();
        job.wait();
    }

    /// [`in_parallel`](Self::in_parallel) over a slice. `work` gets each part, and the index of its first.
    pub(super) fn in_parallel_parts<T: Send + Sync>(
        self,
        items: &mut [T],
        grain: u64,
        work: &(dyn Fn(u64, &mut [T]) + Sync),
    ) {
        let whole = Span {
            start: items.as_mut_ptr(),
            len: items.len() as u64,
        };
        self.in_parallel(whole.len, grain, &|range| {
            let part = whole.part(range.start, range.end - range.start);
            // SAFETY: the ranges do not overlap, and `items` stays borrowed until all are done.
            work(range.start, unsafe { part.as_mut_slice() });
        });
    }
}

type Work = dyn Fn(u64) + Sync;

struct Job {
    /// Followed only for a piece that is taken and not finished, which the caller waits for.
    work: *const Work,
    pieces: u64,
    threads: u64,
    taken: AtomicU64,
    finished: AtomicU64,
    offers_left: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    /// Goes with the lock of `panic`.
    all_finished: Condvar,
}

// SAFETY: the pointer is a shared borrow of a `Sync` closure, and the other fields are `Send` and `Sync`.
unsafe impl Send for Job {}
// SAFETY: the same.
unsafe impl Sync for Job {}

impl Job {
    /// The next pieces. Shares shrink towards the end, so that each thread writes long stretches of
    /// memory and all still finish together.
    fn take(&self) -> Option<Range<u64>> {
        let share = |first: u64| first..first + (self.pieces - first).div_ceil(4 * self.threads);
        let next = |first| (first < self.pieces).then(|| share(first).end);
        self.taken
            .try_update(Relaxed, Relaxed, next)
            .ok()
            .map(share)
    }

    /// Each thread that joins invites two more, so that the caller does not have to wake them all.
    fn invite(self: &Arc<Self>) {
        let spend_offer = || {
            self.offers_left
                .try_update(Relaxed, Relaxed, |left| left.checked_sub(1))
        };
        for _ in 0..2 {
            if self.taken.load(Relaxed) < self.pieces && spend_offer().is_ok() {
                let job = self.clone();
                rayon::spawn(move || {
                    let _mode = DefaultFloatMode::enter();
                    job.take_part();
                });
            }
        }
    }

    fn take_part(self: &Arc<Self>) {
        self.invite();
        while let Some(share) = self.take() {
            let len = share.end - share.start;
            // SAFETY: these pieces are not finished, so the caller is still in `in_parallel`.
            let work = unsafe { &*self.work };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| share.for_each(work))) {
                *self.panic.lock().expect(UNPOISONED) = Some(panic);
            }
            if self.finished.fetch_add(len, Release) + len == self.pieces {
                // Once the lock is had, the caller is either asleep or yet to look at the count.
                drop(self.panic.lock());
                self.all_finished.notify_one();
            }
        }
    }

    /// Waits for the pieces that other threads have taken, and passes on a panic in any.
    fn wait(&self) {
        let is_running = || self.finished.load(Acquire) < self.pieces;
        (0..SPINS_BEFORE_SLEEP)
            .take_while(|_| is_running())
            .for_each(|_| std::hint::spin_loop());
        let lock = self.panic.lock().expect(UNPOISONED);
        let panic = self
            .all_finished
            .wait_while(lock, |_| is_running())
            .expect(UNPOISONED)
            .take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}
