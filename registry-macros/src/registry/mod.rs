//! `kernel_registry!`: from the audit record to Rust.
//!
//! rustc does not report names or unused items that a macro wrote. So what is emitted needs no `allow`
//! for those, which would be an error in a crate that forbids them.

mod contract;
mod docs;
mod functions;
mod globals;
mod table;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use registry_model::record::{PATH_VARIABLE, Record};
use syn::parse::{ParseStream, Parser};
use syn::{Error, LitStr, Path, Result, Token, parse_quote};

/// Includes the record's file, which hands the record to [`expand`]. If the macro read the file
/// itself, rust-analyzer and compiler caches would not know of it, and would keep an older table.
pub fn include_record(input: TokenStream) -> Result<TokenStream> {
    let runtime = parse_runtime_path.parse2(input)?;
    if std::env::var_os(PATH_VARIABLE).is_none() {
        return Err(Error::new(
            Span::call_site(),
            "this package's kernels have not been audited\n\
             help: add `registry-build` to `[build-dependencies]`, and a build.rs beside Cargo.toml:\n\
             fn main() { registry_build::audit(); }",
        ));
    }
    Ok(quote! {
        macro_rules! __kernel_record {
            ($($record:tt)*) => { #runtime::__private::expand_record! { #runtime, $($record)* } };
        }
        ::core::include!(::core::env!(#PATH_VARIABLE));
    })
}

/// `input` is the runtime's path, and then what [`Record::to_rust`] passes.
pub fn expand(input: ParseStream<'_>) -> Result<TokenStream> {
    let runtime: Path = input.parse()?;
    let version = next_string(input)?;
    let record = parse_record(&version, &next_string(input)?)
        .map_err(|message| Error::new(Span::call_site(), message))?;

    let table = table::expand(&record, &runtime);
    let functions = functions::expand(&record, &runtime)?;
    let checks = crate::checks::expand(&record, &runtime);
    Ok(quote!(#checks #table #functions))
}

fn next_string(input: ParseStream<'_>) -> Result<String> {
    input.parse::<Token![,]>()?;
    Ok(input.parse::<LitStr>()?.value())
}

fn parse_runtime_path(input: ParseStream<'_>) -> Result<Path> {
    if input.is_empty() {
        return Ok(parse_quote!(::registry_runtime));
    }
    if !input.peek(Token![crate]) {
        return Err(
            input.error("kernels are declared in Cargo.toml; this takes only `crate = path`")
        );
    }
    input.parse::<Token![crate]>()?;
    input.parse::<Token![=]>()?;
    input.parse()
}

fn parse_record(version: &str, json: &str) -> std::result::Result<Record, String> {
    const FIX: &str =
        "help: run `cargo update registry-build registry-runtime`, or give both one version";

    // This crate's version is the runtime's, which pins it.
    let ours = env!("CARGO_PKG_VERSION");
    if version != ours {
        return Err(format!(
            "`registry-build` is version {version}, but `registry-runtime` is {ours}\n{FIX}"
        ));
    }
    Record::parse(json)
        .map_err(|error| format!("cannot read what `registry-build` wrote: {error}\n{FIX}"))
}

/// `name` as an identifier, raw if it is a keyword of any edition.
fn identifier(name: &str) -> Ident {
    match syn::parse_str::<Ident>(name) {
        Ok(plain) if name != "gen" => plain,
        _ => Ident::new_raw(name, Span::call_site()),
    }
}
