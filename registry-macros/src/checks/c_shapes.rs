//! C types as the constants that the runtime compares.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use registry_model::types::{CType, Enum, Evidence, Scalar};

/// As many pointers as a Rust type's shape follows: the argument, and two in fields.
const POINTERS: u8 = 3;
/// Only an edited lock nests structs deeper.
const MAX_NESTING: usize = 64;

/// The constants that describe C types, each distinct one once.
#[derive(Default)]
pub struct CShapes {
    names: BTreeMap<String, Ident>,
    items: TokenStream,
}

impl CShapes {
    /// An expression of type `&'static Shape`.
    pub fn of(&mut self, ty: &CType, evidence: &Evidence) -> TokenStream {
        Walk {
            shapes: self,
            evidence,
            structs: BTreeMap::new(),
            nesting: 0,
        }
        .shape(ty, POINTERS)
    }

    pub fn into_items(self) -> TokenStream {
        self.items
    }

    fn constant(&mut self, value: TokenStream) -> TokenStream {
        let next = format_ident!("__C{}", self.names.len());
        let name = self.names.entry(value.to_string()).or_insert_with(|| {
            self.items
                .extend(quote!(const #next: &__arg::Shape = &#value;));
            next
        });
        quote!(#name)
    }
}

struct Walk<'a> {
    shapes: &'a mut CShapes,
    evidence: &'a Evidence,
    /// The structs seen so far, by name and by the pointers left to follow.
    structs: BTreeMap<(&'a str, u8), TokenStream>,
    nesting: usize,
}

impl<'a> Walk<'a> {
    fn shape(&mut self, ty: &'a CType, pointers: u8) -> TokenStream {
        let Some(size) = self.evidence.size_of(ty) else {
            return unknown();
        };
        let kind = match ty {
            CType::Scalar(Scalar::Bool) => quote!(Bool),
            CType::Scalar(Scalar::F32 | Scalar::F64) | CType::Half => quote!(Float),
            CType::Scalar(Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64) => quote!(Signed),
            CType::Scalar(_) => quote!(Unsigned),
            CType::BrainFloat => quote!(BrainFloat),
            CType::Char | CType::Integer(_) => quote!(Integer),
            CType::Opaque(..) | CType::Unknown | CType::Void | CType::Long { .. } => quote!(Opaque),
            CType::Pointer { pointee, .. } => {
                let left = pointers.checked_sub(1);
                let pointee = left.map_or_else(unknown, |left| self.shape(pointee, left));
                quote!(Pointer(#pointee))
            }
            CType::Array(element, length) => {
                let (element, length) = (self.shape(element, pointers), *length as usize);
                quote!(Array(#element, #length))
            }
            CType::Named(name) => match self.evidence.enums.get(name) {
                Some(found) if !self.evidence.structs.contains_key(name) => enumeration(found),
                _ => return self.structure(name, pointers),
            },
        };
        self.constant(&ty.to_string(), size, 1, kind)
    }

    fn structure(&mut self, name: &'a str, pointers: u8) -> TokenStream {
        if let Some(shape) = self.structs.get(&(name, pointers)) {
            return shape.clone();
        }
        if self.nesting == MAX_NESTING {
            return unknown();
        }
        let definition = &self.evidence.structs[name];
        // The members of `std::complex` and its kin are not names that a user should repeat.
        let is_private = definition
            .fields
            .iter()
            .all(|field| field.name.as_deref().is_some_and(is_reserved));
        self.nesting += 1;
        let fields = definition.fields.iter().map(|field| {
            let (offset, shape) = (field.offset as usize, self.shape(&field.ty, pointers));
            let name = field.name.as_deref().unwrap_or_default();
            let c_name = if is_private { "" } else { name };
            quote! {
                __arg::Field {
                    name: #name,
                    c_name: #c_name,
                    offset: #offset,
                    shape: #shape,
                    pointee: __arg::Shape::UNKNOWN,
                }
            }
        });
        let kind = quote!(Struct(&[#(#fields),*]));
        self.nesting -= 1;
        let shape = self.constant(name, definition.size, definition.align, kind);
        self.structs.insert((name, pointers), shape.clone());
        shape
    }

    fn constant(&mut self, name: &str, size: u32, align: u32, kind: TokenStream) -> TokenStream {
        let (size, align) = (size as usize, align as usize);
        self.shapes
            .constant(quote!(__arg::Shape { name: #name, size: #size, align: #align, kind: __arg::Kind::#kind }))
    }
}

/// Whether C keeps `name` for the implementation.
fn is_reserved(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
}

fn unknown() -> TokenStream {
    quote!(__arg::Shape::UNKNOWN)
}

fn enumeration(definition: &Enum) -> TokenStream {
    let prefix = shared_prefix(definition);
    let variants = definition.values.iter().map(|(name, &value)| {
        let alias = &name[prefix.len()..];
        let value = if definition.signed {
            i128::from(value)
        } else {
            i128::from(value as u64)
        };
        quote!(__arg::Variant { name: #name, alias: #alias, value: #value })
    });
    quote!(Enum(&[#(#variants),*]))
}

/// The words that all enumerators start with, such as `MODE_` or `hipMemcpy`.
fn shared_prefix(definition: &Enum) -> &str {
    let first = definition.values.keys().next().map_or("", String::as_str);
    let starts_word = |name: &str, at: usize| {
        let (before, after) = name.split_at(at);
        before.ends_with('_') && !after.is_empty()
            || before.ends_with(char::is_lowercase) && after.starts_with(char::is_uppercase)
    };
    let is_shared = |prefix: &&str| {
        (definition.values.keys())
            .all(|name| name.starts_with(prefix) && starts_word(name, prefix.len()))
    };
    first
        .char_indices()
        .rev()
        .map(|(at, _)| &first[..at])
        .find(is_shared)
        .unwrap_or("")
}
