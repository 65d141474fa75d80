//! From a binary, or a folder of them, to what is compared.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use registry_audit::binaries::{SideFiles, json_path, ttir_path};
use registry_formats::code_object::CodeObject;
use registry_formats::container::{self, GpuCode, OtherFile};
use registry_formats::cubin::{self, Cubin};
use registry_formats::fatbin::{Fatbin, PtxEntry};
use registry_formats::{Error, Result, kpack, ptx};
use registry_model::digest::Sha256;
use registry_model::layout::{Place, Slot};
use registry_model::types::{Evidence, named_slots};
use registry_pin::catalog::file::{self, BinaryFile, Part};
use registry_pin::catalog::{Object, Types};
use registry_pin::changes::{Code, Site, Summary};

use crate::{Failure, files, output, parallel};

/// The GPU code of one side of a comparison.
#[derive(Default)]
pub struct Side {
    pub summary: Summary,
    unread: Vec<Unread>,
    /// The split libraries in a folder whose code was not found.
    pub missing: Vec<Failure>,
}

/// All the GPU code of one file that is in forms which are not read, such as bitcode.
struct Unread {
    path: String,
    /// The path from the folder that is compared, if one is.
    file: Option<String>,
    digest: Sha256,
}

/// What a file holds, or a part of one.
#[derive(Default)]
pub struct Content {
    kernels: Vec<Found>,
    /// The digest of each piece of code that is not read.
    unread: Vec<Sha256>,
    /// Whether it has any bundle, code object, archive entry, fatbin or cubin.
    pub has_containers: bool,
    pub missing_archive: Option<Error>,
}

/// A kernel as one code object, cubin or PTX module has it.
struct Found {
    name: String,
    site: Site,
    slots: Vec<Slot>,
    evidence: Vec<Evidence>,
    code: Code,
}

impl Side {
    /// Reads all the binaries in `folder` and below it.
    pub fn of_folder(folder: &Path) -> Result<Self, Failure> {
        let paths = files::walk(folder)?;
        let contents = parallel::try_map(&paths, |path| Content::of(path, &files::open(path)?))?;
        let mut side = Self::default();
        for (path, content) in paths.iter().zip(contents) {
            let file = output::portable_path(path.strip_prefix(folder).unwrap_or(path));
            side.add(path, Some(file), content);
        }
        if side.summary.kernels.is_empty() {
            let message = "has no file with a kernel that can be compared; see what it holds with \
                           `cargo kernels inspect`";
            return Err(Failure::at(folder, message));
        }
        Ok(side)
    }

    pub fn add(&mut self, path: &Path, file: Option<String>, mut content: Content) {
        for mut found in content.kernels {
            let known = self.summary.kernels.entry(found.name).or_default();
            known.add_layout(named_slots(&found.slots, &found.evidence));
            for evidence in &found.evidence {
                known.add_evidence(evidence);
            }
            found.code.file.clone_from(&file);
            known.add_code(found.site, found.code);
        }
        if !content.unread.is_empty() {
            content.unread.sort();
            let digests: Vec<u8> = content.unread.iter().flat_map(|it| it.0).collect();
            self.unread.push(Unread {
                path: output::portable_path(path),
                file,
                digest: Sha256::of(&digests),
            });
        }
        let missing = content.missing_archive;
        self.missing.extend(missing.map(|it| Failure::at(path, it)));
    }

    /// The paths of the files whose unread code `other` lacks: in the same file, or in any if that
    /// file is gone.
    pub fn unread_not_in(&self, other: &Self) -> Vec<&str> {
        let files: HashSet<_> = other.unread.iter().map(|it| &it.file).collect();
        let anywhere: HashSet<_> = other.unread.iter().map(|it| it.digest).collect();
        let in_place: HashSet<_> = other
            .unread
            .iter()
            .map(|it| (&it.file, it.digest))
            .collect();
        let mut paths = Vec::new();
        for Unread { path, file, digest } in &self.unread {
            let has_moved = !files.contains(file) && anywhere.contains(digest);
            if !has_moved && !in_place.contains(&(file, *digest)) {
                paths.push(path.as_str());
            }
        }
        paths
    }
}

impl Content {
    /// `bytes` are those of the file at `path`.
    pub fn of(path: &Path, bytes: &[u8]) -> Result<Self, Failure> {
        read_file(path, bytes).map_err(|error| Failure::at(path, error))
    }

    fn append(&mut self, pieces: Vec<Self>) {
        for piece in pieces {
            self.kernels.extend(piece.kernels);
            self.unread.extend(piece.unread);
        }
    }

    fn add_cubin(&mut self, sm: u32, cubin: &Cubin<'_>) {
        let digests = cubin.code_digests();
        self.unread.extend(digests.for_other_modules);
        for (digest, kernel) in digests.of_kernels.into_iter().zip(&cubin.kernels) {
            let site = Site::of_cubin(sm);
            let found = Found::of_nvidia(kernel.name.clone(), site, &kernel.params, digest);
            self.kernels.push(found);
        }
    }
}

