//! The statics: objects, one row for each kernel, and `REGISTRY`.
//!
//! One static a kernel keeps rustc linear in their number, which one large array does not. Each
//! `&[…]` in it costs rustc as much as a function, so the usual kernel is written with only one.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use registry_model::assumption::{Assumption, Property};
use registry_model::code::{Entry, Object};
use registry_model::digest::Sha256;
use registry_model::lock::Globals;
use registry_model::names::static_name;
use registry_model::record::{Arg, Code, CppName, Kernel, Original, Record};
use registry_model::target::TargetId;
use registry_model::triton::TritonNeeds;
use syn::Path;

use super::{contract, docs, globals, identifier};

pub(super) fn expand(record: &Record, runtime: &Path) -> TokenStream {
    let private = quote!(#runtime::__private);
    let mut tokens = TokenStream::new();

    let mut lists = SharedLists::default();
    for (index, object) in record.objects.iter().enumerate() {
        let globals = match record.globals.get(&index) {
            Some(globals) => lists.globals(globals, &private).into_token_stream(),
            None => quote!(&[]),
        };
        tokens.extend(object_static(
            index,
            object,
            record.embedded.get(&index),
            record.line_tables.get(&index),
            &globals,
            &private,
        ));
    }

    for kernel in &record.kernels {
        let args = lists.args(&kernel.args, runtime);
        let code = match only_entry(kernel) {
            Some(entry) => {
                let objects = lists.objects(&kernel.code, &private);
                let entry = entry_row(entry, &private);
                quote!(&#private::code_in_each(#objects, #entry))
            }
            None => {
                // The runtime finds a member's code by bisection.
                let mut all_code = Vec::from_iter(&kernel.code);
                all_code.sort_by_key(|code| &code.entry.symbol);
                let rows = all_code.iter().map(|code| code_row(code, &private));
                quote!(&[#(#rows),*])
            }
        };
        tokens.extend(kernel_static(record, kernel, &args, &code, runtime));
    }
    tokens.extend(lists.statics);

    let rows = record.kernels.iter().map(row_name);
    tokens.extend(quote! {
        /// Every kernel that `Cargo.toml` declares, sorted by name.
        pub static REGISTRY: #runtime::Registry = #private::registry(&[#(#rows.untyped()),*]);
    });
    tokens
}

/// The lists that kernels or objects have in common, each of which is emitted once.
#[derive(Default)]
struct SharedLists<'a> {
    args: HashMap<Vec<ArgRow<'a>>, Ident>,
    objects: HashMap<Vec<usize>, Ident>,
    globals: HashMap<&'a Globals, Ident>,
    statics: TokenStream,
}

/// What the table says of an argument. It has no type, so the instances of a template can share it.
#[derive(PartialEq, Eq, Hash)]
struct ArgRow<'a> {
    name: &'a str,
    offset: u32,
    size: u32,
    pointer: bool,
    skipped: bool,
}

impl<'a> ArgRow<'a> {
    fn of(arg: &'a Arg) -> Self {
        Self {
            name: &arg.name,
            offset: arg.offset,
            size: arg.size,
            pointer: arg.pointer,
            skipped: arg.ty.is_none(),
        }
    }
}

impl<'a> SharedLists<'a> {
    /// The name of the static that lists `args`.
    fn args(&mut self, args: &'a [Arg], runtime: &Path) -> Ident {
        let args: Vec<_> = args.iter().map(ArgRow::of).collect();
        if let Some(name) = self.args.get(&args) {
            return name.clone();
        }
        let name = format_ident!("__KERNEL_ARGS_{}", self.args.len());
        let private = quote!(#runtime::__private);
        let rows = args.iter().map(|arg| arg_row(arg, &private));
        self.statics
            .extend(quote!(static #name: &[#runtime::Arg] = &[#(#rows),*];));
        self.args.insert(args, name.clone());
        name
    }

    /// The name of the static that lists `globals`.
    fn globals(&mut self, globals: &'a Globals, private: &TokenStream) -> Ident {
        if let Some(name) = self.globals.get(globals) {
            return name.clone();
        }
        let name = format_ident!("__KERNEL_GLOBALS_{}", self.globals.len());
        let rows = globals::rows(globals, private);
        self.statics
            .extend(quote!(static #name: &[#private::Variable] = #rows;));
        self.globals.insert(globals, name.clone());
        name
    }

    /// The name of the static that lists the objects of `code`.
    fn objects(&mut self, code: &[Code], private: &TokenStream) -> Ident {
        let indices: Vec<usize> = code.iter().map(|code| code.object).collect();
        if let Some(name) = self.objects.get(&indices) {
            return name.clone();
        }
        let name = format_ident!("__KERNEL_OBJECTS_{}", self.objects.len());
        let length = indices.len();
        let objects = indices.iter().copied().map(object_name);
        self.statics.extend(quote! {
            static #name: &[&#private::AuditedObject; #length] = &[#(&#objects),*];
        });
        self.objects.insert(indices, name.clone());
        name
    }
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

fn contents_of(file: Option<&String>) -> TokenStream {
    option(file.map(|path| quote!(::core::include_bytes!(#path))))
}

fn object_static(
    index: usize,
    object: &Object,
    copy: Option<&String>,
    line_table: Option<&String>,
    globals: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let Object {
        path,
        target,
        code_object_version: version,
        sha256,
        size,
        ..
    } = object;
    let name = object_name(index);
    let variant = option(object.variant.as_ref());
    let bytes = contents_of(copy);
    let lines = contents_of(line_table);
    let target = target_and_text(*target, private);
    let sha256 = digest_and_text(*sha256);
    quote! {
        static #name: #private::AuditedObject =
            unsafe { #private::object(#path, #target, #variant, #version, #sha256, #size, #bytes, #lines, #globals) };
    }
}

fn target_and_text(target: TargetId, private: &TokenStream) -> TokenStream {
    let machine = target.processor().machine();
    let machine = machine.expect("a code object's target comes from its machine code");
    let sramecc = option(target.sramecc());
    let xnack = option(target.xnack());
    let text = target.to_string();
    quote!((#private::TargetId::from_machine(#machine, #sramecc, #xnack), #text))
}

fn digest_and_text(digest: Sha256) -> TokenStream {
    let bytes = Literal::byte_string(&digest.0);
    let text = digest.to_string();
    quote!((#bytes, #text))
}

/// The kernel's entry, if it is the same in every object and has no phases.
fn only_entry(kernel: &Kernel) -> Option<&Entry> {
    let first = &kernel.code.first()?.entry;
    kernel
        .code
        .iter()
        .all(|code| code.entry == *first && code.phases.is_empty())
        .then_some(first)
}

fn kernel_static(
    record: &Record,
    kernel: &Kernel,
    args: &Ident,
    code: &TokenStream,
    runtime: &Path,
) -> TokenStream {
    let private = &quote!(#runtime::__private);
    let Kernel {
        name,
        family,
        phases,
        optional_phases,
        originals,
        ..
    } = kernel;
    let row = row_name(kernel);
    let signature = identifier(name);
    let doc = docs::row(record, kernel);
    let demangled = kernel.demangled.as_deref().unwrap_or_default();
    let is_plain =
        !family && phases.is_empty() && optional_phases.is_empty() && originals.is_empty();
    let mut value = if is_plain {
        quote!(#private::plain_kernel(#name, #demangled, #args, #code))
    } else {
        let originals = originals
            .iter()
            .map(|original| original_row(original, private));
        quote! {
            #private::kernel(
                #name, #demangled, #family, #args, #code,
                &[#(#phases),*], &[#(#optional_phases),*], &[#(#originals),*],
            )
        }
    };
    if !kernel.cpp_names.is_empty() {
        let mut names = Vec::from_iter(&kernel.cpp_names);
        names.sort_by_key(|name| &name.symbol);
        let names = names.iter().map(|name| cpp_name_row(name, private));
        value = quote!(#private::with_cpp_names(#value, &[#(#names),*]));
    }
    let allow = &kernel.allow;
    if !allow.is_empty() {
        value = quote!(#private::allowing(#value, &[#(#allow),*]));
    }
    if let Some(check) = contract::requires_function_name(kernel) {
        value = quote!(#private::requiring(#value, #check));
    }
    quote! {
        #[doc = #doc]
        pub static #row: #runtime::Kernel<#signature> = unsafe { #value };
    }
}

fn cpp_name_row(name: &CppName, private: &TokenStream) -> TokenStream {
    let CppName { symbol, spellings } = name;
    quote!(#private::cpp_name(#symbol, [#(#spellings),*]))
}

fn arg_row(arg: &ArgRow<'_>, private: &TokenStream) -> TokenStream {
    let ArgRow {
        name,
        offset,
        size,
        pointer,
        skipped,
    } = arg;
    quote!(#private::arg(#name, #offset, #size, #pointer, #skipped))
}

fn entry_row(entry: &Entry, private: &TokenStream) -> TokenStream {
    let Entry {
        symbol,
        kernarg_size,
        lds_size,
        max_block_size,
        required_block,
        uses_dynamic_lds,
        uses_grid_barrier,
        triton,
        assumes,
    } = entry;
    let block = option(required_block.map(|[x, y, z]| quote!([#x, #y, #z])));
    let row = quote!(#private::entry(#symbol, #kernarg_size, #lds_size, #max_block_size, #block, #uses_dynamic_lds, #uses_grid_barrier));
    let Some(TritonNeeds {
        dynamic_lds,
        cooperative,
        global_scratch,
        profile_scratch,
    }) = *triton
    else {
        return row;
    };
    let global_scratch = option(global_scratch);
    let profile_scratch = option(profile_scratch);
    let assumes = option(assumes.as_ref().map(|all| {
        let rows = all.iter().map(|it| assumption_row(it, private));
        quote!(&[#(#rows),*])
    }));
    quote!(#private::of_triton(#row, #dynamic_lds, #cooperative, #global_scratch, #profile_scratch, #assumes))
}

fn assumption_row(Assumption { arg, is }: &Assumption, private: &TokenStream) -> TokenStream {
    let is = match is {
        Property::MultipleOf(divisor) => quote!(MultipleOf(#divisor)),
        Property::AtLeast(least) => quote!(AtLeast(#least)),
        Property::AtMost(most) => quote!(AtMost(#most)),
        Property::AlignedTo(bytes) => quote!(AlignedTo(#bytes)),
        Property::Under2Gib => quote!(Under2Gib),
    };
    quote!(#private::Assumption { arg: #arg, is: #private::Property::#is })
}

fn code_row(code: &Code, private: &TokenStream) -> TokenStream {
    let object = object_name(code.object);
    let main = entry_row(&code.entry, private);
    let phases = code.phases.iter().map(|phase| entry_row(phase, private));
    quote!(#private::code(&#object, #main, &[#(#phases),*]))
}

fn original_row(original: &Original, private: &TokenStream) -> TokenStream {
    let Original {
        symbol,
        replacement,
        library,
        ptx_size,
        fatbin_size,
        ..
    } = original;
    let ptx_hash = original.ptx_hash.0;
    let fatbin_hash = original.fatbin_hash.0;
    quote!(#private::original(#symbol, #replacement, #library, #ptx_hash, #ptx_size, #fatbin_hash, #fatbin_size))
}
