//! `#[derive(KernelArg)]`.

mod attributes;

use attributes::Repr;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Data, DataEnum, DeriveInput, Error, Fields, Generics, Ident, Path, Result, Type, parse_quote,
};

/// The implementation of `KernelArg` for `input`, or the reason why it can have none.
pub fn expand(input: DeriveInput) -> TokenStream {
    implement(&input).unwrap_or_else(Error::into_compile_error)
}

fn implement(input: &DeriveInput) -> Result<TokenStream> {
    let runtime = attributes::runtime_path(&input.attrs)?;
    let repr = Repr::of(&input.attrs)?;
    let name = &input.ident;
    let mut generics = input.generics.clone();
    let mut offsets = TokenStream::new();
    let members = match &input.data {
        Data::Struct(data) => {
            for parameter in generics.type_params_mut() {
                if data
                    .fields
                    .iter()
                    .any(|field| holds(&field.ty, &parameter.ident))
                {
                    parameter.bounds.push(parse_quote!(#runtime::KernelArg));
                }
            }
            offsets = field_offsets(name, &generics, &data.fields);
            struct_members(name, &generics, &data.fields, &repr, &runtime)?
        }
        Data::Enum(data) => enum_members(name, data, &repr)?,
        Data::Union(data) => {
            return Err(Error::new_spanned(
                data.union_token,
                "a union cannot be sent to a kernel, as some of its bytes may be uninitialised; \
                 use the member that you need, or a byte array, of the union's size",
            ));
        }
    };
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use #runtime::__private::arg as __arg;
            use __arg::Undescribed as _;

            #offsets

            #[automatically_derived]
            unsafe impl #impl_generics #runtime::KernelArg for #name #type_generics #where_clause {
                type Pointee = ();
                #members
            }
        };
    })
}

/// A constant for the offset of each field. For every `offset_of!`, rustc hashes all that it knows
/// of the surrounding item, so many in one item would take quadratic time.
fn field_offsets(name: &Ident, generics: &Generics, fields: &Fields) -> TokenStream {
    if fields.is_empty() {
        return TokenStream::new();
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let constants: Vec<Ident> = (0..fields.len()).map(offset_constant).collect();
    let members = fields.members();
    quote! {
        trait __Offsets {
            #(const #constants: ::core::primitive::usize;)*
        }

        #[automatically_derived]
        impl #impl_generics __Offsets for #name #type_generics #where_clause {
            #(const #constants: ::core::primitive::usize = ::core::mem::offset_of!(Self, #members);)*
        }
    }
}

fn offset_constant(position: usize) -> Ident {
    format_ident!("__OFFSET_{position}")
}

fn struct_members(
    name: &Ident,
    generics: &Generics,
    fields: &Fields,
    repr: &Repr,
    runtime: &Path,
) -> Result<TokenStream> {
    if !repr.c && !repr.transparent {
        let message = format!(
            "`{name}` cannot be sent to a kernel without `#[repr(C)]`: Rust may reorder its fields"
        );
        return Err(Error::new(name.span(), message));
    }
    let levels = ["SHAPE", "SHAPE_1", "SHAPE_0"].map(|level| format_ident!("{level}"));
    let mut described = [const { Vec::new() }; 3];
    let mut writes = Vec::new();
    for (position, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let ty = &field.ty;
        let own_name = field.ident.as_ref().map(|ident| ident.unraw().to_string());
        // A transparent wrapper stands for what it wraps, whatever it calls its field.
        let implied_name = own_name.clone().filter(|_| !repr.transparent);
        let c_name = attributes::rename(&field.attrs)?
            .or(implied_name)
            .unwrap_or_default();
        let name = own_name.unwrap_or_else(|| member.to_token_stream().to_string());
        let constant = offset_constant(position);
        let offset = quote!(<Self as __Offsets>::#constant);
        let is_generic = generics.type_params().any(|it| holds(ty, &it.ident));
        for (index, level) in levels.iter().enumerate() {
            let pointee = match levels.get(index + 1) {
                Some(next) if is_generic => quote!(__arg::Behind::<#ty>::#next.or_unknown()),
                Some(next) => quote!(__arg::Behind::<#ty>::#next),
                None => quote!(__arg::Shape::UNKNOWN),
            };
            described[index].push(quote! {
                __arg::Field {
                    name: #name,
                    c_name: #c_name,
                    offset: #offset,
                    shape: <#ty as #runtime::KernelArg>::#level,
                    pointee: #pointee,
                }
            });
        }
        // A field of a packed struct can be copied, but not borrowed.
        let value = if repr.packed {
            quote!({ self.#member })
        } else {
            quote!(self.#member)
        };
        let bytes = quote!(__out[#offset..][..::core::mem::size_of::<#ty>()]);
        writes.push(quote!(<#ty as #runtime::KernelArg>::write(&#value, &mut #bytes);));
    }
    let name = name.unraw().to_string();
    let described = described.map(|fields| quote!(__arg::Kind::Struct(&[#(#fields),*])));
    Ok(quote! {
        #(const #levels: &'static __arg::Shape = &__arg::Shape::of::<Self>(#name, #described);)*

        #[inline]
        fn write(&self, __out: &mut [::core::primitive::u8]) {
            #(#writes)*
        }
    })
}

fn enum_members(name: &Ident, data: &DataEnum, repr: &Repr) -> Result<TokenStream> {
    if let Some(variant) = data
        .variants
        .iter()
        .find(|variant| !variant.fields.is_empty())
    {
        return Err(Error::new_spanned(
            &variant.fields,
            "an enum with fields cannot be sent to a kernel; use a struct with a tag",
        ));
    }
    if !(repr.c || repr.integer) || repr.aligned {
        let message = format!(
            "`{name}` cannot be sent to a kernel without the layout of a C enum: \
             give it only `#[repr(C)]`, or a fixed width such as `#[repr(u32)]`"
        );
        return Err(Error::new(name.span(), message));
    }
    let mut described = Vec::new();
    let mut arms = Vec::new();
    for variant in &data.variants {
        let ident = &variant.ident;
        let name = ident.unraw().to_string();
        let alias = attributes::rename(&variant.attrs)?.unwrap_or_else(|| name.clone());
        let constructor = match variant.fields {
            Fields::Unnamed(_) => quote!(Self::#ident()),
            Fields::Named(_) => quote!(Self::#ident {}),
            Fields::Unit => quote!(Self::#ident),
        };
        let value = quote!(#constructor as ::core::primitive::i128);
        described.push(quote!(__arg::Variant { name: #name, alias: #alias, value: #value }));
        arms.push(quote!(#constructor => #value));
    }
    let name = name.unraw().to_string();
    Ok(quote! {
        const SHAPE: &'static __arg::Shape =
            &__arg::Shape::of::<Self>(#name, __arg::Kind::Enum(&[#(#described),*]));

        #[inline]
        fn write(&self, __out: &mut [::core::primitive::u8]) {
            __arg::write_discriminant(match *self { #(#arms),* }, __out);
        }
    })
}

/// Whether a field of type `ty` holds or points to a `parameter`, rather than being marked with it.
fn holds(ty: &Type, parameter: &Ident) -> bool {
    fn mentions(tokens: TokenStream, parameter: &Ident) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => ident == *parameter,
            TokenTree::Group(group) => mentions(group.stream(), parameter),
            _ => false,
        })
    }
    let is_marker = matches!(ty, Type::Path(ty)
        if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"));
    !is_marker && mentions(ty.to_token_stream(), parameter)
}
