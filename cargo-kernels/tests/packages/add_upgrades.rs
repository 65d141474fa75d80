//! `add` of a file or a folder whose name the package has already.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_builders::Kernel;
use test_support::{ScratchCrate, stdout_of};

use crate::add::new_crate;
use crate::add_trees::{TARGETS, add, copies, kernel, keys, library, object, strings, table};
use crate::kernels;

fn state(scratch: &ScratchCrate) -> (String, String, Vec<Vec<u8>>) {
    let read = |path| fs::read(scratch.root().join("kernels").join(path)).unwrap();
    let files = copies(scratch).into_iter().map(read).collect();
    (
        scratch.read("Cargo.toml"),
        scratch.read("kernels.lock"),
        files,
    )
}

#[test]
fn files_of_one_name_for_two_targets_are_kept_apart_and_each_is_upgraded_alone() {
    let elsewhere = ScratchCrate::empty("targets-elsewhere");
    for (name, folders, expected) in [
        ("targets-by-folder", TARGETS, "gfx942/k.hsaco"),
        ("targets-in-turn", ["out", "out"], "k.hsaco"),
    ] {
        let scratch = new_crate(name);
        let add_build = |index: usize, version| {
            let path = format!("{}/k.hsaco", folders[index]);
            elsewhere.write(&path, object(TARGETS[index], [kernel("k", version)]));
            add(&scratch, &elsewhere.root().join(path), &[], 0).stdout
        };
        add_build(0, 0);
        assert!(add_build(1, 0).contains("target added"));
        for index in [0, 1] {
            let printed = add_build(index, 1);
            let change = format!("only code changed  k  ({})", TARGETS[index]);
            assert!(printed.contains(&change), "{printed}");
            assert_eq!(copies(&scratch), ["gfx1100/k.hsaco", expected]);
        }
    }
}

#[test]
fn a_new_release_renews_the_entries_that_were_not_edited() {
    let elsewhere = ScratchCrate::empty("upgrade-elsewhere");
    let old = ["edited", "gone", "same", "wider"].map(|name| kernel(name, 0));
    elsewhere.write("libk.so.1.0", library(&[&old], 0));
    let scratch = new_crate("upgrade");
    add(&scratch, &elsewhere.root().join("libk.so.1.0"), &[], 0);
    let manifest = scratch.read("Cargo.toml").replacen("arg0:", "out:", 1);
    let header = "[package.metadata.kernel-registry.kernels.wider]";
    let commented = format!("# Mine.\n{header}");
    scratch.write("Cargo.toml", manifest.replace(header, &commented));

    let release = |edited: Kernel| {
        let new = [
            edited,
            kernel("new", 0),
            kernel("same", 0),
            kernel("wider", 0).value(4),
        ];
        elsewhere.write("libk.so.2.0", library(&[&new], 0));
        elsewhere.root().join("libk.so.2.0")
    };
    let before = state(&scratch);
    let refused = add(&scratch, &release(kernel("edited", 0).value(4)), &[], 1);
    assert!(
        refused.stderr.contains("error[arg-count]: `edited`"),
        "{refused:?}"
    );
    assert!(refused.stdout.contains("signature changed"), "{refused:?}");
    assert!(state(&scratch) == before);

    let all = ["*", "--allow-removals"];
    let printed = add(&scratch, &release(kernel("edited", 1)), &all, 0).stdout;
    for change in [
        "kernel added       new",
        "kernel removed     gone",
        "signature changed  wider",
        "only code changed",
    ] {
        assert!(printed.contains(change), "{printed}");
    }
    assert_eq!(keys(&scratch), ["edited", "same", "wider", "new"]);
    assert_eq!(copies(&scratch), ["libk.so.2.0"]);
    let table = table(&scratch);
    assert_eq!(strings(&table["objects"]), ["kernels/libk.so.2.0"]);
    assert_eq!(
        strings(&table["kernels"]["edited"]["args"]),
        ["out: *mut c_void"]
    );
    assert_eq!(strings(&table["kernels"]["wider"]["args"]).len(), 2);
    assert!(scratch.read("Cargo.toml").contains(&commented));
}

