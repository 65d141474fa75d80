//! Takes the pinned objects out of the package's files, and holds the lock's layouts against them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_model::code::Entry;
use registry_model::digest::Sha256;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Lock, SearchedFile, Use, UsedObject};

use super::{ACCEPT, ACCEPT_OR_PIN};
use crate::binaries::{self, Binary, invalid_binary, side_paths};
use crate::facts::Content;
use crate::files::{Files, portable};
use crate::finding::{Code, Finding, Findings, Layout, Span, distinct, subject};
use crate::package::Package;
use crate::prebuilt::SourceObject;

/// The lock's objects as they are found.
struct Found<'a> {
    package: &'a Package,
    /// The indexes of the lock's objects, by their path.
    by_path: HashMap<&'a str, Vec<usize>>,
    /// One for each of the lock's objects.
    contents: Vec<Option<Content>>,
}

/// The content of each of the lock's objects, unless there is an error.
pub(super) fn read_pinned(
    package: &Package,
    of_sources: &[Arc<SourceObject>],
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<Content> {
    let mut found = Found::new(package);
    let absent = binaries::absent_pinned_files(package, files);
    for binary in binaries::find(&package.manifest, of_sources, &absent, files, findings) {
        if binary.is_absent {
            for &index in found
                .by_path
                .get(binary.path.as_str())
                .into_iter()
                .flatten()
            {
                found.contents[index] = Some(Content::default());
            }
        } else if let Some(bytes) = binary.read(files, findings) {
            found.search(&binary, &bytes, of_sources, files, findings);
        }
    }
    for object in of_sources {
        let origin = || Some(Arc::clone(object));
        if let Err(error) = found.take(&object.path, &object.bytes, object.sha256, origin) {
            let span = &package.manifest.sources[object.set].name.span;
            findings.add(invalid_binary(&object.path, span, error));
        }
    }

    let mut contents = Vec::new();
    let mut lost = Vec::new();
    for (used, content) in package.pinned.objects.iter().zip(found.contents) {
        match content {
            Some(content) => contents.push(content),
            None => lost.push(used),
        }
    }
    if let Some(used) = lost.first()
        && !findings.has_errors()
    {
        let message = format!("no file has {} as kernels.lock pins it", used.object);
        findings.add(Finding::new(Code::OutdatedLock, &package.manifest.span, message).fix(ACCEPT));
    }
    contents
}

impl<'a> Found<'a> {
    fn new(package: &'a Package) -> Self {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        let mut contents = Vec::new();
        for (index, used) in package.pinned.objects.iter().enumerate() {
            by_path
                .entry(used.object.path.as_str())
                .or_default()
                .push(index);
            contents.push(None);
        }
        Self {
            package,
            by_path,
            contents,
        }
    }

    fn pinned_at(&self, path: &str) -> Vec<&'a UsedObject> {
        let indexes = self.by_path.get(path).into_iter().flatten();
        indexes
            .map(|&it| &self.package.pinned.objects[it])
            .collect()
    }

    fn search(
        &mut self,
        binary: &Binary<'_>,
        bytes: &[u8],
        of_sources: &[Arc<SourceObject>],
        files: &mut Files,
        findings: &mut Findings,
    ) {
        let side = binary.read_side_files(files, findings);
        let digests = binary.digests(bytes, &side);
        let path = portable(&binary.path);
        if self.package.pinned.unsearched.contains(&path) {
            let message = format!("{path} was not here when kernels.lock was last changed");
            let fix = "run `cargo kernels accept`, which reads it";
            return findings.add(Finding::new(Code::OutdatedLock, binary.span, message).fix(fix));
        }
        let pinned = self.pinned_at(&path);
        let is_known = |file: &SearchedFile| {
            self.package.pinned.searched.contains(file)
                || pinned.iter().any(|used| used.object.sha256 == file.sha256)
        };
        if let Some(file) = digests.iter().find(|file| !is_known(file)) {
            let changed = match file.path == path {
                true => changed_code(self.package, &pinned, bytes, binary.span),
                false => None,
            };
            let message = format!(
                "{} is new, or changed since kernels.lock was written",
                file.path
            );
            return findings.add(match changed {
                Some(finding) => finding.fix(format!(
                    "`cargo kernels audit` shows all that changed\n{ACCEPT}"
                )),
                None => Finding::new(Code::OutdatedLock, binary.span, message).fix(ACCEPT_OR_PIN),
            });
        }
        if side.json.is_none() && pinned.iter().any(|used| self.needs_its_json(used)) {
            let [json, _] = side_paths(&binary.path);
            let message = format!("there is no {json} to say how to launch {path}");
            let fix = "copy it from the folder where Triton wrote the object";
            return findings.add(Finding::new(Code::MissingFile, binary.span, message).fix(fix));
        }
        if pinned.is_empty() {
            return;
        }
        binary.for_each_object(bytes, findings, |object| {
            let digest = match object.len() {
                _ if std::ptr::eq(object, bytes) => digests[0].sha256,
                size if pinned.iter().any(|it| it.object.size == size as u64) => Sha256::of(object),
                _ => return Ok(()),
            };
            self.take(&path, object, digest, || {
                binary.origin_of(object, of_sources)
            })
        });
    }

    /// For a kernel that is not embedded, the pins stand in for the JSON.
    fn needs_its_json(&self, used: &UsedObject) -> bool {
        let tritons = used.entries.iter().filter(|it| it.entry.triton.is_some());
        let mut kernels = tritons.filter_map(|it| self.package.manifest.kernel(&it.kernel));
        kernels.any(|kernel| kernel.is_embedded())
    }

    /// Keeps `bytes` for each of the lock's objects that they are, and that describes them truly.
    fn take(
        &mut self,
        path: &str,
        bytes: &[u8],
        digest: Sha256,
        origin: impl Fn() -> Option<Arc<SourceObject>>,
    ) -> Result<(), Error> {
        let lock = &self.package.pinned;
        for &index in self.by_path.get(path).into_iter().flatten() {
            let used = &lock.objects[index];
            if used.object.sha256 != digest || self.contents[index].is_some() {
                continue;
            }
            let code = CodeObject::parse(bytes)?;
            let Some(kernels) = kernels_as_pinned(lock, used, &code, bytes) else {
                continue;
            };
            let defects = code.defects(&kernels);
            if let Some(of_the_object) = defects.iter().find(|it| it.symbol.is_none()) {
                return Err(of_the_object.clone().into());
            }
            self.contents[index] = Some(Content {
                bytes: Some(bytes.into()),
                origin: origin(),
                defects,
            });
        }
        Ok(())
    }
}

