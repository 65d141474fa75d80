//! The one judgement of whether a code object may be used, which builds, `cargo kernels add` and
//! loading at run time all ask for.

use std::collections::BTreeMap;
use std::fmt;

use registry_model::revision::Revision;
use registry_model::text::printable;

use super::{AmdKernel, CodeObject};

/// A reason why a kernel would not load, or would not run as its metadata says.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Defect {
    /// What kind of defect it is.
    pub kind: DefectKind,
    /// The revision of the checks that first looked for it.
    pub since: Revision,
    /// The kernel that has it; `None` if it spoils the whole object.
    pub symbol: Option<String>,
    /// What is wrong, as a clause that " in FILE" can follow.
    pub message: String,
    /// What should have been there.
    pub expected: Option<String>,
    /// What was there.
    pub found: Option<String>,
    /// What to do about it.
    pub fix: String,
}

/// The kinds of [`Defect`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DefectKind {
    /// HIP would refuse the object, crash on it, or write outside the arguments.
    Unloadable,
    /// The kernel takes an argument that HIP cannot pass.
    UnsupportedArg,
    /// The kernel's descriptor contradicts its metadata.
    Descriptor,
}

impl DefectKind {
    /// The code of the finding, by which a kernel's `allow` may waive it.
    pub fn code(self) -> &'static str {
        match self {
            Self::Unloadable => "invalid-binary",
            Self::UnsupportedArg => "unsupported-arg",
            Self::Descriptor => "descriptor",
        }
    }

    /// Whether it keeps the kernel from being used, unless it is waived. Otherwise it is a warning.
    pub fn forbids_use(self) -> bool {
        match self {
            Self::Unloadable | Self::UnsupportedArg | Self::Descriptor => true,
        }
    }
}

impl CodeObject<'_> {
    /// All that speaks against loading this object and launching these `kernels` of it.
    pub fn defects(&self, kernels: &[&AmdKernel<'_>]) -> Vec<Defect> {
        if let Err(error) = self.check_loadable() {
            let defect = Defect::new(DefectKind::Unloadable, None, "the code cannot be loaded");
            return vec![Defect {
                fix: error.to_string(),
                ..defect
            }];
        }
        if kernels.is_empty() {
            return Vec::new();
        }
        let mut descriptions = BTreeMap::<&str, usize>::new();
        for kernel in &self.kernels {
            *descriptions.entry(kernel.name).or_default() += 1;
        }
        let mut defects = Vec::new();
        for kernel in kernels {
            if descriptions.get(kernel.name) > Some(&1) {
                defects.push(described_twice(kernel));
            }
            check_args(kernel, &mut defects);
            check_descriptor(kernel, &mut defects);
        }
        defects
    }
}

impl Defect {
    fn new(kind: DefectKind, kernel: Option<&AmdKernel<'_>>, message: impl Into<String>) -> Self {
        Self {
            kind,
            since: Revision::FIRST,
            symbol: kernel.map(|kernel| kernel.name.to_owned()),
            message: message.into(),
            expected: None,
            found: None,
            fix: String::new(),
        }
    }
}

/// HIP might go by another description than the one that was checked.
fn described_twice(kernel: &AmdKernel<'_>) -> Defect {
    let message = format!(
        "the metadata does not describe `{}` exactly once",
        printable(kernel.name)
    );
    Defect {
        since: Revision::SECOND,
        fix: "leave one entry for it in `amdhsa.kernels`".to_owned(),
        ..Defect::new(DefectKind::Unloadable, Some(kernel), message)
    }
}

fn check_args(kernel: &AmdKernel<'_>, defects: &mut Vec<Defect>) {
    for slot in kernel.slots() {
        if slot.can_be_passed() {
            continue;
        }
        let message = format!(
            "`{}` takes an argument that HIP cannot pass",
            printable(kernel.name)
        );
        defects.push(Defect {
            expected: Some("values, and pointers to global memory".to_owned()),
            found: Some(format!(
                "`{}` at offset {}",
                printable(slot.kind),
                slot.offset
            )),
            fix: "declare local memory inside the kernel, and pass images as buffers".to_owned(),
            ..Defect::new(DefectKind::UnsupportedArg, Some(kernel), message)
        });
    }
}

fn check_descriptor(kernel: &AmdKernel<'_>, defects: &mut Vec<Defect>) {
    let stated = kernel
        .descriptor
        .and_then(|descriptor| descriptor.kernarg_size);
    if let Some(size) = stated
        && size != kernel.kernarg_size
    {
        let message = format!("`{}` contradicts itself", printable(kernel.name));
        defects.push(Defect {
            expected: Some(format!(
                "{} bytes of arguments, as its metadata says",
                kernel.kernarg_size
            )),
            found: Some(format!("{size} in its kernel descriptor")),
            fix: r#"correct `.amdhsa_kernarg_size`, or add `allow = ["descriptor"]`"#.to_owned(),
            ..Defect::new(DefectKind::Descriptor, Some(kernel), message)
        });
    }
}

/// The whole defect on one line.
impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(expected) = &self.expected {
            write!(f, "; expected {expected}")?;
        }
        if let Some(found) = &self.found {
            write!(f, "; found {found}")?;
        }
        write!(f, "; {}", self.fix)
    }
}
