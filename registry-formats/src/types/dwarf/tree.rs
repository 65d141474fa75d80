//! The entries of `.debug_info` that describe functions, variables and types, read once into a plain tree.

use std::collections::BTreeMap;

use gimli::{AttributeValue, DwAte, DwTag, EndianSlice, LittleEndian, UnitHeader};

use crate::limits;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// The offset of an entry in a type unit or another file: there is a type, but at no offset here.
pub const ELSEWHERE: usize = usize::MAX;

const KEPT: [DwTag; 24] = [
    gimli::DW_TAG_array_type,
    gimli::DW_TAG_atomic_type,
    gimli::DW_TAG_base_type,
    gimli::DW_TAG_class_type,
    gimli::DW_TAG_const_type,
    gimli::DW_TAG_enumeration_type,
    gimli::DW_TAG_enumerator,
    gimli::DW_TAG_formal_parameter,
    gimli::DW_TAG_inheritance,
    gimli::DW_TAG_member,
    gimli::DW_TAG_pointer_type,
    gimli::DW_TAG_reference_type,
    gimli::DW_TAG_restrict_type,
    gimli::DW_TAG_rvalue_reference_type,
    gimli::DW_TAG_structure_type,
    gimli::DW_TAG_subprogram,
    gimli::DW_TAG_subrange_type,
    gimli::DW_TAG_template_type_parameter,
    gimli::DW_TAG_template_value_parameter,
    gimli::DW_TAG_typedef,
    gimli::DW_TAG_union_type,
    gimli::DW_TAG_variant,
    gimli::DW_TAG_variant_part,
    gimli::DW_TAG_volatile_type,
];

/// The sections that types are read from.
#[derive(Clone, Copy)]
pub struct Sections<'a> {
    pub info: &'a [u8],
    pub abbrev: &'a [u8],
    pub str: &'a [u8],
    pub str_offsets: &'a [u8],
}

/// One entry. References are offsets into `.debug_info`.
#[derive(Default)]
pub struct Node<'a> {
    pub offset: usize,
    pub tag: u16,
    pub name: Option<&'a str>,
    pub linkage_name: Option<&'a str>,
    /// The entry's type, or `None` for `void`.
    pub ty: Option<usize>,
    /// The declaration, or the abstract instance, that has the attributes which this one lacks.
    pub origin: Option<usize>,
    pub size: Option<u32>,
    pub align: Option<u32>,
    pub encoding: Option<DwAte>,
    /// Which memory a pointer points to, in the compiler's numbering.
    pub address_class: Option<u32>,
    /// A member's offset in bytes.
    pub location: Option<u32>,
    pub bit_size: Option<u32>,
    /// Where a bit-field starts, from the start of the struct.
    pub data_bit_offset: Option<u64>,
    /// The older form: from the most significant bit of its storage unit.
    pub bit_offset: Option<i64>,
    /// A dimension's length, or the value of an enumerator or a template argument.
    pub value: Option<i64>,
    pub is_declaration: bool,
    /// Whether it only stands for a type that a type unit defines.
    pub is_in_type_unit: bool,
    pub is_vector: bool,
    /// Whether a member's place is only known at run time, as a virtual base's is.
    pub is_dynamic: bool,
    /// Whether rustc wrote its unit.
    pub is_rust: bool,
    /// Whether it lies in a namespace, a type or a function.
    pub is_nested: bool,
    children: Vec<usize>,
}

/// All kept entries, in the order of their offsets.
#[derive(Default)]
pub struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    /// Whether some unit only names the `.dwo` file that has its entries.
    pub is_split: bool,
}

/// Why there is no tree.
pub enum Fault {
    Malformed(gimli::Error),
    TooMuchWork,
}

impl From<gimli::Error> for Fault {
    fn from(error: gimli::Error) -> Self {
        Self::Malformed(error)
    }
}

impl Node<'_> {
    pub fn tag(&self) -> DwTag {
        DwTag(self.tag)
    }
}