/// The kernels of `code` that `used` lists, if all that the lock says of them is so. A launch packs
/// its arguments by the lock's layout, so an edited lock must not be believed in that.
fn kernels_as_pinned<'c, 'b>(
    lock: &Lock,
    used: &UsedObject,
    code: &'c CodeObject<'b>,
    bytes: &[u8],
) -> Option<Vec<&'c AmdKernel<'b>>> {
    let object = &used.object;
    let stated = (object.target, object.code_object_version, object.size);
    if stated != (code.target, code.version, bytes.len() as u64) {
        return None;
    }
    let by_name: HashMap<_, _> = code.kernels.iter().map(|it| (it.name, it)).collect();
    let mut kernels = Vec::new();
    let mut seen = HashSet::new();
    for pinned in &used.entries {
        let kernel = *by_name.get(pinned.entry.symbol.as_str())?;
        let slots = &lock.kernels.get(&pinned.kernel)?.args;
        if !has_the_limits_of(kernel, pinned) || !layout::same(slots, &kernel.slots()) {
            return None;
        }
        if seen.insert(kernel.name) {
            kernels.push(kernel);
        }
    }
    Some(kernels)
}

fn has_the_limits_of(kernel: &AmdKernel<'_>, pinned: &Use) -> bool {
    let mut entry: Entry = kernel.entry().owned();
    if let Some(needs) = pinned.entry.triton {
        entry.launch_as_triton(needs, pinned.entry.assumes.clone());
    }
    // The lock also has what only the machine code shows.
    entry.uses_grid_barrier |= pinned.entry.uses_grid_barrier;
    entry == pinned.entry && pinned.wave_size == Some(kernel.wave_size)
}

/// The finding for a file that has other code in place of `pinned`.
fn changed_code(
    package: &Package,
    pinned: &[&UsedObject],
    file: &[u8],
    span: &Span,
) -> Option<Finding> {
    let mut names = Vec::new();
    let mut other_layout = None;
    let compare = |bytes: &[u8]| {
        let code = CodeObject::parse(bytes)?;
        let digest = Sha256::of(bytes);
        if pinned.iter().any(|used| used.object.sha256 == digest) {
            return Ok(());
        }
        for used in pinned.iter().filter(|it| it.object.target == code.target) {
            for entry in &used.entries {
                let signature = package.pinned.kernels.get(&entry.kernel);
                let (Some(kernel), Some(signature)) = (code.kernel(&entry.entry.symbol), signature)
                else {
                    continue;
                };
                let slots: Vec<Slot> = kernel.slots().iter().map(Slot::owned).collect();
                if !layout::same(&signature.args, &slots) {
                    other_layout.get_or_insert((&entry.kernel, signature.args.clone(), slots));
                }
                names.push(entry.kernel.clone());
            }
        }
        Ok(())
    };
    registry_formats::container::for_each_object(file, compare).ok()?;

    if let Some((name, old, new)) = other_layout {
        let message = format!("the signature of `{name}` is not the one in kernels.lock");
        return Some(Finding::new(Code::SignatureChanged, span, message).layouts(
            Layout::new(old, "in kernels.lock"),
            Layout::new(new, "in the code"),
        ));
    }
    let names = distinct(names);
    let names = Vec::from_iter(names.iter().map(String::as_str));
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "the code of {} changed in {}; the layout did not, and this build reads no types",
        subject(&names),
        pinned[0].object.path
    );
    Some(Finding::new(Code::CodeChanged, span, message).kernels(&names))
}
