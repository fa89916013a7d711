//! Fills from other people's threads: inside a pool, after a fork, and in another floating-point mode.

use std::cell::RefCell;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use rayon::prelude::*;
use twinrand::curand::{Generator, Request};
use twinrand::{Card, Cpu, Device, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [
            a_locked_generator_fills_inside_a_parallel_loop,
            a_thread_local_generator_fills_inside_a_parallel_loop,
            a_fill_does_not_wait_for_a_busy_pool,
            any_number_of_threads_gives_the_same_bytes,
            one_thread_is_the_callers_own,
            a_panic_in_a_users_transform_reaches_the_caller,
        ]
    );
    #[cfg(unix)]
    {
        use fork::*;
        register!(suite.once, Nothing, [a_child_fills_on_the_cpu]);
        register!(suite.alone_on_gpu, Nothing, [a_child_is_refused_the_gpu]);
    }
    #[cfg(target_arch = "x86_64")]
    {
        use float_mode::flushing_to_zero_changes_no_byte;
        twinrand_tests::on_every_backend!(suite, Nothing, [flushing_to_zero_changes_no_byte]);
    }
}

const LONG: usize = 1 << 18;

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

/// Runs `work`, so that a deadlock fails the test and does not hang the suite.
fn without_hanging<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()).ok());
    receiver
        .recv_timeout(Duration::from_secs(300))
        .expect("it ends")
}

fn words(rng: &mut Generator, len: usize) -> Vec<u32> {
    rng.sample_vec(Request::Bits, len).unwrap()
}

fn a_locked_generator_fills_inside_a_parallel_loop() {
    const FILLS: usize = 256;
    let mut found = without_hanging(|| {
        let rng = Mutex::new(Generator::philox(Cpu::new(), 1));
        let last_word = |_| words(&mut rng.lock().unwrap(), LONG)[LONG - 1];
        pool(16).install(|| {
            (0..FILLS)
                .into_par_iter()
                .map(last_word)
                .collect::<Vec<_>>()
        })
    });
    let mut serial = Generator::philox(Cpu::new().with_threads(1), 1);
    let mut expected: Vec<_> = (0..FILLS)
        .map(|_| words(&mut serial, LONG)[LONG - 1])
        .collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

fn a_thread_local_generator_fills_inside_a_parallel_loop() {
    thread_local! {
        static RNG: RefCell<torch::Generator> = RefCell::new(torch::Generator::new(Cpu::new(), 0, Card::A100));
    }
    // A permutation sorts in parallel too.
    let permutation = |seed| {
        RNG.with_borrow_mut(|rng| {
            rng.manual_seed(seed).unwrap();
            rng.sample_vec::<i32>(torch::Request::Randperm, 70_000)
                .unwrap()
        })
    };
    let found: Vec<_> = pool(16).install(|| (0..64).into_par_iter().map(permutation).collect());
    assert!(found.into_iter().eq((0..64).map(permutation)));
}

fn a_fill_does_not_wait_for_a_busy_pool() {
    let found = without_hanging(|| {
        let (release, released) = mpsc::channel::<()>();
        let (blocked, is_blocked) = mpsc::channel();
        let pool = pool(2);
        pool.spawn(move || {
            blocked.send(()).unwrap();
            released.recv().unwrap_err();
        });
        is_blocked.recv().unwrap();
        let found = pool.install(|| words(&mut Generator::xorwow(Cpu::new(), 1), LONG));
        drop(release);
        found
    });
    assert_eq!(
        found,
        words(&mut Generator::xorwow(Cpu::new().with_threads(1), 1), LONG)
    );
}

fn any_number_of_threads_gives_the_same_bytes() {
    let run = |threads| {
        let cpu = Cpu::new().with_threads(threads);
        let permutation = torch::Generator::new(cpu, 1, Card::A100)
            .sample_vec::<i32>(torch::Request::Randperm, 200_000);
        let streams = [Generator::philox, Generator::xorwow, Generator::mtgp32];
        (
            permutation.unwrap(),
            streams.map(|new| words(&mut new(cpu, 1), 4 * LONG + 3)),
        )
    };
    let (alone, pool) = (run(1), pool(7));
    for threads in [0, 2, 3, 100] {
        assert!(pool.install(|| run(threads)) == alone, "{threads} threads");
    }
}

/// Calls a function for each value.
#[derive(Clone, Copy)]
struct Watch<'a>(&'a (dyn Fn() + Sync));

impl twinrand::transform::Map<u32> for Watch<'_> {
    type Out = u32;

    fn map(&self, word: u32) -> u32 {
        self.0();
        word
    }
}

fn watched_fill(cpu: Cpu, watch: &(dyn Fn() + Sync)) {
    use twinrand::transform::{Bits, Transform};
    let mut rng = twinrand::paddle::Generator::new(cpu, 1, Card::A100);
    rng.distribution_and_transform(&mut vec![0; 4 * LONG], Bits.then(Watch(watch)))
        .unwrap();
}

fn one_thread_is_the_callers_own() {
    pool(4).install(|| {
        let caller = rayon::current_thread_index();
        watched_fill(Cpu::new().with_threads(1), &|| {
            assert_eq!(rayon::current_thread_index(), caller)
        });
    });
}

