//! Rust types generated from their DWARF description.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};
use registry_model::names::rust_type_name;
use registry_model::record::Record;
use registry_model::types::{CType, Enum, Evidence, Scalar, Struct};
use syn::Path;

use super::names::{field_case, field_name, unique};

/// The audit refuses a struct that is nested more deeply.
const MAX_NESTING: usize = 64;
/// The largest that `repr(align)` takes.
const MAX_ALIGN: u32 = 1 << 29;

/// The manifest's `structs`, and the structs and enums that they hold or point to.
pub fn generate(record: &Record, runtime: &Path) -> TokenStream {
    let mut generator = Generator {
        runtime,
        types: Vec::new(),
        names: BTreeSet::new(),
        traits: BTreeMap::new(),
    };
    let described = record.types_by_name();
    let mut items = TokenStream::new();
    for name in record.structs.iter().collect::<BTreeSet<_>>() {
        match (described.get(name).copied(), syn::parse_str(name)) {
            (Some((c_name, evidence)), Ok(ident)) => {
                generator.names.insert(name.clone());
                generator.types.push(Wanted {
                    c_name,
                    evidence,
                    ident,
                });
            }
            _ => {
                let message = format!("no struct can be generated under the name `{name}`");
                items.extend(syn::Error::new(Span::call_site(), message).into_compile_error());
            }
        }
    }
    // Generating one type can add others.
    let mut next = 0;
    while let Some(wanted) = generator.types.get(next).cloned() {
        items.extend(match wanted.evidence.structs.get(wanted.c_name) {
            Some(definition) => generator.structure(&wanted, definition),
            None => generator.enumeration(&wanted, &wanted.evidence.enums[wanted.c_name]),
        });
        next += 1;
    }
    items
}

#[derive(Clone)]
struct Wanted<'a> {
    c_name: &'a str,
    evidence: &'a Evidence,
    ident: Ident,
}

/// What a generated type is like in Rust.
#[derive(Clone, Copy)]
struct Traits {
    align: u32,
    /// Whether it is, or holds, a `repr(align)` struct, which a packed one cannot hold.
    is_over_aligned: bool,
    is_pod: bool,
}

/// How a generated struct gets C's layout.
#[derive(Clone, Copy, PartialEq)]
enum Repr {
    Natural,
    Aligned(u32),
    Packed,
}

struct Generator<'a> {
    runtime: &'a Path,
    types: Vec<Wanted<'a>>,
    names: BTreeSet<String>,
    /// By the address of the definition.
    traits: BTreeMap<*const Struct, (Repr, Traits)>,
}

