//! Rust and Zig qualify no type as `const`. Only a pointer's name tells that it is read-only.

use std::collections::BTreeSet;

use super::convert::Converter;
use super::tree::Node;

impl Converter<'_, '_> {
    /// `named` is the `pointer` itself, or for a slice the struct that holds it.
    pub fn is_const_by_name(&mut self, named: &Node<'_>, pointer: &Node<'_>) -> bool {
        named.name.is_some_and(says_const) && self.holds_a_cell(pointer.ty) == Some(false)
    }

    /// Whether a type has an `UnsafeCell`, as an atomic does. Rust writes to that through `&`.
    /// `None` if the search passes the limit of steps.
    fn holds_a_cell(&mut self, ty: Option<usize>) -> Option<bool> {
        let tree = self.tree;
        let mut seen = BTreeSet::new();
        let mut pending = Vec::from_iter(ty.and_then(|offset| tree.at(offset)));
        while let Some(node) = pending.pop() {
            if node.tag() == gimli::DW_TAG_pointer_type || !seen.insert(node.offset) {
                continue;
            }
            if node
                .name
                .is_some_and(|name| name.starts_with("UnsafeCell<"))
            {
                return Some(true);
            }
            pending.extend(node.ty.and_then(|offset| tree.at(offset)));
            for child in tree.children(node) {
                self.step()?;
                if matches!(
                    child.tag(),
                    gimli::DW_TAG_member | gimli::DW_TAG_variant_part | gimli::DW_TAG_variant
                ) {
                    pending.push(child);
                }
            }
        }
        Some(false)
    }
}

/// Whether it is like `&f32`, `*const f32` or `[*]addrspace(.global) const f32`.
fn says_const(name: &str) -> bool {
    if let Some(pointee) = name.strip_prefix('&') {
        return !pointee.starts_with("mut ");
    }
    let mut sigils = ["*", "[*]", "[*c]"].into_iter();
    let Some(rest) = sigils.find_map(|sigil| name.strip_prefix(sigil)) else {
        return false;
    };
    let is_attribute = |word: &&str| word.starts_with("align(") || word.starts_with("addrspace(");
    rest.split(' ').find(|word| !is_attribute(word)) == Some("const")
}
