//! The statics: objects, one row for each kernel, and `REGISTRY`.
//!
//! One static a kernel keeps rustc linear in their number, which one large array does not.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use registry_formats::record::{Arg, Code, Entry, Kernel, Object, Original, Record, static_name};
use syn::Path;

use super::{docs, identifier};

pub(super) fn expand(record: &Record, runtime: &Path) -> TokenStream {
    let private = quote!(#runtime::__private);
    let mut tokens = TokenStream::new();

    let host = record.host_symbol.as_ref().map(|symbol| {
        tokens.extend(quote! {
            unsafe extern "C" {
                #[link_name = #symbol]
                static __KERNEL_HOST_TABLE: #private::HostTable;
            }
        });
        quote!(&raw const __KERNEL_HOST_TABLE)
    });
    let host = option(host);
    for (index, object) in record.objects.iter().enumerate() {
        tokens.extend(object_static(index, object, &host, &private));
    }

    let mut arg_lists = HashMap::new();
    for kernel in &record.kernels {
        let count = arg_lists.len();
        let args = arg_lists.entry(&kernel.args).or_insert_with(|| {
            let (name, args) = (format_ident!("__KERNEL_ARGS_{count}"), kernel.args.iter());
            let args = args.map(|arg| arg_row(arg, &private));
            tokens.extend(quote!(static #name: &[#runtime::Arg] = &[#(#args),*];));
            name
        });
        tokens.extend(kernel_static(record, kernel, args, runtime));
    }

    let rows = record.kernels.iter().map(row_name);
    tokens.extend(quote! {
        /// Every kernel that `Cargo.toml` declares, sorted by name.
        pub static REGISTRY: #runtime::Registry = #private::registry(&[#(#rows.untyped()),*]);
    });
    tokens
}

pub(super) fn row_name(kernel: &Kernel) -> Ident {
    format_ident!("{}", static_name(&kernel.name))
}

fn object_name(index: usize) -> Ident {
    format_ident!("__KERNEL_OBJECT_{index}")
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn object_static(
    index: usize,
    object: &Object,
    host: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let Object { path, target, version, sha256, size, .. } = object;
    let (name, variant) = (object_name(index), option(object.variant.as_ref()));
    let bytes = option(object.embedded.as_ref().map(|copy| quote!(::core::include_bytes!(#copy))));
    quote! {
        static #name: #private::Object =
            unsafe { #private::object(#path, #target, #variant, #version, #sha256, #size, #bytes, #host) };
    }
}

fn kernel_static(record: &Record, kernel: &Kernel, args: &Ident, runtime: &Path) -> TokenStream {
    let private = &quote!(#runtime::__private);
    let Kernel { name, family, phases, optional_phases, .. } = kernel;
    let (row, signature, doc) = (row_name(kernel), identifier(name), docs::row(record, kernel));
    let code = kernel.code.iter().map(|code| code_row(code, private));
    let originals = kernel.originals.iter().map(|original| original_row(original, private));
    quote! {
        #[doc = #doc]
        pub static #row: #runtime::Kernel<#signature> = unsafe {
            #private::kernel(
                #name, #family, #args, &[#(#code),*],
                &[#(#phases),*], &[#(#optional_phases),*], &[#(#originals),*],
            )
        };
    }
}

fn arg_row(arg: &Arg, private: &TokenStream) -> TokenStream {
    let Arg { name, offset, size, pointer, ty } = arg;
    let skipped = ty.is_none();
    quote!(#private::arg(#name, #offset, #size, #pointer, #skipped))
}

fn code_row(code: &Code, private: &TokenStream) -> TokenStream {
    let entry = |entry: &Entry| {
        let Entry { symbol, kernarg_size, lds_size, max_block_size, required_block } = entry;
        let block = option(required_block.map(|[x, y, z]| quote!([#x, #y, #z])));
        quote!(#private::entry(#symbol, #kernarg_size, #lds_size, #max_block_size, #block))
    };
    let (object, main, phases) =
        (object_name(code.object), entry(&code.entry), code.phases.iter().map(entry));
    quote!(#private::code(&#object, #main, &[#(#phases),*]))
}

fn original_row(original: &Original, private: &TokenStream) -> TokenStream {
    let Original { symbol, library, ptx_size, fatbin_size, .. } = original;
    let hash =
        |hex| Literal::u64_suffixed(u64::from_str_radix(hex, 16).expect("the audit checked it"));
    let (ptx_hash, fatbin_hash) = (hash(&original.ptx_hash), hash(&original.fatbin_hash));
    quote!(#private::original(#symbol, #library, #ptx_hash, #ptx_size, #fatbin_hash, #fatbin_size))
}
