//! All the evidence that a code object has on a kernel.

use std::sync::OnceLock;

use super::dwarf::{Dwarf, Sections};
use super::{CType, Evidence, Parameter, Source, mangled, metadata};
use crate::code_object::{AmdKernel, ArgMetadata, CodeObject};
use crate::{Error, Result};

/// Reads the types of one code object's kernels. Its DWARF is indexed once, on first use.
pub struct TypeReader<'a> {
    sections: Sections<'a>,
    dwarf: OnceLock<Result<Dwarf<'a>, String>>,
}

impl<'a> TypeReader<'a> {
    /// A reader for the kernels of `object`.
    pub fn new(object: &CodeObject<'a>) -> Self {
        let section = |name| object.section(name).unwrap_or_default();
        let sections = Sections {
            info: section(".debug_info"),
            abbrev: section(".debug_abbrev"),
            str: section(".debug_str"),
            str_offsets: section(".debug_str_offsets"),
        };
        Self {
            sections,
            dwarf: OnceLock::new(),
        }
    }

    /// What each source says of the explicit arguments of `kernel`, the richest first.
    pub fn evidence(&self, kernel: &AmdKernel<'_>) -> Result<Vec<Evidence>> {
        let dwarf = self
            .dwarf
            .get_or_init(|| Dwarf::parse(self.sections))
            .as_ref();
        let dwarf = dwarf.map_err(|cause| {
            Error::new(
                format_args!("the debug information is damaged ({cause})"),
                "build the file again, or remove that with `llvm-objcopy --strip-debug`",
            )
        })?;
        let args: Vec<_> = kernel.explicit_args().collect();
        let sizes: Vec<_> = args.iter().map(|arg| arg.size).collect();
        let from_name = mangled::parameters(kernel.name, &sizes).map(|types| {
            Evidence::new(
                Source::MangledName,
                types.into_iter().map(Parameter::unnamed).collect(),
            )
        });
        let mut all: Vec<_> = [dwarf.evidence(kernel.name), from_name]
            .into_iter()
            .filter_map(|evidence| fit(evidence?, &args))
            .collect();
        all.extend(metadata::evidence(&args, &all).and_then(|evidence| fit(evidence, &args)));
        Ok(all)
    }
}

/// `evidence` with what the metadata adds to it, unless it contradicts the layout or says nothing.
fn fit(mut evidence: Evidence, args: &[&ArgMetadata<'_>]) -> Option<Evidence> {
    if evidence.args.len() != args.len() {
        return None;
    }
    for (index, arg) in args.iter().enumerate() {
        let size = evidence.size_of(&evidence.args[index].ty);
        let ty = &mut evidence.args[index].ty;
        // Images, samplers and pointers to LDS are not passed as their C types say.
        if !arg.is_pointer() && arg.kind != "by_value" {
            *ty = CType::Unknown;
            continue;
        }
        match ty {
            _ if size.is_some_and(|size| size != arg.size) => return None,
            CType::Pointer { mutable, .. } => *mutable &= metadata::writes(arg) != Some(false),
            // A struct that holds only a pointer is passed as that pointer.
            CType::Unknown | CType::Named(_) | CType::Opaque(..) => {}
            _ if arg.is_pointer() => return None,
            _ => {}
        }
    }
    evidence.says_something().then_some(evidence)
}
