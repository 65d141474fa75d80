//! One user's steps: edits that are undone, edits that stay, and the commands that follow.

use std::{fmt, thread};

use fastrand::Rng;
use serde_json::Value;
use test_operations::Operation;

use crate::Tally;
use crate::code::Compiler;
use crate::machine::Machine;
use crate::package::Package;
use crate::truth::Truth;
use crate::verdicts::summary;

const STEPS: usize = 8;

/// How many edits of each step are undone. One edit of a package that passes is the likeliest to
/// show what a build overlooks.
const TRIALS: usize = 6;

/// A step has few edits, so advice that takes more commands than this goes in a circle.
const MOST_COMMANDS: usize = 20;

pub struct History<'a> {
    pub random: Rng,
    /// Whether the user ever has `sources`. Histories without are many times quicker.
    pub compiles: bool,
    pub package: Package,
    pub truth: Truth,
    pub machine: Machine,
    pub compiler: &'a mut Compiler,
    /// The lock after each earlier step.
    pub old_locks: Vec<String>,
    /// The binaries that may be put back, each with its path.
    pub removed_files: Vec<(String, Vec<u8>)>,
    pub log: Vec<String>,
    pub tally: &'a mut Tally,
}

impl<'a> History<'a> {
    pub fn new(seed: u64, compiler: &'a mut Compiler, tally: &'a mut Tally) -> Self {
        Self {
            random: Rng::with_seed(seed),
            compiles: seed.is_multiple_of(8),
            package: Package::new(),
            truth: Truth::default(),
            machine: Machine::new(),
            compiler,
            old_locks: Vec::new(),
            removed_files: Vec::new(),
            log: Vec::new(),
            tally,
        }
    }

    /// The error says which property was broken.
    pub fn play(&mut self) -> Result<(), String> {
        self.start();
        for step in 1..=STEPS {
            self.log.push(format!("step {step}"));
            self.tally.count("steps");
            for _ in 0..self.pick(&[1, 1, 2, 3]) {
                self.edit();
            }
            let command = self.pick(&["audit", "audit", "accept", "accept --prune", "build"]);
            self.follow_advice(command.to_owned())?;
            self.old_locks.extend(self.machine.lock());
            for _ in 0..TRIALS {
                self.try_an_edit()?;
            }
        }
        Ok(())
    }

    fn try_an_edit(&mut self) -> Result<(), String> {
        let package = self.package.clone();
        let files = self.machine.snapshot();
        let removed_files = self.removed_files.clone();
        let lines = self.log.len();
        if !self.compiles && self.one_in(4) {
            self.edit_while_a_file_is_away()?;
        } else {
            self.edit();
        }
        self.check_verdicts()?;
        // Some faults show only when a later edit meets what was pinned after the first.
        while !self.compiles && self.random.bool() {
            if self.random.bool() && self.run("accept")?["passed"] == true {
                self.check_just_pinned()?;
            }
            self.edit();
            self.check_verdicts()?;
        }
        self.package = package;
        self.machine.restore(&files);
        self.removed_files = removed_files;
        self.log.truncate(lines);
        Ok(())
    }

    /// As a colleague does who lacks one of the binaries.
    fn edit_while_a_file_is_away(&mut self) -> Result<(), String> {
        let Some(path) = self.some_binary() else {
            return Ok(());
        };
        let bytes = self.machine.read(&path).unwrap();
        self.machine.remove(&path);
        self.log.push(format!("  {path} is away"));
        self.edit();
        self.check_verdicts()?;
        self.run("accept")?;
        self.write_binary(&path, &bytes);
        self.log.push(format!("  {path} is back"));
        Ok(())
    }

    pub fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Runs `command`, and then whatever it takes until the audit has nothing to ask for.
    fn follow_advice(&mut self, mut command: String) -> Result<(), String> {
        self.check_builds()?;
        for _ in 0..MOST_COMMANDS {
            let report = self.run(&command)?;
            let is_done = report["passed"] == true && !asks_for_a_new_lock(&report);
            if !is_done {
                command = self.take_advice(&report)?.unwrap_or(command);
                self.check_verdicts()?;
            } else if command != "audit" {
                self.check_just_pinned()?;
                command = "audit".to_owned();
            } else {
                return self.check_builds();
            }
        }
        Err("THE ADVICE DOES NOT END".to_owned())
    }

