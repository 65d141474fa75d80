//! Holds each declaration against the facts, and makes the record of it. Each file has one topic.

mod across_targets;
mod args;
mod code_evidence;
mod contract;
mod coverage;
mod defects;
mod features;
mod launch;
mod order;
mod original_uses;
mod pointees;
mod replacement;
mod same_types;
mod structs;
mod taken_as;
mod triton;
mod unfilled;

use registry_model::lock::{Lock, Signature, Uses};
use registry_model::record::{Code, CppName, Kernel, Record};
use registry_model::types::Verdict;

use crate::facts::Facts;
use crate::files::Files;
use crate::finding::Findings;
use crate::manifest::{Declaration, Manifest, values};
use crate::package::Package;
pub use args::passed_args;
pub use coverage::serves;
pub use defects::defect_finding;
pub(crate) use features::cpu_feature;

/// The result of the checks.
#[derive(Default)]
pub struct Checked {
    /// The record, less what only a build can add.
    pub record: Record,
    /// For each kernel of the record, the verdicts on its arguments.
    pub verdicts: Vec<Vec<Verdict>>,
    pub findings: Findings,
    /// Whether the facts were gathered with no error. If not, what they lack would look like a change.
    pub facts_are_whole: bool,
}

impl Checked {
    /// For a package whose facts could not be had.
    pub fn refused(findings: Findings) -> Self {
        Self {
            findings,
            ..Self::default()
        }
    }
}

/// Makes every check. A build and `cargo kernels audit` both call this, so they have one verdict.
/// The findings of `facts` move into the result.
pub fn all(package: &Package, files: &mut Files, facts: &mut Facts) -> Checked {
    let mut checked = declarations(package, facts);
    let findings = &mut checked.findings;
    findings.append(defects::check(&package.manifest, facts));
    if checked.facts_are_whole {
        findings.append(coverage::coverage(package, &checked.record, facts));
    }
    findings.append(replacement::listed_hashes(package, files, &facts.lock));
    checked
}

/// Makes the checks that need no binary, so that a lock alone can serve them.
pub fn declarations(package: &Package, facts: &mut Facts) -> Checked {
    let mut findings = std::mem::take(&mut facts.findings);
    let facts_are_whole = !findings.has_errors();
    let (record, verdicts) = each_kernel(package, &facts.lock, &mut findings);
    findings.append(features::features(package));
    if facts_are_whole && !package.manifest.is_partial {
        findings.append(structs::structs(package, &record));
    }
    Checked {
        record,
        verdicts,
        findings,
        facts_are_whole,
    }
}

fn each_kernel(
    package: &Package,
    facts: &Lock,
    findings: &mut Findings,
) -> (Record, Vec<Vec<Verdict>>) {
    let manifest = &package.manifest;
    let mut record = Record {
        objects: facts
            .objects
            .iter()
            .map(|used| used.object.clone())
            .collect(),
        structs: values(&manifest.structs),
        ..Record::default()
    };
    for (index, used) in facts.objects.iter().enumerate() {
        if !used.globals.is_empty() {
            record.globals.insert(index, used.globals.clone());
        }
    }
    let mut verdicts = Vec::new();

    let mut uses = facts.uses_by_kernel();
    for declaration in &manifest.kernels {
        let name = declaration.name.as_str();
        let Some(signature) = facts.kernels.get(name) else {
            continue;
        };
        let uses = uses.remove(name).unwrap_or_default();
        let mut kernel = new_kernel(manifest, declaration, signature, &uses, facts);
        let place = match uses.first() {
            Some(&(index, _)) => facts.objects[index].object.to_string(),
            None => "kernels.lock".to_owned(),
        };
        if !triton::check_key(declaration, &kernel, &record.objects, findings) {
            continue;
        }
        // A launch function uses no variant, so without other code it could only fail.
        let is_variant = |code: &Code| record.objects[code.object].variant.is_some();
        if !kernel.code.is_empty() && kernel.code.iter().all(is_variant) {
            kernel.launches_directly = false;
        }
        replacement::check(declaration, signature, facts, &mut kernel, findings);
        let slots = &signature.args;
        let mut own = args::check(declaration, slots, &place, &mut kernel, findings);
        let code = code_evidence::where_it_differs(declaration, signature, &uses, facts);
        code_evidence::note_gaps(&code, &kernel, &mut own);
        same_types::check(manifest, declaration, &code, &kernel, &mut own, findings);
        across_targets::check(declaration, &code, &kernel, &mut own, findings);
        original_uses::check(declaration, &uses, facts, &kernel, &mut own, findings);
        pointees::check(declaration, &uses, facts, &kernel, &mut own, findings);
        order::check(declaration, slots, &kernel, &mut own, findings);
        structs::check_own_types(manifest, declaration, &kernel, findings);
        triton::check_assumptions_are_known(declaration, &kernel, &record.objects, findings);
        unfilled::check(declaration, &kernel, findings);
        kernel.outcomes = own.iter().map(Verdict::in_words).collect();
        verdicts.push(own);
        contract::check(declaration, &kernel, findings);
        launch::check(declaration, &kernel, &record.objects, findings);
        triton::check_safe_launch(declaration, &kernel, findings);
        record.kernels.push(kernel);
    }
    (record, verdicts)
}

/// The record's kernel, as yet without its arguments and the kernels that it replaces.
fn new_kernel(
    manifest: &Manifest,
    declaration: &Declaration,
    signature: &Signature,
    uses: &Uses<'_>,
    facts: &Lock,
) -> Kernel {
    let code = code(uses);
    let mut demangled = None;
    let mut cpp_names = Vec::new();
    for symbol in signature.symbols.iter().map(|it| facts.symbol(it)) {
        if !declaration.is_family() {
            demangled = symbol.cpp_name.map(String::from);
        } else if let Some(spellings) = symbol.cpp_spellings() {
            let symbol = symbol.text.to_owned();
            cpp_names.push(CppName { symbol, spellings });
        }
    }
    Kernel {
        name: declaration.name.to_string(),
        doc: declaration.doc.clone(),
        // An entry's own `doc` takes the comment's place.
        comment: match declaration.is_generated || declaration.doc.is_none() {
            true => signature.comment.clone(),
            false => None,
        },
        family: declaration.is_family(),
        demangled,
        cpp_names,
        launches_directly: manifest.launches_directly(declaration),
        code,
        phases: values(&declaration.phases),
        optional_phases: values(&declaration.optional_phases),
        requires: values(&declaration.requires),
        launch: declaration.launch.as_ref().map(|it| it.without_places()),
        evidence: signature.evidence.clone(),
        allow: values(&declaration.allow),
        ..Kernel::default()
    }
}

/// Groups each entry with the phases that follow it.
fn code(uses: &Uses<'_>) -> Vec<Code> {
    let mut code: Vec<Code> = Vec::new();
    for &(object, used) in uses {
        let entry = used.entry.clone();
        match code.last_mut() {
            Some(last) if used.phase_of.is_some() => last.phases.push(entry),
            _ => code.push(Code {
                object,
                entry,
                phases: Vec::new(),
            }),
        }
    }
    code
}
