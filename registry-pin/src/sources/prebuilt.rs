//! Pins what `prebuilt` objects were just made from.

use std::collections::BTreeSet;

use registry_audit::files::Files;
use registry_audit::finding::{Code, Finding};
use registry_audit::line_tables;
use registry_audit::manifest::{At, Sources};
use registry_audit::prebuilt::{SourceObject, is_there, output_path, stale, text_digest};
use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::{Output, Prebuilt};
use registry_model::wording::listing;

use super::{Set, SourceCode, own_paths};
use crate::NewFile;
use crate::compile::{Compiled, Inputs, Unpinnable};

/// Adds the `compiled` objects to `code`, with the files that they will become, and their pin.
pub(super) fn plan(
    set: &Set<'_>,
    folder: &At<String>,
    compiled: Vec<Compiled>,
    files: &mut Files,
    code: &mut SourceCode,
) {
    let mut pin = set.settings.clone();
    let mut objects = Vec::new();
    let mut unpinnable = BTreeSet::new();
    let mut changed = BTreeSet::new();
    for object in compiled {
        let path = output_path(folder, &object.source, object.target);
        if code.new_files.iter().any(|planned| planned.path == path) {
            let message = format!("two sources would be built into {path}");
            let source = &object.source;
            let fix = format!("rename {source}, or give it other `sources` with another folder");
            let finding = Finding::new(Code::ConflictingKeys, &folder.span, message);
            code.findings.add(finding.fix(fix));
        }
        changed.extend(pin_inputs(&mut pin, &object.inputs, files));
        unpinnable.extend(object.inputs.unpinnable.iter().cloned());
        pin.left_out.extend(object.left_out.iter().cloned());
        let object = set.object(path, object);
        code.new_files.push(NewFile {
            path: object.path.clone(),
            bytes: object.bytes.clone(),
        });
        pin.outputs.push(Output {
            path: object.path.clone(),
            source: object.source.clone(),
            sha256: object.sha256,
        });
        objects.push(object);
    }
    if !changed.is_empty() {
        let reason = format!("{} changed during the compilation", listing(changed));
        code.findings.add(stale(set.sources, folder, reason));
    }
    for cause in &unpinnable {
        code.findings.add(refusal(set.sources, cause));
    }
    let tables = objects.iter().filter_map(|object| line_table(object, &pin));
    code.new_files.extend(tables);
    code.objects.append(&mut objects);
    code.pins.insert(set.sources.name.to_string(), pin);
}

fn line_table(object: &SourceObject, pin: &Prebuilt) -> Option<NewFile> {
    let mut table = registry_formats::lines::of_object(object.debug.as_ref()?)?;
    table.stamp = line_tables::stamp(&table, object.sha256, pin);
    Some(NewFile {
        path: line_tables::path_beside(&object.path),
        bytes: table.to_bytes(),
    })
}

/// Adds the package's part of `inputs` to `pin`. Returns the paths that are no longer as the compiler
/// found them.
fn pin_inputs(pin: &mut Prebuilt, inputs: &Inputs, files: &mut Files) -> Vec<String> {
    let mut changed = Vec::new();
    for input in inputs.read.iter().filter(|path| path.is_relative()) {
        let path = glob::normalize(&input.to_string_lossy());
        let bytes = files.read(&path).unwrap_or_default();
        let digest = Sha256::of(&bytes);
        if inputs.digests.get(input) != Some(&digest) {
            changed.push(path.clone());
        }
        if inputs.binary.contains(input) {
            pin.binary_sha256.insert(path.clone(), digest);
        }
        pin.input_sha256.insert(path, text_digest(&bytes));
    }
    for path in own_paths(&inputs.absent) {
        if is_there(&files.path(&path)) {
            changed.push(path.clone());
        }
        pin.absent.insert(path);
    }
    changed
}

fn refusal(sources: &Sources, unpinnable: &Unpinnable) -> Finding {
    let message = format!(
        "the prebuilt objects of `{}` depend on something that cannot be pinned",
        sources.name
    );
    Finding::new(Code::UnpinnableInput, &sources.name.span, message)
        .found(&unpinnable.cause)
        .fix(format!(
            "{}\nor remove `prebuilt`, so that each build compiles them",
            unpinnable.fix
        ))
}
