//! How the user follows the `help` of a finding.

use serde_json::Value;

use crate::code::{Scalar, TARGETS};
use crate::history::{History, text};
use crate::package::{Declaration, Spelling};
use crate::truth::compiled;

/// The user mends what selects code first, as types and pins follow from that.
const ORDER: [&str; 6] = [
    "missing-file",
    "duplicate-symbol",
    "missing-symbol",
    "missing-phase",
    "missing-target",
    "types-differ",
];

impl History<'_> {
    /// Follows the help of the most urgent errors. Returns the command that it names, if any.
    pub fn take_advice(&mut self, report: &Value) -> Result<Option<String>, String> {
        let mut errors = Vec::from_iter(report["findings"].as_array().unwrap());
        errors.retain(|finding| finding["severity"] == "error");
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
            if self.edit_as_advised(finding).is_none() {
                return Err(format!("THE ADVICE CANNOT BE FOLLOWED: {finding}"));
            }
        }
        Ok(None)
    }

    fn edit_as_advised(&mut self, finding: &Value) -> Option<()> {
        let help = text(finding, "fix");
        let found = text(finding, "found");
        if help.contains("correct it, or put the file there") {
            self.remove_glob(between(text(finding, "message"), "`", "`")?);
            return Some(());
        }
        if help.contains("or their sources in `sources`") && !self.package.has_sources {
            self.package.has_sources = true;
            return Some(());
        }

        let name = self.kernel_of(finding)?;
        let mut kernel = self.package.kernels[name].clone();
        if help.contains("rebuild the objects from one source") {
            self.rebuild_alike(name);
        } else if let Some(declaration) = between(help, "write `", "`") {
            let index = usize::from(declaration.starts_with("y:"));
            let mut scalars = Scalar::ALL.into_iter();
            kernel.types[index] = match declaration {
                "v: [u8; 4]" | "y: *mut c_void" => None,
                _ => Some(scalars.find(|it| declaration.ends_with(it.in_rust()))?),
            };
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

    /// Gives all the code of a kernel the same types.
    fn rebuild_alike(&mut self, name: &str) {
        let root = self.machine.root().to_owned();
        let absent = self.truth.pinned_but_absent(name, &root);
        let of_sources = compiled(&self.package);
        for selected in self.truth.selected(&self.package, name, &root) {
            if of_sources.contains_key(&selected.path) {
                for source in self.package.sources.values_mut() {
                    if let Some(types) = source.get_mut(&selected.symbol) {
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
            self.put_object(&selected.path, code, true);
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

fn command_in(finding: &Value) -> Option<&str> {
    between(text(finding, "fix"), "run `cargo kernels ", "`")
}

fn suggested_symbol<'a>(help: &'a str, found: &'a str) -> Option<&'a str> {
    if help.contains("to one of them") {
        return found.split([',', ' ']).next();
    }
    between(help, "\"", "\"").filter(|_| help.starts_with("did you mean"))
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(start)?;
    Some(rest.split_once(end)?.0)
}
