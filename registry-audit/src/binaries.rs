//! Finds and opens the files of `objects` and `variants`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use registry_formats::container;
use registry_model::digest::Sha256;
use registry_model::lines::LineTable;
use registry_model::lock::SearchedFile;
use registry_model::{glob, pattern};

use crate::files::{Files, portable};
use crate::finding::{Code, Finding, Findings, Span};
use crate::manifest::{At, Manifest};
use crate::package::Package;
use crate::prebuilt::{SourceObject, text_digest};

/// A file, with what all the globs that match it say of it.
pub struct Binary<'a> {
    pub path: String,
    /// The place of the first of those globs.
    pub span: &'a Span,
    /// Whether it is for all kernels that have no `objects` of their own.
    pub is_shared: bool,
    /// The globs of kernels' own `objects` that match it.
    pub own_globs: Vec<&'a str>,
    pub variants: Vec<&'a str>,
    /// Whether it is pinned, need not be embedded, and is not on this machine.
    pub is_absent: bool,
    /// The prebuilt object that its path leads to.
    output: Option<&'a Arc<SourceObject>>,
}

/// The files that Triton writes beside an object, as far as they are there.
#[derive(Default, Clone)]
pub struct SideFiles {
    /// It says how to launch the kernel.
    pub json: Option<Vec<u8>>,
    /// The intermediate code, which has the types.
    pub ttir: Option<Vec<u8>>,
}

/// Whom a glob of the manifest is for.
#[derive(Clone, Copy)]
enum Audience<'a> {
    All,
    Variant(&'a str),
    KernelsThatNameIt,
}

/// Where the JSON of the object at `object` is.
pub fn json_path(object: &Path) -> PathBuf {
    object.with_extension("json")
}

/// Where its intermediate code is, if that was kept.
pub fn ttir_path(object: &Path) -> PathBuf {
    object.with_extension("ttir")
}

/// The paths of the JSON and of the `.ttir` of a package's file.
pub fn side_paths(object: &str) -> [String; 2] {
    [json_path, ttir_path].map(|beside| beside(Path::new(object)).to_string_lossy().into_owned())
}

/// Code that is not embedded need not be on the build machine: its pins stand in for it.
pub fn absent_pinned_files(package: &Package, files: &Files) -> BTreeSet<String> {
    let is_external = |name: &str| {
        let kernel = package.manifest.kernel(name);
        kernel.is_some_and(|kernel| !kernel.is_embedded())
    };
    let mut absent = BTreeSet::new();
    let mut needed = BTreeSet::new();
    for used in &package.pinned.objects {
        let path = &used.object.path;
        if !used.entries.iter().all(|entry| is_external(&entry.kernel)) {
            needed.insert(path.clone());
        } else if !files.path(path).exists() && !files.unsaved.contains_key(path) {
            // A file that is about to be removed takes its pins with it.
            absent.insert(path.clone());
        }
    }
    // One object that is embedded is enough for a whole library to be needed.
    absent.retain(|path| !needed.contains(path));
    absent
}

/// Every file that a glob matches, sorted by path. The `absent` count as there, and so do the
/// prebuilt ones among `of_sources`, which may be about to be written for the first time.
pub fn find<'a>(
    manifest: &'a Manifest,
    of_sources: &'a [Arc<SourceObject>],
    absent: &BTreeSet<String>,
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<Binary<'a>> {
    let mut expected = absent.clone();
    let mut outputs = HashMap::new();
    for object in of_sources.iter().filter(|it| it.is_prebuilt) {
        expected.insert(object.path.clone());
        outputs.insert(on_disk(&object.path, files), object);
    }
    let mut paths = BTreeSet::new();
    let mut binaries = HashMap::new();
    for (glob, audience) in globs(manifest) {
        for path in expand(glob, &expected, files, findings) {
            paths.insert(path.clone());
            let binary = binaries.entry(path).or_insert_with_key(|path| Binary {
                path: path.clone(),
                span: &glob.span,
                is_shared: false,
                own_globs: Vec::new(),
                variants: Vec::new(),
                is_absent: absent.contains(path),
                output: None,
            });
            match audience {
                Audience::All => binary.is_shared = true,
                Audience::Variant(name) => {
                    binary.is_shared = true;
                    binary.add_variant(name);
                }
                Audience::KernelsThatNameIt => binary.own_globs.push(glob),
            }
        }
    }
    let mut binaries = Vec::from_iter(paths.iter().filter_map(|it| binaries.remove(it)));
    if !outputs.is_empty() {
        for binary in &mut binaries {
            binary.output = outputs.get(&on_disk(&binary.path, files)).copied();
            if let Some(output) = binary.output {
                binary.is_absent = false;
                // The object of a variant's source is never plain code, though `objects` may match it.
                if let Some(variant) = &manifest.sources[output.set].variant {
                    binary.add_variant(variant);
                }
            }
        }
    }
    binaries
}

/// The same for all the paths that lead to one file.
fn on_disk(path: &str, files: &Files) -> PathBuf {
    let path = files.path(path);
    path.canonicalize().unwrap_or(path)
}

