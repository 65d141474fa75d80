use std::fs;
use std::process::Command;

use registry_model::digest::{Fnv1a, Sha256};
use tempfile::TempDir;
use test_builders::{CodeObject, Compression, Fatbin, Kernel, bundle, dll, ptx};
use test_support::{fixture, stdout_of};

use crate::{Ran, run_in};

/// A library whose `blur` takes 40 bytes, and a native folder that can replace it.
struct Setup {
    folder: TempDir,
    text: String,
    fatbin: Vec<u8>,
}

impl Setup {
    fn new() -> Self {
        let text = ptx(&[
            ("blur", &[".align 8 .b8 [40]"]),
            ("fill", &[".u64", ".f32"]),
        ]);
        let fatbin = Fatbin::new()
            .cubin(90, b"code")
            .ptx(90, &text, Compression::Zstd);
        let fatbin = fatbin.ptx(120, &ptx(&[]), Compression::Lz4).build();
        let setup = Self {
            folder: TempDir::new().unwrap(),
            text,
            fatbin,
        };
        fs::create_dir(setup.folder.path().join("native")).unwrap();
        setup.write("lib.dll", dll(&[&Fatbin::new().build(), &setup.fatbin]));
        setup.write(
            "native/blur.hsaco",
            fs::read(fixture("assorted/gfx1100.hsaco")).unwrap(),
        );
        setup.write(
            "native/d4r-kernels.txt",
            format!("blur 1\nblur {:x}\n", setup.ptx_hash()),
        );
        setup
    }

    fn ptx_hash(&self) -> u64 {
        Fnv1a::of(self.text.as_bytes()).0
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(name)).unwrap()
    }

    fn output(&self, name: &str) -> String {
        String::from_utf8(self.read(&format!("out/{name}"))).unwrap()
    }

    fn run(&self, names: &str) -> Ran {
        run_in(
            self.folder.path(),
            &format!("inventory lib.dll native out {names}"),
        )
    }

    #[track_caller]
    fn refuses(&self, names: &str, status: i32, words: &[&str]) {
        assert_eq!(self.run(names).is(status, words).stdout, "");
        assert!(!self.folder.path().join("out").exists());
    }
}

#[test]
fn the_inventory_has_d4rs_exact_form() {
    let setup = Setup::new();
    let ran = setup.run("");
    assert_eq!(
        ran.stdout,
        "2 PTX records inventoried; 0 registry entries enabled\n"
    );
    ran.is(0, &["enables nothing"]);
    let dll_sha256 = Sha256::of(&setup.read("lib.dll"));
    let ptx_hash = setup.ptx_hash();
    let Fnv1a(fatbin_hash) = Fnv1a::of(&setup.fatbin);
    let fatbin_bytes = setup.fatbin.len();
    let Fnv1a(empty_hash) = Fnv1a::of(ptx(&[]).as_bytes());
    let expected = format!(
        r#"{{
  "dll_sha256": "{dll_sha256}",
  "modules": [
    {{
      "fatbin_index": 1,
      "ptx_index": 0,
      "ptx_hash": "{ptx_hash:016x}",
      "fatbin_hash": "{fatbin_hash:016x}",
      "fatbin_bytes": {fatbin_bytes},
      "kernels": [
        {{
          "name": "blur",
          "aggregate_abi": {{
            "align": 8,
            "bytes": 40
          }},
          "native_manifest_match": true,
          "native_file": true
        }},
        {{
          "name": "fill",
          "aggregate_abi": null,
          "native_manifest_match": false,
          "native_file": false
        }}
      ]
    }},
    {{
      "fatbin_index": 1,
      "ptx_index": 1,
      "ptx_hash": "{empty_hash:016x}",
      "fatbin_hash": "{fatbin_hash:016x}",
      "fatbin_bytes": {fatbin_bytes},
      "kernels": []
    }}
  ]
}}
"#
    );
    assert_eq!(setup.output("inventory.json"), expected);
    assert!(
        setup
            .output("registry.h")
            .ends_with("\nstatic const RegistryEntry registry[] = {\n};\n")
    );
}

#[test]
fn the_registry_has_each_row_once_and_compiles_as_c() {
    let setup = Setup::new();
    setup.write("lib.dll", dll(&[&setup.fatbin, &setup.fatbin]));
    setup.run("blur blur").is(
        0,
        &["4 PTX records inventoried; 1 registry entries enabled"],
    );
    let row = format!(
        r#"    {{0x{:016x}ULL, {}, 0x{:016x}ULL, {}, "blur", 40, "gfx1100", "{}"}},"#,
        setup.ptx_hash(),
        setup.text.len(),
        Fnv1a::of(&setup.fatbin).0,
        setup.fatbin.len(),
        Sha256::of(&setup.read("native/blur.hsaco")),
    );
    let header = setup.output("registry.h");
    let lines: Vec<_> = header.lines().collect();
    assert!(lines[0].starts_with("// "));
    assert_eq!(
        lines[1..],
        ["static const RegistryEntry registry[] = {", &row, "};"]
    );

    setup.write(
        "main.c",
        r#"#include <stdio.h>
        typedef struct {
            unsigned long long ptx_hash, ptx_bytes, fatbin_hash, fatbin_bytes;
            const char *name; unsigned abi_bytes; const char *arch, *sha256;
        } RegistryEntry;
        #include "out/registry.h"
        int main(void) { printf("%s %u %llx", registry->name, registry->abi_bytes, registry->ptx_hash); }"#,
    );
    let folder = setup.folder.path();
    stdout_of(
        Command::new("cc")
            .current_dir(folder)
            .args(["-Wall", "-Werror", "main.c", "-o", "main"]),
    );
    let printed = stdout_of(&mut Command::new(folder.join("main")));
    assert_eq!(printed, format!("blur 40 {:x}", setup.ptx_hash()));
}

