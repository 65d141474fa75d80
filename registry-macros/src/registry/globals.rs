//! What the table knows of an object's variables.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use registry_model::lock::Globals;
use registry_model::names::without_spaces;
use registry_model::types::CType;

use crate::checks::CShapes;

/// An expression of type `&'static [Variable]`.
pub(super) fn rows(globals: &Globals, private: &TokenStream) -> TokenStream {
    let mut shapes = CShapes::default();
    let mut types = BTreeMap::new();
    for symbol in globals.cpp_names.keys() {
        types.insert(symbol, quote!(__arg::Shape::UNKNOWN, false));
    }
    if let Some(evidence) = &globals.types {
        for global in &evidence.args {
            if let (Some(symbol), CType::Pointer { mutable, pointee }) = (&global.name, &global.ty)
            {
                let shape = shapes.of(pointee, evidence);
                let is_const = !mutable;
                types.insert(symbol, quote!(#shape, #is_const));
            }
        }
    }
    let rows = types.into_iter().map(|(symbol, ty)| {
        let name = without_spaces(globals.cpp_names.get(symbol).unwrap_or(symbol));
        quote!(#private::variable(#symbol, #name, #ty))
    });
    let shapes = shapes.into_items();
    quote!({
        use #private::arg as __arg;
        #shapes
        &[#(#rows),*]
    })
}
