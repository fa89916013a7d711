use std::path::Path;

use libtest_mimic::{Completion, Trial};
use twinrand_tests::libcurand;

use crate::program::{Library, Program, compile, function};
use crate::versions::*;

const CALLS: &str = "clients/calls.c";
const SEQUENCES: &str = "clients/sequences.c";
pub const EDGES: &str = "tests/clients/edges.c";
const RECORDING: &str = include_str!("../recorded/calls-h100.txt");
const OLD_PHILOX: &str = include_str!("../recorded/calls-h200-10.3.2.txt");
const NEWEST: &str = include_str!("../recorded/calls-h200-10.4.5.txt");
const RECORDING_OF_CUDA_12: &str = include_str!("../recorded/calls-h200-10.3.10.txt");

/// The parts of `calls.c` that need nothing of NVIDIA's, and those that need its tables.
const PLAIN: &[&str] = &[
    "library",
    "tables",
    "default",
    "xorwow",
    "mrg32k3a",
    "mtgp32",
    "mt19937",
    "philox",
    "quasi_default",
    "sobol32",
    "sobol64",
];
const SCRAMBLED: &[&str] = &["scrambled_tables", "scrambled_sobol32", "scrambled_sobol64"];

pub fn trials() -> Vec<Trial> {
    let nvidias = Library::nvidias();
    // In a workspace build with the feature `cuda`, the library cannot start on anything but a whole driver.
    let links_the_driver = our_symbols().contains(" U cuInit");
    macro_rules! trials {
        ([$($alone:ident)*] [$($on_another_driver:ident)*] [$($beside:ident)*]) => {
            vec![
                $(Trial::test(stringify!($alone), || Ok($alone())),)*
                $(Trial::test(stringify!($on_another_driver), || Ok($on_another_driver()))
                    .with_ignored_flag(links_the_driver),)*
                $(Trial::ignorable_test(stringify!($beside), {
                    let nvidias = nvidias.clone();
                    move || Ok(match nvidias.map($beside) {
                        Some(()) => Completion::Completed,
                        None => Completion::ignored_with("it needs cuRAND and its header"),
                    })
                }),)*
            ]
        };
    }
    trials!(
        [
            linked_host_generators_give_what_curand_gave_on_a_gpu
            in_place_of_another_curand_they_give_what_that_gave
            a_twister_on_the_host_starts_again_at_a_new_seed
            each_versions_oddities_are_kept
            a_child_goes_on_from_between_two_calls
            null_pointers_are_statuses
            it_has_the_version_of_the_curand_that_it_replaces
            unknown_versions_and_settings_are_refused
            threads_do_not_disturb_each_other
            it_never_reads_the_scramble_from_itself
            it_is_never_the_oracle
        ]
        [
            without_a_driver_only_the_gpu_fails
            streams_graphs_resets_and_exit_keep_the_drivers_rules
        ]
        [
            every_function_has_curands_symbol_version
            preloaded_it_gives_what_curands_host_generators_give
            random_calls_give_what_curands_host_generators_give
            installed_it_finds_the_scramble_further_along_the_path
        ]
    )
}

fn our_symbols() -> String {
    let mut nm = std::process::Command::new("nm");
    let listing = nm.arg("--dynamic").arg(Library::ours().file).output();
    String::from_utf8(listing.unwrap().stdout).unwrap()
}

#[track_caller]
fn assert_same_lines<'a>(
    found: impl Iterator<Item = &'a str>,
    expected: impl Iterator<Item = &'a str>,
) {
    let (found, expected): (Vec<_>, Vec<_>) = (found.collect(), expected.collect());
    let pairs = found.iter().zip(&expected);
    let different: Vec<_> = pairs
        .filter(|(found, expected)| found != expected)
        .collect();
    assert!(different.is_empty(), "found, and expected: {different:#?}");
    assert!(found.len() == expected.len() && !found.is_empty());
}

#[track_caller]
fn assert_as_recorded(program: &Program, parts: &[&str], variables: &[(&str, &Path)]) {
    assert_as_on_gpu((RECORDING, "10.4.0"), program, parts, variables);
}

#[track_caller]
fn assert_as_on_gpu(
    (recording, version): (&str, &str),
    program: &Program,
    parts: &[&str],
    variables: &[(&str, &Path)],
) {
    let as_gpu = [
        ("TWINRAND_HOST", "gpu"),
        ("TWINRAND_CURAND_VERSION", version),
    ];
    let as_gpu = as_gpu.map(|(name, value)| (name, value.as_ref()));
    let (text, errors) = program.run(parts, &[variables, &as_gpu].concat());
    assert_eq!(errors, "");
    let recorded = parts.iter().flat_map(|&part| {
        let lines = recording.lines();
        lines.filter(move |line| line.split(" | ").next() == Some(part))
    });
    assert_same_lines(text.lines(), recorded);
}

fn linked_host_generators_give_what_curand_gave_on_a_gpu() {
    assert_as_recorded(&Program::build(CALLS, &Library::ours()), PLAIN, &[]);
}

fn in_place_of_another_curand_they_give_what_that_gave() {
    let parts = ["library", "mtgp32", "mt19937", "sobol32", "sobol64"];
    let program = Program::build(CALLS, &Library::ours());
    assert_as_on_gpu((RECORDING_OF_CUDA_12, "10.3.10"), &program, &parts, &[]);
    assert_as_on_gpu((OLD_PHILOX, "10.3.2"), &program, &["philox"], &[]);
    assert_as_on_gpu((NEWEST, "10.4.5"), &program, &["mtgp32"], &[]);
}

