//! Building a C program against one library or the other, and running it.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use tempfile::TempDir;
use twinrand_tests::harness::found;
use twinrand_tests::libcurand;

/// A library and the folder of its `curand.h`.
#[derive(Clone)]
pub struct Library {
    pub file: PathBuf,
    pub include: PathBuf,
}

impl Library {
    /// cargo puts it beside the test.
    pub fn ours() -> Self {
        let test = std::env::current_exe().unwrap();
        Self {
            file: test.with_file_name("libtwinrand_curand.so"),
            include: "include".into(),
        }
    }

    pub fn nvidias() -> Option<Self> {
        let name = libcurand::file();
        let loaded = found("libcurand", libcurand::load(&name));
        let variable = "TWINRAND_CURAND_INCLUDE";
        let include = found("curand_header", std::env::var(variable).context(variable));
        let (_, include) = (loaded?, include?.into());
        // SAFETY: `dladdr` fills the struct in, with a name that lives as long as the library.
        let file = unsafe {
            let mut info = std::mem::zeroed();
            assert_ne!(
                libc::dladdr(function(&name, "curandGetVersion"), &mut info),
                0
            );
            OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into()
        };
        Some(Self { file, include })
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap()
    }
}

/// The function that has this name and cuRAND's symbol version, or null.
pub fn function(library: &OsStr, name: &str) -> *mut c_void {
    let [library, name] = [library.as_bytes(), name.as_bytes()].map(|it| CString::new(it).unwrap());
    // SAFETY: the strings are terminated, and both libraries are safe to load.
    unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        libc::dlvsym(library, name.as_ptr(), c"libcurand.so.10".as_ptr())
    }
}

/// A program, in a folder of its own that is first on its library path.
pub struct Program {
    folder: TempDir,
    library: Library,
}

pub fn compile(arguments: impl FnOnce(&mut Command) -> &mut Command) {
    let mut cc = Command::new("cc");
    let status = arguments(cc.args(["-O1", "-Wall", "-Werror", "-pthread"])).status();
    assert!(status.unwrap().success(), "{cc:?}");
}

impl Program {
    pub fn build(source: &str, library: &Library) -> Self {
        Self::build_with(source, library, &[])
    }

    pub fn build_with(source: &str, library: &Library, flags: &[&OsStr]) -> Self {
        let program = Self {
            folder: tempfile::tempdir().unwrap(),
            library: library.clone(),
        };
        compile(|cc| {
            cc.args([source, "-isystem"]).arg(&library.include);
            cc.arg(&library.file).args(flags).args(["-ldl", "-o"]);
            cc.arg(program.beside("program"))
        });
        program
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Puts our library where the program finds it as cuRAND.
    pub fn install_ours(self) -> Self {
        std::fs::copy(Library::ours().file, self.beside("libcurand.so.10")).unwrap();
        self
    }

    /// Its standard output and standard error. It must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str], variables: &[(&str, &Path)]) -> (String, String) {
        let path = std::env::join_paths([self.folder.path(), self.library.folder()]).unwrap();
        let mut command = Command::new(self.beside("program"));
        command
            .args(arguments)
            .env_clear()
            .env("LD_LIBRARY_PATH", path);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let [text, errors] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.success(), "{}: {text}{errors}", output.status);
        (text, errors)
    }
}
