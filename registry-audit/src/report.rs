//! What every operation has to tell.

use std::fmt;

use registry_model::record::Record;
use registry_model::types::Verdict;
use registry_model::wording::counted;

use crate::files::Dependencies;
use crate::finding::{Finding, PassedCheck};

/// What an operation found. `Display` shows every finding.
#[derive(Debug)]
pub struct Report {
    /// In the order of the manifest's lines.
    pub findings: Vec<Finding>,
    pub passed_checks: Vec<PassedCheck>,
    /// The kernels, as far as they could be audited.
    pub record: Record,
    /// For each kernel of `record`, what each of its arguments was held against.
    pub verdicts: Vec<Vec<Verdict>>,
    pub dependencies: Dependencies,
}

impl Report {
    /// How many findings are errors.
    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|it| it.is_error()).count()
    }

    /// Whether no finding is an error.
    pub fn passed(&self) -> bool {
        self.errors() == 0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{finding}\n")?;
        }
        if self.passed() {
            return write!(f, "the kernel audit passed");
        }
        let errors = counted(self.errors() as u64, "error");
        write!(f, "error: the kernel audit failed with {errors}")
    }
}
