//! What `inspect` learns of one file. Serialised, it is the JSON output.

use registry_formats::{code_object, ptx};
use registry_model::target::TargetId;
use serde::{Serialize, Serializer};

use super::verdict::Verdict;

/// The [`Container::kind`] of a code object that is in no bundle.
pub const BARE: &str = "code_object";

#[derive(Serialize)]
pub struct Report {
    /// The version of this JSON format.
    pub version: u32,
    pub path: String,
    pub size: usize,
    pub containers: Vec<Container>,
    pub code_objects: Vec<CodeObject>,
    pub fatbins: Vec<Fatbin>,
    pub ptx_modules: Vec<PtxModule>,
    /// What the file seems to be, if it holds no GPU code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    /// The answer to `--target`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

impl Report {
    pub fn lists_kernels(&self) -> bool {
        self.code_objects
            .iter()
            .any(|object| !object.kernels.is_empty())
            || self
                .ptx_modules
                .iter()
                .any(|module| !module.kernels.is_empty())
    }
}

#[derive(Serialize)]
pub struct Container {
    /// `code_object`, `bundle` or `compressed_bundle`.
    pub kind: &'static str,
    pub offset: usize,
    pub size: usize,
    pub compression: Option<String>,
    /// The IDs of entries that are not code objects.
    pub other_entries: Vec<String>,
}

#[derive(Serialize)]
pub struct CodeObject {
    #[serde(serialize_with = "as_text")]
    pub target: TargetId,
    pub version: u8,
    pub size: usize,
    /// An index into [`Report::containers`].
    pub container: usize,
    /// Why HIP could not load it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unloadable: Option<String>,
    /// How many kernels it has, whichever are listed.
    pub kernel_count: usize,
    pub kernels: Vec<Kernel>,
    pub globals: Vec<Global>,
}

#[derive(Serialize)]
pub struct Kernel {
    pub name: String,
    pub kernarg_size: u32,
    pub kernarg_align: u32,
    pub args: Vec<Arg>,
    pub hidden_args: Vec<Arg>,
    pub lds_size: u32,
    pub private_size: u32,
    pub max_block_size: u32,
    pub required_block: Option<[u32; 3]>,
    pub wave_size: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub code_size: usize,
}

#[derive(Serialize, PartialEq, Eq, Hash)]
pub struct Arg {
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
pub struct Global {
    pub name: String,
    pub size: u64,
}

#[derive(Serialize)]
pub struct Fatbin {
    pub offset: usize,
    pub size: usize,
    pub cubins: usize,
    pub lto: usize,
    pub unknown_entries: usize,
}

#[derive(Serialize)]
pub struct PtxModule {
    #[serde(rename = "target", serialize_with = "as_sm")]
    pub sm: u32,
    /// Bytes of decoded text.
    pub size: usize,
    /// An index into [`Report::fatbins`].
    pub fatbin: usize,
    pub compression: Option<String>,
    pub kernel_count: usize,
    pub kernels: Vec<PtxKernel>,
}

#[derive(Serialize)]
pub struct PtxKernel {
    pub name: String,
    pub kernarg_size: u32,
    pub args: Vec<Arg>,
}

impl From<&code_object::AmdKernel<'_>> for Kernel {
    fn from(kernel: &code_object::AmdKernel<'_>) -> Self {
        let args = |hidden: bool| {
            kernel
                .args
                .iter()
                .filter(|arg| arg.is_hidden() == hidden)
                .map(Arg::from)
                .collect()
        };
        Self {
            name: kernel.name.to_owned(),
            kernarg_size: kernel.kernarg_size,
            kernarg_align: kernel.kernarg_align,
            args: args(false),
            hidden_args: args(true),
            lds_size: kernel.lds_size,
            private_size: kernel.private_size,
            max_block_size: kernel.max_block_size,
            required_block: kernel.required_block,
            wave_size: kernel.wave_size,
            sgprs: kernel.sgprs,
            vgprs: kernel.vgprs,
            code_size: kernel.code.len(),
        }
    }
}

impl From<&code_object::ArgMetadata<'_>> for Arg {
    fn from(arg: &code_object::ArgMetadata<'_>) -> Self {
        Self {
            offset: arg.offset,
            size: arg.size,
            kind: arg.kind.to_owned(),
            name: arg.name.map(str::to_owned),
            type_name: arg.type_name.map(str::to_owned),
        }
    }
}

impl From<ptx::PtxKernel> for PtxKernel {
    fn from(kernel: ptx::PtxKernel) -> Self {
        let args = kernel.params.iter().map(|param| Arg {
            offset: param.offset,
            size: param.size,
            kind: param.to_string(),
            name: None,
            type_name: None,
        });
        Self {
            kernarg_size: kernel.size(),
            args: args.collect(),
            name: kernel.name,
        }
    }
}

pub fn as_text<S: Serializer>(target: &TargetId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(target)
}

fn as_sm<S: Serializer>(sm: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("sm_{sm}"))
}
