//! The procedural macros of kernel-registry. Use them through `registry-runtime`.

#![forbid(unsafe_code)]

mod checks;
mod derive;
mod registry;

use proc_macro::TokenStream;
use syn::parse::Parser;

/// Defines the kernels that `registry_build::audit()` audited for this package.
///
/// ```ignore
/// mod kernels {
///     use crate::BlurParams; // the types that `args` name must be in scope
///     registry_runtime::kernel_registry!();
/// }
/// ```
///
/// | Item | What it is |
/// |---|---|
/// | `REGISTRY` | the table of all kernels |
/// | `saxpy(…)` | the launch function of the kernel `saxpy`, unless its code is chosen at run time |
/// | `SAXPY` | its row of the table, from which code is selected and loaded |
/// | `saxpy::args(…)` | packs its arguments, with no device |
/// | a struct for each of the manifest's `structs` | generated from DWARF |
///
/// `saxpy` is also a type: the signature, which kernels with equal arguments share.
///
/// If `registry-runtime` goes by another name, pass `crate = path`.
#[proc_macro]
pub fn kernel_registry(input: TokenStream) -> TokenStream {
    registry::include_record(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// The second step of [`kernel_registry!`].
#[doc(hidden)]
#[proc_macro]
pub fn expand_record(input: TokenStream) -> TokenStream {
    registry::expand
        .parse(input)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets a `repr(C)` struct, or an enum with no fields, be passed to a kernel.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[kernel_arg(rename = "name")]` | a field or variant | its name in the kernel's source |
/// | `#[kernel_arg(crate = path)]` | the type | where `registry-runtime` is |
#[proc_macro_derive(KernelArg, attributes(kernel_arg))]
pub fn derive_kernel_arg(input: TokenStream) -> TokenStream {
    derive::expand(syn::parse_macro_input!(input)).into()
}
