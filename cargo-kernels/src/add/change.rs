//! Audits the package as an addition would leave it, and then writes all of that or nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use registry_audit::Location;
use registry_model::digest::Sha256;
use registry_model::lock::Lock;
use registry_model::record::Record;
use registry_model::wording::listing;
use registry_pin::Plan;
use registry_pin::changes::{self, ChangeKind, Detail};

use super::edit::ManifestEditor;
use super::{Before, cpu_device, refusal, sources, steps, targets};
use crate::output::style::{BAD, GOOD};
use crate::package::Package;
use crate::pin::{self, ChangedFiles, Update};
use crate::{Failure, Outcome, output};

const BUILD_SCRIPT: &str = "fn main() {\n    registry_build::audit();\n}\n";

/// The most new kernels that are listed one by one. More would hide the warnings and other changes.
const MOST_LISTED: usize = 40;

/// An addition that has not been audited yet. If it is dropped, the package is as it was.
pub struct Change {
    pub editor: ManifestEditor,
    pub update: Update,
    /// What was done, to tell the user once it stands.
    pub notes: Vec<String>,
    /// Whether the `prebuilt` sources are compiled again. Only that can put the types of a stripped
    /// kernel into the lock.
    pub compiles_prebuilt: bool,
    pub upgrade: Upgrade,
    /// What was added, if that was sources.
    pub sources: Option<sources::Added>,
    /// Another way to declare what was added.
    pub offer: Option<String>,
    /// Why the addition may not be what the user meant. If the audit fails, that is the likely cause.
    pub doubt: Option<Failure>,
}

/// The pins that a new release may change.
#[derive(Default)]
pub struct Upgrade {
    /// The keys of the kernels whose files it replaces.
    pub kernels: BTreeSet<String>,
    /// The files of both releases. Only in those may the code of `kernels` change.
    pub files: BTreeSet<String>,
    /// The files of the earlier release that it does not replace.
    pub removed_files: BTreeSet<String>,
    pub allows_removals: bool,
}

impl Change {
    pub fn commit(mut self, before: &Before<'_>) -> Result<Outcome, Failure> {
        let package = before.package;
        let mut on_trial = self.editor.clone();
        if self.keeps_targets(before) {
            // They are worked out from the result.
            on_trial.set_targets(&[])?;
        }
        let location = Location {
            manifest_text: Some(on_trial.text()),
            unsaved: self.update.transaction.planned(),
            ..package.location()
        };
        let mut plan = match self.compiles_prebuilt {
            true => registry_pin::prebuild(&location)?,
            false => registry_pin::accept(&location)?,
        };
        if self.update.lock_text.is_some() {
            self.check_pins_still_hold(&plan.changes)?;
        }
        let has_losses = !self.upgrade.allows_removals && plan.changes.iter().any(is_a_loss);
        if !plan.report.passed() || has_losses {
            let findings = &mut plan.report.findings;
            refusal::number_as_in(&self.editor.original_text(), &on_trial.text(), findings);
            if self.doubt.is_some() {
                refusal::keep_one_duplicate(findings);
            }
            return self.explain_refusal(before, &plan);
        }
        if let Some(doubt) = &self.doubt {
            output::warning(doubt);
        }

        if let Some(lock) = &mut plan.lock {
            check_variants_get_no_plain_code(&before.lock, lock)?;
            self.record_what_is_added(lock, &plan.report.record, before)?;
        }
        let build_script = self.plan_build_script(package)?;
        let files = self.update.put_plan(&plan)?;
        self.notes.extend(cpu_device::edit_package(
            package,
            &mut self.editor,
            plan.has_lines,
        ));
        self.editor.save(&mut self.update.transaction)?;
        self.update.commit()?;
        self.notes.extend(cpu_device::edit_workspace(package));

        let record = &plan.report.record;
        let mut added = HashSet::from_iter(record.kernels.iter().map(|it| it.name.as_str()));
        added.retain(|&name| {
            !before.lock.kernels.contains_key(name) && before.manifest.kernel(name).is_none()
        });
        let mut shown = plan.changes.clone();
        shown.retain(|it| it.kind != ChangeKind::KernelAdded || added.len() <= MOST_LISTED);
        pin::print(package, &plan, &shown, &files)?;
        if let Some(sources) = &self.sources {
            sources.warn_of_what_is_missing();
        }
        self.notes.extend(self.upgrade.notes_on(&plan.changes));
        let count = output::count(added.len(), "new kernel");
        self.notes.push(format!("declared {count} in Cargo.toml"));
        print_notes(&self.notes)?;
        output::print(&self.offer.unwrap_or_default())?;
        output::print(&steps::text(package, &build_script, record, &added))?;
        Ok(Outcome::Fine)
    }

    /// Writes an addition that cannot pass the audit before the user has taken the `next_steps`.
    pub fn commit_without_pins(
        mut self,
        package: &Package,
        next_steps: &str,
    ) -> Result<Outcome, Failure> {
        self.plan_build_script(package)?;
        let has_lines = true;
        self.notes.extend(cpu_device::edit_package(
            package,
            &mut self.editor,
            has_lines,
        ));
        self.editor.save(&mut self.update.transaction)?;
        self.update.commit()?;
        self.notes.extend(cpu_device::edit_workspace(package));
        print_notes(&self.notes)?;
        output::print(next_steps)?;
        Ok(Outcome::Fine)
    }

    /// Plans to write the build script if there is none, and returns its path.
    fn plan_build_script(&mut self, package: &Package) -> Result<PathBuf, Failure> {
        let script = self.editor.build_script().to_owned();
        let path = package.root().join(&script);
        if !path.exists() {
            let transaction = &mut self.update.transaction;
            transaction.create(&script, BUILD_SCRIPT.as_bytes(), super::ANOTHER_FILE)?;
            self.notes.push(format!("wrote {script}"));
        }
        Ok(path)
    }

