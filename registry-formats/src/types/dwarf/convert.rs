//! DWARF's types as [`CType`]s.

use std::collections::{BTreeMap, VecDeque};

use super::tree::{ELSEWHERE, Node, Tree};
use super::unread::Unread;
use super::{Reading, caveats};
use crate::types::library;
use registry_model::types::{
    CType, Enum, Evidence, MAX_DEPTH, NumberFormat, Opaque, Parameter, Scalar, Source,
    is_plain_name,
};

/// The entries that one kernel's types may visit. Real kernels need a few hundred.
const MAX_STEPS: usize = 100_000;
/// The structs that are defined for one kernel, nearest first; any further ones are only named.
const MAX_STRUCTS: usize = 256;

/// Collects the types of one function.
pub struct Converter<'t, 'a> {
    pub tree: &'t Tree<'a>,
    steps: usize,
    /// The alignment of the struct at each offset and depth.
    alignments: BTreeMap<(usize, usize), Option<u32>>,
    evidence: Evidence,
    /// Why a part of the types is missing from `evidence`.
    unread: Option<Unread>,
    /// The name given to the struct or enum at each offset.
    names: BTreeMap<usize, String>,
    /// How many types have each name in the source, which scopes tell apart.
    namesakes: BTreeMap<String, usize>,
    /// Structs are defined from a queue, so that a pointer back to one does not recurse.
    undefined: VecDeque<(String, &'t Node<'a>)>,
}

/// A type without its typedefs and qualifiers.
#[derive(Default)]
pub struct Unqualified<'t, 'a> {
    /// The entry of the type, or `None` if it is `void`.
    pub node: Option<&'t Node<'a>>,
    /// The innermost typedef's name.
    pub alias: Option<&'a str>,
    /// The outermost typedef's alignment.
    pub align: Option<u32>,
    pub is_const: bool,
}

impl<'t, 'a> Converter<'t, 'a> {
    pub fn new(tree: &'t Tree<'a>) -> Self {
        Self {
            tree,
            steps: 0,
            alignments: BTreeMap::new(),
            unread: None,
            evidence: Evidence::new(Source::Dwarf, Vec::new()),
            names: BTreeMap::new(),
            namesakes: BTreeMap::new(),
            undefined: VecDeque::new(),
        }
    }

    pub fn function(mut self, function: &'t Node<'a>) -> Reading {
        if self.collect_types(function).is_none() {
            return Unread::TooManySteps.into();
        }
        Reading {
            evidence: Some(self.evidence),
            unread: self.unread,
        }
    }

    fn collect_types(&mut self, function: &'t Node<'a>) -> Option<()> {
        let mut caveat_steps = 0;
        for node in self.children(function, gimli::DW_TAG_formal_parameter)? {
            let name = node.name.filter(|name| is_plain_name(name));
            let ty = self.convert(node.ty, name, 0);
            let index = self.evidence.args.len();
            let caveat = caveats::of_parameter(self.tree, index, node, &mut caveat_steps);
            self.evidence.caveats.extend(caveat);
            self.evidence.args.push(Parameter {
                name: name.map(str::to_owned),
                ty,
            });
        }
        self.define_structs()
    }

    /// The evidence that has `args`, which this converted, and the structs that they lead to.
    pub fn with_structs(mut self, args: Vec<Parameter>) -> Option<Evidence> {
        self.evidence.args = args;
        self.define_structs()?;
        Some(self.evidence)
    }

    fn define_structs(&mut self) -> Option<()> {
        while let Some((name, node)) = self.undefined.pop_front() {
            if self.evidence.structs.len() == MAX_STRUCTS {
                self.unread = Some(Unread::TooManyStructs);
                break;
            }
            let definition = self.define_struct(node)?;
            self.evidence.structs.insert(name, definition);
        }
        self.step()
    }

    /// The alignment of a struct. It is remembered, as a struct whose members are twice the same
    /// struct would otherwise double the work at each level.
    pub fn struct_align(&mut self, node: &'t Node<'a>, depth: usize) -> Option<u32> {
        let key = (node.offset, depth);
        if let Some(&align) = self.alignments.get(&key) {
            return align;
        }
        let align = self.align_of_members(node, depth);
        self.alignments.insert(key, align);
        align
    }

