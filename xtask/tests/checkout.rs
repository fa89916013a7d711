//! What Git for Windows does to the source by default.

use xshell::{Shell, cmd};

#[test]
fn a_checkout_with_autocrlf_changes_no_byte() -> anyhow::Result<()> {
    let sh = Shell::new()?;
    sh.change_dir("..");
    // A repository of its own, so that the source need not be in one.
    let scratch = sh.create_temp_dir()?;
    let (repository, copy) = (scratch.path().join("git"), scratch.path().join("copy/"));
    cmd!(sh, "git init --quiet --bare {repository}").run()?;
    let git = || {
        cmd!(
            sh,
            "git -c core.autocrlf=true --git-dir {repository} --work-tree ."
        )
    };
    let sources = ".gitattributes .ci LICENSE-* bench crates examples tests xtask";
    git().arg("add").args(sources.split(' ')).run()?;
    git()
        .args(["checkout-index", "--all", "--prefix"])
        .arg(&copy)
        .run()?;

    let files = git().arg("ls-files").read()?;
    assert!(files.contains(".ptx"));
    for file in files.lines() {
        let is_same = sh.read_binary_file(file)? == sh.read_binary_file(copy.join(file))?;
        assert!(is_same, "{file} was changed");
    }
    Ok(())
}
