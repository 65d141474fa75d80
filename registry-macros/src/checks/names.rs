//! Rust's names for what C has named.

use std::collections::BTreeSet;

use proc_macro2::Ident;
use quote::format_ident;
use registry_model::names::is_identifier;
use registry_model::types::{CType, Field, Opaque};

pub fn field_name(field: &Field) -> String {
    match (&field.name, &field.ty) {
        (Some(name), _) => field_case(name),
        (None, CType::Opaque(Opaque::Bits, _)) => format!("bits{}", field.offset),
        (None, _) => format!("bytes{}", field.offset),
    }
}

/// `tile_width` for `tileWidth`, and `rgb_scale` for `RGBScale`. It never starts with `_`.
pub fn field_case(c_name: &str) -> String {
    let mut words = Vec::new();
    for part in c_name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
    {
        let letters = part.as_bytes();
        let mut start = 0;
        for at in 1..letters.len() {
            let ends_acronym = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[at].is_ascii_uppercase()
                && (letters[at - 1].is_ascii_lowercase() || ends_acronym)
            {
                words.push(&part[start..at]);
                start = at;
            }
        }
        words.push(&part[start..]);
    }
    let name = words.join("_").to_ascii_lowercase();
    if is_identifier(&name) {
        name
    } else {
        format!("field{name}")
    }
}

/// An identifier like `wanted` that is neither a keyword nor `taken`.
pub fn unique(wanted: String, taken: &mut BTreeSet<String>) -> Ident {
    let is_keyword = wanted == "gen" || syn::parse_str::<Ident>(&wanted).is_err();
    let mut name = if is_keyword {
        format!("{wanted}_")
    } else {
        wanted.clone()
    };
    for number in 2.. {
        if taken.insert(name.clone()) {
            break;
        }
        name = format!("{wanted}{number}");
    }
    format_ident!("{name}")
}
