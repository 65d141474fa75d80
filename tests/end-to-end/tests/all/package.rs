//! A scratch crate with made-up binaries, and the ways to audit it.

use std::ops::Deref;

use registry_model::types::Outcome;
use test_builders::{CodeObject, Compression, Fatbin, Kernel, dll, ptx};
use test_operations::{Operation, Report};
use test_support::{ScratchCrate, run};

pub const TABLE: &str = "[package.metadata.kernel-registry]";
pub const OBJECTS: &str = r#"objects = ["kernels/*.hsaco"]"#;
pub const SAXPY: &str =
    r#"saxpy = { args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"] }"#;

pub struct Package(ScratchCrate);

/// The manifest's table with `keys`, and then `kernels`.
pub fn metadata(keys: &str, kernels: &str) -> String {
    format!("{TABLE}\n{keys}\n\n[package.metadata.kernel-registry.kernels]\n{kernels}\n")
}

pub fn saxpy() -> Kernel {
    like_saxpy("saxpy")
}

pub fn like_saxpy(name: &str) -> Kernel {
    Kernel::new(name)
        .value(4)
        .value(4)
        .pointer()
        .pointer()
        .hidden_block()
}

/// A DLL with PTX for `kernels`, after `filler` bytes of other data.
pub fn vendor_dll(filler: usize, kernels: &[(&str, &[&str])]) -> Vec<u8> {
    let unrelated = Fatbin::new()
        .ptx(90, &ptx(&[("unrelated", &[])]), Compression::Lz4)
        .build();
    dll(&[
        &vec![1; filler],
        &unrelated,
        &Fatbin::new()
            .ptx(90, &ptx(kernels), Compression::Zstd)
            .build(),
    ])
}

impl Package {
    /// Named after the running test. It has no binaries and no lock.
    pub fn new(keys: &str, kernels: &str) -> Self {
        let thread = std::thread::current();
        let name = thread.name().unwrap().replace("::", "-").replace('_', "-");
        Self(ScratchCrate::new(&name, &metadata(keys, kernels)))
    }

    /// `saxpy` for two targets, declared rightly and pinned.
    pub fn saxpy() -> Self {
        let package = Self::new(OBJECTS, SAXPY);
        package.object("gfx90a", [saxpy()]);
        package.object("gfx1100", [saxpy()]);
        package.accept();
        package
    }

    pub fn declare(&self, keys: &str, kernels: &str) {
        self.write_manifest(&metadata(keys, kernels));
    }

    /// Writes `kernels/TARGET.hsaco`.
    pub fn object(&self, target: &str, kernels: impl IntoIterator<Item = Kernel>) {
        self.object_at(
            &format!("kernels/{}.hsaco", target.replace(':', "-")),
            target,
            kernels,
        );
    }

    pub fn object_at(&self, path: &str, target: &str, kernels: impl IntoIterator<Item = Kernel>) {
        self.write(path, CodeObject::new(target).kernels(kernels).build());
    }

    pub fn run(&self, operation: Operation) -> Report {
        operation.run_in(self.root())
    }

    #[track_caller]
    pub fn accept(&self) -> Report {
        let report = self.run(Operation::Accept { prune: false });
        assert!(report.passed(), "{report}");
        report
    }

    /// Each finding's severity and code, such as `error[arg-size]`.
    pub fn codes(&self, operation: Operation) -> Vec<String> {
        let report = self.run(operation);
        assert!(
            report
                .findings()
                .iter()
                .all(|finding| !finding.fix.is_empty()),
            "{report}"
        );
        report
            .findings()
            .iter()
            .map(|finding| format!("{}[{}]", finding.severity, finding.code))
            .collect()
    }

    /// What the audit says of each argument of the first kernel.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let report = self.run(Operation::Audit);
        report.verdicts[0]
            .iter()
            .map(|verdict| verdict.outcome())
            .collect()
    }

    /// What the audit could not check of an argument of the first kernel.
    pub fn unchecked(&self, index: usize) -> String {
        let report = self.run(Operation::Audit);
        report.verdicts[0][index]
            .unchecked
            .clone()
            .unwrap_or_default()
    }

    /// Makes the lock one of format 1 that lacks `checks`, and lacks these `parts` too.
    pub fn age_the_lock(&self, parts: &[&str]) {
        let mut lock = self
            .read("kernels.lock")
            .replace("version = 2\n", "version = 1\n");
        for part in parts {
            assert!(lock.contains(part), "{lock}");
            lock = lock.replace(part, "");
        }
        let lines = lock.lines().filter(|line| !line.starts_with("selection ="));
        self.write("kernels.lock", Vec::from_iter(lines).join("\n"));
    }

    /// Why `accept` refuses, which is all that a build would say but for the lock.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let report = self.run(Operation::Accept { prune: false });
        assert!(!report.passed() && report.written.is_empty());
        report.to_string()
    }

    /// What the build script says when `cargo build` fails.
    #[track_caller]
    pub fn build_error(&self) -> String {
        let output = run(&mut self.cargo("build"));
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success(), "{stderr}");
        let (_, said) = stderr
            .split_once("--- stderr\n")
            .unwrap_or_else(|| panic!("{stderr}"));
        let lines = said
            .lines()
            .filter(|line| !line.starts_with("warning: build failed"));
        lines
            .map(|line| line.strip_prefix("  ").unwrap_or(line).to_owned() + "\n")
            .collect()
    }
}

impl Deref for Package {
    type Target = ScratchCrate;

    fn deref(&self) -> &ScratchCrate {
        &self.0
    }
}
