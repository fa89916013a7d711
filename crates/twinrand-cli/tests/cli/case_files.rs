//! Which case files are read, which are refused, and in how much memory.

use crate::{CASE, REPLAYED, on_file};

fn case(api: &str, setup: &str, calls: &str) -> String {
    format!(r#"{{"id": "a", "api": "{api}", "setup": {{{setup}}}, "calls": [{calls}]}}"#)
}

fn device(calls: &str) -> String {
    case(
        "device",
        r#""generator": "philox", "seed": 1, "subsequence": 0, "offset": 0"#,
        calls,
    )
}

fn bernoulli(p: &str) -> String {
    let call = format!(r#"{{"op": "bernoulli", "dtype": "u8", "n": 99, "p": {p}}}"#);
    case(
        "torch",
        r#""seed": 1, "sm_count": 1, "threads_per_sm": 2048"#,
        &call,
    )
}

fn assert_refused(command: &str, bad: &str, cause: &str) {
    let (status, output, errors) =
        on_file(&format!("{command} cases"), format!("{CASE}\n\n{bad}\n"));
    assert!(
        status == 2 && output.is_empty() && errors.contains("line 3") && errors.contains(cause),
        "{cause}: {errors}"
    );
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let saved = format!("\u{FEFF}{CASE}\r\n\r\n  \r\n{CASE} \r\n\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(bytes).collect();
    for file in [
        saved.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(on_file("replay cases", file).1, REPLAYED.repeat(2));
    }
}

#[test]
fn spacing_escapes_and_notes_change_nothing() {
    let spaced = CASE
        .replace('[', "[ \t")
        .replace("}, {", "} , {")
        .replace(']', " ]");
    let noted = spaced
        .replace(r#""op""#, r#""\u006fp""#)
        .replace(r#""api""#, r#""note": [{"],": 1}], "api""#);
    assert_eq!(on_file("replay cases", noted).1, REPLAYED);
    let plain = on_file("replay cases", bernoulli("[0.25,1.0,0.0]")).1;
    assert_eq!(
        on_file("replay cases", bernoulli("[ 25e-2 , 1 ,0 ]")),
        (0, plain, String::new())
    );
}

#[test]
fn a_tensor_has_the_outputs_type_unless_it_names_one() {
    let poisson = |more: &str| {
        let call = format!(r#"{{"op": "poisson", "dtype": "f16", "n": 9, "rate": [2.5]{more}}}"#);
        let setup = r#""seed": 1, "sm_count": 1, "threads_per_sm": 2048"#;
        on_file("replay cases", case("torch", setup, &call))
    };
    assert_eq!(
        poisson(r#", "rate_dtype": "f16""#),
        (0, poisson("").1, String::new())
    );
    let (status, _, errors) = poisson(r#", "rate_dtype": "f64""#);
    assert!(status == 1 && errors.contains("is of type f64"), "{errors}");
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    for (bad, cause) in [
        (CASE[..50].to_owned(), "column 50"),
        (format!("[{CASE}]"), "expected an object"),
        (format!("{CASE},"), "trailing"),
        (CASE.replace("42", "4.5"), "seed: invalid type"),
        (CASE.replace("42", "null"), "`seed` is null"),
        (CASE.replace("42", "18446744073709551616"), "expected u64"),
        (CASE.replace("\"n\": 8, ", ""), "call 1: missing field `n`"),
        (
            CASE.replace("\"n\": 8", "\"n\": 99999999999999"),
            "past the limit",
        ),
        (CASE.replace("\"a\"", "\"a\\nb\""), "one word"),
        (bernoulli("[0.5, \"1\"]"), "p: element 1 is not"),
        (bernoulli("[1e999]"), "p: element 0 is not"),
        (bernoulli("[[1,2]]"), "p: element 0 is not"),
        (
            CASE.replace("bits", "normal"),
            "call 1: missing field `mean`",
        ),
        (
            bernoulli("1")
                .replace("bernoulli", "randint")
                .replace("\"p\"", "\"low\": 0.5, \"high\""),
            "low: expected an integer",
        ),
        (bernoulli("None"), "near \"None"),
        (
            format!("{{\"setup\": {{\"x\": {}", "[".repeat(100_000)),
            "EOF",
        ),
        (case("curand", r#""generator": "philox""#, ""), "no calls"),
        (case("other", "", " "), "no calls"),
        (case("other", "", "").replace("[]", "{}"), "must be a list"),
    ] {
        assert_refused("replay", &bad, cause);
    }
}

#[test]
fn a_key_that_would_be_ignored_is_refused() {
    for (before, added, cause) in [
        ("\"seed\"", "sead", "the setup: sead: unknown field `sead`"),
        ("\"n\"", "mean", "call 1: unknown field `mean`"),
        (
            "\"sha256\"",
            "ofset",
            "call 1: `expect`: ofset: unknown field `ofset`",
        ),
        ("\"id\"", "id", "`id` is repeated"),
        ("\"seed\"", "seed", "the setup: the key `seed` is repeated"),
        ("\"n\"", "\\u006e", "call 1: the key `n` is repeated"),
        ("\"expect\"", "expect", "`expect` is repeated"),
        ("\"sha256\"", "sha256", "`sha256` is repeated"),
    ] {
        let bad = CASE.replace(before, &format!("\"{added}\": 1, {before}"));
        assert_refused("verify", &bad, cause);
    }
    for (call, key) in [
        (r#"{"op": "curand_normal", "n": 1, "mean": 5}"#, "mean"),
        (r#"{"op": "curand_uniform", "n": 1, "lambda": 5}"#, "lambda"),
        (r#"{"op": "curand", "n": 1, "value": 5}"#, "value"),
        (r#"{"op": "skipahead", "n": 2, "value": 5}"#, "n"),
    ] {
        assert_refused(
            "replay",
            &device(call),
            &format!("call 0: unknown field `{key}`"),
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_near_the_files_size() {
    const BYTES: usize = 4 << 20;
    let many = |part: &str| part.repeat(BYTES / part.len());
    let fog = |calls: &str| case("fog", r#""seed": 1, "dimensions": 1, "batch": 8"#, calls);
    let keys: String = (0..BYTES / 10)
        .map(|key| format!(r#""{key}":0,"#))
        .collect();
    for (file, status, cause) in [
        (fog(&(many(r#"{"":0},"#) + "{}")), 2, "missing field `op`"),
        (
            fog(&(many(r#"{"op":"reset_seed"},"#) + "0")),
            2,
            "expected an object",
        ),
        (
            fog(&format!(r#"{{"op":"reset_seed","x":[{}0]}}"#, many("[0],"))),
            2,
            "`x`",
        ),
        (
            case("fog", &format!(r#"{keys}"":0"#), "{}"),
            2,
            "256 fields",
        ),
        (
            case("fog", &format!(r#""seed":"{}""#, many("\x7f")), "{}"),
            2,
            "64 KiB",
        ),
        (
            CASE.replace(
                "\"sha256\"",
                &format!(r#""head":[{}0],"sha256""#, many("0,")),
            ),
            2,
            "head: invalid type",
        ),
        // These are sound, and run.
        (bernoulli(&format!("[{}0]", many("0,"))), 1, ""),
        (many(&(case("other", "", r#"{"op":""}"#) + "\n")), 1, ""),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("cases"), file).unwrap();
        // The text, one copy of a list, and the program's own data.
        let kib = (2 * BYTES + (4 << 20)) >> 10;
        let script =
            format!(r#"ulimit -d {kib}; RAYON_NUM_THREADS=1 "$0" verify cases >/dev/null"#);
        let (found, _, errors) = crate::shell(folder.path(), &script);
        assert!(
            found == status && errors.contains(cause),
            "{cause}: {errors}"
        );
    }
}

#[test]
fn numbers_are_taken_as_python_writes_them() {
    assert_eq!(
        on_file(
            "replay cases",
            CASE.replace(": 8", ": 8.0").replace(": 42", ": 42.0")
        )
        .1,
        REPLAYED
    );
    assert_refused("replay", &CASE.replace(": 8", ": 8.5"), "n: invalid type");
    assert_refused(
        "replay",
        &CASE.replace(": 42", ": 9007199254740993.0"),
        "seed: invalid type",
    );
    for number in ["Infinity", "-Infinity", "NaN", "[0.5, NaN]"] {
        assert_refused("replay", &bernoulli(number), "only finite numbers");
    }
    let cpu = case("torch_cpu", r#""seed": 1"#, r#"{"op": "rng_state"}"#);
    for sound in [bernoulli("0.5"), cpu] {
        let with_seed = |seed| {
            on_file(
                "replay cases",
                sound.replace(r#""seed": 1"#, &format!(r#""seed": {seed}"#)),
            )
        };
        assert_eq!(
            with_seed(-1),
            (0, with_seed(i128::from(u64::MAX)).1, String::new())
        );
    }
}

#[test]
fn a_wrong_head_differs_whatever_the_hash_is() {
    let (status, output, _) = on_file(
        "verify cases",
        CASE.replace(r#""sha256""#, r#""head": "00", "sha256""#),
    );
    assert!(
        status == 1 && output.contains("have the recorded sha256, but"),
        "{output}"
    );
}
