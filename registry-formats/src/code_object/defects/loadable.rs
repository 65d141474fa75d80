//! The defects that spoil a whole object. `CodeObject::defects` looks for these first.

use object::elf::SHT_SYMTAB;
use registry_model::text::printable;

use crate::code_object::{AmdKernel, CodeObject};
use crate::{Error, Result};

impl CodeObject<'_> {
    /// Refuses what is readable, but would make HIP crash or write outside the arguments.
    pub(super) fn check_loadable(&self) -> Result<()> {
        if self.elf.sections.is_empty() {
            return Err(stripped("section headers"));
        }
        if self.elf.section_of_type(SHT_SYMTAB).is_none() {
            return Err(stripped("`.symtab`"));
        }
        if self.target.is_generic() && (self.version < 6 || self.generic_version == 0) {
            return Err(Error::new(
                format_args!(
                    "the code object is for {} but has no generic version",
                    self.target
                ),
                "build it with `-mcode-object-version=6`",
            ));
        }
        if !self.kernels.is_empty() && !self.has_metadata_version {
            return Err(Error::new(
                "the metadata has no `amdhsa.version`, so HIP refuses it",
                "add `amdhsa.version: [1, 2]`, or `[1, 1]` for code object version 4",
            ));
        }
        for kernel in &self.kernels {
            if let Err(error) = check_kernel(kernel) {
                return Err(error.within(format_args!("kernel `{}`", printable(kernel.name))));
            }
        }
        Ok(())
    }
}

fn stripped(part: &str) -> Error {
    Error::new(
        format_args!("the code object has no {part}, which makes HIP crash"),
        "use the unstripped file, or strip it only with `llvm-objcopy --strip-debug`",
    )
}

fn check_kernel(kernel: &AmdKernel<'_>) -> Result<()> {
    if kernel.descriptor.is_none() {
        return Err(Error::new(
            format_args!(
                "its descriptor `{}` is not exported",
                printable(kernel.symbol)
            ),
            "make the kernel's symbol global, and the metadata's `.symbol` its name and `.kd`",
        ));
    }
    let fix = "correct its metadata";
    let mut spans: Vec<_> = kernel
        .args
        .iter()
        .map(|arg| (arg.slot.offset, arg.slot.end()))
        .collect();
    spans.sort_unstable();
    let mut previous_end = 0;
    for (offset, end) in spans {
        if offset < previous_end {
            return Err(Error::new(
                format_args!("two arguments overlap at offset {offset}"),
                fix,
            ));
        }
        previous_end = end;
    }
    if previous_end > kernel.kernarg_size {
        let size = kernel.kernarg_size;
        return Err(Error::new(
            format_args!("its arguments end at {previous_end}, beyond its segment of {size} bytes"),
            fix,
        ));
    }
    Ok(())
}
