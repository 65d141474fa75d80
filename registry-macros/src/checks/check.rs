//! The constant that has rustc check one argument whose type names one of the user's.

use proc_macro2::TokenStream;
use quote::quote;
use registry_model::claim::{Claim, Kind};
use registry_model::names::rust_type_name;
use registry_model::record::{Arg, Kernel};
use registry_model::types::{ArgClaims, ArgType, CType, Statement, statements_on};
use syn::Path;

use super::c_shapes::CShapes;

/// The check of one argument.
pub struct Check<'a> {
    arg: Arg,
    declared: &'a ArgType,
    /// The user's type in `declared`.
    named: &'a str,
    /// Whether that type lies behind a pointer.
    is_pointee: bool,
    /// Whether the kernel has a safe launch.
    safe: bool,
    may_be_empty: bool,
    allow: &'a [String],
    expected: Vec<Expected<'a>>,
    /// What the machine code does with a value's bytes.
    claims: Vec<&'a Claim>,
}

/// One distinct C type that the evidence gives the argument.
struct Expected<'a> {
    statement: Statement<'a>,
    /// The name of the constant that describes it.
    shape: TokenStream,
}

impl<'a> Check<'a> {
    /// `None` if the audit has checked all that can be checked of the argument at `index`.
    pub fn of(kernel: &'a Kernel, index: usize, shapes: &mut CShapes) -> Option<Self> {
        let arg = &kernel.args[index];
        let declared = arg.ty.as_ref()?;
        let named = declared.named_type()?;
        let statements = statements_on(&kernel.args, index, &kernel.evidence);

        let mut expected: Vec<Expected<'_>> = Vec::new();
        for &statement in statements
            .iter()
            .filter(|statement| says_enough(statement, declared))
        {
            let shape = shapes.of(statement.ty, statement.evidence);
            if expected
                .iter()
                .all(|known| known.shape.to_string() != shape.to_string())
            {
                expected.push(Expected { statement, shape });
            }
        }
        let safe = kernel.launch.is_some();
        if declared.is_pointer() && !safe && expected.is_empty() {
            return None;
        }
        let shown = ArgClaims::on(&kernel.args, index, &kernel.evidence);
        // The audit lets a declared pointer overrule metadata that the code shows to be false.
        let (sent_as, claims) = match declared.is_pointer() {
            true if shown.as_used.pointer => (shown.as_used, Vec::new()),
            true => (arg.clone(), Vec::new()),
            false => (arg.clone(), shown.claims),
        };
        Some(Self {
            arg: sent_as,
            claims,
            declared,
            named,
            is_pointee: declared.without_arrays().is_pointer(),
            safe,
            may_be_empty: arg.size == 1 && statements.first().is_some_and(may_be_an_empty_struct),
            allow: &kernel.allow,
            expected,
        })
    }

    /// Equal for checks that cannot have different results.
    pub fn key(&self) -> String {
        let Self {
            named,
            safe,
            may_be_empty,
            allow,
            ..
        } = self;
        let Arg { size, pointer, .. } = &self.arg;
        let rust = rust_shape(self.declared, &TokenStream::new());
        let mut key = format!("{named} {size} {pointer} {safe} {may_be_empty} {allow:?} {rust}");
        for expected in &self.expected {
            key += &format!(" {}", expected.shape);
        }
        for claim in &self.claims {
            key += &format!(" {} {:?}", claim.offset - self.arg.offset, claim.kind);
        }
        key
    }

