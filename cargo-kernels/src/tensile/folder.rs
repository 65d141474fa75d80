//! The folders of a library, and what each file in them holds.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use registry_model::target::TargetId;

use super::name::{FileName, Role};

/// The library's own folder, or a `gfx*` folder in it.
pub struct Folder<F = LibraryFile> {
    pub path: PathBuf,
    /// What comes before a file's name in the report: nothing, or such as `gfx942/`.
    pub prefix: String,
    /// The files, by their names on disk.
    pub files: BTreeMap<String, F>,
}

/// A file of the library, after it has been read.
pub struct LibraryFile {
    pub name: FileName,
    /// The error says why the file does not decode.
    pub content: Result<Content, String>,
}

pub enum Content {
    Index(IndexSummary),
    /// The names of shards.
    Mapping(BTreeSet<String>),
    /// Kernels, by processor and by the file name of their object.
    Operations(BTreeMap<(String, String), BTreeSet<String>>),
    Objects(Vec<ObjectSymbols>),
}

/// What the rules need to know of a master or a shard.
pub struct IndexSummary {
    pub solutions: usize,
    /// What the GPUs that load this index need.
    pub needs: Vec<Needs>,
    /// Whether its solutions name their kernels as hipBLASLt's do.
    pub has_kernel_names: bool,
    pub has_version: bool,
}

/// The shards and kernels that a part of an index refers to.
#[derive(Default)]
pub struct Needs {
    pub by: Users,
    pub shards: BTreeSet<String>,
    pub kernels: BTreeSet<String>,
}

/// Which of the GPUs that load an index need a part of it.
#[derive(Default, PartialEq)]
pub enum Users {
    #[default]
    All,
    Processors(Vec<String>),
    /// The tree never picks these solutions, so nothing says which GPU they are for.
    Unknown,
}

/// The kernel symbols of one code object.
pub struct ObjectSymbols {
    pub target: TargetId,
    pub kernels: HashSet<Box<str>>,
}

/// Lists `root`, and then each `gfx*` folder in it.
pub fn list(root: &Path) -> io::Result<Vec<Folder<FileName>>> {
    let mut folders = vec![Folder::list(root.to_owned(), String::new())?];
    for name in names_in(root)? {
        if name.starts_with("gfx") && root.join(&name).is_dir() {
            let folder = Folder::list(root.join(&name), format!("{name}/"));
            match folder {
                Ok(folder) => folders.push(folder),
                Err(error) => return Err(io::Error::new(error.kind(), format!("{name}: {error}"))),
            }
        }
    }
    Ok(folders)
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        names.insert(entry?.file_name().to_string_lossy().into_owned());
    }
    Ok(names)
}

impl Folder<FileName> {
    fn list(path: PathBuf, prefix: String) -> io::Result<Self> {
        let names = names_in(&path)?;
        let mut files = BTreeMap::new();
        for name in &names {
            // The library never opens a `.dat` that has a `.dat.zlib` beside it.
            if names.contains(&format!("{name}.zlib")) {
                continue;
            }
            if let Some(parsed) = FileName::parse(name) {
                files.insert(name.clone(), parsed);
            }
        }
        Ok(Self {
            path,
            prefix,
            files,
        })
    }
}

impl Folder {
    /// Whether the folder is named after an architecture, even if it is the library's own folder.
    pub fn is_per_architecture(&self) -> bool {
        self.path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"gfx"))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (&String, &LibraryFile)> {
        self.files
            .iter()
            .filter(move |(_, file)| file.name.role == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// The processors that the files with this role are named after.
    pub fn processors_with(&self, role: Role) -> BTreeSet<&str> {
        let files = self.with_role(role);
        files
            .filter_map(|(_, file)| file.name.processor())
            .collect()
    }

    /// The index that the library would load for the name `stem`.
    pub fn index_named(&self, stem: &str) -> Option<(&String, &LibraryFile)> {
        let compressed = self.files.get_key_value(&format!("{stem}.dat.zlib"));
        compressed.or_else(|| self.files.get_key_value(&format!("{stem}.dat")))
    }
}

impl LibraryFile {
    pub fn index(&self) -> Option<&IndexSummary> {
        match &self.content {
            Ok(Content::Index(index)) => Some(index),
            _ => None,
        }
    }

    pub fn kernels(&self) -> usize {
        self.objects()
            .iter()
            .map(|object| object.kernels.len())
            .sum()
    }

    /// The code objects in the file. There are none unless it is a readable object file.
    pub fn objects(&self) -> &[ObjectSymbols] {
        match &self.content {
            Ok(Content::Objects(objects)) => objects,
            _ => &[],
        }
    }
}
