//! Locks of each format, as releases wrote them. They are never written again, so they show that today's
//! code still takes what is in users' repositories. They are read here as plain TOML.

use std::collections::BTreeSet;
use std::fs;

use test_operations::Operation;
use test_support::{ScratchCrate, fixture, stdout_of};
use toml::Value;

use crate::kernels;

const POOLED: &str = "lock-format-1";
const COMPILED: &str = "lock-format-1-revision-2/compiled";
const OBJECTS: &str = "lock-format-1-revision-2/objects";
const PREBUILT: &str = "lock-format-1-revision-2/prebuilt";
const REPLACED: &str = "lock-format-1-revision-2/replaced";
const ADDITIONS: &str = "lock-format-2/additions";

/// The keys of format 1, by the header of their table. `*` stands for any name.
const KEYS_OF_FORMAT_1: [(&str, &str); 18] = [
    ("", "version checks"),
    ("kernels.*", "symbols family generated"),
    ("kernels.*.args", "name offset size kind"),
    ("kernels.*.evidence", "source args structs enums caveats"),
    ("kernels.*.evidence.structs.*", "size align fields"),
    ("kernels.*.evidence.enums.*", "size signed values"),
    ("kernels.*.evidence.caveats", "arg part hides-pointer"),
    (
        "kernels.*.more-evidence",
        "since source args structs enums caveats claims undeclared unread",
    ),
    (
        "objects",
        "path target variant code-object-version size sha256",
    ),
    (
        "objects.entries",
        "kernel symbol phase-of kernarg-size lds-size max-block-size required-block \
         uses-dynamic-lds wave-size evidence",
    ),
    (
        "objects.entries.triton",
        "dynamic-lds cooperative global-scratch profile-scratch",
    ),
    ("libraries.*.kernels.*.args", "offset size"),
    ("libraries.*.kernels.*.evidence", "source args"),
    ("libraries.*.releases", "file sha256"),
    (
        "libraries.*.releases.modules",
        "symbols target fatbin-offset fatbin-size fatbin-sha256 fatbin-fnv1a64 ptx-size ptx-fnv1a64",
    ),
    (
        "sources.*",
        "files targets flags code-object-version headers link",
    ),
    ("sources.*", "input-sha256 binary-sha256 absent"),
    ("sources.*.outputs", "path source sha256"),
];

/// Those that format 2 adds.
const KEYS_OF_FORMAT_2: [(&str, &str); 16] = [
    ("", "selection searched unsearched cpp-names"),
    ("added", "files"),
    ("searched", "path sha256"),
    ("kernels.*", "selection comment"),
    ("kernels.*.evidence", "claims undeclared unread"),
    ("kernels.*.evidence.uses", "claims unused"),
    ("objects.entries", "uses-grid-barrier code-fnv1a64"),
    ("objects.entries.assumes", "arg is"),
    ("objects.globals", "cpp-names types"),
    ("libraries.*", "originals"),
    ("libraries.*.kernels.*", "types offsets-vary"),
    ("libraries.*.releases", "not-replaced"),
    ("libraries.*.releases.modules", "uses"),
    (
        "libraries.*.releases.modules.uses.*",
        "claims used read-only max-block-size",
    ),
    ("sources.*", "left-out"),
    ("sources.*.left-out", "symbol source cause"),
];

fn frozen_lock(package: &str) -> String {
    fs::read_to_string(fixture(package).join("kernels.lock")).unwrap()
}

/// The packages of format 1 have a second lock, which is kept beside the package of format 2.
fn frozen_lock_of_format_2(package: &str) -> String {
    let name = match package {
        ADDITIONS => return frozen_lock(package),
        POOLED => "pooled",
        _ => package.rsplit('/').next().unwrap(),
    };
    fs::read_to_string(fixture(&format!("lock-format-2/{name}.lock"))).unwrap()
}

fn copy_of(package: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("frozen-{}", package.replace('/', "-")), "");
    scratch.copy_folder(&fixture(package), ".");
    scratch.write_manifest(&scratch.read("manifest.toml"));
    scratch
}

fn parse(lock: &str) -> Value {
    Value::Table(lock.parse().unwrap())
}

