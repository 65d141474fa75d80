//! Gathers what each symbol of each object says of its types.
//!
//! The evidence is read from the object where that can be done. For a prebuilt object, which is
//! stripped, and for one that is not on this machine, the lock remembers it by digest and symbol.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::{Ttir, TypeReader};
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::lock::{Lock, Signature, Use, UsedObject, Uses};
use registry_model::types::{CType, Evidence, Source};

use super::{Content, Observed, Reading, invalid_binary};
use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;
use crate::package::Package;

/// A symbol, in the object with this digest.
type CodeId<'a> = (Sha256, &'a str);

/// The evidence on each entry of a kernel, in the order of the facts.
type EvidenceByKernel = BTreeMap<String, Vec<Vec<Evidence>>>;

/// The [`Use::evidence`] of each entry of a kernel, in the same order.
type IndexesByKernel = BTreeMap<String, Vec<Option<Vec<usize>>>>;

/// Fills in the evidence of each kernel of the facts.
pub(super) fn gather(package: &Package, reading: Reading, observed: &mut Observed) -> Findings {
    let mut findings = Findings::default();
    let mut unchanged = BTreeMap::new();
    if reading.trusts_pins {
        unchanged = unchanged_kernels(&package.pinned, &observed.facts);
    }

    let memory = LazyCell::new(|| Memory::of(&package.pinned));
    let mut gathered = EvidenceByKernel::new();
    let mut forgotten = Vec::new();
    for (used, content) in observed.objects() {
        let entries = used
            .entries
            .iter()
            .filter(|entry| !unchanged.contains_key(&entry.kernel));
        let entries: Vec<&Use> = entries.collect();
        if entries.is_empty() {
            continue;
        }
        match of_one_object(package, &memory, &observed.facts, used, content, &entries) {
            Ok(of_each_entry) => {
                for (entry, evidence) in entries.iter().zip(of_each_entry) {
                    if evidence.is_none() {
                        forgotten.push(entry.kernel.as_str());
                    }
                    gathered
                        .entry(entry.kernel.clone())
                        .or_default()
                        .push(evidence.unwrap_or_default());
                }
            }
            Err(error) => findings.add(invalid_binary(
                &used.object.path,
                &package.manifest.span,
                error,
            )),
        }
    }
    report_forgotten(package, forgotten, &mut findings);
    store(&mut observed.facts, &package.pinned, unchanged, gathered);
    findings
}

/// The kernels that have exactly the code that is pinned, so that the lock's evidence still
/// describes them.
fn unchanged_kernels(pinned: &Lock, facts: &Lock) -> IndexesByKernel {
    let pinned_uses = pinned.uses_by_kernel();
    let mut unchanged = BTreeMap::new();
    for (name, uses) in facts.uses_by_kernel() {
        if let Some(pinned_uses) = pinned_uses.get(name)
            && pinned.kernels.contains_key(name)
            && code_ids(pinned, pinned_uses) == code_ids(facts, &uses)
        {
            let indexes = pinned_uses.iter().map(|(_, entry)| entry.evidence.clone());
            unchanged.insert(name.to_owned(), indexes.collect());
        }
    }
    unchanged
}

/// Each with its path, which alone tells apart two prebuilt objects that differ only in their types.
fn code_ids<'a>(lock: &'a Lock, uses: &Uses<'a>) -> Vec<(CodeId<'a>, &'a str)> {
    let mut ids = Vec::new();
    for &(index, entry) in uses {
        let used = &lock.objects[index];
        ids.push((code_id(used, entry), used.object.path.as_str()));
    }
    ids
}

fn code_id<'a>(used: &UsedObject, entry: &'a Use) -> CodeId<'a> {
    (used.object.sha256, &entry.entry.symbol)
}

