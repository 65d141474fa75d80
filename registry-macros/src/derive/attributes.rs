//! The attributes that the derive reads: `repr` and `kernel_arg`.

use syn::{Attribute, LitStr, Path, Result, parse_quote, token};

const INTEGERS: [&str; 8] = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"];

/// What a type's `repr` attributes say.
#[derive(Default)]
pub struct Repr {
    pub c: bool,
    pub transparent: bool,
    pub packed: bool,
    pub aligned: bool,
    pub integer: bool,
}

impl Repr {
    pub fn of(attributes: &[Attribute]) -> Result<Self> {
        let mut repr = Self::default();
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("repr"))
        {
            attribute.parse_nested_meta(|meta| {
                repr.c |= meta.path.is_ident("C");
                repr.transparent |= meta.path.is_ident("transparent");
                repr.packed |= meta.path.is_ident("packed");
                repr.aligned |= meta.path.is_ident("align");
                repr.integer |= INTEGERS.iter().any(|name| meta.path.is_ident(name));
                if meta.input.peek(token::Paren) {
                    meta.input.parse::<proc_macro2::Group>()?;
                }
                Ok(())
            })?;
        }
        Ok(repr)
    }
}

/// The path of `registry-runtime`, from a type's `#[kernel_arg(crate = path)]`.
pub fn runtime_path(attributes: &[Attribute]) -> Result<Path> {
    let mut path = parse_quote!(::registry_runtime);
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(meta.error(
                    "a type takes only `crate = path`; `rename` belongs on a field or a variant",
                ));
            }
            let value = meta.value()?;
            path = if value.peek(LitStr) {
                value.parse::<LitStr>()?.parse()?
            } else {
                value.parse()?
            };
            Ok(())
        })?;
    }
    Ok(path)
}

/// The name in a field's or a variant's `#[kernel_arg(rename = "name")]`.
pub fn rename(attributes: &[Attribute]) -> Result<Option<String>> {
    let mut name = None;
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("rename") {
                return Err(meta.error("a field or a variant takes only `rename = \"name\"`"));
            }
            let literal: LitStr = meta.value()?.parse()?;
            if literal.value().is_empty() {
                return Err(meta.error("`rename` needs the name that the kernel's source uses"));
            }
            match name.replace(literal.value()) {
                Some(_) => Err(meta.error("`rename` is given twice")),
                None => Ok(()),
            }
        })?;
    }
    Ok(name)
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("kernel_arg"))
}