fn globs(manifest: &Manifest) -> Vec<(&At<String>, Audience<'_>)> {
    let mut globs = Vec::new();
    for glob in &manifest.objects {
        globs.push((glob, Audience::All));
    }
    for variant in &manifest.variants {
        for glob in &variant.objects {
            globs.push((glob, Audience::Variant(&variant.name)));
        }
    }
    // Thousands of kernels may name one glob, which is expanded once.
    let mut seen = HashSet::new();
    for kernel in &manifest.kernels {
        for glob in kernel.objects.iter().flatten() {
            if seen.insert(glob.as_str()) {
                globs.push((glob, Audience::KernelsThatNameIt));
            }
        }
    }
    globs
}

fn expand(
    glob: &At<String>,
    expected: &BTreeSet<String>,
    files: &mut Files,
    findings: &mut Findings,
) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    if pattern::is_literal(glob) {
        paths.extend(expected.get(&glob::normalize(glob)).cloned());
    } else {
        paths.extend(
            expected
                .iter()
                .filter(|it| glob::matches(glob, it))
                .cloned(),
        );
    }
    if paths.is_empty() {
        paths.extend(files.expand_required(glob, findings));
    } else {
        paths.extend(files.expand(glob));
    }
    paths
}

impl<'a> Binary<'a> {
    fn add_variant(&mut self, name: &'a str) {
        if !self.variants.contains(&name) {
            self.variants.push(name);
        }
    }

    /// Its bytes; `None` after a finding, and for a line table, which a glob over a `prebuilt`
    /// folder finds too.
    pub fn read(&self, files: &mut Files, findings: &mut Findings) -> Option<Cow<'a, [u8]>> {
        // A prebuilt object's file is not read, as it may be about to be replaced.
        if let Some(output) = self.output {
            return Some(Cow::Borrowed(&output.bytes));
        }
        let bytes = files.read_or_report(&self.path, self.span, findings)?;
        (!LineTable::is_one(&bytes)).then_some(Cow::Owned(bytes))
    }

    pub fn read_side_files(&self, files: &mut Files, findings: &mut Findings) -> SideFiles {
        let [json, ttir] = side_paths(&self.path).map(|path| {
            if !files.is_file(&path) {
                return None;
            }
            files.read_or_report(&path, self.span, findings)
        });
        if json.is_some() && ttir.is_none() {
            // It would bring types that the declarations must be held against.
            files.watch_for([Path::new(&self.path)].into_iter());
        }
        SideFiles { json, ttir }
    }

    /// What the lock notes of it, with these `bytes`, and of its side files.
    pub fn digests(&self, bytes: &[u8], side: &SideFiles) -> Vec<SearchedFile> {
        let mut digests = vec![SearchedFile {
            path: portable(&self.path),
            sha256: Sha256::of(bytes),
        }];
        for (path, text) in side_paths(&self.path).iter().zip([&side.json, &side.ttir]) {
            if let Some(text) = text {
                digests.push(SearchedFile {
                    path: portable(path),
                    sha256: text_digest(text),
                });
            }
        }
        digests
    }

    /// Calls `visit` with each code object in its `bytes`.
    pub fn for_each_object(
        &self,
        bytes: &[u8],
        findings: &mut Findings,
        mut visit: impl FnMut(&[u8]) -> Result<(), registry_formats::Error>,
    ) {
        let Self { path, span, .. } = self;
        if container::is_split(bytes) {
            return findings.add(split_library(path, span));
        }
        let mut has_objects = false;
        let result = container::for_each_object(bytes, |object| {
            has_objects = true;
            visit(object)
        });
        if let Err(error) = result {
            findings.add(invalid_binary(path, span, error));
        } else if !has_objects {
            let message = format!("{path} holds no AMD code object");
            let fix = container::describe_other(bytes);
            findings.add(Finding::new(Code::InvalidBinary, span, message).fix(fix));
        }
    }

    /// The prebuilt object that its `object` is. That is one object with its source's types, however
    /// a glob reaches it: by its own path, through a link, or as a copy.
    pub fn origin_of(
        &self,
        object: &[u8],
        of_sources: &[Arc<SourceObject>],
    ) -> Option<Arc<SourceObject>> {
        if let Some(output) = self.output {
            return Some(Arc::clone(output));
        }
        // Sources with different types can compile to the same bytes. A copy then has neither's types.
        let prebuilt = of_sources.iter().filter(|it| it.is_prebuilt);
        let mut equal = prebuilt.filter(|it| *it.bytes == *object);
        match (equal.next(), equal.next()) {
            (Some(only), None) => Some(Arc::clone(only)),
            _ => None,
        }
    }
}

/// `error` says both the cause and the fix.
pub fn invalid_binary(path: &str, span: &Span, error: impl Display) -> Finding {
    Finding::new(Code::InvalidBinary, span, format!("{path} cannot be used")).fix(error.to_string())
}

fn split_library(path: &str, span: &Span) -> Finding {
    let message = format!(
        "{path} is a split library: its GPU code is in kpack archives, which a build does not read"
    );
    Finding::new(Code::InvalidBinary, span, message).fix(
        "in its place, list the code objects that `cargo kernels add` or `cargo kernels extract` takes out of the installed library",
    )
}
