//! How the user follows the `help` of a finding.

use serde_json::Value;

use crate::code::{MAIN_SYMBOLS, Scalar, Shows, TARGETS};
use crate::history::{History, text};
use crate::machine::files_under;
use crate::package::{Declaration, Spelling, save};
use crate::truth::compiled;

/// The user mends what selects code first, as types and pins follow from that.
const ORDER: [&str; 10] = [
    "conflicting-keys",
    "invalid-binary",
    "missing-file",
    "triton-json",
    "duplicate-symbol",
    "missing-symbol",
    "missing-phase",
    "missing-target",
    "invalid-value",
    "types-differ",
];

impl History<'_> {
    /// Follows the help of the most urgent errors. Returns the command that it names, if any.
    pub fn take_advice(&mut self, report: &Value) -> Result<Option<String>, String> {
        let mut errors = Vec::from_iter(report["findings"].as_array().unwrap());
        errors.retain(|finding| match report["passed"] == true {
            true => finding["code"] == "outdated-lock",
            false => finding["severity"] == "error",
        });
        errors.sort_by_key(|finding| urgency(finding));
        let first = *errors.first().ok_or("A FAILURE WITH NO ERROR")?;
        if let Some(command) = command_in(first) {
            self.log.push(format!("  follow: {}", text(first, "fix")));
            return Ok(Some(command.to_owned()));
        }
        // Types can all be corrected at once. Any other edit may change what the rest say.
        if corrects_a_type(first) {
            errors.retain(|finding| corrects_a_type(finding));
        } else {
            errors.truncate(1);
        }
        for finding in errors {
            self.log.push(format!("  follow: {}", text(finding, "fix")));
            if !self.edit_table_as_advised(finding) && self.edit_as_advised(finding).is_none() {
                return Err(format!("THE ADVICE CANNOT BE FOLLOWED: {finding}"));
            }
        }
        Ok(None)
    }

    /// `build` overwrites no file that the lock does not know as its own. Returns whether `error` says so.
    pub fn remove_file_in_the_way(&mut self, error: &str) -> bool {
        let root = self.machine.root();
        let mut files = files_under(root).into_iter();
        let named = files.find(|path| error.contains(&format!("{path}: ")));
        match named {
            Some(path) if error.contains("move or remove it") => {
                self.machine.remove(&path);
                self.log.push(format!("  follow: remove {path}"));
                true
            }
            _ => false,
        }
    }

    /// Returns whether the help is for the table or a file, and not for one entry.
    fn edit_table_as_advised(&mut self, finding: &Value) -> bool {
        let help = text(finding, "fix");
        let message = text(finding, "message");
        let quoted = message.rsplit('`').nth(1).unwrap_or_default();
        let offers_only_others =
            help.contains("to one of them") && !text(finding, "found").contains("fill");
        if help.contains("correct it, or put the file there") {
            self.remove_glob(quoted);
        } else if finding["code"] == "invalid-binary" {
            self.machine.remove(message.split(' ').next().unwrap());
        } else if help.contains("remove `lock = false`") {
            self.package.lock = true;
        } else if help.contains("name the binaries in `objects`") || offers_only_others {
            self.provide_code();
        } else if help.contains("remove the pattern") {
            self.package.generate.retain(|it| it != quoted);
        } else if help.contains("narrow `generate`") {
            self.package.generate.pop();
        } else if help.contains("rebuild the objects from one source") {
            let name = self.kernel_of(finding).unwrap_or(quoted);
            self.rebuild_alike(name);
        } else if help.contains("take it out of `structs`") && self.package.generates_struct {
            self.package.generates_struct = false;
        } else {
            return false;
        }
        true
    }

    fn edit_as_advised(&mut self, finding: &Value) -> Option<()> {
        let help = text(finding, "fix");
        let found = text(finding, "found");
        let name = self.kernel_of(finding)?;
        let mut kernel = self.package.kernels[name].clone();
        if let Some(ty) = between(help, "write `v: ", "`") {
            kernel.value = ty.to_owned();
            self.package.generates_struct |= help.contains("`structs = ");
        } else if let Some(ty) = between(help, "write `y: ", "`") {
            kernel.pointer = ty.to_owned();
        } else if help.contains("out of `skip-args`") || finding["code"] == "invalid-value" {
            kernel.skips_value = false;
        } else if help.contains("remove `triton = true`") {
            kernel.triton = false;
        } else if help.contains("put back `triton = true`") {
            kernel.triton = true;
        } else if help.contains("declare each by itself") {
            kernel.phases.clear();
            kernel.optional_phases.clear();
        } else if help.contains("copy the object and its JSON together") {
            self.mend_json(text(finding, "message").split(' ').next()?);
        } else if help.contains("its own `objects` with only one") {
            let mut paths = found.lines().filter_map(|line| line.split(',').next());
            kernel.objects = vec![paths.find(|path| path.ends_with(".hsaco"))?.to_owned()];
        } else if help.contains("move it to `optional-phases`") {
            kernel.optional_phases.append(&mut kernel.phases);
        } else if help.contains("its own `targets`") {
            kernel.targets = vec![TARGETS.into_iter().find(|it| found.contains(it))?];
        } else if help.contains("widen the `objects` or `targets`") {
            self.widen(&mut kernel);
        } else if let Some(symbol) = suggested_symbol(help, found) {
            kernel.symbol = symbol.to_owned();
        } else if let Some(code) = between(help, "`allow = [\"", "\"") {
            kernel.allow.push(code.to_owned());
        } else {
            return None;
        }
        self.package.kernels.insert(name, kernel);
        Some(())
    }

    /// The kernel that a finding names, or else the one in whose table it points.
    fn kernel_of(&self, finding: &Value) -> Option<&'static str> {
        let mut names = self.package.kernels.keys().copied();
        let message = text(finding, "message");
        if let Some(name) = names
            .clone()
            .find(|name| message.contains(&format!("`{name}`")))
        {
            return Some(name);
        }
        let manifest = String::from_utf8(self.machine.read("Cargo.toml")?).ok()?;
        let above = manifest.lines().take(finding["line"].as_u64()? as usize);
        let header = above.filter(|line| line.starts_with('[')).last()?;
        names.find(|name| header.ends_with(&format!(".{name}]")))
    }

    fn provide_code(&mut self) {
        if self.compiles {
            self.package.has_sources = true;
        } else {
            let code = self.code_of(MAIN_SYMBOLS[0], TARGETS[0]);
            self.put_object("k/a.hsaco", code, Shows::MachineCode);
            self.package.objects.push("k/*.hsaco".to_owned());
        }
    }

    fn remove_glob(&mut self, glob: &str) {
        self.package.objects.retain(|it| it != glob);
        self.package.variant.retain(|it| it != glob);
        for kernel in self.package.kernels.values_mut() {
            kernel.objects.retain(|it| it != glob);
        }
    }

    fn widen(&mut self, kernel: &mut Declaration) {
        if kernel.objects.is_empty() && kernel.targets.is_empty() {
            self.package.objects.push("k/**/*.hsaco".to_owned());
        }
        kernel.objects.clear();
        kernel.targets.clear();
    }

    /// Triton writes no JSON for an object with several kernels.
    fn mend_json(&mut self, path: &str) {
        let json = self.machine.root().join(path);
        let code = self.truth.of_file(&json.with_extension("hsaco"));
        let code = code.filter(|code| code.symbols.len() == 1);
        save(&json, code.map(|code| code.triton_json(0)));
    }

    /// Gives all the code of a kernel the same types.
    fn rebuild_alike(&mut self, name: &str) {
        let root = self.machine.root().to_owned();
        let absent = self.truth.pinned_but_absent(name, &root);
        let of_sources = compiled(&self.package);
        let generated = Declaration::of(name);
        let kernel = self.package.kernels.get(name).unwrap_or(&generated);
        for selected in self.truth.selected(&self.package, name, kernel, &root) {
            if of_sources.contains_key(&selected.path) {
                for source in self.package.sources.values_mut() {
                    if let Some(types) = source.kernels.get_mut(&selected.symbol) {
                        source.has_struct = false;
                        *types = [Spelling::Plain(Scalar::Float); 2];
                    }
                }
                continue;
            }
            let present = self.truth.of_file(&root.join(&selected.path));
            let mut code = present.unwrap_or_else(|| &absent[&selected.path]).clone();
            for types in code.symbols.values_mut() {
                *types = [Scalar::Float; 2];
            }
            code.has_struct = false;
            self.put_object(&selected.path, code, Shows::Dwarf);
        }
    }
}

/// The lower, the sooner. A command comes after the edits that it would otherwise stumble on, and
/// `build` before `accept`, which it includes.
fn urgency(finding: &Value) -> (bool, bool, usize) {
    let command = command_in(finding);
    let place = ORDER.iter().position(|code| finding["code"] == *code);
    (
        command.is_some(),
        command != Some("build"),
        place.unwrap_or(ORDER.len()),
    )
}

fn corrects_a_type(finding: &Value) -> bool {
    text(finding, "fix").starts_with("write `")
}

/// The command that the help names, unless an edit must come first.
fn command_in(finding: &Value) -> Option<&str> {
    let fix = text(finding, "fix");
    if fix.starts_with("remove ") || fix.starts_with("put back ") {
        return None;
    }
    between(fix, "run `cargo kernels ", "`")
}

fn suggested_symbol<'a>(help: &'a str, found: &'a str) -> Option<&'a str> {
    if help.contains("to one of them") {
        return found.split([',', ' ']).find(|it| it.starts_with("fill"));
    }
    between(help, "\"", "\"").filter(|_| help.starts_with("did you mean"))
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(start)?;
    Some(rest.split_once(end)?.0)
}