/// cuRAND's host generators follow the system's math library, so there is no recording of them.
#[track_caller]
fn assert_same_when_preloaded(program: &Program, arguments: &[&str]) {
    let found = program.run(arguments, &[("LD_PRELOAD", &Library::ours().file)]);
    assert_eq!(found.1, "");
    assert_same_lines(found.0.lines(), program.run(arguments, &[]).0.lines());
}

fn preloaded_it_gives_what_curands_host_generators_give(nvidias: Library) {
    let program = Program::build(CALLS, &nvidias);
    // cuRAND's host MT19937 takes seconds for each seed.
    let mut parts = [PLAIN, SCRAMBLED].concat();
    parts.retain(|&part| part != "mt19937");
    // This also shows that the preloading has worked.
    assert_as_recorded(&program, &parts, &[("LD_PRELOAD", &Library::ours().file)]);
    parts.push("orderings");
    assert_same_when_preloaded(&program, &parts);
}

fn random_calls_give_what_curands_host_generators_give(nvidias: Library) {
    let program = Program::build(SEQUENCES, &nvidias);
    for kind in ["101", "141", "161", "201", "202", "203", "204"] {
        assert_same_when_preloaded(&program, &[kind, "1", "400", "100000"]);
    }
    // MRG32k3a and MT19937 are slow to seed, and these choices of calls seldom do that.
    assert_same_when_preloaded(&program, &["121", "34", "30", "300000"]);
    assert_same_when_preloaded(&program, &["142", "336", "30", "300000"]);
}

fn installed_it_finds_the_scramble_further_along_the_path(nvidias: Library) {
    let program = Program::build(CALLS, &nvidias).install_ours();
    assert_as_recorded(&program, SCRAMBLED, &[]);
}

fn every_function_has_curands_symbol_version(nvidias: Library) {
    let header = std::fs::read_to_string("include/curand.h").unwrap();
    let names = header
        .lines()
        .filter_map(|line| line.strip_prefix("curandStatus_t ")?.split_once('('));
    let names: Vec<_> = names.map(|(name, _)| name).collect();
    assert_eq!(names.len(), 27);
    // `dlvsym` would also find a function that has no version.
    let listing = our_symbols();
    for name in names {
        assert!(!function(nvidias.file.as_ref(), name).is_null(), "{name}");
        assert!(
            listing.contains(&format!(" T {name}@@libcurand.so.10\n")),
            "{name}"
        );
    }
}

fn quiet(part: &str) {
    let output = Program::build(EDGES, &Library::ours()).run(&[part], &[]);
    assert_eq!(output, ("passed\n".into(), String::new()));
}

fn null_pointers_are_statuses() {
    quiet("nulls");
}

fn a_twister_on_the_host_starts_again_at_a_new_seed() {
    quiet("reseeded_twister");
}

fn each_versions_oddities_are_kept() {
    let program = Program::build(EDGES, &Library::ours());
    for line in include_str!("../recorded/oddities.txt").lines() {
        let (version, expected) = line.split_once(": ").unwrap();
        let variables = [("TWINRAND_CURAND_VERSION", version.as_ref())];
        assert_eq!(
            program.run(&["oddities"], &variables).0.trim_end(),
            expected,
            "{version}"
        );
    }
}

fn a_child_goes_on_from_between_two_calls() {
    quiet("forks");
}

fn threads_do_not_disturb_each_other() {
    quiet("threads");
}

#[track_caller]
pub fn assert_lines_say(errors: &str, count: usize, cause: &str) {
    let says = |line: &str| line.starts_with("twinrand-curand: ") && line.contains(cause);
    assert!(
        errors.lines().count() == count && errors.lines().all(says),
        "{errors}"
    );
}

fn without_a_driver_only_the_gpu_fails() {
    let program = Program::build(EDGES, &Library::ours());
    // The loader stops at this file, so the machine's own driver, if it has one, is not reached.
    std::fs::write(program.beside("libcuda.so.1"), "").unwrap();
    assert_lines_say(&program.run(&["no_driver"], &[]).1, 2, "no NVIDIA driver");
}

fn streams_graphs_resets_and_exit_keep_the_drivers_rules() {
    let program = Program::build("tests/clients/on_model_driver.c", &Library::ours());
    compile(|cc| {
        cc.args(["-shared", "-fPIC", "tests/clients/model_driver.c", "-o"]);
        cc.arg(program.beside("libcuda.so.1"))
    });
    for part in ["streams", "graphs", "reset", "exit"] {
        assert_eq!(
            program.run(&[part], &[]),
            ("passed\n".into(), String::new())
        );
    }
    for (part, cause) in [
        ("reordered_twister", "its new ordering"),
        ("dynamic_ordering", "the dynamic ordering"),
        ("child", "after `fork`"),
        ("host_pointer", "is not GPU memory"),
    ] {
        assert_lines_say(&program.run(&[part], &[]).1, 1, cause);
    }
}

fn it_never_reads_the_scramble_from_itself() {
    let program = Program::build(EDGES, &Library::ours()).install_ours();
    let refuses = |variables: &[(&str, &Path)]| {
        let errors = program.run(&["no_scramble"], variables).1;
        assert_lines_say(&errors, 3, "is twinrand's stand-in");
    };
    refuses(&[("TWINRAND_LIBCURAND", &Library::ours().file)]);
    if !system_has_curand() {
        refuses(&[]);
    }
}

fn it_is_never_the_oracle() {
    let error = libcurand::load(Library::ours().file.as_ref()).unwrap_err();
    assert!(error.to_string().contains("its own oracle"), "{error}");
}
