//! The one rule for naming the launch function of a kernel that the manifest does not name.

use std::collections::{HashMap, HashSet};

use super::{can_name_kernel, demangle, qualified_name, snake_case, static_name};
use crate::digest::Fnv1a;

/// A name that is made of types stops being a help beyond this length.
const LONGEST: usize = 100;

/// The words of the types that kernels compute with, less the digits of a width or a vector.
const ELEMENT_TYPES: [&str; 14] = [
    "bool", "char", "short", "int", "long", "unsigned", "uchar", "ushort", "uint", "ulong", "half",
    "bfloat", "float", "double",
];

/// A name for each of `symbols`, none of which clashes with another or with one that is `taken`.
///
/// A name follows from its symbol alone: `blas_scale_float_4` for `blas::scale<float, 4>`. Only
/// those that would clash, as overloads do, gain their parameters, or else a hash of the symbol.
pub fn launch_names<'a>(symbols: &[&str], taken: impl Iterator<Item = &'a str>) -> Vec<String> {
    // Two names clash if their statics would have one name.
    let mut taken: HashSet<String> = taken.chain(["registry"]).map(static_name).collect();
    let mut names = vec![None; symbols.len()];
    for rule in [plain_name, name_with_parameters] {
        let mut claims = HashMap::<String, Vec<(usize, String)>>::new();
        for (index, symbol) in symbols.iter().enumerate() {
            if names[index].is_none() {
                let name = rule(symbol);
                let rivals = claims.entry(static_name(&name)).or_default();
                rivals.push((index, name));
            }
        }
        for (item, rivals) in claims {
            if let [(index, name)] = &rivals[..]
                && taken.insert(item)
            {
                names[*index] = Some(name.clone());
            }
        }
    }

    let mut chosen = Vec::new();
    for (name, symbol) in names.into_iter().zip(symbols) {
        chosen.push(name.unwrap_or_else(|| format!("{}_{}", plain_name(symbol), hash(symbol))));
    }
    chosen
}

fn plain_name(symbol: &str) -> String {
    name_from(qualified_name(symbol).as_deref().unwrap_or(symbol), symbol)
}

fn name_with_parameters(symbol: &str) -> String {
    match demangle(symbol) {
        Some(signature) => name_from(signature.trim_start_matches("void "), symbol),
        None => plain_name(symbol),
    }
}

/// `text` is the kernel's path, and then perhaps types in `<>` or `()`.
fn name_from(text: &str, symbol: &str) -> String {
    let text = text.replace("(anonymous namespace)::", "");
    let (path, types) = text.split_at(text.find(['<', '(']).unwrap_or(text.len()));
    let mut name = words(path).join("_");
    let words = words_of_types(types);
    if name.len() + words.len() + words.concat().len() <= LONGEST {
        name.extend(words.iter().map(|word| format!("_{word}")));
    } else {
        for word in most_telling(&words) {
            if is_of_an_element(word) || name.len() + word.len() < LONGEST / 2 {
                name = format!("{name}_{word}");
            }
        }
        name = format!("{name}_{}", hash(symbol));
    }
    if can_name_kernel(&name) {
        name
    } else {
        format!("kernel_{name}")
    }
}

/// Each word once, in order, without the values of a template's arguments.
fn most_telling(words: &[String]) -> Vec<&str> {
    let mut seen = HashSet::from(["true", "false", "minus"]);
    let mut kept = Vec::from_iter(words.iter().map(String::as_str));
    kept.retain(|word| !word.starts_with(|it: char| it.is_ascii_digit()) && seen.insert(word));
    kept
}

fn is_of_an_element(word: &str) -> bool {
    let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
    // `e4m3` and its kin tell the kinds of fp8 apart.
    ELEMENT_TYPES.contains(&stem) || matches!(stem, "fp" | "e4m" | "e5m")
}

/// The namespaces of types are left out, as they seldom tell two instances apart.
fn words_of_types(types: &str) -> Vec<String> {
    let mut all = Vec::new();
    for ty in with_short_vectors(&without_casts(types)).split(['<', '>', '(', ')', ',']) {
        let bare = ty.rsplit("::").next().unwrap_or(ty);
        all.extend(words(&bare.replace('*', " ptr ").replace('-', " minus ")));
    }
    all
}

/// `<2>` for `<(unsigned int)2>`.
fn without_casts(types: &str) -> String {
    let mut plain = String::new();
    for (at, character) in types.char_indices() {
        let starts_number = |c: char| c.is_ascii_digit() || c == '-';
        let ends_cast = character == ')' && types[at + 1..].starts_with(starts_number);
        match plain.rfind('(').filter(|_| ends_cast) {
            Some(start) => plain.truncate(start),
            None => plain.push(character),
        }
    }
    plain
}

/// `float4` for `HIP_vector_type<float, 4>`, as a source writes it.
fn with_short_vectors(types: &str) -> String {
    let mut parts = types.split("HIP_vector_type<");
    let mut short = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        short += &part.replacen(", ", "", 1);
    }
    short
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(snake_case)
        .collect()
}

fn hash(symbol: &str) -> String {
    Fnv1a::of(symbol.as_bytes()).to_string()[..8].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(symbols: &[&str]) -> Vec<String> {
        launch_names(symbols, std::iter::empty())
    }

    #[test]
    fn a_name_says_which_instance_it_is() {
        // Each symbol is followed by what llvm-cxxfilt makes of it.
        for (symbol, expected) in [
            ("vectorAdd", "vector_add"),
            ("2d.copy", "kernel_2d_copy"),
            ("f32", "kernel_f32"),
            // void blas::scale<float, 4>(float*)
            ("_ZN4blas5scaleIfLi4EEEvPT_", "blas_scale_float_4"),
            // void pack<HIP_vector_type<double, 2u>, HIP_vector_type<float, 2u>>()
            (
                "_Z4packI15HIP_vector_typeIdLj2EES0_IfLj2EEEvv",
                "pack_double2_float2",
            ),
            // void shift<-1>()
            ("_Z5shiftILin1EEvv", "shift_minus_1"),
            // void (anonymous namespace)::fill<ns::Pixel*>()
            ("_ZN12_GLOBAL__N_14fillIPN2ns5PixelEEEvv", "fill_pixel_ptr"),
        ] {
            assert_eq!(names(&[symbol]), [expected]);
        }
    }

    #[test]
    fn names_that_would_clash_do_not_depend_on_the_order() {
        let mut symbols = ["_Z4fillPf", "_Z4fillPi", "Copy", "copy", "registry"];
        let mut forwards = names(&symbols);
        assert_eq!(forwards[..2], ["fill_float_ptr", "fill_int_ptr"]);
        assert_eq!(forwards.iter().collect::<HashSet<_>>().len(), 5);
        assert!(forwards[4].starts_with("registry_"));

        symbols.reverse();
        forwards.reverse();
        assert_eq!(names(&symbols), forwards);
    }

    #[test]
    fn long_names_are_cut_and_still_show_their_element_types() {
        let long = "A".repeat(100);
        let many = "Li128ELb1E".repeat(20);
        for (arguments, start) in [
            (format!("100{long}f"), "k_float_"),
            (format!("100{long}d"), "k_double_"),
            (
                format!("{many}6__half5Blockf6__half"),
                "k_half_block_float_",
            ),
        ] {
            let name = names(&[&format!("_Z1kI{arguments}Evv")]).remove(0);
            assert_eq!(name.strip_prefix(start).map(str::len), Some(8), "{name}");
        }
    }
}
