//! Building a generated struct of 1,000 fields, beside one of 100.

use std::fmt::Write;
use std::process::Command;

use test_support::{ScratchCrate, stdout_of};

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure, user_crate};

/// The types that the fields have by turns. With their padding, five of them take 32 bytes.
const TYPES: [&str; 5] = ["char", "float", "float*", "int", "double"];

const METADATA: &str = "targets = ['gfx1100']\n\
    structs = ['Wide']\n\
    sources.wide = { files = ['wide.hip'], prebuilt = 'objects' }\n\
    kernels.k.args = ['wide: *mut Wide']\n";

pub fn run(size: Size) -> Vec<Line> {
    let [many, few] = size.pick([1000, 100], [20, 5]);
    let [large, small] = [many, few].map(package);
    user_crate::build_dependencies(&small);
    let build = |scratch: &ScratchCrate, fields: usize| {
        let (cost, printed) = user_crate::rebuild_library(scratch);
        assert_eq!(printed, (fields / TYPES.len() * 32).to_string());
        (cost, ())
    };
    let rounds = size.rounds(5);
    let costs = measure::by_turns(rounds, || build(&large, many), || build(&small, few));
    vec![Line::new(
        format!("a generated struct, {many} fields / {few}"),
        Unit::CpuSeconds,
        costs.map(|cost| cost.cpu),
        Goal::AtMost(12.0),
    )]
}

/// Its program prints the size of the struct.
fn package(fields: usize) -> ScratchCrate {
    let mut source = String::from("struct Wide {\n");
    for (index, ty) in TYPES.iter().cycle().take(fields).enumerate() {
        writeln!(source, "    {ty} fieldNumber{index};").unwrap();
    }
    source +=
        "};\nextern \"C\" __attribute__((global)) void k(Wide* wide) { wide->fieldNumber0 = 1; }\n";

    let scratch = user_crate::new(&format!("benchmark-{fields}-fields"), METADATA);
    scratch.write("wide.hip", source);
    let size = format!("size_of::<benchmark_{fields}_fields::Wide>()");
    let program = format!(r#"fn main() {{ print!("{{}}", {size}); }}"#);
    scratch.write("src/main.rs", program);
    let mut prebuild = Command::new(crate::cargo_kernels());
    stdout_of(prebuild.arg("build").current_dir(scratch.root()));
    scratch
}
