//! The vendor libraries whose kernels are replaced, and which of their releases are pinned.

use std::collections::{BTreeMap, BTreeSet};

use registry_audit::binaries::invalid_binary;
use registry_audit::facts::Facts;
use registry_audit::files::{Files, portable};
use registry_audit::finding::{Code, Finding, Findings, Layout, Severity, first_lines};
use registry_audit::libraries::{self, LibraryFile, find_files, no_fatbin, unpinned};
use registry_audit::manifest::DeclaredLibrary;
use registry_audit::package::Package;
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::layout::{Place, Slot};
use registry_model::lock::{Library, PtxSignature, Release};
use registry_model::wording::listing;

use super::originals::{Candidate, Replacement, Replacements, readable};
use super::release::{self, FoundKernel};

const USE_THE_ORIGINALS_NAME: &str = "set `original` to the original's name; \
                                      `cargo kernels inspect FILE --kernel '*'` lists them";

/// What is done with a library's file, if the lock has all the kernels that are replaced. If it has
/// not, the file is always adopted.
#[derive(Clone, Copy)]
enum Treatment {
    CheckPins,
    Compare,
    Adopt,
}

/// Adds the pinned libraries to `facts`, and looks for their pinned fatbins in the files.
pub(crate) fn check_pins(package: &Package, files: &mut Files, facts: &mut Facts) {
    let known = &package.pinned.libraries;
    add_all(package, files, known, Treatment::CheckPins, facts);
}

/// Adds the pinned libraries to `facts`, and reads each file whole to see that it is one of them.
pub(crate) fn compare_releases(package: &Package, files: &mut Files, facts: &mut Facts) {
    let known = &package.pinned.libraries;
    add_all(package, files, known, Treatment::Compare, facts);
}

/// Adds the `known` libraries to `facts`, with each file that is here as a release.
pub(crate) fn adopt_releases(
    package: &Package,
    files: &mut Files,
    known: &BTreeMap<String, Library>,
    facts: &mut Facts,
) {
    add_all(package, files, known, Treatment::Adopt, facts);
}

fn add_all(
    package: &Package,
    files: &mut Files,
    known: &BTreeMap<String, Library>,
    treatment: Treatment,
    all_facts: &mut Facts,
) {
    // If a file could not be read, missing originals are not reported: kernels may be missing too.
    let all_was_read = !all_facts.findings.has_errors();
    let mut findings = Findings::default();
    for declared in &package.manifest.libraries {
        let replacements = Replacements::new(&package.manifest, declared, &all_facts.lock);
        let present = find_files(declared, files, &mut findings);
        if replacements.all.is_empty() || present.is_empty() && !declared.optional {
            continue;
        }
        let pinned = package.pinned.libraries.get(declared.name.as_str());
        let known = known
            .get(declared.name.as_str())
            .cloned()
            .unwrap_or_default();
        let (mut library, searched) = observe(
            &known,
            &present,
            &replacements,
            treatment,
            files,
            &mut findings,
        );
        if all_was_read && !findings.has_errors() {
            for replacement in without_original(&replacements, &library) {
                findings.add(missing_original(declared, replacement, &present, files));
            }
            if let Some(pinned) = pinned
                && let Some(finding) =
                    unsearched_releases(declared, &replacements, pinned, &library, &searched)
            {
                findings.add(finding);
            }
        }
        if package.pinned.selection.is_none() && searched.is_empty() {
            read_uses_that_format_1_lacks(&mut library, &present, files);
        }
        let name = declared.name.to_string();
        all_facts.lock.libraries.insert(name, library);
    }
    super::demangle_symbols(&mut all_facts.lock);
    all_facts.findings.append(findings);
}

