//! `kernel_registry!`: from the audit record to Rust.
//!
//! rustc does not report names or unused items that a macro wrote. So what is emitted needs no `allow`
//! for those, which would be an error in a crate that forbids them.

mod docs;
mod functions;
mod table;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use registry_model::record::{PATH_VARIABLE, Record};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Path, Result, Token, parse_quote};

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let runtime = parse_runtime_path.parse2(input)?;
    let record = read_record().map_err(|message| Error::new(Span::call_site(), message))?;

    let table = table::expand(&record, &runtime);
    let functions = functions::expand(&record, &runtime)?;
    let checks = crate::checks::expand(&record, &runtime);
    let dependency = depend_on_record();
    Ok(quote!(#dependency #checks #table #functions))
}

/// Has rustc read the record too, and the variable that names it. A compiler cache such as sccache
/// only watches what rustc has read, and would otherwise answer with the table of an older record.
/// Nothing uses the constant, so it adds nothing to the binary.
fn depend_on_record() -> TokenStream {
    quote! {
        const _: &[::core::primitive::u8] = ::core::include_bytes!(::core::env!(#PATH_VARIABLE));
    }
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

fn read_record() -> std::result::Result<Record, String> {
    let path = std::env::var_os(PATH_VARIABLE).ok_or(
        "this package's kernels have not been audited\n\
         help: add `registry-build` to `[build-dependencies]`, and a build.rs beside Cargo.toml:\n\
         fn main() { registry_build::audit(); }",
    )?;
    let damaged = |cause: String| {
        format!(
            "cannot read {}: {cause}\nhelp: run `cargo clean`, and build again",
            path.display()
        )
    };
    let text = std::fs::read_to_string(&path).map_err(|error| damaged(error.to_string()))?;

    // This crate's version is the runtime's, which pins it.
    let ours = env!("CARGO_PKG_VERSION");
    match Record::version_of(&text) {
        Some(theirs) if theirs != ours => Err(format!(
            "`registry-build` is version {theirs}, but `registry-runtime` is {ours}\n\
             help: run `cargo update registry-build registry-runtime`, or give both one version"
        )),
        _ => Record::parse(&text).map_err(|error| damaged(error.to_string())),
    }
}

/// `name` as an identifier, raw if it is a keyword of any edition.
fn identifier(name: &str) -> Ident {
    match syn::parse_str::<Ident>(name) {
        Ok(plain) if name != "gen" => plain,
        _ => Ident::new_raw(name, Span::call_site()),
    }
}
