//! Makes the findings on a package that was never written fit the one that the user has.

use std::time::Duration;

use registry_audit::finding::{Code, Finding};
use similar::{DiffTag, TextDiff};

/// Past this, lines are matched less well.
const TIME_TO_MATCH_LINES: Duration = Duration::from_secs(2);

/// Gives each finding on `edited` its line in `original`, which is the manifest that the user must
/// mend. A line that `add` wrote gets the place where it would have gone.
pub fn number_as_in(original: &str, edited: &str, findings: &mut [Finding]) {
    let diff = TextDiff::configure()
        .timeout(TIME_TO_MATCH_LINES)
        .diff_lines(original, edited);
    let runs = diff.ops();
    for finding in findings {
        let index = finding.line - 1;
        let Some(run) = runs.get(runs.partition_point(|run| run.new_range().end <= index)) else {
            continue;
        };
        let (tag, in_original, in_edited) = run.as_tag_tuple();
        finding.line = match tag {
            DiffTag::Equal => in_original.start + (index - in_edited.start) + 1,
            _ => in_original.start + 1,
        };
    }
}

/// A release that is added beside another has a second copy of every kernel. One tells that.
pub fn keep_one_duplicate(findings: &mut Vec<Finding>) {
    let mut is_first = true;
    findings.retain(|it| !it.has_code(Code::DuplicateSymbol) || std::mem::take(&mut is_first));
}
