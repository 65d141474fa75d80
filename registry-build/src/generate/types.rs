//! The `args` of generated kernels: those in the lock while they hold, or else the richest that the
//! evidence gives.

use registry_model::layout;
use registry_model::lock::{Lock, Signature};
use registry_model::record::{Arg, plain_args};
use registry_model::types::{ArgClaims, ArgType, Evidence, Source, judge, suggest};

use super::Generated;
use super::structs::{self, LeftOut};
use crate::finding::Findings;
use crate::manifest::{At, DeclaredArg};
use crate::observe::Reading;
use crate::package::Package;

/// Gives each generated kernel its `args`, lists the structs that they name, and notes the `args`
/// in `facts`, for the lock.
pub(crate) fn declare_types(
    package: &mut Package,
    generated: &Generated,
    reading: Reading,
    facts: &mut Lock,
) -> Findings {
    if generated.is_empty() {
        return Findings::default();
    }
    let mut left_out = LeftOut::among(facts);
    let mut in_scope = structs::in_scope(&package.manifest);
    for index in 0..package.manifest.kernels.len() {
        let name = package.manifest.kernels[index].name.clone();
        let Some(signature) = facts.kernels.get_mut(name.as_str()) else {
            continue;
        };
        if !generated.contains(name.as_str()) {
            continue;
        }
        let evidence: Vec<Evidence> = signature.all_evidence().cloned().collect();
        let mut args = richest_args(signature, &evidence);
        for arg in &mut args {
            left_out.avoid(arg, &name);
        }
        if reading.keeps_generated_types
            && let Some(pinned) = pinned_args(package, &name, signature, &evidence)
        {
            args = pinned;
        }

        let mut declared = Vec::new();
        for Arg { name: arg, ty, .. } in args {
            let Some(ty) = ty else { continue };
            if let Some(named) = ty.named_type()
                && in_scope.insert(named.to_owned())
            {
                let named = At::new(named.to_owned(), &name.span);
                package.manifest.structs.push(named);
            }
            declared.push(At::new(DeclaredArg { name: arg, ty }, &name.span));
        }
        signature.generated = Some(declared.iter().map(ToString::to_string).collect());
        package.manifest.kernels[index].args = Some(At::new(declared, &name.span));
    }
    left_out.into_findings()
}

/// A value that no evidence describes is so many bytes, since any number would be a guess.
fn richest_args(signature: &Signature, evidence: &[Evidence]) -> Vec<Arg> {
    let mut args = plain_args(&signature.args, evidence);
    let types = suggest(&args, evidence);
    for (arg, ty) in args.iter_mut().zip(types) {
        arg.ty = Some(ty);
    }
    let verdicts = judge(&args, evidence);
    for (index, verdict) in verdicts.iter().enumerate() {
        let is_described = match verdict.sources[..] {
            [] => false,
            // A use of only some of its bytes leaves open that it is a struct.
            [Source::MachineCode] => {
                let claims = ArgClaims::on(&args, index, evidence).claims;
                claims.iter().all(|claim| claim.size >= args[index].size)
            }
            _ => true,
        };
        let arg = &mut args[index];
        if !is_described && matches!(arg.ty, Some(ArgType::Scalar(_))) {
            arg.ty = Some(ArgType::bytes(arg.size));
        }
    }
    args
}

/// The `args` in the lock, unless the kernel has changed, or the evidence refutes them.
fn pinned_args(
    package: &Package,
    name: &str,
    signature: &Signature,
    evidence: &[Evidence],
) -> Option<Vec<Arg>> {
    let pinned = package.pinned.kernels.get(name)?;
    let declarations = pinned.generated.as_ref()?;
    if !layout::same(&pinned.args, &signature.args)
        || pinned.all_evidence().any(|it| !evidence.contains(it))
        || declarations.len() != signature.args.len()
    {
        return None;
    }
    let mut args = plain_args(&signature.args, evidence);
    for (arg, text) in args.iter_mut().zip(declarations) {
        let declared: DeclaredArg = text.parse().ok()?;
        // Only an edited lock has a slice, which would promise a length that nothing checks.
        if text.contains('&') {
            return None;
        }
        arg.name = declared.name;
        arg.ty = Some(declared.ty);
    }
    for verdict in judge(&args, evidence) {
        if verdict.has_other_fault || !verdict.mismatches.is_empty() {
            return None;
        }
    }
    Some(args)
}
