//! The one judgement of whether a code object may be used, which builds, `cargo kernels add` and
//! loading at run time all ask for.

mod arguments;
mod contradictions;
mod hardware;
mod loadable;
pub(super) mod relocations;
mod stub;

use std::collections::HashMap;
use std::fmt;

use registry_model::finding::Code;
use registry_model::text::printable;

use super::{AmdKernel, CodeObject};
use crate::Error;
use hardware::Hardware;

/// A reason why a kernel would not load, or would not run as its metadata says.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Defect {
    /// What kind of defect it is.
    pub kind: DefectKind,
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
    /// HIP would refuse the object, crash on it, or write outside the arguments; or no GPU could
    /// start the kernel.
    Unloadable,
    /// The kernel takes an argument that HIP cannot pass.
    UnsupportedArg,
    /// The kernel takes arguments, but its metadata lists none.
    UnlistedArgs,
    /// The kernel's descriptor contradicts its metadata.
    Descriptor,
    /// The kernel does nothing, or nothing but fail.
    Stub,
    /// Nothing bounds the stack that the kernel needs.
    DynamicStack,
}

impl DefectKind {
    /// The code of the finding, by which a kernel's `allow` may waive it.
    pub fn code(self) -> Code {
        match self {
            Self::Unloadable => Code::InvalidBinary,
            Self::UnsupportedArg => Code::UnsupportedArg,
            Self::UnlistedArgs => Code::FieldLayout,
            Self::Descriptor => Code::Descriptor,
            Self::Stub => Code::EmptyKernel,
            Self::DynamicStack => Code::DynamicStack,
        }
    }

    /// Whether it keeps the kernel from being used, unless it is waived. Otherwise it is a warning.
    pub fn forbids_use(self) -> bool {
        self != Self::DynamicStack
    }
}

impl CodeObject<'_> {
    /// All that speaks against loading this object and launching these `kernels` of it.
    pub fn defects(&self, kernels: &[&AmdKernel<'_>]) -> Vec<Defect> {
        if let Err(error) = self.check_loadable() {
            return vec![Defect::of_object(&error)];
        }
        let mut defects = Vec::new();
        if let Err(error) = relocations::check(&self.elf) {
            defects.push(Defect::of_object(&error));
        }
        if kernels.is_empty() {
            return defects;
        }
        let mut descriptions = HashMap::<&str, usize>::with_capacity(self.kernels.len());
        for kernel in &self.kernels {
            *descriptions.entry(kernel.name).or_default() += 1;
        }
        let has_repeats = descriptions.len() < self.kernels.len();
        let hardware = Hardware::of(self.target.processor());
        for kernel in kernels {
            if has_repeats && descriptions.get(kernel.name) > Some(&1) {
                defects.push(described_twice(kernel));
            }
            if kernel.function_size.is_none() {
                defects.push(without_function(kernel));
            }
            arguments::check(kernel, &mut defects);
            if let Some(descriptor) = &kernel.descriptor {
                contradictions::check(kernel, descriptor, hardware.as_ref(), &mut defects);
                hardware::check_addresses(self, kernel, descriptor, &mut defects);
                if let Some(hardware) = &hardware {
                    hardware.check(kernel, descriptor, &mut defects);
                }
            }
            hardware::check_block(kernel, &mut defects);
            defects.extend(stub::check(self, kernel));
            if kernel.uses_dynamic_stack() {
                defects.push(dynamic_stack(kernel));
            }
        }
        defects
    }
}

impl Defect {
    /// A defect that spoils the whole object. Its `fix` has both the cause and the fix.
    fn of_object(error: &Error) -> Self {
        Self {
            fix: error.to_string(),
            ..Self::new(DefectKind::Unloadable, None, "the code cannot be loaded")
        }
    }

    fn new(kind: DefectKind, kernel: Option<&AmdKernel<'_>>, message: impl Into<String>) -> Self {
        Self {
            kind,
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
        fix: "leave one entry for it in `amdhsa.kernels`".to_owned(),
        ..Defect::new(DefectKind::Unloadable, Some(kernel), message)
    }
}

fn without_function(kernel: &AmdKernel<'_>) -> Defect {
    let message = format!("HIP cannot find `{}`", printable(kernel.name));
    let fix =
        "give the kernel's label the metadata's `.name`, `.globl` and a `.type` of `@function`";
    Defect {
        found: Some("no exported function of that name".to_owned()),
        fix: fix.to_owned(),
        ..Defect::new(DefectKind::Unloadable, Some(kernel), message)
    }
}

fn dynamic_stack(kernel: &AmdKernel<'_>) -> Defect {
    let message = format!("`{}` needs a stack of unknown size", printable(kernel.name));
    let found = "a dynamic stack; HIP gives it 1 KiB a thread unless its fixed part or \
                 `hipLimitStackSize` is more, and an overflow is not reported";
    let fix = "remove recursion, calls through pointers and `alloca`; or, if that stack is enough, \
               add `allow = [\"dynamic-stack\"]`";
    Defect {
        found: Some(found.to_owned()),
        fix: fix.to_owned(),
        ..Defect::new(DefectKind::DynamicStack, Some(kernel), message)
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
