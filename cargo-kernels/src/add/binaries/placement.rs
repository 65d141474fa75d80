//! Puts the objects that are needed into the package, and has the table's `objects` find them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use registry_audit::binaries::side_paths;
use registry_model::pattern;

use super::builds::Build;
use super::destination::Destination;
use super::release::{Code, Object, Release};
use crate::add::globs::GlobIndex;
use crate::add::{ANOTHER_FILE, Before, Change};
use crate::{Failure, files, output};

/// A package that holds more than twice this cannot be published on crates.io.
const LARGEST_WHOLE_COPY: usize = 5_000_000;

const NOT_OUR_COPY: &str = "is in the way, and kernels.lock does not record it as a copy that `add` \
    made, so nothing was written\nif it is of an earlier release, remove it and that release's other \
    files, and add this again; otherwise copy yours into the package under a new name";

/// The path in the package of each object of a release.
pub struct Placement<'a> {
    release: &'a Release,
    destination: &'a Destination,
    /// The names of the files whose objects each get a file of their own.
    taken_apart: HashSet<&'a str>,
}

/// The files that the package needs, by their path in it.
pub type NeededFiles<'a> = BTreeMap<String, Needed<'a>>;

pub struct Needed<'a> {
    /// One of the objects in it.
    pub object: &'a Object,
    /// Whether the table's `objects` must find it. If not, an entry or a variant names it.
    pub is_shared: bool,
}

