//! `inventory`, beside one plain FNV-1a loop over the same bytes, already decoded and in memory.

use std::fs;
use std::hint::black_box;
use std::process::Command;

use registry_formats::fatbin;
use serde_json::Value;

use super::list;
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels, measure};

pub fn run(size: Size) -> Vec<Line> {
    let id = size.pick("N6", "N2");
    let (path, folder) = (test_support::corpus(id), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("d4r-kernels.txt"), "").unwrap();
    let mut inventory = Command::new(cargo_kernels());
    inventory
        .arg("inventory")
        .arg(&path)
        .args([".", "out"])
        .current_dir(&folder);
    // Each side gives every module's fatbin hash and PTX hash.
    let ours = || {
        let (cost, _) = measure::command(&inventory);
        let json = fs::read(folder.path().join("out/inventory.json")).unwrap();
        let json: Value = serde_json::from_slice(&json).unwrap();
        let hash = |hex: &Value| u64::from_str_radix(hex.as_str().unwrap(), 16).unwrap();
        let modules = list(&json, "modules").iter();
        (
            cost,
            modules
                .map(|it| (hash(&it["fatbin_hash"]), hash(&it["ptx_hash"])))
                .collect(),
        )
    };

    let library = fs::read(&path).unwrap();
    let fatbins = fatbin::scan(&library).unwrap();
    let texts: Vec<Vec<_>> = (fatbins.iter())
        .map(|fatbin| {
            fatbin
                .ptx_entries()
                .iter()
                .map(|entry| entry.decode().unwrap())
                .collect()
        })
        .collect();
    let plain = || {
        measure::function(|| {
            let mut hashes = Vec::new();
            for (fatbin, texts) in fatbins.iter().zip(&texts) {
                let whole = black_box(fnv1a(fatbin.bytes));
                hashes.extend(texts.iter().map(|text| (whole, fnv1a(text))));
            }
            hashes
        })
    };
    let [ours, plain] = measure::by_turns(size.rounds(11), ours, plain);
    let walls = [ours.wall, plain.wall];
    vec![
        Line::new(
            format!("inventory {id}"),
            Unit::Seconds,
            walls,
            Goal::AtMost(1.0),
        ),
        Line::new(
            "  peak memory",
            Unit::Bytes,
            [ours.peak, 0.0],
            Goal::Within(300e6),
        ),
    ]
}

fn fnv1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
