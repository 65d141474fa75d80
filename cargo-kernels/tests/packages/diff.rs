use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::Value;
use test_builders::{CodeObject, Compression, Fatbin, Kernel, bundle, dll, ptx};
use test_support::{ScratchCrate, corpus, stdout_of};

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

    scratch.write("lock", "version = 1\n");
    scratch.write("text", "hello\n");
    assert!(
        kernels(scratch.root(), &["diff", "old", "lock"], 2)
            .stderr
            .contains("a lock and the other a binary")
    );
    assert!(
        kernels(scratch.root(), &["diff", "old", "text"], 2)
            .stderr
            .contains("text: holds no GPU code")
    );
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
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let expected = names.into_iter().filter_map(|name| {
        let kind = match (old.get(name), new.get(name)) {
            (None, _) => "kernel-added",
            (_, None) => "kernel-removed",
            (Some(old), Some(new)) if old.0 != new.0 => "signature-changed",
            (Some(old), Some(new)) if old.1 != new.1 => "code-changed",
            _ => return None,
        };
        Some((name.as_str(), kind))
    });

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
