//! Decodes every file of a library, on all cores, and keeps only the names in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem;
use std::path::Path;

use rayon::prelude::*;
use registry_formats::code_object::CodeObject;
use registry_formats::tensile::{self, Leaf};
use registry_formats::{Error, Result, container, decompress};
use registry_pin::catalog::file::Contents;

use super::folder::{Content, Folder, IndexSummary, LibraryFile, Needs, ObjectSymbols, Users};
use super::memory::Budget;
use super::name::{FileName, Role};
use crate::output::Progress;

pub fn read(folders: Vec<Folder<FileName>>) -> Vec<Folder> {
    let total = folders.iter().map(|folder| folder.files.len() as u64).sum();
    let progress = Progress::new("Checking", total);
    let budget = Budget::default();
    let mut decoded = Vec::new();
    for folder in folders {
        decoded.push(read_folder(folder, &budget, &progress));
    }
    decoded
}

fn read_folder(folder: Folder<FileName>, budget: &Budget, progress: &Progress) -> Folder {
    let path = folder.path;
    // Each thread takes the largest file that is left. The threads then end together, and a buffer
    // that is used again is already large enough.
    let mut names = Vec::from_iter(folder.files);
    names.sort_by_cached_key(|(file, _)| Reverse(size_of_file(&path.join(file))));
    let files = names.into_iter().par_bridge().map(|(file, name)| {
        let content = read_file(&path.join(&file), name.role, budget);
        progress.advance(1);
        (file, LibraryFile { name, content })
    });
    Folder {
        files: files.collect(),
        path,
        prefix: folder.prefix,
    }
}

fn size_of_file(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

fn read_file(path: &Path, role: Role, budget: &Budget) -> Result<Content, String> {
    let stored = Contents::open(path).map_err(|error| format!("it cannot be read: {error}"))?;
    let content = if path.extension() == Some("zlib".as_ref()) {
        decompress::zlib(&stored).and_then(|bytes| decode(&bytes, role, budget))
    } else {
        decode(&stored, role, budget)
    };
    content.map_err(|error| error.to_string())
}

fn decode(bytes: &[u8], role: Role, budget: &Budget) -> Result<Content> {
    match role {
        Role::Master | Role::Shard => index(bytes, role).map(Content::Index),
        Role::Mapping => mapping(bytes).map(Content::Mapping),
        Role::Operations => operations(bytes).map(Content::Operations),
        Role::Object => objects(bytes, budget).map(Content::Objects),
    }
}

fn mapping(bytes: &[u8]) -> Result<BTreeSet<String>> {
    let shards = tensile::mapping(bytes)?;
    Ok(shards.into_iter().map(str::to_owned).collect())
}

fn operations(bytes: &[u8]) -> Result<BTreeMap<(String, String), BTreeSet<String>>> {
    let mut kernels = BTreeMap::<_, BTreeSet<_>>::new();
    for operation in tensile::operations(bytes)? {
        // The library looks for the object beside the list, wherever it was built.
        let file_name = operation.object.rsplit(['/', '\\']).next();
        let file_name = file_name.unwrap_or_default();
        let key = (operation.processor.to_owned(), file_name.to_owned());
        let kernel = operation.kernel.to_owned();
        kernels.entry(key).or_default().insert(kernel);
    }
    Ok(kernels)
}

fn index(bytes: &[u8], role: Role) -> Result<IndexSummary> {
    let index = tensile::Index::parse(bytes)?;
    let needs = if role == Role::Master {
        needs_of_master(&index)?
    } else {
        vec![needs_of_shard(&index)?]
    };
    let solutions = &index.solutions;
    Ok(IndexSummary {
        solutions: solutions.len(),
        needs,
        has_kernel_names: solutions.iter().any(|solution| solution.has_kernel_name),
        has_version: index.has_version,
    })
}

fn needs_of_shard(index: &tensile::Index) -> Result<Needs> {
    let mut needs = Needs::default();
    let mut listed = HashSet::new();
    for solution in &index.solutions {
        listed.insert(solution.index);
        needs.kernels.insert(solution.kernel.to_owned());
    }
    for leaf in index.branches()?.into_iter().flat_map(|it| it.leaves) {
        if let Leaf::Solution(number) = leaf
            && !listed.contains(&number)
        {
            return Err(not_listed(number));
        }
    }
    Ok(needs)
}

fn not_listed(solution: u64) -> Error {
    Error::damaged(format_args!(
        "the tree picks solution {solution}, which is not listed"
    ))
}

/// One master can serve many processors, and only its tree says which solution is whose.
fn needs_of_master(index: &tensile::Index) -> Result<Vec<Needs>> {
    let mut kernels = HashMap::with_capacity(index.solutions.len());
    for solution in &index.solutions {
        kernels.insert(solution.index, solution.kernel);
    }
    let mut picked = HashSet::new();
    let mut all = Vec::new();
    for branch in index.branches()? {
        let mut needs = Needs::default();
        if !branch.processors.is_empty() {
            needs.by = Users::Processors(branch.processors.into_iter().map(Into::into).collect());
        }
        for leaf in branch.leaves {
            match leaf {
                Leaf::Shard(name) => needs.shards.insert(name.to_owned()),
                Leaf::Solution(number) => {
                    let Some(&kernel) = kernels.get(&number) else {
                        return Err(not_listed(number));
                    };
                    picked.insert(number);
                    needs.kernels.insert(kernel.to_owned())
                }
            };
        }
        all.push(needs);
    }
    let mut unpicked = Needs {
        by: Users::Unknown,
        ..Needs::default()
    };
    for solution in &index.solutions {
        if !picked.contains(&solution.index) {
            unpicked.kernels.insert(solution.kernel.to_owned());
        }
    }
    all.push(unpicked);
    Ok(all)
}

fn objects(bytes: &[u8], budget: &Budget) -> Result<Vec<ObjectSymbols>> {
    let mut objects = Vec::new();
    for container in container::scan(bytes)? {
        let mut reservation = budget.reserve(container.unpacked_size());
        let unpacked = container.unpack_reusing(mem::take(&mut reservation.buffer))?;
        for bytes in unpacked.objects() {
            objects.push(symbols(bytes).map_err(|error| container.locate(error))?);
        }
        reservation.buffer = unpacked.into_spare();
    }
    if objects.is_empty() {
        return Err(Error::new(
            "it holds no code object",
            container::describe_other(bytes),
        ));
    }
    Ok(objects)
}

/// The symbols of a code object, if HIP could load it.
fn symbols(bytes: &[u8]) -> Result<ObjectSymbols> {
    let object = CodeObject::parse(bytes)?;
    if let Some(defect) = object.defects(&[]).pop() {
        return Err(defect.into());
    }
    let names = object.kernels.iter().map(|kernel| kernel.name.into());
    Ok(ObjectSymbols {
        target: object.target,
        kernels: names.collect(),
    })
}
