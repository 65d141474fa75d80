//! Each instruction's length, mnemonic and registers are those that `llvm-objdump` prints.
//!
//! LLVM is asked once about each distinct instruction. If it agrees on every length, then it would
//! cut the whole section at the same places.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::process::Command;

use registry_formats::code_object::CodeObject;
use registry_machine_code::decode::InstructionSet;
use test_support::stdout_of;

use crate::objects::{assemble, for_each_object, text_section};

/// The distinct instructions of one processor, end to end.
#[derive(Default)]
struct Distinct {
    seen: HashSet<u128>,
    code: Vec<u8>,
    total: usize,
}

/// The wave size that LLVM's disassembler assumes.
fn wave_size(processor: &str) -> u32 {
    if processor.starts_with("gfx9") {
        64
    } else {
        32
    }
}

impl Distinct {
    fn add(&mut self, processor: &str, code: &[u8]) {
        let set = InstructionSet::of(processor).unwrap();
        let mut instructions = Vec::new();
        let mut offset = 0;
        while offset < code.len() {
            instructions.clear();
            let length = set.decode(code, offset as u32, wave_size(processor), &mut instructions);
            let Some(length) = length.map(usize::from) else {
                panic!("{processor}: unknown {:02x?}", &code[offset..][..4]);
            };
            let bytes = &code[offset..offset + length];
            let mut key = [0; 16];
            key[..length].copy_from_slice(bytes);
            if self.seen.insert(u128::from_le_bytes(key)) {
                self.code.extend(bytes);
            }
            self.total += 1;
            offset += length;
        }
    }
}

fn objdump(processor: &str, code: &[u8]) -> String {
    // LLVM 22 does not know these early forms of gfx942.
    let processor = processor
        .replace("gfx940", "gfx942")
        .replace("gfx941", "gfx942");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("code.bin"), code).unwrap();
    let object = assemble(folder.path(), &processor, ".text\n.incbin \"code.bin\"\n");
    let mut command = Command::new("llvm-objdump-22");
    if processor.starts_with("gfx12") {
        // By default LLVM calls the high half of `v2` an invalid `v130`.
        command.arg("--mattr=+real-true16");
    }
    stdout_of(
        command
            .args(["--disassemble", "--disassemble-zeroes"])
            .arg(object),
    )
}

/// The mnemonic and the registers of what LLVM printed.
fn without_constants_and_modifiers(printed: &str) -> String {
    let (mnemonic, operands) = printed.split_once(' ').unwrap_or((printed, ""));
    let words = operands.split([' ', ',', '|', '-', '(', ')']);
    let registers: Vec<_> = words.filter(|word| is_register(word)).collect();
    format!("{mnemonic} {}", registers.join(", "))
        .trim_end()
        .into()
}

fn is_register(word: &str) -> bool {
    let is_numbered = ["s", "v", "a", "ttmp"].iter().any(|bank| {
        let number = word.strip_prefix(bank).unwrap_or_default();
        number.starts_with(|first: char| first == '[' || first.is_ascii_digit())
    });
    let name = word.trim_end_matches("_lo").trim_end_matches("_hi");
    is_numbered || ["vcc", "exec", "m0", "flat_scratch", "xnack_mask"].contains(&name)
}

/// The instructions of `code` on which the decoder and LLVM differ.
fn differences(processor: &str, code: &[u8]) -> Vec<String> {
    let set = InstructionSet::of(processor).unwrap();
    let mut differences = Vec::new();
    let mut offset = 0;
    for line in objdump(processor, code).lines() {
        let Some((printed, comment)) = line.split_once("// ") else {
            continue;
        };
        let (address, _) = comment.split_once(':').unwrap();
        if u32::from_str_radix(address, 16) != Ok(offset) {
            differences.push(format!("{processor}: the length differs before {line}"));
            return differences;
        }
        let mut halves = Vec::new();
        let length = set.decode(code, offset, wave_size(processor), &mut halves);
        offset += u32::from(length.unwrap());
        let ours: Vec<_> = halves.iter().map(ToString::to_string).collect();
        let theirs = printed.trim().split(" :: ");
        let theirs: Vec<_> = theirs.map(without_constants_and_modifiers).collect();
        if ours != theirs {
            differences.push(format!("{processor}: {ours:?} is {line}"));
        }
    }
    assert_eq!(offset as usize, code.len());
    differences
}

fn compare(ids: &[&str], stride: usize) {
    let mut by_processor: BTreeMap<String, Distinct> = BTreeMap::new();
    for id in ids {
        for_each_object(id, stride, |object| {
            let processor = CodeObject::parse(object)
                .unwrap()
                .target
                .processor()
                .to_string();
            if !["gfx803", "gfx1250"].contains(&&*processor) {
                let distinct = by_processor.entry(processor.clone()).or_default();
                distinct.add(&processor, text_section(object));
            }
        });
    }
    let mut all = Vec::new();
    for (processor, distinct) in &by_processor {
        all.extend(differences(processor, &distinct.code));
    }
    let total: usize = by_processor.values().map(|each| each.total).sum();
    let distinct: usize = by_processor.values().map(|each| each.seen.len()).sum();
    let processors = by_processor.len();
    println!("{total} instructions, {distinct} distinct, for {processors} processors");
    assert!(distinct > 10_000);
    let count = all.len();
    all.dedup_by_key(|line| line.split(' ').take(2).collect::<String>());
    assert!(all.is_empty(), "{count} differ:\n{}", all.join("\n"));
}

#[test]
#[ignore = "needs the corpus and llvm-22"]
fn a_sample_decodes_as_in_llvm() {
    compare(&["A2", "A3", "A4", "A5", "A8"], 100);
}

#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_every_instruction_decodes_as_in_llvm() {
    compare(&["A1", "A2", "A3", "A4", "A5", "A6", "A7", "A8", "G3"], 1);
}

#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_other_libraries_decode_as_in_llvm() {
    compare(&["G1", "G2"], 1);
}
