//! What `add` and `build` do with files, links, keys and comments that they did not write.

use std::fs;
use std::path::{Path, PathBuf};

use test_support::{ScratchCrate, compile};

use crate::add::new_crate;
use crate::add_trees::{TARGETS, add, copies, kernel, keys, library, object, strings, table};
use crate::kernels;

/// Writes an object for gfx942 with one kernel, and returns its path.
fn write(folder: &ScratchCrate, path: &str, symbol: &str, version: u8) -> PathBuf {
    folder.write(path, object("gfx942", [kernel(symbol, version)]));
    folder.root().join(path)
}

fn bytes(folder: &ScratchCrate, path: &str) -> Vec<u8> {
    fs::read(folder.root().join(path)).unwrap()
}

fn edit(scratch: &ScratchCrate, path: &str, old: &str, new: &str) {
    let text = scratch.read(path);
    assert!(text.contains(old), "{text}");
    scratch.write(path, text.replace(old, new));
}

#[test]
fn an_upgrade_leaves_the_users_objects_among_the_copies() {
    let vendor = ScratchCrate::empty("users-objects-vendor");
    write(&vendor, "1/hsa/k.co", "k", 0);
    write(&vendor, "2/hsa/k.co", "k", 1);
    write(&vendor, "2/hsa/extra.co", "extra", 1);
    let scratch = new_crate("users-objects");
    add(&scratch, &vendor.root().join("1/hsa"), &[], 0);
    let tuned = object("gfx1100", [kernel("k", 7)]);
    scratch.write("kernels/hsa/tuned.co", &tuned);
    write(&scratch, "kernels/hsa/extra.co", "mine", 0);
    kernels(scratch.root(), &["accept"], 0);

    let new = vendor.root().join("2/hsa");
    let refused = add(&scratch, &new, &["*"], 2).stderr;
    assert!(refused.contains("extra.co: is in the way"), "{refused}");
    assert!(bytes(&scratch, "kernels/hsa/k.co") == bytes(&vendor, "1/hsa/k.co"));

    add(&scratch, &new, &[], 0);
    assert!(bytes(&scratch, "kernels/hsa/k.co") == bytes(&vendor, "2/hsa/k.co"));
    assert!(bytes(&scratch, "kernels/hsa/tuned.co") == tuned);
    assert!(bytes(&scratch, "kernels/hsa/extra.co") == object("gfx942", [kernel("mine", 0)]));
}