    /// Counts one step of work. Returns `None` once the limit is passed, and all that was collected
    /// is then dropped.
    pub fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }

    pub fn children(&mut self, node: &'t Node<'a>, tag: gimli::DwTag) -> Option<Vec<&'t Node<'a>>> {
        let mut children = Vec::new();
        for child in self.tree.children(node) {
            self.step()?;
            if child.tag() == tag {
                children.push(child);
            }
        }
        Some(children)
    }

    /// Removes the typedefs and qualifiers of a type. Returns `None` if it cannot be found.
    pub fn unqualified(&mut self, mut ty: Option<usize>) -> Option<Unqualified<'t, 'a>> {
        let mut unqualified = Unqualified::default();
        while let Some(offset) = ty {
            self.step()?;
            let node = self.tree.at(offset);
            if offset == ELSEWHERE || node.is_some_and(|node| node.is_in_type_unit) {
                self.unread = Some(Unread::TypeUnits);
            }
            let node = node?;
            match node.tag() {
                gimli::DW_TAG_typedef => {
                    unqualified.alias = node.name;
                    unqualified.align = unqualified.align.or(node.align);
                }
                gimli::DW_TAG_const_type => unqualified.is_const = true,
                gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type => {}
                _ => {
                    return Some(Unqualified {
                        node: Some(node),
                        ..unqualified
                    });
                }
            }
            ty = node.ty;
        }
        Some(unqualified)
    }

    /// `holder` is the field or parameter, which lends its name to a type that has none.
    pub fn convert(&mut self, ty: Option<usize>, holder: Option<&str>, depth: usize) -> CType {
        self.try_convert(ty, holder, depth)
            .unwrap_or(CType::Unknown)
    }

    fn try_convert(
        &mut self,
        ty: Option<usize>,
        holder: Option<&str>,
        depth: usize,
    ) -> Option<CType> {
        // One level is left for a type that becomes an array.
        if depth + 1 >= MAX_DEPTH {
            return None;
        }
        let unqualified = self.unqualified(ty)?;
        let Some(node) = unqualified.node else {
            return Some(CType::Void);
        };
        let name = node
            .name
            .or(unqualified.alias)
            .or(holder)
            .unwrap_or("anonymous");
        Some(match node.tag() {
            gimli::DW_TAG_base_type => base_type(node)?,
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                // Code, and what is not described here, is not known to be written.
                let mutable = self
                    .element(node.ty)
                    .is_some_and(|element| !element.is_const)
                    && !self.is_const_by_name(node, node);
                CType::pointer(mutable, self.convert(node.ty, holder, depth + 1))
            }
            gimli::DW_TAG_array_type => self.array(node, holder, depth)?,
            gimli::DW_TAG_union_type => CType::Opaque(Opaque::Union, node.size?),
            gimli::DW_TAG_enumeration_type if node.is_rust && name == "c_void" => CType::Void,
            // An enum of Rust's with fields.
            gimli::DW_TAG_structure_type if node.is_rust && self.has_variants(node) => {
                CType::Opaque(Opaque::Union, node.size?)
            }
            gimli::DW_TAG_enumeration_type => self.enumeration(node, name)?,
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
                if let Some(ty) = self.library_type(node, depth) {
                    return Some(ty);
                }
                let (name, is_new) = self.name(node, name);
                if is_new && node.size.is_some() {
                    self.undefined.push_back((name.clone(), node));
                }
                CType::Named(name)
            }
            _ => return None,
        })
    }

    /// The size of `converted`, which was made from `ty`; structs are not defined yet.
    pub fn size_of(&mut self, converted: &CType, ty: Option<usize>) -> Option<u32> {
        if let Some(size) = self.evidence.size_of(converted) {
            return Some(size);
        }
        let mut element = converted;
        let mut count = 1u32;
        while let CType::Array(inner, length) = element {
            element = inner;
            count = count.checked_mul(*length)?;
        }
        let node = self
            .element(ty)?
            .node
            .filter(|_| matches!(element, CType::Named(_)))?;
        node.size?.checked_mul(count)
    }

    /// What is left of `ty` without its arrays either.
    pub fn element(&mut self, ty: Option<usize>) -> Option<Unqualified<'t, 'a>> {
        let mut unqualified = self.unqualified(ty)?;
        while let Some(array) = unqualified
            .node
            .filter(|node| node.tag() == gimli::DW_TAG_array_type)
        {
            let inner = self.unqualified(array.ty)?;
            unqualified = Unqualified {
                is_const: unqualified.is_const || inner.is_const,
                ..inner
            };
        }
        Some(unqualified)
    }

    fn array(&mut self, node: &'t Node<'a>, holder: Option<&str>, depth: usize) -> Option<CType> {
        let dimensions = self.children(node, gimli::DW_TAG_subrange_type)?;
        if dimensions.is_empty() {
            return None;
        }
        let mut ty = self.try_convert(node.ty, holder, depth + dimensions.len())?;
        for dimension in dimensions.iter().rev() {
            // A flexible array has no length, and takes no room.
            let mut length = u32::try_from(dimension.value.unwrap_or(0)).ok()?;
            // A vector of three is stored as four.
            if let (true, Some(size)) = (node.is_vector, node.size) {
                length = size.checked_div(self.evidence.size_of(&ty)?)?;
            }
            ty = CType::Array(Box::new(ty), length);
        }
        // Vectors of `bool` are packed into bits.
        let is_mask = matches!(&ty, CType::Array(lane, _) if **lane == CType::Scalar(Scalar::Bool));
        Some(ty).filter(|_| !(node.is_vector && is_mask))
    }

    fn enumeration(&mut self, node: &'t Node<'a>, name: &str) -> Option<CType> {
        let size = node.size.filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
        let (name, is_new) = self.name(node, name);
        if is_new {
            let encoding = self
                .unqualified(node.ty)
                .and_then(|underlying| underlying.node?.encoding);
            let signed = matches!(
                encoding,
                None | Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)
            );
            let mut values = BTreeMap::new();
            for enumerator in self.children(node, gimli::DW_TAG_enumerator)? {
                if let Some(name) = enumerator.name
                    && let Some(value) = enumerator.value
                    && is_plain_name(name)
                {
                    values.insert(name.to_owned(), value);
                }
            }
            self.evidence.enums.insert(
                name.clone(),
                Enum {
                    size,
                    signed,
                    values,
                },
            );
        }
        Some(CType::Named(name))
    }

    /// HIP's vectors and 16-bit floats, whose members differ from one release to the next.
    fn library_type(&mut self, node: &'t Node<'a>, depth: usize) -> Option<CType> {
        let name = node.name?;
        let ty = if name.split('<').next() == Some(library::VECTOR) {
            let lane = self
                .children(node, gimli::DW_TAG_template_type_parameter)?
                .first()?
                .ty;
            let count = self
                .children(node, gimli::DW_TAG_template_value_parameter)?
                .first()?
                .value?;
            library::vector(self.try_convert(lane, None, depth + 2)?, count)?
        } else if let Some(CType::Array(_, count)) = library::cuda_vector(name) {
            self.cuda_vector(node, count, depth)?
        } else if let Some(format) = NumberFormat::of_struct(name) {
            // The bundled header keeps the bits in a base class. ROCm's types are plain structs.
            self.children(node, gimli::DW_TAG_inheritance)?.first()?;
            CType::Minifloats(format, node.size?)
        } else if node.is_rust && name.starts_with("NonNull<") {
            // Its field is a `*const`, but only for the sake of variance.
            let pointee = self
                .children(node, gimli::DW_TAG_template_type_parameter)?
                .first()?
                .ty;
            CType::pointer(true, self.convert(pointee, None, depth + 1))
        } else {
            library::by_name(name)?
        };
        (node.size.is_none() || self.evidence.size_of(&ty) == node.size).then_some(ty)
    }

    /// Any source may have a struct called `float4`, so its members count. They also say how wide a
    /// `long` is.
    fn cuda_vector(&mut self, node: &'t Node<'a>, count: u32, depth: usize) -> Option<CType> {
        let members = self.children(node, gimli::DW_TAG_member)?;
        let lane = members.first()?.ty;
        let axes = ["x", "y", "z", "w"].into_iter().take(count as usize);
        let expected = axes.map(|axis| (Some(axis), lane));
        if node.is_nested || !members.iter().map(|it| (it.name, it.ty)).eq(expected) {
            return None;
        }
        let lane = match self.try_convert(lane, None, depth + 2)? {
            // As in a mangled name, and as in HIP, either sign will do.
            CType::Scalar(Scalar::I8) => CType::Char,
            lane => lane,
        };
        library::vector(lane, count.into())
    }

    /// The unique name of a struct or enum, and whether it was just given.
    fn name(&mut self, node: &Node<'a>, wanted: &str) -> (String, bool) {
        if let Some(name) = self.names.get(&node.offset) {
            return (name.clone(), false);
        }
        let mut name = CType::named(wanted).to_string();
        let namesakes = self.namesakes.entry(name.clone()).or_default();
        *namesakes += 1;
        if *namesakes > 1 {
            name = format!("{name}#{namesakes}");
        }
        self.names.insert(node.offset, name.clone());
        (name, true)
    }
}

