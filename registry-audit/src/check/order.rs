//! Reports `args` that have the kernel's own names in another order. Two arguments of one type
//! that are swapped pass every other check.

use std::collections::HashSet;

use registry_model::layout::Slot;
use registry_model::record::Kernel;
use registry_model::types::Verdict;

use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

/// A declared argument, and what the kernel calls the one in its place.
struct Named<'a> {
    index: usize,
    declared: &'a str,
    in_kernel: &'a str,
}

pub(super) fn check(
    declaration: &Declaration,
    slots: &[Slot],
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    let Some(args) = &declaration.args else {
        return;
    };
    let mut namings: Vec<Vec<Option<&str>>> =
        vec![slots.iter().map(|slot| slot.name.as_deref()).collect()];
    for evidence in &kernel.evidence {
        namings.push(
            (0..slots.len())
                .map(|index| evidence.arg_name(index))
                .collect(),
        );
    }
    for names in namings {
        let mut named = Vec::new();
        for (index, arg) in kernel.args.iter().enumerate() {
            if let (Some(_), Some(in_kernel)) = (&arg.ty, names[index]) {
                named.push(Named {
                    index,
                    declared: &arg.name,
                    in_kernel,
                });
            }
        }
        let misplaced = misplaced(&named);
        if misplaced.is_empty() {
            continue;
        }
        for arg in &misplaced {
            verdicts[arg.index].has_other_fault = true;
        }
        let message = format!(
            "the arguments of `{}` have the kernel's names in another order",
            kernel.name
        );
        let in_kernel: Vec<&str> = misplaced.iter().map(|arg| arg.in_kernel).collect();
        let declared: Vec<&str> = misplaced.iter().map(|arg| arg.declared).collect();
        let finding = Finding::new(Code::ArgOrder, &args.span, message)
            .expected(in_kernel.join(", "))
            .found(declared.join(", "))
            .fix("put them in the kernel's order, and mend the callers; or add `allow = [\"arg-order\"]`");
        return findings.add_unless_waived(declaration, finding);
    }
}

/// The arguments that have the name of another, while the name of their own place is used elsewhere.
fn misplaced<'a, 'n>(named: &'a [Named<'n>]) -> Vec<&'a Named<'n>> {
    // Case and underscores count only where they alone tell two of the kernel's names apart.
    let mut spellings: Vec<String> = named.iter().map(|arg| loosely(arg.in_kernel)).collect();
    spellings.sort();
    spellings.dedup();
    let spell: fn(&str) -> String = if spellings.len() == named.len() {
        loosely
    } else {
        str::to_owned
    };

    let mut renamed = Vec::new();
    for arg in named {
        if spell(arg.declared) != spell(arg.in_kernel) {
            renamed.push(arg);
        }
    }
    let declared: HashSet<String> = renamed.iter().map(|arg| spell(arg.declared)).collect();
    let in_kernel: HashSet<String> = renamed.iter().map(|arg| spell(arg.in_kernel)).collect();
    renamed.retain(|arg| {
        in_kernel.contains(&spell(arg.declared)) && declared.contains(&spell(arg.in_kernel))
    });
    // One argument alone is a shift of names that happen to overlap, and no change of order.
    if renamed.len() < 2 {
        Vec::new()
    } else {
        renamed
    }
}

fn loosely(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
