//! Holds code that the audit has not seen against the audited signature.

use std::collections::BTreeSet;

use registry_formats::code_object::{AmdKernel, CodeObject, Demand};
use registry_model::code::BorrowedEntry;
use registry_model::names::{PhaseSearch, is_phase_named, phase_label};
use registry_model::text::printable;

use crate::table::Row;

/// The entries of `symbol` and of its phases, or why `object` may not stand in for `row`.
pub(super) fn check<'a>(
    row: &Row,
    object: &CodeObject<'a>,
    symbol: &str,
) -> Result<(BorrowedEntry<'a>, Vec<BorrowedEntry<'a>>), String> {
    let symbols: BTreeSet<_> = object.kernels.iter().map(|kernel| kernel.name).collect();
    let phases = PhaseSearch::new(&symbols).phases_of(symbol, row.phases, row.optional_phases);
    for name in row.phases {
        if !phases.iter().any(|it| is_phase_named(name, symbol, it)) {
            let phase = phase_label(name, symbol);
            return Err(format!("it lacks the phase `{phase}`"));
        }
    }
    let mut kernels = vec![find_with_layout(row, object, symbol)?];
    for phase in phases {
        kernels.push(find_with_layout(row, object, phase)?);
    }
    for defect in object.defects(&kernels) {
        if defect.kind.forbids_use() && !row.allows(defect.kind.code()) {
            return Err(defect.to_string());
        }
    }
    let mut audited = Vec::new();
    for code in row.code {
        audited.push(code.entry);
        audited.extend(code.phases);
    }
    let phases = kernels[1..]
        .iter()
        .map(|phase| entry_of(object, phase, &audited));
    Ok((entry_of(object, kernels[0], &audited), phases.collect()))
}

/// The entry of `kernel`. Where its object does not tell of a demand, it has that demand if any
/// `audited` code of its symbol has.
pub(super) fn entry_of<'a>(
    object: &CodeObject<'a>,
    kernel: &AmdKernel<'a>,
    audited: &[BorrowedEntry<'_>],
) -> BorrowedEntry<'a> {
    let mut entry = kernel.entry();
    for known in audited.iter().filter(|known| known.symbol == kernel.name) {
        entry.uses_dynamic_lds |= known.uses_dynamic_lds;
        entry.uses_grid_barrier |= known.uses_grid_barrier;
    }
    let has = |demand, otherwise| object.demands(kernel, demand).unwrap_or(otherwise);
    BorrowedEntry {
        uses_dynamic_lds: has(Demand::DynamicLds, entry.uses_dynamic_lds),
        uses_grid_barrier: has(Demand::GridBarrier, entry.uses_grid_barrier),
        ..entry
    }
}

/// The kernel `symbol` of `object`, if it takes its arguments as `row` does.
fn find_with_layout<'o, 'a>(
    row: &Row,
    object: &'o CodeObject<'a>,
    symbol: &str,
) -> Result<&'o AmdKernel<'a>, String> {
    let name = printable(symbol);
    let Some(kernel) = object.kernel(symbol) else {
        return Err(format!("it does not hold `{name}`"));
    };
    match layout_change(row, kernel) {
        Some(change) => Err(format!("the layout of `{name}` changed: {change}")),
        None => Ok(kernel),
    }
}

fn layout_change(row: &Row, kernel: &AmdKernel<'_>) -> Option<String> {
    let slots = kernel.slots();
    if slots.len() != row.args.len() {
        return Some(format!(
            "it takes {} arguments, not {}",
            slots.len(),
            row.args.len()
        ));
    }
    for (arg, found) in row.args.iter().zip(slots) {
        let audited = arg.slot;
        if !found.lies_like(&audited) {
            return Some(format!(
                "`{}` is {} bytes at offset {} ({}), not {} bytes at offset {} ({})",
                arg.name(),
                found.size,
                found.offset,
                printable(found.kind),
                audited.size,
                audited.offset,
                audited.kind
            ));
        }
    }
    None
}
