//! Chooses the `args` of kernels that have none: those of `generate`, entries without the key, and
//! the entries that `add` writes.

mod structs;

use std::collections::{BTreeMap, HashMap};

use registry_audit::check::passed_args;
use registry_audit::facts::Facts;
use registry_audit::generated::{give_args, pinned_args};
use registry_audit::manifest::{Declaration, DeclaredArg};
use registry_audit::package::Package;
use registry_model::layout;
use registry_model::lock::{Lock, Signature};
use registry_model::record::Arg;
use registry_model::types::{Evidence, choose_types, judge};

pub use structs::LeftOut;

/// Gives each kernel that has no `args` the richest that its evidence supports.
pub(crate) fn choose_args(package: &mut Package, facts: &mut Facts) {
    give(package, facts, &BTreeMap::new());
}

/// Likewise, but a kernel keeps the `args` that the lock has for it, so that evidence which a later
/// release learns to read changes no caller.
pub(crate) fn keep_or_choose_args(package: &mut Package, facts: &mut Facts) {
    let pinned = std::mem::take(&mut package.pinned.kernels);
    give(package, facts, &pinned);
    package.pinned.kernels = pinned;
}

fn give(package: &mut Package, facts: &mut Facts, pinned: &BTreeMap<String, Signature>) {
    let lock = &facts.lock;
    let mut uses = lock.uses_by_kernel();
    let mut left_out = None;
    let mut chosen = HashMap::new();
    for kernel in package
        .manifest
        .kernels
        .iter()
        .filter(|it| it.args.is_none())
    {
        let name = kernel.name.as_str();
        let Some(signature) = lock.kernels.get(name) else {
            continue;
        };
        let entries = uses.remove(name).unwrap_or_default();
        let needs = Vec::from_iter(entries.iter().filter_map(|(_, it)| it.entry.triton));
        let evidence = &with_that_of_the_originals(signature, kernel, lock);
        let mut args = passed_args(&kernel.skip_args, &signature.args, &needs, evidence);
        let kept = pinned
            .get(name)
            .filter(|pinned| layout::same(&pinned.args, &signature.args))
            .and_then(pinned_args)
            .filter(|kept| still_hold(kept, args.clone(), evidence));
        let declared = kept.unwrap_or_else(|| {
            choose_types(&mut args, evidence);
            let all_evidence = lock.kernels.values().flat_map(|it| &it.evidence);
            let left_out = left_out.get_or_insert_with(|| LeftOut::among(all_evidence));
            left_out.avoid(&mut args, name);
            declarations_of(args)
        });
        chosen.insert(name.to_owned(), declared);
    }
    if let Some(left_out) = left_out {
        let findings = left_out.into_findings(&package.manifest);
        facts.findings.append(findings);
    }
    for (name, args) in &chosen {
        if let Some(signature) = facts.lock.kernels.get_mut(name) {
            signature.generated = Some(args.iter().map(ToString::to_string).collect());
        }
    }
    give_args(&mut package.manifest, chosen);
}

/// A replacement's types must also suit what the callers of the original send.
fn with_that_of_the_originals(
    signature: &Signature,
    kernel: &Declaration,
    facts: &Lock,
) -> Vec<Evidence> {
    let mut evidence = signature.evidence.clone();
    for member in &signature.symbols {
        for (_, original) in kernel.originals_of(member, facts) {
            // One with another layout has a finding of its own.
            if original.has_the_layout_of(signature) {
                evidence.extend_from_slice(&original.evidence);
            }
        }
    }
    evidence
}

fn declarations_of(args: Vec<Arg>) -> Vec<DeclaredArg> {
    let mut declared = Vec::new();
    for Arg { name, ty, .. } in args {
        declared.extend(ty.map(|ty| DeclaredArg { name, ty }));
    }
    declared
}

/// Whether the evidence has nothing against `kept` as the types of `args`, and defines their structs.
fn still_hold(kept: &[DeclaredArg], mut args: Vec<Arg>, evidence: &[Evidence]) -> bool {
    let passed = Vec::from_iter(args.iter_mut().filter_map(|arg| arg.ty.as_mut()));
    let is_defined = |name| evidence.iter().any(|it| it.find_type(name).is_some());
    let mut structs = kept.iter().filter_map(|arg| arg.ty.named_type());
    if passed.len() != kept.len() || !structs.all(is_defined) {
        return false;
    }
    for (ty, kept) in passed.into_iter().zip(kept) {
        *ty = kept.ty.clone();
    }
    let verdicts = judge(&args, evidence);
    verdicts
        .iter()
        .all(|it| !it.has_other_fault && it.mismatches.is_empty())
}
