//! The builder as a user meets it. The tests that compile need `rust-src`, so they run with `--ignored`.

use std::fs;
use std::path::Path;
use std::process::Command;

use twinrand_build::{Builder, Error};

#[test]
fn missing_rust_src_says_how_to_get_it() {
    let empty = tempfile::tempdir().unwrap();
    let builder = Builder::new(".").target_dir(empty.path());
    let error = builder.rust_src(empty.path()).compile().unwrap_err();
    let message = format!("{error:?}");
    for part in ["rustup component add rust-src", "TWINRAND_RUST_SRC"] {
        assert!(message.contains(part), "{message}");
    }
    assert!(message.contains(empty.path().to_str().unwrap()));
}

#[test]
fn a_missing_crate_is_named() {
    let error = Builder::new("no-such-crate").compile().unwrap_err();
    assert!(matches!(&error, Error::Io { path, .. } if path == Path::new("no-such-crate")));
}

#[test]
fn only_a_build_script_can_build() {
    let error = Builder::new(".").build("kernels.ptx").unwrap_err();
    assert!(matches!(error, Error::NoOutDir));
}

/// A package that prints the PTX of `kernels`, which depends on `helper`.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::TempDir::with_prefix("with a space, and a comma").unwrap());
        let package = |name: &str, rest: &str| {
            format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n{rest}")
        };
        let builder = env!("CARGO_MANIFEST_DIR");
        let host = format!("[build-dependencies]\ntwinrand-build.path = '{builder}'\n[workspace]");
        project.write(
            "Cargo.toml",
            &package("host", &format!("{host}\nmembers = ['kernels']")),
        );
        project.write(
            "build.rs",
            r#"fn main() -> Result<(), twinrand_build::Error> {
                twinrand_build::Builder::new("kernels").compute_capability(80).build("k.ptx")
            }"#,
        );
        project.write(
            "src/main.rs",
            r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/k.ptx"))) }"#,
        );
        let kernels = package("kernels", "[dependencies]\nhelper.path = '../helper'");
        project.write("kernels/Cargo.toml", &kernels);
        project.write("helper/Cargo.toml", &package("helper", ""));
        project
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.path().join(path)).unwrap();
        self.write(path, &text.replace(old, new));
    }

    fn set_kernels(&self, code: &str) {
        let head = "#![no_std] #![feature(abi_ptx, stdarch_nvptx)]
            #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! {
                unsafe { core::arch::nvptx::trap() }
            }";
        self.write("kernels/src/lib.rs", &format!("{head}\n{code}"));
    }

    fn set_helper(&self, code: &str) {
        self.write("helper/src/lib.rs", &format!("#![no_std]\n{code}"));
    }

    /// What `cargo run --verbose` prints to each stream, if it succeeds, or else its errors.
    fn run(&self) -> Result<(String, String), String> {
        Self::outcome(&mut self.cargo(&["run", "--verbose", "--target-dir=target"]))
    }

    fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).current_dir(self.0.path());
        cargo
    }

    fn outcome(cargo: &mut Command) -> Result<(String, String), String> {
        let output = cargo.output().unwrap();
        let [out, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        if output.status.success() {
            Ok((out, log))
        } else {
            Err(log)
        }
    }

    #[track_caller]
    fn refuses(&self, parts: &[&str]) {
        let errors = self.run().unwrap_err();
        assert!(parts.iter().all(|it| errors.contains(it)), "{errors}");
    }
}

#[test]
#[ignore = "needs rust-src"]
fn a_build_script_follows_its_kernels() {
    let project = Project::new();
    project.set_kernels(
        r#"#[unsafe(no_mangle)] unsafe extern "ptx-kernel" fn store(out: *mut u32, i: u32) {
            unsafe { *out = helper::value(i) }
        }"#,
    );
    project.set_helper("pub fn value(_: u32) -> u32 { 123456 }");
    let (ptx, _) = project.run().unwrap();
    for part in [".target sm_80", ".entry store(", "123456"] {
        assert!(ptx.contains(part), "{ptx}");
    }
    // The first build made the lock file, which is watched.
    project.run().unwrap();
    let (_, log) = project.run().unwrap();
    assert!(log.contains("Fresh host"), "{log}");

    // A call is no fault by itself.
    project.set_helper("#[inline(never)] pub fn value(i: u32) -> u32 { i ^ 654321 }");
    let (ptx, _) = project.run().unwrap();
    assert!(ptx.contains("654321") && ptx.contains("call"), "{ptx}");

    project.set_helper("pub fn value(i: u32) -> u32 { [3, 1, 4][i as usize] }");
    project.refuses(&["kernel `store` can panic", "panic_bounds_check"]);
    project.edit("build.rs", ".build(", ".allow_panics().build(");
    assert!(project.run().unwrap().0.contains("trap;"));
    project.edit("build.rs", ".allow_panics()", "");
    project.set_helper("#[inline(never)] pub fn value(i: u32) -> u32 { 1000 / i }");
    project.refuses(&["`helper::value` and then", "div_by_zero"]);
    project.set_helper(
        "static STEPS: [fn(u32) -> u32; 3] = [|i| i + 1, |i| i * 7, |i| i.checked_sub(9).unwrap()];
         pub fn value(i: u32) -> u32 { STEPS[i as usize % 3](i / 3) }",
    );
    project.refuses(&["kernel `store` can panic", "unwrap_failed"]);
    project.set_helper(
        r#"unsafe extern "C" { safe fn tgammaf(x: f32) -> f32; }
           pub fn value(i: u32) -> u32 { tgammaf(i as f32) as u32 }"#,
    );
    project.refuses(&["kernel `store` calls `tgammaf`"]);
    project.set_helper("pub fn value(i: u32) -> u32 { i + 0.5 }");
    project.refuses(&["cannot add", "helper/src/lib.rs"]);

    project.set_helper("");
    project.set_kernels("");
    project.refuses(&["the crate has no kernel"]);
    project.edit("build.rs", r#"build("k.ptx")"#, "embed()");
    project.refuses(&["the kernel crate's own build script"]);
}

#[test]
#[ignore = "needs rust-src"]
fn vendored_sources_are_enough_and_the_kernel_crate_is_left_alone() {
    let project = Project::new();
    project.set_kernels(
        r#"#[unsafe(no_mangle)] unsafe extern "ptx-kernel" fn store(out: *mut u128) {
            unsafe { *out /= helper::value() }
        }"#,
    );
    project.set_helper("pub fn value() -> u128 { 4 }");
    // The kernels are a workspace of their own, with no lock file, and use one of the host's dependencies.
    project.edit(
        "Cargo.toml",
        "members = ['kernels']",
        "exclude = ['kernels', 'helper']",
    );
    project.edit(
        "kernels/Cargo.toml",
        "[dependencies]",
        "[workspace]\n[dependencies]\nitoa = '1'",
    );
    let (config, _) =
        Project::outcome(&mut project.cargo(&["vendor", "--respect-source-config"])).unwrap();
    project.write(".cargo/config.toml", &config);

    let mut run = project.cargo(&["run", "--frozen", "--target-dir=target"]);
    let (ptx, _) = Project::outcome(run.env("CARGO_HOME", project.0.path().join("empty"))).unwrap();
    assert!(ptx.contains(".entry store("), "{ptx}");
    let left = fs::read_dir(project.0.path().join("kernels")).unwrap();
    assert_eq!(left.count(), 2, "only the manifest and `src`");
}
