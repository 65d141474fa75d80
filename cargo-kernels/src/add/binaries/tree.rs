//! Reads what the user named, a file or a whole folder, into its code objects and kernels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject, Defect};
use registry_formats::types::TypeReader;

use registry_model::code::is_run_by_the_loader;
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::target::TargetId;
use registry_model::types::{Evidence, first_unfilled_use};
use registry_pin::catalog::file::{Bundle, for_each_object, no_code_object};

use super::padding;
use crate::add::NOT_UTF8;
use crate::add::signature::suggested_args;
use crate::add::triton::Compiled;
use crate::binary::ObjectPaths;
use crate::{Failure, files, output};
use registry_pin::catalog::machine_code;

/// Says whether a symbol is of interest.
pub type Filter<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// The binaries at a path, in the order of their names.
#[derive(Default)]
pub struct Tree {
    pub is_folder: bool,
    pub files: Vec<File>,
    /// The names of the folder's files that hold no code.
    pub other_files: Vec<String>,
    pub objects: Vec<Object>,
    /// Every copy of each symbol that is of interest, in the order of the objects.
    pub kernels: BTreeMap<String, Vec<Code>>,
}

/// A file that holds code objects.
pub struct File {
    pub path: PathBuf,
    /// Its path from the folder that was named, with `/`; or else its own name.
    pub name: String,
    pub size: usize,
    /// Whether it is one bare code object.
    pub is_bare: bool,
}

pub struct Object {
    /// An index into [`Tree::files`].
    pub file: usize,
    pub bundle: Bundle,
    /// The path that `extract` gives it.
    pub own_path: String,
    pub target: TargetId,
    pub sha256: Sha256,
    /// How many kernels it has, of interest or not.
    pub kernel_count: usize,
    /// What Triton wrote beside it.
    pub triton: Option<Compiled>,
}

/// One kernel of one object.
pub struct Code {
    /// An index into [`Tree::objects`].
    pub object: usize,
    /// Equal copies have the same.
    pub identity: Sha256,
    pub slots: Vec<Slot>,
    pub evidence: Vec<Evidence>,
    /// The names of its padding arguments.
    pub padding: Vec<String>,
    /// Why it cannot be launched.
    pub obstacle: Option<String>,
}

/// What one file holds. Its indexes are not yet those of a tree.
struct Content {
    size: usize,
    is_bare: bool,
    objects: Vec<(Object, Vec<(String, Code)>)>,
}

impl Tree {
    /// Reads one file. `bytes` stand for its content.
    pub fn of_file(path: &Path, bytes: &[u8], filter: Filter<'_>) -> Result<Self, Failure> {
        let content = read_file(path, bytes, filter).map_err(|error| Failure::at(path, error))?;
        if content.objects.is_empty() {
            return Err(Failure::at(path, no_code_object(bytes)));
        }
        let name = utf8_name(Path::new(path.file_name().unwrap_or_default()), path)?;
        let mut tree = Self::default();
        tree.add(path, name, content);
        Ok(tree)
    }

    /// Reads every file in and below `folder`. One that cannot be used is left out, with a warning:
    /// a build's folder has unlinked objects beside the real ones.
    pub fn of_folder(folder: &Path, filter: Filter<'_>) -> Result<Self, Failure> {
        let paths = files::without_repeats(files::visible(folder, usize::MAX)?);
        let contents: Vec<Result<_, Failure>> = paths
            .par_iter()
            .map(|path| Ok(read_file(path, &files::open(path)?, filter)))
            .collect();
        let mut tree = Self {
            is_folder: true,
            ..Self::default()
        };
        for (path, content) in paths.iter().zip(contents) {
            let name = path.strip_prefix(folder).unwrap_or(path);
            match content? {
                Ok(content) if !content.objects.is_empty() => {
                    tree.add(path, utf8_name(name, path)?, content);
                    continue;
                }
                Ok(_) => {}
                Err(error) => {
                    output::warning(format_args!("left out {}: {error}", output::path(path)));
                }
            }
            tree.other_files.push(output::portable_path(name));
        }
        if tree.files.is_empty() {
            let message = "has no AMD code object, and no kernel source directly in it; name the \
                           folder that has them, or one file";
            return Err(Failure::at(folder, message));
        }
        Ok(tree)
    }