impl<'a> Generator<'a> {
    fn structure(&mut self, wanted: &Wanted<'a>, definition: &'a Struct) -> TokenStream {
        let Wanted {
            c_name,
            evidence,
            ident,
        } = wanted;
        let (repr, traits) = self.struct_traits(definition, evidence, 0);
        let mut names = BTreeSet::new();
        let mut fields = TokenStream::new();
        let mut types = Vec::new();
        let mut end = 0;
        for field in &definition.fields {
            let size = evidence.size_of(&field.ty).unwrap_or(0);
            fields.extend(padding(end, field.offset));
            let ty = if repr == Repr::Packed && self.traits(&field.ty, evidence, 0).is_over_aligned
            {
                bytes(size)
            } else {
                self.rust_type(&field.ty, evidence)
            };
            let name = unique(field_name(field), &mut names);
            let rename = field
                .name
                .iter()
                .map(|c_name| quote!(#[kernel_arg(rename = #c_name)]));
            let doc = format!("`{}`, at offset {}.", field.ty, field.offset);
            fields.extend(quote!(#[doc = #doc] #(#rename)* pub #name: #ty,));
            types.push(ty);
            end = field.offset.saturating_add(size);
        }
        fields.extend(padding(end, definition.size));
        let repr = match repr {
            Repr::Natural => quote!(C),
            Repr::Packed => quote!(C, packed),
            Repr::Aligned(align) => {
                let align = Literal::u32_unsuffixed(align);
                quote!(C, align(#align))
            }
        };
        let doc = format!("The kernels' `{c_name}`, generated from their debug information.");
        let item = quote!(#[doc = #doc] #[repr(#repr)] pub struct #ident { #fields });
        self.with_traits(
            item,
            ident,
            definition.size,
            traits.is_pod.then_some(&types),
        )
    }

    /// A newtype, since C lets an enum hold any value of its integer type.
    fn enumeration(&mut self, wanted: &Wanted<'a>, definition: &Enum) -> TokenStream {
        let Wanted { c_name, ident, .. } = wanted;
        let integer = CType::integer(definition.signed, definition.size);
        let CType::Scalar(scalar) = integer else {
            let message = format!("the enum `{c_name}` does not have the size of an integer");
            return syn::Error::new(Span::call_site(), message).into_compile_error();
        };
        let integer = primitive(scalar);
        let mut names = BTreeSet::new();
        let constants = definition.values.iter().map(|(c_name, &value)| {
            let name = unique(field_case(c_name).to_ascii_uppercase(), &mut names);
            let value = match definition.signed {
                true => Literal::i64_unsuffixed(value),
                false => Literal::u64_unsuffixed(value as u64),
            };
            let doc = format!("`{c_name}`.");
            quote!(#[doc = #doc] pub const #name: Self = Self(#value);)
        });
        let doc = format!("The kernels' enum `{c_name}`, generated from their debug information.");
        let item = quote! {
            #[doc = #doc]
            #[derive(::core::cmp::Eq, ::core::hash::Hash)]
            #[repr(transparent)]
            pub struct #ident(#[doc = "The value."] pub #integer);
        };
        let item = self.with_traits(item, ident, definition.size, Some(&[integer]));
        quote!(#item impl #ident { #(#constants)* })
    }

    /// Every type that a field can have is `Zeroable`. For `Pod`, the compiler confirms that the
    /// fields have it, and by the size that it added no padding to what is written out.
    fn with_traits(
        &self,
        item: TokenStream,
        ident: &Ident,
        size: u32,
        pod_fields: Option<&[TokenStream]>,
    ) -> TokenStream {
        let runtime = self.runtime;
        let size = size as usize;
        let pod = quote!(#runtime::__private::arg::Pod);
        let pod = pod_fields.map(|types| {
            quote! {
                const _: () = { #(#runtime::__private::arg::assert_safe_value::<#types>();)* };
                unsafe impl #pod for #ident {}
            }
        });
        quote! {
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq, #runtime::KernelArg)]
            #[kernel_arg(crate = #runtime)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
            #item

            const _: [(); #size] = [(); ::core::mem::size_of::<#ident>()];
            unsafe impl #runtime::__private::arg::Zeroable for #ident {}
            #pod

            impl ::core::default::Default for #ident {
                fn default() -> Self {
                    #runtime::__private::arg::Zeroable::zeroed()
                }
            }
        }
    }

    fn rust_type(&mut self, ty: &'a CType, evidence: &'a Evidence) -> TokenStream {
        let Some(size) = evidence.size_of(ty) else {
            return quote!(::core::ffi::c_void);
        };
        match ty {
            CType::Scalar(scalar) => primitive(*scalar),
            CType::Char => primitive(Scalar::U8),
            CType::Half | CType::BrainFloat => primitive(Scalar::U16),
            CType::Minifloats(..) => match CType::integer(false, size) {
                CType::Scalar(bits) => primitive(bits),
                _ => bytes(size),
            },
            CType::Pointer { pointee, .. } => {
                let runtime = self.runtime;
                let pointee = self.rust_type(pointee, evidence);
                quote!(#runtime::DevicePtr<#pointee>)
            }
            CType::Array(element, length) => {
                let element = self.rust_type(element, evidence);
                let length = Literal::u32_unsuffixed(*length);
                quote!([#element; #length])
            }
            CType::Named(c_name) => {
                let ident = self.want(c_name, evidence);
                quote!(#ident)
            }
            _ => bytes(size),
        }
    }

    /// The Rust name of a type that a generated struct needs.
    fn want(&mut self, c_name: &'a str, evidence: &'a Evidence) -> Ident {
        let is_it =
            |known: &&Wanted<'_>| known.c_name == c_name && known.evidence.agrees_with(evidence);
        if let Some(known) = self.types.iter().find(is_it) {
            return known.ident.clone();
        }
        let ident = unique(rust_type_name(c_name), &mut self.names);
        self.types.push(Wanted {
            c_name,
            evidence,
            ident: ident.clone(),
        });
        ident
    }

    fn traits(&mut self, ty: &CType, evidence: &Evidence, nesting: usize) -> Traits {
        let align = match ty {
            CType::Array(element, _) => return self.traits(element, evidence, nesting),
            CType::Named(name) if evidence.structs.contains_key(name) && nesting < MAX_NESTING => {
                return self
                    .struct_traits(&evidence.structs[name], evidence, nesting + 1)
                    .1;
            }
            CType::Opaque(..) | CType::Integer(_) => 1,
            _ => evidence.size_of(ty).unwrap_or(1).max(1),
        };
        let is_pod = match ty {
            CType::Named(name) => !evidence.structs.contains_key(name),
            _ => *ty != CType::Scalar(Scalar::Bool),
        };
        Traits {
            align,
            is_over_aligned: false,
            is_pod,
        }
    }

    fn struct_traits(
        &mut self,
        definition: &Struct,
        evidence: &Evidence,
        nesting: usize,
    ) -> (Repr, Traits) {
        if let Some(&known) = self.traits.get(&(definition as *const _)) {
            return known;
        }
        let mut all = Traits {
            align: 1,
            is_over_aligned: false,
            is_pod: true,
        };
        let mut is_packed = false;
        for field in &definition.fields {
            let own = self.traits(&field.ty, evidence, nesting);
            is_packed |= !field.offset.is_multiple_of(own.align)
                || !definition.size.is_multiple_of(own.align);
            all.align = all.align.max(own.align);
            all.is_over_aligned |= own.is_over_aligned;
            all.is_pod &= own.is_pod;
        }
        let align = definition.align;
        let found = if is_packed {
            (
                Repr::Packed,
                Traits {
                    align: 1,
                    is_over_aligned: false,
                    ..all
                },
            )
        } else if (all.align + 1..=MAX_ALIGN).contains(&align) {
            (
                Repr::Aligned(align),
                Traits {
                    align,
                    is_over_aligned: true,
                    ..all
                },
            )
        } else {
            (Repr::Natural, all)
        };
        self.traits.insert(definition, found);
        found
    }
}

fn primitive(scalar: Scalar) -> TokenStream {
    let name = format_ident!("{}", scalar.name());
    quote!(::core::primitive::#name)
}

fn bytes(size: u32) -> TokenStream {
    let size = Literal::u32_unsuffixed(size);
    quote!([::core::primitive::u8; #size])
}

fn padding(start: u32, end: u32) -> Option<TokenStream> {
    let (name, ty) = (
        format_ident!("_pad{start}"),
        bytes(end.saturating_sub(start)),
    );
    (start < end).then(|| quote!(#[doc = "Padding: leave it to `Default`."] pub #name: #ty,))
}