impl<'a> Tree<'a> {
    pub fn parse(sections: Sections<'a>) -> Result<Self, Fault> {
        let mut units = Vec::new();
        let mut headers = gimli::DebugInfo::new(sections.info, LittleEndian).units();
        while let Some(header) = headers.next()? {
            units.push(header);
        }
        // Each table of abbreviations ends where the next begins, so none is parsed twice.
        let mut tables: BTreeMap<_, _> = units
            .iter()
            .map(|unit| (unit.debug_abbrev_offset().0, Default::default()))
            .collect();
        let mut rest = sections.abbrev;
        for (&start, table) in tables.iter_mut().rev() {
            let start = start.min(rest.len());
            *table = gimli::DebugAbbrev::new(&rest[start..], LittleEndian)
                .abbreviations(gimli::DebugAbbrevOffset(0))?;
            rest = &rest[..start];
        }
        let input = sections.info.len() + sections.str.len();
        let mut parser = Parser {
            sections,
            work: input.saturating_mul(limits::DWARF_WORK_PER_BYTE),
            tree: Self::default(),
        };
        for unit in &units {
            parser.read_unit(unit, &tables[&unit.debug_abbrev_offset().0])?;
        }
        Ok(parser.tree)
    }

    pub fn nodes(&self) -> &[Node<'a>] {
        &self.nodes
    }

    pub fn at(&self, offset: usize) -> Option<&Node<'a>> {
        let index = self
            .nodes
            .binary_search_by_key(&offset, |node| node.offset)
            .ok()?;
        Some(&self.nodes[index])
    }

    pub fn children(&self, node: &Node<'a>) -> impl Iterator<Item = &Node<'a>> {
        node.children.iter().map(|&index| &self.nodes[index])
    }

    /// `node`, and then the entries that it takes missing attributes from.
    pub fn origins<'t>(&'t self, node: &'t Node<'a>) -> impl Iterator<Item = &'t Node<'a>> {
        std::iter::successors(Some(node), |node| self.at(node.origin?)).take(4)
    }
}

/// The definition of a static member only refers to its declaration.
fn is_exported_variable(abbreviation: &gimli::Abbreviation) -> bool {
    let mut names = abbreviation.attributes().iter().map(|it| it.name());
    abbreviation.tag() == gimli::DW_TAG_variable
        && names.any(|name| matches!(name, gimli::DW_AT_external | gimli::DW_AT_specification))
}

struct Parser<'a> {
    sections: Sections<'a>,
    work: usize,
    tree: Tree<'a>,
}

impl<'a> Parser<'a> {
    fn read_unit(
        &mut self,
        unit: &UnitHeader<Slice<'a>>,
        abbreviations: &gimli::Abbreviations,
    ) -> Result<(), Fault> {
        let mut entries = unit.entries_raw(abbreviations, None)?;
        let mut strings_base = gimli::DebugStrOffsetsBase(0);
        let mut is_rust = false;
        // The open entries, and their places in the tree if they are kept.
        let mut parents: Vec<Option<usize>> = Vec::new();
        while !entries.is_empty() {
            let offset = unit.offset().0 + entries.next_offset().0;
            let Some(abbreviation) = entries.read_abbreviation()? else {
                parents.pop();
                continue;
            };
            self.spend(abbreviation.attributes().len())?;
            let kept = KEPT.contains(&abbreviation.tag()) || is_exported_variable(abbreviation);
            let mut node = Node {
                offset,
                tag: abbreviation.tag().0,
                is_rust,
                is_nested: parents.len() > 1,
                ..Node::default()
            };
            if kept || parents.is_empty() {
                for &specification in abbreviation.attributes() {
                    let attribute = entries.read_attribute(specification)?;
                    match (attribute.name(), attribute.raw_value()) {
                        (gimli::DW_AT_str_offsets_base, AttributeValue::SecOffset(base)) => {
                            strings_base = gimli::DebugStrOffsetsBase(base);
                        }
                        (gimli::DW_AT_language, value) => {
                            is_rust = value.u16_value() == Some(gimli::DW_LANG_Rust.0);
                        }
                        (gimli::DW_AT_dwo_name | gimli::DW_AT_GNU_dwo_name, _) => {
                            self.tree.is_split = true;
                        }
                        (gimli::DW_AT_name, value) if kept => {
                            node.name = self.string(unit, strings_base, value)?;
                        }
                        (gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name, value) => {
                            node.linkage_name = self.string(unit, strings_base, value)?;
                        }
                        (name, value) => set_attribute(&mut node, name, value, unit.offset().0),
                    }
                }
            } else {
                entries.skip_attributes(abbreviation.attributes())?;
            }
            let index = self.tree.nodes.len();
            if kept {
                if let Some(&Some(parent)) = parents.last() {
                    self.tree.nodes[parent].children.push(index);
                }
                self.tree.nodes.push(node);
            }
            if abbreviation.has_children() {
                parents.push(kept.then_some(index));
            }
        }
        Ok(())
    }

