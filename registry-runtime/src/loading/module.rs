//! Code objects on a device. Each is loaded once, and stays for the life of the process: work in
//! flight and captured graphs may use it at any time.

use std::collections::HashMap;
use std::sync::Mutex;

use registry_model::code::BorrowedEntry;
use registry_model::digest::Sha256;
use registry_model::finding;

use super::{Kernel, Processor};
use crate::backend::{Callee, Image, Limits, Module, with_room};
use crate::base::{ErrorKind, Result, lock};
use crate::table::Variable;

/// A symbol in a loaded module.
pub(crate) struct LoadedFunction {
    /// The device of the module.
    pub processor: &'static Processor,
    pub module: &'static LoadedModule,
    pub kernel: &'static Kernel,
    /// What launches are held to. It uses dynamic LDS only if a launch with none is to be refused.
    pub entry: BorrowedEntry<'static>,
    /// Whether each launch is made cooperative.
    pub is_cooperative: bool,
    /// What the device allows this code.
    pub limits: Limits,
    pub callee: Callee,
    pub phases: Vec<LoadedFunction>,
}

/// A loaded code object, and what messages call it.
pub(crate) struct LoadedModule {
    pub path: String,
    pub target: String,
    limits: Limits,
    pub(super) contents: Box<dyn Module>,
    /// Empty for an object that is newer than the audit.
    pub(super) variables: &'static [Variable],
}

/// All that is loaded on one processor.
#[derive(Default)]
pub(super) struct Modules(Mutex<Loaded>);

#[derive(Default)]
struct Loaded {
    modules: HashMap<ModuleKey, &'static LoadedModule>,
    functions: HashMap<FunctionKey, &'static LoadedFunction>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ModuleKey {
    /// The address of the object's row in the table.
    Audited(usize),
    /// The digest of an object that is newer than the audit.
    Newer(Sha256),
}

#[derive(PartialEq, Eq, Hash)]
struct FunctionKey {
    module: ModuleKey,
    kernel_address: usize,
    symbol: String,
}

impl ModuleKey {
    fn of(image: &Image<'_>) -> Self {
        match image.audited {
            Some(object) => Self::Audited(std::ptr::from_ref(object).addr()),
            None => Self::Newer(image.facts.sha256),
        }
    }
}

impl Processor {
    /// Finds `entry` and its `phases` in `image`, which is loaded unless that has been done.
    ///
    /// # Safety
    ///
    /// `image` must have been checked, by the audit or by `CodeObject::defects`. The entries must
    /// describe symbols of it that have the layout of `kernel`.
    pub(super) unsafe fn load(
        &'static self,
        kernel: &'static Kernel,
        image: &Image<'_>,
        entry: BorrowedEntry<'_>,
        phases: &[BorrowedEntry<'_>],
    ) -> Result<&'static LoadedFunction> {
        let mut loaded = lock(&self.modules.0);
        let key = FunctionKey {
            module: ModuleKey::of(image),
            kernel_address: std::ptr::from_ref(kernel).addr(),
            symbol: entry.symbol.to_owned(),
        };
        // Asking for code that is not embedded must fail, whatever was loaded before.
        if image.bytes.is_some()
            && let Some(function) = loaded.functions.get(&key)
        {
            return Ok(function);
        }
        // SAFETY: passed on to the caller.
        let function = unsafe {
            self.module(&mut loaded, image)
                .and_then(|module| self.function(module, kernel, entry, phases))
        };
        let function = function.map_err(|error| {
            let symbol = entry.symbol;
            let object = image.facts;
            error.context(format_args!(
                "cannot load `{symbol}` from {object} on {self}"
            ))
        })?;
        let function = Box::leak(Box::new(function));
        Ok(loaded.functions.entry(key).or_insert(function))
    }

    /// # Safety
    ///
    /// As [`Self::load`].
    unsafe fn module(
        &self,
        loaded: &mut Loaded,
        image: &Image<'_>,
    ) -> Result<&'static LoadedModule> {
        let key = ModuleKey::of(image);
        if image.bytes.is_some()
            && let Some(module) = loaded.modules.get(&key)
        {
            return Ok(module);
        }
        // HIP reports a load that finds the GPU full as any other that fails.
        let when_full = [ErrorKind::OutOfMemory, ErrorKind::Device];
        // SAFETY: passed on to the caller.
        let load = || unsafe { self.backend.load(image) };
        let module = Box::leak(Box::new(LoadedModule {
            path: image.facts.path.into(),
            target: image.facts.target.to_string(),
            limits: self.properties.limits_for(image.facts.target),
            variables: image.audited.map_or(&[], |object| object.variables),
            contents: with_room(self.driver(), &when_full, load)?,
        }));
        Ok(loaded.modules.entry(key).or_insert(module))
    }

    /// # Safety
    ///
    /// As [`Self::load`], and `module` must be this processor's.
    unsafe fn function(
        &'static self,
        module: &'static LoadedModule,
        kernel: &'static Kernel,
        entry: BorrowedEntry<'_>,
        phase_entries: &[BorrowedEntry<'_>],
    ) -> Result<LoadedFunction> {
        let mut phases = Vec::new();
        for &phase in phase_entries {
            // SAFETY: passed on to the caller.
            phases.push(unsafe { self.function(module, kernel, phase, &[]) }?);
        }
        // SAFETY: passed on to the caller.
        let mut callee = unsafe { module.contents.function(&kernel.row, &entry) }?;
        let is_cooperative = entry.is_cooperative(kernel.row.allows(finding::Code::GridBarrier));
        if is_cooperative || entry.assumes.is_some_and(|all| !all.is_empty()) {
            callee = callee.out_of_line();
        }
        let entry = BorrowedEntry {
            assumes: entry.assumes.map(|all| &*all.to_vec().leak()),
            symbol: &*String::from(entry.symbol).leak(),
            uses_dynamic_lds: entry.uses_dynamic_lds
                && !kernel.row.allows(finding::Code::DynamicLds),
            ..entry
        };
        Ok(LoadedFunction {
            processor: self,
            module,
            kernel,
            entry,
            is_cooperative,
            limits: module.limits,
            callee,
            phases,
        })
    }
}

impl LoadedFunction {
    #[inline]
    pub fn is_on(&self, processor: &Processor) -> bool {
        std::ptr::eq(self.processor, processor)
    }
}
