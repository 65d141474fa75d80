//! The documentation of generated items.

mod cpp;
mod facts;
mod markdown;

use std::collections::BTreeSet;
use std::fmt::Write;

use registry_model::contract::{GridUnit, SafeLaunch};
use registry_model::names::static_name;
use registry_model::record::{Kernel, Record};

use markdown::code_list;

/// The source's comment and the manifest's `doc`, as paragraphs of their own.
fn lead(kernel: &Kernel) -> String {
    let mut lead = String::new();
    if let Some(comment) = &kernel.comment {
        _ = write!(lead, "{}\n\n", markdown::paragraphs(comment));
    }
    if let Some(doc) = &kernel.doc {
        _ = write!(lead, "{}\n\n", doc.trim());
    }
    lead
}

pub(super) fn row(record: &Record, kernel: &Kernel) -> String {
    let mut doc = format!(
        "{}The audited code of `{}`: select it, load it, or ask about it.\n",
        lead(kernel),
        kernel.name
    );
    let mut symbols = BTreeSet::new();
    let mut phases = BTreeSet::new();
    for code in &kernel.code {
        symbols.insert(&code.entry.symbol);
        phases.extend(code.phases.iter().map(|phase| &phase.symbol));
    }
    let libraries = kernel.originals.iter().map(|it| &it.library).collect();
    for (title, items) in [
        (if kernel.family { "Members" } else { "Symbol" }, symbols),
        ("Phases", phases),
        ("Replaces a kernel of", libraries),
    ] {
        if !items.is_empty() {
            _ = write!(doc, "\n- {title}: {}", code_list(items));
        }
    }
    // Where there is a launch function, its documentation has these.
    if !kernel.launches_directly {
        doc += &facts::sections(record, kernel);
    }
    doc
}

pub(super) fn signature(kernel: &Kernel) -> String {
    format!(
        "The signature of `{}`, which ties packed arguments to it.",
        static_name(&kernel.name)
    )
}

pub(super) const SHARED_SIGNATURE: &str =
    "A signature that several kernels share. Name it by a kernel's alias: this name may change.";

pub(super) fn args(kernel: &Kernel) -> String {
    let mut doc = String::from("Packs the arguments of a kernel with this signature.");
    let mut passed = kernel
        .args
        .iter()
        .filter_map(|arg| Some((arg, arg.ty.as_ref()?)))
        .peekable();
    if passed.peek().is_some() {
        doc += "\n\n| Argument | Offset | Size |\n|---|---|---|";
    }
    for (arg, ty) in passed {
        let _ = write!(
            doc,
            "\n| `{}: {ty}` | {} | {} |",
            arg.name, arg.offset, arg.size
        );
    }
    doc
}

pub(super) fn unsafe_launch(record: &Record, kernel: &Kernel) -> String {
    format!(
        "{}Launches `{}` on `stream`, and returns without waiting.{}\n\n\
         # Errors\n\n\
         If it has no code for the stream's device, `launch` is beyond its limits or the device's, or \
         the arguments do not meet what it requires.\n\n\
         # Safety\n\n\
         The layout is audited; what the kernel does is not. With this geometry and these values it \
         must touch only memory that it may, which must live and not be used elsewhere until it ends.",
        lead(kernel),
        kernel.name,
        facts::sections(record, kernel),
    )
}

pub(super) fn safe_launch(record: &Record, kernel: &Kernel, launch: &SafeLaunch) -> String {
    let grid: Vec<String> = launch.grid.iter().map(|it| format!("`{it}`")).collect();
    let mut geometry = format!("{} ", grid.join(" by "));
    geometry += match launch.unit {
        GridUnit::Threads => "threads in blocks",
        GridUnit::Blocks => "blocks",
    };
    _ = write!(geometry, " of `{:?}`", launch.block);
    if launch.dynamic_lds.constant() != Some(0) {
        _ = write!(
            geometry,
            " and `{}` bytes of dynamic LDS",
            launch.dynamic_lds
        );
    }
    format!(
        "{}Launches `{}` on `stream`, with {geometry}, and returns without waiting.\n\n\
         It is safe on its author's promise that the kernel keeps to the stated lengths, and has no \
         race. `cargo kernels audit` tries that on small calls, which can refute a promise but never \
         prove it. A slice may be longer than its argument states.{}\n\n\
         # Errors\n\n\
         If the arguments do not meet what it requires, a slice is too short or belongs to another \
         stream, a length is negative or overflows, or there is no code for the stream's device. \
         Nothing is launched then.",
        lead(kernel),
        kernel.name,
        facts::sections(record, kernel),
    )
}
