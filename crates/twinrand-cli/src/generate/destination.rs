//! Where `gen` writes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

use super::signals;

/// What `--output` names.
pub enum Target {
    Stdout,
    Stderr,
    /// A device, a pipe or an open descriptor. It is added to, and never replaced.
    Stream(PathBuf),
    /// A file, which need not exist yet, with every link to it followed.
    File(PathBuf),
}

impl Target {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else {
            return Ok(Self::Stdout);
        };
        // This also refuses a loop of links, so that the walk below ends.
        let is_stream = match fs::metadata(path) {
            Ok(existing) if existing.is_file() => {
                // A rename needs only the folder's permission, so the file's own is tried here.
                ensure!(!existing.permissions().readonly(), "it is read-only");
                File::options().append(true).open(path)?;
                false
            }
            Ok(_) => true,
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => return Err(error.into()),
        };
        // `canonicalize` cannot follow a link to a new file, and would go on past a descriptor to the
        // file that the shell has opened.
        let mut path = std::path::absolute(path)?;
        loop {
            let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            ensure!(!names_folder && !path.is_dir(), "it names a folder");
            let folder = path.parent().unwrap_or(&path);
            if let Some(descriptor) = Self::descriptor(folder, &path) {
                return Ok(descriptor);
            }
            match fs::read_link(&path) {
                Ok(next) => path = folder.join(next),
                Err(_) if is_stream => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(path)),
            }
        }
    }

    /// The target, if `folder` lists some process's open descriptors.
    fn descriptor(folder: &Path, path: &Path) -> Option<Self> {
        let folder = fs::canonicalize(folder).ok()?;
        let ours = fs::canonicalize("/dev/fd").is_ok_and(|ours| ours == folder);
        let listed = ours || (folder.starts_with("/proc") && folder.ends_with("fd"));
        listed.then(|| match path {
            path if ours && path.ends_with("1") => Self::Stdout,
            path if ours && path.ends_with("2") => Self::Stderr,
            path => Self::Stream(path.into()),
        })
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
            Self::Stream(_) | Self::File(_) => false,
        }
    }

    pub fn open(&self) -> Result<Destination> {
        Ok(match self {
            Self::Stdout => Destination::Stream(Box::new(io::stdout().lock())),
            Self::Stderr => Destination::Stream(Box::new(io::stderr())),
            Self::Stream(path) => {
                Destination::Stream(Box::new(File::options().append(true).open(path)?))
            }
            Self::File(path) => {
                let file = tempfile::Builder::new()
                    .prefix(".twinrand-")
                    .make_in(path.parent().unwrap_or(path), |name| File::create_new(name))?;
                signals::remove_when_interrupted(file.path().into())?;
                if let Ok(existing) = fs::metadata(path) {
                    file.as_file().set_permissions(existing.permissions())?;
                }
                Destination::Staged(file, path.clone())
            }
        })
    }
}

pub enum Destination {
    Stream(Box<dyn Write>),
    /// A file that takes its name only when it is whole. Dropping it removes it.
    Staged(NamedTempFile, PathBuf),
}

impl Destination {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(bytes),
            Self::Staged(file, _) => file.as_file_mut().write_all(bytes),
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