    /// Notes the copies in `lock`, and brings `targets` up to date if `add` keeps them.
    fn record_what_is_added(
        &mut self,
        lock: &mut Lock,
        record: &Record,
        before: &Before<'_>,
    ) -> Result<(), Failure> {
        for (path, content) in self.update.transaction.planned() {
            if let Some(content) = content {
                lock.added.files.insert(path, Sha256::of(&content));
            }
        }
        if let Some(sources) = &self.sources {
            sources.record_copies(lock);
        }
        if self.keeps_targets(before) {
            lock.added.targets = targets::served_by_all(record, lock, before);
            if lock.added.targets != before.lock.added.targets {
                self.editor.set_targets(&lock.added.targets)?;
                self.notes.push(targets::note_on(&lock.added.targets));
            }
        }
        Ok(())
    }

    fn keeps_targets(&self, before: &Before<'_>) -> bool {
        self.sources.is_none() && targets::are_ours(before)
    }

    /// Says why nothing is written: the audit failed, or the package would lose code.
    fn explain_refusal(&self, before: &Before<'_>, plan: &Plan) -> Result<Outcome, Failure> {
        if !self.upgrade.kernels.is_empty() {
            output::print(&output::changes::text(&plan.changes))?;
        }
        if plan.report.passed() {
            output::eprint(&format!(
                "{BAD}error{BAD:#}: this would take away the code that is marked with `-`; nothing was \
                 written\nif the new release is whole, and you can do without that code, add it with \
                 `--allow-removals`\n"
            ));
            return Ok(Outcome::Findings);
        }
        pin::print(before.package, plan, &[], &ChangedFiles::default())?;
        let mut note = "note: the errors are of the package as it would have been".to_owned();
        if !self.upgrade.removed_files.is_empty() {
            let files = listing(&self.upgrade.removed_files);
            note += &format!(", without {files}: the new release has no declared kernel there");
        }
        output::eprint(&format!("{note}\n"));
        if let Some(doubt) = &self.doubt {
            output::eprint(&format!("note: {doubt}\n"));
        }
        if let Some(sources) = &self.sources {
            sources.explain_refusal();
        }
        Ok(Outcome::Findings)
    }

    /// Adding must not accept, in passing, a change to what was pinned before.
    fn check_pins_still_hold(&self, changes: &[changes::Change]) -> Result<(), Failure> {
        for change in changes.iter().filter(|it| it.is_of_the_pins()) {
            let is_addition = match change.kind {
                ChangeKind::KernelAdded | ChangeKind::TargetAdded => true,
                ChangeKind::SymbolsChanged => change.old.is_none(),
                _ => false,
            };
            // A prebuilt object is never upgraded: it changes only if its source or the compiler has.
            let is_of_the_upgrade = !self.compiles_prebuilt
                && self.upgrade.kernels.contains(&change.name)
                && change
                    .files
                    .iter()
                    .all(|it| self.upgrade.files.contains(it));
            if !is_addition && !is_of_the_upgrade {
                let command = if self.compiles_prebuilt {
                    "build"
                } else {
                    "accept"
                };
                return Err(Failure::new(format_args!(
                    "`{}` is no longer as kernels.lock pins it; see why with `cargo kernels audit`, \
                     and run `cargo kernels {command}` first",
                    change.name
                )));
            }
        }
        Ok(())
    }
}

impl Upgrade {
    fn notes_on(&self, changes: &[changes::Change]) -> Vec<String> {
        let (mut upgraded, mut removed) = (BTreeSet::new(), BTreeSet::new());
        for change in changes.iter().filter(|it| self.kernels.contains(&it.name)) {
            match change.kind {
                ChangeKind::KernelRemoved => removed.insert(&change.name),
                _ => upgraded.insert(&change.name),
            };
        }
        let mut notes = Vec::new();
        for (verb, kernels) in [("upgraded", upgraded), ("removed", removed)] {
            if !kernels.is_empty() {
                let count = output::count(kernels.len(), "kernel");
                notes.push(format!("{verb} {count}; the changes are listed above"));
            }
        }
        notes
    }
}

fn print_notes(notes: &[String]) -> Result<(), Failure> {
    for note in notes {
        output::print(&format!("{GOOD}done{GOOD:#}: {note}\n"))?;
    }
    Ok(())
}

/// Whether a launch that had code has none after the change.
fn is_a_loss(change: &changes::Change) -> bool {
    match change.kind {
        ChangeKind::KernelRemoved => true,
        ChangeKind::TargetRemoved => !matches!(change.detail, Detail::Served(_)),
        _ => false,
    }
}

/// If all of a kernel's builds are variants, another build is most likely one more of those.
fn check_variants_get_no_plain_code(old: &Lock, new: &Lock) -> Result<(), Failure> {
    let old_uses = old.uses_by_kernel();
    let mut only_variants = HashSet::new();
    for (&kernel, uses) in &old_uses {
        if uses
            .iter()
            .all(|&(it, _)| old.objects[it].object.variant.is_some())
        {
            only_variants.insert(kernel);
        }
    }
    let plain = new.objects.iter();
    for used in plain.filter(|it| it.object.variant.is_none() && !it.transient) {
        if let Some(entry) = used
            .entries
            .iter()
            .find(|it| only_variants.contains(&*it.kernel))
        {
            return Err(Failure::new(format_args!(
                "{} would become the plain code of `{}`, which has only variants; nothing was written\n\
                 put the file there, list it under `variants`, and run `cargo kernels accept`; or list it \
                 in `objects`, if plain launches are to run it",
                used.object.path, entry.kernel
            )));
        }
    }
    Ok(())
}
