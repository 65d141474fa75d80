//! A library crate under a real compiler cache, which only knows the files that rustc has read.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use test_support::{installed, stdout_of};

use crate::package::{OBJECTS, Package, like_saxpy};

/// An sccache server of the test's own, with its socket, settings and cache in a temporary folder.
struct Sccache {
    server: Child,
    folder: TempDir,
}

impl Sccache {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config"), "").unwrap();
        let server = Self::command(&folder)
            .env("SCCACHE_START_SERVER", "1")
            .env("SCCACHE_NO_DAEMON", "1")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut sccache = Self { server, folder };
        while !sccache.folder.path().join("socket").exists() {
            assert_eq!(sccache.server.try_wait().unwrap(), None, "sccache ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        sccache
    }

    fn command(folder: &TempDir) -> Command {
        let mut command = Command::new(installed("sccache/bin/sccache"));
        Self::isolate(&mut command, folder);
        command
    }

    /// Keeps `command` from any other server or storage that the machine has set up.
    fn isolate(command: &mut Command, folder: &TempDir) {
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("SCCACHE_") {
                command.env_remove(name);
            }
        }
        command
            .env("SCCACHE_SERVER_UDS", folder.path().join("socket"))
            .env("SCCACHE_CONF", folder.path().join("config"))
            .env("SCCACHE_DIR", folder.path().join("cache"));
    }

    /// Builds the package through the cache, and returns what its program prints.
    fn run(&self, package: &Package) -> String {
        let mut cargo = package.cargo("run");
        Self::isolate(&mut cargo, &self.folder);
        // sccache passes over incremental builds. The dependencies stay as other tests build them.
        let name = package.root().file_name().unwrap().display();
        cargo.arg(format!(
            "--config=profile.dev.package.{name}.incremental=false"
        ));
        stdout_of(cargo.env("RUSTC_WRAPPER", installed("sccache/bin/sccache")))
    }

    fn has_had_a_hit(&self) -> bool {
        stdout_of(Self::command(&self.folder).arg("--show-stats")).contains("Cache hits (Rust)")
    }
}

impl Drop for Sccache {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

const LIBRARY: &str = "registry_runtime::kernel_registry!();";

const PROGRAM: &str = r#"
fn main() {
    print!("{}", sccache_a_changed_record_is_compiled_again::FILL.code()[0].symbol());
}"#;

#[test]
#[ignore = "needs sccache"]
fn a_changed_record_is_compiled_again() {
    let package = Package::new(OBJECTS, r#"fill = { symbol = "fill_a" }"#);
    package.object("gfx1100", [like_saxpy("fill_a"), like_saxpy("fill_b")]);
    package.write("src/lib.rs", LIBRARY);
    package.write("src/main.rs", PROGRAM);
    package.accept();
    let sccache = Sccache::start();
    assert_eq!(sccache.run(&package), "fill_a");

    // The same source again shows that the library does come from the cache.
    package.write("src/lib.rs", LIBRARY);
    assert_eq!(sccache.run(&package), "fill_a");
    assert!(sccache.has_had_a_hit());

    // The source and the embedded object stay the same, so only the record tells the builds apart.
    package.declare(OBJECTS, r#"fill = { symbol = "fill_b" }"#);
    package.accept();
    assert_eq!(sccache.run(&package), "fill_b");
}
