//! What `replay` and `verify` report.

use std::fs;

use crate::{CASE, REPLAYED, command, on_file, raw};

#[test]
fn replay_reads_no_expect() {
    let bare = CASE.replace(r#""expect": {"sha256""#, r#""expect": {"other""#);
    assert_eq!(
        on_file("replay cases --device cpu", &bare),
        (0, REPLAYED.into(), String::new())
    );
}

#[test]
fn replay_goes_on_after_what_it_cannot_run() {
    let cases = [
        CASE.replace("set_offset", "levitate"),
        CASE.replace("curand", "other"),
        CASE.replace("u32", "u64"),
        CASE.into(),
    ];
    let (status, output, errors) = on_file("replay cases", cases.join("\n"));
    assert!(
        errors.contains(r#"op "levitate": there is no such op"#),
        "{errors}"
    );
    assert_eq!(
        (status, output),
        (
            1,
            format!("a 0 unsupported\na 0 unsupported\na 1 unsupported\n{REPLAYED}")
        )
    );
}

#[test]
fn a_release_of_torch_runs_or_is_unsupported() {
    let case = |release: &str| {
        let setup = format!(r#"{{"seed": 1, "sm_count": 1, "threads_per_sm": 2048{release}}}"#);
        let calls = r#"[{"op": "randperm", "dtype": "i64", "n": 9}]"#;
        on_file(
            "replay cases",
            format!(r#"{{"id": "a", "api": "torch", "setup": {setup}, "calls": {calls}}}"#),
        )
    };
    assert_eq!(
        case(r#", "release": "2.11""#),
        (0, case("").1, String::new())
    );
    let (status, output, _) = case(r#", "release": "0.1""#);
    assert_eq!((status, &output[..]), (1, "a 0 unsupported\n"));
}

#[test]
fn the_exit_status_survives_a_closed_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let bad = CASE.replace("set_offset", "levitate");
    for (cases, status) in [
        (format!("{bad}\n{CASE}"), 1),
        (format!("{CASE}\n{bad}"), 1),
        (CASE.into(), 0),
        ("{".into(), 2),
    ] {
        fs::write(folder.path().join("cases"), &cases).unwrap();
        for arguments in ["replay cases", "verify cases"] {
            let (_, closed) = std::io::pipe().unwrap();
            let mut command = command(folder.path(), arguments);
            command.stdout(closed.try_clone().unwrap()).stderr(closed);
            assert_eq!(
                command.status().unwrap().code(),
                Some(status),
                "{arguments}: {cases}"
            );
        }
    }
}

#[test]
fn verify_compares() {
    assert_eq!(
        on_file("verify cases", CASE),
        (0, "cases: 1 calls match, 0 do not\n".into(), String::new())
    );
    for (from, to, cause) in [
        ("d80e", "0000", "other bytes"),
        ("\"}}]", "\", \"offset\": 4}}]", "offset"),
        (
            "\"value\": 0",
            "\"value\": 0, \"expect\": {\"sha256\": \"\"}",
            "no output",
        ),
    ] {
        let (status, output, _) = on_file("verify cases", CASE.replace(from, to));
        assert!(status == 1 && output.contains(cause), "{output}");
    }
}

#[test]
fn verify_says_where_the_difference_lies() {
    let head = hex::encode(raw::<u8>("gen bits -g xorwow -s 42 -n 8"));
    for (n, recorded, cause) in [
        (
            9,
            &head[..],
            "the first 32 agree, so the difference lies later",
        ),
        (
            9,
            "00",
            &format!("they start {head}, and the recorded ones 00"),
        ),
        (2, &head[..16], "all agree with the recorded head"),
    ] {
        let case = CASE.replace(
            r#"8, "expect": {"#,
            &format!(r#"{n}, "expect": {{"head": "{recorded}", "#),
        );
        let (status, output, _) = on_file("verify cases", case);
        assert!(status == 1 && output.contains(cause), "{output}");
    }
}

#[test]
fn verify_does_not_pass_with_nothing_compared() {
    let case = format!("{}]}}", &CASE[..CASE.find(r#", {"op": "bits""#).unwrap()]);
    let (status, _, errors) = on_file("verify cases", case);
    assert!(
        status == 2 && errors.contains("no calls with an output"),
        "{errors}"
    );
}

#[cfg(unix)]
#[test]
fn verify_reads_a_pipe() {
    let script = format!(r#"echo '{CASE}' | "$0" verify /dev/stdin"#);
    let output = crate::shell(".".as_ref(), &script).1;
    assert_eq!(output, "/dev/stdin: 1 calls match, 0 do not\n");
}
