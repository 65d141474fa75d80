//! Patterns that select nothing, and matches that get no function.

use test_builders::Kernel;

use super::case::Step::{AddKey, Do, Replace};
use super::case::{Case, case, kernel};
use crate::package::Package;

fn two_layouts(package: &Package) {
    package.object("gfx1100", [kernel("k"), Kernel::new("odd").value(4)]);
    package.object("gfx90a", [kernel("k"), Kernel::new("odd").value(8)]);
}

fn in_a_namespace(package: &Package) {
    package.object("gfx1100", [kernel("k"), kernel("_ZN2ns4fillEiPf")]);
}

pub fn cases() -> Vec<Case> {
    let misspelt = [Do(in_a_namespace), AddKey("generate = ['fil']")];
    let entry = [
        Replace("k.embed", "{5}\nk.embed"),
        Replace("\"odd\" }", "\"odd\", {3} = ['gfx90a'] }"),
    ];
    vec![
        case("missing-symbol", &misspelt)
            .way("remove the pattern", &[Replace("'fil'", "")])
            .way("one of those", &[Replace("'fil'", "'ns::fill'")]),
        case(
            "not-generated",
            &[Do(two_layouts), AddKey("generate = ['*']")],
        )
        .way("narrow `generate`", &[Replace("'*'", "'k'")])
        .way("its entry under", &entry),
    ]
}
