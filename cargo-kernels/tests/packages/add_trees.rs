//! `add` of whole folders and large libraries, and of kernels that are in several objects.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use test_builders::{Arg, CodeObject, Kernel, bundle, dll};
use test_support::{ScratchCrate, corpus, stdout_of};
use toml_edit::{DocumentMut, Item};

use crate::add::{add_and_run, new_crate};
use crate::{Run, kernels};

pub const TARGETS: [&str; 2] = ["gfx942", "gfx1100"];

pub fn object(target: &str, kernels: impl IntoIterator<Item = Kernel>) -> Vec<u8> {
    CodeObject::new(target).kernels(kernels).build()
}

/// A library with a bundle for each list of kernels, and `filler` bytes of host code.
pub fn library(sources: &[&[Kernel]], filler: usize) -> Vec<u8> {
    let mut parts = vec![vec![0; filler]];
    for kernels in sources {
        let [one, other] = TARGETS.map(|target| object(target, kernels.to_vec()));
        parts.push(bundle(&[(TARGETS[0], &one), (TARGETS[1], &other)]));
    }
    dll(&Vec::from_iter(parts.iter().map(Vec::as_slice)))
}

/// A kernel that takes a pointer, with code that `version` sets apart.
pub fn kernel(name: &str, version: u8) -> Kernel {
    Kernel::new(name).pointer().code(&[version, 0, 0x80, 0xbf])
}

/// Runs `add` on `path`, and then the audit if that succeeded.
#[track_caller]
pub fn add(scratch: &ScratchCrate, path: &Path, names: &[&str], status: i32) -> Run {
    let args = [&["add", path.to_str().unwrap()], names].concat();
    let run = kernels(scratch.root(), &args, status);
    if status == 0 {
        kernels(scratch.root(), &["audit"], 0);
    }
    run
}

pub fn table(scratch: &ScratchCrate) -> Item {
    let manifest: DocumentMut = scratch.read("Cargo.toml").parse().unwrap();
    manifest["package"]["metadata"]["kernel-registry"].clone()
}

pub fn keys(scratch: &ScratchCrate) -> Vec<String> {
    let entries = table(scratch)["kernels"].as_table().unwrap().clone();
    entries.iter().map(|(key, _)| key.to_owned()).collect()
}

pub fn strings(list: &Item) -> Vec<&str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.as_str().unwrap()).collect()
}

/// The paths of the files under `kernels`, from there.
pub fn copies(scratch: &ScratchCrate) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending = vec![String::new()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(scratch.root().join("kernels").join(&folder)).unwrap() {
            let entry = entry.unwrap();
            let path = format!("{folder}{}", entry.file_name().display());
            match entry.path().is_dir() {
                true => pending.push(path + "/"),
                false => paths.push(path),
            }
        }
    }
    paths.sort();
    paths
}

/// A vendor's tree: nine kernels of one signature, one of another, and two builds of one symbol.
fn vendors_tree(name: &str) -> ScratchCrate {
    let vendor = ScratchCrate::empty(name);
    for target in TARGETS {
        let write = |file: &str, kernel| {
            vendor.write(&format!("hsa/{target}/{file}.co"), object(target, [kernel]));
        };
        for tile in 1..=9 {
            write(&format!("gemm/{tile}"), kernel(&format!("gemm_{tile}"), 0));
        }
        write("gemm/reduce", kernel("reduce", 0).value(4));
        write("norm_f16", kernel("norm", 1));
        write("norm_bf16", kernel("norm", 2));
    }
    vendor.write("hsa/gfx942/tuning.csv", "no code");
    vendor.write("hsa/gfx942/._norm_f16.co", "from macOS");
    vendor
}

#[test]
fn a_folder_gives_families_and_an_entry_for_each_build() {
    let vendor = vendors_tree("tree-vendor");
    let scratch = new_crate("tree");
    let added = add(&scratch, &vendor.root().join("hsa"), &[], 0);
    assert_eq!(keys(&scratch), ["gemm", "norm_bf16", "norm_f16", "reduce"]);
    let table = table(&scratch);
    assert_eq!(strings(&table["objects"]), ["kernels/hsa/**/*.co"]);
    assert_eq!(strings(&table["kernels"]["gemm"]["symbols"]).len(), 9);
    assert_eq!(
        strings(&table["kernels"]["norm_f16"]["objects"]),
        [
            "kernels/hsa/gfx1100/norm_f16.co",
            "kernels/hsa/gfx942/norm_f16.co"
        ]
    );
    assert_eq!(copies(&scratch).len(), 24);

    let manifest = scratch.read("Cargo.toml");
    add(&scratch, &vendor.root().join("hsa"), &[], 0);
    add(&scratch, Path::new("kernels/hsa"), &[], 0);
    assert_eq!(scratch.read("Cargo.toml"), manifest);

    // The offer of variants is followed as it is printed.
    let (_, offer) = added.stdout.split_once("variants:\n\n").unwrap();
    let mut document: DocumentMut = manifest.parse().unwrap();
    let entries = &mut document["package"]["metadata"]["kernel-registry"]["kernels"];
    entries["norm_f16"]
        .as_table_mut()
        .unwrap()
        .remove("objects");
    entries.as_table_mut().unwrap().remove("norm_bf16");
    let variants = offer.split("\n\n").next().unwrap();
    scratch.write("Cargo.toml", format!("{document}\n{variants}\n"));
    kernels(scratch.root(), &["accept"], 0);
    let audit = kernels(scratch.root(), &["audit"], 0).stdout;
    assert!(audit.contains("variant bf16: "), "{audit}");
    assert!(audit.contains("variant f16: "), "{audit}");
}

