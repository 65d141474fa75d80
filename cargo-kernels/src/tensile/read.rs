//! Decodes every file of a library, on all cores, and keeps only the names in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem;
use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};

use rayon::prelude::*;
use registry_formats::code_object::CodeObject;
use registry_formats::tensile::{self, Leaf};
use registry_formats::{Error, Result, container, decompress};

use super::folder::{Content, File, Folder, Index, Needs, Object, Users};
use super::name::{Name, Role};
use crate::files;
use crate::output::Progress;

/// The decoded bundles that all threads together may hold. A larger one is decoded alone.
const DECODED_BYTES: u64 = 256 << 20;

pub fn read(folders: Vec<Folder<Name>>) -> Vec<Folder> {
    let total = folders.iter().map(|folder| folder.files.len() as u64).sum();
    let progress = Progress::new("Checking", total);
    let budget = Budget::default();
    let read_folder = |Folder {
                           path,
                           prefix,
                           files,
                       }: Folder<Name>| {
        let read_one = |(file, name): (String, Name)| {
            let content = read_file(&path.join(&file), name.role, &budget);
            progress.advance(1);
            (file, File { name, content })
        };
        // Largest first and one at a time: threads end together, and decode into memory that fits.
        let mut files = Vec::from_iter(files);
        files.sort_by_cached_key(|(file, _)| {
            Reverse(path.join(file).metadata().map_or(0, |it| it.len()))
        });
        let files = files.into_iter().par_bridge().map(read_one).collect();
        Folder {
            path,
            prefix,
            files,
        }
    };
    folders.into_iter().map(read_folder).collect()
}

fn read_file(path: &Path, role: Role, budget: &Budget) -> Result<Content, String> {
    let stored = files::try_open(path).map_err(|error| format!("it cannot be read: {error}"))?;
    let content = if path
        .extension()
        .is_some_and(|extension| extension == "zlib")
    {
        decompress::zlib(&stored).and_then(|bytes| decode(&bytes, role, budget))
    } else {
        decode(&stored, role, budget)
    };
    content.map_err(|error| error.to_string())
}

fn decode(bytes: &[u8], role: Role, budget: &Budget) -> Result<Content> {
    Ok(match role {
        Role::Master | Role::Shard => Content::Index(index(bytes, role)?),
        Role::Mapping => Content::Mapping(
            tensile::mapping(bytes)?
                .into_iter()
                .map(str::to_owned)
                .collect(),
        ),
        Role::Operations => {
            let mut kernels = BTreeMap::<_, BTreeSet<_>>::new();
            for operation in tensile::operations(bytes)? {
                // The library looks beside the list, wherever the object was built.
                let object = operation
                    .object
                    .rsplit(['/', '\\'])
                    .next()
                    .unwrap_or_default();
                let key = (operation.processor.to_owned(), object.to_owned());
                kernels
                    .entry(key)
                    .or_default()
                    .insert(operation.kernel.to_owned());
            }
            Content::Operations(kernels)
        }
        Role::Object => Content::Objects(objects(bytes, budget)?),
    })
}

fn index(bytes: &[u8], role: Role) -> Result<Index> {
    let index = tensile::Index::parse(bytes)?;
    let needs = if role == Role::Master {
        needs_of_master(&index)?
    } else {
        let kernels = index
            .solutions
            .iter()
            .map(|solution| solution.kernel.to_owned())
            .collect();
        vec![Needs {
            kernels,
            ..Needs::default()
        }]
    };
    Ok(Index {
        solutions: index.solutions.len(),
        needs,
        has_kernel_names: index
            .solutions
            .iter()
            .any(|solution| solution.has_kernel_name),
        has_version: index.has_version,
    })
}

/// One master can serve many processors, and only its tree says which solution is whose.
fn needs_of_master(index: &tensile::Index) -> Result<Vec<Needs>> {
    let kernels: HashMap<_, _> = index
        .solutions
        .iter()
        .map(|it| (it.index, it.kernel))
        .collect();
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
                    let unlisted =
                        || format!("the tree picks solution {number}, which is not listed");
                    let kernel = kernels
                        .get(&number)
                        .ok_or_else(|| Error::damaged(unlisted()))?;
                    picked.insert(number);
                    needs.kernels.insert((*kernel).to_owned())
                }
            };
        }
        all.push(needs);
    }
    let others = index
        .solutions
        .iter()
        .filter(|solution| !picked.contains(&solution.index));
    let kernels = others.map(|solution| solution.kernel.to_owned()).collect();
    all.push(Needs {
        by: Users::Unknown,
        kernels,
        ..Needs::default()
    });
    Ok(all)
}

fn objects(bytes: &[u8], budget: &Budget) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for container in container::scan(bytes)? {
        let mut room = budget.take(container.unpacked_size());
        let unpacked = container.unpack_reusing(mem::take(&mut room.spare))?;
        for bytes in unpacked.objects() {
            let object = CodeObject::parse(bytes).map_err(|error| container.locate(error))?;
            object
                .check_loadable()
                .map_err(|error| container.locate(error))?;
            let kernels = object
                .kernels
                .iter()
                .map(|kernel| kernel.name.into())
                .collect();
            objects.push(Object {
                target: object.target,
                kernels,
            });
        }
        room.spare = unpacked.into_spare();
    }
    if objects.is_empty() {
        return Err(Error::new(
            "it holds no code object",
            container::describe_other(bytes),
        ));
    }
    Ok(objects)
}

/// Keeps the memory in use from growing with the number of cores.
#[derive(Default)]
struct Budget {
    /// The bytes that are taken, and the memory that was last given back.
    state: Mutex<(u64, Vec<u8>)>,
    returned: Condvar,
}

struct Room<'a> {
    budget: &'a Budget,
    bytes: u64,
    spare: Vec<u8>,
}

impl Budget {
    fn take(&self, bytes: u64) -> Room<'_> {
        let bytes = bytes.min(DECODED_BYTES);
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let state = self
            .returned
            .wait_while(state, |(taken, _)| *taken + bytes > DECODED_BYTES);
        let (taken, spare) = &mut *state.unwrap_or_else(PoisonError::into_inner);
        *taken += bytes;
        Room {
            budget: self,
            bytes,
            spare: mem::take(spare),
        }
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        let (taken, spare) = &mut *self
            .budget
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *taken -= self.bytes;
        mem::swap(spare, &mut self.spare);
        self.budget.returned.notify_all();
    }
}
