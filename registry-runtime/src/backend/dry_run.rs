//! A device that poses as a GPU and runs nothing. Host memory stands in for its globals.

use registry_model::code::BorrowedEntry;
use registry_model::target::TargetId;

use super::{
    Backend, Callee, Extents, Geometry, Global, Handle, Image, Launcher, Limits, Module,
    Properties, Runs,
};
use crate::base::Result;
use crate::table::Row;
use globals::Globals;

/// A dry run of a GPU with this target.
pub(crate) struct DryRun(pub TargetId);

impl Backend for DryRun {
    fn identity(&self) -> String {
        format!("a dry run of {}", self.0)
    }

    fn properties(&self) -> Result<Properties> {
        Ok(Properties {
            name: "dry run".into(),
            description: self.identity(),
            target_text: self.0.to_string(),
            runs: Runs::CodeFor(self.0),
            ordinal: None,
            memory: 0,
            pci_address: None,
            wave_size: Some(self.0.processor().wave_size()),
            compute_units: None,
            limits: Limits::of(self.0),
        })
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        Ok(Box::new(Globals::new(image.required_bytes()?)?))
    }
}

/// The globals are all that a dry run keeps of a code object.
impl Module for Globals {
    unsafe fn function(&self, _: &'static Row, _: &BorrowedEntry<'_>) -> Result<Callee> {
        Ok(Callee::Indirect(Box::new(DoNothing)))
    }

    fn global(&self, name: &str, expected_size: usize) -> Result<Option<Global>> {
        self.get(name, expected_size)
    }
}

struct DoNothing;

impl Launcher for DoNothing {
    unsafe fn launch(&self, _: Handle, _: Geometry, _: &[u8], _: Extents<'_>) -> Result<()> {
        Ok(())
    }
}

#[cfg(feature = "load")]
mod globals {
    use std::collections::HashMap;
    use std::ptr::{null_mut, with_exposed_provenance_mut};
    use std::sync::OnceLock;

    use registry_formats::code_object::CodeObject;

    use crate::backend::Global;
    use crate::base::{Error, ErrorKind, Result};

    /// The globals of one code object, each given host memory when it is first used.
    pub struct Globals(HashMap<&'static str, Variable>);

    struct Variable {
        size: usize,
        initial: &'static [u8],
        address: OnceLock<usize>,
    }

    impl Globals {
        pub fn new(object: &[u8]) -> Result<Self> {
            // A module is never unloaded.
            let object = CodeObject::parse(object.to_vec().leak())
                .map_err(|error| Error::from_source(ErrorKind::InvalidFile, error))?;
            let mut variables = HashMap::new();
            for global in &object.globals {
                variables.entry(global.name).or_insert(Variable {
                    size: global.size.try_into().unwrap_or(usize::MAX),
                    initial: global.data.unwrap_or_default(),
                    address: OnceLock::new(),
                });
            }
            Ok(Self(variables))
        }

        /// The file may claim any size, so a global only gets memory if it has `expected_size`.
        pub fn get(&self, name: &str, expected_size: usize) -> Result<Option<Global>> {
            let Some(variable) = self.0.get(name) else {
                return Ok(None);
            };
            let size = variable.size;
            let mut address = null_mut();
            if size == expected_size {
                let allocate = || allocate(size, variable.initial);
                address = with_exposed_provenance_mut(*variable.address.get_or_init(allocate));
            }
            Ok(Some(Global { address, size }))
        }
    }

    /// The address of `size` bytes that start with `initial`, go on with zeros, and are never freed.
    fn allocate(size: usize, initial: &[u8]) -> usize {
        let words = vec![0u128; size.div_ceil(16)].leak();
        bytemuck::cast_slice_mut(words)[..initial.len()].copy_from_slice(initial);
        words.as_mut_ptr().expose_provenance()
    }
}

#[cfg(not(feature = "load"))]
mod globals {
    use crate::backend::Global;
    use crate::base::{Result, bail};

    /// Without a reader of code objects, no global can be found.
    pub struct Globals;

    impl Globals {
        pub fn new(_object: &[u8]) -> Result<Self> {
            Ok(Self)
        }

        pub fn get(&self, _name: &str, _expected_size: usize) -> Result<Option<Global>> {
            bail!(
                Unsupported,
                "globals in a dry run need the `load` feature of registry-runtime"
            )
        }
    }
}
