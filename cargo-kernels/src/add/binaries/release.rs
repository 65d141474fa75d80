//! Gathers what the user named, a file or a whole folder, from the catalog.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use registry_audit::binaries::{SideFiles, json_path, ttir_path};
use registry_audit::check::passed_args;
use registry_formats::Error;
use registry_formats::code_object::CodeObject;
use registry_formats::types::TtirParameter;
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::target::TargetId;
use registry_model::triton::TritonNeeds;
use registry_model::types::{Evidence, Source, choose_types, first_unfilled_use};
use registry_pin::catalog::file::{for_each_object, no_code_object};
use registry_pin::catalog::{self, Types};

use super::padding;
use crate::add::NOT_UTF8;
use crate::binary::ObjectPaths;
use crate::{Failure, files, output, parallel};

/// Says whether a symbol is of interest.
pub type Filter<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// The binaries at the path that is being added, in the order of their names.
#[derive(Default)]
pub struct Release {
    pub is_folder: bool,
    /// The names of the folder's files that hold no code.
    pub other_files: Vec<String>,
    /// It is never empty.
    pub objects: Vec<Arc<Object>>,
    /// Every copy of each symbol that is of interest, in the order of the objects.
    pub kernels: BTreeMap<String, Vec<Code>>,
}

/// A file that holds code objects.
#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    /// Its path from the folder that was named, with `/`; or else its own name.
    pub name: String,
    pub size: usize,
    /// Whether it is one code object, and no container.
    pub is_bare: bool,
    /// Whether its code is in kpack archives, which builds cannot read.
    pub is_archived: bool,
}

pub struct Object {
    pub file: File,
    /// The path that `extract` gives it.
    pub own_path: String,
    pub target: TargetId,
    pub sha256: Sha256,
    /// How many kernels it has, of interest or not.
    pub kernel_count: usize,
    /// They are kept only if it has a kernel of interest.
    pub bytes: Option<Arc<[u8]>>,
    /// What Triton wrote beside it, as far as that fits it.
    pub side: SideFiles,
}

/// One kernel of one object.
pub struct Code {
    pub object: Arc<Object>,
    /// Equal copies have the same.
    pub fingerprint: Sha256,
    pub slots: Vec<Slot>,
    pub evidence: Vec<Evidence>,
    /// The names of its padding arguments.
    pub padding: Vec<String>,
    /// What Triton's JSON asks of a launch, if Triton compiled it.
    pub triton: Option<TritonNeeds>,
    /// Its arguments as Triton's `.ttir` has them.
    pub ttir_parameters: Vec<TtirParameter>,
    /// Why it cannot be launched.
    pub obstacle: Option<String>,
}

impl Release {
    /// Reads one file. `bytes` stand for its content.
    pub fn of_file(path: &Path, bytes: &[u8], filter: Filter<'_>) -> Result<Self, Failure> {
        let name = Path::new(path.file_name().unwrap_or_default());
        let read = Self::read(path, name, bytes, filter).map_err(|it| Failure::at(path, it))?;
        match read.objects.is_empty() {
            true => Err(Failure::at(path, no_code_object(bytes))),
            false => Ok(read),
        }
    }

    /// Reads every file in and below `folder`. One that cannot be used is left out, with a warning:
    /// a build's folder has unlinked objects beside the real ones.
    pub fn of_folder(folder: &Path, filter: Filter<'_>) -> Result<Self, Failure> {
        let paths = files::without_repeats(files::visible(folder, usize::MAX)?);
        let name_of = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let read = |path: &PathBuf| {
            Ok(Self::read(
                path,
                &name_of(path),
                &files::open(path)?,
                filter,
            ))
        };
        let contents: Vec<Result<_, Failure>> = paths.par_iter().map(read).collect();
        let mut all = Self {
            is_folder: true,
            ..Self::default()
        };
        for (path, content) in paths.iter().zip(contents) {
            let content = content?.unwrap_or_else(|error| {
                output::warning(format_args!("left out {}: {error}", output::path(path)));
                Self::default()
            });
            if content.objects.is_empty() {
                all.other_files.push(output::portable_path(&name_of(path)));
            }
            all.objects.extend(content.objects);
            for (symbol, copies) in content.kernels {
                all.kernels.entry(symbol).or_default().extend(copies);
            }
        }
        if all.objects.is_empty() {
            let message = "has no AMD code object, and no kernel source in it or below it; name the \
                           folder that has them, or one file";
            return Err(Failure::at(folder, message));
        }
        Ok(all)
    }

