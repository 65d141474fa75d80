//! Keeps the kernels of one source on one copy of its `__device__` variables.
//!
//! `Device::cpu()` chooses a target for each kernel. Kernels of one source nearly always have the
//! same targets, and so share one object. If they do not, each object would have variables of its
//! own, and one kernel would silently miss what another wrote.

use std::collections::BTreeSet;
use std::sync::Mutex;

use registry_formats::code_object::CodeObject;
use registry_model::code::Object;
use registry_model::target::TargetId;

use crate::base::{Error, ErrorKind, Result, bail, lock};

/// Clang marks each object with a variable whose name starts so. No kernel uses it.
const COMPILATION_MARK: &str = "__hip_cuid_";
const MARK_SIZE: usize = 1;

/// The variables that one device has loaded.
#[derive(Default)]
pub(super) struct LoadedVariables(Mutex<Vec<Build>>);

/// One source, as compiled for one target.
struct Build {
    variant: Option<String>,
    target: TargetId,
    kernels: BTreeSet<String>,
    variables: BTreeSet<String>,
}

impl LoadedVariables {
    /// Adds the variables of `object`, unless one is loaded already from another target's code.
    pub fn add(&self, object: &Object<&str>, bytes: &[u8]) -> Result<()> {
        let new = Build::read(object, bytes)?;
        let mut builds = lock(&self.0);
        for old in builds.iter() {
            if let Some(variable) = new.variable_doubled_in(old) {
                bail!(
                    Unsupported,
                    "another kernel of its source runs as {}, so the two would not share \
                     `{variable}`; choose one GPU with `Device::cpu_as`",
                    old.target
                );
            }
        }
        builds.push(new);
        Ok(())
    }
}

impl Build {
    fn read(object: &Object<&str>, bytes: &[u8]) -> Result<Self> {
        let contents = CodeObject::parse(bytes)
            .map_err(|error| Error::from_source(ErrorKind::InvalidFile, error))?;
        let kernels = contents.kernels.iter().map(|kernel| kernel.name.to_owned());
        let mut variables = BTreeSet::new();
        for global in &contents.globals {
            if !global.name.starts_with(COMPILATION_MARK) {
                variables.insert(global.name.to_owned());
            }
        }
        // A `static` variable is not exported, and shows only by the room that it takes.
        let room = contents
            .image_layout()
            .map_or(0, |layout| layout.variables.len());
        if variables.is_empty() && room > MARK_SIZE {
            variables.insert("static __device__".to_owned());
        }
        Ok(Self {
            variant: object.variant.map(str::to_owned),
            target: object.target,
            kernels: kernels.collect(),
            variables,
        })
    }

    /// A variable that `other` has too, if that is the same source for another target. Paths cannot
    /// tell, as prebuilt objects have one for each target, so a kernel in common does.
    fn variable_doubled_in<'a>(&'a self, other: &'a Self) -> Option<&'a String> {
        let is_same_source =
            self.variant == other.variant && !self.kernels.is_disjoint(&other.kernels);
        if !is_same_source || self.target == other.target {
            return None;
        }
        self.variables.intersection(&other.variables).next()
    }
}
