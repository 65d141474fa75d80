//! Packages as they lie on other machines: in a workspace, read-only, with CRLF, beside a vendor's DLL.

use std::path::MAIN_SEPARATOR;

use test_builders::{CodeObject, Compression, Fatbin, Kernel, dll, ptx};
use test_support::ScratchCrate;

use crate::{command, finish, kernels};

const TABLE: &str = "[package.metadata.kernel-registry]\nobjects = ['k.co']\nkernels.k = {}\n";

fn object() -> Vec<u8> {
    CodeObject::new("gfx1100")
        .kernel(Kernel::new("k").value(4))
        .build()
}

fn pinned(name: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(name, TABLE);
    scratch.write("k.co", object());
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

#[test]
fn a_finding_points_at_the_manifest_of_its_member() {
    let workspace = ScratchCrate::empty("checkouts-workspace");
    workspace.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['gpu']",
    );
    workspace.write(
        "gpu/Cargo.toml",
        format!("{TABLE}[package]\nname = 'gpu'\nedition = '2024'"),
    );
    workspace.write("gpu/src/lib.rs", "");
    for command in ["audit", "accept"] {
        let said = kernels(workspace.root(), &[command, "--workspace"], 1).stderr;
        assert!(
            said.contains(&format!("--> gpu{MAIN_SEPARATOR}Cargo.toml:2:")),
            "{said}"
        );
    }
    let said = kernels(&workspace.root().join("gpu"), &["audit"], 1).stderr;
    assert!(said.contains("--> Cargo.toml:2:"), "{said}");
}

#[test]
fn an_audit_needs_no_target_folder() {
    let scratch = pinned("checkouts-read-only");
    // Permissions would not stop root, but nobody can make a folder below a file.
    let target = scratch.root().join("k.co/target");
    let run = |name| finish(command(scratch.root(), &[name]).env("CARGO_TARGET_DIR", &target));
    let audit = run("audit");
    assert_eq!(audit.status, 0, "{audit:?}");
    let accept = run("accept");
    let first_line = accept.stderr.lines().next().unwrap();
    assert!(
        accept.status == 2 && first_line.contains("cannot be written"),
        "{accept:?}"
    );
}

#[test]
fn a_failure_of_cargo_starts_with_its_cause() {
    let scratch = pinned("checkouts-cargo-fails");
    let keys = "[package]\nunknown = 1\nreadme = 'gone.md'\n";
    scratch.write(
        "Cargo.toml",
        scratch.read("Cargo.toml").replace("[package]\n", keys),
    );
    let said = kernels(scratch.root(), &["audit"], 2).stderr;
    let first_line = said.lines().next().unwrap();
    assert!(
        first_line.starts_with("error: `cargo package` failed: readme `gone.md`"),
        "{said}"
    );
}

#[test]
fn a_lock_with_other_line_endings_is_left_alone() {
    let scratch = pinned("checkouts-crlf");
    let lock = scratch.read("kernels.lock").replace('\n', "\r\n");
    scratch.write("kernels.lock", &lock);
    let said = kernels(scratch.root(), &["accept"], 0).stdout;
    assert_eq!(said, "checkouts-crlf has nothing new to pin\n");
    assert_eq!(scratch.read("kernels.lock"), lock);
}

#[test]
fn an_optional_library_in_the_package_is_a_warning() {
    let scratch = pinned("checkouts-vendor");
    let fatbin = Fatbin::new().ptx(90, &ptx(&[("k", &[".u32"])]), Compression::Lz4);
    scratch.write("vendor/net.dll", dll(&[&fatbin.build()]));
    for key in ["paths = ['vendor/*.dll']", "env = 'NET_DLL'"] {
        let library =
            format!("{{ replaces = 'net' }}\nlibraries.net = {{ {key}, optional = true }}");
        scratch.write_manifest(&TABLE.replace("{}", &library));
        let run = |name| finish(command(scratch.root(), &[name]).env("NET_DLL", "vendor/net.dll"));
        assert_eq!(run("accept").status, 0);
        let audit = run("audit");
        assert_eq!(audit.status, 0, "{audit:?}");
        assert!(
            audit.stderr.contains("warning[packaged-library]"),
            "{audit:?}"
        );
        assert!(audit.stderr.contains("found: vendor/net.dll"), "{audit:?}");
    }
}