fn base_type(node: &Node<'_>) -> Option<CType> {
    let size = node.size?;
    Some(match (node.encoding?, size, node.name?) {
        // Rust's `()`, and Zig's `anyopaque`.
        (_, 0, _) => CType::Void,
        (_, 1, "char") => CType::Char,
        (_, 1 | 2 | 4, "wchar_t") => CType::Integer(size),
        (gimli::DW_ATE_boolean, 1, _) => CType::Scalar(Scalar::Bool),
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, ..) => CType::integer(true, size),
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, ..) => {
            CType::integer(false, size)
        }
        (gimli::DW_ATE_float, 2, "__bf16") => CType::BrainFloat,
        (gimli::DW_ATE_float, 2, "_Float16" | "__fp16" | "half" | "f16") => CType::Half,
        (gimli::DW_ATE_float, 4, _) => CType::Scalar(Scalar::F32),
        (gimli::DW_ATE_float, 8, _) => CType::Scalar(Scalar::F64),
        (gimli::DW_ATE_complex_float, 8, _) => CType::Array(CType::Scalar(Scalar::F32).into(), 2),
        (gimli::DW_ATE_complex_float, 16, _) => CType::Array(CType::Scalar(Scalar::F64).into(), 2),
        _ => CType::Opaque(Opaque::Other, size),
    })
}
