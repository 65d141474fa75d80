//! What came of the trials of one promise.

use registry_model::target::TargetId;
use registry_model::wording::{counted, listing};

/// The trials of one safe kernel.
#[derive(Debug, serde::Serialize)]
#[serde(transparent)]
pub struct Trials {
    /// Its key in the manifest.
    #[serde(skip)]
    pub kernel: String,
    /// One for each of its targets.
    pub tallies: Vec<Tally>,
}

/// The calls that were made with the code for one target, counted by how they ended.
#[derive(Debug, serde::Serialize)]
pub struct Tally {
    pub target: TargetId,
    /// They ran to their end with no fault.
    pub passed: u32,
    /// The kernel stopped them itself, as with a failed `assert`. Like a panic, that breaks no promise.
    pub trapped: u32,
    /// They had not ended, or not begun, when the steps ran out; or they never would end.
    pub out_of_steps: u32,
    /// Whether one had a fault. No other follows it.
    pub refuted: bool,
    /// Why no call could be made, or why some could not be run.
    pub could_not_run: Option<String>,
}

impl Trials {
    /// The calls that ran to their end with no fault, as all targets together.
    pub fn passed(&self) -> u32 {
        self.tallies.iter().map(|it| it.passed).sum()
    }

    /// Likewise those that had not ended when their steps ran out.
    pub fn out_of_steps(&self) -> u32 {
        self.tallies.iter().map(|it| it.out_of_steps).sum()
    }

    pub fn is_refuted(&self) -> bool {
        self.tallies.iter().any(|it| it.refuted)
    }

    /// Whether, as each target, the calls could run and most of those that the kernel let through passed.
    /// It is usual for a few of the largest to run out of steps.
    pub fn were_thorough(&self) -> bool {
        let mut tallies = self.tallies.iter();
        tallies.all(|it| it.passed > it.out_of_steps && it.could_not_run.is_none())
    }

    /// What follows "its promise" in a report.
    pub fn in_words(&self) -> String {
        let mut parts = vec![match self.passed() {
            _ if self.is_refuted() => return "is broken".to_owned(),
            0 => "was not tried to the end of any call".to_owned(),
            calls => format!(
                "held in {}, which does not prove it",
                counted(calls.into(), "small call")
            ),
        }];
        let (mut trapped, out_of_steps) = (0, self.out_of_steps());
        let mut obstacles: Vec<(&str, Vec<TargetId>)> = Vec::new();
        for tally in &self.tallies {
            trapped += tally.trapped;
            let Some(why) = tally.could_not_run.as_deref() else {
                continue;
            };
            match obstacles.iter_mut().find(|(known, _)| *known == why) {
                Some((_, targets)) => targets.push(tally.target),
                None => obstacles.push((why, vec![tally.target])),
            }
        }
        for (calls, end) in [(trapped, "trapped"), (out_of_steps, "ran out of steps")] {
            if calls > 0 {
                parts.push(format!("{} {end}", counted(calls.into(), "call")));
            }
        }
        for (why, targets) in obstacles {
            parts.push(format!(
                "calls could not run as {}: {why}",
                listing(targets)
            ));
        }
        parts.join("; ")
    }
}