/// `codes` are those of the findings that the release which wrote the lock reported too.
#[track_caller]
fn assert_passes_and_is_converted(package: &str, codes: &[&str]) -> ScratchCrate {
    let scratch = copy_of(package);
    let frozen = frozen_lock(package);

    assert_audit_reports(&scratch, codes);
    stdout_of(&mut scratch.cargo("check"));
    assert_needs_pin(&scratch, "format 1");
    assert_eq!(scratch.read("kernels.lock"), frozen);

    kernels(scratch.root(), &["accept"], 0);
    let [old, new] = [frozen, scratch.read("kernels.lock")].map(|it| parse(&it));
    assert_eq!(new["version"], 2.into());
    assert_has_every_pin(&new, &old);
    assert_has_all_evidence(&new, &old);
    assert_audit_reports(&scratch, codes);
    let built = Operation::Build.run_in(scratch.root());
    assert!(built.passed(), "{built}");

    assert_format_2_passes_and_is_kept(&scratch, package, codes);
    scratch
}

/// Leaves the frozen lock of format 2 in `scratch`.
#[track_caller]
fn assert_format_2_passes_and_is_kept(scratch: &ScratchCrate, package: &str, codes: &[&str]) {
    let frozen = frozen_lock_of_format_2(package);
    scratch.write("kernels.lock", &frozen);
    kernels(scratch.root(), &["accept"], 0);
    let [old, new] = [&frozen, &scratch.read("kernels.lock")].map(|it| parse(it));
    assert_has_every_pin(&new, &old);
    assert_has_all_evidence(&new, &old);

    scratch.write("kernels.lock", &frozen);
    assert_audit_reports(scratch, codes);
    stdout_of(&mut scratch.cargo("check"));
}

#[track_caller]
fn assert_audit_reports(scratch: &ScratchCrate, codes: &[&str]) {
    let audit = kernels(scratch.root(), &["audit", "--format", "json"], 0);
    let report: serde_json::Value = serde_json::from_str(&audit.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let reported: Vec<_> = findings.iter().map(|finding| &finding["code"]).collect();
    assert_eq!(reported, codes, "{findings:#?}");
}

#[track_caller]
fn assert_needs_pin(scratch: &ScratchCrate, cause: &str) {
    let report = Operation::BuildWithoutPin.run_in(scratch.root());
    let said = report.to_string();
    let names_both = said.contains(cause) && said.contains("feature `pin`");
    assert!(!report.passed() && names_both, "{said}");
}

#[track_caller]
fn assert_builds_without_pin(scratch: &ScratchCrate) {
    let report = Operation::BuildWithoutPin.run_in(scratch.root());
    assert!(report.passed(), "{report}");
}

#[test]
fn the_package_with_pooled_evidence() {
    let scratch = assert_passes_and_is_converted(POOLED, &["missing-file"]);
    assert_builds_without_pin(&scratch);
}

#[test]
fn a_pool_refutes_but_does_not_vouch_for_an_absent_object() {
    let scratch = ScratchCrate::new("frozen-pool", "");
    scratch.copy_folder(&fixture(POOLED), ".");
    let declare = |bias: &str| {
        let args = format!("embed = false, args = ['x: *const i32', 'y: *mut i32', 'z: {bias}']");
        let manifest = scratch.read("manifest.toml");
        scratch.write_manifest(&manifest.replace("embed = false", &args));
        Operation::Audit.run_in(scratch.root())
    };
    assert!(!declare("f32").passed());
    let report = declare("i32");
    assert_eq!(report.record.kernels[1].name, "external");
    assert!(report.passed() && report.verdicts[1][2].unchecked.is_some());
}

#[test]
fn the_package_of_objects() {
    // The manifest waives the first, and the second is a warning about the absent object.
    let scratch = assert_passes_and_is_converted(OBJECTS, &["field-layout", "missing-file"]);
    assert_builds_without_pin(&scratch);
}

#[test]
fn the_package_of_prebuilt_sources() {
    assert_builds_without_pin(&assert_passes_and_is_converted(PREBUILT, &[]));
}

#[test]
fn the_package_of_replacements() {
    assert_builds_without_pin(&assert_passes_and_is_converted(REPLACED, &[]));
}

#[test]
#[ignore = "needs clang"]
fn the_package_that_each_build_compiles() {
    let scratch = assert_passes_and_is_converted(COMPILED, &[]);
    assert_needs_pin(&scratch, "compiling the sources");
}

#[test]
fn the_package_with_what_format_2_adds() {
    let scratch = copy_of(ADDITIONS);
    assert_format_2_passes_and_is_kept(&scratch, ADDITIONS, &["ptx-offsets"]);
    assert_builds_without_pin(&scratch);
}

#[test]
fn together_they_have_every_key_of_format_1() {
    let packages = [POOLED, COMPILED, OBJECTS, PREBUILT, REPLACED];
    let locks = packages.map(|package| parse(&frozen_lock(package)));
    assert_have_keys(&locks, &KEYS_OF_FORMAT_1);
}

#[test]
fn together_they_have_the_keys_that_format_2_adds() {
    let packages = [POOLED, COMPILED, OBJECTS, PREBUILT, REPLACED, ADDITIONS];
    let locks = packages.map(|package| parse(&frozen_lock_of_format_2(package)));
    assert_have_keys(&locks, &KEYS_OF_FORMAT_2);
}

#[track_caller]
fn assert_have_keys(locks: &[Value], keys: &[(&str, &str)]) {
    let mut missing = Vec::new();
    for (header, keys) in keys {
        let mut frozen_keys = BTreeSet::new();
        for table in locks.iter().flat_map(|lock| at(lock, header)) {
            frozen_keys.extend(table.as_table().unwrap().keys().map(String::as_str));
        }
        for key in keys.split(' ').filter(|key| !frozen_keys.contains(key)) {
            missing.push(format!("`{key}` in [{header}]"));
        }
    }
    assert!(missing.is_empty(), "no frozen lock has {missing:#?}");
}

/// The values that a dotted `path` leads to, where a list stands for each of its items.
fn at<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    let (part, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Array(items) => items.iter().flat_map(|item| at(item, path)).collect(),
        Value::Table(table) if !path.is_empty() => {
            let named = table.iter().filter(|(key, _)| part == "*" || part == *key);
            named.flat_map(|(_, inner)| at(inner, rest)).collect()
        }
        _ => vec![value],
    }
}

