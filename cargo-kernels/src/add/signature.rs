//! The `args` that a kernel's code supports, as the manifest would declare them.

use std::collections::BTreeSet;

use registry_model::layout::Slot;
use registry_model::record::{Arg, plain_args};
use registry_model::types::{Evidence, choose_types};

use super::remarks;
use super::triton::{self, Compiled};

/// The part of a kernel's entry that describes its arguments.
pub struct Signature {
    pub args: Vec<String>,
    pub skip_args: Vec<String>,
    /// Whether the entry needs `triton = true`.
    pub is_tritons: bool,
    /// The structs that `args` name, which the macro is to generate.
    pub structs: BTreeSet<String>,
    /// Comments that say how far `args` can be believed.
    pub remarks: Vec<String>,
}

impl Signature {
    pub fn new(slots: &[Slot], evidence: &[Evidence], skip_args: Vec<String>) -> Self {
        let args = suggested_args(slots, evidence, &skip_args);
        Self::of_args(&args, skip_args, remarks::on(&args, evidence))
    }

    /// The signature of a kernel that Triton compiled into `all` these objects.
    pub fn of_triton(slots: &[Slot], evidence: &[Evidence], all: &[&Compiled]) -> Self {
        let mut args = suggested_args(slots, evidence, &[]);
        triton::settle_scratch(&mut args, all);
        let remarks = triton::comments(&args, evidence, all);
        Self {
            is_tritons: true,
            ..Self::of_args(&args, Vec::new(), remarks)
        }
    }

    fn of_args(args: &[Arg], skip_args: Vec<String>, remarks: Vec<String>) -> Self {
        let mut signature = Self {
            args: Vec::new(),
            skip_args,
            structs: BTreeSet::new(),
            is_tritons: false,
            remarks,
        };
        for arg in args {
            if let Some(ty) = &arg.ty {
                signature.args.push(format!("{}: {ty}", arg.name));
                signature.structs.extend(ty.named_type().map(str::to_owned));
            }
        }
        signature
    }
}

/// An argument for each slot, with the richest type that the evidence allows, or none if it is skipped.
pub fn suggested_args(slots: &[Slot], evidence: &[Evidence], skip_args: &[String]) -> Vec<Arg> {
    let mut args = plain_args(slots, evidence);
    for (arg, slot) in args.iter_mut().zip(slots) {
        if slot.name.as_ref().is_some_and(|it| skip_args.contains(it)) {
            arg.ty = None;
        }
    }
    choose_types(&mut args, evidence);
    args
}
