//! From the files that the manifest names to the *facts*, which have the lock's type.

mod agreement;
mod copies;
mod evidence;
mod libraries;
mod objects;
mod phases;
mod prebuilt;
mod release;
mod search;
mod sources;
mod survey;
mod triton;
mod unresolved;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use registry_model::digest::Sha256;
use registry_model::lock::{Lock, UsedObject};

use crate::files::Files;
use crate::finding::{Code, Finding, Findings, Span};
use crate::package::Package;
use search::Search;
pub(crate) use survey::{Survey, survey};

/// How much is read, and how far the lock that is there is believed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    /// Whether to take the lock's word for the bytes that it pins, and read only enough to see that
    /// they are those.
    pub trusts_pins: bool,
    /// Whether a release of a library that is not pinned joins the facts, or is a finding.
    pub adopts_releases: bool,
    /// Whether to forget pinned files that are not on this machine.
    pub prunes: bool,
    /// Whether to compile `prebuilt` sources, or to prove that their objects are up to date.
    pub compiles_prebuilt: bool,
    /// Whether generated kernels keep the types in the lock, even where richer ones are known.
    pub keeps_generated_types: bool,
}

impl Reading {
    pub const EVERYTHING: Self = Self {
        trusts_pins: false,
        adopts_releases: false,
        prunes: false,
        compiles_prebuilt: false,
        keeps_generated_types: true,
    };
    pub const ONLY_THE_PINS: Self = Self {
        trusts_pins: true,
        ..Self::EVERYTHING
    };
    pub const FOR_A_NEW_LOCK: Self = Self {
        adopts_releases: true,
        keeps_generated_types: false,
        ..Self::EVERYTHING
    };
}

/// All that was read.
#[derive(Default)]
pub(crate) struct Observed {
    pub facts: Lock,
    /// One for each of the facts' objects; none if the facts are only the lock's.
    contents: Vec<Content>,
    pub products: sources::Products,
}

/// What a lock does not hold of an object.
#[derive(Default)]
pub(crate) struct Content {
    /// Its file as the manifest names it, if it is one of `objects` or `variants`.
    pub file: Option<String>,
    /// `None` for a pinned object that is not embedded, and is not on this machine.
    pub bytes: Option<Vec<u8>>,
    /// The same code with debug information, if it was just compiled.
    pub debug: Option<Vec<u8>>,
    /// The `.ttir` beside it, if it is Triton's and that file is there.
    pub ttir: Option<Vec<u8>>,
    pub origin: Option<Origin>,
    /// Whether its bytes were read, and have no other kernel than the one that was found.
    pub has_one_kernel: bool,
    /// Those of its kernels, by symbol. They are read only if another object has the same symbol.
    pub fingerprints: OnceCell<HashMap<String, Sha256>>,
}

/// The source that an object was compiled from.
pub(crate) struct Origin {
    /// An index into the manifest's `sources`.
    pub set: usize,
    pub source: String,
}

impl Observed {
    pub fn objects(&self) -> impl Iterator<Item = (&UsedObject, &Content)> {
        self.facts.objects.iter().zip(&self.contents)
    }
}

impl Content {
    /// Whether it is a prebuilt object, whose debug information only the lock remembers.
    fn is_stripped(&self) -> bool {
        self.origin.is_some() && self.debug.is_none()
    }
}

impl Origin {
    /// Whether it is in a language that we compile with debug information.
    pub fn has_debug_information(&self) -> bool {
        crate::compile::is_hip_or_cuda(&self.source) || self.source.ends_with(".cl")
    }
}

/// The objects of `sources`, before they are searched.
pub(crate) struct SourceCode {
    objects: sources::SourceObjects,
    products: sources::Products,
    findings: Findings,
}

/// Compiles the package's sources, or proves that their prebuilt objects are up to date.
pub(crate) fn source_code(package: &Package, files: &mut Files, reading: Reading) -> SourceCode {
    let (objects, products, findings) = sources::make_all(package, files, reading);
    SourceCode {
        objects,
        products,
        findings,
    }
}

/// Reads the package's objects and libraries, and the objects of its sources.
pub(crate) fn binaries(
    package: &Package,
    files: &mut Files,
    reading: Reading,
    source_code: SourceCode,
) -> (Observed, Findings) {
    let mut search = Search::new(&package.manifest);
    let SourceCode {
        objects: of_sources,
        products,
        mut findings,
    } = source_code;
    findings.append(objects::search_all(
        package,
        files,
        reading,
        &of_sources,
        &mut search,
    ));
    findings.append(sources::search_all(package, &of_sources, &mut search));
    findings.append(triton::read_all(package, files, &mut search));

    let all_was_read = !findings.has_errors();
    let (mut observed, disagreements) = agreement::facts(package, search, all_was_read);
    findings.append(disagreements);
    for (used, content) in observed.objects() {
        if let Some(file) = content
            .file
            .as_ref()
            .filter(|_| package.manifest.embeds(used))
        {
            files.require(file);
        }
    }
    observed.facts.checks = package.pinned.checks;
    observed.facts.sources = products.pins.clone();
    observed.products = products;

    findings.append(evidence::gather(package, reading, &mut observed));
    let all_was_read = !findings.has_errors();
    findings.append(libraries::observe_all(
        package,
        files,
        reading,
        all_was_read,
        &mut observed.facts,
    ));
    (observed, findings)
}

/// Compiles the `prebuilt` sources, and returns their objects with debug information, by path.
pub(crate) fn prebuilt_with_types(
    package: &Package,
    files: &mut Files,
) -> (BTreeMap<String, Vec<u8>>, Findings) {
    let reading = Reading {
        compiles_prebuilt: true,
        ..Reading::EVERYTHING
    };
    let (of_sources, _, findings) = sources::make_all(package, files, reading);
    let mut objects = BTreeMap::new();
    for object in of_sources.into_iter().flat_map(|(_, objects)| objects) {
        objects.extend(object.debug.map(|debug| (object.path, debug)));
    }
    (objects, findings)
}

/// Takes the lock for the facts, and reads no binary.
pub(crate) fn lock_alone(package: &Package) -> (Observed, Findings) {
    let mut findings = Findings::default();
    let mut unpinned = Vec::new();
    for kernel in &package.manifest.kernels {
        if !package.pinned.kernels.contains_key(kernel.name.as_str()) {
            unpinned.push(&kernel.name);
        }
    }
    if !package.manifest.lock {
        unpinned.extend(&package.manifest.generate);
    }
    for name in unpinned {
        let message = format!("under DOCS_RS, `{name}` must be in kernels.lock");
        let fix = "remove any `lock = false`, run `cargo kernels accept`, and publish the lock";
        findings.add(Finding::new(Code::OutdatedLock, &name.span, message).fix(fix));
    }
    (
        Observed {
            facts: package.pinned.clone(),
            ..Observed::default()
        },
        findings,
    )
}

/// `error` says both the cause and the fix.
fn invalid_binary(path: &str, span: &Span, error: impl Display) -> Finding {
    Finding::new(Code::InvalidBinary, span, format!("{path} cannot be used")).fix(error.to_string())
}