#[test]
fn the_starter_launches_a_member_if_there_are_only_families() {
    let vendor = vendors_tree("tree-starter-vendor");
    let folder = vendor.root().join("hsa/gfx942/gemm");
    fs::remove_file(folder.join("reduce.co")).unwrap();
    let (_, printed) = add_and_run("tree-starter", &folder);
    assert!(printed.contains("launched gemm_1 "), "{printed}");
}

#[test]
fn a_folder_of_the_package_is_named_where_it_is_and_an_unusable_file_is_left_out() {
    let scratch = new_crate("tree-inside");
    scratch.write("out/a.co", object("gfx942", [kernel("a", 0)]));
    scratch.write("out/b.hsaco", object("gfx942", [kernel("b", 0)]));
    scratch.write("out/cut.co", &object("gfx942", [kernel("c", 0)])[..200]);
    let run = add(&scratch, Path::new("out"), &[], 0);
    assert!(run.stderr.contains("left out out"), "{run:?}");
    assert_eq!(
        strings(&table(&scratch)["objects"]),
        ["out/**/*.hsaco", "out/a.co"]
    );
    assert!(!scratch.root().join("kernels").exists());
    assert!(
        add(&scratch, Path::new("src"), &[], 2)
            .stderr
            .contains("no AMD code object")
    );
}

#[test]
fn equal_copies_in_a_library_are_one_entry_and_differing_ones_are_two() {
    let elsewhere = ScratchCrate::empty("copies-elsewhere");
    let sources: [&[Kernel]; 2] = [
        &[kernel("equal", 0), kernel("differing", 1)],
        &[kernel("differing", 2), kernel("equal", 0)],
    ];
    elsewhere.write("libk.so", library(&sources, 0));
    let path = elsewhere.root().join("libk.so");

    let scratch = new_crate("copies-equal");
    add(&scratch, &path, &["equal"], 0);
    assert_eq!(copies(&scratch), ["libk.so"]);

    let scratch = new_crate("copies-differing");
    add(&scratch, &path, &[], 0);
    assert_eq!(keys(&scratch), ["differing_1", "differing_2", "equal"]);
    assert_eq!(
        strings(&table(&scratch)["kernels"]["differing_2"]["objects"]),
        [
            "kernels/libk/gfx1100/libk-2.hsaco",
            "kernels/libk/gfx942/libk-2.hsaco"
        ]
    );
}

#[test]
fn a_symbol_with_a_layout_for_each_target_gets_an_entry_for_each() {
    let scratch = new_crate("layouts-by-target");
    let narrow = object("gfx942", [kernel("k", 0)]);
    let wide = object("gfx1100", [kernel("k", 0).value(4)]);
    scratch.write(
        "k.hipfb",
        bundle(&[("gfx942", &narrow), ("gfx1100", &wide)]),
    );
    add(&scratch, Path::new("k.hipfb"), &[], 0);
    assert_eq!(keys(&scratch), ["k_gfx1100", "k_gfx942"]);
}

#[test]
fn only_the_needed_objects_of_a_large_library_are_copied() {
    let elsewhere = ScratchCrate::empty("large-elsewhere");
    let sources: [&[Kernel]; 3] = [&[kernel("a", 0)], &[kernel("b", 0)], &[kernel("c", 0)]];
    elsewhere.write("libk.so.1", library(&sources, 6_000_000));
    let path = elsewhere.root().join("libk.so.1");
    let scratch = new_crate("large");
    add(&scratch, &path, &["b"], 0);
    let of_b = ["libk/gfx1100/libk-2.hsaco", "libk/gfx942/libk-2.hsaco"];
    assert_eq!(copies(&scratch), of_b);
    let copy = fs::read(scratch.root().join("kernels").join(of_b[1])).unwrap();
    assert!(copy == object("gfx942", [kernel("b", 0)]));

    add(&scratch, &path, &["a"], 0);
    assert_eq!(
        (keys(&scratch), copies(&scratch).len()),
        (vec!["b".into(), "a".into()], 4)
    );
    assert_eq!(strings(&table(&scratch)["objects"]).len(), 1);
}

/// Compiles `source` for gfx942, as a file of the package.
fn compile(scratch: &ScratchCrate, source: &str, flags: &[&str]) {
    let mut clang = Command::new("clang-22");
    clang.current_dir(scratch.root()).arg(source).args(flags);
    clang.args(["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942"]);
    stdout_of(clang.args(["-O2", "-nogpulib", "-o", "k.hsaco"]));
}

