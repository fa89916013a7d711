//! One harness for every back end. A test whose hardware or library is missing is reported as ignored.
//!
//! `TWINRAND_REQUIRE=gpu,libcurand` turns such a skip into a failure, for machines that should have them.

use std::fmt::Display;
use std::sync::RwLock;

use libtest_mimic::{Arguments, Trial};
use twinrand::{Cpu, Cuda, Isa};

use crate::libcurand;

/// Held by each running GPU test. It guards no data, so a failed test's poison is ignored.
static GPU_USERS: RwLock<()> = RwLock::new(());

/// What a test needs besides its back end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// `libcurand.so.10` on the loader's path, or named by `TWINRAND_LIBCURAND`.
    Libcurand,
    /// Minutes or gigabytes: it runs only with `--include-ignored` or `--ignored`.
    Time,
}

pub struct Suite {
    trials: Vec<Trial>,
    /// These come last, so that they hold up no other test.
    solo_trials: Vec<Trial>,
    gpu: Option<Cuda>,
    has_libcurand: bool,
}

/// What was looked for, unless it is missing and `TWINRAND_REQUIRE` does not name it.
pub fn found<T>(name: &str, attempt: Result<T, impl Display>) -> Option<T> {
    let required = std::env::var("TWINRAND_REQUIRE").unwrap_or_default();
    let skip = |error: &_| {
        assert!(
            !required.split(',').any(|item| item == name),
            "{name} is required: {error}"
        );
        eprintln!("skipping the tests that need {name}: {error}");
    };
    attempt.inspect_err(skip).ok()
}

impl Suite {
    pub fn for_this_machine() -> Self {
        let has_libcurand = found("libcurand", libcurand::load(&libcurand::file())).is_some();
        Self {
            trials: Vec::new(),
            solo_trials: Vec::new(),
            gpu: found("gpu", Cuda::new(0)),
            has_libcurand,
        }
    }

    fn trial<B: Send + 'static>(
        &self,
        name: String,
        needs: Needs,
        backend: Option<B>,
        test: impl FnOnce(B) + Send + 'static,
    ) -> Trial {
        let possible = backend.is_some() && (needs != Needs::Libcurand || self.has_libcurand);
        let trial = Trial::ignorable_test(name, move || {
            // `--include-ignored` reaches here too, and must not count a skip as a pass.
            let Some(backend) = backend.filter(|_| possible) else {
                return Ok(libtest_mimic::Completion::ignored_with(
                    "this machine cannot run it",
                ));
            };
            test(backend);
            Ok(libtest_mimic::Completion::Completed)
        });
        trial.with_ignored_flag(!possible || needs == Needs::Time)
    }

    /// A test that uses no back end, or picks its own.
    pub fn once(&mut self, name: &str, needs: Needs, test: impl FnOnce() + Send + 'static) {
        let trial = self.trial(format!("host::{name}"), needs, Some(()), |()| test());
        self.trials.push(trial);
    }

    pub fn on_every_cpu<D: From<Cpu> + Send + 'static>(
        &mut self,
        name: &str,
        needs: Needs,
        test: impl FnOnce(D) + Clone + Send + 'static,
    ) {
        for isa in [Isa::Scalar, Isa::Avx2, Isa::Avx512, Isa::Neon] {
            let trial = self.trial(
                format!("{isa}::{name}"),
                needs,
                Cpu::with_isa(isa).ok().map(D::from),
                test.clone(),
            );
            self.trials.push(trial);
        }
    }

    pub fn on_gpu<D: From<Cuda>>(
        &mut self,
        name: &str,
        needs: Needs,
        test: impl FnOnce(D) + Send + 'static,
    ) {
        let trial = self.trial(format!("gpu::{name}"), needs, self.gpu.clone(), |gpu| {
            let _shared = GPU_USERS.read();
            test(gpu.into());
        });
        self.trials.push(trial);
    }

    /// A test that runs while no other uses the GPU.
    pub fn alone_on_gpu(
        &mut self,
        name: &str,
        needs: Needs,
        test: impl FnOnce(Cuda) + Send + 'static,
    ) {
        let trial = self.trial(format!("gpu::{name}"), needs, self.gpu.clone(), |gpu| {
            let _alone = GPU_USERS.write();
            test(gpu);
        });
        self.solo_trials.push(trial);
    }

    pub fn run(mut self) -> std::process::ExitCode {
        self.trials.append(&mut self.solo_trials);
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }
}

/// The name of a test: its module below the crate, then its function.
#[macro_export]
macro_rules! test_name {
    ($test:ident) => {
        concat!(module_path!(), "::", stringify!($test))
            .split_once("::")
            .expect("a path")
            .1
    };
}

/// Registers functions `fn test(device: Device)` for every CPU level and the GPU.
#[macro_export]
macro_rules! on_every_backend {
    ($suite:expr, $needs:ident, [$($test:ident),+ $(,)?]) => {$(
        $suite.on_every_cpu($crate::test_name!($test), $crate::harness::Needs::$needs, $test);
        $suite.on_gpu($crate::test_name!($test), $crate::harness::Needs::$needs, $test);
    )+};
}

/// Registers functions with one of [`Suite`]'s methods: `once`, `on_every_cpu`, `on_gpu` or `alone_on_gpu`.
#[macro_export]
macro_rules! register {
    ($suite:ident . $method:ident, $needs:ident, [$($test:ident),+ $(,)?]) => {
        $($suite.$method($crate::test_name!($test), $crate::harness::Needs::$needs, $test);)+
    };
}
