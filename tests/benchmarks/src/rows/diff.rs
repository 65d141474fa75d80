//! `diff` of a CUDA library with itself, beside `inspect` of both sides, which only decodes them.

use std::collections::HashSet;
use std::process::Command;

use serde_json::Value;

use super::list;
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels, measure};

pub fn run(size: Size) -> Vec<Line> {
    let id = size.pick("N6", "N2");
    let (command, library) = (cargo_kernels(), test_support::corpus(id));
    let on_both_sides = |args: &[&str]| {
        measure::command(Command::new(&command).args(args).args([&library, &library]))
    };
    let ours = || on_both_sides(&["diff"]);
    let peer = || {
        let (cost, lines) = on_both_sides(&["inspect", "--format", "json"]);
        let report: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
        let parts = ["ptx_modules", "cubins"].map(|key| list(&report, key));
        let kernels = parts
            .into_iter()
            .flatten()
            .flat_map(|it| list(it, "kernels"));
        let names: HashSet<_> = kernels.map(|it| it["name"].as_str().unwrap()).collect();
        (cost, format!("{} kernels the same\n", names.len()))
    };
    let times = measure::by_turns(size.rounds(5), ours, peer).map(|cost| cost.cpu);
    let work = format!("diff {id}");
    vec![Line::new(work, Unit::CpuSeconds, times, Goal::AtMost(5.0))]
}