/// A file that cannot be read, or is no pinned release, has been reported already.
fn read_uses_that_format_1_lacks(
    library: &mut Library,
    present: &[LibraryFile<'_>],
    files: &mut Files,
) {
    for file in present {
        let is_replaced = |symbol: &str| library.kernels.contains_key(symbol);
        let Some(read) = read_release(file, is_replaced, files, &mut Findings::default()) else {
            continue;
        };
        for pinned in library.releases.iter_mut().flat_map(|it| &mut it.modules) {
            let mut modules = read.release.modules.iter();
            if let Some(same) = modules.find(|it| it.ptx_fnv1a64 == pinned.ptx_fnv1a64) {
                pinned.uses.clone_from(&same.uses);
            }
        }
    }
}

fn without_original<'r, 'a>(
    replacements: &'r Replacements<'a>,
    library: &Library,
) -> Vec<&'r Replacement<'a>> {
    let all = replacements.all.iter();
    all.filter(|it| library.originals_of(it.symbol, it.name()).is_empty())
        .collect()
}

/// What is `known` of the replaced kernels, and what the `present` files add to that. Also returns
/// the digests of the files that were searched for them.
fn observe(
    known: &Library,
    present: &[LibraryFile<'_>],
    replacements: &Replacements<'_>,
    treatment: Treatment,
    files: &mut Files,
    findings: &mut Findings,
) -> (Library, Vec<Sha256>) {
    if !matches!(treatment, Treatment::Adopt) {
        let mut of_pins = Findings::default();
        let library = pair(known, &[], replacements, files, &mut of_pins);
        if without_original(replacements, &library).is_empty() {
            findings.append(of_pins);
            for file in present {
                match treatment {
                    Treatment::Compare => compare_release(file, &library, files, findings),
                    _ => libraries::check_pins(file, &library.releases, files, findings),
                }
            }
            return (library, Vec::new());
        }
    }
    let mut read = Vec::new();
    for file in present {
        let is_wanted = |symbol: &str| replacements.may_replace(symbol);
        read.extend(read_release(file, is_wanted, files, findings));
    }
    let library = pair(known, &read, replacements, files, findings);
    (library, read.iter().map(|it| it.release.sha256).collect())
}

/// A file that was read whole, and those of its kernels that were looked for.
struct ReadRelease<'a> {
    file: &'a LibraryFile<'a>,
    release: Release,
    kernels: Vec<FoundKernel>,
}

/// The library with the `known` releases and those that were `read`, and what is replaced in each.
fn pair(
    known: &Library,
    read: &[ReadRelease<'_>],
    replacements: &Replacements<'_>,
    files: &mut Files,
    findings: &mut Findings,
) -> Library {
    let mut library = known.clone();
    let mut candidates = Vec::new();
    for (index, release) in known.releases.iter().enumerate() {
        if read.iter().all(|it| it.release.sha256 != release.sha256) {
            candidates.extend(replacements.pinned_candidates(known, index));
        }
    }
    let mut indexes = Vec::new();
    for ReadRelease {
        release, kernels, ..
    } in read
    {
        let index = put_release(&mut library.releases, release);
        indexes.push(index);
        for kernel in kernels {
            candidates.extend(replacements.candidates(index, &kernel.name, &kernel.args));
        }
    }
    let mut of_names = Findings::default();
    let choice = replacements.choose(candidates, &mut of_names);
    keep_only(&mut library, &choice.replaced);
    for (read, index) in read.iter().zip(indexes) {
        let replaced: BTreeSet<String> = library.releases[index]
            .symbols()
            .into_iter()
            .cloned()
            .collect();
        // A name that is at fault leaves its kernel out.
        if replaced.is_empty() && !of_names.has_errors() {
            findings.add(no_replaced_kernel(read.file, replacements, files));
        }
        for kernel in read.kernels.iter().filter(|it| replaced.contains(&it.name)) {
            add_signature(read.file, kernel, &mut library, findings);
        }
    }
    findings.append(of_names);
    replacements.note_in(&mut library, &choice);
    let releases = &mut library.releases;
    releases.retain(|release| !release.modules.is_empty());
    releases.sort_by(|a, b| (&a.file, a.sha256).cmp(&(&b.file, b.sha256)));
    library
}

/// Returns the index that `release` has. One that is known keeps its label.
fn put_release(releases: &mut Vec<Release>, release: &Release) -> usize {
    match releases.iter().position(|it| it.sha256 == release.sha256) {
        Some(index) => {
            releases[index].modules.clone_from(&release.modules);
            releases[index].not_replaced.clear();
            index
        }
        None => {
            releases.push(release.clone());
            releases.len() - 1
        }
    }
}

fn keep_only(library: &mut Library, chosen: &[Candidate]) {
    let in_releases = BTreeSet::from_iter(chosen.iter().map(|it| (it.release, &*it.symbol)));
    for (index, release) in library.releases.iter_mut().enumerate() {
        release.keep_only(|symbol| in_releases.contains(&(index, symbol)));
    }
    let symbols = BTreeSet::from_iter(chosen.iter().map(|it| &it.symbol));
    library.kernels.retain(|symbol, _| symbols.contains(symbol));
}

/// A kernel that is replaced for the first time can be found only in the releases that are here.
fn unsearched_releases(
    declared: &DeclaredLibrary,
    replacements: &Replacements<'_>,
    pinned: &Library,
    library: &Library,
    searched: &[Sha256],
) -> Option<Finding> {
    let mut known_names = BTreeSet::from_iter(pinned.kernels.keys().map(String::as_str));
    known_names.extend(pinned.originals.values().flatten().map(|(name, _)| &**name));
    let mut new = without_original(replacements, pinned);
    new.retain(|it| !known_names.contains(it.name()));
    new.retain(|it| !library.originals_of(it.symbol, it.name()).is_empty());
    let new = Vec::from_iter(new.iter().map(|it| readable(it.name())));
    let releases = library.releases.iter();
    let absent = releases.filter(|release| !searched.contains(&release.sha256));
    let absent = Vec::from_iter(absent.map(|release| &release.file));
    if new.is_empty() || absent.is_empty() {
        return None;
    }
    let message = format!(
        "some kernels will not be replaced in {}, which is pinned but not here",
        listing(absent)
    );
    let fix = "put that release at `paths` or name it in `env`, and run `cargo kernels accept`";
    let finding = Finding::new(Code::MissingOriginal, &declared.name.span, message);
    Some(
        finding
            .expected(format!("these kernels:\n{}", first_lines(&new)))
            .fix(fix)
            .severity(Severity::Warning),
    )
}

/// Reads `file` whole, to see that it has the replaced kernels as a pinned release has them.
fn compare_release(
    file: &LibraryFile<'_>,
    library: &Library,
    files: &mut Files,
    findings: &mut Findings,
) {
    let is_replaced = |symbol: &str| library.kernels.contains_key(symbol);
    let Some(ReadRelease { release, .. }) = &read_release(file, is_replaced, files, findings)
    else {
        return;
    };
    let pinned = &library.releases;
    match pinned
        .iter()
        .find(|pinned| is_same_release(pinned, release))
    {
        Some(same) => findings.pass(
            "release",
            file.path.clone(),
            fatbin_digests(same),
            fatbin_digests(release),
        ),
        None => findings.add(unpinned(file, pinned)),
    }
}

fn is_same_release(pinned: &Release, read: &Release) -> bool {
    // The very file may have more that was passed over, or that an earlier reader did not read.
    match read.sha256 == pinned.sha256 {
        true => pins(pinned).is_subset(&pins(read)),
        false => pins(pinned) == pins(read),
    }
}

/// The bytes that a release pins for each kernel, wherever in the file those lie.
fn pins(release: &Release) -> BTreeSet<(Sha256, Fnv1a, &String)> {
    let mut pins = BTreeSet::new();
    for module in &release.modules {
        let symbols = module.symbols.iter();
        pins.extend(symbols.map(|symbol| (module.fatbin_sha256, module.ptx_fnv1a64, symbol)));
    }
    pins
}

fn fatbin_digests(release: &Release) -> String {
    listing(release.modules.iter().map(|module| module.fatbin_sha256))
}

fn read_release<'a>(
    file: &'a LibraryFile<'a>,
    is_wanted: impl Fn(&str) -> bool,
    files: &mut Files,
    findings: &mut Findings,
) -> Option<ReadRelease<'a>> {
    let bytes = files.read_or_report(&file.path, file.span, findings)?;
    let (release, kernels) = match release::read(&portable(&file.path), &bytes, is_wanted) {
        Ok(read) => read,
        Err(error) => {
            findings.add(invalid_binary(&file.path, file.span, error));
            return None;
        }
    };
    if kernels.is_empty()
        && let Some(finding) = no_fatbin(file, &bytes)
    {
        findings.add(finding);
        return None;
    }
    Some(ReadRelease {
        file,
        release,
        kernels,
    })
}

