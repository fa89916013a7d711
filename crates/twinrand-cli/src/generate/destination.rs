//! Where `gen` writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::NamedTempFile;

pub enum Destination {
    Stream(Box<dyn Write>),
    /// A file that takes its name only when it is whole. Dropping it removes it.
    Staged(NamedTempFile, PathBuf),
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::Stream(Box::new(io::stdout().lock())));
        };
        let existing = fs::metadata(path).ok();
        // A device or a pipe is written, not replaced.
        if existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
        {
            return Ok(Self::Stream(Box::new(File::create(path)?)));
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let file = tempfile::Builder::new()
            .prefix(".twinrand-")
            .make_in(folder, |name| File::create_new(name))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self::Staged(file, path))
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(bytes),
            Self::Staged(file, _) => file.as_file_mut().write_all(bytes),
        }
    }

    /// The file to remove if the process is interrupted.
    pub fn staging_path(&self) -> Option<&Path> {
        match self {
            Self::Stream(_) => None,
            Self::Staged(file, _) => Some(file.path()),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush(),
            Self::Staged(file, path) => {
                // Some file systems report a full disk only now.
                file.as_file().sync_all()?;
                Ok(file.persist(path).map(drop)?)
            }
        }
    }
}
