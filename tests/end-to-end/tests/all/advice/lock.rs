//! A lock that is missing, damaged or out of date.

use test_builders::Kernel;
use test_operations::Operation;

use super::case::Step::{self, AddKey, Do, Remove, Replace, ReplaceIn, Run, With, Write};
use super::case::{Case, Seen, case, kernel};
use super::files::ACCEPTED;

const LOCK: &str = "kernels.lock";

fn in_a_build(code: &'static str, setup: &[Step]) -> Case {
    case(code, setup).seen(Seen::By(Operation::Build))
}

fn drifted(code: &'static str, change: Step) -> Case {
    in_a_build(code, &[ACCEPTED, change]).way("if the change is intended, run", &[Run("{0}")])
}

pub fn cases() -> Vec<Case> {
    let backup = Do(|package| package.write("committed.lock", package.read(LOCK)));
    let restore = Do(|package| package.write(LOCK, package.read("committed.lock")));
    let conflict = Do(|package| {
        let ours = package.read(LOCK);
        let merged = format!("<<<<<<< ours\n{ours}=======\nversion = 1\n>>>>>>> theirs\n");
        package.write(LOCK, merged);
    });
    vec![
        in_a_build("missing-lock", &[])
            .way("run `cargo kernels accept`", &[Run("{0}")])
            .way("or add", &[AddKey("{1}")]),
        in_a_build("missing-lock", &[Replace("= true", "= false")]).way(
            "run `cargo kernels accept`",
            &[
                With(|_, finding| assert!(!finding.help.contains("lock = false"), "{finding:?}")),
                Run("{0}"),
            ],
        ),
        drifted(
            "code-changed",
            Do(|package| package.object("gfx1100", [kernel("k").code(&[1; 4])])),
        ),
        drifted(
            "signature-changed",
            Do(|package| package.object("gfx1100", [Kernel::new("k").pointer()])),
        ),
        drifted(
            "outdated-lock",
            Do(|package| package.object("gfx90a", [kernel("k")])),
        ),
        in_a_build(
            "invalid-lock",
            &[ACCEPTED, backup, ReplaceIn(LOCK, "sha256", "sha")],
        )
        .way("restore it", &[restore])
        .way("delete it", &[Remove(LOCK), Run("{0}")]),
        in_a_build("invalid-lock", &[ACCEPTED, backup, conflict])
            .way("take either side", &[restore, Run("{0}")])
            .way(
                "take either side",
                &[Write(LOCK, "version = 1\n"), Run("{0}")],
            ),
    ]
}
