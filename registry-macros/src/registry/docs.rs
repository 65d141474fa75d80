//! The documentation of generated items.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use registry_model::names::static_name;
use registry_model::record::{Kernel, Record, SafeLaunch};
use registry_model::text::printable;

/// The manifest's `doc` as a paragraph of its own, or nothing.
fn lead(kernel: &Kernel) -> String {
    match &kernel.doc {
        Some(doc) => format!("{}\n\n", doc.trim()),
        None => String::new(),
    }
}

pub(super) fn row(record: &Record, kernel: &Kernel) -> String {
    let mut doc = format!(
        "{}The audited code of `{}`: select it, load it, or ask about it.\n",
        lead(kernel),
        kernel.name
    );
    let objects = || kernel.code.iter().map(|code| &record.objects[code.object]);
    let phases = kernel.code.iter().flat_map(|code| &code.phases);
    let lists: [(&str, BTreeSet<String>); 5] = [
        (
            "Symbols",
            kernel
                .code
                .iter()
                .map(|code| code.entry.symbol.clone())
                .collect(),
        ),
        (
            "Targets",
            objects().map(|object| object.target.to_string()).collect(),
        ),
        (
            "Variants",
            objects()
                .filter_map(|object| object.variant.clone())
                .collect(),
        ),
        ("Phases", phases.map(|phase| phase.symbol.clone()).collect()),
        (
            "Replaces a kernel of",
            kernel
                .originals
                .iter()
                .map(|original| original.library.clone())
                .collect(),
        ),
    ];
    for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        let _ = write!(doc, "\n- {title}: {}", code_list(items));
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

pub(super) fn unsafe_launch(kernel: &Kernel) -> String {
    format!(
        "{}Launches `{}` on `stream`, and returns without waiting.\n\n\
         # Errors\n\n\
         If it has no code for the stream's device, or `launch` is beyond its limits or the device's.\n\n\
         # Safety\n\n\
         The layout is audited; what the kernel does is not. With this geometry and these values it \
         must touch only memory that it may, which must live and not be used elsewhere until it ends.",
        lead(kernel),
        kernel.name
    )
}

pub(super) fn safe_launch(kernel: &Kernel, launch: &SafeLaunch) -> String {
    let threads: Vec<String> = launch
        .threads
        .iter()
        .map(|threads| format!("`{threads}`"))
        .collect();
    let args = kernel
        .args
        .iter()
        .filter_map(|arg| Some(format!("{}: {}", arg.name, arg.ty.as_ref()?)));
    format!(
        "{}Launches `{}` on `stream`, with {} threads in blocks of `{:?}`, and returns without waiting.\n\n\
         It takes {}. A slice may be longer than stated.\n\n\
         # Errors\n\n\
         If a slice is too short or belongs to another stream, a length is negative or overflows, or \
         there is no code for the stream's device. Nothing is launched then.",
        lead(kernel),
        kernel.name,
        threads.join(" by "),
        launch.block,
        code_list(args),
    )
}

/// Names from a binary must not end their code span, or their line.
fn code_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let span = |item: String| format!("`{}`", printable(&item).replace('`', "'"));
    items
        .into_iter()
        .map(|item| span(item.to_string()))
        .collect::<Vec<_>>()
        .join(", ")
}