#[test]
#[ignore = "needs clang-22"]
fn a_global_constructor_is_left_out_and_a_small_struct_is_bytes() {
    let scratch = new_crate("add-constructor");
    let source = "struct Size { short width, height; };\nvolatile int level;\n\
        __attribute__((constructor)) void set_up() { level = 3; }\n\
        __attribute__((amdgpu_kernel, visibility(\"protected\")))\n\
        void area(Size size, Size* out) { *out = size; }\n";
    scratch.write("k.cpp", source);
    compile(&scratch, "k.cpp", &[]);
    let run = add(&scratch, Path::new("k.hsaco"), &[], 0);
    let reason = "left out `amdgcn.device.init`: it runs the object's global constructors";
    assert!(run.stderr.contains(reason), "{run:?}");
    assert_eq!(keys(&scratch), ["area"]);
    let entry = &table(&scratch)["kernels"]["area"];
    assert_eq!(strings(&entry["args"])[0], "arg0: [u8; 4]");

    let manifest = scratch.read("Cargo.toml");
    let generating = manifest.replace("objects =", "generate = [\"*\"]\nobjects =");
    scratch.write("Cargo.toml", generating);
    assert!(
        kernels(scratch.root(), &["audit"], 0)
            .stdout
            .contains("has 1 kernel")
    );
}

#[test]
#[ignore = "needs clang-22"]
fn padding_is_told_from_an_argument_that_is_only_called_so() {
    let scratch = new_crate("add-padding");
    let source = "kernel void k(global int* out, int pad0, int _pad1, int idle, int reserved) {\n\
        *out = pad0 * 3; }\n";
    scratch.write("k.cl", source);
    compile(&scratch, "k.cl", &["-cl-kernel-arg-info"]);
    add(&scratch, Path::new("k.hsaco"), &[], 0);
    let entry = &table(&scratch)["kernels"]["k"];
    assert_eq!(strings(&entry["skip-args"]), ["_pad1", "reserved"]);
    assert_eq!(
        strings(&entry["args"]),
        ["out: *mut i32", "pad0: i32", "idle: i32"]
    );
}

#[test]
fn a_lone_pad_of_code_that_shows_nothing_is_an_argument() {
    let scratch = new_crate("add-lone-pad");
    let kernel = Kernel::new("k").arg(Arg::value(0, 4).named("pad"));
    scratch.write("k.hsaco", object("gfx942", [kernel]));
    add(&scratch, Path::new("k.hsaco"), &[], 0);
    assert_eq!(
        strings(&table(&scratch)["kernels"]["k"]["args"]),
        ["pad: [u8; 4]"]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_keys_of_a_real_template_tell_its_instances_apart() {
    let scratch = new_crate("add-a6");
    add(&scratch, &corpus("A6"), &[], 0);
    // llvm-cxxfilt shows `HIP_vector_type<double, 2u>` and then `HIP_vector_type<float, 2u>`.
    let mixed = &table(&scratch)["kernels"]["spfft_buffered_pack_backward_kernel_double2_float2"];
    let symbol = mixed["symbol"].as_str().unwrap();
    assert!(
        symbol.contains("I15HIP_vector_typeIdLj2EES1_IfLj2EEE"),
        "{symbol}"
    );
}

/// Adds all of a real library or tree, and returns how many entries and symbols pass the audit.
fn add_all_of(id: &str) -> (usize, usize, ScratchCrate) {
    let scratch = new_crate(&format!("add-all-{}", id.to_lowercase()));
    let path = corpus(id);
    let run = kernels(scratch.root(), &["add", path.to_str().unwrap()], 0);
    // Only ggml has stubs.
    assert_eq!(
        run.stderr.contains("left out"),
        id == "G1",
        "{}",
        run.stderr
    );
    assert!(run.stderr.lines().count() < 20, "{}", run.stderr);
    let audit = kernels(scratch.root(), &["audit", "--format", "json"], 0);
    let audit: Value = serde_json::from_str(&audit.stdout).unwrap();
    let entries = audit["kernels"].as_array().unwrap();
    let symbols = entries
        .iter()
        .flat_map(|it| it["symbols"].as_array().unwrap());
    let symbols: BTreeSet<_> = symbols.map(|symbol| symbol.as_str()).collect();
    (entries.len(), symbols.len(), scratch)
}

#[test]
#[ignore = "needs the corpus"]
fn all_of_amds_assembly_library_takes_few_entries() {
    let (entries, symbols, scratch) = add_all_of("A8");
    assert!(entries <= 150, "{entries}");
    assert_eq!(symbols, 1470);
    let pinned = scratch
        .read("kernels.lock")
        .matches("\n[[objects]]")
        .count();
    assert_eq!(pinned, 2501);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_libraries_are_added_whole() {
    // Counted with an ELF reader in Python: the names with an `s_endpgm` for some GPU, and those
    // whose copies differ.
    for (id, names, with_two_builds) in [("G1", 5499, 0), ("G2", 3766, 8)] {
        let (entries, symbols, _) = add_all_of(id);
        assert_eq!((entries, symbols), (names + with_two_builds, names), "{id}");
    }
}