impl Found {
    fn of_nvidia(name: String, site: Site, params: &[Place], digest: Sha256) -> Self {
        Self {
            name,
            site,
            slots: params.iter().copied().map(Slot::at).collect(),
            evidence: Vec::new(),
            code: Code {
                file: None,
                digest,
                entries: Vec::new(),
            },
        }
    }
}

fn read_file(path: &Path, bytes: &[u8]) -> Result<Content> {
    if let Some(sm) = cubin::target_of(bytes) {
        let mut content = Content {
            has_containers: true,
            ..Content::default()
        };
        content.add_cubin(sm, &Cubin::parse(bytes)?);
        return Ok(content);
    }
    let file = BinaryFile::open(path, bytes)?;
    let (parts, fatbins) = (file.parts()?, file.fatbins()?);
    let mut side = SideFiles::default();
    if !parts.is_empty() {
        side.json = fs::read(json_path(path)).ok();
        side.ttir = fs::read(ttir_path(path)).ok();
    }
    let mut all = Content {
        has_containers: !parts.is_empty() || !fatbins.is_empty(),
        missing_archive: file.missing_archive(&parts),
        ..Content::default()
    };
    all.append(parallel::try_map(&parts, |part| read_part(part, &side))?);
    all.append(parallel::try_map(&fatbins, read_fatbin)?);
    // A static archive or a zip file may have more code than that which lies in it unpacked.
    let is_all_found = all.has_containers
        && (container::is_host(bytes)
            || kpack::is_archive(bytes)
            || file.containers.first().is_some_and(|it| it.offset == 0)
            || fatbins.first().is_some_and(|it| it.offset == 0));
    if !is_all_found && file.split.is_none() && may_hide_code(OtherFile::of(bytes)) {
        all.unread.push(Sha256::of(bytes));
    }
    Ok(all)
}

/// Folders are full of files in no known format, such as images, which are no reason for alarm.
fn may_hide_code(file: OtherFile) -> bool {
    file.gpu_code != GpuCode::None && file != OtherFile::UNKNOWN
}

fn read_part(part: &Part<'_>, side: &SideFiles) -> Result<Content> {
    let mut content = Content::default();
    content.append(part.read(|codes| parallel::try_map(codes, |code| read_code(code, side)))?);
    Ok(content)
}

fn read_code(code: &file::Code<'_>, side: &SideFiles) -> Result<Content> {
    let mut content = Content::default();
    match code {
        file::Code::Object(bytes) => content.kernels = read_object(bytes, side)?,
        file::Code::Other { bytes, .. } => content.unread.push(Sha256::of(bytes)),
    }
    Ok(content)
}

fn read_object(bytes: &[u8], side: &SideFiles) -> Result<Vec<Found>> {
    let code = CodeObject::parse(bytes)?;
    let object = Object::read("", bytes, &code, &Vec::from_iter(&code.kernels), side);
    let types = Types::new(&code, side);
    let digests = code.code_digests();
    let mut found = Vec::new();
    for (name, mut kernel) in object.kernels {
        if let Some(Ok(needs)) = kernel.triton {
            kernel.launch_as_triton(needs, side);
        }
        let digest = *digests.get(&*name).unwrap_or(&object.identity.sha256);
        found.push(Found {
            site: Site::of_target(code.target),
            slots: kernel.slots,
            evidence: types.complete(&kernel.entry, types.stated(&name)?, &[]),
            code: Code {
                file: None,
                digest,
                entries: vec![(kernel.entry, kernel.wave_size)],
            },
            name,
        });
    }
    Ok(found)
}

fn read_fatbin(fatbin: &Fatbin<'_>) -> Result<Content> {
    let mut content = Content::default();
    let mut unread = fatbin.unread_payloads();
    fatbin.read_cubins_unless_ptx(|entry, cubin| match cubin {
        Ok(cubin) => content.add_cubin(entry.sm, &cubin),
        Err(_) => unread.push(entry.stored()),
    });
    content.unread.extend(unread.into_iter().map(Sha256::of));
    content.append(parallel::try_map(fatbin.ptx_entries(), read_ptx)?);
    Ok(content)
}

fn read_ptx(entry: &PtxEntry<'_>) -> Result<Content> {
    let text = entry.decode()?;
    let kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
    let digests = ptx::code_digests(&text, &kernels);
    let mut content = Content {
        // Calls are not followed from one module into another.
        unread: digests.for_other_modules,
        ..Content::default()
    };
    for (digest, kernel) in digests.of_kernels.into_iter().zip(kernels) {
        let places = Vec::from_iter(kernel.params.iter().map(|param| param.place()));
        let site = Site::of_ptx(entry.sm);
        let found = Found::of_nvidia(kernel.name, site, &places, digest);
        content.kernels.push(found);
    }
    Ok(content)
}
