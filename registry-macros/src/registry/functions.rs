//! Each kernel's signature type, its `args` function and its launch function.
//!
//! Nothing in scope at the macro may change what these do. So primitives are named by their path,
//! and a method's receiver has exactly the type of its `self`, or a trait's method could come first.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};
use registry_model::contract::{Length, SafeLaunch};
use registry_model::names::snake_case;
use registry_model::record::{Arg, Kernel, Record};
use registry_model::types::ArgType;
use syn::ext::IdentExt;
use syn::{Error, Path, Result};

use super::contract::{self, Contract, local};
use super::table::row_name;
use super::{docs, identifier};

/// An argument that the caller passes.
struct Parameter<'a> {
    name: Ident,
    arg: &'a Arg,
    form: Form<'a>,
}

enum Form<'a> {
    Value(TokenStream),
    /// With no `pointee`, a pointer to anything.
    Pointer {
        mutable: bool,
        pointee: Option<TokenStream>,
        length: Option<&'a Length>,
    },
}

pub(super) fn expand(record: &Record, runtime: &Path) -> Result<TokenStream> {
    let mut kernels_with_args = HashMap::<&[Arg], usize>::new();
    for kernel in &record.kernels {
        *kernels_with_args.entry(&kernel.args).or_default() += 1;
    }
    let prefix = shared_signature_prefix(record);
    let mut shared_signatures = HashMap::<&[Arg], Ident>::new();
    let mut tokens = TokenStream::new();
    for kernel in &record.kernels {
        let parameters = parameters(kernel, runtime)?;
        let name = identifier(&kernel.name);
        let doc = docs::signature(kernel);
        let args = kernel.args.as_slice();
        if kernels_with_args[args] == 1 {
            tokens.extend(signature(&name, &doc, kernel, &parameters, runtime));
        } else {
            // Kernels with equal arguments share one type, which rustc then checks once. Errors
            // show that type and not its aliases, so it is named after none of the kernels.
            if !shared_signatures.contains_key(args) {
                let shared = format_ident!("{prefix}{}", shared_signatures.len());
                tokens.extend(signature(
                    &shared,
                    docs::SHARED_SIGNATURE,
                    kernel,
                    &parameters,
                    runtime,
                ));
                shared_signatures.insert(args, shared);
            }
            let shared = &shared_signatures[args];
            tokens.extend(quote! {
                #[doc = #doc]
                pub type #name = #shared;
            });
        }
        tokens.extend(contract::requires_function(kernel, runtime)?);
        if kernel.launches_directly {
            tokens.extend(match &kernel.launch {
                Some(launch) => safe_function(record, kernel, launch, &parameters, runtime)?,
                None => unsafe_function(record, kernel, &parameters, runtime),
            });
        }
    }
    Ok(tokens)
}

/// What the names of shared signatures start with, and no kernel's or generated struct's name does.
fn shared_signature_prefix(record: &Record) -> String {
    let mut names: Vec<&str> = record.structs.iter().map(String::as_str).collect();
    for kernel in &record.kernels {
        names.push(&kernel.name);
    }
    let mut prefix = String::from("__KernelSignature");
    while names.iter().any(|name| name.starts_with(&prefix)) {
        prefix.push('_');
    }
    prefix
}

