//! The statements that work out a kernel's expressions, and return if its contract is not kept.
//!
//! A message's values are gathered only in the branch that fails, so a launch pays nothing for them.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};
use registry_model::contract::{Condition, Expression, GridUnit, Home, SafeLaunch, Step, Variable};
use registry_model::record::{Arg, Kernel};
use registry_model::types::ArgType;
use syn::{Error, Path, Result};

use super::functions::rust_type;

/// Writes the statements of one function.
pub(super) struct Contract<'a> {
    kernel: &'a Kernel,
    runtime: &'a Path,
    /// The path of the runtime's module that these statements call.
    calls: TokenStream,
    /// The parameter that holds each of the launch's `sizes`.
    sizes: &'a [Ident],
}

/// A local variable that no name of the user's can clash with.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The local variable with the packed arguments, from which the statements read all but the sizes.
pub(super) fn packed() -> Ident {
    local("packed")
}

/// The name of [`requires_function`], if the kernel has one.
pub(super) fn requires_function_name(kernel: &Kernel) -> Option<Ident> {
    let has_conditions = !conditions_of_every_launch(kernel).is_empty();
    has_conditions.then(|| format_ident!("__kernel_requires_{}", kernel.name))
}

/// The function that holds packed arguments to `requires`. The kernel's row points to it.
pub(super) fn requires_function(kernel: &Kernel, runtime: &Path) -> Result<TokenStream> {
    let Some(name) = requires_function_name(kernel) else {
        return Ok(TokenStream::new());
    };
    let packed = packed();
    let checks = Contract::new(kernel, runtime, &[]).require(conditions_of_every_launch(kernel))?;
    Ok(quote! {
        #[inline]
        fn #name(#packed: &[::core::primitive::u8]) -> #runtime::Result<()> {
            #checks
            ::core::result::Result::Ok(())
        }
    })
}

/// Only a safe launch function is told the `sizes`.
fn conditions_of_every_launch(kernel: &Kernel) -> Vec<&Condition> {
    let is_size = |variable: &&Variable| kernel.sizes().contains(&variable.name);
    let conditions = kernel.requires.iter();
    conditions
        .filter(|condition| !condition.variables().iter().any(is_size))
        .collect()
}

