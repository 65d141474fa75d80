//! The kernels of a binary, as the manifest would declare them.

use std::collections::{BTreeMap, BTreeSet};

use registry_build::internal::{plain_args, suggested_args};
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::TypeReader;
use registry_formats::{Error, container, fatbin};
use registry_model::hash::sha256;
use registry_model::names::{demangle, symbol_matches};
use registry_model::pattern;
use registry_model::record::Arg;
use registry_model::target::TargetId;
use registry_model::text::printable;
use registry_model::types::Evidence;

use crate::output;

/// What assembly kernels call the fillers between their arguments.
pub const FILLER: &str = "pad";

/// A kernel that can be declared.
pub struct Candidate {
    pub symbol: String,
    pub args: Vec<String>,
    /// The structs that `args` name, which the macro is to generate.
    pub structs: Vec<String>,
    pub has_fillers: bool,
}

/// An argument's name, offset and size, and whether it is a pointer.
type Slot = (Option<String>, u32, u32, bool);

/// One symbol, over all objects.
#[derive(Default)]
struct Seen {
    args: Option<Vec<Slot>>,
    evidence: BTreeSet<Evidence>,
    objects: BTreeMap<TargetId, [u8; 32]>,
    obstacle: Option<&'static str>,
}

/// The kernels that `names` ask for. With none, all that can be declared, and a warning for the rest.
pub fn read(bytes: &[u8], names: &[String]) -> Result<Vec<Candidate>, Error> {
    let mut kernels = BTreeMap::<String, Seen>::new();
    container::for_each_object(bytes, |bytes| {
        let (object, digest) = (CodeObject::parse(bytes)?, sha256(bytes));
        let types = TypeReader::new(&object);
        for kernel in &object.kernels {
            let seen = kernels.entry(kernel.name.to_owned()).or_default();
            seen.add(kernel, object.target, digest);
            seen.evidence.extend(types.evidence(kernel)?);
        }
        Ok(())
    })?;
    if kernels.is_empty() {
        return Err(nothing_to_add(bytes));
    }
    if let Some(name) = names
        .iter()
        .find(|name| !kernels.keys().any(|symbol| is_meant(name, symbol)))
    {
        let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
        return Err(Error::new(
            format_args!("no kernel matches `{}`", printable(name)),
            fix,
        ));
    }

    let mut candidates = Vec::new();
    kernels.retain(|symbol, _| names.is_empty() || names.iter().any(|name| is_meant(name, symbol)));
    for (symbol, seen) in kernels {
        match seen.obstacle {
            Some(obstacle) => output::warning(format_args!(
                "left out `{}`: {obstacle}",
                printable(&symbol)
            )),
            None => candidates.push(seen.into_candidate(symbol)),
        }
    }
    if candidates.is_empty() {
        return Err(Error::new(
            "none of these kernels can be declared as it is",
            "see the warnings above",
        ));
    }
    Ok(candidates)
}

fn is_meant(name: &str, symbol: &str) -> bool {
    symbol_matches(name, symbol)
        || demangle(symbol).is_some_and(|demangled| pattern::matches(name, &demangled))
}

fn nothing_to_add(bytes: &[u8]) -> Error {
    if fatbin::scan(bytes).is_ok_and(|fatbins| !fatbins.is_empty()) {
        let fix = "add the AMD code that replaces them, then name this file under `libraries`";
        Error::new("its kernels are for NVIDIA GPUs", fix)
    } else if container::scan(bytes).is_ok_and(|containers| !containers.is_empty()) {
        Error::new(
            "its code objects have no kernels",
            "add the file that has them",
        )
    } else {
        Error::new(
            "it holds no AMD code object",
            container::describe_other(bytes),
        )
    }
}

impl Seen {
    fn add(&mut self, kernel: &AmdKernel<'_>, target: TargetId, digest: [u8; 32]) {
        let args = kernel
            .explicit_args()
            .map(|a| (a.name.map(str::to_owned), a.offset, a.size, a.is_pointer()));
        let first = self.args.get_or_insert_with(|| args.collect());
        let places = kernel
            .explicit_args()
            .map(|a| (a.offset, a.size, a.is_pointer()));
        if !places.eq(first
            .iter()
            .map(|&(_, offset, size, pointer)| (offset, size, pointer)))
        {
            self.obstacle =
                Some("its layout differs between targets; declare it with its own `targets`");
        }
        if *self.objects.entry(target).or_insert(digest) != digest {
            self.obstacle =
                Some("two objects for one target have it; extract the one that you want");
        }
        if kernel
            .explicit_args()
            .any(|arg| !arg.is_pointer() && arg.kind != "by_value")
        {
            self.obstacle = Some("it takes an argument that HIP cannot pass");
        }
    }

    fn into_candidate(self, symbol: String) -> Candidate {
        let (slots, evidence) = (self.args.unwrap_or_default(), Vec::from_iter(self.evidence));
        let described = slots
            .iter()
            .map(|(name, offset, size, pointer)| (name.as_deref(), *offset, *size, *pointer));
        let mut args: Vec<Arg> = plain_args(described, &evidence);

        // Only a name that repeats is surely no real argument's.
        let is_filler = |name: &Option<String>| name.as_deref() == Some(FILLER);
        let has_fillers = slots.iter().filter(|(name, ..)| is_filler(name)).count() > 1;
        for (arg, (name, ..)) in args.iter_mut().zip(&slots) {
            arg.ty.take_if(|_| has_fillers && is_filler(name));
        }
        let (args, structs) = suggested_args(&args, &evidence);
        Candidate {
            symbol,
            args,
            structs,
            has_fillers,
        }
    }
}
