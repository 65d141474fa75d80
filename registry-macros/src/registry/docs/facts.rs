//! What the audit knows of a kernel, as the sections of its documentation.

use std::fmt::Write;

use registry_model::assumption::Assumption;
use registry_model::code::Entry;
use registry_model::record::{Kernel, Record};
use registry_model::triton::{Scratch, TritonNeeds};

use super::cpp;
use super::markdown::{code_list, code_span, plain_text};

/// The kernel's C++ signature, its arguments with their checks, its conditions, and its targets with their limits.
pub(super) fn sections(record: &Record, kernel: &Kernel) -> String {
    let mut doc = String::new();
    if let Some(signature) = cpp::signature(kernel).filter(|_| !kernel.family) {
        _ = write!(doc, "\n\nIn C++ it is {}.", code_span(&signature));
    }
    doc + &arguments(kernel) + &conditions(kernel) + &targets(record, kernel)
}

fn arguments(kernel: &Kernel) -> String {
    let mut list = String::new();
    for (arg, outcome) in kernel.args.iter().zip(&kernel.outcomes) {
        let Some(ty) = &arg.ty else {
            continue;
        };
        let subject = match ty.length() {
            Some(_) => "its length is promised, and not checked against the kernel. Its type: ",
            None => "",
        };
        let outcome = plain_text(outcome);
        _ = write!(list, "\n- `{}: {ty}`: {subject}{outcome}", arg.name);
    }
    for size in kernel.sizes() {
        _ = write!(
            list,
            "\n- `{size}: usize`: a size that the kernel does not get"
        );
    }
    section("Arguments", &list)
}

fn conditions(kernel: &Kernel) -> String {
    let mut list = String::new();
    for condition in kernel.conditions() {
        _ = write!(list, "\n- `{condition}`");
    }
    section("Requires", &list)
}

/// One line for each set of limits, with the targets that have it.
fn targets(record: &Record, kernel: &Kernel) -> String {
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    for code in &kernel.code {
        let object = &record.objects[code.object];
        let mut about = match &object.variant {
            Some(variant) => format!(" in the variant {}", code_span(variant)),
            None => String::new(),
        };
        let demands = demands(kernel, &code.entry);
        if !kernel.family {
            _ = write!(about, ": {}{demands}", limits(&code.entry));
        } else if let Some(demands) = demands.strip_prefix("; ") {
            // Members have limits of their own too, which would be too many to list.
            _ = write!(
                about,
                ", member {}: {demands}",
                code_span(&code.entry.symbol)
            );
        }
        for phase in &code.phases {
            if let Some(demands) = self::demands(kernel, phase).strip_prefix("; ") {
                _ = write!(about, ". The phase {}: {demands}", code_span(&phase.symbol));
            }
        }
        let target = object.target.to_string();
        match lines.iter_mut().find(|(known, _)| *known == about) {
            Some((_, targets)) if targets.contains(&target) => {}
            Some((_, targets)) => targets.push(target),
            None => lines.push((about, vec![target])),
        }
    }
    let mut list = String::new();
    for (about, targets) in lines {
        _ = write!(list, "\n- {}{about}", code_list(targets));
    }
    section("Targets", &list)
}

fn limits(entry: &Entry) -> String {
    let mut limits = match entry.required_block {
        Some(block) => format!("the block must be `{block:?}`"),
        None => format!("a block has at most {} threads", entry.max_block_size),
    };
    if entry.lds_size > 0 {
        _ = write!(limits, "; it has {} bytes of static LDS", entry.lds_size);
    }
    limits
}

/// What the code demands of each launch, with a `; ` before each item.
fn demands(kernel: &Kernel, entry: &Entry) -> String {
    let mut text = String::new();
    if entry.uses_dynamic_lds {
        text += "; it needs dynamic LDS";
    }
    if entry.uses_grid_barrier {
        text += "; it has a grid barrier";
    }
    if let Some(needs) = &entry.triton {
        text += &triton_needs(needs);
        text += &assumptions(kernel, entry.assumes.as_deref());
    }
    if kernel.is_cooperative(entry) {
        text += "; each launch is cooperative";
    }
    text
}

fn assumptions(kernel: &Kernel, assumptions: Option<&[Assumption]>) -> String {
    let condition = |it: &Assumption| Some(it.is.condition_on(&kernel.args.get(it.arg)?.name));
    match assumptions {
        None => "; what Triton assumed of its arguments is not known, and so not checked".into(),
        Some([]) => String::new(),
        Some(all) => format!(
            "; it requires {}",
            code_list(all.iter().filter_map(condition))
        ),
    }
}

fn triton_needs(needs: &TritonNeeds) -> String {
    let mut text = format!("; it needs {} bytes of dynamic LDS", needs.dynamic_lds);
    for Scratch { name, size } in needs.scratch() {
        if size > 0 {
            _ = write!(text, "; `{name}` must have {size} bytes for each block");
        }
    }
    text
}

fn section(title: &str, list: &str) -> String {
    if list.is_empty() {
        return String::new();
    }
    format!("\n\n# {title}\n{list}")
}