#[test]
fn rows_are_sorted_by_value_and_have_no_feature_suffix() {
    let setup = Setup::new();
    let texts: Vec<_> = (0..5)
        .map(|release| format!("{}// {release}", setup.text))
        .collect();
    let add = |fatbin: Fatbin, text: &String| fatbin.ptx(90, text, Compression::None);
    setup.write("lib.dll", texts.iter().fold(Fatbin::new(), add).build());
    let mut hashes: Vec<_> = texts
        .iter()
        .map(|text| Fnv1a::of(text.as_bytes()).0)
        .collect();
    let list: String = hashes
        .iter()
        .map(|hash| format!("blur\t{hash:#X} # new\r\n"))
        .collect();
    setup.write("native/d4r-kernels.txt", format!("\u{feff}{list}"));
    let kernels = ["blur", "blur_prep"].map(|name| Kernel::new(name).value(40));
    setup.write(
        "native/blur.hsaco",
        CodeObject::new("gfx90a:xnack-").kernels(kernels).build(),
    );

    setup.run("blur").is(0, &["5 registry entries"]);
    let header = setup.output("registry.h");
    let rows = header
        .lines()
        .filter(|line| line.contains(r#", "gfx90a", "#));
    hashes.sort();
    assert_eq!(
        Vec::from_iter(rows.map(|row| u64::from_str_radix(&row[7..23], 16).unwrap())),
        hashes
    );
}

#[test]
fn a_kernel_must_be_in_the_library_listed_and_take_one_struct() {
    let setup = Setup::new();
    let add_line = format!("add the line `fill {:016x}`", setup.ptx_hash());
    setup.refuses(
        "blur blru fill",
        1,
        &["did you mean `blur`?", &add_line, "`fill` takes (u64, f32)"],
    );

    // One listed module does not vouch for another that has the same kernel.
    let other = Fatbin::new()
        .ptx(90, &(setup.text.clone() + "//"), Compression::None)
        .build();
    setup.write("lib.dll", dll(&[&setup.fatbin, &other]));
    setup.refuses("blur", 1, &["is not listed"]);
}

#[test]
fn a_native_kernel_and_its_prep_must_take_just_that_struct() {
    let setup = Setup::new();
    let main = || Kernel::new("blur").value(40);
    let prep = || Kernel::new("blur_prep");
    let with = |prep| CodeObject::new("gfx1201").kernel(main()).kernel(prep);
    let good = with(prep().value(40));
    for (bytes, words) in [
        (
            CodeObject::new("gfx1201").kernel(main()).build(),
            "no kernel `blur_prep`",
        ),
        (
            with(prep().value(32)).build(),
            "takes (by_value of 32 bytes at 0)",
        ),
        (
            with(prep().value(32).pointer()).build(),
            "global_buffer of 8 bytes at 32",
        ),
        (
            with(prep().value(40).hidden_block()).build(),
            "segment of 296 bytes",
        ),
        (
            with(prep().value(40).kernarg_align(4)).build(),
            "aligned to 4",
        ),
        (
            good.clone().version(6).flags(0x0100_0059).build(),
            "it is for gfx12-generic",
        ),
        (good.clone().without_symtab().build(), "no `.symtab`"),
        (
            bundle(&[("gfx1201", &good.build())]),
            "not a bare code object",
        ),
        (Vec::new(), "the file is empty"),
    ] {
        setup.write("native/blur.hsaco", bytes);
        setup.refuses("blur", 1, &["blur.hsaco: ", words]);
    }
    fs::remove_file(setup.folder.path().join("native/blur.hsaco")).unwrap();
    setup.refuses("blur", 1, &["blur.hsaco: cannot be read"]);
}

#[test]
fn a_name_too_long_for_a_file_is_listed() {
    let setup = Setup::new();
    let name = "n".repeat(5000);
    setup.write(
        "lib.dll",
        Fatbin::new()
            .ptx(90, &ptx(&[(&name, &[])]), Compression::Lz4)
            .build(),
    );
    setup.run("").is(0, &["1 PTX records"]);
    assert!(setup.output("inventory.json").contains(&name));
}

#[test]
fn bad_input_writes_nothing() {
    let setup = Setup::new();
    setup.write(
        "lib.dll",
        Fatbin::new()
            .entry(1, 90, 0x1000, b"secret", Some(9))
            .build(),
    );
    setup.refuses("", 2, &["lib.dll: PTX for sm_90", "compression method"]);
    setup.write("lib.dll", "version https://git-lfs.github.com/spec/v1\n");
    setup.refuses("", 2, &["git lfs pull"]);
    setup.write("native/d4r-kernels.txt", "# fine\nblur xyz\n");
    setup.refuses("", 2, &["d4r-kernels.txt: line 2: `xyz` is not a hash"]);
    fs::remove_file(setup.folder.path().join("native/d4r-kernels.txt")).unwrap();
    setup.refuses("", 2, &["d4r-kernels.txt: cannot be read"]);
}

#[test]
fn if_one_file_cannot_be_written_neither_is() {
    let setup = Setup::new();
    fs::create_dir_all(setup.folder.path().join("out/registry.h")).unwrap();
    setup.write("out/inventory.json", "old");
    setup.run("blur").is(2, &["registry.h: cannot be written"]);
    assert_eq!(setup.output("inventory.json"), "old");
    assert_eq!(
        fs::read_dir(setup.folder.path().join("out"))
            .unwrap()
            .count(),
        2
    );
}
