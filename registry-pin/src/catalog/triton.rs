//! The JSON file that Triton writes beside each code object. Only that file says how to launch it.

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::producer;
use registry_model::text::{decode_lossy, printable};
use registry_model::triton::TritonNeeds;
use serde::Deserialize;

const COPY_THE_RIGHT_ONE: &str =
    "copy the object and its JSON together, from the one folder where Triton wrote them";

/// The keys of the file that bear on a launch. Not every release of Triton writes those with a default.
#[derive(Debug, Deserialize)]
pub struct Metadata {
    name: String,
    arch: String,
    num_warps: u32,
    warp_size: u32,
    shared: u32,
    num_ctas: Option<u32>,
    #[serde(default)]
    launch_cooperative_grid: bool,
    global_scratch_size: Option<u32>,
    profile_scratch_size: Option<u32>,
    triton_version: Option<String>,
}

/// Why a JSON file cannot say how to launch a kernel.
#[derive(Debug, Clone)]
pub struct Unfit {
    /// What is wrong, as a clause about the file.
    pub cause: String,
    /// What to do about it.
    pub fix: &'static str,
}

/// Whether the object's debug information says that Triton compiled it. It may have none.
pub fn is_signed_by_triton(object: &CodeObject<'_>) -> bool {
    producer(object) == Some(b"triton")
}

impl Metadata {
    /// Reads the file. It fails if that is not JSON, or lacks a key that every release writes.
    pub fn parse(json: &[u8]) -> Result<Self, Unfit> {
        serde_json::from_str(&decode_lossy(json)).map_err(|error| Unfit {
            cause: format!(
                "it is not what Triton writes: {}",
                printable(&error.to_string())
            ),
            fix: COPY_THE_RIGHT_ONE,
        })
    }

    /// The kernel's symbol.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a launch of `kernel` needs. It fails if anything in `object` shows that the
    /// file is another's, or if no launch could meet the needs.
    pub fn launch_of(
        &self,
        object: &CodeObject<'_>,
        kernel: &AmdKernel<'_>,
    ) -> Result<TritonNeeds, Unfit> {
        let needs = self.needs();
        if let Some(cause) = self.difference_from(object, kernel, &needs) {
            return Err(Unfit {
                cause,
                fix: COPY_THE_RIGHT_ONE,
            });
        }
        if let Some(blocks) = self.num_ctas.filter(|&blocks| blocks != 1) {
            return Err(Unfit {
                cause: format!("it asks for clusters of {blocks} blocks, which cannot be launched"),
                fix: "compile the kernel with `num_ctas=1`",
            });
        }
        let used = kernel.entry().lds_size.saturating_add(needs.dynamic_lds);
        let processor = object.target.processor();
        if let Some(limit) = processor.lds_size().filter(|&limit| used > limit) {
            return Err(Unfit {
                cause: format!("it asks for {used} bytes of LDS, but {processor} has {limit}"),
                fix: "compile the kernel with smaller tiles, or a lower `num_stages`",
            });
        }
        Ok(needs)
    }

    fn needs(&self) -> TritonNeeds {
        // Releases passed a null pointer for global scratch long before they wrote its size.
        let has_global_pointer = self.profile_scratch_size.is_some() || self.is_from_3_3_or_3_4();
        TritonNeeds {
            dynamic_lds: self.shared,
            cooperative: self.launch_cooperative_grid,
            global_scratch: self.global_scratch_size.or(has_global_pointer.then_some(0)),
            profile_scratch: self.profile_scratch_size,
        }
    }

    fn is_from_3_3_or_3_4(&self) -> bool {
        let version = self.triton_version.as_deref().unwrap_or_default();
        version.starts_with("3.3.") || version.starts_with("3.4.")
    }

    /// The file holds no digest of its object, so this is all that ties the two.
    fn difference_from(
        &self,
        object: &CodeObject<'_>,
        kernel: &AmdKernel<'_>,
        needs: &TritonNeeds,
    ) -> Option<String> {
        let processor = object.target.processor().to_string();
        let arch = self.arch.split(':').next().unwrap_or_default();
        let threads = u64::from(self.num_warps) * u64::from(self.warp_size);
        let block = [kernel.max_block_size, 1, 1];
        let slots = kernel.slots();
        let last_pointers = slots.iter().rev().take_while(|slot| slot.is_pointer());
        let scratch_pointers = needs.scratch().len();

        let (stated, actual) = if self.name != kernel.name {
            (format!("`{}`", self.name), format!("`{}`", kernel.name))
        } else if arch != processor {
            (self.arch.clone(), format!("code for {processor}"))
        } else if self.warp_size != kernel.wave_size {
            let stated = format!("waves of {}", self.warp_size);
            (stated, format!("waves of {}", kernel.wave_size))
        } else if threads != u64::from(kernel.max_block_size)
            || kernel.required_block.is_some_and(|it| it != block)
        {
            let stated = format!("blocks of {threads} threads");
            let block = kernel.required_block.unwrap_or(block);
            (stated, format!("code for blocks of {block:?}"))
        } else if last_pointers.count() < scratch_pointers {
            let stated = format!("arguments that end in {scratch_pointers} scratch pointers");
            (stated, "other arguments".to_owned())
        } else {
            return None;
        };
        let cause = format!("it is for {stated}, but the object has {actual}");
        Some(printable(&cause).into_owned())
    }
}
