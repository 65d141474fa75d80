//! The rules that hold between the manifest's keys, whatever the binaries are.

use std::collections::{HashMap, HashSet};

use registry_model::names::{can_name_kernel, is_identifier, static_name};
use registry_model::types::{ArgType, Scalar};
use registry_model::wording::listing;

use super::table::invalid;
use super::{At, Declaration, DeclaredArg, Manifest};
use crate::finding::{Code, Finding, Span};

pub(super) fn conflict(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::ConflictingKeys, span, message)
}

fn missing(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::MissingKey, span, message)
}

pub(super) fn check_table(manifest: &Manifest, findings: &mut Vec<Finding>) {
    check_item_names(manifest, findings);
    check_inputs(manifest, findings);
    if !manifest.lock {
        check_lock_is_not_needed(manifest, findings);
    }
}

pub(super) fn drop_unsound_kernels(manifest: &mut Manifest, findings: &mut Vec<Finding>) {
    let mut kernels = std::mem::take(&mut manifest.kernels);
    kernels.retain(|kernel| {
        let before = findings.len();
        check_references(manifest, kernel, findings);
        check_original(kernel, findings);
        check_args(kernel, findings);
        check_triton(kernel, findings);
        check_safety(manifest, kernel, findings);
        findings.len() == before
    });
    manifest.kernels = kernels;
}

fn check_item_names(manifest: &Manifest, findings: &mut Vec<Finding>) {
    let mut taken = HashMap::from([("REGISTRY".to_owned(), "the table itself".to_owned())]);
    for Declaration { name, .. } in &manifest.kernels {
        let rename = format!("choose another key, and add `symbol = \"{name}\"`");
        if !can_name_kernel(name) {
            findings.push(
                invalid(&name.span, format!("`{name}` cannot name a Rust function")).fix(rename),
            );
            continue;
        }
        for item in [name.value.clone(), static_name(name)] {
            if let Some(owner) = taken.insert(item.clone(), format!("`{name}`")) {
                let message = format!("`{name}` and {owner} would both define `{item}`");
                findings.push(conflict(&name.span, message).fix(&rename));
            }
        }
    }
}

