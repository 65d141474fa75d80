//! Kernels' parameters, with their fields, from DWARF 4 and 5.

mod caveats;
mod convert;
mod fields;
mod globals;
mod pointer_names;
mod producer;
mod rust_abi;
mod tree;
mod unread;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use convert::Converter;
pub use globals::global_types;
pub use producer::producer;
use tree::{Fault, Node, Sections, Tree};
use unread::Unread;

use super::reader::EvidenceReader;
use super::{Evidence, Source};
use crate::code_object::{AmdKernel, ArgMetadata, CodeObject};
use crate::{Error, Result};

/// The sections that [`Sections`] holds, in the order of its fields.
const SECTIONS: [&str; 4] = [
    ".debug_info",
    ".debug_abbrev",
    ".debug_str",
    ".debug_str_offsets",
];

/// Reads a code object's debug information, which is indexed once, on first use.
pub(super) struct Reader<'a> {
    object: &'a CodeObject<'a>,
    index: OnceLock<Result<Dwarf<'a>, NoIndex>>,
}

/// Why a code object's debug information has no index.
enum NoIndex {
    Absent,
    Unread(Unread),
    Damaged(String),
}

impl<'a> Reader<'a> {
    pub fn new(object: &'a CodeObject<'a>) -> Self {
        Self {
            object,
            index: OnceLock::new(),
        }
    }

    fn build_index(&self) -> Result<Dwarf<'a>, NoIndex> {
        let undecodable = |error| NoIndex::Unread(Unread::Undecodable(error));
        let [info, abbrev, str, str_offsets] =
            SECTIONS.map(|name| self.object.decoded_section(name).map_err(undecodable));
        let sections = Sections {
            info: info?,
            abbrev: abbrev?,
            str: str?,
            str_offsets: str_offsets?,
        };
        if sections.info.is_empty() {
            return Err(self.why_no_entries());
        }
        Dwarf::parse(sections)
    }

    fn why_no_entries(&self) -> NoIndex {
        for (name, unread) in [
            (".zdebug_info", Unread::GnuCompressed),
            (".gnu_debuglink", Unread::InAnotherFile),
            (".debug_line", Unread::OnlyLines),
        ] {
            if self.object.section(name).is_some() {
                return NoIndex::Unread(unread);
            }
        }
        NoIndex::Absent
    }
}

impl EvidenceReader for Reader<'_> {
    fn read(
        &self,
        kernel: &AmdKernel<'_>,
        args: &[&ArgMetadata<'_>],
        _known: &[Evidence],
    ) -> Result<Vec<Evidence>> {
        let reading = match self.index.get_or_init(|| self.build_index()) {
            Ok(dwarf) => dwarf.read(kernel.name, args),
            Err(NoIndex::Absent) => return Ok(Vec::new()),
            Err(NoIndex::Unread(unread)) => Reading::from(unread.clone()),
            Err(NoIndex::Damaged(cause)) => return Err(damaged(cause)),
        };
        let mut found = Vec::from_iter(reading.evidence);
        if let Some(unread) = reading.unread {
            found.push(Evidence::unread(Source::Dwarf, args.len(), unread.why()));
        }
        Ok(found)
    }
}

fn damaged(cause: &str) -> Error {
    Error::new(
        format_args!("the debug information is damaged ({cause})"),
        "build the file again, or remove that with `llvm-objcopy --strip-debug`",
    )
}

/// What was read of one function's parameters, and why not more.
struct Reading {
    evidence: Option<Evidence>,
    unread: Option<Unread>,
}

impl From<Unread> for Reading {
    fn from(unread: Unread) -> Self {
        Self {
            evidence: None,
            unread: Some(unread),
        }
    }
}

/// One code object's debug information, indexed by function.
struct Dwarf<'a> {
    tree: Tree<'a>,
    /// The offset of each symbol's definition; `None` if there are several.
    functions: BTreeMap<&'a str, Option<usize>>,
    /// Whether any entry has a type, which none has beside mere line tables.
    has_types: bool,
}

impl<'a> Dwarf<'a> {
    fn parse(sections: Sections<'a>) -> Result<Self, NoIndex> {
        let tree = Tree::parse(sections).map_err(|fault| match fault {
            Fault::Malformed(
                error @ (gimli::Error::UnknownVersion(_)
                | gimli::Error::UnknownForm(_)
                | gimli::Error::UnknownUnitType(_)),
            ) => NoIndex::Unread(Unread::Unsupported(error.to_string())),
            Fault::Malformed(error) => NoIndex::Damaged(error.to_string()),
            Fault::TooMuchWork => NoIndex::Damaged("it repeats itself beyond reason".into()),
        })?;
        let mut functions = BTreeMap::new();
        for node in tree.nodes() {
            if let Some(symbol) = defined_symbol(&tree, node) {
                functions
                    .entry(symbol)
                    .and_modify(|at| *at = None)
                    .or_insert(Some(node.offset));
            }
        }
        let has_types = tree.nodes().iter().any(|node| node.ty.is_some());
        Ok(Self {
            tree,
            functions,
            has_types,
        })
    }

    /// The parameters of the function whose symbol is `symbol`.
    fn read(&self, symbol: &str, args: &[&ArgMetadata<'_>]) -> Reading {
        // With relocatable device code, a static kernel's symbol gets a suffix such as `.intern.HASH`.
        let unsuffixed = symbol.split('.').next().unwrap_or(symbol);
        let function = match self
            .functions
            .get(symbol)
            .or(self.functions.get(unsuffixed))
        {
            Some(Some(offset)) => self.tree.at(*offset),
            Some(None) => return Unread::DescribedTwice.into(),
            None => None,
        };
        let has_parameters = |function| {
            let mut children = self.tree.children(function);
            children.any(|child| child.tag() == gimli::DW_TAG_formal_parameter)
        };
        match function {
            Some(function) if has_parameters(function) => {
                let mut reading = Converter::new(&self.tree).function(function);
                if let Some(evidence) = &mut reading.evidence
                    && function.is_rust
                {
                    rust_abi::lower(evidence, args);
                }
                reading
            }
            // Beside line tables, a function has an entry only to hold what was inlined into it,
            // and that has no type.
            Some(function) if function.ty.is_some() => Unread::NoParameters.into(),
            _ if self.tree.is_split => Unread::Split.into(),
            _ if self.has_types => Unread::NotDescribed.into(),
            _ => Unread::OnlyLines.into(),
        }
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
    let name = tree.origins(node).find_map(|origin| origin.name);
    match (linkage_name, name) {
        // Zig exports `run`, but calls it `file.run` here.
        (Some(linkage), Some(name)) if linkage.rsplit_once('.').is_some_and(|it| it.1 == name) => {
            Some(name)
        }
        _ => linkage_name.or(name),
    }
}