    fn string(
        &mut self,
        unit: &UnitHeader<Slice<'a>>,
        base: gimli::DebugStrOffsetsBase,
        value: AttributeValue<Slice<'a>>,
    ) -> Result<Option<&'a str>, Fault> {
        let strings = gimli::DebugStr::new(self.sections.str, LittleEndian);
        let bytes = match value {
            AttributeValue::String(bytes) => bytes,
            AttributeValue::DebugStrRef(offset) => strings.get_str(offset)?,
            // gimli multiplies the index without a check.
            AttributeValue::DebugStrOffsetsIndex(index)
                if index.0 < self.sections.str_offsets.len() =>
            {
                let offsets = Slice::new(self.sections.str_offsets, LittleEndian);
                let offsets = gimli::DebugStrOffsets::from(offsets);
                strings.get_str(offsets.get_str_offset(unit.format(), base, index)?)?
            }
            _ => return Ok(None),
        };
        self.spend(bytes.len())?;
        Ok(str::from_utf8(bytes.slice()).ok())
    }

    fn spend(&mut self, work: usize) -> Result<(), Fault> {
        self.work = self.work.checked_sub(work).ok_or(Fault::TooMuchWork)?;
        Ok(())
    }
}

fn address_class(value: AttributeValue<Slice<'_>>) -> Option<u32> {
    match value {
        AttributeValue::AddressClass(class) => u32::try_from(class.0).ok(),
        number => as_u32(number),
    }
}

fn as_u32(value: AttributeValue<Slice<'_>>) -> Option<u32> {
    u32::try_from(value.udata_value()?).ok()
}

/// The cast wraps, so that the bits of both signed and unsigned 64-bit values are kept.
fn as_i64(value: AttributeValue<Slice<'_>>) -> Option<i64> {
    match value.udata_value() {
        Some(number) => Some(number as i64),
        None => value.sdata_value(),
    }
}

/// The offset in `.debug_info` that a reference in the unit at offset `unit` points to.
fn as_offset(value: AttributeValue<Slice<'_>>, unit: usize) -> usize {
    match value {
        AttributeValue::UnitRef(offset) => unit.saturating_add(offset.0),
        AttributeValue::DebugInfoRef(offset) => offset.0,
        _ => ELSEWHERE,
    }
}

fn set_attribute(
    node: &mut Node<'_>,
    name: gimli::DwAt,
    value: AttributeValue<Slice<'_>>,
    unit: usize,
) {
    match name {
        gimli::DW_AT_type => node.ty = Some(as_offset(value, unit)),
        gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
            node.origin = Some(as_offset(value, unit))
        }
        gimli::DW_AT_byte_size => node.size = as_u32(value),
        gimli::DW_AT_alignment => node.align = as_u32(value),
        gimli::DW_AT_address_class => node.address_class = address_class(value),
        gimli::DW_AT_encoding => node.encoding = value.u8_value().map(DwAte),
        gimli::DW_AT_data_member_location => {
            node.location = as_u32(value);
            node.is_dynamic = node.location.is_none();
        }
        gimli::DW_AT_bit_size => node.bit_size = as_u32(value),
        gimli::DW_AT_data_bit_offset => node.data_bit_offset = value.udata_value(),
        gimli::DW_AT_bit_offset => node.bit_offset = as_i64(value),
        gimli::DW_AT_count | gimli::DW_AT_const_value => node.value = as_i64(value),
        gimli::DW_AT_upper_bound => node.value = as_i64(value).map(|last| last.wrapping_add(1)),
        gimli::DW_AT_declaration => node.is_declaration = true,
        gimli::DW_AT_signature => node.is_in_type_unit = true,
        gimli::DW_AT_GNU_vector => node.is_vector = true,
        _ => {}
    }
}
