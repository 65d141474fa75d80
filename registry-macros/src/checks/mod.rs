//! Compile-time checks of the user's types, and generated structs.

mod c_shapes;

mod names;
mod structs;

use std::collections::BTreeMap;

use c_shapes::CShapes;
use proc_macro2::TokenStream;
use quote::quote;
use registry_model::names::rust_type_name;
use registry_model::record::{Arg, Kernel, Record};
use registry_model::types::{ArgType, CType, Evidence, Source};
use syn::Path;

/// The generated structs, and one constant for each distinct check of a user's type.
pub fn expand(record: &Record, runtime: &Path) -> TokenStream {
    let structs = structs::generate(record, runtime);
    let mut shapes = CShapes::default();
    // Each distinct check, and the kernels that share it.
    let mut checks: Vec<(Check<'_>, Vec<&str>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for kernel in &record.kernels {
        for index in 0..kernel.args.len() {
            let Some(check) = Check::of(kernel, index, &mut shapes) else {
                continue;
            };
            let position = *positions.entry(check.key()).or_insert(checks.len());
            if position == checks.len() {
                checks.push((check, Vec::new()));
            }
            checks[position].1.push(&kernel.name);
        }
    }
    if checks.is_empty() {
        return structs;
    }
    let checks = checks.iter_mut().map(|(check, kernels)| {
        kernels.dedup();
        check
            .emit(kernels, runtime)
            .unwrap_or_else(syn::Error::into_compile_error)
    });
    let shapes = shapes.into_items();
    quote! {
        #structs

        #[allow(long_running_const_eval, unused_imports, dead_code, clippy::all, clippy::pedantic)]
        const _: () = {
            use #runtime::__private::arg as __arg;
            use __arg::Undescribed as _;

            #shapes
            #(#checks)*
        };
    }
}

/// One argument whose type names one of the user's.
struct Check<'a> {
    arg: &'a Arg,
    declared: &'a ArgType,
    /// The user's type.
    named: &'a str,
    is_pointee: bool,
    /// Whether the kernel has a safe launch.
    safe: bool,
    may_be_empty: bool,
    /// Whether the evidence has fields to hold a pointee against.
    has_fields: bool,
    allow: &'a [String],
    /// Each C type's shape, and the whole `Expected` that it is part of.
    expected: Vec<(TokenStream, TokenStream)>,
}