/// The evidence on each of `entries`; `None` where it can be neither read nor recalled.
fn of_one_object(
    package: &Package,
    memory: &Memory<'_>,
    facts: &Lock,
    used: &UsedObject,
    content: &Content,
    entries: &[&Use],
) -> Result<Vec<Option<Vec<Evidence>>>, Error> {
    let bytes = content.debug.as_ref().or(content.bytes.as_ref());
    let object = bytes.map(|bytes| CodeObject::parse(bytes)).transpose()?;
    let types = object
        .as_ref()
        .filter(|_| !content.is_stripped())
        .map(TypeReader::new);
    let all_kernels = object.iter().flat_map(|object| &object.kernels);
    let kernels: HashMap<_, _> = all_kernels.map(|kernel| (kernel.name, kernel)).collect();
    // Code that is compiled in each build varies with the compiler, so no lock could speak for it.
    let read_machine_code = package.read_machine_code.filter(|_| !used.transient);

    let mut of_each_entry = Vec::new();
    for entry in entries {
        let kernel = kernels.get(entry.entry.symbol.as_str());
        let mut evidence = match (&types, kernel) {
            (Some(types), Some(kernel)) => Some(types.evidence(kernel)?),
            _ => memory.recall(used, content, entry, &facts.kernels[&entry.kernel]),
        };
        if let Some(evidence) = &mut evidence {
            evidence.retain(|it| it.source != Source::MachineCode);
            let of_the_code = match (read_machine_code, &object, kernel) {
                (Some(read), Some(object), Some(kernel)) => {
                    let slots = &facts.kernels[&entry.kernel].args;
                    let declaration = package.manifest.kernel(&entry.kernel);
                    read(
                        object,
                        kernel,
                        &without_skipped(evidence, slots, declaration),
                    )
                }
                _ => memory.recall_machine_code(used, entry),
            };
            evidence.extend(of_the_code);
            evidence.extend(kernel.and_then(|kernel| of_ttir(content, kernel, entry)));
        }
        of_each_entry.push(evidence);
    }
    Ok(of_each_entry)
}

/// What the `.ttir` beside one of Triton's objects says, if that file is there.
fn of_ttir(content: &Content, kernel: &AmdKernel<'_>, entry: &Use) -> Option<Evidence> {
    let text = content.ttir.as_ref()?;
    let scratch = entry.entry.triton?.scratch().len();
    let slots = kernel.slots();
    Some(match Ttir::read(text, kernel.name, &slots, scratch) {
        Some(ttir) => ttir.evidence,
        None => Evidence::unread(Source::Ttir, slots.len(), "it is not the object's own"),
    })
}

/// The machine code speaks where other evidence does not. It must speak of a skipped argument, as
/// nothing else can tell whether the kernel uses that.
fn without_skipped(
    evidence: &[Evidence],
    slots: &[Slot],
    declaration: Option<&Declaration>,
) -> Vec<Evidence> {
    let mut rest = evidence.to_vec();
    for evidence in &mut rest {
        for (arg, slot) in evidence.args.iter_mut().zip(slots) {
            if declaration.is_some_and(|declaration| declaration.skips(slot)) {
                arg.ty = CType::Unknown;
            }
        }
    }
    rest
}

/// What the lock knows of code that cannot be read.
struct Memory<'a> {
    pinned: &'a Lock,
    /// Several kernels may be declared with one symbol, so it can have several entries. Each comes
    /// with the path of its object.
    entries: HashMap<CodeId<'a>, Vec<(&'a str, &'a Use)>>,
    /// How many prebuilt objects have each digest.
    outputs: HashMap<Sha256, usize>,
}

