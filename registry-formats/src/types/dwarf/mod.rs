//! Kernels' parameters, with their fields, from DWARF 4 and 5.

mod convert;
mod fields;
mod tree;

use std::collections::BTreeMap;

use convert::Converter;
pub(super) use tree::Sections;
use tree::{Fault, Tree};

use super::Evidence;

/// One code object's debug information, indexed by function.
#[derive(Default)]
pub(super) struct Dwarf<'a> {
    tree: Tree<'a>,
    /// The offset of each symbol's definition; `None` if there are several.
    functions: BTreeMap<&'a str, Option<usize>>,
}

impl<'a> Dwarf<'a> {
    /// Damaged information is an error. What is merely beyond this reader describes no function.
    pub fn parse(sections: Sections<'a>) -> Result<Self, String> {
        // The header of a compressed section, which no unit can start with.
        if matches!(sections.info, [1 | 2, 0, 0, 0, 0, 0, 0, 0, ..]) {
            return Ok(Self::default());
        }
        let tree = match Tree::parse(sections) {
            Ok(tree) => tree,
            Err(Fault::Malformed(
                gimli::Error::UnknownVersion(_)
                | gimli::Error::UnknownForm(_)
                | gimli::Error::UnknownUnitType(_),
            )) => Tree::default(),
            Err(Fault::Malformed(error)) => return Err(error.to_string()),
            Err(Fault::TooMuchWork) => return Err("it repeats itself beyond reason".into()),
        };
        let mut functions = BTreeMap::new();
        for node in tree.nodes() {
            if node.tag() != gimli::DW_TAG_subprogram || node.is_declaration {
                continue;
            }
            // The concrete instance of an inlined function only repeats the abstract one.
            if tree
                .origins(node)
                .skip(1)
                .any(|origin| !origin.is_declaration)
            {
                continue;
            }
            let linkage_name = tree.origins(node).find_map(|node| node.linkage_name);
            if let Some(symbol) = linkage_name.or(tree.origins(node).find_map(|node| node.name)) {
                functions
                    .entry(symbol)
                    .and_modify(|at| *at = None)
                    .or_insert(Some(node.offset));
            }
        }
        Ok(Self { tree, functions })
    }

    /// The parameters of the function whose symbol is `symbol`.
    pub fn evidence(&self, symbol: &str) -> Option<Evidence> {
        // With relocatable device code, a static kernel's symbol gets a suffix such as `.intern.HASH`.
        let offset = self
            .functions
            .get(symbol)
            .or(self.functions.get(symbol.split('.').next()?))?;
        Converter::new(&self.tree).function(self.tree.at((*offset)?)?)
    }
}
