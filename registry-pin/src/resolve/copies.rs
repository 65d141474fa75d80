//! A kernel that is in several objects for one target. Equal copies count as one.

use std::collections::{BTreeMap, HashMap};

use registry_audit::finding::{Code, Finding, Findings};
use registry_audit::manifest::Declaration;
use registry_formats::code_object::CodeObject;
use registry_model::digest::Sha256;
use registry_model::lock::Lock;
use registry_model::names::{demangle, function_name};
use registry_model::types::Evidence;

use super::search::{Holder, Match};
use crate::catalog::{self, Types};

/// Leaves one match for each symbol, target and variant: the first. Reports copies that differ.
/// One that cannot be compared, as an object is absent, goes to `doubts`.
pub(super) fn keep_the_first(
    kernel: &Declaration,
    matches: &mut Vec<Match>,
    objects: &[Holder],
    pinned: &Lock,
    findings: &mut Findings,
    doubts: &mut Findings,
) {
    let mut kept = BTreeMap::new();
    let mut conflict = None;
    for found in std::mem::take(matches) {
        let object = &objects[found.object].object.identity;
        let symbol = &found.main.entry.symbol;
        let key = (symbol.clone(), object.target, &object.variant);
        let index = *kept.entry(key).or_insert(matches.len());
        let Some(first) = matches.get(index) else {
            matches.push(found);
            continue;
        };
        let both = [first.object, found.object].map(|it| &objects[it]);
        let is_same_object = both[0].object.identity.sha256 == object.sha256;
        if conflict.is_some() {
            continue;
        }
        if both.iter().any(|it| it.object.bytes.is_none()) {
            if !is_same_object {
                doubts.add(duplicate_symbol(kernel, symbol, both));
            }
            continue;
        }
        let has_other_code = !is_same_object && !are_equal(first, &found, objects);
        if has_other_code || have_other_types(symbol, both.map(|it| &it.object)) {
            conflict = Some(duplicate_symbol(kernel, symbol, both));
        } else if !is_same_object && hides_its_types(symbol, both) {
            conflict = doubt_on_types(kernel, symbol, both, pinned);
        }
    }
    if let Some(finding) = conflict {
        findings.add(finding);
    }
}

/// Whether the kernel and each of its phases do the same in both objects.
fn are_equal(one: &Match, other: &Match, objects: &[Holder]) -> bool {
    let of_one = fingerprints(one, &objects[one.object]);
    of_one.is_some() && of_one == fingerprints(other, &objects[other.object])
}

/// Two sources can compile to the same code, even to the same bytes, and differ in their types.
fn have_other_types(symbol: &str, both: [&catalog::Object; 2]) -> bool {
    let [one, other] = both.map(|it| it.origin.as_ref().and_then(|it| it.debug.as_ref()));
    // Reading the types is slow, and a mangled name has them already.
    if one.is_none() || other.is_none() || one == other || demangle(symbol).is_some() {
        return false;
    }
    let [one, other] = both.map(|object| stated_types(symbol, object));
    one.zip(other).is_some_and(|(one, other)| one != other)
}

/// The object of a source has been stripped, so only a mangled name still shows its types.
fn hides_its_types(symbol: &str, both: [&Holder; 2]) -> bool {
    both.iter().any(|it| it.object.origin.is_some()) && demangle(symbol).is_none()
}

/// Why copies with equal code and hidden types may not count as one. Every operation must give the
/// same answer, though only `cargo kernels build` sees the types of prebuilt objects.
fn doubt_on_types(
    kernel: &Declaration,
    symbol: &str,
    both: [&Holder; 2],
    pinned: &Lock,
) -> Option<Finding> {
    let duplicate = duplicate_symbol(kernel, symbol, both);
    let [Some(one), Some(other)] = both.map(|it| it.object.origin.as_ref()) else {
        return Some(duplicate);
    };
    if one.is_prebuilt != other.is_prebuilt {
        return Some(duplicate);
    }
    if kernel.is_generated {
        let fix = "the copies have the same code, so an entry of its own takes them as one if their \
                   types agree";
        return Some(duplicate.fix(fix));
    }
    let pinned = pinned.kernels.get(kernel.name.as_str());
    if one.debug.is_some() || pinned.is_some_and(|it| it.selection == kernel.selection()) {
        return None;
    }
    let message = format!("the types of the copies of `{symbol}` have not been compared");
    let finding = Finding::new(Code::StalePrebuilt, &kernel.name.span, message);
    Some(finding.fix("run `cargo kernels build`, which compiles them with their types"))
}

fn stated_types(symbol: &str, object: &catalog::Object) -> Option<Vec<Evidence>> {
    let code = object.code_with_types().ok()??;
    Types::new(&code, &object.side).stated(symbol).ok()
}

fn fingerprints(found: &Match, holder: &Holder) -> Option<Vec<Sha256>> {
    let all = holder.fingerprints.get_or_init(|| read_all(&holder.object));
    let mut fingerprints = Vec::new();
    for symbol in found.symbols() {
        fingerprints.push(*all.get(&symbol.entry.symbol)?);
    }
    Some(fingerprints)
}

fn read_all(object: &catalog::Object) -> HashMap<String, Sha256> {
    let mut all = HashMap::new();
    if let Some(Ok(code)) = object.bytes.as_deref().map(CodeObject::parse) {
        let types = Types::new(&code, &object.side);
        for symbol in object.kernels.keys() {
            if let Some(fingerprint) = types.fingerprint(symbol) {
                all.insert(symbol.clone(), fingerprint);
            }
        }
    }
    all
}

fn duplicate_symbol(kernel: &Declaration, symbol: &str, both: [&Holder; 2]) -> Finding {
    let objects = both.map(|it| &it.object.identity);
    let message = format!(
        "two different objects have `{symbol}` for {}",
        objects[0].target
    );
    let found = objects.map(|object| format!("{}, SHA-256 {}", object.path, object.sha256));
    let sets = both.map(|it| it.object.origin.as_ref().map(|origin| origin.set));
    // The output of a source is plain code, even where `variants` names it.
    let as_variant = match sets[0] == sets[1] {
        true => "",
        false => "\nor give one of their `sources` its own variant, as in `variant = \"fast\"`",
    };
    let fix = if both.iter().all(|it| it.is_transient()) {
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
