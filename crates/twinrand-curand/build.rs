//! Gives the library cuRAND's symbol version on Linux, and on request its soname.

use std::env::var;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=symbols.map");
    println!("cargo::rustc-check-cfg=cfg(versioned_symbols)");
    if var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let link = |argument: &str| println!("cargo::rustc-cdylib-link-arg={argument}");
    // The threads of a host generator run the library's code for as long as the process lives.
    link("-Wl,-z,nodelete");
    if cfg!(feature = "as-libcurand") {
        link("-Wl,-soname,libcurand.so.10");
    }

    // rustc has a version script of its own, and GNU ld takes no second. rustup's toolchains bring an lld.
    let sysroot = Command::new(var("RUSTC")?)
        .arg("--print=sysroot")
        .output()?;
    let sysroot = String::from_utf8(sysroot.stdout)?;
    let lld = format!("{}/lib/rustlib/{}/bin/gcc-ld", sysroot.trim(), var("HOST")?);
    if !Path::new(&lld).exists() {
        println!("cargo::warning=this toolchain has no lld, so the symbols have no version");
        return Ok(());
    }
    link(&format!("-B{lld}"));
    link("-fuse-ld=lld");
    link("-Xlinker");
    link(&format!(
        "--version-script={}/symbols.map",
        var("CARGO_MANIFEST_DIR")?
    ));
    println!("cargo::rustc-cfg=versioned_symbols");
    Ok(())
}
