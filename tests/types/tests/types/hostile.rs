//! Damaged debug information and names give an error or less evidence, never a panic or a hang.

use std::ops::Range;

use fastrand::Rng;
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::TypeReader;
use registry_model::types::{Evidence, choose_types, judge};

use crate::object;
use crate::readers::from_name;

fn section(bytes: &[u8], name: &str) -> Option<Range<usize>> {
    let section = CodeObject::parse(bytes).unwrap().section(name)?;
    let start = section.as_ptr().addr() - bytes.as_ptr().addr();
    Some(start..start + section.len())
}

/// Whatever was read must be storable, and must allow the declaration that is suggested from it.
fn exercise(kernel: &AmdKernel<'_>, evidence: &[Evidence]) {
    for evidence in evidence
        .iter()
        .filter(|evidence| evidence.structs.len() < 2)
    {
        assert_eq!(&crate::stored_and_read(evidence), evidence);
    }
    let mut args = crate::plain_args(kernel);
    choose_types(&mut args, evidence);
    for verdict in judge(&args, evidence) {
        assert_eq!(verdict.mismatches, [], "{args:?} {evidence:?}");
    }
}

#[test]
fn damaged_dwarf_never_panics() {
    let mut rng = Rng::with_seed(1);
    let (mut refused, mut read) = (0, 0);
    for name in ["catalogue", "catalogue-clang22-dwarf4"] {
        let original = object(name);
        let sections = [
            ".debug_info",
            ".debug_info",
            ".debug_abbrev",
            ".debug_str",
            ".debug_str_offsets",
        ];
        let ranges: Vec<_> = sections
            .iter()
            .filter_map(|name| section(&original, name))
            .collect();
        for _ in 0..200 {
            let mut bytes = original.clone();
            let range = rng.choice(&ranges).unwrap();
            for _ in 0..rng.usize(1..4) {
                let nearby = bytes[rng.usize(range.clone())];
                bytes[rng.usize(range.clone())] = [0, 0xff, rng.u8(..), nearby][rng.usize(..4)];
            }
            let object = CodeObject::parse(&bytes).unwrap();
            let reader = TypeReader::new(&object);
            for kernel in &object.kernels {
                match reader.evidence(kernel) {
                    Ok(evidence) => {
                        exercise(kernel, &evidence);
                        read += 1;
                    }
                    Err(error) => {
                        assert!(error.to_string().contains("--strip-debug"), "{error}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(
        refused > 100 && read > 100,
        "{refused} refused, {read} read"
    );
}

/// Points each 4-byte reference in turn at the entry that holds it, or at one shortly before.
#[test]
fn cyclic_dwarf_ends() {
    let original = object("catalogue");
    let info = section(&original, ".debug_info").unwrap();
    let mut tried = 0;
    for at in 12..info.len() - 4 {
        let place = info.start + at..info.start + at + 4;
        let value = u32::from_le_bytes(original[place.clone()].try_into().unwrap());
        if !(0x100..info.len() as u32).contains(&value) || !at.is_multiple_of(3) {
            continue;
        }
        for back in [1, 2, 8] {
            let mut bytes = original.clone();
            bytes[place.clone()].copy_from_slice(&((at - back) as u32).to_le_bytes());
            let object = CodeObject::parse(&bytes).unwrap();
            let reader = TypeReader::new(&object);
            for kernel in &object.kernels {
                exercise(kernel, &reader.evidence(kernel).unwrap_or_default());
            }
            tried += 1;
        }
    }
    assert!(tried > 50, "{tried}");
}

#[test]
fn damaged_names_never_panic() {
    const PIECES: [&str; 16] = [
        "S_", "S9_", "T_", "T0_", "I", "E", "N", "P", "K", "Dp", "J", "Z", "L", "A4_", "9", "é",
    ];
    let mut rng = Rng::with_seed(2);
    let bytes = object("names");
    let object = CodeObject::parse(&bytes).unwrap();
    let reader = TypeReader::new(&object);
    let mut understood = 0;
    for _ in 0..20_000 {
        let kernel = rng.choice(&object.kernels).unwrap();
        let at = rng.usize(2..kernel.name.len());
        let (before, after) = kernel.name.split_at(at);
        let after = &after[rng.usize(..3).min(after.len())..];
        let name = [before, PIECES[rng.usize(..PIECES.len())], after].concat();
        let damaged = AmdKernel {
            name: &name,
            ..kernel.clone()
        };
        for evidence in reader.evidence(&damaged).unwrap() {
            understood += usize::from(evidence.unread.is_none());
        }
    }
    assert!((100..19_000).contains(&understood), "{understood}");
}

#[test]
fn deeply_nested_names_do_not_overflow_the_stack() {
    for piece in [
        "P", "K", "A1_", "1aI", "N1aI", "1aIJ", "1aIXng", "Z", "F", "NUl", "1aIL", "1aIL_Z",
        "1aITn",
    ] {
        let name = format!("_Z1k{}", piece.repeat(100_000));
        assert_eq!(from_name(&name, &[0]), None, "{piece}");
    }
    // A template argument that is its own parameter.
    assert_eq!(from_name("_Z1kIPT_EvT_", &[0]), None);
}