fn check_inputs(manifest: &Manifest, findings: &mut Vec<Finding>) {
    for sources in &manifest.sources {
        let name = &sources.name;
        if sources.files.is_empty() {
            findings.push(
                missing(&name.span, format!("the sources `{name}` have no `files`"))
                    .fix(r#"add `files = ["kernels/*.hip"]`"#),
            );
        }
        if manifest.targets_to_compile(sources).is_empty() {
            let fix = match sources.targets {
                Some(_) => r#"name a GPU in its `targets`, as in `targets = ["gfx1100"]`"#,
                None => r#"add `targets = ["gfx1100"]` to `[package.metadata.kernel-registry]`"#,
            };
            findings.push(
                missing(
                    &name.span,
                    format!("there are no `targets` to compile `{name}` for"),
                )
                .fix(fix),
            );
        }
    }
    for library in manifest
        .libraries
        .iter()
        .filter(|l| l.paths.is_empty() && l.env.is_none())
    {
        findings.push(
            missing(
                &library.name.span,
                format!("the library `{}` has no path", library.name),
            )
            .fix("add `paths`, or `env` with the name of a variable that holds one"),
        );
    }
}

fn check_lock_is_not_needed(manifest: &Manifest, findings: &mut Vec<Finding>) {
    for (span, what) in manifest.uses_of_the_lock() {
        findings.push(
            conflict(span, format!("{what} needs `kernels.lock`"))
                .fix("remove `lock = false`, and run `cargo kernels accept`"),
        );
    }
}

impl Manifest {
    /// The keys that rule out `lock = false`: where each is, and what a message calls it.
    pub fn uses_of_the_lock(&self) -> Vec<(&Span, &'static str)> {
        let mut uses = Vec::new();
        for sources in &self.sources {
            if let Some(prebuilt) = &sources.prebuilt {
                uses.push((&prebuilt.span, "`prebuilt`"));
            }
        }
        for kernel in &self.kernels {
            if let Some(library) = &kernel.replaces {
                uses.push((&library.span, "`replaces`"));
            }
            if let Some(At { value: false, span }) = &kernel.embed {
                uses.push((span, "`embed = false`"));
            }
            if let Some(At { value: true, span }) = &kernel.assume_safe {
                uses.push((span, "a safe launch"));
            }
        }
        uses
    }
}

fn check_references(manifest: &Manifest, kernel: &Declaration, findings: &mut Vec<Finding>) {
    let libraries: Vec<&str> = manifest
        .libraries
        .iter()
        .map(|library| library.name.as_str())
        .collect();
    if let Some(name) = &kernel.replaces
        && !libraries.contains(&name.as_str())
    {
        findings.push(
            invalid(&name.span, format!("there is no library `{name}`"))
                .found(format!("these libraries: {}", listing(&libraries)))
                .fix(format!(
                    "add `[package.metadata.kernel-registry.libraries.{name}]` with its `paths`"
                )),
        );
    }
    for code in kernel
        .allow
        .iter()
        .filter(|code| Code::waivable().all(|it| it.as_str() != code.as_str()))
    {
        findings.push(
            invalid(
                &code.span,
                format!("`{code}` is not a finding that can be waived"),
            )
            .expected(format!(
                "one of {}",
                Code::waivable()
                    .map(Code::as_str)
                    .collect::<Vec<_>>()
                    .join(", ")
            ))
            .fix("remove it, and follow the finding's own help"),
        );
    }
}

fn check_original(kernel: &Declaration, findings: &mut Vec<Finding>) {
    let Some(original) = &kernel.original else {
        return;
    };
    let name = &kernel.name;
    if kernel.replaces.is_none() {
        let message = format!("`{name}` has an `original`, but no `replaces`");
        let fix = "add `replaces` with the key of the library that has the original";
        findings.push(missing(&original.span, message).fix(fix));
    }
    if kernel.is_family() {
        let message = format!("`{name}` has both `symbols` and `original`");
        let fix = "remove `original`, so that each member replaces the kernel of its own name; or \
                   declare each by itself";
        findings.push(conflict(&original.span, message).fix(fix));
    }
}

/// Triton's JSON describes one symbol, so nothing would tell how to launch a phase.
fn check_triton(kernel: &Declaration, findings: &mut Vec<Finding>) {
    let phase = kernel.phases.first().or(kernel.optional_phases.first());
    if let Some(phase) = phase.filter(|_| kernel.triton().is_some()) {
        let message = format!("`{}` has both `triton = true` and phases", kernel.name);
        let fix = "Triton makes an object for each kernel, so declare each by itself";
        findings.push(conflict(&phase.span, message).fix(fix));
    }
}

fn check_args(kernel: &Declaration, findings: &mut Vec<Finding>) {
    let mut names = HashSet::new();
    for arg in kernel.declared_args() {
        if !names.insert(&arg.name) {
            let message = format!("`{}` has two arguments named `{}`", kernel.name, arg.name);
            findings
                .push(invalid(&arg.span, message).fix("rename one; the names are yours to choose"));
        }
    }
    for size in kernel.launch.iter().flat_map(|launch| &launch.sizes) {
        if !is_identifier(size) {
            let message = format!("`{size}` cannot name a parameter");
            findings
                .push(invalid(&size.span, message).fix(r#"write a name alone, as in `"rows"`"#));
        } else if !names.insert(&size.value) {
            let message = format!("`{}` already has a parameter named `{size}`", kernel.name);
            let fix = "remove it: `sizes` are only for what the kernel is not told";
            findings.push(invalid(&size.span, message).fix(fix));
        }
    }
}

fn check_safety(manifest: &Manifest, kernel: &Declaration, findings: &mut Vec<Finding>) {
    let name = &kernel.name;
    let Some(At { value: true, span }) = &kernel.assume_safe else {
        return check_nothing_implies_safety(kernel, findings);
    };
    if kernel.launch.is_none() {
        findings.push(
            missing(span, format!("the safe kernel `{name}` has no `launch`"))
                .fix(r#"add its geometry, as in `launch = { threads = ["n"], block = [256] }`"#),
        );
    }
    if kernel.args.is_none() {
        findings.push(
            missing(span, format!("the safe kernel `{name}` has no `args`"))
                .fix(r#"declare them, as in `args = ["n: u32", "y: &mut [f32; n]"]`"#),
        );
    }
    if !manifest.launches_directly(kernel) {
        findings.push(
            conflict(
                span,
                format!("`{name}` cannot be safe, as its code is chosen at run time"),
            )
            .expected("one `symbol`, embedded from `objects` or `sources`")
            .fix("declare each safe kernel by itself, or remove `unsafe-assume-safe`"),
        );
    }
    for arg in kernel.declared_args() {
        let fix = match &arg.ty {
            ArgType::Pointer { length: None, .. } => {
                "state its length, as in `&[f32; n]` or `&mut [f32; n]`"
            }
            ArgType::Pointer { pointee: inner, .. } | ArgType::Array(inner, _)
                if !is_plain_data(inner) =>
            {
                "its elements must be plain data: no pointer or `c_void`"
            }
            ArgType::Pointer { pointee, .. } if is_array_of_bools(pointee) => {
                "no buffer holds arrays of `bool`: count them singly, as in `&[bool; n * 4]`"
            }
            _ => continue,
        };
        let message = format!(
            "the safe kernel `{name}` cannot take `{}: {}`",
            arg.name, arg.ty
        );
        findings.push(conflict(&arg.span, message).fix(fix));
    }
}

/// Whether `ty` has a size, and holds no address. The macro checks named types.
fn is_plain_data(ty: &ArgType) -> bool {
    match ty {
        ArgType::Array(element, _) => is_plain_data(element),
        ArgType::Pointer { .. } | ArgType::Void => false,
        ArgType::Scalar(_) | ArgType::Named(_) => true,
    }
}

fn is_array_of_bools(ty: &ArgType) -> bool {
    matches!(ty, ArgType::Array(..)) && *ty.without_arrays() == ArgType::Scalar(Scalar::Bool)
}

/// A length or a geometry that nothing enforces would only mislead.
fn check_nothing_implies_safety(kernel: &Declaration, findings: &mut Vec<Finding>) {
    let is_slice = |arg: &&At<DeclaredArg>| arg.ty.length().is_some();
    let (span, what, otherwise) =
        match (kernel.declared_args().iter().find(is_slice), &kernel.launch) {
            (Some(slice), _) => (&slice.span, "a slice", "declare `*const T` or `*mut T`"),
            (None, Some(launch)) => (&launch.span, "`launch`", "remove `launch`"),
            (None, None) => return,
        };
    findings.push(missing(span, format!("{what} is only for a safe kernel")).fix(format!(
        "add `unsafe-assume-safe = true` if `{}` stays within the stated lengths for all inputs; \
         otherwise {otherwise}",
        kernel.name
    )));
}
