//! Where `gen` writes, and what is left when it is stopped.

use std::fs;
use std::io::Read;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

use crate::{command, outcome, run, shell};

#[test]
fn a_dash_is_standard_output() {
    assert_eq!(run("gen -o -"), run("gen"));
}

#[test]
fn an_open_descriptor_is_added_to() {
    let folder = tempfile::tempdir().unwrap();
    symlink("/dev/stdout", folder.path().join("link")).unwrap();
    for script in [
        r#"echo old >log; "$0" gen -o /dev/stdout >>log; echo new >>log"#,
        r#"echo old >log; "$0" gen -o link >>log; echo new >>log"#,
        r#"echo old >log; "$0" gen -o /dev/fd/7 7>>log; echo new >>log"#,
        r#"{ echo old; "$0" gen -o /dev/fd/1; echo new; } >log"#,
        r#"{ echo old; "$0" gen -o /dev/stderr 2>&1 >/dev/null; echo new; } >log"#,
    ] {
        shell(folder.path(), script);
        let log = fs::read_to_string(folder.path().join("log")).unwrap();
        assert_eq!(log, format!("old\n{}new\n", run("gen").1), "{script}");
    }
}

#[test]
fn links_are_followed_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner")).unwrap();
    for (link, target) in [
        ("first", "inner/second"),
        ("inner/second", "file"),
        ("loop", "loop"),
    ] {
        symlink(target, at(link)).unwrap();
    }
    // The file is missing the first time.
    for arguments in ["gen -n 3", "gen -n 2"] {
        let status = command(folder.path(), arguments)
            .args(["-o", "first"])
            .status();
        assert!(status.unwrap().success());
        assert_eq!(
            fs::read_to_string(at("inner/file")).unwrap(),
            run(arguments).1
        );
    }
    assert_eq!(shell(folder.path(), r#""$0" gen -o loop"#).0, 2);
    assert!(
        ["first", "inner/second", "loop"]
            .iter()
            .all(|link| at(link).is_symlink())
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut endless = command(Path::new("."), "gen -n 100000000000");
    let mut child = endless
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    assert_eq!(
        outcome(child.wait_with_output().unwrap()),
        (0, String::new(), String::new())
    );
}

fn with_old_file() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("x"), "old").unwrap();
    folder
}

fn assert_untouched(folder: &Path) {
    assert_eq!(fs::read_to_string(folder.join("x")).unwrap(), "old");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

/// Starts a long write to `x` with `handler` for the signal, and sends it once values are arriving.
fn signalled(folder: &Path, count: usize, signal: c_int, handler: sighandler_t) -> Child {
    let mut command = command(folder, &format!("gen bits -n {count} -o x"));
    let inherit = move || {
        // SAFETY: neither `SIG_DFL` nor `SIG_IGN` is code to run.
        unsafe { libc::signal(signal, handler) };
        Ok(())
    };
    // SAFETY: `signal` may be called between a fork and an exec.
    let mut child = unsafe { command.pre_exec(inherit) }.spawn().unwrap();
    let files = || fs::read_dir(folder).unwrap().flatten();
    while !files().any(|file| file.metadata().is_ok_and(|file| file.len() > 3)) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::kill(child.id().cast_signed(), signal) }, 0);
    child
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let folder = with_old_file();
    // A limit on file size fails a write as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 8; exec "$0" gen -n 1000000 -o x"#;
    let (status, _, errors) = shell(folder.path(), script);
    assert!(status == 2 && errors.contains("cannot write x"), "{errors}");
    assert_untouched(folder.path());
}

#[test]
fn an_interrupted_write_leaves_the_old_file() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let folder = with_old_file();
        let status = signalled(folder.path(), 1_000_000_000, signal, SIG_DFL).wait();
        assert_eq!(status.unwrap().code(), Some(130));
        assert_untouched(folder.path());
    }
}

/// `nohup` has a hang-up ignored, and a script's `&` an interrupt.
#[test]
fn an_ignored_signal_stays_ignored() {
    const COUNT: usize = 2_000_000;
    for signal in [SIGHUP, SIGINT] {
        let folder = with_old_file();
        let status = signalled(folder.path(), COUNT, signal, SIG_IGN).wait();
        assert!(status.unwrap().success());
        let text = fs::read_to_string(folder.path().join("x")).unwrap();
        assert_eq!(text.lines().count(), COUNT);
    }
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        r#"echo old >file; chmod 444 file; ln -s file link; "$0" gen -o file || "$0" gen -o link"#;
    let (status, _, errors) = shell(folder.path(), script);
    assert!(status == 2 && errors.contains("read-only"), "{errors}");
    assert_eq!(
        fs::read_to_string(folder.path().join("file")).unwrap(),
        "old\n"
    );
}
