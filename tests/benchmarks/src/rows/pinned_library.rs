//! An unoptimised `build.rs` that replaces one kernel of a large library, beside the same with
//! only that kernel's fatbin.

use std::fs;
use std::process::Command;

use test_builders::{Arg, CodeObject, Kernel};
use test_support::corpus;

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure, user_crate};

/// A library, one of its kernels, and the size of that kernel's one argument.
const FULL: (&str, &str, u32) = (
    "N6",
    "_Z16bsrmv_small_coreIfLi4ELb1EEv19cusparseBsrmvParamsIT_E",
    96,
);
const SMOKE: (&str, &str, u32) = (
    "N2",
    "_ZN6nvjpeg20forwardDct32x8KernelI6uchar2Li1ELi32ELi8EEEvNS_12FwdDctParamsE",
    56,
);

pub fn run(size: Size) -> Vec<Line> {
    let (id, symbol, argument) = size.pick(FULL, SMOKE);
    let metadata = format!(
        "objects = ['native.hsaco']\n\
         libraries.vendor.paths = ['vendor.dll']\n\
         kernels.native = {{ symbol = '{symbol}', replaces = 'vendor', allow = ['ignored-param'] }}"
    );
    // It has no body, as only the build is timed.
    let native = Kernel::new(symbol).arg(Arg::value(0, argument));
    let native = CodeObject::new("gfx1100").kernel(native).build();
    let package = |name, library: &[u8]| {
        let scratch = user_crate::new(name, &metadata);
        scratch.write("native.hsaco", &native);
        scratch.write("vendor.dll", library);
        user_crate::accept(&scratch);
        scratch
    };
    let library = fs::read(corpus(id)).unwrap();
    let whole = package("benchmark-whole", &library);
    let cut = package(
        "benchmark-cut",
        &pinned_fatbins(&whole.read("kernels.lock"), &library),
    );

    let mut build = user_crate::cargo(&whole, &user_crate::target_folder(), &["build"]);
    let script = crate::artifact(&mut build, |message| {
        let is_ours = message["package_id"].as_str()?.contains("benchmark-whole");
        message["filenames"][0]
            .as_str()
            .filter(|_| is_ours && message["target"]["kind"][0] == "custom-build")
    });
    let out_dir = tempfile::tempdir().unwrap();
    // Returns the record, which has the replaced kernel's hashes and sizes.
    let audit = |root| {
        let mut command = Command::new(&script);
        command
            .env("CARGO_MANIFEST_DIR", root)
            .env("OUT_DIR", out_dir.path());
        let (cost, directives) = measure::command(&command);
        let record = directives
            .lines()
            .find_map(|line| line.split_once("KERNEL_REGISTRY_RECORD="));
        (cost, fs::read(record.expect("the audit passes").1).unwrap())
    };
    let costs = measure::by_turns(
        size.rounds(21),
        || audit(whole.root()),
        || audit(cut.root()),
    );
    let work = format!("build.rs, {id} / its one fatbin");
    vec![Line::new(
        work,
        Unit::Seconds,
        costs.map(|cost| cost.wall),
        Goal::AtMost(1.5),
    )]
}

fn pinned_fatbins(lock: &str, library: &[u8]) -> Vec<u8> {
    let lock: toml::Table = lock.parse().unwrap();
    let modules = lock["libraries"]["vendor"]["releases"][0]["modules"]
        .as_array()
        .unwrap();
    let mut ranges: Vec<_> = (modules.iter())
        .map(|module| ["fatbin-offset", "fatbin-size"].map(|key| module[key].as_integer().unwrap()))
        .collect();
    ranges.dedup();
    let fatbin = |[offset, size]: [i64; 2]| &library[offset as usize..][..size as usize];
    ranges.into_iter().flat_map(fatbin).copied().collect()
}
