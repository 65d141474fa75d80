//! Keeps the kernels of one source on one copy of its `__device__` variables.
//!
//! `Device::cpu()` chooses a target for each kernel. Kernels of one source nearly always have the
//! same targets, and so share one object. If they do not, each object would have variables of its
//! own, and one kernel would silently miss what another wrote.

use std::sync::Mutex;

use registry_formats::code_object::CodeObject;
use registry_model::code::Object;
use registry_model::target::TargetId;

use crate::base::{Error, ErrorKind, Result, bail, lock};

/// Clang marks each object with a variable whose name starts so. No kernel uses it.
const COMPILATION_MARK: &str = "__hip_cuid_";

/// The variables that one device has loaded.
#[derive(Default)]
pub(super) struct LoadedVariables(Mutex<Vec<Build>>);

/// One source, as compiled for one target.
struct Build {
    path: String,
    variant: Option<String>,
    target: TargetId,
    variables: Vec<String>,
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
                    "another kernel of that file runs as {}, so the two would not share \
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
        let mut variables = Vec::new();
        for global in &contents.globals {
            if !global.name.starts_with(COMPILATION_MARK) {
                variables.push(global.name.to_owned());
            }
        }
        Ok(Self {
            path: object.path.to_owned(),
            variant: object.variant.map(str::to_owned),
            target: object.target,
            variables,
        })
    }

    /// A variable that `other` has too, if that is the same source for another target.
    fn variable_doubled_in(&self, other: &Self) -> Option<&String> {
        let is_same_source = self.path == other.path && self.variant == other.variant;
        if !is_same_source || self.target == other.target {
            return None;
        }
        let mut variables = self.variables.iter();
        variables.find(|name| other.variables.contains(name))
    }
}
