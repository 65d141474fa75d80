//! What is compared of one kernel, and how two of those differ.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::claim::Kind;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Lock, Signature, Uses};
use registry_model::names::changed_parameters;
use registry_model::types::{Evidence, Source, named_slots};

use super::{Change, ChangeKind, Code, Detail, Site, code, followed, joined, keys_of_both};

/// What is compared of one kernel. In a binary, one name can stand for several kernels.
#[derive(Debug, Default)]
pub struct KernelSummary {
    /// Each of its layouts, as [`layout::describe`] writes it.
    layouts: BTreeSet<String>,
    /// The same layouts, with the names of their arguments.
    slots: Vec<Vec<Slot>>,
    /// What each source says of its types, as lines of text.
    types: BTreeMap<Source, BTreeSet<String>>,
    /// What its machine code takes the bytes at each offset for.
    uses: BTreeMap<u32, BTreeSet<Kind>>,
    /// The `args` that were chosen for it, on one line.
    generated: Option<String>,
    /// In a lock, its symbol or those of its members.
    symbols: BTreeSet<String>,
    /// In a lock, the files that hold its code.
    files: BTreeSet<String>,
    /// Whether each build compiles some of its code, of which only the types are pinned.
    is_transient: bool,
    code: BTreeMap<Site, Vec<Code>>,
}

impl KernelSummary {
    /// Notes a layout.
    pub fn add_layout(&mut self, slots: Vec<Slot>) {
        if self.layouts.insert(layout::describe(&slots)) {
            self.slots.push(slots);
        }
    }

    /// Notes a piece of its code.
    pub fn add_code(&mut self, site: Site, code: Code) {
        self.code.entry(site).or_default().push(code);
    }

    /// Notes what one source says of its types. A change then shows only the lines that differ.
    pub fn add_evidence(&mut self, evidence: &Evidence) {
        // Evidence that was not read, like evidence that is absent, changes only what is known.
        if evidence.unread.is_some() {
            return;
        }
        if evidence.source == Source::MachineCode {
            for claim in &evidence.claims {
                self.uses
                    .entry(claim.offset)
                    .or_default()
                    .insert(claim.kind);
            }
            return;
        }
        let lines = self.types.entry(evidence.source).or_default();
        let args: Vec<String> = evidence.args.iter().map(ToString::to_string).collect();
        lines.insert(format!(
            "({}), by its {}",
            args.join(", "),
            evidence.source.label()
        ));
        for (name, definition) in &evidence.structs {
            let size = definition.size;
            lines.insert(format!(
                "{name} has {size} bytes, aligned to {}",
                definition.align
            ));
            for field in &definition.fields {
                lines.insert(format!("{name} has at offset {field}"));
            }
        }
        for (name, definition) in &evidence.enums {
            for (enumerator, value) in &definition.values {
                lines.insert(format!("{name} has {enumerator} = {value}"));
            }
        }
    }

    pub(super) fn of(signature: &Signature, uses: &Uses<'_>, lock: &Lock) -> Self {
        let mut summary = Self::default();
        summary.symbols.extend(signature.symbols.iter().cloned());
        summary.add_layout(named_slots(&signature.args, &signature.evidence));
        if let Some(args) = &signature.generated {
            summary.generated = Some(format!("({})", args.join(", ")));
        }
        for evidence in &signature.evidence {
            summary.add_evidence(evidence);
        }
        for &(index, used) in uses {
            if lock.objects[index].transient {
                summary.is_transient = true;
                continue;
            }
            let object = &lock.objects[index].object;
            summary.files.insert(object.path.clone());
            let member = used.phase_of.as_ref().unwrap_or(&used.entry.symbol);
            let site = Site {
                variant: object.variant.clone(),
                member: signature.family.then(|| member.clone()),
                target: object.target.to_string(),
            };
            let all = summary.code.entry(site).or_default();
            match all.last_mut() {
                Some(code) if used.phase_of.is_some() => code.add_phase(used),
                _ => all.push(Code::pinned(object, used)),
            }
        }
        summary
    }

    pub(super) fn layout(&self) -> String {
        joined(&self.layouts, " or ")
    }

    pub(super) fn change_of_all_code(&self, kind: ChangeKind, name: &str) -> Change {
        Change {
            sites: self.code.keys().cloned().collect(),
            files: code::files(self.code.values().flatten()),
            ..Change::new(kind, name)
        }
    }

    /// What leads from `self`, which is called `old_name`, to `new`.
    pub(super) fn changes_to(&self, new: &Self, old_name: &str, name: &str) -> Vec<Change> {
        let mut changes = self.code_changes_to(new, name);
        if old_name == name {
            return self.with_signature_change(new, name, self.signature_change_to(new), changes);
        }
        changes.insert(0, Change::new(ChangeKind::Renamed, name));
        let of_symbols = || changed_parameters(old_name, name).map(Into::into);
        let signatures = self.signature_change_to(new).or_else(of_symbols);
        changes = self.with_signature_change(new, name, signatures, changes);
        for change in &mut changes {
            change.old_name = Some(old_name.to_owned());
        }
        changes
    }

