use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::{Value, json};
use test_builders::{CodeObject, Compression, Fatbin, Kernel, bundle, dll, ptx};
use test_support::{ScratchCrate, compile, corpus, stdout_of};

use crate::kernels;

#[test]
fn each_kind_of_change_between_two_libraries() {
    let scratch = ScratchCrate::empty("diff-binaries");
    let library = |targets: &[&str], kernels: &dyn Fn() -> Vec<Kernel>, params: &[&str]| {
        let objects: Vec<_> = targets
            .iter()
            .map(|t| (*t, CodeObject::new(t).kernels(kernels()).build()))
            .collect();
        let fatbin = Fatbin::new().ptx(
            90,
            &ptx(&[("cuda", params), ("cuda_same", &[])]),
            Compression::Lz4,
        );
        dll(&[
            &bundle(&Vec::from_iter(objects.iter().map(|(t, o)| (*t, &o[..])))),
            &fatbin.build(),
        ])
    };
    let kernel = |name, size, code| Kernel::new(name).value(size).code(&[code; 4]);
    let old = || {
        vec![
            kernel("gone", 4, 0),
            kernel("wider", 4, 0),
            kernel("tuned", 4, 0),
        ]
    };
    let new = || {
        vec![
            kernel("_Z5freshi", 4, 0),
            kernel("wider", 8, 1),
            kernel("tuned", 4, 1),
        ]
    };
    scratch.write("old", library(&["gfx90a", "gfx1100"], &old, &[".u32"]));
    scratch.write(
        "new",
        library(&["gfx1100", "gfx1201"], &new, &[".u32", ".u64"]),
    );

    assert_snapshot!(kernels(scratch.root(), &["diff", "old", "new"], 1).stdout);
    assert_eq!(
        kernels(scratch.root(), &["diff", "old", "old"], 0).stdout,
        "5 kernels the same\n"
    );

    let lock = test_support::fixture("lock-format-1/kernels.lock");
    scratch.copy(&lock, "lock");
    scratch.write("Cargo.lock", "version = 4\n");
    assert!(
        kernels(scratch.root(), &["diff", "old", "lock"], 2)
            .stderr
            .contains("a lock and the other a binary")
    );
    assert!(
        kernels(scratch.root(), &["diff", "old", "Cargo.lock"], 2)
            .stderr
            .contains("Cargo.lock: holds no GPU code, and is no kernels.lock")
    );
}

fn report(scratch: &ScratchCrate, status: i32) -> Value {
    let args = ["diff", "old", "new", "--format", "json"];
    serde_json::from_str(&kernels(scratch.root(), &args, status).stdout).unwrap()
}

const REACHING: &str = r#"
    #define DEVICE __attribute__((device))
    #define FUNCTION DEVICE __attribute__((noinline)) float
    #define KERNEL extern "C" __attribute__((global)) void
    DEVICE float gain[2] = {11, 3};
    static DEVICE const float hidden[64] = {1, 22, 3};
    /* first */
    KERNEL alone(float* y) { *y *= 33.5f; }
    FUNCTION inner(float x) { return x * 44.5f; }
    KERNEL calls(float* y) { *y = inner(*y); }
    FUNCTION outer(float x) { return inner(x + 55.5f) + 1; }
    KERNEL calls_deep(float* y) { *y = outer(*y); }
    FUNCTION pointee(float x) { return x * 66.5f; }
    DEVICE float (*pointer)(float) = pointee;
    KERNEL points(float* y) { *y = pointer(*y); }
    KERNEL reads(float* y, long i) { *y = gain[i - 9] + hidden[i]; }
"#;

