//! The kernels of a binary, as the manifest would declare them.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::code_object::{AmdKernel, CodeObject, Defect};
use registry_formats::types::TypeReader;
use registry_formats::{Error, container, fatbin};
use registry_model::digest::Sha256;
use registry_model::layout::{self, Slot};
use registry_model::names::{demangle, symbol_matches};
use registry_model::pattern;
use registry_model::record::plain_args;
use registry_model::target::TargetId;
use registry_model::text::printable;
use registry_model::types::{Evidence, first_unfilled_use, suggest};

use super::remarks;
use crate::{machine_code, output};

/// What assembly kernels call the fillers between their arguments.
pub const FILLER: &str = "pad";

/// The manifest's entry for a kernel that can be declared.
pub struct Candidate {
    pub symbol: String,
    pub args: Vec<String>,
    /// The structs that `args` name, which the macro is to generate.
    pub structs: BTreeSet<String>,
    pub has_fillers: bool,
    /// Comments that say how far `args` can be believed.
    pub remarks: Vec<String>,
}

/// What all the objects of a file say of one symbol.
#[derive(Default)]
struct Sightings {
    /// Its layout in the first object.
    slots: Option<Vec<Slot>>,
    evidence: BTreeSet<Evidence>,
    objects: BTreeMap<TargetId, Sha256>,
    /// Why it cannot be declared.
    obstacle: Option<String>,
}

/// The kernels that `names` ask for. With none, all that can be declared, and a warning for the rest.
pub fn read(bytes: &[u8], names: &[String]) -> Result<Vec<Candidate>, Error> {
    let mut kernels = BTreeMap::new();
    container::for_each_object(bytes, |object| read_object(object, &mut kernels))?;
    if kernels.is_empty() {
        return Err(nothing_to_add(bytes));
    }
    for name in names {
        if !kernels.keys().any(|symbol| is_meant(name, symbol)) {
            let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
            return Err(Error::new(
                format_args!("no kernel matches `{}`", printable(name)),
                fix,
            ));
        }
    }
    kernels.retain(|symbol, _| names.is_empty() || names.iter().any(|name| is_meant(name, symbol)));

    let mut candidates = Vec::new();
    for (symbol, sightings) in kernels {
        match sightings.into_candidate(&symbol) {
            Ok(candidate) => candidates.push(candidate),
            Err(obstacle) => output::warning(format_args!(
                "left out `{}`: {obstacle}",
                printable(&symbol)
            )),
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

fn read_object(bytes: &[u8], kernels: &mut BTreeMap<String, Sightings>) -> Result<(), Error> {
    let object = CodeObject::parse(bytes)?;
    let digest = Sha256::of(bytes);
    let types = TypeReader::new(&object);
    for kernel in &object.kernels {
        let sightings = kernels.entry(kernel.name.to_owned()).or_default();
        sightings.add(kernel, object.target, digest);
        let known = types.evidence(kernel)?;
        sightings
            .evidence
            .extend(machine_code::evidence(&object, kernel, &known));
        sightings.evidence.extend(known);
    }
    let all: Vec<_> = object.kernels.iter().collect();
    for defect in object
        .defects(&all)
        .iter()
        .filter(|defect| defect.kind.forbids_use())
    {
        for kernel in all.iter().filter(|kernel| concerns(defect, kernel)) {
            kernels.entry(kernel.name.to_owned()).or_default().obstacle = Some(defect.to_string());
        }
    }
    Ok(())
}

fn concerns(defect: &Defect, kernel: &AmdKernel<'_>) -> bool {
    defect
        .symbol
        .as_ref()
        .is_none_or(|symbol| symbol == kernel.name)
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

impl Sightings {
    fn add(&mut self, kernel: &AmdKernel<'_>, target: TargetId, digest: Sha256) {
        let slots = kernel.slots();
        let first = self
            .slots
            .get_or_insert_with(|| slots.iter().map(Slot::owned).collect());
        if !layout::same(first, &slots) {
            self.obstacle = Some(
                "its layout differs between targets; declare it with its own `targets`".into(),
            );
        }
        if *self.objects.entry(target).or_insert(digest) != digest {
            self.obstacle =
                Some("two objects for one target have it; extract the one that you want".into());
        }
    }

    /// The entry for the symbol, or why it cannot be declared.
    fn into_candidate(self, symbol: &str) -> Result<Candidate, String> {
        if let Some(obstacle) = self.obstacle {
            return Err(obstacle);
        }
        let slots = self.slots.unwrap_or_default();
        let evidence = Vec::from_iter(self.evidence);
        let mut args = plain_args(&slots, &evidence);

        // Only a name that repeats is surely no real argument's.
        let has_fillers = slots.iter().filter(|slot| is_filler(slot)).count() > 1;
        for (arg, slot) in args.iter_mut().zip(&slots) {
            if has_fillers && is_filler(slot) {
                arg.ty = None;
            }
        }
        let types = suggest(&args, &evidence);
        for (arg, ty) in args.iter_mut().zip(types) {
            if arg.ty.is_some() {
                arg.ty = Some(ty);
            }
        }
        if let Some(unfilled) = first_unfilled_use(&args, &evidence) {
            return Err(format!("its metadata is false: {unfilled}"));
        }
        let declared = args
            .iter()
            .filter_map(|arg| Some((&arg.name, arg.ty.as_ref()?)));
        Ok(Candidate {
            symbol: symbol.to_owned(),
            args: declared
                .clone()
                .map(|(name, ty)| format!("{name}: {ty}"))
                .collect(),
            structs: declared
                .filter_map(|(_, ty)| Some(ty.named_type()?.to_owned()))
                .collect(),
            has_fillers,
            remarks: remarks::on(&args, &evidence),
        })
    }
}

fn is_filler(slot: &Slot) -> bool {
    slot.name.as_deref() == Some(FILLER)
}
