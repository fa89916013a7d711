//! The versions of CUDA that there are kernels of.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::nvcc::{self, Kernels};

#[derive(Clone)]
pub struct Toolkit {
    pub version: (u32, u32),
    /// Where the kernels that it built are. The installed toolkit has none, and builds them now.
    folder: Option<PathBuf>,
}

fn version_in(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// The installed toolkit, and one for each folder, such as `11.8`, in `TWINRAND_TOOLKITS`.
pub fn all() -> Result<Vec<Toolkit>> {
    let nvcc = Command::new("nvcc").arg("--version").output();
    let text = String::from_utf8(nvcc.context("starting nvcc")?.stdout)?;
    let installed = text.split("release ").nth(1);
    let installed = installed.and_then(|rest| version_in(rest.split(',').next()?));
    let mut all = vec![Toolkit {
        version: installed.context("nvcc gives no version")?,
        folder: None,
    }];
    if let Some(parent) = std::env::var_os("TWINRAND_TOOLKITS") {
        for entry in std::fs::read_dir(parent).context("reading TWINRAND_TOOLKITS")? {
            let folder = entry?.path();
            let version = folder
                .file_name()
                .and_then(|name| version_in(name.to_str()?));
            all.push(Toolkit {
                version: version.with_context(|| format!("{folder:?} is named for no version"))?,
                folder: Some(folder),
            });
        }
    }
    Ok(all)
}

impl Toolkit {
    pub fn math(&self) -> Result<Kernels> {
        static BUILT: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| nvcc::build("math"));
        self.load("math.cubin", &BUILT)
    }

    pub fn operators(&self) -> Result<Kernels> {
        static BUILT: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| nvcc::build("operators"));
        self.load("operators.cubin", &BUILT)
    }

    fn load(&self, name: &str, installed: &LazyLock<Result<Vec<u8>>>) -> Result<Kernels> {
        let Some(file) = self.folder.as_ref().map(|folder| folder.join(name)) else {
            return Kernels::load(installed);
        };
        Kernels::load(&std::fs::read(&file).with_context(|| format!("reading {file:?}")))
    }
}

impl Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.version.0, self.version.1)
    }
}