fn no_replaced_kernel(
    file: &LibraryFile<'_>,
    replacements: &Replacements<'_>,
    files: &mut Files,
) -> Finding {
    let names = BTreeSet::from_iter(replacements.all.iter().map(Replacement::name));
    let message = format!("{} has none of the replaced kernels", file.path);
    let finding = Finding::new(Code::MissingOriginal, file.span, message)
        .expected(format!("one of {}", listing(&names)));
    let bytes = files.read(&file.path).unwrap_or_default();
    with_namesakes(finding, &Vec::from_iter(names), &bytes)
}

/// A kernel of the right name may have other template arguments, or parameters that ours lacks.
fn with_namesakes(finding: Finding, names: &[&str], library: &[u8]) -> Finding {
    let namesakes = release::namesakes(library, names).unwrap_or_default();
    if namesakes.is_empty() {
        return finding.fix(USE_THE_ORIGINALS_NAME);
    }
    let ours = Vec::from_iter(names.iter().map(|name| readable(name)));
    finding
        .expected(format!("these kernels:\n{}", first_lines(&ours)))
        .found(format!(
            "these of that name:\n{}",
            first_lines(&Vec::from_iter(namesakes))
        ))
        .fix("set `original` to one of them, and give the replacement its parameters")
}

fn add_signature(
    file: &LibraryFile<'_>,
    kernel: &FoundKernel,
    library: &mut Library,
    findings: &mut Findings,
) {
    let args = &kernel.args;
    let new = PtxSignature {
        args: args.clone(),
        ..PtxSignature::default()
    };
    let signature = library.kernels.entry(kernel.name.clone()).or_insert(new);
    if !signature.has_the_sizes_of(args.iter().copied()) {
        let message = format!(
            "the parameters of `{}` differ between releases",
            kernel.name
        );
        let fix = "one kernel cannot replace both: leave a release out, and run \
                   `cargo kernels accept --prune`";
        return findings.add(
            Finding::new(Code::PtxLayout, file.span, message)
                .layouts(
                    ptx_layout(&signature.args, "in the others".to_owned()),
                    ptx_layout(args, format!("in {}", file.path)),
                )
                .fix(fix),
        );
    }
    if signature.args != *args {
        signature.offsets_vary = true;
        // Which of the layouts is kept must not depend on the order of the files.
        signature.args = args.min(&signature.args).clone();
    }
    signature.evidence.extend_from_slice(&kernel.evidence);
    signature.evidence.sort();
    signature.evidence.dedup();
}

fn ptx_layout(args: &[Place], origin: String) -> Layout {
    Layout::new(args.iter().copied().map(Slot::at).collect(), origin)
}

fn missing_original(
    library: &DeclaredLibrary,
    replacement: &Replacement<'_>,
    present: &[LibraryFile<'_>],
    files: &mut Files,
) -> Finding {
    let symbol = replacement.name();
    let name = &library.name;
    if let Some(file) = present.last() {
        let message = format!("no release of `{name}` has a kernel `{symbol}`");
        let finding = Finding::new(Code::MissingOriginal, &name.span, message);
        let bytes = files.read(&file.path).unwrap_or_default();
        return with_namesakes(finding, &[symbol], &bytes);
    }
    let message = format!("`{symbol}` of `{name}` is not pinned yet, and the library is not here");
    Finding::new(Code::MissingOriginal, &name.span, message)
        .fix("put a release at `paths` or name it in `env`, and run `cargo kernels accept`")
}
