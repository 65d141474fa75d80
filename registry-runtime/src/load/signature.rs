//! Holds code that the audit has not seen against the audited signature.

use std::collections::BTreeSet;

use registry_formats::code_object::{self, CodeObject};
use registry_model::pattern;
use registry_model::text::printable;

use crate::Kernel;
use crate::table::Entry;

/// The entries of `symbol` and of its phases, or how one of them differs from `kernel`.
pub(super) fn entries<'a>(
    kernel: &Kernel,
    object: &CodeObject<'a>,
    symbol: &str,
) -> Result<(Entry<'a>, Vec<Entry<'a>>), String> {
    let mut phases: BTreeSet<_> = kernel
        .row
        .phases
        .iter()
        .map(|it| it.replace("{}", symbol))
        .collect();
    if let Some(missing) = phases.iter().find(|phase| object.kernel(phase).is_none()) {
        return Err(format!("it lacks the phase `{missing}`"));
    }
    for optional in kernel.row.optional_phases {
        let optional = optional.replace("{}", &pattern::escape(symbol));
        let names = object.kernels.iter().map(|other| other.name);
        phases.extend(
            names
                .filter(|name| pattern::matches(&optional, name))
                .map(String::from),
        );
    }
    phases.remove(symbol);
    let phases = phases.iter().map(|phase| entry(kernel, object, phase));
    Ok((
        entry(kernel, object, symbol)?,
        phases.collect::<Result<_, _>>()?,
    ))
}

fn entry<'a>(kernel: &Kernel, object: &CodeObject<'a>, symbol: &str) -> Result<Entry<'a>, String> {
    let name = printable(symbol);
    let mut namesakes = object.kernels.iter().filter(|found| found.name == symbol);
    // HIP might use another's layout than the one that we check.
    let (Some(found), None) = (namesakes.next(), namesakes.next()) else {
        return Err(format!("it does not describe `{name}` exactly once"));
    };
    compare(kernel, found).map_err(|change| format!("the layout of `{name}` changed: {change}"))?;
    Ok(Entry {
        symbol: found.name,
        segment_size: found.kernarg_size,
        lds_size: found.lds_size,
        max_block_size: found.max_block_size,
        required_block: found.required_block,
    })
}

fn compare(kernel: &Kernel, found: &code_object::AmdKernel<'_>) -> Result<(), String> {
    let (audited, count) = (kernel.args(), found.explicit_args().count());
    if count != audited.len() {
        return Err(format!("it takes {count} arguments, not {}", audited.len()));
    }
    for (audited, found) in audited.iter().zip(found.explicit_args()) {
        let kind = if audited.pointer {
            "global_buffer"
        } else {
            "by_value"
        };
        if (found.offset, found.size, found.kind) != (audited.offset, audited.size, kind) {
            return Err(format!(
                "`{}` is {} bytes at offset {} ({}), not {} bytes at offset {} ({kind})",
                audited.name,
                found.size,
                found.offset,
                printable(found.kind),
                audited.size,
                audited.offset
            ));
        }
    }
    Ok(())
}
