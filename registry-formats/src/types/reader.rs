//! All the evidence that a code object has on a kernel.

use registry_model::digest::Sha256;

use super::{CType, Evidence, dwarf, mangled, metadata};
use crate::Result;
use crate::code_object::{AmdKernel, ArgMetadata, CodeObject};

/// Why a source that disagrees with the kernel's layout was not read.
pub(super) const OTHER_LAYOUT: &str = "its parameters are not the arguments that the metadata \
    lists; compare them with `cargo kernels inspect --kernel`, and correct whichever is wrong";

/// Reads one source of evidence. A new source is a module that implements this, and a line in
/// [`TypeReader::new`].
pub(super) trait EvidenceReader: Send + Sync {
    /// What this source says of `args`, the explicit arguments of `kernel`. `known` is what the
    /// richer sources have said. There are two answers if only a part was read. The caller checks the answer against the layout.
    fn read(
        &self,
        kernel: &AmdKernel<'_>,
        args: &[&ArgMetadata<'_>],
        known: &[Evidence],
    ) -> Result<Vec<Evidence>>;
}

/// Reads the types of one code object's kernels.
pub struct TypeReader<'a> {
    object: &'a CodeObject<'a>,
    /// The reader of each source, the richest first.
    readers: Vec<Box<dyn EvidenceReader + 'a>>,
}

impl<'a> TypeReader<'a> {
    /// A reader for the kernels of `object`.
    pub fn new(object: &'a CodeObject<'a>) -> Self {
        Self {
            object,
            readers: vec![
                Box::new(dwarf::Reader::new(object)),
                Box::new(mangled::Reader),
                Box::new(metadata::Reader),
            ],
        }
    }

    /// A digest that is the same for equal copies of a kernel; `None` if it can equal no other.
    ///
    /// Copying an `int` takes the same instructions as copying a `float`, so the types count too.
    pub fn fingerprint(&self, kernel: &AmdKernel<'_>) -> Option<Sha256> {
        let of_the_code = self.object.fingerprint(kernel)?;
        // All other evidence comes from the name and the metadata, which that digest covers.
        let sections = [".debug_info", ".zdebug_info"];
        if sections.iter().all(|it| self.object.section(it).is_none()) {
            return Some(of_the_code);
        }
        let evidence = self.evidence(kernel).ok()?;
        Some(Sha256::of(format!("{of_the_code} {evidence:?}").as_bytes()))
    }

    /// What each source says of the explicit arguments of `kernel`, the richest first.
    pub fn evidence(&self, kernel: &AmdKernel<'_>) -> Result<Vec<Evidence>> {
        let args: Vec<_> = kernel.explicit_args().collect();
        let mut known = Vec::new();
        for reader in &self.readers {
            for mut evidence in reader.read(kernel, &args, &known)? {
                if !reconcile_with_layout(&mut evidence, &args) {
                    evidence = Evidence::unread(evidence.source, args.len(), OTHER_LAYOUT);
                }
                // Where there are no arguments, nothing is lost by a source that was not read.
                let is_missed = evidence.unread.is_some() && !args.is_empty();
                if evidence.says_something() || is_missed {
                    known.push(evidence);
                }
            }
        }
        Ok(known)
    }
}

/// Adds to `evidence` what the metadata knows. Returns `false` if it contradicts the layout.
fn reconcile_with_layout(evidence: &mut Evidence, args: &[&ArgMetadata<'_>]) -> bool {
    if evidence.args.len() != args.len() {
        return false;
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
            _ if size.is_some_and(|size| size != arg.size) => return false,
            CType::Pointer { mutable, .. } => *mutable &= metadata::writes(arg) != Some(false),
            // A struct that holds only a pointer is passed as that pointer.
            CType::Unknown | CType::Named(_) | CType::Opaque(..) => {}
            _ if arg.is_pointer() => return false,
            _ => {}
        }
    }
    true
}