#[test]
fn the_chosen_kernels_of_a_large_library_are_followed_to_other_bundles() {
    let elsewhere = ScratchCrate::empty("upgrade-large-elsewhere");
    let release = |name: &str, sources: &[&[Kernel]]| {
        elsewhere.write(name, library(sources, 6_000_000));
        elsewhere.root().join(name)
    };
    let [other, twin] = [kernel("other", 0), kernel("twin", 0)];
    let scratch = new_crate("upgrade-large");
    let old = release(
        "libk-0123abcd.so",
        &[&[twin.clone(), other.clone()], &[kernel("twin", 1)]],
    );
    add(&scratch, &old, &["twin"], 0);

    let new = release(
        "libk-4567cdef.so",
        &[&[other], &[twin], &[kernel("twin", 2)]],
    );
    add(&scratch, &new, &[], 0);
    assert_eq!(keys(&scratch), ["twin_1", "twin_2"]);
    let parts = [
        "gfx1100/libk-2",
        "gfx1100/libk-3",
        "gfx942/libk-2",
        "gfx942/libk-3",
    ];
    assert_eq!(copies(&scratch), parts.map(|it| format!("libk/{it}.hsaco")));
}

#[test]
fn a_family_follows_its_folder_to_a_new_release() {
    let elsewhere = ScratchCrate::empty("upgrade-tree-elsewhere");
    let release = |version: &str, tiles: Range<u32>| {
        for tile in tiles {
            let bytes = object("gfx942", [kernel(&format!("gemm_{tile}"), 0)]);
            elsewhere.write(&format!("{version}/hsa/gemm/{tile}.co"), bytes);
        }
        elsewhere.root().join(version).join("hsa")
    };
    let scratch = new_crate("upgrade-tree");
    add(&scratch, &release("v1", 0..8), &[], 0);
    add(
        &scratch,
        &release("v2", 7..9),
        &["*", "--allow-removals"],
        0,
    );
    assert_eq!(keys(&scratch), ["gemm"]);
    let family = &table(&scratch)["kernels"]["gemm"];
    assert_eq!(strings(&family["symbols"]), ["gemm_7", "gemm_8"]);
    assert_eq!(copies(&scratch), ["hsa/gemm/7.co", "hsa/gemm/8.co"]);
}

#[test]
fn an_upgrade_accepts_no_change_to_another_file() {
    let scratch = new_crate("upgrade-in-place");
    for name in ["a", "b"] {
        scratch.write(name, object("gfx942", [kernel(name, 0)]));
        add(&scratch, Path::new(name), &[], 0);
    }
    for name in ["a", "b"] {
        scratch.write(name, object("gfx942", [kernel(name, 1)]));
    }
    let refused = add(&scratch, Path::new("a"), &[], 2);
    assert!(
        refused.stderr.contains("`b` is no longer as"),
        "{refused:?}"
    );

    scratch.write("b", object("gfx942", [kernel("b", 0)]));
    assert!(
        add(&scratch, Path::new("a"), &[], 0)
            .stdout
            .contains("only code changed  a")
    );
}

#[test]
fn unrelated_folders_of_one_name_do_not_replace_each_other() {
    let elsewhere = ScratchCrate::empty("same-name-elsewhere");
    let scratch = new_crate("same-name");
    for (name, version) in [("a", 0), ("b", 0), ("a", 1), ("b", 1)] {
        let bytes = object("gfx942", [kernel(name, version)]);
        elsewhere.write(&format!("{name}/out/k.co"), bytes);
        add(&scratch, &elsewhere.root().join(name).join("out"), &[], 0);
    }
    assert_eq!(copies(&scratch), ["out-2/k.co", "out/k.co"]);
    assert_eq!(keys(&scratch), ["a", "b"]);
}

/// Writes a release of a vendor's folder, with one object for each tile.
fn tiles(vendor: &ScratchCrate, folder: &str, version: u8, tiles: Range<u32>) -> PathBuf {
    for tile in tiles {
        let bytes = object("gfx942", [kernel(&format!("gemm_{tile}"), version)]);
        vendor.write(&format!("{folder}/{tile}.co"), bytes);
    }
    vendor.root().join(folder)
}

fn members(scratch: &ScratchCrate) -> usize {
    strings(&table(scratch)["kernels"]["gemm"]["symbols"]).len()
}

#[test]
fn an_upgrade_takes_nothing_away_unasked() {
    let vendor = ScratchCrate::empty("losses-vendor");
    let scratch = new_crate("losses");
    add(&scratch, &tiles(&vendor, "v1/gemm", 0, 0..8), &[], 0);
    let before = state(&scratch);

    let hotfix = tiles(&vendor, "hotfix/gemm", 1, 0..1);
    let damaged = tiles(&vendor, "damaged/gemm", 1, 0..8);
    let whole = fs::read(damaged.join("3.co")).unwrap();
    fs::write(damaged.join("3.co"), &whole[..whole.len() / 2]).unwrap();
    let other_gpu = tiles(&vendor, "other-gpu/gemm", 1, 0..8);
    let for_gfx950 = object("gfx950", [kernel("gemm_3", 1)]);
    fs::write(other_gpu.join("3.co"), for_gfx950).unwrap();
    for release in [hotfix, damaged, other_gpu] {
        let refused = add(&scratch, &release, &[], 1);
        assert!(refused.stdout.contains("- target removed"), "{refused:?}");
        assert!(refused.stderr.contains("`--allow-removals`"), "{refused:?}");
        assert!(state(&scratch) == before);
    }
}