fn a_panic_in_a_users_transform_reaches_the_caller() {
    let fill = || {
        watched_fill(Cpu::new(), &|| {
            std::panic::resume_unwind(Box::new("theirs"))
        })
    };
    let panic = without_hanging(move || pool(4).install(|| std::panic::catch_unwind(fill)));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"theirs"));
}

#[cfg(unix)]
mod fork {
    use twinrand::{Backend, Cuda, Error};

    use super::*;

    fn holds_in_a_child(check: impl FnOnce() -> bool) -> bool {
        // SAFETY: the child ends without unwinding or running handlers, and the alarm ends one that hangs.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(120);
                let held = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
                libc::_exit(if held.unwrap_or(false) { 0 } else { 1 });
            }
            let mut status = -1;
            libc::waitpid(child, &raw mut status, 0);
            status == 0
        }
    }

    pub fn a_child_fills_on_the_cpu() {
        let fill = || words(&mut Generator::philox(Cpu::new(), 1), LONG);
        let expected = fill();
        assert!(holds_in_a_child(|| fill() == expected));
    }

    pub fn a_child_is_refused_the_gpu(gpu: Cuda) {
        let (mut rng, mut out) = (
            Generator::philox(gpu.clone(), 1),
            gpu.zeros::<f32>(8).unwrap(),
        );
        rng.uniform(&mut out).unwrap();
        assert!(holds_in_a_child(|| {
            rng.uniform(&mut out) == Err(Error::Forked) && Cuda::new(0).err() == Some(Error::Forked)
        }));
        rng.uniform(&mut out).unwrap();
        gpu.synchronize().unwrap();
    }
}

#[cfg(target_arch = "x86_64")]
mod float_mode {
    use twinrand::cutlass::{Layout, Streams, TensorViewMut};
    use twinrand::{Backend, dgl, megengine, paddle};
    use twinrand_tests::{assert_same_bits, filled};

    use super::*;

    /// MXCSR with its exceptions masked, and with flush to zero and denormals are zero.
    const FLUSHING: u32 = 0x1F80 | 1 << 15 | 1 << 6;

    fn flush_to_zero() {
        // SAFETY: the thread is the test's own, and it only calls twinrand, which must cope.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &FLUSHING) };
    }

    fn is_flushing() -> bool {
        let mut mode = 0u32;
        // SAFETY: it stores the register in a local.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode) };
        mode & FLUSHING == FLUSHING
    }

    /// Fills whose parameters and results are subnormal.
    fn tiny_values(backend: &impl Backend) -> Vec<Vec<f32>> {
        const TINY: f32 = 1e-40;
        let new = || backend.clone();
        let tensor = backend.upload(&vec![TINY; LONG]).unwrap();
        let ones = backend.upload(&vec![1.0f32; LONG]).unwrap();
        let mut picks = backend.zeros::<i32>(100).unwrap();
        dgl::ParallelGenerator::new(new(), 1)
            .weighted_choice(&mut picks, &tensor, dgl::Replacement::With)
            .unwrap();
        let width = torch::VectorWidth::Four;
        vec![
            filled(backend, LONG, 0, |out| {
                Generator::philox(new(), 1).normal(out, 0.0, TINY)
            }),
            filled(backend, LONG, 0, |out| {
                Generator::xorwow(new(), 1).log_normal(out, -95.0, 1.0)
            }),
            filled(backend, LONG, 0, |out| {
                torch::Generator::new(new(), 1, Card::A100).uniform(out, 0.0, 1e-40)
            }),
            filled(backend, LONG, 0, |out| {
                torch::Generator::new(new(), 1, Card::A100).dropout(out, &tensor, 0.5, width)
            }),
            filled(backend, LONG, 0, |out| {
                paddle::Generator::new(new(), 1, Card::A100).normal(out, TINY, TINY)
            }),
            filled(backend, LONG, 0, |out| {
                megengine::Gaussian::new(new(), 1).fill(out, 0.0, TINY)
            }),
            filled(backend, LONG, 0, |out| {
                megengine::Gamma::new(new(), 1).fill(out, &ones, &tensor)
            }),
            filled(backend, LONG, 0, |out| {
                let mut view = TensorViewMut::new(backend, out, Layout::packed(&[LONG]))?;
                view.uniform(Streams::new(1, Card::A100), 0.0, 1e-40, None)
            }),
            bytemuck::cast_vec(backend.download(&picks).unwrap()),
        ]
    }

    pub fn flushing_to_zero_changes_no_byte(backend: Device) {
        let expected = tiny_values(&backend);
        let flushing = rayon::ThreadPoolBuilder::new()
            .num_threads(3)
            .start_handler(|_| flush_to_zero());
        let (found, kept_its_mode) = flushing
            .build()
            .unwrap()
            .install(|| (tiny_values(&backend), is_flushing()));
        assert!(kept_its_mode);
        for (case, (found, expected)) in found.iter().zip(&expected).enumerate() {
            assert!(expected.iter().any(|value| value.is_subnormal()), "{case}");
            assert_same_bits(found, expected, case);
        }
    }
}
