//! The coroutines' stacks, which are slow to make and so are kept for the process.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use corosensei::stack::DefaultStack;

/// Only the pages that a thread touches take memory.
const STACK_BYTES: usize = 1 << 20;

/// Each is two mappings, of which Linux allows a process 65,530. Past this, a core waits for another's stacks.
const MOST_STACKS: usize = 24 << 10;

struct Pool {
    idle: Vec<Stack>,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    lent: 0,
});
static RETURNED: Condvar = Condvar::new();

/// The counts are right at every step, so poison means nothing.
fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stacks on loan from the pool.
#[derive(Default)]
pub(super) struct Stacks(Vec<Stack>);

impl Stacks {
    /// Borrows them all at once, so that no two cores each hold a part of what they need.
    pub fn at_least(&mut self, count: usize) -> &mut [Stack] {
        if self.0.len() < count {
            let is_short = |pool: &mut Pool| pool.lent + count > MOST_STACKS;
            let mut pool = RETURNED
                .wait_while(pool(), is_short)
                .unwrap_or_else(PoisonError::into_inner);
            while self.0.len() < count {
                let stack = pool.idle.pop().unwrap_or_else(|| new_stack(pool.lent));
                self.0.push(stack);
                pool.lent += 1;
            }
        }
        &mut self.0[..count]
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            let mut pool = pool();
            pool.lent -= self.0.len();
            pool.idle.append(&mut self.0);
            RETURNED.notify_all();
        }
    }
}

fn map() -> DefaultStack {
    DefaultStack::new(STACK_BYTES)
        .unwrap_or_else(|error| panic!("there is no room for a thread's stack: {error}"))
}

cfg_select! {
    unix => {
        use corosensei::stack::{Stack as Bounds, StackPointer};

        /// Its top is a few cache lines below the end of its page. If all were at the end, a block's stacks would
        /// compete for the same few sets of the cache.
        pub(super) struct Stack(DefaultStack, usize);

        fn new_stack(number: usize) -> Stack {
            Stack(map(), number * 5 % 64 * 64)
        }

        // SAFETY: it is the other stack with its guard page, less an aligned part of its first page.
        unsafe impl Bounds for Stack {
            #[inline]
            fn base(&self) -> StackPointer {
                StackPointer::new(self.0.base().get() - self.1).unwrap_or(self.0.base())
            }

            #[inline]
            fn limit(&self) -> StackPointer {
                self.0.limit()
            }
        }
    }
    _ => {
        pub(super) type Stack = DefaultStack;

        fn new_stack(_number: usize) -> Stack {
            map()
        }
    }
}