/// Whether `new` has all of `old` in the same places, but for the `ignored` keys.
fn contains(new: &Value, old: &Value, ignored: &[&str]) -> bool {
    match (new, old) {
        (Value::Table(new), Value::Table(old)) => old.iter().all(|(key, old)| {
            ignored.contains(&key.as_str())
                || new.get(key).is_some_and(|new| contains(new, old, ignored))
        }),
        (Value::Array(new), Value::Array(old)) => {
            let mut pairs = new.iter().zip(old);
            new.len() == old.len() && pairs.all(|(new, old)| contains(new, old, ignored))
        }
        _ => new == old,
    }
}

#[track_caller]
fn assert_has_every_pin(new: &Value, old: &Value) {
    for (key, old) in old.as_table().unwrap() {
        let ignored = match key.as_str() {
            "version" | "checks" => continue,
            "kernels" | "objects" => &["evidence", "more-evidence"][..],
            _ => &["since"],
        };
        let new = &new[key];
        assert!(contains(new, old, ignored), "{old:#?}\nis now {new:#?}");
    }
}

/// Each kernel keeps its evidence, and so does each entry where the lock says which is its own.
#[track_caller]
fn assert_has_all_evidence(new: &Value, old: &Value) {
    for name in old["kernels"].as_table().unwrap().keys() {
        assert_has_each(&evidence_on(new, name), &evidence_on(old, name));
    }
    if old.get("checks").is_some() || old["version"] != 1.into() {
        let [new_entries, old_entries] = [new, old].map(|lock| at(lock, "objects.entries"));
        for (new_entry, old_entry) in new_entries.iter().zip(old_entries) {
            assert_has_each(&evidence_of(new, new_entry), &evidence_of(old, old_entry));
        }
    }
}

#[track_caller]
fn assert_has_each(new: &[&Value], old: &[&Value]) {
    for piece in old {
        let is_kept = new.iter().any(|new| contains(new, piece, &["since"]));
        assert!(is_kept, "{piece:#?}\nis not among {new:#?}");
    }
}

/// In the order that indexes count in.
fn evidence_on<'a>(lock: &'a Value, kernel: &str) -> Vec<&'a Value> {
    let kernel = &lock["kernels"][kernel];
    [at(kernel, "evidence"), at(kernel, "more-evidence")].concat()
}

fn evidence_of<'a>(lock: &'a Value, entry: &Value) -> Vec<&'a Value> {
    let all = evidence_on(lock, entry["kernel"].as_str().unwrap());
    if entry.get("evidence").is_none() {
        return all;
    }
    let mut own = Vec::new();
    for index in at(entry, "evidence") {
        own.push(all[usize::try_from(index.as_integer().unwrap()).unwrap()]);
    }
    own
}
