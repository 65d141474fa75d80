use std::process::Command;

use insta::assert_snapshot;
use test_builders::{Arg, CodeObject, Kernel};
use test_support::{ScratchCrate, corpus, fixture, repository, stdout_of};

use crate::{command, finish, kernels};

/// What `cargo new` makes, kept out of this repository's workspace.
pub fn new_crate(name: &str) -> ScratchCrate {
    let scratch = ScratchCrate::empty(name);
    scratch.write("Cargo.toml", format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n\n[workspace]\n"));
    scratch.write("src/main.rs", "fn main() {}\n");
    scratch
}

/// Adds `file`, follows the printed steps, and returns the manifest and what the program prints.
pub fn add_and_run(name: &str, file: &std::path::Path) -> (String, String) {
    let scratch = new_crate(name);
    let added = kernels(scratch.root(), &["add", file.to_str().unwrap()], 0);
    scratch.write(
        "src/main.rs",
        added.stdout.split_once("`cargo run`:\n").unwrap().1,
    );
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    kernels(scratch.root(), &["audit"], 0);
    (
        scratch.read("Cargo.toml"),
        stdout_of(&mut scratch.cargo("run")),
    )
}

#[test]
fn one_add_and_its_steps_launch_a_kernel() {
    let (_, printed) = add_and_run("add-and-launch", &fixture("containers/host.dll"));
    assert!(printed.starts_with("launched "), "{printed}");
}

#[test]
#[ignore = "needs the corpus"]
fn one_add_of_a_real_library_and_its_steps_launch_a_kernel() {
    for (id, kernels) in [("A5", 25), ("A1", 80)] {
        let (manifest, printed) = add_and_run(&format!("add-{}", id.to_lowercase()), &corpus(id));
        assert_eq!(manifest.matches("\nargs = [").count(), kernels);
        assert!(printed.starts_with("launched "), "{printed}");
    }
}

#[test]
fn formatting_and_comments_are_kept() {
    let scratch = ScratchCrate::empty("add-keeps-formatting");
    let manifest = r#"[package]
name    = "k"   # aligned
version = "0.1.0"

[package.metadata.kernel-registry]
objects = [
  'old.hsaco', # the first
]

[package.metadata.kernel-registry.kernels]
# ours
old = { }

[dependencies]
gpu = { package = "registry-runtime", version = "0.1" }

[build-dependencies]
registry-build = "0.1"

[workspace]
"#;
    scratch.write("Cargo.toml", manifest.replace('\n', "\r\n"));
    scratch.write("src/lib.rs", "gpu::kernel_registry!(crate = gpu);");
    scratch.write("build.rs", "fn main() {}");
    scratch.write(
        "old.hsaco",
        CodeObject::new("gfx90a").kernel(Kernel::new("old")).build(),
    );
    let pad = |offset| Arg::value(offset, 4).named("pad");
    let new = [
        Kernel::new("old"),
        // llvm-cxxfilt: void blas::scaleBy<float>(float const*, float), and likewise for double
        Kernel::new("_ZN4blas7scaleByIfEEvPKT_S1_")
            .pointer()
            .value(4),
        Kernel::new("_ZN4blas7scaleByIdEEvPKT_S1_")
            .pointer()
            .value(8),
        Kernel::new("1 spaced")
            .arg(Arg::value(0, 4).named("row count"))
            .arg(pad(4))
            .arg(pad(8)),
        Kernel::new("image").arg(Arg::new(0, 8, "image")),
    ];
    scratch.write(
        "new [1].hsaco",
        CodeObject::new("gfx1100").kernels(new).build(),
    );

    let run = kernels(scratch.root(), &["add", "new [1].hsaco"], 0);
    let edited = scratch.read("Cargo.toml");
    assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
    assert_snapshot!(edited.replace("\r\n", "\n"));
    assert!(
        run.stderr.contains("left out `image`") && run.stdout.contains("registry_build::audit();")
    );
    assert_eq!(scratch.read("build.rs"), "fn main() {}");

    kernels(
        scratch.root(),
        &["add", "new [1].hsaco", "*scaleBy<float>*"],
        0,
    );
    assert_eq!(scratch.read("Cargo.toml"), edited);
}

#[test]
fn a_failure_leaves_everything_as_it_was() {
    let scratch = new_crate("add-fails-whole");
    let path = |name: &str| fixture(name).to_str().unwrap().to_owned();
    kernels(scratch.root(), &["add", &path("saxpy/gfx1100.hsaco")], 0);
    let state = || {
        (
            scratch.read("Cargo.toml"),
            scratch.read("kernels.lock"),
            scratch.root().join("kernels").read_dir().unwrap().count(),
        )
    };
    let before = state();

    assert!(
        kernels(scratch.root(), &["add", &path("saxpy/gfx1100-v6.hsaco")], 2)
            .stderr
            .contains("declared already")
    );
    assert!(
        kernels(
            scratch.root(),
            &["add", &path("saxpy/gfx90a.hsaco"), "nope"],
            2
        )
        .stderr
        .contains("no kernel matches")
    );
    assert!(
        kernels(scratch.root(), &["add", &path("assorted/gfx1100.hsaco")], 2)
            .stderr
            .contains("another file")
    );
    scratch.copy(&fixture("saxpy/gfx1100-v6.hsaco"), "kernels/gfx1100.hsaco");
    assert!(
        kernels(scratch.root(), &["add", &path("saxpy/gfx90a.hsaco")], 2)
            .stderr
            .contains("no longer as")
    );
    assert_eq!(state(), before);
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_the_old_files_whole() {
    let scratch = new_crate("add-disk-full");
    scratch.copy(&fixture("saxpy/gfx1100.hsaco"), "a.hsaco");
    scratch.copy(&fixture("assorted/gfx1100.hsaco"), "b.hsaco");
    kernels(scratch.root(), &["add", "a.hsaco"], 0);
    let state = || (scratch.read("Cargo.toml"), scratch.read("kernels.lock"));
    let before = state();

    // Past this limit a write fails as on a full disk, or, with no trap, kills the process midway.
    for (trap, status) in [("trap '' XFSZ", 2), (":", -1)] {
        let script = format!("{trap}; ulimit -c 0; ulimit -f 1; exec \"$0\" add b.hsaco");
        let mut limited = Command::new("sh");
        let run = finish(
            limited
                .args(["-c", &script, env!("CARGO_BIN_EXE_cargo-kernels")])
                .current_dir(scratch.root()),
        );
        assert_eq!(
            (run.status, state()),
            (status, before.clone()),
            "{}",
            run.stderr
        );
    }
    kernels(scratch.root(), &["audit"], 0);
}

#[test]
fn adds_at_the_same_time_lose_nothing() {
    let scratch = new_crate("add-concurrently");
    let names = ["a", "b", "c", "d"];
    std::thread::scope(|scope| {
        for name in names {
            scratch.write(
                name,
                CodeObject::new("gfx90a").kernel(Kernel::new(name)).build(),
            );
            let mut add = command(scratch.root(), &["add", name]);
            scope.spawn(move || stdout_of(&mut add));
        }
    });
    assert!(
        kernels(scratch.root(), &["audit"], 0)
            .stdout
            .contains("has 4 kernels")
    );
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_object_is_declared_with_its_sources_types() {
    let metadata = "[package.metadata.kernel-registry]\ntargets = [\"gfx1100\"]\n\
                    sources.k = { files = [\"k.hip\"], prebuilt = \"pre\" }\n";
    let scratch = ScratchCrate::new("add-prebuilt", metadata);
    scratch.write(
        "k.hip",
        "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void fill(float v, long* y) { __builtin_amdgcn_s_sleep(1); }\n",
    );
    kernels(scratch.root(), &["build"], 0);
    kernels(scratch.root(), &["add", "pre/gfx1100/k.hsaco"], 0);

    let manifest = scratch.read("Cargo.toml");
    assert!(
        manifest.contains(r#"args = ["v: f32", "y: *mut i64"]"#),
        "{manifest}"
    );
    assert!(!manifest.contains("objects"), "{manifest}");
    let audit = kernels(scratch.root(), &["audit"], 0).stdout;
    assert_eq!(
        audit.matches("checked against metadata, DWARF").count(),
        2,
        "{audit}"
    );
}
