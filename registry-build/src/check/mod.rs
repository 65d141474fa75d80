//! Holds each declaration against the facts, and makes the record of it. Each file has one topic.

mod args;
mod code_evidence;
mod coverage;
mod features;
mod launch;
mod order;
mod packaging;
mod ptx_types;
mod replacement;
mod same_types;
mod structs;
mod triton;
mod unfilled;
mod unpinned_claims;

use std::collections::BTreeSet;

use registry_model::lock::{Lock, Signature, Uses};
use registry_model::names::{Symbol, demangle};
use registry_model::record::{Code, CppName, Kernel, Record};
use registry_model::types::Verdict;

use crate::finding::Findings;
use crate::manifest::{Declaration, Manifest, values};
use crate::package::Package;
pub(crate) use coverage::coverage;
pub(crate) use features::{cpu_feature, features};
pub(crate) use packaging::{Packaging, packaging};
pub(crate) use replacement::listed_hashes;
pub(crate) use structs::structs;
pub(crate) use unpinned_claims::mark_unpinned_claims;

/// The result of [`declarations`].
pub(crate) struct Checked {
    /// The record, less what only a build can add.
    pub record: Record,
    /// For each kernel of the record, the verdicts on its arguments.
    pub verdicts: Vec<Vec<Verdict>>,
    pub findings: Findings,
}

/// Makes the checks that need nothing but the facts, so that a lock alone can serve them.
pub(crate) fn declarations(package: &Package, facts: &Lock) -> Checked {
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
    let mut verdicts = Vec::new();
    let mut findings = Findings::default();

    let mut uses = facts.uses_by_kernel();
    for declaration in &manifest.kernels {
        let name = declaration.name.as_str();
        let Some(signature) = facts.kernels.get(name) else {
            continue;
        };
        let uses = uses.remove(name).unwrap_or_default();
        let mut kernel = new_kernel(manifest, declaration, signature, &uses);
        let place = match uses.first() {
            Some(&(index, _)) => facts.objects[index].object.to_string(),
            None => "kernels.lock".to_owned(),
        };
        if !triton::check_key(declaration, &kernel, &record.objects, &mut findings) {
            continue;
        }
        // A launch function uses no variant, so without other code it could only fail.
        let is_variant = |code: &Code| record.objects[code.object].variant.is_some();
        if !kernel.code.is_empty() && kernel.code.iter().all(is_variant) {
            kernel.launches_directly = false;
        }
        replacement::check(declaration, signature, facts, &mut kernel, &mut findings);
        let slots = &signature.args;
        code_evidence::note_unread_machine_code(signature, &uses, facts, &mut kernel);
        let mut own = args::check(declaration, slots, &place, &mut kernel, &mut findings);
        let code = code_evidence::where_it_differs(declaration, signature, &uses, facts);
        code_evidence::note_gaps(&code, &kernel, &mut own);
        same_types::check(
            manifest,
            declaration,
            &code,
            &kernel,
            &mut own,
            &mut findings,
        );
        ptx_types::check(declaration, &code, &kernel, &mut own, &mut findings);
        order::check(declaration, slots, &kernel, &mut own, &mut findings);
        structs::check_own_types(manifest, declaration, &kernel, &mut findings);
        unfilled::check(declaration, &kernel, &mut findings);
        kernel.outcomes = own.iter().map(Verdict::in_words).collect();
        verdicts.push(own);
        launch::check(declaration, &kernel, &record.objects, &mut findings);
        triton::check_safe_launch(declaration, &kernel, &mut findings);
        record.kernels.push(kernel);
    }
    Checked {
        record,
        verdicts,
        findings,
    }
}

/// The record's kernel, as yet without its arguments and the kernels that it replaces.
fn new_kernel(
    manifest: &Manifest,
    declaration: &Declaration,
    signature: &Signature,
    uses: &Uses<'_>,
) -> Kernel {
    let code = code(uses);
    let (demangled, cpp_names) = if declaration.is_family() {
        (None, cpp_names(&code))
    } else {
        (
            code.first().and_then(|it| demangle(&it.entry.symbol)),
            Vec::new(),
        )
    };
    Kernel {
        name: declaration.name.to_string(),
        doc: declaration.doc.clone(),
        family: declaration.is_family(),
        demangled,
        cpp_names,
        launches_directly: manifest.launches_directly(declaration),
        code,
        phases: values(&declaration.phases),
        optional_phases: values(&declaration.optional_phases),
        launch: declaration.launch.as_deref().cloned(),
        evidence: signature.all_evidence().cloned().collect(),
        allow: values(&declaration.allow),
        ..Kernel::default()
    }
}

/// The C++ name of each symbol of `members` that has one.
fn cpp_names(members: &[Code]) -> Vec<CppName> {
    let symbols: BTreeSet<&str> = members.iter().map(|it| it.entry.symbol.as_str()).collect();
    let mut names = Vec::new();
    for symbol in symbols {
        if let Some(spellings) = Symbol::demangled(symbol).cpp_spellings() {
            let symbol = symbol.to_owned();
            names.push(CppName { symbol, spellings });
        }
    }
    names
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
