//! One user's steps, and the properties that are checked after each command.

use std::{fmt, thread};

use fastrand::Rng;
use serde_json::Value;

use crate::Tally;
use crate::code::Compiler;
use crate::machine::{Machine, other_binary};
use crate::package::Package;
use crate::truth::Truth;

const STEPS: usize = 8;

/// A step has few edits, so advice that takes more commands than this goes in a circle.
const MOST_COMMANDS: usize = 20;

pub struct History<'a> {
    pub random: Rng,
    pub package: Package,
    pub truth: Truth,
    pub machine: Machine,
    pub compiler: &'a mut Compiler,
    /// The lock after each earlier step.
    pub old_locks: Vec<Vec<u8>>,
    pub log: Vec<String>,
    tally: &'a mut Tally,
}

impl<'a> History<'a> {
    pub fn new(seed: u64, compiler: &'a mut Compiler, tally: &'a mut Tally) -> Self {
        Self {
            random: Rng::with_seed(seed),
            package: Package::new(),
            truth: Truth::default(),
            machine: Machine::new(),
            compiler,
            old_locks: Vec::new(),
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
                self.tally.count("edits");
                self.edit();
            }
            let command = self.pick(&["audit", "audit", "accept", "accept --prune", "build"]);
            self.follow_advice(command.to_owned())?;
            self.old_locks.extend(self.machine.read("kernels.lock"));
        }
        Ok(())
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Runs `command`, and then whatever it takes until the audit passes.
    fn follow_advice(&mut self, mut command: String) -> Result<(), String> {
        self.package.save(self.machine.root());
        self.check_build_script()?;
        for _ in 0..MOST_COMMANDS {
            self.package.save(self.machine.root());
            let report = self.run(&command)?;
            if report["passed"] != true {
                command = self.take_advice(&report)?.unwrap_or(command);
            } else if command != "audit" {
                command = "audit".to_owned();
            } else if self.check_build_script()? == Some(false) {
                return Err("THE AUDIT PASSES, BUT A BUILD FAILS".to_owned());
            } else {
                return Ok(());
            }
        }
        Err("THE ADVICE DOES NOT END".to_owned())
    }

    fn run(&mut self, command: &str) -> Result<Value, String> {
        let clean = self.machine.clean_copy();
        let [report, clean_report] = on_both([&self.machine, &clean], |it| it.run(command))?;
        self.note(&format!("cargo kernels {command}"), &report);
        same_verdict(&report, &clean_report)?;
        if self.machine.read("kernels.lock") != clean.read("kernels.lock") {
            return Err("A CLEAN MACHINE WRITES ANOTHER LOCK".to_owned());
        }
        if command == "build" && report["passed"] == true {
            self.truth
                .learn_prebuilt(&self.package, self.machine.root());
        }
        if command == "audit" {
            self.check_against_the_model(&report)?;
        }
        Ok(report)
    }

    /// Returns whether a build passes. This checkout's build says nothing about another binary.
    fn check_build_script(&mut self) -> Result<Option<bool>, String> {
        if other_binary().is_some() {
            return Ok(None);
        }
        let clean = self.machine.clean_copy();
        let [report, clean_report] = on_both([&self.machine, &clean], Machine::build_script)?;
        self.note("build script", &report);
        same_verdict(&report, &clean_report)?;
        self.check_against_the_model(&report)?;
        Ok(report["passed"].as_bool())
    }

    /// In a report that passes, each wrong argument must be said not to be checked.
    fn check_against_the_model(&mut self, report: &Value) -> Result<(), String> {
        if report["passed"] != true {
            return Ok(());
        }
        let kernels = report["kernels"].as_array().unwrap();
        for (&name, declaration) in &self.package.kernels {
            let selected = self
                .truth
                .selected(&self.package, name, self.machine.root());
            let reported = kernels.iter().find(|kernel| kernel["name"] == name);
            let Some(reported) = reported.filter(|_| !selected.is_empty()) else {
                return Err(format!("FALSE OK: `{name}` has no code, or no report"));
            };
            for (index, declared) in declaration.types.iter().enumerate() {
                let arg = &reported["args"][index];
                let Some(declared) = declared.filter(|_| declaration.has_args) else {
                    self.tally.count("passed argument: no type is declared");
                    continue;
                };
                let is_checked = arg["unchecked"].is_null() || arg["outcome"] == "checked";
                let contrary = selected.iter().find(|it| it.types[index] != declared);
                let outcome = match (contrary, is_checked) {
                    (Some(code), true) => {
                        return Err(format!("FALSE OK: `{name}` selects {code:?}\n{arg}"));
                    }
                    (Some(_), false) => "wrong, and said not to be checked",
                    (None, true) => "right, and checked",
                    (None, false) => "right, and said not to be checked",
                };
                self.tally.count(format!("passed argument: {outcome}"));
            }
        }
        Ok(())
    }

    fn note(&mut self, what: &str, report: &Value) {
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
        write!(f, "{}\n\n{}", self.log.join("\n"), self.package.manifest())
    }
}
