//! `add`, `extract` and `diff` of a library whose code is in kpack archives.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use test_builders::{CodeObject, Compression, Kernel, SplitLibrary, bundle, kpack};
use test_support::{repository, stdout_of};

use crate::add::new_crate;
use crate::kernels;

const LIBRARY: &str = "lib/libfft.so.0";
const TARGETS: [&str; 2] = ["gfx1100", "gfx942"];

const PROGRAM: &str = r#"
mod kernels {
    registry_runtime::kernel_registry!();
}
use registry_runtime::{Device, Launch};

fn main() -> registry_runtime::Result<()> {
    for gpu in ["gfx1100", "gfx942"] {
        let device = Device::dry_run(gpu)?;
        let stream = device.stream()?;
        // SAFETY: a dry run runs nothing.
        unsafe {
            kernels::forward(&stream, Launch::new([1, 1, 1], [64, 1, 1]), [7, 0, 0, 0])?;
            kernels::inverse(&stream, Launch::new([1, 1, 1], [64, 1, 1]), [9, 0, 0, 0])?;
        }
        for launch in device.take_launches() {
            println!("{} {} {:?}", launch.symbol, launch.target, launch.args);
        }
    }
    Ok(())
}
"#;

fn object(target: &str, kernel: &str) -> Vec<u8> {
    let kernel = Kernel::new(kernel).value(4);
    CodeObject::new(target).kernel(kernel).build()
}

/// A library with dead bytes, one object among its data, and two bundles in an archive for each
/// target. The second bundle has the kernel `second`. The archives serve another library too.
fn installation(second: &str) -> TempDir {
    let root = TempDir::new().unwrap();
    let write = |path: &str, bytes: Vec<u8>| {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    let library = SplitLibrary::new("fft", &["../.kpack/fft_@GFXARCH@.kpack"])
        .bundles(2)
        .dead_bytes(&bundle(&[("gfx90a", &object("gfx90a", "dead"))]))
        .data(&object("gfx942", "in_place"));
    write(LIBRARY, library.elf());
    for target in TARGETS {
        let entries = [
            ("fft#0", target, &object(target, "forward")[..]),
            ("fft#1", target, &object(target, second)),
            ("blas#0", target, &object(target, "foreign")),
        ];
        let archive = kpack(&entries, Compression::Zstd);
        write(&format!(".kpack/fft_{target}.kpack"), archive);
    }
    root
}

fn path_in(root: &TempDir, path: &str) -> String {
    root.path().join(path).to_str().unwrap().to_owned()
}

#[test]
fn a_split_library_is_added_and_launched_without_its_archives() {
    let root = installation("inverse");
    let scratch = new_crate("add-split-library");
    kernels(scratch.root(), &["add", &path_in(&root, LIBRARY)], 0);
    root.close().unwrap();

    let manifest = scratch.read("Cargo.toml");
    let has = ["in_place", "dead", "foreign"].map(|name| manifest.contains(&format!(".{name}]")));
    assert_eq!(has, [true, false, false], "{manifest}");
    kernels(scratch.root(), &["audit"], 0);
    scratch.write("src/main.rs", PROGRAM);
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    assert_eq!(
        stdout_of(&mut scratch.cargo("run")),
        "forward gfx1100 [7, 0, 0, 0]\ninverse gfx1100 [9, 0, 0, 0]\n\
         forward gfx942 [7, 0, 0, 0]\ninverse gfx942 [9, 0, 0, 0]\n"
    );
}

#[test]
fn extract_writes_the_live_objects_of_a_split_library() {
    let root = installation("inverse");
    kernels(root.path(), &["extract", LIBRARY, "--output", "out"], 0);
    let out = root.path().join("out");
    for (target, number, kernel) in [
        ("gfx1100", 1, "forward"),
        ("gfx1100", 2, "inverse"),
        ("gfx942", 1, "forward"),
        ("gfx942", 2, "inverse"),
        ("gfx942", 3, "in_place"),
    ] {
        let written = fs::read(out.join(format!("{target}/libfft-{number}.hsaco"))).unwrap();
        assert!(written == object(target, kernel), "{target} {kernel}");
    }
    let count = |folder: &Path| fs::read_dir(folder).unwrap().count();
    assert_eq!(count(&out), 2);
    assert_eq!(TARGETS.map(|target| count(&out.join(target))), [2, 3]);
}

#[test]
fn diff_compares_the_archives_of_two_equal_libraries() {
    let (old, new) = (installation("inverse"), installation("backward"));
    for path in [LIBRARY, "lib", ".kpack/fft_gfx942.kpack"] {
        let run = kernels(old.path(), &["diff", path, &path_in(&new, path)], 1);
        for words in ["inverse", "backward", "2 kernels the same"] {
            assert!(run.stdout.contains(words), "{run:?}");
        }
    }
}

#[test]
fn each_command_names_a_missing_archive() {
    let root = installation("inverse");
    fs::remove_dir_all(root.path().join(".kpack")).unwrap();
    let library = path_in(&root, LIBRARY);
    let scratch = new_crate("add-split-library-alone");
    let manifest = scratch.read("Cargo.toml");
    for args in [
        &["add", &library][..],
        &["extract", &library, "--output", "out"],
        &["diff", &library, &library],
    ] {
        let run = kernels(scratch.root(), args, 2);
        assert!(run.stderr.contains("fft_@GFXARCH@.kpack"), "{run:?}");
    }
    assert_eq!(scratch.read("Cargo.toml"), manifest);

    // The other files of a folder are still compared.
    fs::write(root.path().join("lib/k.hsaco"), object("gfx942", "k")).unwrap();
    let run = kernels(root.path(), &["diff", "lib", "lib"], 2);
    assert!(
        run.stdout.starts_with("2 kernels with no change"),
        "{run:?}"
    );
    assert!(run.stderr.contains("was not found in"), "{run:?}");
}
