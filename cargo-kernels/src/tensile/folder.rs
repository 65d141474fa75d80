//! The folders of a library, and what each file in them holds.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use registry_model::target::TargetId;

use super::name::{Name, Role};

/// The library's own folder, or a `gfx*` folder in it.
pub struct Folder<F = File> {
    pub path: PathBuf,
    /// What comes before a file's name in the report: nothing, or such as `gfx942/`.
    pub prefix: String,
    /// By name on disk.
    pub files: BTreeMap<String, F>,
}

pub struct File {
    pub name: Name,
    /// The error says why it does not decode.
    pub content: Result<Content, String>,
}

pub enum Content {
    Index(Index),
    /// The names of shards.
    Mapping(BTreeSet<String>),
    /// Kernels, by processor and by the file name of their object.
    Operations(BTreeMap<(String, String), BTreeSet<String>>),
    Objects(Vec<Object>),
}

pub struct Index {
    pub solutions: usize,
    /// What the GPUs that load this index need.
    pub needs: Vec<Needs>,
    /// Whether its solutions name their kernels as hipBLASLt's do.
    pub has_kernel_names: bool,
    pub has_version: bool,
}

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

pub struct Object {
    pub target: TargetId,
    pub kernels: HashSet<Box<str>>,
}

/// `root`, and then each `gfx*` folder in it.
pub fn list(root: &Path) -> io::Result<Vec<Folder<Name>>> {
    let mut folders = vec![Folder::list(root.to_owned(), String::new())?];
    for name in names_in(root)? {
        if name.starts_with("gfx") && root.join(&name).is_dir() {
            let folder = Folder::list(root.join(&name), format!("{name}/"));
            folders.push(folder.map_err(|it| io::Error::new(it.kind(), format!("{name}: {it}")))?);
        }
    }
    Ok(folders)
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    fs::read_dir(folder)?.map(|entry| entry.map(name)).collect()
}

impl Folder<Name> {
    fn list(path: PathBuf, prefix: String) -> io::Result<Self> {
        let names = names_in(&path)?;
        // The library never opens a `.dat` that has a `.dat.zlib` beside it.
        let used = names
            .iter()
            .filter(|name| !names.contains(&format!("{name}.zlib")));
        let files = used
            .filter_map(|name| Some((name.clone(), Name::parse(name)?)))
            .collect();
        Ok(Self {
            path,
            prefix,
            files,
        })
    }
}

impl Folder {
    /// Whether it is named after an architecture, even if it was given as the library's folder.
    pub fn is_per_architecture(&self) -> bool {
        self.path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"gfx"))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (&String, &File)> {
        self.files
            .iter()
            .filter(move |(_, file)| file.name.role == role)
    }

    /// The index that the library would load for the name `stem`.
    pub fn index_named(&self, stem: &str) -> Option<(&String, &File)> {
        [".dat.zlib", ".dat"]
            .iter()
            .find_map(|end| self.files.get_key_value(&format!("{stem}{end}")))
    }
}

impl File {
    pub fn index(&self) -> Option<&Index> {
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

    /// None, unless it is a readable object file.
    pub fn objects(&self) -> &[Object] {
        match &self.content {
            Ok(Content::Objects(objects)) => objects,
            _ => &[],
        }
    }
}