impl<'a> Memory<'a> {
    fn of(pinned: &'a Lock) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        for used in &pinned.objects {
            for entry in &used.entries {
                let path = used.object.path.as_str();
                entries
                    .entry(code_id(used, entry))
                    .or_default()
                    .push((path, entry));
            }
        }
        let mut outputs = HashMap::new();
        for output in pinned.sources.values().flat_map(|set| &set.outputs) {
            *outputs.entry(output.sha256).or_default() += 1;
        }
        Self {
            pinned,
            entries,
            outputs,
        }
    }

    /// The lock's entry for the same code as `entry` of the facts, and its kernel.
    fn find(&self, used: &UsedObject, entry: &Use) -> Option<(&'a Use, &'a Signature)> {
        // Sources with different types can compile to the same bytes.
        let has_twin = self.outputs.get(&used.object.sha256) > Some(&1);
        let candidates = self.entries.get(&code_id(used, entry))?.iter();
        let (_, pinned) = candidates
            .filter(|(path, _)| !has_twin || *path == used.object.path)
            .min_by_key(|(path, pinned)| {
                (*path != used.object.path, pinned.kernel != entry.kernel)
            })?;
        Some((pinned, self.pinned.kernels.get(&pinned.kernel)?))
    }

    fn recall_machine_code(&self, used: &UsedObject, entry: &Use) -> Option<Evidence> {
        let (pinned_entry, pinned) = self.find(used, entry)?;
        pinned
            .evidence_of(pinned_entry)
            .into_iter()
            .find(|it| it.source == Source::MachineCode)
    }

    /// The evidence on an entry of the facts, unless the lock has no word on that code.
    fn recall(
        &self,
        used: &UsedObject,
        content: &Content,
        entry: &Use,
        signature: &Signature,
    ) -> Option<Vec<Evidence>> {
        let (pinned_entry, pinned) = self.find(used, entry)?;
        let evidence = pinned.evidence_of(pinned_entry);
        if self.pinned.checks.is_some() {
            return Some(evidence);
        }

        // Such a lock pools the evidence on all the code of a kernel. The pool says too much
        // of a family that has since been narrowed, and it misses a phase that was added later.
        let unread = |source, why: &str| Evidence::unread(source, signature.args.len(), why);
        let is_phase = pinned_entry.phase_of.is_some();
        let Some(origin) = &content.origin else {
            let why = "its file is not here, and kernels.lock has no types for this phase";
            return Some(if is_phase {
                vec![unread(Source::Metadata, why)]
            } else {
                evidence
            });
        };
        if pinned.symbols != signature.symbols {
            return None;
        }
        let mut evidence = if is_phase { Vec::new() } else { evidence };
        let has_dwarf = evidence
            .iter()
            .any(|evidence| evidence.source == Source::Dwarf);
        if origin.has_debug_information() && !has_dwarf && !signature.args.is_empty() {
            let why = "it was stripped, and kernels.lock lacks it; run `cargo kernels build`";
            evidence.push(unread(Source::Dwarf, why));
        }
        Some(evidence)
    }
}

fn report_forgotten(package: &Package, mut names: Vec<&str>, findings: &mut Findings) {
    names.sort_unstable();
    names.dedup();
    for kernel in names
        .into_iter()
        .filter_map(|name| package.manifest.kernel(name))
    {
        let message = format!(
            "the types of `{}` were stripped from the prebuilt objects",
            kernel.name
        );
        let fix = "run `cargo kernels build`, which puts them in kernels.lock";
        findings.add(Finding::new(Code::StalePrebuilt, &kernel.name.span, message).fix(fix));
    }
}

/// Puts the evidence into the facts' kernels, and tells each entry which of it is its own.
fn store(
    facts: &mut Lock,
    pinned: &Lock,
    mut indexes: IndexesByKernel,
    gathered: EvidenceByKernel,
) {
    for (name, signature) in &mut facts.kernels {
        if let Some(of_each_entry) = gathered.get(name) {
            indexes.insert(name.clone(), signature.set_evidence(of_each_entry));
        } else if let Some(pinned) = pinned
            .kernels
            .get(name)
            .filter(|_| indexes.contains_key(name))
        {
            signature.evidence.clone_from(&pinned.evidence);
            signature.more_evidence.clone_from(&pinned.more_evidence);
        }
    }
    // From the last entry to the first, so that each takes the last of its kernel's list.
    for used in facts.objects.iter_mut().rev() {
        for entry in used.entries.iter_mut().rev() {
            entry.evidence = indexes.get_mut(&entry.kernel).and_then(Vec::pop).flatten();
        }
    }
}
