//! Holds kernels with `triton = true` to the JSON beside their objects, and notices Triton's code in
//! other kernels.

use std::path::Path;

use registry_audit::binaries::side_paths;
use registry_audit::files::{Files, portable};
use registry_audit::finding::{Code, Finding, Findings, Span};
use registry_audit::manifest::Declaration;
use registry_audit::package::Package;
use registry_audit::prebuilt::text_digest;
use registry_formats::types::Ttir;
use registry_model::code::{Entry, Object};
use registry_model::layout::Slot;
use registry_model::lock::{Lock, SearchedFile, Use, UsedObject};
use registry_model::wording::listing;

use super::search::{Found, Holder};
use crate::catalog::Kernel;

/// Completes the matches of each kernel with `triton = true`, or takes them away after a finding.
pub(super) fn complete_all(package: &Package, files: &mut Files, found: &mut Found) -> Findings {
    let mut findings = Findings::default();
    for kernel in &package.manifest.kernels {
        let Some(matches) = found.of_kernels.get_mut(kernel.name.as_str()) else {
            continue;
        };
        let Some(span) = kernel.triton() else {
            let holders = matches.iter().map(|it| &found.objects[it.object]);
            let holders = holders.filter(|holder| holder.is_tritons());
            let objects = Vec::from_iter(holders.map(|it| &it.object.identity));
            if !objects.is_empty() {
                findings.add_unless_waived(kernel, without_the_key(kernel, objects));
            }
            continue;
        };
        let mut all_were_read = true;
        for code in matches.iter_mut() {
            let holder = &found.objects[code.object];
            let pinned = &package.pinned;
            if let Err(finding) = complete(kernel, span, &mut code.main, holder, pinned, files) {
                findings.add(*finding);
                all_were_read = false;
            } else if let Some(finding) = stale_side_file(span, &code.main, holder, pinned) {
                findings.add_unless_waived(kernel, finding);
            }
        }
        if !all_were_read {
            // Without the JSON its scratch pointers would count, and `args` would look wrong.
            matches.clear();
        }
    }
    findings
}

/// The finding for a kernel that has Triton's code in `objects`, and not the key.
pub(super) fn without_the_key(kernel: &Declaration, objects: Vec<&Object>) -> Finding {
    let message = format!(
        "`{}` was compiled by Triton, and no launch is held to its block and LDS",
        kernel.name
    );
    let fix = "add `triton = true`, keep Triton's JSON file beside each object, and take any \
               unused scratch pointers off the end of `args`\n\
               or, if you see to the block and the LDS yourself, add `allow = [\"triton\"]`";
    Finding::new(Code::Triton, &kernel.name.span, message)
        .found(listing(objects))
        .fix(fix)
}

/// Gives `code` what the JSON beside its object says. `span` is the place of the key.
fn complete(
    kernel: &Declaration,
    span: &Span,
    code: &mut Kernel,
    holder: &Holder,
    pinned: &Lock,
    files: &mut Files,
) -> Result<(), Box<Finding>> {
    let object = &holder.object.identity;
    if holder.object.bytes.is_none() {
        // The object is not here, and the code is as the lock has it.
        return Ok(());
    }
    let (Some(file), None) = (&holder.file, &holder.object.origin) else {
        let message = format!("{object} is compiled from `sources`, and not by Triton");
        let fix = "remove `triton = true`, or give the kernel its own `objects`";
        let finding = Finding::new(Code::TritonJson, span, message);
        return Err(finding.fix(fix).into());
    };
    let [path, _] = side_paths(file);
    let before = pinned_entry(pinned, object, &code.entry.symbol);
    let needs = match &code.triton {
        Some(Ok(needs)) => *needs,
        Some(Err(unfit)) => {
            let message = format!("{path} cannot say how to launch {object}");
            let finding = Finding::new(Code::TritonJson, span, message);
            return Err(finding.found(&unfit.cause).fix(unfit.fix).into());
        }
        None => {
            files.watch_for([Path::new(&path)].into_iter());
            // Builds need no file of a kernel that is not embedded, so the pins stand in.
            match before.and_then(|entry| entry.triton) {
                Some(needs) if !kernel.is_embedded() => needs,
                _ => return Err(missing_json(&path, object, span).into()),
            }
        }
    };
    if kernel.is_embedded() {
        files.require(&path);
    }
    code.launch_as_triton(needs, &holder.object.side);
    // The same bytes assume the same, though their `.ttir` is gone.
    if code.entry.assumes.is_none() {
        code.entry.assumes = before.and_then(|entry| entry.assumes.clone());
    }
    Ok(())
}

