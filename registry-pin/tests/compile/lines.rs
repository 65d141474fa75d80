//! The line tables of compiled sources.

use std::fs;
use std::process::Command;

use registry_formats::code_object::CodeObject;
use registry_formats::lines::line_table;
use registry_model::lines::LineTable;
use registry_pin::compile::{Compiled, Job};
use test_support::stdout_of;

use crate::{CLANGS, Package, compile, with_device_libraries};

const HELPER: &str = "__device__ inline void count(int* total) {
    atomicAdd(total, 1);
}
";

const SOURCE: &str = r#"#include "detail/helper.h"
extern "C" __global__ void k(int* __restrict__ x, float* __restrict__ y, int n) {
    assert(n > 0);
    count(x + threadIdx.x);
    for (int i = 0; i < n; i++)
        y[threadIdx.x] += sinf(i) * x[i];
    assert(x[threadIdx.x + 1] != 7);
}
"#;

fn compiled(clang: &str, target: &str, flags: &[&str]) -> (Package, Compiled) {
    let package = Package::new(&[("gpu/k.hip", SOURCE), ("gpu/detail/helper.h", HELPER)]);
    let job = Job {
        flags: flags.iter().map(|&flag| flag.to_owned()).collect(),
        ..package.job(&["gpu/k.hip"], &[target])
    };
    let object = compile(&with_device_libraries(clang), &job).remove(0);
    fs::write(package.root().join("debug"), &object.debug).unwrap();
    fs::write(package.root().join("stripped"), &object.stripped).unwrap();
    (package, object)
}

fn table_of(object: &[u8]) -> LineTable {
    line_table(&CodeObject::parse(object).unwrap()).unwrap()
}

/// The address and the mnemonic of each instruction of the stripped object.
fn instructions(package: &Package) -> Vec<(u64, String)> {
    let mut disassemble = Command::new("llvm-objdump-22");
    let text = stdout_of(disassemble.arg("-d").arg(package.root().join("stripped")));
    let mut instructions = Vec::new();
    for line in text.lines() {
        if let Some((instruction, comment)) = line.split_once("// ") {
            let (address, _) = comment.split_once(':').unwrap();
            let mnemonic = instruction.split_whitespace().next().unwrap();
            instructions.push((
                u64::from_str_radix(address, 16).unwrap(),
                mnemonic.to_owned(),
            ));
        }
    }
    instructions
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn an_instruction_has_the_innermost_line_of_the_package_that_llvm_gives_it() {
    for (clang, target, flags) in [
        ("clang-19", "gfx90a", &["-gdwarf-4"][..]),
        ("clang-22", "gfx1201", &[]),
        ("clang-22", "gfx942", &["-O0"]),
    ] {
        let (package, object) = compiled(clang, target, flags);
        let table = table_of(&object.debug);
        let addresses = Vec::from_iter(instructions(&package).into_iter().map(|it| it.0));
        let mut symbolize = Command::new("llvm-symbolizer-22");
        symbolize.args(["--obj=debug", "--functions=none"]);
        symbolize.args(addresses.iter().map(u64::to_string));
        let stacks = stdout_of(symbolize.current_dir(package.root()));

        let (mut exact, mut near) = (0, 0);
        for (&address, stack) in addresses.iter().zip(stacks.split("\n\n")) {
            // Each frame is as `./gpu/k.hip:3:5`, and the innermost is first.
            let frames = Vec::from_iter(stack.lines().map(|it| it.rsplit_once(':').unwrap().0));
            let own = frames.iter().find(|frame| frame.starts_with("./"));
            let found = table.locate(address);
            match own.map(|frame| frame.trim_start_matches("./")) {
                None => assert_eq!(found, None, "{stack}"),
                Some(own) if own.ends_with(":0") || frames[0].ends_with(":0") => {
                    assert!(found.is_some_and(|it| !it.is_exact), "{stack}");
                    near += 1;
                }
                Some(own) => {
                    assert_eq!(found.unwrap().to_string(), own, "{stack}");
                    exact += 1;
                }
            }
        }
        assert!(exact > 100 && near > 0, "{exact}, {near}");
    }
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn asserts_and_helpers_have_the_lines_that_their_author_expects() {
    for clang in CLANGS {
        let (package, object) = compiled(clang, "gfx1100", &[]);
        let table = table_of(&object.debug);
        let instructions = instructions(&package);
        let lines_of = |start: &str| {
            let chosen = instructions.iter().filter(|it| it.1.starts_with(start));
            let mut lines =
                Vec::from_iter(chosen.map(|it| table.locate(it.0).unwrap().to_string()));
            lines.sort();
            lines.dedup();
            lines
        };
        assert_eq!(lines_of("s_trap"), ["gpu/k.hip:3", "gpu/k.hip:7"]);
        assert_eq!(lines_of("global_atomic"), ["gpu/detail/helper.h:2"]);
        assert_eq!(lines_of("global_store"), ["gpu/k.hip:6"]);
    }
}

#[test]
#[ignore = "needs the device libraries and clang-22"]
fn a_table_is_the_same_in_any_folder_and_damage_to_its_dwarf_causes_no_panic() {
    let [(_, object), (_, again)] =
        [(); 2].map(|()| compiled("clang-22", "gfx1100", &["-gline-tables-only"]));
    assert_eq!(table_of(&object.debug), table_of(&again.debug));

    let mut bytes = object.debug.clone();
    let mut refused = 0;
    for name in [
        ".debug_line",
        ".debug_info",
        ".debug_abbrev",
        ".debug_rnglists",
    ] {
        let section = CodeObject::parse(&object.debug)
            .unwrap()
            .section(name)
            .unwrap();
        let start = section.as_ptr().addr() - object.debug.as_ptr().addr();
        for at in start..start + section.len() {
            bytes[at] = 0xff;
            refused += usize::from(line_table(&CodeObject::parse(&bytes).unwrap()).is_err());
            bytes[at] = object.debug[at];
        }
    }
    assert!(refused > 0);
}
