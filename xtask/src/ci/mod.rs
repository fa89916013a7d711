//! Running CI's steps side by side, so that one which waits on the network or uses one core leaves none idle.

mod steps;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::Shell;

pub use steps::Step;

/// Each queue runs its steps in order. Steps that build in the same folder are in the same queue.
const QUEUES: [&[Step]; 4] = [
    // The longest queue outlasts the others, so the steps that can use every core come last.
    &[
        Step::Lints,
        Step::TorchCpu,
        Step::TorchReleases,
        Step::Builder,
        Step::Tests,
        Step::KernelsOnCpu,
        Step::SlowTests,
        Step::CheckedTests,
    ],
    &[
        Step::Kernels,
        Step::Book,
        Step::Wasm,
        Step::Candle,
        Step::Outside,
        Step::Arm,
    ],
    &[Step::Python],
    &[Step::InstallTorch],
];

#[derive(clap::Args)]
pub struct Ci {
    /// Also run the slow steps, which CI leaves out.
    #[arg(long, conflicts_with = "steps")]
    all: bool,
    /// Run only these.
    steps: Vec<Step>,
}

struct Finished {
    name: String,
    log: PathBuf,
    /// From the start of the whole run.
    start: Duration,
    time: Duration,
    has_passed: bool,
}

impl Ci {
    fn includes(&self, step: Step) -> bool {
        if self.steps.is_empty() {
            self.all || !step.is_slow()
        } else {
            self.steps.contains(&step)
        }
    }

    /// Every step runs, even after another has failed.
    pub fn run(&self, sh: &Shell) -> Result<()> {
        let (logs, began) = (sh.create_dir("target/ci")?, Instant::now());
        let run_queue = |queue: &[Step]| -> Result<Vec<_>> {
            let steps = queue.iter().filter(|&&step| self.includes(step));
            steps.map(|&step| run_step(step, &logs, began)).collect()
        };
        let queues = std::thread::scope(|scope| {
            let threads = QUEUES.map(|queue| scope.spawn(move || run_queue(queue)));
            threads.map(|thread| thread.join().expect("a queue does not panic"))
        });
        let queues = queues.into_iter().collect::<Result<Vec<_>>>()?;
        let finished: Vec<_> = queues.into_iter().flatten().collect();

        // A failure's output comes last, where it is looked for.
        let failed: Vec<_> = finished.iter().filter(|step| !step.has_passed).collect();
        failed.iter().try_for_each(|step| step.print_log())?;
        println!("\n{:<16}{:>7}{:>7}", "step", "start", "time");
        finished.iter().for_each(|step| println!("{}", step.row()));
        println!("{:<16}{:>14}", "in all", minutes(began.elapsed()));
        let names: Vec<_> = failed.iter().map(|step| &step.name[..]).collect();
        ensure!(names.is_empty(), "failed: {}", names.join(", "));
        Ok(())
    }
}

/// A step is a process of its own, so that its output stays apart from the others'.
fn run_step(step: Step, logs: &Path, began: Instant) -> Result<Finished> {
    let name = step.to_possible_value().expect("no step is hidden");
    let name = name.get_name().to_owned();
    let log = logs.join(&name).with_extension("log");
    let (file, start) = (File::create(&log)?, began.elapsed());
    println!("{name} has started, and writes to {}", log.display());
    // The tests' build replaces this program's file.
    let status = Command::new("/proc/self/exe")
        .args(["ci-step", &name])
        .stdout(file.try_clone()?)
        .stderr(file)
        .status()?;
    let finished = Finished {
        name,
        log,
        start,
        time: began.elapsed() - start,
        has_passed: status.success(),
    };
    if finished.has_passed {
        finished.print_log()?;
    }
    println!("{}", finished.row());
    Ok(finished)
}

impl Finished {
    fn print_log(&self) -> Result<()> {
        let log = std::fs::read(&self.log)?;
        print!("\n== {}\n{}", self.name, String::from_utf8_lossy(&log));
        Ok(())
    }

    fn row(&self) -> String {
        let (start, time) = (minutes(self.start), minutes(self.time));
        let verdict = if self.has_passed { "ok" } else { "FAILED" };
        format!("{:<16}{start:>7}{time:>7}  {verdict}", self.name)
    }
}

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

#[test]
fn every_step_is_in_one_queue() {
    for step in Step::value_variants() {
        let places = QUEUES.concat().into_iter().filter(|it| it == step);
        assert_eq!(places.count(), 1, "{step:?}");
    }
}