    /// The changes `of_code`, after that between the old and the new of `signatures`.
    fn with_signature_change(
        &self,
        new: &Self,
        name: &str,
        signatures: Option<(String, String)>,
        mut of_code: Vec<Change>,
    ) -> Vec<Change> {
        let Some((old_text, new_text)) = signatures else {
            return of_code;
        };
        let mut change = Change::new(ChangeKind::SignatureChanged, name);
        change.old = Some(old_text);
        change.new = Some(new_text);
        let is_all_pinned = !new.code.is_empty() && !new.is_transient;
        if self.layouts != new.layouts {
            change.detail = Detail::Layouts(self.layout_not_in(new), new.layout_not_in(self));
        } else if of_code.is_empty() && is_all_pinned && self.generated_change_to(new).is_none() {
            change.detail = Detail::OnlyEvidence;
        }
        // Beside another signature, these are no news.
        let implied = [
            ChangeKind::CodeChanged,
            ChangeKind::SymbolsChanged,
            ChangeKind::Renamed,
            ChangeKind::Moved,
        ];
        of_code.retain(|it| !implied.contains(&it.kind));
        of_code.insert(0, change);
        of_code
    }

    fn code_changes_to(&self, new: &Self, name: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        if let Some([was, now]) = followed::moved_ptx(&self.code, &new.code) {
            changes.push(Change {
                old: Some(was.target.clone()),
                new: Some(now.target.clone()),
                ..Change::new(ChangeKind::TargetChanged, name)
            });
        }
        let mut layouts = new.slots.iter().chain(&self.slots);
        let named = layouts.find(|slots| slots.iter().any(|slot| slot.name.is_some()));
        let slots = named.map_or(&[][..], Vec::as_slice);
        let old_code = followed::at_new_sites(&self.code, &new.code);
        for site in keys_of_both(&old_code, &new.code) {
            let Some(mut change) = code::change_at(site, &old_code, &new.code, name, slots) else {
                continue;
            };
            if matches!(
                change.kind,
                ChangeKind::CodeChanged | ChangeKind::LimitsChanged
            ) && let Some(source) = self.source_not_in(new)
            {
                change.detail = Detail::LostEvidence(source);
            }
            changes.push(change);
        }
        if changes.is_empty() {
            let kind = ChangeKind::SymbolsChanged;
            let of_symbols = Change::of_lists(kind, name, &self.symbols, &new.symbols);
            let of_files = || Change::of_lists(ChangeKind::Moved, name, &self.files, &new.files);
            changes.extend(of_symbols.or_else(of_files));
        }
        changes
    }

    fn source_not_in(&self, other: &Self) -> Option<Source> {
        let mut sources = self.types.keys().copied();
        sources.find(|source| !other.types.contains_key(source))
    }

    /// The old and the new use of the first bytes that the machine code now takes for something else.
    /// A use that only one side shows is no change.
    fn use_changed_to(&self, new: &Self) -> Option<(String, String)> {
        for (offset, old) in &self.uses {
            if let Some(new) = new.uses.get(offset)
                && old
                    .iter()
                    .all(|old| new.iter().all(|&new| old.excludes(new)))
            {
                let [old, new] = [old.first()?, new.first()?].map(|kind| {
                    let what = kind.in_a_sentence();
                    format!("{what} at offset {offset}, by its machine code")
                });
                return Some((old, new));
            }
        }
        None
    }

    /// A layout that `other` lacks, or else the first.
    fn layout_not_in(&self, other: &Self) -> Vec<Slot> {
        let mut all = self.slots.iter();
        let own = all.find(|slots| !other.layouts.contains(&layout::describe(*slots)));
        own.or(self.slots.first()).cloned().unwrap_or_default()
    }

    /// The old and the new signature, as far as they differ.
    fn signature_change_to(&self, new: &Self) -> Option<(String, String)> {
        if self.layouts != new.layouts {
            return Some((self.layout(), new.layout()));
        }
        for (source, old_lines) in &self.types {
            // A source that only one side has, as after stripping, changes only what is known.
            if let Some(new_lines) = new.types.get(source)
                && new_lines != old_lines
            {
                return Some((
                    lines_only_in(old_lines, new_lines),
                    lines_only_in(new_lines, old_lines),
                ));
            }
        }
        let of_args = self.generated_change_to(new);
        of_args.or_else(|| self.use_changed_to(new))
    }

    fn generated_change_to(&self, new: &Self) -> Option<(String, String)> {
        let both = self.generated.clone().zip(new.generated.clone());
        both.filter(|(old, new)| old != new)
    }
}

fn lines_only_in(one: &BTreeSet<String>, other: &BTreeSet<String>) -> String {
    match joined(one.difference(other), "\n") {
        lines if lines.is_empty() => "no more than the other".to_owned(),
        lines => lines,
    }
}
