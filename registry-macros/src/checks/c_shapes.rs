//! C types as the constants that the runtime compares.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use registry_model::leaf::{Class, Leaf};
use registry_model::types::{CType, Enum, Evidence};

/// As many pointers as a Rust type's shape follows: the argument, and two in fields.
const POINTERS: u8 = 3;
/// Twice what the audit allows, which a waiver may pass.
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
        let size = match self.evidence.size_of(ty) {
            Some(size) => size,
            // The size of `long` depends on the host, so the comparison looks only at its class.
            None if matches!(ty.innermost(), CType::Long { .. }) => 0,
            None => return unknown(),
        };
        let kind = match ty {
            CType::Pointer { pointee, .. } => {
                let pointee = match pointers.checked_sub(1) {
                    Some(left) => self.shape(pointee, left),
                    None => unknown(),
                };
                quote!(Pointer(#pointee))
            }
            CType::Array(element, length) => {
                let element = self.shape(element, pointers);
                let length = *length as usize;
                quote!(Array(#element, #length))
            }
            CType::Named(name) => match self.evidence.enums.get(name) {
                Some(found) if !self.evidence.structs.contains_key(name) => enumeration(found),
                _ => return self.structure(name, pointers),
            },
            _ => self.evidence.leaf(ty).map_or(quote!(Opaque), number),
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
        let mut fields = Vec::new();
        for field in &definition.fields {
            let offset = field.offset as usize;
            let shape = self.shape(&field.ty, pointers);
            let name = field.name.as_deref().unwrap_or_default();
            let c_name = if is_private { "" } else { name };
            fields.push(quote! {
                __arg::Field {
                    name: #name,
                    c_name: #c_name,
                    offset: #offset,
                    shape: #shape,
                    pointee: __arg::Shape::UNKNOWN,
                }
            });
        }
        let kind = quote!(Struct(&[#(#fields),*]));
        self.nesting -= 1;
        let shape = self.constant(name, definition.size, definition.align, kind);
        self.structs.insert((name, pointers), shape.clone());
        shape
    }

    fn constant(&mut self, name: &str, size: u32, align: u32, kind: TokenStream) -> TokenStream {
        let size = size as usize;
        let align = align as usize;
        self.shapes
            .constant(quote!(__arg::Shape { name: #name, size: #size, align: #align, kind: __arg::Kind::#kind }))
    }
}

fn number(leaf: Leaf) -> TokenStream {
    let class = match leaf.class {
        Class::Long { signed } => quote!(Long { signed: #signed }),
        // The other classes have no fields, so `Debug` writes just their names.
        class => format_ident!("{}", format!("{class:?}")).into_token_stream(),
    };
    quote!(Number(__arg::Class::#class))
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
    for (at, _) in first.char_indices().rev() {
        let prefix = &first[..at];
        if definition
            .values
            .keys()
            .all(|name| starts_with_words(name, prefix))
        {
            return prefix;
        }
    }
    ""
}

/// Whether `name` starts with `prefix`, and another word starts after that.
fn starts_with_words(name: &str, prefix: &str) -> bool {
    let Some(rest) = name.strip_prefix(prefix) else {
        return false;
    };
    prefix.ends_with('_') && !rest.is_empty()
        || prefix.ends_with(char::is_lowercase) && rest.starts_with(char::is_uppercase)
}
