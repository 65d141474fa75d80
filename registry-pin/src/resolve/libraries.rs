//! The vendor libraries whose kernels are replaced, and which of their releases are pinned.

use std::collections::{BTreeMap, BTreeSet};

use registry_audit::binaries::invalid_binary;
use registry_audit::facts::Facts;
use registry_audit::files::{Files, portable};
use registry_audit::finding::{Code, Finding, Findings, Layout, Severity, first_lines};
use registry_audit::libraries::{self, LibraryFile, find_files, no_fatbin, unpinned};
use registry_audit::manifest::DeclaredLibrary;
use registry_audit::package::Package;
use registry_formats::ptx::{Param, PtxKernel};
use registry_formats::types::ptx_evidence;
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::layout::{Place, Slot};
use registry_model::lock::{Library, PtxSignature, Release};
use registry_model::names::demangle;
use registry_model::wording::listing;

use super::release;

const USE_THE_ORIGINALS_NAME: &str = "give the replacement the original's name; \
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
    let facts = &mut all_facts.lock;
    let mut findings = Findings::default();
    for declared in &package.manifest.libraries {
        let mut symbols = BTreeSet::new();
        for kernel in package.manifest.replacements_for(declared) {
            symbols.extend(facts.symbols_of(&kernel.name).iter().map(String::as_str));
        }
        let present = find_files(declared, files, &mut findings);
        if symbols.is_empty() || present.is_empty() && !declared.optional {
            continue;
        }
        let pinned = package.pinned.libraries.get(declared.name.as_str());
        let known = known.get(declared.name.as_str());
        let (library, searched) =
            observe(known, &present, &symbols, treatment, files, &mut findings);
        if all_was_read && !findings.has_errors() {
            for symbol in symbols
                .iter()
                .filter(|symbol| !library.kernels.contains_key(**symbol))
            {
                findings.add(missing_original(declared, symbol, &present, files));
            }
            if let Some(finding) = unsearched_releases(declared, pinned, &library, &searched) {
                findings.add(finding);
            }
        }
        facts.libraries.insert(declared.name.to_string(), library);
    }
    all_facts.findings.append(findings);
}

/// What is `known` of the kernels with these `symbols`, and what the `present` files add to that. Also
/// returns the digests of the files that were searched for them.
fn observe(
    known: Option<&Library>,
    present: &[LibraryFile<'_>],
    symbols: &BTreeSet<&str>,
    treatment: Treatment,
    files: &mut Files,
    findings: &mut Findings,
) -> (Library, Vec<Sha256>) {
    let mut searched = Vec::new();
    let mut library = known.cloned().unwrap_or_default();
    library.keep_only(|symbol| symbols.contains(symbol));
    let treatment = match library.kernels.len() == symbols.len() {
        true => treatment,
        false => Treatment::Adopt,
    };

    for file in present {
        if let Treatment::CheckPins = treatment {
            libraries::check_pins(file, &library.releases, files, findings);
            continue;
        }
        let Some((release, kernels)) = read_release(file, symbols, files, findings) else {
            continue;
        };
        if let Treatment::Compare = treatment {
            check_release(file, &release, &library.releases, findings);
            continue;
        }
        searched.push(release.sha256);
        for kernel in &kernels {
            add_signature(file, kernel, &mut library, findings);
        }
        match library
            .releases
            .iter_mut()
            .find(|known| known.sha256 == release.sha256)
        {
            Some(known) => known.modules = release.modules,
            None => library.releases.push(release),
        }
    }
    library
        .releases
        .sort_by(|a, b| (&a.file, a.sha256).cmp(&(&b.file, b.sha256)));
    (library, searched)
}

/// A kernel that is replaced for the first time can be found only in the releases that are here.
fn unsearched_releases(
    declared: &DeclaredLibrary,
    pinned: Option<&Library>,
    library: &Library,
    searched: &[Sha256],
) -> Option<Finding> {
    let pinned = pinned?;
    let symbols = library.kernels.keys();
    let new = symbols.filter(|symbol| !pinned.kernels.contains_key(*symbol));
    let new = Vec::from_iter(new.map(|symbol| readable(symbol)));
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
            .expected(format!("PTX for:\n{}", first_lines(&new)))
            .fix(fix)
            .severity(Severity::Warning),
    )
}

fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

