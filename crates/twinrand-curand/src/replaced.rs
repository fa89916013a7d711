//! Which cuRAND this library stands in for.

use std::env;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use libloading::Library;
use twinrand::internal::drop_in::{
    Dialect, TOOLKIT_LIBCURAND, files_on_the_loaders_path, loaded_files, named_file,
};

use crate::status::{Result, explained};
use crate::types::CURAND_VERSION;
use crate::types::curandStatus::{
    CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_VERSION_MISMATCH,
};

/// The versions that were compared with this library. Earlier ones start again at a setter that changes nothing.
const CHECKED: RangeInclusive<c_int> = 10_209..=10_405;

/// The major, minor and patch number of a version.
pub fn parts(version: c_int) -> [c_int; 3] {
    [version / 1000, version % 1000 / 100, version % 100]
}

fn dotted(version: c_int) -> String {
    parts(version).map(|part| part.to_string()).join(".")
}

/// What the replaced library's `curandGetVersion` gives.
pub fn version() -> Result<c_int> {
    static FOUND: AtomicI32 = AtomicI32::new(0);
    if FOUND.load(Relaxed) == 0 {
        FOUND.store(find()?, Relaxed);
    }
    Ok(FOUND.load(Relaxed))
}

/// [`version`], if its values are known.
pub fn checked_version() -> Result<c_int> {
    let version = version()?;
    if CHECKED.contains(&version) {
        return Ok(version);
    }
    let [found, first, last] = [version, *CHECKED.start(), *CHECKED.end()].map(dotted);
    Err(explained(
        CURAND_STATUS_VERSION_MISMATCH,
        format_args!(
            "this program has cuRAND {found}, and only the values of {first} to {last} are known: \
             for those of one of them, set TWINRAND_CURAND_VERSION to it"
        ),
    ))
}

/// Whose values a new host generator gives.
pub fn host_dialect() -> Result<Dialect> {
    let of_host = match setting("TWINRAND_HOST").as_deref() {
        None => true,
        Some("gpu") => false,
        Some(other) => return refuse("TWINRAND_HOST", "`gpu` or unset", other),
    };
    let version = checked_version()?;
    Ok(Dialect { version, of_host })
}

fn setting(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(|value| value.to_string_lossy().into_owned())
}

fn refuse<T>(name: &str, expected: &str, value: impl std::fmt::Debug) -> Result<T> {
    Err(explained(
        CURAND_STATUS_INITIALIZATION_FAILED,
        format_args!("{name} must be {expected}, but is {value:?}"),
    ))
}

fn find() -> Result<c_int> {
    if let Some(text) = setting("TWINRAND_CURAND_VERSION") {
        let refused = || refuse("TWINRAND_CURAND_VERSION", "a version such as 10.3.9", &text);
        return parse(&text).map_or_else(refused, Ok);
    }
    let loaded = loaded_files();
    let first_loaded = |prefix: &str, function| {
        let has_prefix = |file: &&PathBuf| {
            let name = file.file_name().unwrap_or_default();
            name.as_encoded_bytes().starts_with(prefix.as_bytes())
        };
        let mut files = loaded.iter().filter(has_prefix);
        files.find_map(|file| ask(file, function))
    };
    if let Some(version) = first_loaded("libcurand", "curandGetVersion") {
        return Ok(version);
    }
    let named = named_file();
    // SAFETY: the user says that it is cuRAND, whose initialisers are safe to run.
    let fails_to_load = |file: &&PathBuf| unsafe { open(file) }.is_none();
    if let Some(file) = named.as_ref().filter(fails_to_load) {
        return refuse("TWINRAND_LIBCURAND", "a library that can be loaded", file);
    }
    let mut files = named.into_iter().chain(files_on_the_loaders_path());
    Ok(files
        .find_map(|file| ask(&file, "curandGetVersion"))
        .or_else(|| first_loaded("libcudart", "cudaRuntimeGetVersion").map(shipped_with))
        .or_else(|| ask(TOOLKIT_LIBCURAND.as_ref(), "curandGetVersion"))
        .unwrap_or(CURAND_VERSION))
}

/// Takes `10.3.9`, or `10.3.9.90` as its file and its wheel have it.
fn parse(text: &str) -> Option<c_int> {
    let numbers = text.trim().split('.').map(|part| part.parse::<u16>().ok());
    match numbers.collect::<Option<Vec<_>>>()?[..] {
        [major @ 1..100, minor @ ..10, patch @ ..100]
        | [major @ 1..100, minor @ ..10, patch @ ..100, _] => {
            Some(c_int::from(major) * 1000 + c_int::from(minor * 100 + patch))
        }
        _ => None,
    }
}

/// The cuRAND of the toolkit that has this version of the runtime. Outside [`CHECKED`] it is a guess.
fn shipped_with(runtime: c_int) -> c_int {
    match (runtime / 1000, runtime % 1000 / 10) {
        (..=10, _) => 10_100,
        (11, minor @ ..8) => 10_203 + minor,
        (11, _) => 10_300,
        (12, minor) => 10_301 + minor,
        (major, minor) => 10_400 + 100 * (major - 13) + minor,
    }
}

/// A library, which stays loaded: unloading cuRAND while another thread loads it crashes its exit handlers.
///
/// # Safety
/// Its initialisers are safe to run.
unsafe fn open(file: &Path) -> Option<ManuallyDrop<Library>> {
    // SAFETY: loading runs only the initialisers, and the library is never unloaded.
    unsafe { Library::new(file) }.ok().map(ManuallyDrop::new)
}

/// The version that one of NVIDIA's libraries gives, unless the file is a copy of this one.
fn ask(file: &Path, function: &str) -> Option<c_int> {
    let mut version = 0;
    // SAFETY: a file with the name of NVIDIA's library is that, and both functions have this signature.
    let status = unsafe {
        let library = open(file)?;
        if library.get::<*const u8>("twinrand_stand_in").is_ok() {
            return None;
        }
        let function = library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(function);
        function.ok()?(&mut version)
    };
    (status == 0 && version > 0).then_some(version)
}
