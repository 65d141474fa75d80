//! Kernels' parameters, with their fields, from DWARF 4 and 5.

mod convert;
mod fields;
mod tree;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use convert::Converter;
use tree::{Fault, Node, Sections, Tree};

use super::Evidence;
use super::reader::EvidenceReader;
use crate::code_object::{AmdKernel, ArgMetadata, CodeObject};
use crate::{Error, Result};

/// Reads a code object's debug information, which is indexed once, on first use.
pub(super) struct Reader<'a> {
    sections: Sections<'a>,
    index: OnceLock<Result<Dwarf<'a>, String>>,
}

impl<'a> Reader<'a> {
    pub fn new(object: &CodeObject<'a>) -> Self {
        let sections = Sections {
            info: object.section(".debug_info").unwrap_or_default(),
            abbrev: object.section(".debug_abbrev").unwrap_or_default(),
            str: object.section(".debug_str").unwrap_or_default(),
            str_offsets: object.section(".debug_str_offsets").unwrap_or_default(),
        };
        Self {
            sections,
            index: OnceLock::new(),
        }
    }
}

impl EvidenceReader for Reader<'_> {
    fn read(
        &self,
        kernel: &AmdKernel<'_>,
        _args: &[&ArgMetadata<'_>],
        _known: &[Evidence],
    ) -> Result<Option<Evidence>> {
        match self.index.get_or_init(|| Dwarf::parse(self.sections)) {
            Ok(dwarf) => Ok(dwarf.evidence(kernel.name)),
            Err(cause) => Err(Error::new(
                format_args!("the debug information is damaged ({cause})"),
                "build the file again, or remove that with `llvm-objcopy --strip-debug`",
            )),
        }
    }
}

/// One code object's debug information, indexed by function.
#[derive(Default)]
struct Dwarf<'a> {
    tree: Tree<'a>,
    /// The offset of each symbol's definition; `None` if there are several.
    functions: BTreeMap<&'a str, Option<usize>>,
}

impl<'a> Dwarf<'a> {
    /// Damaged information is an error. What is merely beyond this reader describes no function.
    fn parse(sections: Sections<'a>) -> Result<Self, String> {
        // This is the header of a compressed section, which no unit can start with.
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
            if let Some(symbol) = defined_symbol(&tree, node) {
                functions
                    .entry(symbol)
                    .and_modify(|at| *at = None)
                    .or_insert(Some(node.offset));
            }
        }
        Ok(Self { tree, functions })
    }

    /// The parameters of the function whose symbol is `symbol`.
    fn evidence(&self, symbol: &str) -> Option<Evidence> {
        // With relocatable device code, a static kernel's symbol gets a suffix such as `.intern.HASH`.
        let offset = self
            .functions
            .get(symbol)
            .or(self.functions.get(symbol.split('.').next()?))?;
        Converter::new(&self.tree).function(self.tree.at((*offset)?)?)
    }
}

/// The symbol of the function that `node` defines, if it is a function's definition.
fn defined_symbol<'a>(tree: &Tree<'a>, node: &Node<'a>) -> Option<&'a str> {
    if node.tag() != gimli::DW_TAG_subprogram || node.is_declaration {
        return None;
    }
    // The concrete instance of an inlined function only repeats the abstract one.
    if tree
        .origins(node)
        .skip(1)
        .any(|origin| !origin.is_declaration)
    {
        return None;
    }
    let linkage_name = tree.origins(node).find_map(|origin| origin.linkage_name);
    linkage_name.or_else(|| tree.origins(node).find_map(|origin| origin.name))
}