#[test]
#[ignore = "needs clang-19 and llvm-22"]
fn a_kernel_changes_with_what_it_reaches_and_not_with_its_place() {
    let scratch = ScratchCrate::empty("diff-reach");
    let changed = |object: Vec<u8>, expected: &[&str]| {
        scratch.write("new", object);
        let report = report(&scratch, i32::from(!expected.is_empty()));
        let changes = report["changes"].as_array().unwrap().iter();
        let names: Vec<_> = changes.map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(names, expected);
    };
    for target in ["gfx90a", "gfx1201"] {
        let build = |flags: &[&str], source: &str| compile("clang-19", target, flags, source);
        scratch.write("old", build(&[], REACHING));
        let first = "KERNEL fresh(float* y) { y[1] = y[2] / y[3]; }";
        for (old, new, expected) in [
            ("/* first */", first, &["fresh"][..]),
            ("33.5f", "33.5f / y[1]", &["alone"]),
            ("44", "45", &["calls", "calls_deep"]),
            ("55", "56", &["calls_deep"]),
            // All of an object's data counts as one.
            ("11", "12", &["points", "reads"]),
            ("22", "23", &["points", "reads"]),
            ("66", "67", &["points", "reads"]),
        ] {
            changed(build(&[], &REACHING.replace(old, new)), expected);
        }
        let all = ["alone", "calls", "calls_deep", "points", "reads"];
        changed(build(&["-fgpu-flush-denormals-to-zero"], REACHING), &all);

        let mut strip = Command::new("llvm-strip-22");
        stdout_of(strip.current_dir(scratch.root()).args(["old", "-o", "new"]));
        report(&scratch, 0);
    }
}

#[test]
fn a_kernel_changes_with_the_code_that_it_branches_into() {
    let scratch = ScratchCrate::empty("diff-branch");
    // By llvm-mc: `s_branch 63` and `s_call_b64 s[4:5], 63`, which lead 256 bytes on.
    for (target, jump) in [
        ("gfx90a", [0x3f, 0x00, 0x82, 0xbf]),
        ("gfx1030", [0x3f, 0x00, 0x04, 0xbb]),
        ("gfx1100", [0x3f, 0x00, 0xa0, 0xbf]),
    ] {
        for (side, last) in [("old", [1; 4]), ("new", [2; 4])] {
            let both = [Kernel::new("a").code(&jump), Kernel::new("b").code(&last)];
            scratch.write(side, CodeObject::new(target).kernels(both).build());
        }
        assert_eq!(report(&scratch, 1)["changes"][0]["name"], "a", "{target}");
    }
}

#[test]
fn a_function_that_only_another_module_calls_is_compared() {
    let scratch = ScratchCrate::empty("diff-extern");
    for (side, number) in [("old", 1), ("new", 2)] {
        let caller = ptx(&[]) + ".extern .func f();\n.visible .entry k() { call f; }";
        let callee = ptx(&[]) + &format!(".visible .func f() {{ mov.u32 %r1, {number}; }}");
        let fatbin = Fatbin::new().ptx(90, &caller, Compression::Lz4);
        scratch.write(side, fatbin.ptx(90, &callee, Compression::Lz4).build());
    }
    assert_eq!(report(&scratch, 1)["unread"], json!(["old", "new"]));
}

#[test]
fn code_that_is_not_read_is_compared_by_its_bytes() {
    let object = CodeObject::new("gfx942").kernel(Kernel::new("k")).build();
    let beside = |code: &[u8]| {
        let bitcode = [b"BC\xc0\xde", code].concat();
        let module = Fatbin::new().ptx(90, &ptx(&[("cuda", &[])]), Compression::Lz4);
        [
            dll(&[&module.cubin(90, code).build()]),
            Fatbin::new().cubin(90, code).build(),
            bundle(&[("gfx942", &object), ("gfx90a", &bitcode)]),
            [&b"!<arch>\n"[..], &bundle(&[("gfx942", &object)]), &bitcode].concat(),
            [b"\x28\xb5\x2f\xfd", code].concat(),
            bitcode,
        ]
    };
    for (old, new) in beside(b"old code").into_iter().zip(beside(b"new code")) {
        let scratch = ScratchCrate::empty("diff-unread");
        for side in ["old", "new"] {
            scratch.write(&format!("{side}/k.co"), &object);
            scratch.write(&format!("{side}/logo"), format!("\0{side}"));
        }
        scratch.write("old/a", &old);
        scratch.write("new/renamed", &old);
        assert_eq!(report(&scratch, 0)["unread"], json!([]));

        scratch.write("new/a", new);
        let report = report(&scratch, 1);
        assert_eq!(report["unread"], json!(["old/a", "new/a"]));
        assert_eq!(report["changes"], json!([]));
        let text = kernels(scratch.root(), &["diff", "old", "new"], 1).stdout;
        assert!(
            text.contains("old/a, new/a") && !text.contains("the same"),
            "{text}"
        );
    }
}

