//! Reads the files beside the objects of kernels with `triton = true`, and notices Triton's code in
//! other kernels.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use registry_formats::code_object::CodeObject;
use registry_model::code::{Entry, Object};
use registry_model::digest::Sha256;
use registry_model::lock::{Lock, UsedObject};
use registry_model::wording::listing;

use super::search::{Match, Search, Symbol};
use super::{Content, agreement};
use crate::files::{Files, unreadable};
use crate::finding::{Code, Finding, Findings, Severity, Span};
use crate::manifest::Declaration;
use crate::package::Package;
use crate::triton::{Metadata, Unfit, is_signed_by_triton, json_path, ttir_path};

/// The lock's entries that have Triton's needs, by the digest of their object and their symbol.
/// Each comes with the path of its object.
type PinnedEntries<'a> = HashMap<(Sha256, &'a str), Vec<(&'a str, &'a Entry)>>;

/// Completes the matches of each kernel with `triton = true`, or takes them away after a finding.
pub(super) fn read_all(package: &Package, files: &mut Files, search: &mut Search<'_>) -> Findings {
    let mut findings = Findings::default();
    let pinned = pinned_entries(&package.pinned);
    let mut is_tritons = vec![None; search.objects.len()];
    for (kernel, matches) in package.manifest.kernels.iter().zip(&mut search.matches) {
        agreement::keep_the_closest(matches);
        let Some(span) = kernel.triton() else {
            let mut objects = Vec::new();
            for found in matches.iter() {
                let (used, content) = &search.objects[found.object];
                if *is_tritons[found.object].get_or_insert_with(|| is_triton_code(content, files)) {
                    objects.push(&used.object);
                }
            }
            if !objects.is_empty() {
                let finding = without_the_key(kernel, objects).severity(Severity::Warning);
                findings.add_unless_waived(kernel, finding);
            }
            continue;
        };
        let mut all_were_read = true;
        for found in matches.iter_mut() {
            let object = &mut search.objects[found.object];
            if let Err(finding) = complete(kernel, span, found, object, &pinned, files) {
                findings.add(*finding);
                all_were_read = false;
            } else if let Some(file) = &object.1.file {
                files.check_case(&json_beside(file), span, &mut findings);
                let path = ttir_path(Path::new(file));
                object.1.ttir = files.read(&path.to_string_lossy()).ok();
            }
        }
        if !all_were_read {
            // Without the JSON its scratch pointers would count, and `args` would look wrong.
            matches.clear();
        }
    }
    findings
}

/// Whether Triton compiled the object, as far as it and its folder tell.
pub(super) fn is_triton_code(content: &Content, files: &mut Files) -> bool {
    let (Some(file), Some(bytes)) = (&content.file, &content.bytes) else {
        return false;
    };
    // Triton makes an object for each kernel, so the large ones of libraries need no second look.
    if !content.has_one_kernel {
        return false;
    }
    let json = files.read(&json_beside(file));
    json.is_ok_and(|json| Metadata::parse(&json).is_ok())
        || CodeObject::parse(bytes).is_ok_and(|object| is_signed_by_triton(&object))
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

fn json_beside(file: &str) -> String {
    json_path(Path::new(file)).to_string_lossy().into_owned()
}

/// Gives one match what the JSON beside its object says. `span` is the place of the key.
fn complete(
    kernel: &Declaration,
    span: &Span,
    found: &mut Match,
    (used, content): &(UsedObject, Content),
    pinned: &PinnedEntries<'_>,
    files: &mut Files,
) -> Result<(), Box<Finding>> {
    let object = &used.object;
    let symbol = &mut found.main;
    let Some(bytes) = &content.bytes else {
        // The object is not here, and the match is the lock's.
        return Ok(());
    };
    let Some(file) = content.file.as_ref().filter(|_| content.origin.is_none()) else {
        let message = format!("{object} is compiled from `sources`, and not by Triton");
        let fix = "remove `triton = true`, or give the kernel its own `objects`";
        return Err(Finding::new(Code::TritonJson, span, message)
            .fix(fix)
            .into());
    };
    let path = json_beside(file);
    let json = match files.read(&path) {
        Ok(json) => json,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            files.watch_for([Path::new(&path)].into_iter());
            // Builds need no file of a kernel that is not embedded, so the pins stand in.
            if !kernel.is_embedded() && recall(symbol, object, pinned) {
                return Ok(());
            }
            return Err(missing_json(&path, object, span).into());
        }
        Err(error) => return Err(unreadable(&path, span, &error).into()),
    };
    if kernel.is_embedded() {
        files.require(&path);
    }
    read_into(symbol, &json, bytes).map_err(|unfit| {
        let message = format!("{path} cannot say how to launch {object}");
        let finding = Finding::new(Code::TritonJson, span, message);
        finding.found(unfit.cause).fix(unfit.fix).into()
    })
}

fn read_into(symbol: &mut Symbol, json: &[u8], object: &[u8]) -> Result<(), Unfit> {
    let object = CodeObject::parse(object).expect("the search has parsed it");
    let kernel = object.kernel(&symbol.entry.symbol);
    let kernel = kernel.expect("the search has found it there");
    let (block, needs) = Metadata::parse(json)?.launch_of(&object, kernel)?;
    symbol.entry.required_block = Some(block);
    symbol.entry.triton = Some(needs);
    name_scratch_pointers(symbol);
    Ok(())
}

/// Triton's objects name no argument, but a scratch pointer that is used needs a name.
fn name_scratch_pointers(symbol: &mut Symbol) {
    let pointers = symbol.entry.triton.iter().flat_map(|needs| needs.scratch());
    for (slot, scratch) in symbol.args.iter_mut().rev().zip(pointers.rev()) {
        slot.name = Some(scratch.name.to_owned());
    }
}

/// Takes the lock's word for the same bytes at the same path. Returns whether it has one.
fn recall(symbol: &mut Symbol, object: &Object, pinned: &PinnedEntries<'_>) -> bool {
    let candidates = pinned.get(&(object.sha256, symbol.entry.symbol.as_str()));
    let mut candidates = candidates.into_iter().flatten();
    let Some(&(_, entry)) = candidates.find(|(path, _)| *path == object.path) else {
        return false;
    };
    symbol.entry = entry.clone();
    name_scratch_pointers(symbol);
    true
}

fn pinned_entries(lock: &Lock) -> PinnedEntries<'_> {
    let mut entries = PinnedEntries::new();
    for UsedObject {
        object,
        entries: uses,
        ..
    } in &lock.objects
    {
        for used in uses.iter().filter(|used| used.entry.triton.is_some()) {
            let key = (object.sha256, used.entry.symbol.as_str());
            let of_key = entries.entry(key).or_default();
            of_key.push((&object.path, &used.entry));
        }
    }
    entries
}

fn missing_json(path: &str, object: &Object, span: &Span) -> Finding {
    let message = format!("there is no {path} to say how to launch {object}");
    let fix = "copy it from the folder where Triton wrote the object; if Triton did not, \
               remove `triton = true`";
    Finding::new(Code::MissingFile, span, message).fix(fix)
}
