//! All the evidence that a code object has on a kernel.

use super::{CType, Evidence, dwarf, mangled, metadata};
use crate::Result;
use crate::code_object::{AmdKernel, ArgMetadata, CodeObject};

/// Reads one source of evidence. A new source is a module that implements this, and a line in
/// [`TypeReader::new`].
pub(super) trait EvidenceReader: Send + Sync {
    /// What this source says of `args`, the explicit arguments of `kernel`. `known` is what the
    /// richer sources have said. The caller checks the answer against the layout.
    fn read(
        &self,
        kernel: &AmdKernel<'_>,
        args: &[&ArgMetadata<'_>],
        known: &[Evidence],
    ) -> Result<Option<Evidence>>;
}

/// Reads the types of one code object's kernels.
pub struct TypeReader<'a> {
    /// The reader of each source, the richest first.
    readers: Vec<Box<dyn EvidenceReader + 'a>>,
}

impl<'a> TypeReader<'a> {
    /// A reader for the kernels of `object`.
    pub fn new(object: &CodeObject<'a>) -> Self {
        Self {
            readers: vec![
                Box::new(dwarf::Reader::new(object)),
                Box::new(mangled::Reader),
                Box::new(metadata::Reader),
            ],
        }
    }

    /// What each source says of the explicit arguments of `kernel`, the richest first.
    pub fn evidence(&self, kernel: &AmdKernel<'_>) -> Result<Vec<Evidence>> {
        let args: Vec<_> = kernel.explicit_args().collect();
        let mut known = Vec::new();
        for reader in &self.readers {
            if let Some(evidence) = reader.read(kernel, &args, &known)? {
                known.extend(reconcile_with_layout(evidence, &args));
            }
        }
        Ok(known)
    }
}

/// Returns `evidence` with what the metadata adds to it, unless it contradicts the layout or says
/// nothing.
fn reconcile_with_layout(mut evidence: Evidence, args: &[&ArgMetadata<'_>]) -> Option<Evidence> {
    if evidence.args.len() != args.len() {
        return None;
    }
    for (index, arg) in args.iter().enumerate() {
        let size = evidence.size_of(&evidence.args[index].ty);
        let ty = &mut evidence.args[index].ty;
        // Images, samplers and pointers to LDS are not passed as their C types say.
        if !arg.can_be_passed() {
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