    /// `kernels` share the check, and its messages name the first.
    pub fn emit(&self, kernels: &[&str], runtime: &Path) -> syn::Result<TokenStream> {
        let ty: syn::Type = syn::parse_str(self.named)?;
        let title = self.title(kernels);
        let outcome = self.outcome(&title, &ty, runtime);
        let must_be_pod = self.safe && !self.is_pointee;
        let pod = must_be_pod.then(|| quote!(const _: () = __arg::assert_safe_value::<#ty>();));
        Ok(quote! {
            const _: () = #outcome.assert();
            #pod
        })
    }

    fn title(&self, kernels: &[&str]) -> String {
        let others = match kernels.len() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        let name = &self.arg.name;
        format!(
            "`{name}: {}` does not match kernel `{}`{others}",
            self.declared, kernels[0]
        )
    }

    /// The expression that runs the check.
    fn outcome(&self, title: &str, ty: &syn::Type, runtime: &Path) -> TokenStream {
        let Self {
            may_be_empty,
            allow,
            ..
        } = self;
        let Arg { name, pointer, .. } = &self.arg;
        let size = self.arg.size as usize;
        let safe_value = self.safe && !self.is_pointee;
        let slice = self.safe && self.is_pointee;

        let named = match (slice, self.is_pointee) {
            (true, _) => quote!(__arg::Probe::<#ty>::ELEMENT),
            (false, true) => quote!(__arg::Probe::<#ty>::SHAPE),
            (false, false) => quote!(<#ty as #runtime::KernelArg>::SHAPE),
        };
        let rust = rust_shape(self.declared, &named);
        let pointee = match self.is_pointee {
            true => quote!(__arg::Shape::UNKNOWN),
            false => quote!(__arg::Behind::<#ty>::SHAPE),
        };
        let has_contents = self.expected.iter().any(Expected::knows_contents);
        let hides_pointee = match self.is_pointee && has_contents {
            true => quote!(__arg::Probe::<#ty>::IS_BLANK),
            false => quote!(false),
        };
        let expected = self.expected.iter().map(Expected::emit);
        let uses = self
            .claims
            .iter()
            .map(|claim| emit_use(claim, self.arg.offset));
        quote! {
            __arg::Check {
                title: #title,
                name: #name,
                size: #size,
                pointer: #pointer,
                may_be_empty: #may_be_empty,
                safe: #safe_value,
                slice: #slice,
                hides_pointee: #hides_pointee,
                allow: &[#(#allow),*],
                expected: &[#(#expected),*],
                uses: &[#(#uses),*],
            }
            .run(#rust, #pointee)
        }
    }
}

impl Expected<'_> {
    fn emit(&self) -> TokenStream {
        let shape = &self.shape;
        let origin = self.origin();
        let generated_as = self.struct_name().map(rust_type_name).unwrap_or_default();
        quote!(__arg::Expected { shape: #shape, origin: #origin, generated_as: #generated_as })
    }

    fn origin(&self) -> String {
        let Statement { ty, evidence } = self.statement;
        format!(
            "the kernel takes `{ty}`, according to {}",
            evidence.source.witness()
        )
    }

    /// The struct that it is, holds or points to, if its fields are known.
    fn struct_name(&self) -> Option<&str> {
        match self.statement.ty.innermost() {
            CType::Named(name) if self.statement.evidence.structs.contains_key(name) => Some(name),
            _ => None,
        }
    }

    /// Whether more than a size is known of what it leads to.
    fn knows_contents(&self) -> bool {
        let Statement { ty, evidence } = self.statement;
        let has_fields = |name| !evidence.fields_of(name).is_empty();
        self.struct_name().is_some_and(has_fields) || evidence.leaf(ty.innermost()).is_some()
    }
}

/// Whether `statement` says anything of the place where `declared` has the user's type.
fn says_enough(statement: &Statement<'_>, declared: &ArgType) -> bool {
    let Statement { mut ty, evidence } = *statement;
    let mut declared = declared;
    while let (
        ArgType::Pointer { pointee, .. },
        CType::Pointer {
            pointee: c_pointee, ..
        },
    ) = (declared, ty)
    {
        declared = pointee;
        ty = c_pointee;
    }
    evidence.size_of(ty).is_some() || evidence.leaf(ty.innermost()).is_some()
}

/// An empty struct has one byte in C++ and none in Rust. A struct that is only named may be one.
fn may_be_an_empty_struct(statement: &Statement<'_>) -> bool {
    let Statement { ty, evidence } = statement;
    matches!(ty, CType::Named(name) if !evidence.enums.contains_key(name) && evidence.fields_of(name).is_empty())
}

fn emit_use(claim: &Claim, argument_offset: u32) -> TokenStream {
    let offset = (claim.offset - argument_offset) as usize;
    let kind = match claim.kind {
        Kind::Integer => quote!(Integer),
        Kind::F16 => quote!(F16),
        Kind::F32 => quote!(F32),
        Kind::F64 => quote!(F64),
        Kind::Pointer { written } => quote!(Pointer { written: #written }),
    };
    let proof = claim.proof.to_string();
    quote!(__arg::Use { offset: #offset, kind: __arg::UsedAs::#kind, proof: #proof })
}

/// The shape of `declared`, given that of the user's type in it.
fn rust_shape(declared: &ArgType, named: &TokenStream) -> TokenStream {
    match declared {
        ArgType::Array(element, length) => {
            let element = rust_shape(element, named);
            let length = *length as usize;
            quote!(&__arg::Shape::array(#element, #length))
        }
        ArgType::Pointer { pointee, .. } => {
            let pointee = rust_shape(pointee, named);
            quote!(&__arg::Shape::pointer(#pointee))
        }
        _ => named.clone(),
    }
}