    fn add(&mut self, path: &Path, name: String, content: Content) {
        for (object, kernels) in content.objects {
            for (symbol, code) in kernels {
                let object = self.objects.len();
                let copies = self.kernels.entry(symbol).or_default();
                copies.push(Code { object, ..code });
            }
            let file = self.files.len();
            self.objects.push(Object { file, ..object });
        }
        self.files.push(File {
            path: path.to_owned(),
            name,
            size: content.size,
            is_bare: content.is_bare,
        });
    }

    pub fn object_of(&self, code: &Code) -> &Object {
        &self.objects[code.object]
    }

    pub fn triton_of(&self, code: &Code) -> Option<&Compiled> {
        self.object_of(code).triton.as_ref()
    }

    /// Where `code` is, as a path from what the user named. Each object has its own.
    pub fn place_of(&self, code: &Code) -> String {
        let object = self.object_of(code);
        let file = &self.files[object.file];
        match file.is_bare {
            true => file.name.clone(),
            false => format!("{}/{}", file.name, object.own_path),
        }
    }
}

fn utf8_name(name: &Path, path: &Path) -> Result<String, Failure> {
    match name.to_str() {
        Some(_) => Ok(output::portable_path(name)),
        None => Err(Failure::at(path, NOT_UTF8)),
    }
}

fn read_file(path: &Path, file: &[u8], filter: Filter<'_>) -> Result<Content, Error> {
    let mut objects = Vec::new();
    let mut paths = ObjectPaths::of(path);
    let mut is_bare = false;
    for_each_object(path, file, |bundle, bytes| {
        is_bare = std::ptr::eq(bytes, file);
        let parsed = CodeObject::parse(bytes)?;
        let triton = match is_bare {
            true => Compiled::beside(path, &parsed),
            false => Ok(None),
        };
        let object = Object {
            file: 0,
            bundle,
            own_path: paths.next(bundle, parsed.target),
            target: parsed.target,
            sha256: Sha256::of(bytes),
            kernel_count: parsed.kernels.len(),
            triton: triton.clone().unwrap_or_default(),
        };
        let mut kernels = read_kernels(&parsed, object.sha256, filter)?;
        // Triton makes an object for each kernel.
        if let [(_, code)] = &mut kernels[..] {
            match triton {
                Ok(compiled) => code.evidence.extend(compiled.and_then(|it| it.evidence())),
                Err(why) => _ = code.obstacle.get_or_insert(why),
            }
        }
        objects.push((object, kernels));
        Ok(())
    })?;
    Ok(Content {
        size: file.len(),
        is_bare,
        objects,
    })
}

fn read_kernels(
    object: &CodeObject<'_>,
    sha256: Sha256,
    filter: Filter<'_>,
) -> Result<Vec<(String, Code)>, Error> {
    let wanted: Vec<_> = object.kernels.iter().filter(|it| filter(it.name)).collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let types = TypeReader::new(object);
    let mut defects = object.defects(&wanted);
    defects.retain(|defect| defect.kind.forbids_use());
    let mut kernels = Vec::new();
    for kernel in wanted {
        let mut evidence = types.evidence(kernel)?;
        evidence.extend(machine_code::evidence(object, kernel, &evidence));
        let mut code = Code {
            object: 0,
            identity: types.fingerprint(kernel).unwrap_or(sha256),
            slots: kernel.slots().iter().map(Slot::owned).collect(),
            evidence,
            padding: padding::names_in(object, kernel),
            obstacle: obstacle(kernel, &defects),
        };
        code.check_that_a_launch_fills_all();
        kernels.push((kernel.name.to_owned(), code));
    }
    Ok(kernels)
}

fn obstacle(kernel: &AmdKernel<'_>, defects: &[Defect]) -> Option<String> {
    if is_run_by_the_loader(kernel.name) {
        let why =
            "it runs the object's global constructors or destructors, which is the loader's job";
        return Some(why.to_owned());
    }
    let concerns_it = |it: &&Defect| it.symbol.as_ref().is_none_or(|name| name == kernel.name);
    defects.iter().find(concerns_it).map(Defect::to_string)
}

impl Code {
    /// What is called padding and yet used must be declared. What the metadata leaves out cannot be.
    fn check_that_a_launch_fills_all(&mut self) {
        let args = suggested_args(&self.slots, &self.evidence, &self.padding);
        match first_unfilled_use(&args, &self.evidence) {
            Some(unfilled) if unfilled.is_skipped => self.padding.clear(),
            Some(unfilled) => {
                let why = format!("its metadata is false: {unfilled}");
                self.obstacle.get_or_insert(why);
            }
            None => {}
        }
    }
}
