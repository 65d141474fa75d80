//! Each kernel's signature type, its `args` function and its launch function.
//!
//! Nothing in scope at the macro may change what these do. So primitives are named by their path,
//! and a method's receiver has exactly the type of its `self`, or a trait's method could come first.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use registry_model::names::snake_case;
use registry_model::record::{Arg, Kernel, SafeLaunch};
use registry_model::types::{ArgType, Factor, Product};
use syn::{Error, Path, Result};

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
        length: Option<&'a Product>,
    },
}

pub(super) fn expand(kernels: &[Kernel], runtime: &Path) -> Result<TokenStream> {
    // Kernels with equal arguments share one signature, which rustc then checks once.
    let (mut tokens, mut signatures) = (TokenStream::new(), HashMap::new());
    for kernel in kernels {
        let parameters = parameters(kernel, runtime)?;
        let (name, doc) = (identifier(&kernel.name), docs::signature(kernel));
        tokens.extend(quote!(#[doc = #doc] #[allow(non_camel_case_types)]));
        tokens.extend(match signatures.get(&kernel.args) {
            Some(first) => quote!(pub type #name = #first;),
            None => signature(kernel, &parameters, runtime),
        });
        signatures.entry(&kernel.args).or_insert(name);
        tokens.extend(match &kernel.launch {
            _ if !kernel.launches_directly => TokenStream::new(),
            Some(launch) => safe_function(kernel, launch, &parameters, runtime),
            None => unsafe_function(kernel, &parameters, runtime),
        });
    }
    Ok(tokens)
}

fn signature(kernel: &Kernel, parameters: &[Parameter<'_>], runtime: &Path) -> TokenStream {
    let (name, doc) = (identifier(&kernel.name), docs::args(kernel));
    let end = kernel
        .args
        .iter()
        .map(|arg| u64::from(arg.offset) + u64::from(arg.size))
        .max();
    let size = Literal::u64_unsuffixed(end.unwrap_or(0));
    let inputs = parameters
        .iter()
        .map(|parameter| parameter.declare(runtime, quote!(+ 'a)));
    let (attributes, body) = (attributes(parameters), packing(parameters, runtime));
    quote! {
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
    let (packer, packer_type) = (
        Ident::new("packer", Span::mixed_site()),
        quote!(#runtime::__private::Packer),
    );
    let stores = parameters.iter().map(|Parameter { name, arg, form }| {
        let offset = Literal::u32_unsuffixed(arg.offset);
        match form {
            Form::Value(_) => quote!(#packer.value(#offset, &#name);),
            Form::Pointer { .. } => quote!(#packer.pointer(#offset, &#name);),
        }
    });
    quote! {
        let #packer = &mut #packer_type::new();
        #(#stores)*
        #packer_type::finish(#packer)
    }
}

fn unsafe_function(kernel: &Kernel, parameters: &[Parameter<'_>], runtime: &Path) -> TokenStream {
    let (function, row, doc) = (
        identifier(&kernel.name),
        row_name(kernel),
        docs::unsafe_launch(kernel),
    );
    let inputs = parameters
        .iter()
        .map(|parameter| parameter.declare(runtime, TokenStream::new()));
    let (names, attributes) = (
        parameters.iter().map(|parameter| &parameter.name),
        attributes(parameters),
    );
    quote! {
        #[doc = #doc]
        #attributes
        pub unsafe fn #function(
            stream: &#runtime::Stream, launch: #runtime::Launch, #(#inputs),*
        ) -> #runtime::Result<()> {
            unsafe { #runtime::__private::launch(&#row, stream, launch, &#function::args(#(#names),*)) }
        }
    }
}

fn safe_function(
    kernel: &Kernel,
    launch: &SafeLaunch,
    parameters: &[Parameter<'_>],
    runtime: &Path,
) -> TokenStream {
    let call = Ident::new("call", Span::mixed_site());
    let factors = |product: &Product| {
        let factors = product.0.iter().map(|factor| match factor {
            Factor::Literal(number) => quote!(#number as i128),
            Factor::Arg(declared) => {
                let name = parameters
                    .iter()
                    .find(|p| p.arg.name == *declared)
                    .map(|p| &p.name);
                quote!(#name as i128)
            }
        });
        quote!(&[#(#factors),*])
    };

    let (mut inputs, mut checks) = (Vec::new(), Vec::new());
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
        let (bound, check) = match mutable {
            true => (quote!(SliceMut), quote!(slice_mut)),
            false => (quote!(Slice), quote!(slice)),
        };
        let (declared, length) = (&arg.name, factors(length));
        inputs.push(quote!(#name: impl #runtime::#bound<#pointee>));
        // Shadowed and not moved, so that the slice stays borrowed until the launch is sent.
        checks.push(quote!(let #name = #call.#check(#declared, &#name, #length)?;));
    }

    let (function, row, doc) = (
        identifier(&kernel.name),
        row_name(kernel),
        docs::safe_launch(kernel, launch),
    );
    let (names, attributes) = (
        parameters.iter().map(|parameter| &parameter.name),
        attributes(parameters),
    );
    let (threads, [x, y, z], lds) = (
        launch.threads.iter().map(factors),
        launch.block,
        launch.dynamic_lds,
    );
    quote! {
        #[doc = #doc]
        #attributes
        pub fn #function(stream: &#runtime::Stream, #(#inputs),*) -> #runtime::Result<()> {
            let #call = &#runtime::__private::SafeCall::new(&#row, stream);
            #(#checks)*
            unsafe { #call.launch(&[#(#threads),*], [#x, #y, #z], #lds, &#function::args(#(#names),*)) }
        }
    }
}

/// The `allow` stands only where it is needed, as thousands of them would slow the build.
fn attributes(parameters: &[Parameter<'_>]) -> TokenStream {
    let is_long = parameters.len() > 5;
    let allow = is_long.then(|| quote!(#[allow(clippy::too_many_arguments)]));
    quote!(#[inline] #allow)
}

fn parameters<'a>(kernel: &'a Kernel, runtime: &Path) -> Result<Vec<Parameter<'a>>> {
    let mut taken = HashSet::from(["stream", "launch", "self", "super", "crate"].map(String::from));
    let mut parameters = Vec::new();
    for (arg, ty) in kernel
        .args
        .iter()
        .filter_map(|arg| Some((arg, arg.ty.as_ref()?)))
    {
        // A parameter `N` would be read as a pattern wherever a constant `N` is in scope.
        let mut name = snake_case(&arg.name);
        while !taken.insert(name.clone()) {
            name.push('_');
        }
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
            name: identifier(&name),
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
fn rust_type(ty: &ArgType, runtime: &Path) -> Result<TokenStream> {
    Ok(match ty {
        ArgType::Scalar(scalar) => {
            let name = Ident::new(scalar.name(), Span::call_site());
            quote!(::core::primitive::#name)
        }
        ArgType::Array(element, count) => {
            let (element, count) = (
                rust_type(element, runtime)?,
                Literal::u32_unsuffixed(*count),
            );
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
