//! What `inspect` learns of one file. These types are the shape of its JSON output, and the text
//! views are drawn from them too. They own their data, as they outlive the decoded containers.

use registry_formats::code_object::{AmdKernel, ArgMetadata};
use registry_formats::container::{GpuCode, OtherFile};
use registry_formats::ptx::{Param, PtxKernel};
use registry_model::target::TargetId;
use serde::{Serialize, Serializer};

use super::arg_lists::{ArgList, ArgLists};
use super::compatibility::Compatibility;
use super::cubins::CubinJson;
use super::uses::{PtxUsesJson, UsesJson};

/// The [`ContainerJson::kind`] of a code object that is in no bundle.
pub const BARE: &str = registry_formats::container::Kind::OBJECT.key;

/// The [`ContainerJson::kind`] of an entry of a kpack archive.
pub const KPACK_OBJECT: &str = "kpack_object";

#[derive(Serialize)]
pub struct FileReport {
    /// The version of this JSON format.
    pub version: u32,
    pub path: String,
    pub size: usize,
    pub containers: Vec<ContainerJson>,
    pub code_objects: Vec<CodeObjectJson>,
    pub fatbins: Vec<FatbinJson>,
    pub ptx_modules: Vec<PtxModuleJson>,
    pub cubins: Vec<CubinJson>,
    /// Where the GPU code of a split library is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<SplitJson>,
    /// What the file seems to be, if nothing in it was read.
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "as_description"
    )]
    pub note: Option<OtherFile>,
    /// Whether it is a kind of binary that carries GPU code in a form that is not read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
    /// Whether it is a library or program for the host.
    #[serde(skip)]
    pub is_host: bool,
    /// The answer to `--target`.
    #[serde(rename = "verdict", skip_serializing_if = "Option::is_none")]
    pub compatibility: Option<Compatibility>,
}

impl FileReport {
    /// Whether the file has GPU code, or leads to some, be that read or not.
    pub fn has_gpu_code(&self) -> bool {
        self.note.is_none() || self.unread
    }

    /// Whether the file may have GPU code of which this report shows nothing.
    pub fn may_hide_code(&self) -> bool {
        self.note.is_some_and(|note| note.gpu_code != GpuCode::None)
    }

    pub fn lists_kernels(&self) -> bool {
        let lists_amd = self
            .code_objects
            .iter()
            .any(|object| !object.kernels.is_empty());
        let lists_ptx = self
            .ptx_modules
            .iter()
            .any(|module| !module.kernels.is_empty());
        lists_amd || lists_ptx || self.cubins.iter().any(|it| !it.kernels.is_empty())
    }

    pub fn has_kernels(&self) -> bool {
        self.code_objects.iter().any(|it| it.kernel_count > 0)
            || self.ptx_modules.iter().any(|it| it.kernel_count > 0)
            || self.cubins.iter().any(|it| it.kernel_count > 0)
    }
}

#[derive(Default, Serialize)]
pub struct ContainerJson {
    /// The kind is `code_object`, `bundle`, `compressed_bundle` or `kpack_object`.
    pub kind: &'static str,
    pub offset: usize,
    pub size: usize,
    pub compression: Option<String>,
    /// The IDs of entries that are not code objects.
    pub other_entries: Vec<String>,
    /// The name of the bundle that a kpack object came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<String>,
    /// The path of the archive that holds a kpack object, and that `offset` is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive: Option<String>,
}

#[derive(Serialize)]
pub struct SplitJson {
    /// The name that each of the library's bundles has in an archive.
    pub bundles: Vec<String>,
    /// Where HIP looks for archives, with `@GFXARCH@` for the target.
    pub search_paths: Vec<String>,
    /// The archives that are there.
    pub archives: Vec<String>,
}

#[derive(Serialize)]
pub struct CodeObjectJson {
    pub target: TargetId,
    pub version: u8,
    pub size: usize,
    /// An index into [`FileReport::containers`].
    pub container: usize,
    /// Why HIP could not load the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unloadable: Option<String>,
    /// What is wrong with single kernels, listed or not, in the order of their names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<DefectJson>,
    /// How many kernels the object has, whether or not they are listed.
    pub kernel_count: usize,
    pub kernels: Vec<AmdKernelJson>,
    pub globals: Vec<GlobalJson>,
}

impl CodeObjectJson {
    pub fn defects_of(&self, kernel: &str) -> &[DefectJson] {
        let start = self
            .defects
            .partition_point(|defect| *defect.kernel < *kernel);
        let end = self
            .defects
            .partition_point(|defect| *defect.kernel <= *kernel);
        &self.defects[start..end]
    }
}

