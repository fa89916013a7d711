//! Where NVIDIA's libcurand may be.
//!
//! The loader stops at the first file of that name, which may be our own stand-in. So this lists the others
//! that it would have come to.

use std::env;
use std::path::PathBuf;

pub(super) const LIBCURAND: &str = if cfg!(windows) {
    "curand64_10.dll"
} else {
    "libcurand.so.10"
};

/// The last resort, which the loader need not know.
pub const TOOLKIT_LIBCURAND: &str = "/usr/local/cuda/lib64/libcurand.so.10";

/// The file that the user has named.
pub fn named_file() -> Option<PathBuf> {
    let name = env::var_os("TWINRAND_LIBCURAND");
    name.filter(|name| !name.is_empty()).map(PathBuf::from)
}

/// The files of cuRAND's name, in the loader's order.
pub fn files_on_the_loaders_path() -> Vec<PathBuf> {
    let path = env::var_os("LD_LIBRARY_PATH");
    let folders = path.iter().flat_map(env::split_paths);
    let mut files: Vec<_> = folders.map(|folder| folder.join(LIBCURAND)).collect();
    files.extend(loader::later_files());
    files.retain(|file| file.is_file());
    files
}

pub use loader::loaded_files;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod loader {
    use std::path::PathBuf;

    /// The libraries of this process, which only glibc is asked for.
    pub fn loaded_files() -> Vec<PathBuf> {
        Vec::new()
    }

    pub fn later_files() -> Vec<PathBuf> {
        Vec::new()
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod loader {
    use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use super::LIBCURAND;

    /// glibc's `Dl_serinfo`. The folders' names lie after the last of them.
    #[repr(C)]
    struct SearchPath {
        bytes: usize,
        count: c_uint,
        folders: [Folder; 0],
    }

    /// glibc's `Dl_serpath`.
    #[repr(C)]
    struct Folder {
        name: *const c_char,
        flags: c_uint,
    }

    fn path_of(name: &[u8]) -> PathBuf {
        OsStr::from_bytes(name).into()
    }

    /// The libraries of this process, after an empty name for its program.
    pub fn loaded_files() -> Vec<PathBuf> {
        unsafe extern "C" fn note(
            it: *mut libc::dl_phdr_info,
            _: usize,
            all: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader gives a terminated name, and passes on the vector below.
            unsafe {
                let name = CStr::from_ptr((*it).dlpi_name).to_bytes();
                (*all.cast::<Vec<PathBuf>>()).push(path_of(name));
            }
            0
        }
        let mut files = Vec::<PathBuf>::new();
        // SAFETY: `note` takes this type, and is called only until this returns.
        unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
        files
    }

    /// Where the loader looks for the libraries that a loaded file needs.
    fn search_path(file: &Path) -> Vec<PathBuf> {
        let name = CString::new(file.as_os_str().as_bytes()).unwrap_or_default();
        // SAFETY: these are dlinfo(3)'s steps. The handle is open until the end, and the buffer is aligned and
        // has the size that the loader asked for.
        unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if handle.is_null() {
                return Vec::new();
            }
            let mut size: SearchPath = std::mem::zeroed();
            libc::dlinfo(handle, libc::RTLD_DI_SERINFOSIZE, (&raw mut size).cast());
            let mut buffer = vec![0u64; size.bytes.max(size_of::<SearchPath>()).div_ceil(8)];
            let path = buffer.as_mut_ptr().cast::<SearchPath>();
            path.write(size);
            let is_filled = libc::dlinfo(handle, libc::RTLD_DI_SERINFO, path.cast()) == 0;
            libc::dlclose(handle);
            let first = (&raw const (*path).folders).cast::<Folder>();
            (0..if is_filled { (*path).count as usize } else { 0 })
                .map(|k| (*first.add(k)).name)
                .filter(|name| !name.is_null())
                .map(|name| path_of(CStr::from_ptr(name).to_bytes()))
                .collect()
        }
    }

    /// After `LD_LIBRARY_PATH` come the run paths, as those of pip's wheels, then the cache, and then the
    /// system's folders.
    pub fn later_files() -> Vec<PathBuf> {
        let system = search_path("libc.so.6".as_ref());
        let loaded = loaded_files();
        let run_paths = loaded.iter().flat_map(|file| search_path(file));
        let run_paths = run_paths.filter(|folder| !system.contains(folder));
        let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
        let cached = cache.split(|&byte| byte == 0).map(path_of);
        let cached = cached.filter(|file| file.is_absolute() && file.ends_with(LIBCURAND));
        (run_paths.map(|folder| folder.join(LIBCURAND)))
            .chain(cached)
            .chain(system.iter().map(|folder| folder.join(LIBCURAND)))
            .collect()
    }
}
