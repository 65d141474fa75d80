//! The code objects of a library of the corpus.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use registry_formats::code_object::CodeObject;
use registry_formats::container;

use crate::kernel::Kernel;

/// A host library, which is read when a test first needs it.
pub struct Library {
    id: &'static str,
    /// For how many targets that can be run it has code.
    targets: usize,
    objects: OnceLock<Objects>,
}

/// Code objects, with an index of their kernels.
#[derive(Default)]
pub struct Objects {
    files: Vec<Vec<u8>>,
    /// For each kernel's name, its position in `files` by target.
    kernels: HashMap<String, BTreeMap<String, usize>>,
}

impl Library {
    pub const fn new(id: &'static str, targets: usize) -> Self {
        Self {
            id,
            targets,
            objects: OnceLock::new(),
        }
    }

    /// The kernel with this name, for each of the library's targets.
    #[track_caller]
    pub fn kernels(&self, name: &str) -> impl Iterator<Item = Kernel> + use<'_> {
        let read = || Objects::read([test_support::corpus(self.id)]);
        self.objects.get_or_init(read).kernels(name, self.targets)
    }
}

impl Objects {
    /// The objects of these files, but for those whose target cannot be run.
    pub fn read(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut objects = Self::default();
        for path in paths {
            container::for_each_object(&fs::read(path).unwrap(), |file| {
                objects.add(file);
                Ok(())
            })
            .unwrap();
        }
        objects
    }

    fn add(&mut self, file: &[u8]) {
        let object = CodeObject::parse(file).unwrap();
        if !registry_cpu::can_run(object.target) {
            return;
        }
        for kernel in &object.kernels {
            let by_target = self.kernels.entry(kernel.name.to_owned()).or_default();
            by_target.insert(object.target.to_string(), self.files.len());
        }
        self.files.push(file.to_vec());
    }

    /// The kernel with this name, for each target. There must be so many `targets`.
    #[track_caller]
    pub fn kernels(&self, name: &str, targets: usize) -> impl Iterator<Item = Kernel> + use<'_> {
        let Some((name, by_target)) = self.kernels.get_key_value(name) else {
            panic!("there is no kernel {name}")
        };
        assert_eq!(by_target.len(), targets, "{name} is in {by_target:?}");
        let files = by_target.values().map(|&index| &self.files[index]);
        files.map(move |file| Kernel::load(file, name))
    }
}