#[derive(Serialize)]
pub struct DefectJson {
    pub kernel: String,
    /// The code of the finding that an audit would give.
    pub code: &'static str,
    pub message: String,
    /// Whether no GPU could start the kernel.
    #[serde(skip)]
    pub cannot_run: bool,
}

#[derive(Serialize)]
pub struct AmdKernelJson {
    pub name: String,
    pub kernarg_size: u32,
    pub kernarg_align: u32,
    pub args: ArgList,
    pub hidden_args: ArgList,
    pub lds_size: u32,
    /// The size of LDS in the descriptor, where that is not the metadata's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub descriptor_lds_size: Option<u32>,
    pub private_size: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dynamic_stack: bool,
    pub max_block_size: u32,
    pub required_block: Option<[u32; 3]>,
    pub wave_size: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub code_size: usize,
    /// `None` unless they were asked for.
    #[serde(flatten)]
    pub uses: Option<UsesJson>,
}

#[derive(Serialize, PartialEq, Eq, Hash)]
pub struct ArgJson {
    pub offset: u32,
    pub size: u32,
    /// The metadata's kind; for PTX, the declared type.
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
}

#[derive(Serialize)]
pub struct GlobalJson {
    pub name: String,
    pub size: u64,
}

#[derive(Serialize)]
pub struct FatbinJson {
    pub offset: usize,
    pub size: usize,
    pub cubins: usize,
    pub lto: usize,
    pub unknown_entries: usize,
    #[serde(skip)]
    pub has_ptx: bool,
}

#[derive(Serialize)]
pub struct PtxModuleJson {
    #[serde(rename = "target", serialize_with = "as_sm")]
    pub sm: u32,
    /// The length of the decoded text, in bytes.
    pub size: usize,
    /// An index into [`FileReport::fatbins`].
    pub fatbin: usize,
    pub compression: Option<String>,
    pub kernel_count: usize,
    pub kernels: Vec<PtxKernelJson>,
}

#[derive(Serialize)]
pub struct PtxKernelJson {
    pub name: String,
    pub kernarg_size: u32,
    pub args: Vec<ArgJson>,
    /// `None` unless they were asked for.
    #[serde(flatten)]
    pub uses: Option<PtxUsesJson>,
}

impl AmdKernelJson {
    pub fn new(kernel: &AmdKernel<'_>, lists: ArgLists) -> Self {
        let entry = kernel.entry();
        let descriptor_lds_size = kernel.descriptor.map(|descriptor| descriptor.lds_size);
        Self {
            name: entry.symbol.to_owned(),
            kernarg_size: entry.kernarg_size,
            kernarg_align: kernel.kernarg_align,
            args: lists.explicit,
            hidden_args: lists.hidden,
            // The report shows what the metadata says. The entry may have the descriptor's size.
            lds_size: kernel.lds_size,
            descriptor_lds_size: descriptor_lds_size.filter(|&size| size != kernel.lds_size),
            private_size: kernel.private_size,
            dynamic_stack: kernel.uses_dynamic_stack(),
            max_block_size: entry.max_block_size,
            required_block: entry.required_block,
            wave_size: kernel.wave_size,
            sgprs: kernel.sgprs,
            vgprs: kernel.vgprs,
            code_size: kernel.code.len(),
            uses: None,
        }
    }
}

impl From<PtxKernel> for PtxKernelJson {
    fn from(kernel: PtxKernel) -> Self {
        Self {
            kernarg_size: kernel.size(),
            args: kernel.params.iter().map(ArgJson::from).collect(),
            name: kernel.name,
            uses: None,
        }
    }
}

impl From<&ArgMetadata<'_>> for ArgJson {
    fn from(arg: &ArgMetadata<'_>) -> Self {
        let slot = arg.slot.owned();
        Self {
            offset: slot.offset,
            size: slot.size,
            kind: slot.kind,
            name: slot.name,
            type_name: arg.type_name.map(str::to_owned),
        }
    }
}

impl From<&Param> for ArgJson {
    fn from(param: &Param) -> Self {
        Self {
            offset: param.offset,
            size: param.size,
            kind: param.to_string(),
            name: None,
            type_name: None,
        }
    }
}

fn as_description<S: Serializer>(
    note: &Option<OtherFile>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    note.map(|note| note.description).serialize(serializer)
}

pub fn as_sm<S: Serializer>(sm: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("sm_{sm}"))
}
