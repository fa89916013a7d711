//! Copying an example to where its relative paths would lead nowhere.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::Shell;

/// `dependency` gives what names one of our crates in the copy's manifests, such as `path = "…"`.
pub fn copy(sh: &Shell, from: &Path, to: &Path, dependency: &dyn Fn(&str) -> String) -> Result<()> {
    ensure!(!sh.path_exists(to), "{} exists already", to.display());
    sh.create_dir(to)?;
    for source in sh.read_dir(from)? {
        let target = to.join(source.strip_prefix(from)?);
        if source.is_dir() {
            copy(sh, &source, &target, dependency)?;
        } else if source.ends_with("Cargo.toml") {
            let lines = Vec::from_iter(
                sh.read_file(source)?
                    .lines()
                    .map(|line| redirected(line, dependency)),
            );
            sh.write_file(target, lines.join("\n") + "\n")?;
        } else {
            sh.copy_file(source, target)?;
        }
    }
    Ok(())
}

fn redirected(line: &str, dependency: &dyn Fn(&str) -> String) -> String {
    let parts = line.split_once("path = \"../").and_then(|(before, rest)| {
        let (path, after) = rest.split_once('"')?;
        Some([before, &dependency(path.rsplit_once("crates/")?.1), after].concat())
    });
    parts.unwrap_or(line.into())
}
