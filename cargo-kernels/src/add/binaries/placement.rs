//! Puts the objects that are needed into the package, and says how the manifest is to name them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use registry_model::pattern;
use registry_pin::catalog::file::for_each_object;

use super::builds::Build;
use super::home::Home;
use super::tree::{Code, Tree};
use crate::add::triton::Compiled;
use crate::add::{ANOTHER_NAME, Change};
use crate::package::Package;
use crate::{Failure, files, output};

/// The path in the package of each object of a tree.
pub struct Placement<'a> {
    tree: &'a Tree,
    home: &'a Home,
    /// The indexes of the files whose objects each get a file of their own.
    taken_apart: HashSet<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(tree: &'a Tree, home: &'a Home, builds: &[Build<'_>]) -> Self {
        let mut taken_apart = HashSet::new();
        for object in &tree.objects {
            if home.always_takes_apart(&tree.files[object.file], object) {
                taken_apart.insert(object.file);
            }
        }
        // `objects` names files, so it cannot tell rivals in one file apart.
        let file_of = |code: &Code| tree.object_of(code).file;
        for build in builds.iter().filter(|build| build.has_rivals) {
            let files: HashSet<usize> = build.code.iter().map(|code| file_of(code)).collect();
            for code in &tree.kernels[build.symbol] {
                let is_rival = build.code.iter().all(|own| own.object != code.object);
                if is_rival && files.contains(&file_of(code)) {
                    taken_apart.insert(file_of(code));
                }
            }
        }
        Self {
            tree,
            home,
            taken_apart,
        }
    }

    /// The path in the package of the object with this index.
    pub fn path(&self, object: usize) -> String {
        let object = &self.tree.objects[object];
        let file = &self.tree.files[object.file];
        match self.taken_apart.contains(&object.file) {
            true => self.home.folder_of_parts(file) + &object.own_path,
            false => self.home.path_of_whole(file),
        }
    }

    /// The paths of the build's code, as `objects` would list them.
    pub fn globs_of(&self, build: &Build<'_>) -> Vec<String> {
        let paths = build.code.iter().map(|code| self.path(code.object));
        let paths: BTreeSet<String> = paths.collect();
        paths.iter().map(|path| pattern::escape(path)).collect()
    }

    /// What the table's `objects` needs to find the objects with these indexes: a pattern for each
    /// kind of file where that finds nothing else, and otherwise their paths.
    pub fn globs(&self, needed: &BTreeSet<usize>) -> BTreeMap<String, Vec<String>> {
        let mut globs = BTreeMap::<String, Vec<String>>::new();
        let mixed = self.extensions_of_unusable_files();
        for &index in needed {
            let path = self.path(index);
            let number = self.tree.objects[index].file;
            let file = &self.tree.files[number];
            let glob = match extension(&file.name) {
                _ if self.taken_apart.contains(&number) => {
                    pattern::escape(&self.home.folder_of_parts(file)) + "*/*.hsaco"
                }
                Some(end) if self.tree.is_folder && !mixed.contains(end) => {
                    let [prefix, end] = [&*self.home.prefix, end].map(pattern::escape);
                    format!("{prefix}**/*.{end}")
                }
                _ => pattern::escape(&path),
            };
            globs.entry(glob).or_default().push(path);
        }
        globs
    }

    /// A pattern must find no file that a build cannot use. Those are not copied, but a folder of
    /// the package has them.
    fn extensions_of_unusable_files(&self) -> HashSet<&str> {
        if self.home.is_outside {
            return HashSet::new();
        }
        let taken_apart = self.taken_apart.iter().map(|&it| &self.tree.files[it].name);
        let names = self.tree.other_files.iter().chain(taken_apart);
        names.filter_map(|name| extension(name)).collect()
    }

    /// Copies the objects with these indexes, if they are not in the package.
    pub fn copy(
        &self,
        needed: &BTreeSet<usize>,
        package: &Package,
        change: &mut Change,
    ) -> Result<(), Failure> {
        let files: BTreeSet<usize> = needed
            .iter()
            .map(|&it| self.tree.objects[it].file)
            .collect();
        let mut copied = Vec::new();
        for number in files {
            for (path, bytes) in self.copies_from(number, needed)? {
                if self.write(&path, &bytes, package, change)? {
                    copied.push(path);
                }
            }
        }
        for &index in needed {
            if let Some(triton) = &self.tree.objects[index].triton
                && self.home.is_outside
            {
                self.write_beside(&self.path(index), triton, package, change)?;
            }
        }
        change.notes.extend(self.note_on(&copied));
        Ok(())
    }

    /// The paths and contents of what the package needs from the file with this index.
    fn copies_from(
        &self,
        number: usize,
        needed: &BTreeSet<usize>,
    ) -> Result<Vec<(String, Vec<u8>)>, Failure> {
        let file = &self.tree.files[number];
        let mut copies = Vec::new();
        if self.taken_apart.contains(&number) {
            let mut index = self.tree.objects.partition_point(|it| it.file < number);
            for_each_object(&file.path, &files::open(&file.path)?, |_, bytes| {
                if needed.contains(&index) {
                    copies.push((self.path(index), bytes.to_vec()));
                }
                index += 1;
                Ok(())
            })
            .map_err(|error| Failure::at(&file.path, error))?;
        } else if self.home.is_outside {
            let bytes = files::open(&file.path)?.to_vec();
            copies.push((self.home.path_of_whole(file), bytes));
        }
        Ok(copies)
    }

    /// Writes a file of the package, and returns whether that changed it.
    fn write(
        &self,
        path: &str,
        bytes: &[u8],
        package: &Package,
        change: &mut Change,
    ) -> Result<bool, Failure> {
        let on_disk = package.root().join(path);
        if self.may_replace(path) {
            change.undo.replace(&on_disk, bytes)
        } else {
            change.undo.create(&on_disk, bytes, ANOTHER_NAME)
        }
    }

    /// Puts Triton's files beside the copy at `object`. They may be replaced whenever that may.
    fn write_beside(
        &self,
        object: &str,
        triton: &Compiled,
        package: &Package,
        change: &mut Change,
    ) -> Result<(), Failure> {
        let may_replace = self.may_replace(object);
        for (path, content) in triton.files_beside(&package.root().join(object)) {
            match content {
                Some(bytes) if may_replace => _ = change.undo.replace(&path, bytes)?,
                Some(bytes) => _ = change.undo.create(&path, bytes, ANOTHER_NAME)?,
                None if may_replace => change.undo.remove(&path)?,
                None => {}
            }
        }
        Ok(())
    }

    fn may_replace(&self, path: &str) -> bool {
        self.home.is_upgrade || self.home.earlier.contains(path)
    }

    fn note_on(&self, copied: &[String]) -> Option<String> {
        let (first, last) = (copied.iter().min()?, copied.iter().max()?);
        if first == last && self.taken_apart.is_empty() && !self.tree.is_folder {
            let from = output::path(&self.tree.files[0].path);
            return Some(format!("copied {from} to {first}"));
        }
        let pairs = first.split_inclusive('/').zip(last.split_inclusive('/'));
        let shared = pairs.take_while(|(one, other)| one == other);
        let folder: String = shared.map(|(name, _)| name).collect();
        let count = output::count(copied.len(), "file");
        Some(format!("copied {count} to {folder}"))
    }

    /// The pinned files that `add` made from an earlier release, and that this one does not replace.
    pub fn outdated(&self, needed: &BTreeSet<usize>) -> BTreeSet<String> {
        let mut paths = self.copies_of_earlier_release();
        for &index in needed {
            paths.remove(&self.path(index));
        }
        paths
    }

    fn copies_of_earlier_release(&self) -> BTreeSet<String> {
        let home = self.home;
        let mut paths = home.earlier.clone();
        paths.retain(|path| home.is_upgrade && (home.is_outside || home.is_part(path, self.tree)));
        paths
    }
}

fn extension(name: &str) -> Option<&str> {
    // A number is the version of a library, and no kind of file.
    let extension = Path::new(name).extension()?.to_str()?;
    extension.parse::<u32>().is_err().then_some(extension)
}