#[test]
fn an_upgrade_declares_no_kernel_unasked() {
    let vendor = ScratchCrate::empty("unasked-vendor");
    let scratch = new_crate("unasked");
    let old = tiles(&vendor, "v1/gemm", 0, 0..9);
    add(&scratch, &old, &["gemm_[0-7]"], 0);
    let new = tiles(&vendor, "v2/gemm", 1, 0..10);
    let upgraded = add(&scratch, &new, &[], 0).stdout;
    assert!(upgraded.contains("left out 2 kernels"), "{upgraded}");
    assert_eq!(members(&scratch), 8);

    add(&scratch, &new, &["*"], 0);
    assert_eq!((keys(&scratch).len(), members(&scratch)), (1, 10));
}

#[test]
fn an_entry_with_a_comment_counts_as_edited() {
    let vendor = ScratchCrate::empty("comments-vendor");
    for (old, new) in [
        ("\"gemm_2\",", "\"gemm_2\", # our default\n"),
        ("\nargs =", "\n# The output.\nargs ="),
    ] {
        let scratch = new_crate("comments");
        add(&scratch, &tiles(&vendor, "v1/gemm", 0, 0..8), &[], 0);
        scratch.write("Cargo.toml", scratch.read("Cargo.toml").replace(old, new));

        let smaller = tiles(&vendor, "v3/gemm", 2, 1..8);
        let refused = add(&scratch, &smaller, &["--allow-removals"], 1).stderr;
        assert!(refused.contains("take it out of `symbols`"), "{refused}");
        add(&scratch, &tiles(&vendor, "v2/gemm", 1, 0..9), &["*"], 0);
        assert!(scratch.read("Cargo.toml").contains(new));
    }
}

#[test]
fn a_release_with_another_name_is_not_copied_beside_the_first() {
    let vendor = ScratchCrate::empty("renamed-vendor");
    let scratch = new_crate("renamed");
    add(&scratch, &tiles(&vendor, "gemm", 0, 0..8), &[], 0);
    let before = state(&scratch);
    let advice = "add a file or folder of the same name as before";
    let refused = add(&scratch, &tiles(&vendor, "gemm-2.0", 1, 0..8), &[], 2);
    assert!(refused.stderr.contains(advice), "{refused:?}");
    assert!(state(&scratch) == before);

    let larger = add(&scratch, &tiles(&vendor, "gemm-3.0", 1, 0..9), &[], 0);
    assert!(larger.stderr.contains(advice), "{larger:?}");
    assert_eq!(copies(&scratch).len(), 9);
}

#[test]
fn a_release_that_only_renames_a_file_is_an_upgrade() {
    let vendor = ScratchCrate::empty("moved-vendor");
    let scratch = new_crate("moved");
    let bytes = library(&[&[kernel("chosen", 0), kernel("other", 0)]], 0);
    for (name, chosen) in [("libk.so.1", &["chosen"][..]), ("libk.so.2", &[])] {
        vendor.write(name, &bytes);
        add(&scratch, &vendor.root().join(name), chosen, 0);
        assert_eq!(keys(&scratch), ["chosen"]);
        assert_eq!(copies(&scratch), [name]);
    }
}

#[test]
fn a_new_key_must_be_accepted_before_an_upgrade() {
    let vendor = ScratchCrate::empty("new-key-vendor");
    let scratch = new_crate("new-key");
    add(&scratch, &tiles(&vendor, "v1/gemm", 0, 0..8), &[], 0);
    let manifest = scratch.read("Cargo.toml");
    scratch.write("Cargo.toml", manifest.replace(".gemm]", ".product]"));
    let new = tiles(&vendor, "v2/gemm", 1, 0..8);
    let refused = add(&scratch, &new, &[], 2).stderr;
    assert!(refused.contains("has `product` as `gemm`"), "{refused}");

    kernels(scratch.root(), &["accept"], 0);
    add(&scratch, &new, &[], 0);
    assert_eq!(keys(&scratch), ["product"]);
}

