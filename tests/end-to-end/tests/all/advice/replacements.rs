//! Replacements that do not treat their arguments as the original does.

use super::case::Step::{self, AddKey, AddToKernel, Do, ReplaceIn};
use super::case::{Case, case};
use super::sources::{FROM_SOURCE, SOURCE};
use crate::original_uses::{library, right_source};

/// A right replacement, with `old` changed to `new` in its source.
fn spoilt(code: &'static str, old: &'static str, new: &'static str) -> Case {
    let setup: [Step; 6] = [
        FROM_SOURCE,
        AddKey("libraries.net.paths = ['net.fatbin']"),
        AddToKernel("replaces = 'net'"),
        Do(|package| package.write("net.fatbin", library(".maxntid 256"))),
        Do(|package| package.write(SOURCE, right_source())),
        ReplaceIn(SOURCE, old, new),
    ];
    case(code, &setup)
}

pub fn cases() -> Vec<Case> {
    let (fields, swapped) = ("float gain; int n;", "int n; float gain;");
    let bounded = "void __launch_bounds__(64)";
    vec![
        spoilt("ptx-use", fields, swapped)
            .way(
                "the original's fields",
                &[ReplaceIn(SOURCE, swapped, fields)],
            )
            .way("so, add", &[AddToKernel("{0}")]),
        spoilt("ignored-param", "i < p.n", "true")
            .way(
                "what the original does",
                &[ReplaceIn(SOURCE, "true", "i < p.n")],
            )
            .way("without them, add", &[AddToKernel("{1}")]),
        spoilt("launch-block", "void", bounded)
            .way("give it", &[ReplaceIn(SOURCE, bounded, "void {0}")])
            .way("it takes, add", &[AddToKernel("{1}")]),
    ]
}
