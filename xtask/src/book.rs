//! The manual, as an mdBook.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools;

const BOOK: &str = "target/book";

/// Builds it, and checks every link inside it and in the pages beside it.
pub fn build(sh: &Shell) -> Result<()> {
    let contents =
        sh.read_file("docs/SUMMARY.md")? + &sh.read_file("CONTRIBUTING.md")?.replace("docs/", "");
    for page in sh.read_dir("docs")? {
        let name = page.file_name().unwrap_or_default().to_string_lossy();
        let is_listed = name == "SUMMARY.md" || contents.contains(&format!("({name})"));
        ensure!(
            is_listed || !name.ends_with(".md"),
            "neither docs/SUMMARY.md nor CONTRIBUTING.md has {name}"
        );
    }
    let tools = tools::book(sh)?;
    cmd!(sh, "{tools}/mdbook build").run()?;
    let pages = cmd!(sh, "git ls-files *.md").read()?;
    let (pages, built) = (pages.lines(), format!("{BOOK}/*.html"));
    // The page for a missing address links to the root of a server.
    cmd!(sh, "{tools}/lychee --offline --include-fragments --no-progress --exclude-path 404.html {built} {pages...}").run()?;
    println!("the manual is in {BOOK}");
    Ok(())
}
