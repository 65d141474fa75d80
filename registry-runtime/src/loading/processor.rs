//! What all handles to one device share for the life of the process.

use std::fmt;

use registry_model::target::{ParseError, TargetId};

use super::module::Modules;
use crate::backend::{Backend, Driver, Properties};
use crate::base::{AppendList, Error, ErrorKind, Result, bail};

/// A GPU, the CPU, or a target that dry runs pose as. Loaded code belongs to one.
pub(crate) struct Processor {
    pub(super) backend: Box<dyn Backend>,
    /// The backend's [`Backend::identity`].
    identity: String,
    pub properties: Properties,
    pub(super) modules: Modules,
}

impl Processor {
    /// The one processor of the device that `backend` stands for.
    pub fn of(backend: Box<dyn Backend>) -> Result<&'static Self> {
        static PROCESSORS: AppendList<Processor> = AppendList::new();
        let identity = backend.identity();
        let is_same = |processor: &Self| processor.identity == identity;
        if let Some(processor) = PROCESSORS.find(is_same) {
            return Ok(processor);
        }
        let new = Self {
            properties: backend.properties()?,
            backend,
            identity: identity.clone(),
            modules: Modules::default(),
        };
        Ok(PROCESSORS.find_or_push(is_same, new))
    }

    /// Those of [`Backend::siblings`] that can be opened.
    pub(super) fn siblings(&self) -> impl Iterator<Item = &'static Self> {
        self.backend.siblings().into_iter().flat_map(Self::of)
    }

    pub fn free_memory(&self) -> Result<u64> {
        self.backend.free_memory()
    }

    pub fn driver(&self) -> &dyn Driver {
        self.backend.driver()
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.properties.description)
    }
}

/// Parses a device's target ID, as a user wrote it.
pub(crate) fn parse_target(text: &str) -> Result<TargetId> {
    let target: TargetId = text
        .parse()
        .map_err(|error: ParseError| Error::from_source(ErrorKind::InvalidArgument, error))?;
    if target.is_generic() {
        bail!(
            InvalidArgument,
            "`{target}` is a generic target; name one of the GPUs it covers"
        );
    }
    Ok(target)
}
