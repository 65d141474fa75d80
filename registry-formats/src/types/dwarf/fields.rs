//! A struct's members as a flat list of fields that do not overlap.

use super::convert::Converter;
use super::tree::Node;
use registry_model::types::{CType, Field, MAX_DEPTH, Opaque, Struct, is_plain_name};

/// A field, and how many bytes it takes.
struct Member {
    field: Field,
    /// The size in bytes, or `None` if its type is only declared.
    size: Option<u32>,
    /// Whether it is an empty struct, which may share its address with another member.
    is_empty: bool,
}

impl<'t, 'a> Converter<'t, 'a> {
    pub fn define_struct(&mut self, node: &'t Node<'a>) -> Option<Struct> {
        let size = node.size?;
        let mut members = Vec::new();
        let fields = self
            .collect(node, 0, 0, &mut members)
            .and_then(|()| arrange(members, size));
        Some(Struct {
            size,
            align: self
                .struct_align(node, 0)
                .filter(|&align| is_aligned(align, size))
                .unwrap_or(1),
            fields: fields.unwrap_or_else(|| vec![opaque(0, Opaque::Other, size)]),
        })
    }

    /// Adds the members of the struct at offset `base`; `None` if their places are not all known.
    fn collect(
        &mut self,
        node: &'t Node<'a>,
        base: u32,
        depth: usize,
        members: &mut Vec<Member>,
    ) -> Option<()> {
        for member in self.members(node).filter(|_| depth < MAX_DEPTH)? {
            if member.is_dynamic {
                return None;
            }
            if let Some(bits) = member.bit_size {
                let start = first_bit(member, bits)?;
                let end = u32::try_from(start.checked_add(bits.into())?.div_ceil(8)).ok()?;
                let start = u32::try_from(start / 8).ok()?;
                let field = opaque(base.checked_add(start)?, Opaque::Bits, end - start);
                members.push(Member {
                    field,
                    size: Some(end - start),
                    is_empty: false,
                });
                continue;
            }
            let offset = base.checked_add(member.location?)?;
            let inner = self
                .unqualified(member.ty)
                .and_then(|unqualified| unqualified.node)
                .filter(is_whole_struct);
            if let (None, Some(inner)) = (member.name, inner) {
                self.collect(inner, offset, depth + 1, members)?;
                continue;
            }
            let name = member.name.filter(|name| is_plain_name(name));
            let mut ty = self.convert(member.ty, name, 0);
            if let CType::Pointer { mutable, .. } = &mut ty
                && let Some(pointer) = member.ty.and_then(|offset| self.tree.at(offset))
            {
                *mutable &= !self.is_const_by_name(node, pointer);
            }
            let size = self.size_of(&ty, member.ty);
            let inner_members = inner.and_then(|inner| self.members(inner));
            members.push(Member {
                size,
                is_empty: inner_members.is_some_and(|members| members.is_empty()),
                field: Field {
                    offset,
                    name: name.map(str::to_owned),
                    ty,
                },
            });
        }
        Some(())
    }

    pub fn has_variants(&mut self, node: &'t Node<'a>) -> bool {
        let parts = self.children(node, gimli::DW_TAG_variant_part);
        parts.is_some_and(|parts| !parts.is_empty())
    }

    /// A struct's bases, and those of its members that are not static.
    fn members(&mut self, node: &'t Node<'a>) -> Option<Vec<&'t Node<'a>>> {
        let mut members = self.children(node, gimli::DW_TAG_inheritance)?;
        members.extend(self.children(node, gimli::DW_TAG_member)?);
        members.retain(|member| !member.is_declaration);
        Some(members)
    }

    /// DWARF states an alignment only where the source does, and never says `packed`.
    pub fn align_of_members(&mut self, node: &'t Node<'a>, depth: usize) -> Option<u32> {
        let mut align = 1;
        let mut packed = false;
        for member in self.members(node)? {
            let own = member
                .align
                .or_else(|| self.align(member.ty, depth + 1))
                .unwrap_or(1);
            packed |= member.bit_size.is_none() && !is_aligned(own, member.location.unwrap_or(0));
            align = align.max(own);
        }
        let natural = if packed || !is_aligned(align, node.size?) {
            1
        } else {
            align
        };
        Some(natural.max(node.align.unwrap_or(1)))
    }

    fn align(&mut self, ty: Option<usize>, depth: usize) -> Option<u32> {
        let unqualified = self.unqualified(ty).filter(|_| depth < MAX_DEPTH)?;
        let node = unqualified.node?;
        unqualified.align.or_else(|| match node.tag() {
            gimli::DW_TAG_array_type if node.is_vector => {
                let vector = self.convert(ty, None, 0);
                self.size_of(&vector, ty)
            }
            gimli::DW_TAG_array_type => self.align(node.ty, depth + 1),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                self.struct_align(node, depth)
            }
            _ if node.encoding == Some(gimli::DW_ATE_complex_float) => Some(node.size? / 2),
            _ => Some(node.size.unwrap_or(8)),
        })
    }
}

fn is_whole_struct(node: &&Node<'_>) -> bool {
    matches!(
        node.tag(),
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type
    ) && node.size.is_some()
}

/// Whether `align` is an alignment at all, and `offset` has it.
fn is_aligned(align: u32, offset: u32) -> bool {
    align.is_power_of_two() && offset.is_multiple_of(align)
}

fn opaque(offset: u32, why: Opaque, size: u32) -> Field {
    Field {
        offset,
        name: None,
        ty: CType::Opaque(why, size),
    }
}

fn first_bit(member: &Node<'_>, bits: u32) -> Option<u64> {
    member.data_bit_offset.or_else(|| {
        let storage_end = 8 * (i64::from(member.location?) + i64::from(member.size?));
        u64::try_from((storage_end - i64::from(bits)).checked_sub(member.bit_offset?)?).ok()
    })
}

/// Sorts the members and joins runs of bit-fields; `None` if others overlap or stick out.
fn arrange(mut members: Vec<Member>, struct_size: u32) -> Option<Vec<Field>> {
    members.retain(|member| member.size != Some(0));
    members.sort_by_key(|member| (member.field.offset, member.is_empty));
    let mut fields: Vec<Field> = Vec::new();
    let mut end = 0;
    let mut members = members.into_iter().peekable();
    while let Some(Member {
        mut field,
        size,
        is_empty,
    }) = members.next()
    {
        let start = field.offset;
        let size = match size {
            Some(size) => size,
            None => {
                let next = members.peek().map_or(struct_size, |next| next.field.offset);
                let room = next.checked_sub(start)?;
                field = opaque(start, Opaque::Other, room);
                room
            }
        };
        let own_end = start.checked_add(size)?;
        match (fields.last_mut(), &field.ty) {
            (
                Some(Field {
                    offset,
                    ty: CType::Opaque(Opaque::Bits, run),
                    ..
                }),
                CType::Opaque(Opaque::Bits, _),
            ) if start <= end => *run = own_end.max(end) - *offset,
            _ if size == 0 || (is_empty && (start < end || own_end > struct_size)) => continue,
            _ if start < end => return None,
            _ => fields.push(field),
        }
        end = end.max(own_end);
    }
    (end <= struct_size).then_some(fields)
}
