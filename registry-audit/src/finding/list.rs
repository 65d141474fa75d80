//! What one step of the audit found.

use super::{Finding, Severity, grouped};
use crate::manifest::Declaration;

/// One comparison that came out right.
#[derive(Debug, Clone)]
pub struct PassedCheck {
    /// What kind of thing was compared.
    pub topic: &'static str,
    /// Which one.
    pub case: String,
    /// What the manifest or the lock says.
    pub expected: String,
    /// What the binary says.
    pub observed: String,
}

/// What is wrong, and what was found to be right.
#[derive(Debug, Default)]
pub struct Findings {
    pub list: Vec<Finding>,
    pub passed: Vec<PassedCheck>,
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        Self {
            list: vec![finding],
            passed: Vec::new(),
        }
    }
}

impl Findings {
    pub fn add(&mut self, finding: Finding) {
        self.list.push(finding);
    }

    /// Adds a finding that the `allow` of `kernel` may waive.
    pub fn add_unless_waived(&mut self, kernel: &Declaration, finding: Finding) {
        if kernel.allows(finding.code) {
            self.add(finding.severity(Severity::Waived));
        } else {
            self.add(finding);
        }
    }

    pub fn pass(&mut self, topic: &'static str, case: String, expected: String, observed: String) {
        self.passed.push(PassedCheck {
            topic,
            case,
            expected,
            observed,
        });
    }

    pub fn append(&mut self, mut other: Self) {
        self.list.append(&mut other.list);
        self.passed.append(&mut other.passed);
    }

    /// Of the findings that say the same, keeps the first.
    pub fn drop_repeats(&mut self) {
        let groups = grouped(&self.list, |it| {
            (it.severity, &it.message, &it.expected, &it.found, &it.fix)
        });
        self.list = groups.iter().map(|group| group[0].clone()).collect();
    }

    pub fn has_errors(&self) -> bool {
        self.list.iter().any(Finding::is_error)
    }
}