/// The side files have no digest of their object, so one that is left from another compilation shows
/// only in what it says, and in how the pair has changed since it was pinned.
fn stale_side_file(span: &Span, code: &Kernel, holder: &Holder, pinned: &Lock) -> Option<Finding> {
    let [json, ttir] = side_paths(holder.file.as_ref()?);
    let (path, cause) = if has_the_ttir_of_another(code, holder) {
        (ttir, "it describes another kernel, or other arguments")
    } else {
        let cause = change_to_only_one(code, holder, &json, pinned)?;
        (json, cause)
    };
    let message = format!(
        "{path} is not from the compilation that gave {}",
        holder.object.identity
    );
    let fix = "copy the object and its side files together, from the one folder where Triton wrote \
               them\nor, if they do belong together, accept them with `allow = [\"triton\"]`";
    Some(
        Finding::new(Code::Triton, span, message)
            .found(cause)
            .fix(fix),
    )
}

fn has_the_ttir_of_another(code: &Kernel, holder: &Holder) -> bool {
    let (Some(text), Some(needs)) = (&holder.object.side.ttir, code.entry.triton) else {
        return false;
    };
    let slots = Vec::from_iter(code.slots.iter().map(Slot::borrowed));
    Ttir::contradicts(text, &code.entry.symbol, &slots, needs.scratch().len())
}

/// What shows that only one of the object and the JSON at `path` was replaced.
fn change_to_only_one(
    code: &Kernel,
    holder: &Holder,
    path: &str,
    pinned: &Lock,
) -> Option<&'static str> {
    let json = SearchedFile {
        path: portable(path),
        sha256: text_digest(holder.object.side.json.as_ref()?),
    };
    let mut objects = pinned_at(pinned, &holder.object.identity.path);
    let before = objects.find_map(|used| tritons_entry(used, &code.entry.symbol))?;
    let has_new_code = before.code_fnv1a64? != code.code_digest?;
    // Triton's JSON has a hash of all that the code follows from.
    if has_new_code && pinned.searched.contains(&json) {
        Some("the code has changed since kernels.lock was written, and this file has not")
    } else if !has_new_code && code.entry.triton?.dynamic_lds < before.entry.triton?.dynamic_lds {
        Some("it asks for less LDS than kernels.lock pins for the same code")
    } else {
        None
    }
}

/// The lock's word for the same bytes at the same path.
fn pinned_entry<'a>(pinned: &'a Lock, object: &'a Object, symbol: &str) -> Option<&'a Entry> {
    let mut at_its_path = pinned_at(pinned, &object.path);
    let same = at_its_path.find(|used| used.object.sha256 == object.sha256)?;
    Some(&tritons_entry(same, symbol)?.entry)
}

fn pinned_at<'a>(pinned: &'a Lock, path: &'a str) -> impl Iterator<Item = &'a UsedObject> {
    // The lock's objects are sorted by path.
    let all = &pinned.objects;
    let first = all.partition_point(|used| used.object.path.as_str() < path);
    all[first..]
        .iter()
        .take_while(move |it| it.object.path == path)
}

fn tritons_entry<'a>(used: &'a UsedObject, symbol: &str) -> Option<&'a Use> {
    let mut entries = used.entries.iter();
    entries.find(|it| it.entry.symbol == symbol && it.entry.triton.is_some())
}

fn missing_json(path: &str, object: &Object, span: &Span) -> Finding {
    let message = format!("there is no {path} to say how to launch {object}");
    let fix = "copy it from the folder where Triton wrote the object; if Triton did not, \
               remove `triton = true`";
    Finding::new(Code::MissingFile, span, message).fix(fix)
}