/// The type `name`, with the function that packs the arguments of `kernel`.
fn signature(
    name: &Ident,
    type_doc: &str,
    kernel: &Kernel,
    parameters: &[Parameter<'_>],
    runtime: &Path,
) -> TokenStream {
    let doc = docs::args(kernel);
    let end = kernel
        .args
        .iter()
        .map(|arg| u64::from(arg.offset) + u64::from(arg.size))
        .max();
    let size = Literal::u64_unsuffixed(end.unwrap_or(0));
    let inputs = parameters
        .iter()
        .map(|parameter| parameter.declare(runtime, quote!(+ 'a)));
    let attributes = attributes(parameters.len());
    let body = packing(parameters, runtime);
    quote! {
        #[doc = #type_doc]
        pub enum #name {}

        impl #name {
            #[doc = #doc]
            #attributes
            pub fn args<'a>(#(#inputs),*) -> #runtime::Args<'a, #name, #size> { #body }
        }
    }
}

/// The statements that turn `parameters` into `Args`.
fn packing(parameters: &[Parameter<'_>], runtime: &Path) -> TokenStream {
    let packer = local("packer");
    let packer_type = quote!(#runtime::__private::Packer);
    let stores = parameters.iter().map(|Parameter { name, arg, form }| {
        let offset = Literal::u32_unsuffixed(arg.offset);
        match form {
            Form::Value(_) => quote!(#packer.value(#offset, &#name);),
            Form::Pointer { mutable: false, .. } => quote!(#packer.pointer(#offset, &#name);),
            Form::Pointer { mutable: true, .. } => quote!(#packer.pointer_mut(#offset, &#name);),
        }
    });
    quote! {
        let #packer = &mut #packer_type::new();
        #(#stores)*
        #packer_type::finish(#packer)
    }
}

fn unsafe_function(
    record: &Record,
    kernel: &Kernel,
    parameters: &[Parameter<'_>],
    runtime: &Path,
) -> TokenStream {
    let function = identifier(&kernel.name);
    let row = row_name(kernel);
    let doc = docs::unsafe_launch(record, kernel);
    let inputs = parameters
        .iter()
        .map(|parameter| parameter.declare(runtime, TokenStream::new()));
    let names = parameters.iter().map(|parameter| &parameter.name);
    let attributes = attributes(parameters.len());
    let mut args = quote!(#function::args(#(#names),*));
    let mut check = TokenStream::new();
    if let Some(requires) = contract::requires_function_name(kernel) {
        let packed = local("args");
        check = quote! {
            let #packed = #args;
            #requires(#runtime::Args::as_bytes(&#packed))?;
        };
        args = quote!(#packed);
    }
    quote! {
        #[doc = #doc]
        #attributes
        pub unsafe fn #function(
            stream: &#runtime::Stream, launch: #runtime::Launch, #(#inputs),*
        ) -> #runtime::Result<()> {
            #check
            unsafe { #runtime::__private::launch(&#row, stream, launch, #args) }
        }
    }
}

fn safe_function(
    record: &Record,
    kernel: &Kernel,
    launch: &SafeLaunch,
    parameters: &[Parameter<'_>],
    runtime: &Path,
) -> Result<TokenStream> {
    let mut taken = reserved_names();
    taken.extend(parameters.iter().map(|it| it.name.unraw().to_string()));
    let sizes = launch.sizes.iter();
    let sizes: Vec<Ident> = sizes.map(|it| parameter_name(it, &mut taken)).collect();
    let contract = Contract::new(kernel, runtime, &sizes);

    let call = local("call");
    let mut inputs = Vec::new();
    let mut bounds = Vec::new();
    let mut whole_slices = Vec::new();
    let mut cuts = Vec::new();
    for parameter @ Parameter { name, arg, form } in parameters {
        let Form::Pointer {
            mutable,
            pointee,
            length: Some(length),
        } = form
        else {
            inputs.push(parameter.declare(runtime, TokenStream::new()));
            continue;
        };
        // An `Option` has a concrete type, so that a bare `None` needs no annotation.
        let ty = match (length.is_optional, mutable) {
            (false, false) => quote!(impl #runtime::Slice<#pointee>),
            (false, true) => quote!(impl #runtime::SliceMut<#pointee>),
            (true, false) => quote!(::core::option::Option<#runtime::View<'_, #pointee>>),
            (true, true) => quote!(::core::option::Option<#runtime::ViewMut<'_, #pointee>>),
        };
        inputs.push(quote!(#name: #ty));
        if arg.ty.as_ref().and_then(ArgType::named_type).is_some() {
            // The audit cannot see a `bool` in a type of the user's, so it could not keep a kernel
            // from spoiling one. With `for`, rustc holds a call to the bound, and not the function.
            bounds.push(quote!(for<'any> #pointee: #runtime::bytemuck::Pod));
        }
        let declared = &arg.name;
        let whole = match length.is_optional {
            true => quote!(optional_slice),
            false => quote!(slice),
        };
        // Shadowed and not moved, so that the slice stays borrowed until the launch is sent.
        whole_slices.push(quote!(let #name = #call.#whole(#declared, &#name)?;));
        cuts.push(contract.cut(name, arg, &length.elements)?);
    }

    let function = identifier(&kernel.name);
    let row = row_name(kernel);
    let doc = docs::safe_launch(record, kernel, launch);
    let attributes = attributes(parameters.len() + sizes.len());
    let names = parameters.iter().map(|parameter| &parameter.name);
    let args = quote!(#function::args(#(#names),*));
    let (packed, geometry) = (contract::packed(), local("geometry"));
    let conditions = contract.require(&kernel.conditions())?;
    let find_geometry = contract.geometry(launch)?;
    Ok(quote! {
        #[doc = #doc]
        #attributes
        pub fn #function(
            stream: &#runtime::Stream, #(#inputs,)* #(#sizes: ::core::primitive::usize),*
        ) -> #runtime::Result<()>
        where #(#bounds),*
        {
            let #call = &#runtime::__private::SafeCall::new(&#row, stream);
            #(#whole_slices)*
            let #packed = &{ *#runtime::Args::as_bytes(&#args) };
            #conditions
            #(#cuts)*
            let #geometry = #find_geometry;
            unsafe { #call.launch(#geometry, #args) }
        }
    })
}

/// The `allow` stands only where it is needed, as thousands of them would slow the build.
fn attributes(parameters: usize) -> TokenStream {
    let is_long = parameters > 5;
    let allow = is_long.then(|| quote!(#[allow(clippy::too_many_arguments)]));
    quote!(#[inline] #allow)
}

fn reserved_names() -> HashSet<String> {
    HashSet::from(["stream", "launch", "self", "super", "crate"].map(String::from))
}

/// A name for what the manifest calls `declared`, which is then `taken` too.
fn parameter_name(declared: &str, taken: &mut HashSet<String>) -> Ident {
    // A parameter `N` would be read as a pattern wherever a constant `N` is in scope.
    let mut name = snake_case(declared);
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    identifier(&name)
}

fn parameters<'a>(kernel: &'a Kernel, runtime: &Path) -> Result<Vec<Parameter<'a>>> {
    let mut taken = reserved_names();
    let mut parameters = Vec::new();
    for (arg, ty) in kernel
        .args
        .iter()
        .filter_map(|arg| Some((arg, arg.ty.as_ref()?)))
    {
        let form = match ty {
            ArgType::Pointer {
                mutable,
                pointee,
                length,
            } => Form::Pointer {
                mutable: *mutable,
                pointee: (**pointee != ArgType::Void)
                    .then(|| rust_type(pointee, runtime))
                    .transpose()?,
                length: length.as_ref(),
            },
            _ => Form::Value(rust_type(ty, runtime)?),
        };
        parameters.push(Parameter {
            name: parameter_name(&arg.name, &mut taken),
            arg,
            form,
        });
    }
    Ok(parameters)
}

impl Parameter<'_> {
    fn declare(&self, runtime: &Path, lifetime: TokenStream) -> TokenStream {
        let name = &self.name;
        match &self.form {
            Form::Value(ty) => quote!(#name: #ty),
            Form::Pointer {
                mutable, pointee, ..
            } => {
                let bound = if *mutable {
                    quote!(MutPtr)
                } else {
                    quote!(ConstPtr)
                };
                let pointee = pointee.as_ref().map(|pointee| quote!(<#pointee>));
                quote!(#name: impl #runtime::#bound #pointee #lifetime)
            }
        }
    }
}

/// The Rust type of a value that is declared as `ty`.
pub(super) fn rust_type(ty: &ArgType, runtime: &Path) -> Result<TokenStream> {
    Ok(match ty {
        ArgType::Scalar(scalar) => {
            let name = Ident::new(scalar.name(), Span::call_site());
            quote!(::core::primitive::#name)
        }
        ArgType::Array(element, count) => {
            let element = rust_type(element, runtime)?;
            let count = Literal::u32_unsuffixed(*count);
            quote!([#element; #count])
        }
        ArgType::Pointer { pointee, .. } => {
            let pointee = rust_type(pointee, runtime)?;
            quote!(#runtime::DevicePtr<#pointee>)
        }
        ArgType::Void => quote!(::core::ffi::c_void),
        ArgType::Named(text) => {
            let not_a_type = |_| {
                Error::new(
                    Span::call_site(),
                    format!("in Cargo.toml, `{text}` is not a type"),
                )
            };
            let path: Path = syn::parse_str(text).map_err(not_a_type)?;
            quote!(#path)
        }
    })
}
