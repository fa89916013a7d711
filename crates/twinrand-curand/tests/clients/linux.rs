use std::path::Path;

use libtest_mimic::{Completion, Trial};
use twinrand_tests::libcurand;

use crate::program::{Library, Program, compile, function};

const CALLS: &str = "clients/calls.c";
const EDGES: &str = "tests/clients/edges.c";
const RECORDING: &str = include_str!("../recorded/calls-h100.txt");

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
            null_pointers_are_statuses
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
            preloaded_it_has_curands_statuses_and_a_gpus_values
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
    let (text, errors) = program.run(parts, variables);
    assert_eq!(errors, "");
    let recorded = parts.iter().flat_map(|&part| {
        let lines = RECORDING.lines();
        lines.filter(move |line| line.split(" | ").next() == Some(part))
    });
    assert_same_lines(text.lines(), recorded);
}

fn linked_host_generators_give_what_curand_gave_on_a_gpu() {
    assert_as_recorded(&Program::build(CALLS, &Library::ours()), PLAIN, &[]);
}

fn preloaded_it_has_curands_statuses_and_a_gpus_values(nvidias: Library) {
    let (program, ours) = (Program::build(CALLS, &nvidias), Library::ours().file);
    let preload = [("LD_PRELOAD", ours.as_path())];
    // cuRAND's host MT19937 takes minutes to seed.
    let mut parts = [PLAIN, SCRAMBLED].concat();
    parts.retain(|&part| part != "mt19937");
    assert_as_recorded(&program, &parts, &preload);

    parts.push("orderings");
    let (found, expected) = (program.run(&parts, &preload).0, program.run(&parts, &[]).0);
    assert!(found != expected, "cuRAND's host normals are not a GPU's");
    fn without_hash(line: &str) -> &str {
        line.match_indices(" | ")
            .nth(2)
            .map_or(line, |(end, _)| &line[..end])
    }
    assert_same_lines(
        found.lines().map(without_hash),
        expected.lines().map(without_hash),
    );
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

fn threads_do_not_disturb_each_other() {
    quiet("threads");
}

#[track_caller]
fn assert_lines_say(errors: &str, count: usize, cause: &str) {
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
    assert_lines_say(
        &program.run(&["reordered_twister"], &[]).1,
        1,
        "its new ordering",
    );
    assert_lines_say(
        &program.run(&["host_pointer"], &[]).1,
        1,
        "is not GPU memory",
    );
}

fn it_never_reads_the_scramble_from_itself() {
    let program = Program::build(EDGES, &Library::ours()).install_ours();
    let refuses = |variables: &[(&str, &Path)]| {
        let errors = program.run(&["no_scramble"], variables).1;
        assert_lines_say(&errors, 3, "is twinrand's stand-in");
    };
    refuses(&[("TWINRAND_LIBCURAND", &Library::ours().file)]);
    // With a toolkit, the search would end at NVIDIA's library.
    if !Path::new("/usr/local/cuda").exists() {
        refuses(&[]);
    }
}

fn it_is_never_the_oracle() {
    let error = libcurand::load(Library::ours().file.as_ref()).unwrap_err();
    assert!(error.to_string().contains("its own oracle"), "{error}");
}
