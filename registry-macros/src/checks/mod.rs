//! Compile-time checks of the user's types, and generated structs.

mod c_shapes;
mod check;
mod names;
mod structs;

use std::collections::BTreeMap;

pub use c_shapes::CShapes;
use check::Check;
use proc_macro2::TokenStream;
use quote::quote;
use registry_model::record::Record;
use syn::Path;

/// The generated structs, and one constant for each distinct check of a user's type.
pub fn expand(record: &Record, runtime: &Path) -> TokenStream {
    let structs = structs::generate(record, runtime);
    let mut shapes = CShapes::default();
    let mut checks = Vec::new();
    for (check, kernels) in distinct_checks(record, &mut shapes) {
        let emitted = check.emit(&kernels, runtime);
        checks.push(emitted.unwrap_or_else(syn::Error::into_compile_error));
    }
    if checks.is_empty() {
        return structs;
    }
    let shapes = shapes.into_items();
    quote! {
        #structs

        #[allow(long_running_const_eval, clippy::all, clippy::pedantic)]
        const _: () = {
            use #runtime::__private::arg as __arg;
            use __arg::Undescribed as _;

            #shapes
            #(#checks)*
        };
    }
}

/// Each check once, with the names of the kernels that share it.
fn distinct_checks<'a>(record: &'a Record, shapes: &mut CShapes) -> Vec<(Check<'a>, Vec<&'a str>)> {
    let mut checks: Vec<(Check<'_>, Vec<&str>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for kernel in &record.kernels {
        for index in 0..kernel.args.len() {
            let Some(check) = Check::of(kernel, index, shapes) else {
                continue;
            };
            let position = *positions.entry(check.key()).or_insert(checks.len());
            if position == checks.len() {
                checks.push((check, Vec::new()));
            }
            let (_, kernels) = &mut checks[position];
            if kernels.last() != Some(&kernel.name.as_str()) {
                kernels.push(&kernel.name);
            }
        }
    }
    checks
}
