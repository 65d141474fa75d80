//! The one place where a code object becomes kernels, with their layouts, defects and types.
//!
//! Layouts are cheap and types are not, so an [`Object`] is read first, and [`Types`] then tell of
//! the kernels that turn out to matter.

#[cfg(feature = "any-file")]
pub mod file;
pub mod machine_code;
pub mod triton;
mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use registry_audit::binaries::SideFiles;
use registry_audit::prebuilt::SourceObject;
use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject, Defect};
use registry_formats::types::Ttir;
use registry_model::code::{self, Entry};
use registry_model::digest::{Fnv1a, Sha256};
use registry_model::layout::Slot;
use registry_model::triton::TritonNeeds;

use triton::{Metadata, Unfit};
pub use types::Types;

/// A code object, and those of its kernels that were asked for.
pub struct Object {
    /// Which object it is.
    pub identity: code::Object,
    /// By their symbol.
    pub kernels: BTreeMap<String, Kernel>,
    /// How many kernels it has in all.
    pub kernel_count: usize,
    /// A defect of the whole object, for which none of its kernels can be used.
    pub defect: Option<Defect>,
    /// Whether Triton compiled it, as far as it and its side files tell.
    pub is_tritons: bool,
    /// `None` if only the lock knows the object.
    pub bytes: Option<Arc<[u8]>>,
    pub side: SideFiles,
    /// Where it comes from, if `sources` made it.
    pub origin: Option<Arc<SourceObject>>,
}

/// One symbol of an object.
#[derive(Clone)]
pub struct Kernel {
    pub entry: Entry,
    /// `None` if only a lock of format 1 knows the kernel.
    pub wave_size: Option<u32>,
    pub slots: Vec<Slot>,
    pub defects: Vec<Defect>,
    /// What the JSON beside its object asks of a launch, if there is one.
    pub triton: Option<Result<TritonNeeds, Unfit>>,
    /// A digest of its instructions, if there is such a JSON.
    pub code_digest: Option<Fnv1a>,
}

impl Object {
    /// Reads the `wanted` kernels of `code`, which was parsed from `bytes`.
    pub fn read(
        path: &str,
        bytes: &[u8],
        code: &CodeObject<'_>,
        wanted: &[&AmdKernel<'_>],
        side: &SideFiles,
    ) -> Self {
        let json = side.json.as_deref().map(Metadata::parse);
        let mut kernels = BTreeMap::new();
        for &kernel in wanted {
            let triton = json.as_ref().map(|json| match json {
                Ok(metadata) => metadata.launch_of(code, kernel),
                Err(unfit) => Err(unfit.clone()),
            });
            let mut entry = kernel.entry().owned();
            entry.uses_grid_barrier = machine_code::uses_grid_barrier(code, kernel);
            let read = Kernel {
                entry,
                wave_size: Some(kernel.wave_size),
                slots: kernel.slots().iter().map(Slot::owned).collect(),
                defects: Vec::new(),
                triton,
                code_digest: json.is_some().then(|| Fnv1a::of(kernel.code)),
            };
            kernels.insert(kernel.name.to_owned(), read);
        }
        let mut of_the_object = None;
        for defect in code.defects(wanted) {
            match defect.symbol.as_ref().and_then(|it| kernels.get_mut(it)) {
                Some(kernel) => kernel.defects.push(defect),
                None => of_the_object = Some(defect),
            }
        }
        // Triton makes an object for each kernel, so the large ones of libraries need no second look.
        let is_tritons = code.kernels.len() == 1
            && (matches!(json, Some(Ok(_))) || triton::is_signed_by_triton(code));
        Self {
            identity: code::Object {
                path: path.to_owned(),
                target: code.target,
                variant: None,
                code_object_version: code.version,
                sha256: Sha256::of(bytes),
                size: bytes.len() as u64,
            },
            kernels,
            kernel_count: code.kernels.len(),
            defect: of_the_object,
            is_tritons,
            bytes: Some(bytes.into()),
            side: side.clone(),
            origin: None,
        }
    }

    /// Reads all the kernels of an object that `sources` made.
    pub(crate) fn of_source(origin: &Arc<SourceObject>) -> Result<Self, Error> {
        let code = CodeObject::parse(&origin.bytes)?;
        let (all, side) = (Vec::from_iter(&code.kernels), SideFiles::default());
        Ok(Self {
            origin: Some(Arc::clone(origin)),
            ..Self::read(&origin.path, &origin.bytes, &code, &all, &side)
        })
    }

    /// Its code with all the debug information that there is; `None` if only the lock knows it.
    pub fn code_with_types(&self) -> Result<Option<CodeObject<'_>>, Error> {
        let debug = self.origin.as_ref().and_then(|it| it.debug.as_deref());
        let bytes = debug.or(self.bytes.as_deref());
        bytes.map(CodeObject::parse).transpose()
    }

    /// Whether it is a prebuilt object, whose debug information only the lock remembers.
    pub fn is_stripped(&self) -> bool {
        self.origin.as_ref().is_some_and(|it| it.debug.is_none())
    }
}

impl Kernel {
    /// Why no declaration could launch it.
    pub fn obstacle(&self) -> Option<String> {
        if code::is_run_by_the_loader(&self.entry.symbol) {
            let why = "it runs the object's global constructors or destructors, which is the loader's job";
            return Some(why.to_owned());
        }
        let mut defects = self.defects.iter();
        defects
            .find(|it| it.kind.forbids_use())
            .map(Defect::to_string)
    }

    /// Holds its launches to what Triton compiled it for. `side` are the files beside its object.
    pub fn launch_as_triton(&mut self, needs: TritonNeeds, side: &SideFiles) {
        let slots = Vec::from_iter(self.slots.iter().map(Slot::borrowed));
        let read = |text| Ttir::read(text, &self.entry.symbol, &slots, needs.scratch().len());
        let assumes = side.ttir.as_deref().and_then(read).map(|it| it.assumes);
        self.entry.launch_as_triton(needs, assumes);
        // Triton's objects name no argument, but a scratch pointer that is used needs a name.
        for (slot, scratch) in self
            .slots
            .iter_mut()
            .rev()
            .zip(needs.scratch().iter().rev())
        {
            slot.name = Some(scratch.name.to_owned());
        }
    }
}