impl<'a> Check<'a> {
    fn of(kernel: &'a Kernel, index: usize, shapes: &mut CShapes) -> Option<Self> {
        let arg = &kernel.args[index];
        let declared = arg.ty.as_ref()?;
        let (named, is_pointee) = named_in(declared, false)?;
        let mut claims: Vec<_> = (kernel.evidence.iter())
            .filter(|evidence| evidence.args.len() == kernel.args.len())
            .map(|evidence| (&evidence.args[index].ty, evidence))
            // PTX has one type for pointers and 64-bit integers.
            .filter(|(ty, from)| {
                !(arg.pointer && from.source == Source::Ptx && **ty == CType::Integer(8))
            })
            .collect();
        claims.sort_by_key(|(_, evidence)| evidence.source);
        let mut expected: Vec<(TokenStream, TokenStream)> = Vec::new();
        for (ty, evidence) in claims
            .iter()
            .filter(|(ty, from)| from.size_of(core_of(ty)).is_some())
        {
            let shape = shapes.of(ty, evidence);
            if expected
                .iter()
                .all(|(known, _)| known.to_string() != shape.to_string())
            {
                let origin = format!(
                    "the kernel takes `{ty}`, according to {}",
                    evidence.source.witness()
                );
                let generated_as = struct_in(ty, evidence)
                    .map(rust_type_name)
                    .unwrap_or_default();
                let fields = quote!(shape: #shape, origin: #origin, generated_as: #generated_as);
                expected.push((shape, quote!(__arg::Expected { #fields })));
            }
        }
        let is_empty = |(ty, from): &(&CType, &Evidence)| {
            matches!(ty, CType::Named(name) if !from.enums.contains_key(name)
                && from.structs.get(name).is_none_or(|found| found.fields.is_empty()))
        };
        let is_pointer = matches!(declared, ArgType::Pointer { .. });
        let safe = kernel.launch.is_some();
        (safe || !is_pointer || !expected.is_empty()).then(|| Self {
            arg,
            declared,
            named,
            is_pointee,
            safe,
            may_be_empty: arg.size == 1 && claims.first().is_some_and(is_empty),
            has_fields: claims
                .iter()
                .any(|(ty, from)| struct_in(ty, from).is_some()),
            allow: &kernel.allow,
            expected,
        })
    }

    /// Equal for checks that cannot have different results.
    fn key(&self) -> String {
        let Self {
            arg: Arg { size, pointer, .. },
            safe,
            may_be_empty,
            allow,
            ..
        } = self;
        let rust = rust_shape(self.declared, &TokenStream::new());
        let expected = self.expected.iter().map(|(shape, _)| shape);
        format!(
            "{} {size} {pointer} {safe} {may_be_empty} {allow:?} {}",
            self.named,
            quote!(#rust #(#expected)*)
        )
    }

    fn emit(&self, kernels: &[&str], runtime: &Path) -> syn::Result<TokenStream> {
        let Self {
            declared,
            safe,
            may_be_empty,
            allow,
            ..
        } = *self;
        let Arg { name, pointer, .. } = self.arg;
        let size = self.arg.size as usize;
        let ty: syn::Type = syn::parse_str(self.named)?;
        let others = match kernels.len() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        let kernel = kernels[0];
        let title = format!("`{name}: {declared}` does not match kernel `{kernel}`{others}");

        let (safe, slice) = (safe && !self.is_pointee, safe && self.is_pointee);
        let (named, pointee) = if slice {
            (
                quote!(__arg::Probe::<#ty>::ELEMENT),
                quote!(__arg::Shape::UNKNOWN),
            )
        } else if self.is_pointee {
            (
                quote!(__arg::Probe::<#ty>::SHAPE),
                quote!(__arg::Shape::UNKNOWN),
            )
        } else {
            (
                quote!(<#ty as #runtime::KernelArg>::SHAPE),
                quote!(__arg::Behind::<#ty>::SHAPE),
            )
        };
        let rust = rust_shape(declared, &named);
        let expected = self.expected.iter().map(|(_, expected)| expected);
        let pod = safe.then(|| quote!(const _: () = __arg::assert_safe_value::<#ty>();));
        let warning = self.warn_unless_derived(kernel, &ty);
        Ok(quote! {
            const _: () = __arg::Check {
                title: #title,
                name: #name,
                size: #size,
                pointer: #pointer,
                may_be_empty: #may_be_empty,
                safe: #safe,
                slice: #slice,
                allow: &[#(#allow),*],
                expected: &[#(#expected),*],
            }
            .run(#rust, #pointee)
            .assert();
            #pod
            #warning
        })
    }

    /// A buffer's element need only be `Pod`, but then its fields go unchecked, which must not
    /// happen in silence. Deprecation is the one warning that a stable macro can raise.
    fn warn_unless_derived(&self, kernel: &str, ty: &syn::Type) -> Option<TokenStream> {
        let is_allowed = self.allow.iter().any(|code| code == "unchecked-pointee");
        let note = format!(
            "only the size of `{}` is checked against kernel `{kernel}`: derive `KernelArg` for it \
             to check its fields, or add `allow = [\"unchecked-pointee\"]`",
            self.named
        );
        (self.is_pointee && self.has_fields && !is_allowed).then(|| {
            quote! {
                const _: () = {
                    trait Unchecked {
                        #[deprecated = #note]
                        const FIELDS: () = ();
                    }
                    impl<T> Unchecked for __arg::Probe<T> {}
                    __arg::Probe::<#ty>::FIELDS
                };
            }
        })
    }
}

/// The user's type in `declared`, and whether it lies behind a pointer.
fn named_in(declared: &ArgType, is_pointee: bool) -> Option<(&str, bool)> {
    match declared {
        ArgType::Named(name) => Some((name, is_pointee)),
        ArgType::Array(element, _) => named_in(element, is_pointee),
        ArgType::Pointer { pointee, .. } => named_in(pointee, true),
        ArgType::Scalar(_) | ArgType::Void => None,
    }
}

/// What is left of `ty` without its pointers and arrays.
fn core_of(ty: &CType) -> &CType {
    match ty {
        CType::Pointer { pointee: inner, .. } | CType::Array(inner, _) => core_of(inner),
        _ => ty,
    }
}

/// The struct that `ty` is, holds or points to, if its fields are known.
fn struct_in<'a>(ty: &'a CType, evidence: &Evidence) -> Option<&'a str> {
    match core_of(ty) {
        CType::Named(name) if evidence.structs.contains_key(name) => Some(name),
        _ => None,
    }
}

/// The shape of `declared`, given that of the user's type in it.
fn rust_shape(declared: &ArgType, named: &TokenStream) -> TokenStream {
    match declared {
        ArgType::Array(element, length) => {
            let (element, length) = (rust_shape(element, named), *length as usize);
            quote!(&__arg::Shape::array(#element, #length))
        }
        ArgType::Pointer { pointee, .. } => {
            let pointee = rust_shape(pointee, named);
            quote!(&__arg::Shape::pointer(#pointee))
        }
        _ => named.clone(),
    }
}
