//! Compile-time checks of the user's types, and generated structs.

use proc_macro2::TokenStream;
use registry_formats::record::Record;

/// The generated structs, and one constant for each distinct check of a user's type.
pub fn expand(_record: &Record, _runtime: &syn::Path) -> TokenStream {
    TokenStream::new()
}
