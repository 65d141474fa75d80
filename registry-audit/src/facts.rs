//! The *facts*: what a package's binaries hold, for the checks to hold its declarations against.

use std::sync::Arc;

use registry_formats::code_object::Defect;
use registry_model::lock::{Lock, UsedObject};

use crate::finding::{Code, Finding, Findings};
use crate::package::Package;
use crate::prebuilt::SourceObject;

/// All that is known of the binaries, be it from reading them or from the lock.
#[derive(Default)]
pub struct Facts {
    /// The part that a lock holds.
    pub lock: Lock,
    /// One for each of the lock's objects; none if no binary was opened.
    pub contents: Vec<Content>,
    /// What went wrong in gathering them. After an error, some may be missing.
    pub findings: Findings,
}

/// What a lock does not hold of an object.
#[derive(Default)]
pub struct Content {
    /// `None` for a pinned object that is not embedded, and is not on this machine.
    pub bytes: Option<Arc<[u8]>>,
    /// Where it comes from, if `sources` made it.
    pub origin: Option<Arc<SourceObject>>,
    /// Those of the symbols that are used.
    pub defects: Vec<Defect>,
}

impl Facts {
    /// Takes the lock's word for everything.
    pub fn of_the_lock(package: &Package) -> Self {
        let manifest = &package.manifest;
        let mut unpinned = Vec::new();
        for kernel in &manifest.kernels {
            if !package.pinned.kernels.contains_key(kernel.name.as_str()) {
                unpinned.push(&kernel.name);
            }
        }
        if !manifest.lock {
            unpinned.extend(&manifest.generate);
        }
        let mut findings = Findings::default();
        for name in unpinned {
            let message = format!("under DOCS_RS, `{name}` must be in kernels.lock");
            let fix = "remove any `lock = false`, run `cargo kernels accept`, and publish the lock";
            findings.add(Finding::new(Code::OutdatedLock, &name.span, message).fix(fix));
        }
        Self {
            lock: package.pinned.clone(),
            contents: Vec::new(),
            findings,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = (&UsedObject, &Content)> {
        self.lock.objects.iter().zip(&self.contents)
    }
}
