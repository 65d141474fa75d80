//! Chooses a kernel's code for a device.

use std::fmt;

use registry_model::target::{TargetId, best_for};
use registry_model::text::closest;

use super::{Kernel, LoadedFunction, Processor, member};
use crate::backend::{Image, Runs};
use crate::base::{Error, ErrorKind, Rejection, Result, bail};
use crate::table::Code;

/// Which of a kernel's code the user asks for, whatever the device.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub kernel: &'static Kernel,
    /// The name of a family's member, as the user wrote it.
    pub member: Option<&'a str>,
    pub variant: Option<&'a str>,
    /// Whether the user vouches for code that the lock does not pin.
    #[cfg_attr(not(feature = "load"), expect(dead_code))]
    pub allows_newer: bool,
}

impl Choice<'_> {
    /// Loads the best embedded code on `processor`, unless that has been done.
    pub fn load(&self, processor: &'static Processor) -> Result<&'static LoadedFunction> {
        let code = self.best(Destination::Device(processor))?;
        let image = Image::audited(code.object, code.bytes());
        // SAFETY: the object and the entries are the table's, which the audit has checked.
        unsafe { processor.load(self.kernel, &image, code.entry, code.phases) }
    }

    /// The audited code that suits `destination` best.
    pub fn best(&self, destination: Destination) -> Result<&'static Code> {
        let mut suitable = Vec::new();
        let mut rejections = Vec::new();
        for code in self.member_code()? {
            match self.check(code, destination) {
                Ok(()) => suitable.push(code),
                Err(reason) => rejections.push(Rejection::new(code.object.facts, reason)),
            }
        }
        match destination.best(suitable, |code| code.object.facts.target) {
            Some(code) => Ok(code),
            None => Err(self.no_code(destination, "").with_rejections(rejections)),
        }
    }

    /// The chosen member's code in every variant and for every target.
    pub(super) fn member_code(&self) -> Result<&'static [Code]> {
        let kernel = self.kernel;
        let name = kernel.name();
        let code = match self.member {
            Some(member) => member::code_of(kernel, member)?,
            None if kernel.row.family => bail!(
                InvalidArgument,
                "`{name}` is a family; choose one with `.select().member(name)`"
            ),
            None => kernel.code(),
        };
        // Asking the member first spares a walk through the whole family.
        if let Some(variant) = self.variant
            && !code.iter().any(|code| code.variant() == Some(variant))
            && !kernel.variants().contains(&variant)
        {
            let advice = names_to_try(variant, kernel.variants());
            bail!(NotFound, "`{name}` has no variant `{variant}`; {advice}");
        }
        Ok(code)
    }

    /// Checks that `code` is of the chosen variant and runs on `destination`, or says why not.
    pub fn check(&self, code: &Code, destination: Destination) -> Result<(), String> {
        match code.variant() {
            variant if variant == self.variant => {
                destination.check_target(code.object.facts.target)
            }
            Some(variant) => Err(format!("it belongs to the variant `{variant}`")),
            None => Err("it belongs to no variant".into()),
        }
    }

    /// The error for a search that found nothing. `place` says where it was made.
    pub(super) fn no_code(&self, destination: Destination, place: &str) -> Error {
        let message = format!("{self} has no code for {destination}{place}");
        let mut error = Error::new(ErrorKind::NoCode, message);
        let Destination::Device(processor) = destination else {
            return error;
        };
        if let Some(hint) = processor.backend.no_code_hint() {
            error = error.hint(hint);
        }
        // A desktop's integrated GPU is often number 0.
        if !self.runs_on(processor)
            && let Some(other) = processor.siblings().find(|&other| self.runs_on(other))
            && let Some(ordinal) = other.properties.ordinal
        {
            error = error.hint(format_args!(
                "it has code for {other}, which is `Device::open({ordinal})`"
            ));
        }
        error
    }

    fn runs_on(&self, processor: &'static Processor) -> bool {
        let mut all_code = self.member_code().into_iter().flatten();
        all_code.any(|code| self.check(code, Destination::Device(processor)).is_ok())
    }
}

impl fmt::Display for Choice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(variant) = self.variant {
            write!(f, "the variant `{variant}` of ")?;
        }
        write!(f, "`{}`", self.member.unwrap_or(self.kernel.name()))
    }
}

/// Tells a user who wrote `wrong` which `names` there are.
pub(super) fn names_to_try(wrong: &str, names: Vec<&str>) -> String {
    match closest(wrong, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "it has none".into(),
        None if names.len() <= 8 => format!("it has `{}`", names.join("`, `")),
        None => format!("it has {}, such as `{}`", names.len(), names[0]),
    }
}

/// What the code must run on.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Device(&'static Processor),
    /// A GPU that is known only by its target ID.
    Target(TargetId),
}

impl Destination {
    fn runs(self) -> Runs {
        match self {
            Self::Device(processor) => processor.properties.runs,
            Self::Target(target) => Runs::CodeFor(target),
        }
    }

    /// Checks that a code object for `target` runs here, or says why not.
    pub(super) fn check_target(self, target: TargetId) -> Result<(), String> {
        match self.runs() {
            Runs::CodeFor(gpu) => target
                .runs_on(&gpu)
                .map_err(|mismatch| mismatch.to_string()),
            Runs::AnyCode(check) => check(target),
            Runs::Nothing(reason) => Err(reason.into()),
        }
    }

    /// The best of `candidates`, all of which run here, and the first of equals.
    pub(super) fn best<T>(
        self,
        candidates: impl IntoIterator<Item = T>,
        target_of: impl Fn(&T) -> TargetId,
    ) -> Option<T> {
        match self.runs() {
            Runs::CodeFor(gpu) => best_for(&gpu, candidates, target_of),
            // Waves of 32 come first, and then the oldest GPU. As only the target decides, the
            // kernels of one source come from one object, and share its globals.
            Runs::AnyCode(_) => candidates.into_iter().min_by_key(|candidate| {
                let target = target_of(candidate);
                (target.wave_size(), target)
            }),
            Runs::Nothing(_) => None,
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(processor) => processor.fmt(f),
            Self::Target(target) => target.fmt(f),
        }
    }
}