    /// Most commands run in this process, which saves them asking Cargo about the package.
    fn run(&mut self, command: &str) -> Result<Value, String> {
        let operation = match command {
            "audit" => Operation::Audit,
            "accept" => Operation::Accept { prune: false },
            "accept --prune" => Operation::Accept { prune: true },
            "build" => Operation::Prebuild,
            _ => return Err(format!("THE ADVICE NAMES NO COMMAND: {command}")),
        };
        let result = match self.one_in(if self.compiles { 3 } else { 24 }) {
            true => self.run_here_and_on_a_clean_machine(command),
            false => self.machine.run_operation(operation).map(|it| summary(&it)),
        };
        if result
            .as_ref()
            .is_err_and(|it| self.remove_file_in_the_way(it))
        {
            return self.run(command);
        }
        let report = result?;
        self.note(&format!("cargo kernels {command}"), &report);
        if command == "build" && report["passed"] == true {
            self.truth
                .learn_prebuilt(&self.package, self.machine.root());
        }
        Ok(report)
    }

    fn run_here_and_on_a_clean_machine(&mut self, command: &str) -> Result<Value, String> {
        self.tally.count("commands on two machines");
        let clean = self.machine.clean_copy();
        let [report, clean_report] = on_both([&self.machine, &clean], |it| it.run(command))?;
        same_verdict(&report, &clean_report)?;
        if self.machine.lock() != clean.lock() {
            return Err("A CLEAN MACHINE WRITES ANOTHER LOCK".to_owned());
        }
        Ok(report)
    }

    fn check_just_pinned(&mut self) -> Result<(), String> {
        let audit = self.machine.run_operation(Operation::Audit)?;
        if !audit.passed() || asks_for_a_new_lock(&summary(&audit)) {
            return Err(format!(
                "THE AUDIT OBJECTS TO WHAT WAS JUST PINNED:\n{audit}"
            ));
        }
        self.check_verdicts().map(drop)
    }

    fn check_builds(&mut self) -> Result<(), String> {
        let build = self.check_verdicts()?;
        let clean = self.machine.clean_copy().run_operation(Operation::Build)?;
        same_verdict(&summary(&build), &summary(&clean))
    }

    pub fn note(&mut self, what: &str, report: &Value) {
        let mut line = match report["passed"] == true {
            true => format!("{what}: passed"),
            false => format!("{what}: failed"),
        };
        self.tally.count(&line);
        for finding in report["findings"].as_array().unwrap() {
            let code = format!("{}[{}]", text(finding, "severity"), text(finding, "code"));
            line += &format!("\n      {code}: {}", text(finding, "message"));
            self.tally.count(format!("finding: {code}"));
        }
        self.log.push(format!("  {line}"));
    }
}

/// The string under `key`, or an empty one.
pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn asks_for_a_new_lock(report: &Value) -> bool {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().any(|it| it["code"] == "outdated-lock")
}

/// Has two machines do the same, side by side.
fn on_both(
    [first, second]: [&Machine; 2],
    run: impl Fn(&Machine) -> Result<Value, String> + Sync,
) -> Result<[Value; 2], String> {
    thread::scope(|scope| {
        let other = scope.spawn(|| run(second));
        Ok([run(first)?, other.join().unwrap()?])
    })
}

fn same_verdict(report: &Value, clean: &Value) -> Result<(), String> {
    if report != clean {
        return Err(format!(
            "A CLEAN MACHINE DISAGREES:\nhere:  {report}\nclean: {clean}"
        ));
    }
    Ok(())
}

impl fmt::Display for History<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lock = self.machine.lock().unwrap_or_default();
        let manifest = self.package.manifest();
        write!(f, "{}\n\n{manifest}\n{lock}", self.log.join("\n"))
    }
}
