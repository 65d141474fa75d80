//! A mistake, the ways that its help names to mend it, and how those are tried.

use std::collections::BTreeSet;

use test_builders::Kernel;
use test_operations::{Operation, Packaging, Severity, audit_with_packaging};
use test_support::run;

use crate::package::{OBJECTS, Package, TABLE};

pub const ACCEPT: Operation = Operation::Accept { prune: false };

/// The kernels' table, whose one kernel is `k` unless a case says otherwise.
const KERNELS: &str = "[package.metadata.kernel-registry.kernels]";

/// One thing that the user does. In a text, `{0}` stands for the first thing that the help quotes
/// in backticks, `{1}` for the second, and so on.
#[derive(Clone, Copy)]
pub enum Step {
    /// Adds a line to the manifest's table.
    AddKey(&'static str),
    /// Adds a key to the kernel `k`.
    AddToKernel(&'static str),
    /// Replaces the first text with the second, in the manifest.
    Replace(&'static str, &'static str),
    /// Likewise, in the file that comes first.
    ReplaceIn(&'static str, &'static str, &'static str),
    Write(&'static str, &'static str),
    Remove(&'static str),
    /// Runs a command, which must succeed.
    Run(&'static str),
    /// Does what cannot be quoted, such as rebuilding an object.
    Do(fn(&Package)),
    /// Likewise, with what the finding says.
    With(fn(&Package, &Said)),
    /// The steps so far lead to a finding with this code, whose help the next steps follow.
    Then(&'static str),
}

/// What shows a finding.
#[derive(Clone, Copy)]
pub enum Seen {
    By(Operation),
    /// An audit that is told what `cargo package` would include.
    WhenPackaged,
    ByCargo,
}

/// A finding, from the audit or from rustc.
#[derive(Debug)]
pub struct Said {
    pub code: String,
    pub is_error: bool,
    pub found: String,
    pub help: String,
}

pub struct Case {
    pub code: &'static str,
    setup: Vec<Step>,
    seen: Seen,
    /// Words of the help, and the steps that they ask for.
    ways: Vec<(&'static str, Vec<Step>)>,
}

/// `k(n, y)`, as `kernels/gfx1100.hsaco` has it at the start of each case.
pub fn kernel(name: &str) -> Kernel {
    Kernel::new(name).value(4).pointer()
}

/// A case that starts from a right package, with no lock, and `setup` to spoil it.
pub fn case(code: &'static str, setup: &[Step]) -> Case {
    Case {
        code,
        setup: setup.to_vec(),
        seen: Seen::By(ACCEPT),
        ways: Vec::new(),
    }
}

impl Case {
    pub fn seen(self, seen: Seen) -> Self {
        Self { seen, ..self }
    }

    pub fn way(mut self, words: &'static str, steps: &[Step]) -> Self {
        self.ways.push((words, steps.to_vec()));
        self
    }

    fn try_way(&self, words: &str, steps: &[Step]) -> Result<(), String> {
        let package = Package::new(OBJECTS, "k.embed = true");
        package.object("gfx1100", [kernel("k")]);
        for step in &self.setup {
            step.take(&package, None)?;
        }
        let mut finding = self.find(&package, self.code)?;
        if !finding.help.contains(words) {
            return Err(format!("the help does not say so: {}", finding.help));
        }
        for step in steps {
            match step {
                Step::Then(code) => finding = self.find(&package, code)?,
                _ => step.take(&package, Some(&finding))?,
            }
        }
        // Advice that leads to another error is no better than advice that changes nothing.
        let mut left = self.seen.findings(&package);
        left.retain(|it| it.code == self.code || it.is_error);
        match left.is_empty() {
            true => Ok(()),
            false => Err(format!("after `{}`, there is {left:#?}", finding.help)),
        }
    }

    fn find(&self, package: &Package, code: &str) -> Result<Said, String> {
        let mut findings = self.seen.findings(package);
        match findings.iter().position(|it| it.code == code) {
            Some(index) => Ok(findings.swap_remove(index)),
            None => Err(format!("there is no {code} among {findings:#?}")),
        }
    }
}

pub fn check_all(cases: Vec<Case>) {
    let mut failures = Vec::new();
    for case in cases {
        assert!(!case.ways.is_empty(), "{} has no way", case.code);
        for (words, steps) in &case.ways {
            if let Err(why) = case.try_way(words, steps) {
                failures.push(format!("{}, \"{words}\": {why}", case.code));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

impl Step {
    fn take(self, package: &Package, finding: Option<&Said>) -> Result<(), String> {
        let fill = |text: &str| {
            let mut text = text.to_owned();
            let help = finding.map_or("", |finding| &finding.help);
            for (index, quote) in quotes(help).enumerate() {
                text = text.replace(&format!("{{{index}}}"), quote);
            }
            text
        };
        match self {
            Self::AddKey(line) => add_under(package, TABLE, &fill(line))?,
            Self::AddToKernel(key) => add_under(package, KERNELS, &format!("k.{}", fill(key)))?,
            Self::Replace(old, new) => replace(package, "Cargo.toml", &fill(old), &fill(new))?,
            Self::ReplaceIn(path, old, new) => replace(package, path, &fill(old), &fill(new))?,
            Self::Write(path, text) => package.write(path, fill(text)),
            Self::Remove(path) => package.remove(path),
            Self::Run(command) => run_command(package, &fill(command))?,
            Self::Do(action) => action(package),
            Self::With(action) => action(package, finding.expect("this step follows a help")),
            Self::Then(_) => unreachable!("a setup follows no help"),
        }
        Ok(())
    }
}

/// What stands between backticks.
pub fn quotes(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

fn add_under(package: &Package, header: &str, line: &str) -> Result<(), String> {
    replace(package, "Cargo.toml", header, &format!("{header}\n{line}"))
}

pub fn replace(package: &Package, path: &str, old: &str, new: &str) -> Result<(), String> {
    let text = package.read(path);
    if !text.contains(old) {
        return Err(format!("{path} has no `{old}`:\n{text}"));
    }
    package.write(path, text.replacen(old, new, 1));
    Ok(())
}

fn run_command(package: &Package, command: &str) -> Result<(), String> {
    let report = package.run(match command {
        "cargo kernels accept" => ACCEPT,
        "cargo kernels accept --prune" => Operation::Accept { prune: true },
        "cargo kernels build" => Operation::Prebuild,
        _ => return Err(format!("`{command}` is not a command")),
    });
    match report.passed() {
        true => Ok(()),
        false => Err(format!("`{command}` failed:\n{report}")),
    }
}

impl Seen {
    /// All but those that are waived.
    fn findings(self, package: &Package) -> Vec<Said> {
        let report = match self {
            Self::By(operation) => package.run(operation),
            Self::WhenPackaged => {
                let (files, severity) = (packaged_files(package), Severity::Error);
                audit_with_packaging(package.root(), &Packaging { files, severity })
            }
            Self::ByCargo => return said_by_cargo(package),
        };
        let mut findings = Vec::new();
        for finding in report.findings() {
            if finding.severity != Severity::Waived {
                findings.push(Said {
                    code: finding.code.to_owned(),
                    is_error: finding.severity == Severity::Error,
                    found: finding.found.clone().unwrap_or_default(),
                    help: finding.fix.clone(),
                });
            }
        }
        findings
    }
}

fn packaged_files(package: &Package) -> BTreeSet<String> {
    let options = ["--list", "--allow-dirty", "--exclude-lockfile"];
    let list = test_support::stdout_of(package.cargo("package").args(options));
    list.lines().map(|path| path.replace('\\', "/")).collect()
}

/// A finding of rustc has no separate help: it is the line with the code, and the lines that advise.
fn said_by_cargo(package: &Package) -> Vec<Said> {
    let output = run(&mut package.cargo("check"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    let advice = stderr
        .lines()
        .filter(|line| line.contains("to have the type generated") || line.contains("= help: add"));
    let advice = Vec::from_iter(advice).join("\n");

    let mut findings = Vec::new();
    for line in stderr.lines() {
        if let Some((code, rest)) = code_in(line) {
            findings.push(Said {
                code: code.to_owned(),
                is_error: !output.status.success(),
                found: String::new(),
                help: format!("{rest}\n{advice}"),
            });
        }
    }
    if findings.is_empty() && !output.status.success() {
        findings.push(Said {
            code: "a failed build".to_owned(),
            is_error: true,
            found: stderr,
            help: String::new(),
        });
    }
    findings
}

/// The code in a line of Cargo's output, and the text that goes with it.
fn code_in(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let rest = line.strip_prefix('[').or(line.strip_prefix("error["))?;
    rest.split_once(']').filter(|(code, _)| code.contains('-'))
}
