//! A kernel that is in several objects for one target. Equal copies count as one.

use std::collections::{BTreeMap, HashMap};

use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;
use registry_model::digest::Sha256;
use registry_model::lock::UsedObject;
use registry_model::names::{demangle, function_name};
use registry_model::types::Evidence;

use super::Content;
use super::search::Match;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

/// Leaves one match for each symbol, target and variant: the first. Reports copies that differ.
pub(super) fn keep_the_first(
    kernel: &Declaration,
    matches: &mut Vec<Match>,
    objects: &[UsedObject],
    contents: &[Content],
    findings: &mut Findings,
) {
    let mut kept = BTreeMap::new();
    let mut conflict = None;
    for found in std::mem::take(matches) {
        let object = &objects[found.object].object;
        let symbol = &found.main.entry.symbol;
        let key = (symbol.clone(), object.target, &object.variant);
        let index = *kept.entry(key).or_insert(matches.len());
        let Some(first) = matches.get(index) else {
            matches.push(found);
            continue;
        };
        let is_same_object = objects[first.object].object.sha256 == object.sha256;
        let both = [first.object, found.object].map(|it| (&objects[it], &contents[it]));
        if conflict.is_some() {
            continue;
        }
        let has_other_code = !is_same_object && !are_equal(first, &found, contents);
        if has_other_code || have_other_types(symbol, both.map(|it| it.1)) {
            conflict = Some(duplicate_symbol(kernel, symbol, both));
        }
    }
    if let Some(finding) = conflict {
        findings.add(finding);
    }
}

/// Whether the kernel and each of its phases do the same in both objects.
fn are_equal(one: &Match, other: &Match, contents: &[Content]) -> bool {
    let of_one = fingerprints(one, &contents[one.object]);
    of_one.is_some() && of_one == fingerprints(other, &contents[other.object])
}

/// Two sources can compile to the same code, even to the same bytes, and differ in their types.
fn have_other_types(symbol: &str, both: [&Content; 2]) -> bool {
    // Reading the types is slow, and a mangled name has them already.
    if both[0].debug == both[1].debug || demangle(symbol).is_some() {
        return false;
    }
    let [one, other] = both.map(|content| types_in_the_source(symbol, content));
    one.zip(other).is_some_and(|(one, other)| one != other)
}

/// `None` unless the object was just compiled.
fn types_in_the_source(symbol: &str, content: &Content) -> Option<Vec<Evidence>> {
    let object = CodeObject::parse(content.debug.as_ref()?).ok()?;
    let types = TypeReader::new(&object);
    types.evidence(object.kernel(symbol)?).ok()
}

fn fingerprints(found: &Match, content: &Content) -> Option<Vec<Sha256>> {
    let all = content.fingerprints.get_or_init(|| read_all(content));
    let mut fingerprints = Vec::new();
    for symbol in found.symbols() {
        fingerprints.push(*all.get(&symbol.entry.symbol)?);
    }
    Some(fingerprints)
}

/// An object that is not on this machine has none.
fn read_all(content: &Content) -> HashMap<String, Sha256> {
    let mut all = HashMap::new();
    if let Some(Ok(object)) = content.bytes.as_deref().map(CodeObject::parse) {
        let types = TypeReader::new(&object);
        for kernel in &object.kernels {
            // The object of a source has been stripped, so only a mangled name still shows its types.
            let hides_its_types = content.origin.is_some() && demangle(kernel.name).is_none();
            if let Some(fingerprint) = types.fingerprint(kernel).filter(|_| !hides_its_types) {
                all.insert(kernel.name.to_owned(), fingerprint);
            }
        }
    }
    all
}

fn duplicate_symbol(
    kernel: &Declaration,
    symbol: &str,
    both: [(&UsedObject, &Content); 2],
) -> Finding {
    let objects = both.map(|(used, _)| &used.object);
    let message = format!(
        "two different objects have `{symbol}` for {}",
        objects[0].target
    );
    let found = objects.map(|object| format!("{}, SHA-256 {}", object.path, object.sha256));
    let sets = both.map(|(_, content)| content.origin.as_ref().map(|origin| origin.set));
    // The output of a source is plain code, even where `variants` names it.
    let as_variant = match sets[0] == sets[1] {
        true => "",
        false => "\nor give one of their `sources` its own variant, as in `variant = \"fast\"`",
    };
    let fix = if both.iter().all(|(used, _)| used.transient) {
        // What is compiled in the build has no file that `objects` could name.
        let name = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
        let function = function_name(&name);
        format!(
            "leave one out of `sources`, or rename the kernel in one, as `-D{function}={function}_2` \
             among its flags does{as_variant}"
        )
    } else if sets.iter().all(Option::is_some) {
        format!(
            "give `{}` its own `objects` with only one{as_variant}",
            kernel.name
        )
    } else {
        format!(
            "give `{}` its own `objects` with only one, or make one a variant",
            kernel.name
        )
    };
    Finding::new(Code::DuplicateSymbol, kernel.symbols.span(), message)
        .found(found.join("\n"))
        .fix(fix)
}