impl<'a> Contract<'a> {
    pub fn new(kernel: &'a Kernel, runtime: &'a Path, sizes: &'a [Ident]) -> Self {
        Self {
            kernel,
            runtime,
            calls: quote!(#runtime::__private::contract),
            sizes,
        }
    }

    pub fn require<'c>(
        &self,
        conditions: impl IntoIterator<Item = &'c Condition>,
    ) -> Result<TokenStream> {
        let (calls, kernel) = (&self.calls, &self.kernel.name);
        let mut statements = TokenStream::new();
        for condition in conditions {
            let (holds, error) = match condition {
                Condition::Comparison(left, relation, right) => {
                    let relation = format_ident!("{}", format!("{relation:?}"));
                    let (left, right) = (self.value(left)?, self.value(right)?);
                    let stated = self.stated(condition, condition.variables())?;
                    (
                        quote!(#calls::Relation::#relation.holds(#left, #right)),
                        quote!(#calls::unmet(#kernel, #stated)),
                    )
                }
                Condition::Aligned { pointer, bytes } => {
                    let (_, arg, _) = self.kernel.passed_arg(pointer).ok_or_else(not_audited)?;
                    let address = self.read("u64", arg.offset);
                    let low_bits = Literal::u32_unsuffixed(bytes - 1);
                    (
                        quote!((#address & #low_bits == 0)),
                        quote!(#calls::misaligned(#kernel, #pointer, #bytes, #address)),
                    )
                }
            };
            statements.extend(quote!(if !#holds { return ::core::result::Result::Err(#error); }));
        }
        Ok(statements)
    }

    /// Shadows `slice`, which holds all of the argument, with its first `elements`.
    pub fn cut(&self, slice: &Ident, arg: &Arg, elements: &Expression) -> Result<TokenStream> {
        let (calls, kernel, name) = (&self.calls, &self.kernel.name, &arg.name);
        let count = local("count");
        let value = self.value(elements)?;
        let stated = self.stated(elements, elements.variables())?;
        Ok(quote! {
            let #count = #value;
            let ::core::option::Option::Some(#slice) = #calls::first(#slice, #count) else {
                return ::core::result::Result::Err(#calls::too_short(#kernel, #name, #slice, #count, #stated));
            };
        })
    }

    /// An expression for the `Launch`.
    pub fn geometry(&self, launch: &SafeLaunch) -> Result<TokenStream> {
        let runtime = self.runtime;
        let mut grid = vec![quote!(1); 3];
        for (dimension, size) in grid.iter_mut().zip(&launch.grid) {
            *dimension = self.count(launch.unit.key(), size)?;
        }
        let constructor = match launch.unit {
            GridUnit::Threads => quote!(covering),
            GridUnit::Blocks => quote!(new),
        };
        let mut lds = self.count("dynamic-lds", &launch.dynamic_lds)?;
        if launch.dynamic_lds.constant().is_none() {
            // A launch takes 0 for LDS that was forgotten, but here it is what these arguments need.
            lds = quote!(::core::cmp::max(#lds, 1));
        }
        let block = launch.block;
        Ok(quote!(#runtime::Launch::#constructor([#(#grid),*], [#(#block),*]).dynamic_lds(#lds)))
    }

    /// An expression for the value of the `launch`'s `key`, as a `u32`.
    fn count(&self, key: &str, expression: &Expression) -> Result<TokenStream> {
        if let Some(Ok(constant)) = expression.constant().map(u32::try_from) {
            return Ok(quote!(#constant));
        }
        let (calls, kernel) = (&self.calls, &self.kernel.name);
        let count = local("count");
        let value = self.value(expression)?;
        let stated = self.stated(expression, expression.variables())?;
        Ok(quote! {{
            let #count = #value;
            let ::core::option::Option::Some(#count) = #calls::for_geometry(#count) else {
                return ::core::result::Result::Err(#calls::bad_geometry(#kernel, #key, #count, #stated));
            };
            #count
        }})
    }

    fn stated(&self, text: &dyn ToString, variables: Vec<&Variable>) -> Result<TokenStream> {
        let mut values = Vec::new();
        for variable in variables {
            let (name, value) = (variable.to_string(), self.variable(variable)?);
            values.push(quote!((#name, #value)));
        }
        let (calls, text) = (&self.calls, text.to_string());
        Ok(quote!(#calls::Stated(#text, &[#(#values),*])))
    }

    /// An expression of the type `Option<i128>`.
    fn value(&self, expression: &Expression) -> Result<TokenStream> {
        let number = match expression {
            Expression::Number(number) => quote!(#number),
            Expression::Variable(variable) => self.variable(variable)?,
            Expression::Brackets(inner) => return self.value(inner),
            Expression::Operation(left, operator, right) => {
                let calls = &self.calls;
                let operator = format_ident!("{}", format!("{operator:?}"));
                let (left, right) = (self.value(left)?, self.value(right)?);
                return Ok(quote!(#calls::Operator::#operator.apply(#left, #right)));
            }
        };
        Ok(quote!(::core::option::Option::Some(#number)))
    }

    /// An expression of the type `i128`.
    fn variable(&self, variable: &Variable) -> Result<TokenStream> {
        match self.kernel.home_of(variable).map_err(|_| not_audited())? {
            Home::Size => {
                let mut sizes = self.kernel.sizes().iter().zip(self.sizes);
                let size = sizes.find(|(name, _)| **name == variable.name);
                let (_, parameter) = size.ok_or_else(not_audited)?;
                Ok(quote!((#parameter as ::core::primitive::i128)))
            }
            Home::Bytes { offset, scalar } => Ok(self.read(scalar.name(), offset)),
            Home::RustField(arg) => self.rust_field(arg, &variable.steps),
        }
    }

    fn read(&self, integer: &str, offset: u32) -> TokenStream {
        let (calls, packed) = (&self.calls, packed());
        let (integer, offset) = (format_ident!("{integer}"), offset as usize);
        quote!(<::core::primitive::#integer as #calls::Integer>::read(#packed, #offset))
    }

    fn rust_field(&self, arg: &Arg, steps: &[Step]) -> Result<TokenStream> {
        let mut fields = Vec::new();
        for step in steps {
            let Step::Field(name) = step else {
                return Err(not_audited());
            };
            fields.push(syn::parse_str::<Ident>(&format!("r#{name}"))?);
        }
        let ty = rust_type(arg.ty.as_ref().unwrap_or(&ArgType::Void), self.runtime)?;
        let (calls, packed, value) = (&self.calls, packed(), local("value"));
        let start = arg.offset as usize;
        Ok(quote! {
            #calls::read_field(
                #packed,
                #start + ::core::mem::offset_of!(#ty, #(#fields).*),
                |#value: #ty| #value.#(#fields).*,
            )
        })
    }
}

fn not_audited() -> Error {
    let message = "in Cargo.toml, an expression names something that is no integer of its kernel";
    Error::new(Span::call_site(), message)
}