fn check_release(
    file: &LibraryFile<'_>,
    release: &Release,
    pinned: &[Release],
    findings: &mut Findings,
) {
    match pinned.iter().find(|pinned| pins(pinned) == pins(release)) {
        Some(same) => findings.pass(
            "release",
            file.path.clone(),
            fatbin_digests(same),
            fatbin_digests(release),
        ),
        None => findings.add(unpinned(file, pinned)),
    }
}

/// The bytes that a release pins for each kernel, wherever in the file those lie.
fn pins(release: &Release) -> BTreeSet<(Sha256, Fnv1a, &[String])> {
    let modules = release.modules.iter();
    let pins = modules.map(|it| (it.fatbin_sha256, it.ptx_fnv1a64, &it.symbols[..]));
    pins.collect()
}

fn fatbin_digests(release: &Release) -> String {
    listing(release.modules.iter().map(|module| module.fatbin_sha256))
}

fn read_release(
    file: &LibraryFile<'_>,
    symbols: &BTreeSet<&str>,
    files: &mut Files,
    findings: &mut Findings,
) -> Option<(Release, Vec<PtxKernel>)> {
    let bytes = files.read_or_report(&file.path, file.span, findings)?;
    let finding = match release::read(&portable(&file.path), &bytes, symbols) {
        Ok((release, kernels)) if !kernels.is_empty() => return Some((release, kernels)),
        Ok(_) => {
            no_fatbin(file, &bytes).unwrap_or_else(|| no_replaced_kernel(file, symbols, &bytes))
        }
        Err(error) => invalid_binary(&file.path, file.span, error),
    };
    findings.add(finding);
    None
}

fn no_replaced_kernel(file: &LibraryFile<'_>, symbols: &BTreeSet<&str>, bytes: &[u8]) -> Finding {
    let message = format!("{} has none of the replaced kernels", file.path);
    let finding = Finding::new(Code::MissingOriginal, file.span, message)
        .expected(format!("PTX for one of {}", listing(symbols)));
    with_namesakes(finding, &Vec::from_iter(symbols.iter().copied()), bytes)
}

/// The symbol of a C++ kernel is also made of its parameters, so the right name is not enough.
fn with_namesakes(finding: Finding, symbols: &[&str], library: &[u8]) -> Finding {
    let namesakes = release::namesakes(library, symbols).unwrap_or_default();
    if namesakes.is_empty() {
        return finding.fix(USE_THE_ORIGINALS_NAME);
    }
    let ours = Vec::from_iter(symbols.iter().map(|symbol| readable(symbol)));
    finding
        .expected(format!("PTX for:\n{}", first_lines(&ours)))
        .found(format!(
            "these of that name:\n{}",
            first_lines(&Vec::from_iter(namesakes))
        ))
        .fix("give the replacement the original's namespaces, template arguments and parameter types")
}

fn add_signature(
    file: &LibraryFile<'_>,
    kernel: &PtxKernel,
    library: &mut Library,
    findings: &mut Findings,
) {
    let args: Vec<Place> = kernel.params.iter().map(Param::place).collect();
    let new = PtxSignature {
        args: args.clone(),
        evidence: Vec::new(),
    };
    let signature = library.kernels.entry(kernel.name.clone()).or_insert(new);
    if signature.args != args {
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
                    ptx_layout(&args, format!("in {}", file.path)),
                )
                .fix(fix),
        );
    }
    signature.evidence.extend(ptx_evidence(kernel));
    signature.evidence.sort();
    signature.evidence.dedup();
}

fn ptx_layout(args: &[Place], origin: String) -> Layout {
    Layout::new(args.iter().copied().map(Slot::at).collect(), origin)
}

fn missing_original(
    library: &DeclaredLibrary,
    symbol: &str,
    present: &[LibraryFile<'_>],
    files: &mut Files,
) -> Finding {
    let name = &library.name;
    if let Some(file) = present.last() {
        let message = format!("no release of `{name}` has PTX for `{symbol}`");
        let finding = Finding::new(Code::MissingOriginal, &name.span, message);
        let bytes = files.read(&file.path).unwrap_or_default();
        return with_namesakes(finding, &[symbol], &bytes);
    }
    let message = format!("`{symbol}` of `{name}` is not pinned yet, and the library is not here");
    Finding::new(Code::MissingOriginal, &name.span, message)
        .fix("put a release at `paths` or name it in `env`, and run `cargo kernels accept`")
}