    fn read(path: &Path, name: &Path, content: &[u8], filter: Filter<'_>) -> Result<Self, Error> {
        let mut release = Self::default();
        let mut paths = ObjectPaths::of(path);
        for_each_object(path, content, |bundle, bytes| {
            if name.to_str().is_none() {
                return Err(Error::new("it cannot be listed in Cargo.toml", NOT_UTF8));
            }
            let file = File {
                path: path.to_owned(),
                name: output::portable_path(name),
                size: content.len(),
                is_bare: std::ptr::eq(bytes, content),
                is_archived: bundle.is_archived,
            };
            let code = CodeObject::parse(bytes)?;
            release.add(file, paths.next(bundle, code.target), bytes, &code, filter)
        })?;
        Ok(release)
    }

    fn add(
        &mut self,
        file: File,
        own_path: String,
        bytes: &[u8],
        code: &CodeObject<'_>,
        filter: Filter<'_>,
    ) -> Result<(), Error> {
        let wanted: Vec<_> = code.kernels.iter().filter(|it| filter(it.name)).collect();
        let mut side = SideFiles::default();
        if file.is_bare {
            side.json = fs::read(json_path(&file.path)).ok();
            side.ttir = fs::read(ttir_path(&file.path)).ok();
        }
        let mut read = catalog::Object::read(&file.name, bytes, code, &wanted, &side);
        let types = Types::new(code, &side);
        let (side_files, unfit_json) = launch_as_triton(&mut read, &types, &file.path);
        let object = Arc::new(Object {
            file,
            own_path,
            target: code.target,
            sha256: read.identity.sha256,
            kernel_count: read.kernel_count,
            bytes: if wanted.is_empty() { None } else { read.bytes },
            side: side_files,
        });
        let of_the_object = read.defect.map(|it| it.to_string()).or(unfit_json);
        let copies = parallel::try_map(&wanted, |&parsed| {
            let kernel = &read.kernels[parsed.name];
            let mut evidence = types.complete(&kernel.entry, types.stated(parsed.name)?, &[]);
            evidence.retain(|it| it.source != Source::Ttir || it.unread.is_none());
            let mut copy = Code {
                object: Arc::clone(&object),
                fingerprint: types.fingerprint(parsed.name).unwrap_or(object.sha256),
                slots: kernel.slots.clone(),
                evidence,
                padding: padding::names_in(code, parsed),
                triton: kernel.entry.triton,
                ttir_parameters: types
                    .ttir(&kernel.entry)
                    .map_or(Vec::new(), |it| it.parameters),
                obstacle: kernel.obstacle().or_else(|| of_the_object.clone()),
            };
            copy.check_that_a_launch_fills_all();
            Ok::<_, Error>(copy)
        })?;
        for (parsed, copy) in wanted.iter().zip(copies) {
            self.kernels
                .entry(parsed.name.to_owned())
                .or_default()
                .push(copy);
        }
        self.objects.push(object);
        Ok(())
    }
}

/// If the object at `path` is Triton's, holds its kernel to the JSON beside it. Returns the side
/// files that belong with the object, and why the JSON is unfit if it is.
fn launch_as_triton(
    object: &mut catalog::Object,
    types: &Types<'_>,
    path: &Path,
) -> (SideFiles, Option<String>) {
    let mut side = SideFiles::default();
    let (true, Some(kernel)) = (object.is_tritons, object.kernels.values_mut().next()) else {
        return (side, None);
    };
    match kernel.triton.clone() {
        None => {}
        Some(Ok(needs)) => {
            kernel.launch_as_triton(needs, &object.side);
            side.clone_from(&object.side);
        }
        Some(Err(unfit)) => {
            let json = output::path(&json_path(path));
            let why = format!("{json}: {}; {}", unfit.cause, unfit.fix);
            return (side, Some(why));
        }
    }
    if types.ttir(&kernel.entry).is_none() && side.ttir.take().is_some() {
        output::warning(format_args!(
            "{} does not describe the object beside it, so it gives no names or types",
            output::path(&ttir_path(path))
        ));
    }
    (side, None)
}

impl Object {
    /// Where it is, as a path from what the user named. Each object has its own.
    pub fn place(&self) -> String {
        match self.file.is_bare {
            true => self.file.name.clone(),
            false => format!("{}/{}", self.file.name, self.own_path),
        }
    }

    /// Its [`place`](Self::place), with `*` where that names the target.
    pub fn place_for_any_target(&self) -> String {
        let target = self.target;
        let names = [
            target.folder_name(),
            target.to_string(),
            target.processor().to_string(),
        ];
        names
            .iter()
            .fold(self.place(), |place, name| place.replace(name, "*"))
    }
}

impl Code {
    /// What is called padding and yet used must be declared. What the metadata leaves out cannot be.
    fn check_that_a_launch_fills_all(&mut self) {
        let mut args = passed_args(&self.padding, &self.slots, &[], &self.evidence);
        choose_types(&mut args, &self.evidence);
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