/// Each kernel's parameter offsets and sizes by its cubin, and its PTX, as cuobjdump prints them.
fn by_cuobjdump(id: &str, scratch: &ScratchCrate) -> BTreeMap<String, (BTreeSet<String>, String)> {
    // cuobjdump's Linux build reads no DLL.
    let fatbins = scratch.root().join(id);
    stdout_of(
        Command::new("objcopy")
            .args(["-O", "binary", "-j", ".nv_fatb"])
            .arg(corpus(id))
            .arg(&fatbins),
    );
    let dump =
        |args: &[&str]| stdout_of(Command::new(corpus("cuobjdump")).args(args).arg(&fatbins));

    let mut kernels = BTreeMap::new();
    for entry in dump(&["-ptx"]).split(".entry ").skip(1) {
        let name = entry.split('(').next().unwrap();
        let end = entry
            .rfind("\n}")
            .unwrap()
            .min(entry.find("\n}\n\n").unwrap_or(usize::MAX));
        kernels.insert(name.to_owned(), (BTreeSet::new(), entry[..end].to_owned()));
    }
    for section in dump(&["-arch", "sm_120", "-elf"])
        .split("\n.nv.info.")
        .skip(1)
    {
        let places = section
            .lines()
            .filter(|line| line.contains("Ordinal"))
            .map(|line| {
                let value = |key| {
                    line.split_once(key)
                        .unwrap()
                        .1
                        .split_whitespace()
                        .nth(1)
                        .unwrap()
                };
                format!("{}:{}", value("Offset"), value("Size"))
            });
        kernels
            .get_mut(section.lines().next().unwrap())
            .unwrap()
            .0
            .extend(places);
    }
    fs::remove_file(fatbins).unwrap();
    kernels
}

#[test]
#[ignore = "needs the corpus"]
fn two_releases_of_nvjpeg_differ_as_cuobjdump_shows() {
    let scratch = ScratchCrate::empty("diff-nvjpeg");
    let (old, new) = (by_cuobjdump("N2", &scratch), by_cuobjdump("N3", &scratch));
    assert_eq!((old.len(), new.len()), (248, 249));
    // No two kernels of a release have one name, so it pairs those whose symbols differ.
    let bare_name =
        |symbol: &String| stdout_of(Command::new("c++filt").arg("--no-params").arg(symbol));
    let gone = old.keys().filter(|symbol| !new.contains_key(*symbol));
    let mut gone: BTreeMap<_, _> = gone.map(|symbol| (bare_name(symbol), symbol)).collect();
    let mut expected = BTreeMap::new();
    for (name, now) in &new {
        let kind = match old.get(name) {
            None if gone.remove(&bare_name(name)).is_some() => "signature-changed",
            None => "kernel-added",
            Some(was) if was.0 != now.0 => "signature-changed",
            Some(was) if was.1 != now.1 => "code-changed",
            Some(_) => continue,
        };
        expected.insert(name.as_str(), kind);
    }
    expected.extend(gone.values().map(|name| (name.as_str(), "kernel-removed")));

    let paths = [corpus("N2"), corpus("N3")].map(|path| path.to_str().unwrap().to_owned());
    let run = kernels(
        scratch.root(),
        &["diff", &paths[0], &paths[1], "--format", "json"],
        1,
    );
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let changes = report["changes"].as_array().unwrap().iter();
    let ours: Vec<_> = changes
        .map(|c| (c["name"].as_str().unwrap(), c["kind"].as_str().unwrap()))
        .collect();
    assert_eq!(ours, Vec::from_iter(expected));
}
