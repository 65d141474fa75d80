//! Finds a `__device__` variable by its name, and holds a Rust type against its own.

use registry_model::names::{closeness, without_spaces};

use super::LoadedFunction;
use crate::arg::{KernelArg, mismatch_with_global};
use crate::base::{Result, bail};
use crate::table::Variable;

impl LoadedFunction {
    /// The device address of the global `name` in this function's module, if `T` may stand for it.
    pub fn global<T: KernelArg>(&self, name: &str) -> Result<u64> {
        let module = self.module;
        let variable = self.variable(name)?;
        let symbol = variable.map_or(name, |variable| variable.symbol);
        let expected = size_of::<T>();
        let Some(global) = module.contents.global(symbol, expected)? else {
            bail!(
                NotFound,
                "{} ({}) has no global `{name}`; one that is `static`, or `const` and not `extern`, \
                 cannot be looked up",
                module.path,
                module.target
            );
        };
        let ty = std::any::type_name::<T>();
        if global.size != expected {
            let size = global.size;
            bail!(
                InvalidArgument,
                "the global `{name}` has {size} bytes, but `{ty}` has {expected}"
            );
        }
        let allow = self.kernel.row.allow;
        if let Some(variable) = variable
            && let Some(mismatch) = mismatch_with_global(name, T::SHAPE, variable.shape, allow)
        {
            bail!(
                InvalidArgument,
                "the global `{name}` is no `{ty}`{mismatch}"
            );
        }
        Ok(global.address.expose_provenance() as u64)
    }

    /// Like [`Self::global`], for one that is to be written.
    pub fn mutable_global<T: KernelArg>(&self, name: &str) -> Result<u64> {
        if self
            .variable(name)?
            .is_some_and(|variable| variable.is_const)
        {
            bail!(
                InvalidArgument,
                "the global `{name}` is `const`, so kernels may have its first value built in"
            );
        }
        self.global::<T>(name)
    }

    /// What the audit knows of the global that `name` means, by the rule for the names of kernels.
    fn variable(&self, name: &str) -> Result<Option<&'static Variable>> {
        let all = self.module.variables;
        if let Some(variable) = all.iter().find(|variable| variable.symbol == name) {
            return Ok(Some(variable));
        }
        let spelling = without_spaces(name);
        let fit = |variable: &Variable| closeness([variable.name; 2], &spelling);
        let Some(best) = all.iter().filter_map(fit).max() else {
            return Ok(None);
        };
        // A symbol of just this name is meant, though no more is known of it.
        if self.module.contents.global(name, 0)?.is_some() {
            return Ok(None);
        }
        let mut closest = all.iter().filter(|variable| fit(variable) == Some(best));
        match (closest.next(), closest.next()) {
            (Some(first), Some(second)) => bail!(
                InvalidArgument,
                "`{name}` could be several globals, such as `{}` and `{}`; give its namespace too",
                first.name,
                second.name
            ),
            (only, _) => Ok(only),
        }
    }
}
