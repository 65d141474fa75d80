//! Gathers what the objects say of each kernel's types.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use registry_formats::Error;
use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;
use registry_model::types::Evidence;

use super::Content;
use super::objects::invalid_binary;
use crate::context::{Context, Purpose};
use crate::finding::Finding;
use crate::lock::{Lock, Use};

pub(super) fn gather(cx: &mut Context<'_>, facts: &mut Lock, contents: &[Content]) {
    let mut evidence = BTreeMap::<String, BTreeSet<Evidence>>::new();
    let mut settled = BTreeSet::new();
    let pinned_uses = cx.pinned.uses_by_kernel();
    for (name, uses) in facts.uses_by_kernel() {
        let pinned = cx.pinned.kernels.get(name);
        let pinned = pinned.filter(|pinned| pinned.symbols == facts.kernels[name].symbols);
        let pinned_code = pinned_uses.get(name).map(|uses| code(cx.pinned, uses));
        // The same bytes say the same. Not reading them again also means that a release which
        // can read more from them finds no difference from a lock that an earlier one wrote.
        let is_unchanged = cx.purpose == Purpose::Build
            && pinned.is_some()
            && pinned_code.is_some_and(|pinned_code| pinned_code == code(facts, &uses));
        let mut used = uses.iter().map(|&(index, _)| &contents[index]);
        let is_stripped = used.clone().any(Content::is_prebuilt);
        let is_absent = used.any(|content| content.bytes.is_none());

        if let (Some(pinned), true) = (pinned, is_unchanged || is_stripped || is_absent) {
            evidence.insert(name.to_owned(), pinned.evidence.iter().cloned().collect());
        } else if let (Some(kernel), true) = (cx.manifest.kernel(name), is_stripped) {
            let message = format!("the types of `{name}` were stripped from the prebuilt objects");
            cx.report(
                Finding::new("stale-prebuilt", &kernel.name.span, message)
                    .fix("run `cargo kernels build`, which puts them in kernels.lock"),
            );
        }
        if is_unchanged {
            settled.insert(name);
        }
    }

    // The lock has all that the prebuilt objects said before they were stripped.
    for (object, content) in facts
        .objects
        .iter()
        .zip(contents)
        .filter(|(_, c)| !c.is_prebuilt())
    {
        let Some(bytes) = content.debug.as_ref().or(content.bytes.as_ref()) else {
            continue;
        };
        let entries: Vec<&Use> = object
            .entries
            .iter()
            .filter(|e| !settled.contains(e.kernel.as_str()))
            .collect();
        if let Err(error) = read(bytes, &entries, &mut evidence) {
            cx.report(invalid_binary(&object.path, &cx.manifest.span, &error));
        }
    }
    for (name, signature) in &mut facts.kernels {
        signature.evidence = evidence.remove(name).into_iter().flatten().collect();
    }
}

fn code<'a>(lock: &'a Lock, uses: &[(usize, &'a Use)]) -> Vec<(&'a str, &'a str)> {
    uses.iter()
        .map(|&(index, entry)| (&*lock.objects[index].sha256, &*entry.entry.symbol))
        .collect()
}

fn read(
    bytes: &[u8],
    entries: &[&Use],
    evidence: &mut BTreeMap<String, BTreeSet<Evidence>>,
) -> Result<(), Error> {
    if entries.is_empty() {
        return Ok(());
    }
    let object = CodeObject::parse(bytes)?;
    let kernels: HashMap<_, _> = object
        .kernels
        .iter()
        .map(|kernel| (kernel.name, kernel))
        .collect();
    let reader = TypeReader::new(&object);
    for entry in entries {
        if let Some(kernel) = kernels.get(entry.entry.symbol.as_str()) {
            evidence
                .entry(entry.kernel.clone())
                .or_default()
                .extend(reader.evidence(kernel)?);
        }
    }
    Ok(())
}
