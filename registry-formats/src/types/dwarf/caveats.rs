//! Finds the parts of a parameter that its [`CType`](registry_model::types::CType) leaves out, or
//! describes too simply.

use std::collections::BTreeSet;

use registry_model::types::Caveat;

use super::tree::{Node, Tree};

/// The entries that the search of one kernel's parameters may visit.
const MAX_STEPS: usize = 100_000;

/// The address classes of pointers to LDS, GDS and private memory, which have 32 bits.
const SHORT_POINTERS: [u32; 3] = [2, 3, 5];
/// Older compilers give this class to a pointer to private memory, and none to an ordinary one.
/// Newer ones give it to an ordinary pointer.
const PRIVATE_OR_ORDINARY: u32 = 1;

const FLEXIBLE_ARRAY: &str = "an array with no length";

/// An entry that is yet to be visited, and how it was reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    offset: usize,
    /// What it is a part of, if that has no fields in the evidence.
    hidden_in: Option<&'static str>,
    is_behind_a_classless_pointer: bool,
}

/// The caveat on the parameter at `index`. One that hides a pointer is preferred to any other.
pub fn of_parameter(
    tree: &Tree<'_>,
    index: usize,
    parameter: &Node<'_>,
    steps: &mut usize,
) -> Option<Caveat> {
    let caveat = |part: &str, hides_pointer| Caveat {
        arg: index,
        part: part.to_owned(),
        hides_pointer,
    };
    let mut pending = vec![Visit {
        offset: parameter.ty?,
        hidden_in: None,
        is_behind_a_classless_pointer: false,
    }];
    let mut seen = BTreeSet::new();
    let mut first_part = None;

    while let Some(mut visit) = pending.pop() {
        let Some(node) = tree.at(visit.offset).filter(|_| seen.insert(visit)) else {
            continue;
        };
        if node.is_dynamic {
            return Some(caveat("a class with a virtual base", true));
        }
        if is_pointer(node) {
            if let Some(holder) = visit.hidden_in {
                return Some(caveat(holder, true));
            }
            if is_short_pointer(node, visit) {
                first_part = first_part.or(Some("a 32-bit pointer to LDS or private memory"));
            }
            visit.is_behind_a_classless_pointer = node.address_class.is_none();
        } else if matches!(
            node.tag(),
            gimli::DW_TAG_union_type | gimli::DW_TAG_variant_part
        ) {
            visit.hidden_in = visit.hidden_in.or(Some("a union"));
        } else if is_flexible_array(tree, node) {
            first_part = first_part.or(Some(FLEXIBLE_ARRAY));
            visit.hidden_in = visit.hidden_in.or(Some(FLEXIBLE_ARRAY));
        } else if is_bit_int(node) {
            first_part = first_part.or(Some("a `_BitInt`, which may have fewer bits"));
        }

        pending.extend(node.ty.map(|offset| Visit { offset, ..visit }));
        for child in tree.children(node) {
            *steps += 1;
            if is_part_of_an_instance(child) {
                let offset = child.offset;
                pending.push(Visit { offset, ..visit });
            }
        }
        *steps += 1;
        if *steps > MAX_STEPS {
            return Some(caveat(
                "what lies beyond the kernel's first 100,000 entries",
                false,
            ));
        }
    }
    first_part.map(|part| caveat(part, false))
}

fn is_pointer(node: &Node<'_>) -> bool {
    matches!(
        node.tag(),
        gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
    )
}

fn is_short_pointer(pointer: &Node<'_>, visit: Visit) -> bool {
    match pointer.address_class {
        Some(PRIVATE_OR_ORDINARY) => visit.is_behind_a_classless_pointer,
        Some(class) => SHORT_POINTERS.contains(&class),
        None => false,
    }
}

fn is_flexible_array(tree: &Tree<'_>, node: &Node<'_>) -> bool {
    node.tag() == gimli::DW_TAG_array_type
        && tree
            .children(node)
            .any(|dimension| dimension.value.unwrap_or(0) == 0)
}

fn is_bit_int(node: &Node<'_>) -> bool {
    node.tag() == gimli::DW_TAG_base_type && node.name.is_some_and(|name| name.contains("_BitInt"))
}

/// Whether it is a base, a member that is not static, or what holds the members of an enum of Rust's.
fn is_part_of_an_instance(node: &Node<'_>) -> bool {
    matches!(
        node.tag(),
        gimli::DW_TAG_member
            | gimli::DW_TAG_inheritance
            | gimli::DW_TAG_variant_part
            | gimli::DW_TAG_variant
    ) && !node.is_declaration
}