impl<'a> Placement<'a> {
    pub fn new(release: &'a Release, destination: &'a Destination, builds: &[Build<'a>]) -> Self {
        let mut taken_apart = HashSet::new();
        for file in release.objects.iter().map(|object| &object.file) {
            let is_large = !file.is_bare && file.size > LARGEST_WHOLE_COPY;
            if file.is_archived || destination.is_for_copies && is_large {
                taken_apart.insert(file.name.as_str());
            }
        }
        // `objects` names files, so it cannot tell two builds in one file apart.
        for of_symbol in builds.chunk_by(|one, other| one.symbol == other.symbol) {
            let all = count_by_file(&release.kernels[of_symbol[0].symbol]);
            for build in of_symbol.iter().filter(|build| build.needs_own_objects) {
                let own = count_by_file(build.code.iter().copied());
                taken_apart.extend(own.keys().filter(|&file| own[file] < all[file]));
            }
        }
        Self {
            release,
            destination,
            taken_apart,
        }
    }

    pub fn path(&self, object: &Object) -> String {
        match self.is_taken_out(object) {
            true => self.destination.folder_of_parts(&object.file) + &object.own_path,
            false => self.destination.path_of_whole(&object.file),
        }
    }

    fn is_taken_out(&self, object: &Object) -> bool {
        self.taken_apart.contains(object.file.name.as_str())
    }

    /// Notes that the package needs `object`.
    pub fn need(&self, object: &'a Object, is_shared: bool, files: &mut NeededFiles<'a>) {
        let needed = files.entry(self.path(object));
        needed.or_insert(Needed { object, is_shared }).is_shared |= is_shared;
    }

    /// Plans the copies of the `needed` files, and the removal of those of an earlier release.
    pub fn put_into_package(
        &self,
        needed: &NeededFiles<'_>,
        before: &Before<'_>,
        change: &mut Change,
    ) -> Result<(), Failure> {
        let destination = self.destination;
        let mut outdated = destination.earlier.clone();
        outdated.retain(|path| {
            let is_a_copy = destination.is_for_copies || destination.is_part(path);
            destination.is_upgrade && is_a_copy && !needed.contains_key(path)
        });
        let mut contents = BTreeMap::new();
        for path in &outdated {
            let recorded = side_paths(path)
                .into_iter()
                .filter(|it| before.has_copied(it));
            contents.extend(recorded.chain([path.clone()]).map(|it| (it, None)));
        }
        for (path, Needed { object, .. }) in needed {
            if destination.is_for_copies || self.is_taken_out(object) {
                contents.insert(path.clone(), Some(self.content_of_copy(object)?));
                let side = [&object.side.json, &object.side.ttir];
                for (path, content) in side_paths(path).into_iter().zip(side) {
                    if let Some(content) = content {
                        contents.insert(path, Some(content[..].into()));
                    } else if before.has_copied(&path) {
                        contents.entry(path).or_insert(None);
                    }
                }
            }
        }
        self.put(contents, before, change)?;
        if !outdated.is_empty() {
            let count = output::count(outdated.len(), "file");
            change
                .notes
                .push(format!("removed {count} of the earlier release"));
        }
        self.list_in_objects(needed, &outdated, before, change)?;
        change.upgrade.removed_files = outdated;
        Ok(())
    }

    fn content_of_copy(&self, object: &Object) -> Result<Arc<[u8]>, Failure> {
        match &object.bytes {
            Some(bytes) if object.file.is_bare || self.is_taken_out(object) => {
                Ok(Arc::clone(bytes))
            }
            _ => Ok(files::open(&object.file.path)?[..].into()),
        }
    }

    fn put(
        &self,
        contents: BTreeMap<String, Option<Arc<[u8]>>>,
        before: &Before<'_>,
        change: &mut Change,
    ) -> Result<(), Failure> {
        // With no earlier release, even a copy of ours is that of something else.
        let may_replace = !self.destination.earlier.is_empty();
        let refusal = if may_replace {
            NOT_OUR_COPY
        } else {
            ANOTHER_FILE
        };
        let mut copied = Vec::new();
        for (path, content) in contents {
            let may_lose = |old: &[u8]| may_replace && before.is_as_copied(&path, old);
            let is_a_copy = content.is_some();
            if change
                .update
                .transaction
                .put(&path, content, may_lose, refusal)?
                && is_a_copy
            {
                copied.push(path);
            }
        }
        change.notes.extend(note_on(&copied));
        Ok(())
    }

    fn list_in_objects(
        &self,
        needed: &NeededFiles<'_>,
        outdated: &BTreeSet<String>,
        before: &Before<'_>,
        change: &mut Change,
    ) -> Result<(), Failure> {
        let mut listed = GlobIndex::default();
        for glob in &before.manifest.objects {
            listed.add(glob, glob.as_str());
        }
        let mut unused = HashSet::<&str>::from_iter(
            outdated.iter().flat_map(|it| listed.owners_of(it)).copied(),
        );
        let pinned = before.lock.paths().filter(|&it| !outdated.contains(it));
        for path in pinned.chain(needed.keys().map(String::as_str)) {
            for glob in listed.owners_of(path) {
                unused.remove(glob);
            }
        }
        let mixed = self.extensions_for_no_pattern(needed);
        let mut new = BTreeSet::new();
        for (path, needed) in needed {
            if needed.is_shared && !listed.finds(path) {
                new.insert(self.glob_for(path, needed.object, &mixed));
            }
        }
        change
            .editor
            .edit_list("objects", |glob| unused.contains(glob), new)
    }

    /// A pattern for all files of its kind where that finds nothing else, and otherwise its path.
    fn glob_for(&self, path: &str, object: &Object, mixed: &HashSet<&str>) -> String {
        match extension(&object.file.name) {
            _ if self.is_taken_out(object) => {
                pattern::escape(&self.destination.folder_of_parts(&object.file)) + "*/*.hsaco"
            }
            Some(end) if self.release.is_folder && !mixed.contains(end) => {
                let [prefix, end] = [&*self.destination.prefix, end].map(pattern::escape);
                format!("{prefix}**/*.{end}")
            }
            _ => pattern::escape(path),
        }
    }

    fn extensions_for_no_pattern<'n>(&'n self, needed: &NeededFiles<'n>) -> HashSet<&'n str> {
        let mut names = Vec::new();
        // A pattern must find no file that a build cannot use. Those are not copied, but a folder
        // of the package has them.
        if !self.destination.is_for_copies {
            names.extend(self.release.other_files.iter().map(String::as_str));
            names.extend(&self.taken_apart);
        }
        // Where Triton was run with several settings, a pattern would take the next as plain code.
        for Needed { object, is_shared } in needed.values() {
            if !is_shared && object.side.json.is_some() {
                names.push(&object.file.name);
            }
        }
        names.into_iter().filter_map(extension).collect()
    }
}

fn count_by_file<'a>(copies: impl IntoIterator<Item = &'a Code>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for code in copies {
        *counts.entry(code.object.file.name.as_str()).or_default() += 1;
    }
    counts
}

/// `copied` is sorted.
fn note_on(copied: &[String]) -> Option<String> {
    let (first, last) = (copied.first()?, copied.last()?);
    let pairs = first.split_inclusive('/').zip(last.split_inclusive('/'));
    let shared = pairs.take_while(|(one, other)| one == other);
    let place: String = shared.map(|(name, _)| name).collect();
    let count = output::count(copied.len(), "file");
    Some(format!("copied {count} to {place}"))
}

fn extension(name: &str) -> Option<&str> {
    // A number is the version of a library, and no kind of file.
    let extension = Path::new(name).extension()?.to_str()?;
    extension.parse::<u32>().is_err().then_some(extension)
}