/// Compiles `scale` with these parameters into the release `folder`, with or without debug information.
fn compile(vendor: &ScratchCrate, folder: &str, parameters: &str, debug: &str) -> PathBuf {
    let source = format!(
        "extern \"C\" __attribute__((global)) void scale({parameters}) {{ y[n * n] *= a; }}"
    );
    vendor.write(&format!("{folder}/k.hip"), source);
    let mut clang = Command::new("clang-19");
    clang.args(["-xhip", "--offload-arch=gfx1100", "--cuda-device-only"]);
    clang.args(["--no-gpu-bundle-output", "-nogpulib", "-nogpuinc", "-O2"]);
    clang.args([debug, "k.hip", "-o", "k.hsaco"]);
    stdout_of(clang.current_dir(vendor.root().join(folder)));
    vendor.root().join(folder).join("k.hsaco")
}

#[test]
#[ignore = "needs clang-19"]
fn other_types_in_stripped_code_are_never_only_code() {
    let vendor = ScratchCrate::empty("stripped-vendor");
    let old = compile(&vendor, "v1", "float* y, int n, float a", "-g0");
    let new = compile(&vendor, "v2", "float* y, float a, int n", "-g0");
    let scratch = new_crate("stripped-upgrade");
    add(&scratch, &old, &[], 0);
    let diff = ["diff", old.to_str().unwrap(), new.to_str().unwrap()];
    for run in [
        add(&scratch, &new, &[], 0),
        kernels(scratch.root(), &diff, 1),
    ] {
        assert!(run.stdout.contains("signature changed"), "{run:?}");
    }

    let described = compile(&vendor, "v0", "double* y, float a, int n", "-g");
    let scratch = new_crate("stripped-later");
    add(&scratch, &described, &[], 0);
    let changes = add(&scratch, &new, &[], 0).stdout;
    assert!(changes.contains("the new code has no DWARF"), "{changes}");
    assert!(scratch.read("Cargo.toml").contains("y: *mut f64"));
}

#[test]
fn adding_one_targets_file_accepts_no_change_to_anothers() {
    let scratch = new_crate("upgrade-one-target");
    for target in TARGETS {
        scratch.write(target, object(target, [kernel("k", 0)]));
        add(&scratch, Path::new(target), &[], 0);
    }
    scratch.write(TARGETS[1], object(TARGETS[1], [kernel("k", 1)]));
    let refused = add(&scratch, Path::new(TARGETS[0]), &[], 2).stderr;
    assert!(refused.contains("`k` is no longer as"), "{refused}");
}

#[test]
fn a_library_with_another_name_gets_one_error() {
    let vendor = ScratchCrate::empty("renamed-library-vendor");
    let release = |name: &str, version| {
        let kernels = ["a", "b", "c"].map(|name| kernel(name, version));
        vendor.write(name, library(&[&kernels], 0));
        vendor.root().join(name)
    };
    let scratch = new_crate("renamed-library");
    add(&scratch, &release("libk_rocm6.so", 0), &["a", "b"], 0);
    let before = state(&scratch);
    let refused = add(&scratch, &release("libk_rocm7.so", 1), &[], 1).stderr;
    assert!(refused.ends_with("same name as before\n"), "{refused}");
    assert_eq!(refused.matches("error[").count(), 1, "{refused}");
    assert!(state(&scratch) == before);
}

#[test]
fn a_refusal_names_the_lines_that_the_manifest_has() {
    let vendor = ScratchCrate::empty("refusal-lines-vendor");
    let release = |kernels: &[Kernel]| {
        vendor.write("libk.so", library(&[kernels], 0));
        vendor.root().join("libk.so")
    };
    let scratch = new_crate("refusal-lines");
    let old = ["dropped", "edited"].map(|name| kernel(name, 0));
    add(&scratch, &release(&old), &[], 0);
    let written = scratch.read("Cargo.toml");
    let (start, end) = written.rsplit_once("arg0:").unwrap();
    scratch.write("Cargo.toml", format!("{start}out:{end}"));

    let refused = add(&scratch, &release(&[kernel("edited", 0).value(4)]), &[], 1).stderr;
    let place = format!("Cargo.toml:{}:", start.lines().count());
    assert!(refused.contains(&place), "{place}\n{refused}");
}

#[test]
fn the_comment_with_a_kernel_s_signature_follows_the_release() {
    let vendor = ScratchCrate::empty("heading-vendor");
    let scratch = new_crate("heading");
    let add_release = |kernel| {
        vendor.write("libk.so", library(&[&[kernel]], 0));
        add(&scratch, &vendor.root().join("libk.so"), &[], 0);
        scratch.read("Cargo.toml")
    };
    let first = add_release(kernel("_Z5widenPf", 0));
    scratch.write("Cargo.toml", first.replace("# widen(", "# Mine.\n# widen("));
    let second = add_release(kernel("_Z5widenPfi", 0).value(4));
    assert!(
        second.contains("# Mine.\n# widen(float*, int)\n["),
        "{second}"
    );
}