#[test]
fn only_a_recorded_copy_that_is_as_it_was_left_is_replaced() {
    let vendor = ScratchCrate::empty("not-ours-vendor");
    let [old, new] = [1, 2].map(|it| write(&vendor, &format!("{it}/k.hsaco"), "k", it));
    let of_the_user = |scratch: &ScratchCrate| {
        write(scratch, "kernels/mine/k.hsaco", "k", 7);
        add(scratch, Path::new("kernels/mine/k.hsaco"), &[], 0);
        "kernels/mine/k.hsaco"
    };
    let patched = |scratch: &ScratchCrate| {
        add(scratch, &old, &[], 0);
        write(scratch, "kernels/k.hsaco", "k", 7);
        kernels(scratch.root(), &["accept"], 0);
        "kernels/k.hsaco"
    };
    // As in a lock of format 1.
    let unrecorded = |scratch: &ScratchCrate| {
        add(scratch, &old, &[], 0);
        edit(scratch, "kernels.lock", "[added.files]", "[unknown]");
        "kernels/k.hsaco"
    };
    for set_up in [
        &of_the_user as &dyn Fn(&ScratchCrate) -> &'static str,
        &patched,
        &unrecorded,
    ] {
        let scratch = new_crate("not-ours");
        let path = set_up(&scratch);
        let before = bytes(&scratch, path);
        let refused = add(&scratch, &new, &[], 2).stderr;
        assert!(refused.contains("remove it"), "{refused}");
        assert!(bytes(&scratch, path) == before);

        scratch.remove(path);
        assert!(
            add(&scratch, &new, &[], 0)
                .stdout
                .contains("upgraded 1 kernel")
        );
        assert!(bytes(&scratch, path) == bytes(&vendor, "2/k.hsaco"));
    }
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_link() {
    let vendor = ScratchCrate::empty("links-vendor");
    let [old, new] = [1, 2].map(|it| write(&vendor, &format!("{it}/k.hsaco"), "k", it));
    for linked in ["kernels/k.hsaco", "kernels", "kernels.lock", "Cargo.toml"] {
        let elsewhere = ScratchCrate::empty("links-elsewhere");
        let scratch = new_crate("links");
        add(&scratch, &old, &[], 0);
        let (link, moved) = (scratch.root().join(linked), elsewhere.root().join("moved"));
        fs::rename(&link, &moved).unwrap();
        std::os::unix::fs::symlink(&moved, &link).unwrap();
        let state =
            || ["Cargo.toml", "kernels.lock", "kernels/k.hsaco"].map(|it| bytes(&scratch, it));
        let before = state();

        fs::write(&new, object("gfx942", [kernel("k", 2).value(4)])).unwrap();
        let refused = add(&scratch, &new, &[], 2).stderr;
        assert!(
            refused.contains(&format!("{linked}: is a link")),
            "{refused}"
        );
        assert!(link.is_symlink() && state() == before);
    }
}

#[test]
fn a_removal_takes_our_comment_and_folder_and_leaves_the_users_comments() {
    let vendor = ScratchCrate::empty("leftovers-vendor");
    write(&vendor, "1/hsa/k.co", "k", 0);
    // llvm-cxxfilt: gone(float*)
    write(&vendor, "1/hsa/old/gone.bin", "_Z4gonePf", 0);
    write(&vendor, "2/hsa/k.co", "k", 1);
    let scratch = new_crate("leftovers");
    add(&scratch, &vendor.root().join("1/hsa"), &[], 0);
    edit(
        &scratch,
        "Cargo.toml",
        "# gone(float*)\n",
        "# Above.\n# gone(float*)\n",
    );
    edit(&scratch, "Cargo.toml", ".gone]", ".gone] # Beside.");
    edit(
        &scratch,
        "Cargo.toml",
        "*.bin\", ",
        "*.bin\", # In the list.\n  ",
    );

    let printed = add(
        &scratch,
        &vendor.root().join("2/hsa"),
        &["--allow-removals"],
        0,
    )
    .stdout;
    assert!(
        printed.contains("upgraded 1 kernel;") && printed.contains("removed 1 kernel;"),
        "{printed}"
    );
    assert!(!scratch.root().join("kernels/hsa/old").exists());
    assert_eq!(
        strings(&table(&scratch)["objects"]),
        ["kernels/hsa/**/*.co"]
    );
    let manifest = scratch.read("Cargo.toml");
    let kept = "# Above.\n# Beside.\n\n[package.metadata.kernel-registry.kernels.k]";
    assert!(
        manifest.contains(kept) && manifest.contains("# In the list.\n"),
        "{manifest}"
    );
    assert!(!manifest.contains("gone"), "{manifest}");
}

#[test]
fn an_inline_entry_is_renewed_below_its_comment_and_a_dependency_keeps_its_own() {
    let vendor = ScratchCrate::empty("inline-vendor");
    let scratch = new_crate("inline");
    add(&scratch, &write(&vendor, "k.co", "k", 0), &[], 0);
    let args = "args = [\"arg0: *mut c_void\"";
    let (old, new) = (
        format!(".k]\n{args}]"),
        format!("]\n# Mine.\nk = {{ {args}] }}"),
    );
    edit(&scratch, "Cargo.toml", &old, &new);
    edit(
        &scratch,
        "Cargo.toml",
        "features = [\"cpu\"] }",
        "\n# None yet.\nfeatures = [] }",
    );

    vendor.write("k.co", object("gfx942", [kernel("k", 1).value(4)]));
    add(&scratch, &vendor.root().join("k.co"), &[], 0);
    let manifest = scratch.read("Cargo.toml");
    let renewed = format!("# Mine.\nk = {{ {args}, \"arg1: [u8; 4]\"] }}");
    assert!(manifest.contains(&renewed), "{manifest}");
    assert!(
        manifest.contains("# None yet.\nfeatures = [\"cpu\"]"),
        "{manifest}"
    );
}

#[test]
fn an_entry_with_a_number_that_no_evidence_shows_keeps_it() {
    let vendor = ScratchCrate::empty("number-vendor");
    let release = |version| {
        vendor.write("k.co", object("gfx942", [kernel("k", version).value(4)]));
        vendor.root().join("k.co")
    };
    let scratch = new_crate("number");
    add(&scratch, &release(0), &[], 0);
    let entry =
        "# Guessed from the size alone: arg1\nargs = [\"arg0: *mut c_void\", \"arg1: u32\"]";
    edit(
        &scratch,
        "Cargo.toml",
        "args = [\"arg0: *mut c_void\", \"arg1: [u8; 4]\"]",
        entry,
    );
    let manifest = scratch.read("Cargo.toml");
    assert!(
        add(&scratch, &release(1), &[], 0)
            .stdout
            .contains("upgraded 1 kernel")
    );
    assert_eq!(scratch.read("Cargo.toml"), manifest);
}

#[test]
fn targets_follow_the_binaries_until_the_user_changes_them() {
    let scratch = new_crate("targets-kept");
    let add_file = |symbol: &str, target: &str, status| {
        let path = format!("{symbol}-{target}");
        scratch.write(&path, object(target, [kernel(symbol, 0)]));
        add(&scratch, Path::new(&path), &[], status);
        strings(&table(&scratch)["targets"]).join(" ")
    };
    assert_eq!(add_file("a", "gfx942", 0), "gfx942");
    assert_eq!(add_file("a", "gfx1100", 0), "gfx942 gfx1100");
    assert_eq!(add_file("b", "gfx1100", 0), "gfx1100");
    assert_eq!(add_file("b", "gfx942", 0), "gfx942 gfx1100");
    edit(
        &scratch,
        "Cargo.toml",
        "\"gfx942\", \"gfx1100\"",
        "\"gfx942\"",
    );
    assert_eq!(add_file("c", "gfx1100", 1), "gfx942");
}

#[test]
fn a_gpu_that_a_library_drops_is_an_error() {
    let scratch = new_crate("targets-dropped");
    scratch.write("libk.so", library(&[&[kernel("k", 0)]], 0));
    add(&scratch, Path::new("libk.so"), &[], 0);
    scratch.write("libk.so", object(TARGETS[0], [kernel("k", 0)]));
    let refused = kernels(scratch.root(), &["accept"], 1).stderr;
    assert!(
        refused.contains("no code that runs on gfx1100"),
        "{refused}"
    );
}

#[test]
fn a_further_build_of_a_kernel_with_only_variants_does_not_become_its_plain_code() {
    let scratch = new_crate("third-tile");
    for tile in [32, 64] {
        write(&scratch, &format!("tiles/{tile}.co"), "k", tile);
    }
    let offer = add(&scratch, Path::new("tiles"), &[], 0).stdout;
    assert!(table(&scratch).get("objects").is_none());
    let variants = offer
        .split_once("variants:\n\n")
        .unwrap()
        .1
        .split("\n\n")
        .next();
    edit(&scratch, "Cargo.toml", "objects = [\"tiles/32.co\"]\n", "");
    let second =
        "k_64]\nsymbol = \"k\"\nobjects = [\"tiles/64.co\"]\nargs = [\"arg0: *mut c_void\"]";
    let second = format!("[package.metadata.kernel-registry.kernels.{second}");
    edit(&scratch, "Cargo.toml", &second, variants.unwrap());
    kernels(scratch.root(), &["accept"], 0);
    add(&scratch, Path::new("tiles"), &[], 0);

    write(&scratch, "tiles/128.co", "k", 128);
    let refused = add(&scratch, Path::new("tiles"), &[], 2).stderr;
    assert!(
        refused.contains("tiles/128.co would become the plain code"),
        "{refused}"
    );
    kernels(scratch.root(), &["accept"], 0);
    assert!(!scratch.read("kernels.lock").contains("128.co"));
}

fn with_a_struct(symbol: &str, fields: &str) -> Vec<u8> {
    let source = format!(
        "struct Params {{ {fields} }};\n\
         extern \"C\" __attribute__((global)) void {symbol}(Params p, float* y) {{ *y = p.a; }}"
    );
    compile("clang-19", "gfx942", &["-g", "-fstandalone-debug"], &source)
}

#[test]
#[ignore = "needs clang-19"]
fn a_struct_is_listed_while_it_is_named_and_its_name_means_one_struct() {
    let vendor = ScratchCrate::empty("structs-vendor");
    vendor.write("1/hsa/z.co", with_a_struct("z", "float a, b;"));
    write(&vendor, "1/hsa/k.co", "k", 0);
    write(&vendor, "2/hsa/k.co", "k", 1);
    vendor.write("a.co", with_a_struct("a", "int a;"));
    let scratch = ScratchCrate::new("structs-listed", "");
    add(&scratch, &vendor.root().join("1/hsa"), &[], 0);
    add(&scratch, &vendor.root().join("a.co"), &[], 0);
    let first_arg = |key: &str| strings(&table(&scratch)["kernels"][key]["args"])[0].to_owned();
    assert_eq!(["a", "z"].map(first_arg), ["p: [u8; 4]", "p: Params"]);
    let program = "registry_runtime::kernel_registry!();\n\
                   fn main() { let _ = Params { a: 1.0, b: 2.0 }; }";
    scratch.write("src/main.rs", program);
    scratch.build();

    add(
        &scratch,
        &vendor.root().join("2/hsa"),
        &["--allow-removals"],
        0,
    );
    assert_eq!(
        (keys(&scratch), copies(&scratch).len()),
        (vec!["k".into(), "a".into()], 2)
    );
    assert!(table(&scratch).get("structs").is_none());
}

#[test]
#[ignore = "needs clang"]
fn build_replaces_and_removes_only_what_it_built() {
    let metadata = "[package.metadata.kernel-registry]\ntargets = ['gfx1100']\ngenerate = ['*']\n\
                    sources.all = { files = ['*.cl'], prebuilt = 'built' }\n";
    let scratch = ScratchCrate::new("build-users-files", metadata);
    for name in ["a", "b", "c"] {
        let source = format!("kernel void {name}(global int* y) {{ *y = 1; }}");
        scratch.write(&format!("{name}.cl"), source);
    }
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("built/gfx1100/{name}.hsaco"));
    scratch.write(&a, "the user's");
    let refused = kernels(scratch.root(), &["build"], 2).stderr;
    assert!(refused.contains("move or remove it"), "{refused}");
    assert!(scratch.read(&a) == "the user's" && !scratch.root().join(&b).exists());

    scratch.remove(&a);
    kernels(scratch.root(), &["build"], 0);
    scratch.write(&c, "patched");
    scratch.remove("b.cl");
    scratch.remove("c.cl");
    let printed = kernels(scratch.root(), &["build"], 0).stdout;
    assert!(printed.contains("removed built"), "{printed}");
    assert!(scratch.read(&c) == "patched" && !scratch.root().join(&b).exists());
}
