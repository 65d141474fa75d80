//! Which kernels a name means.

use registry_model::names::{NameIndex, Role, Symbol, function_name, qualified_name};

/// Each symbol has a letter, and what llvm-cxxfilt makes of it.
const KERNELS: [(char, &str, Option<&str>); 8] = [
    ('a', "scale", None),
    ('b', "_Z5scalePf", Some("scale(float*)")),
    ('c', "_Z5scalePfi", Some("scale(float*, int)")),
    ('d', "_Z5scaleIiEvv", Some("void scale<int>()")),
    (
        'e',
        "_ZN4blas5scaleIfEEv6Params",
        Some("void blas::scale<float>(Params)"),
    ),
    (
        'f',
        "_ZN4blas12_GLOBAL__N_14fillEv",
        Some("blas::(anonymous namespace)::fill()"),
    ),
    ('g', "_Z4copyPA4_i", Some("copy(int (*) [4])")),
    (
        'h',
        "_Z4sortIiEN2ns2IfIT_E4typeEv",
        Some("ns::If<int>::type sort<int>()"),
    ),
];

fn meant(role: Role, name: &str, among: &str) -> String {
    let index = NameIndex::of(role, &[name]);
    let kernels = KERNELS.iter().filter(|it| among.contains(it.0));
    let symbols = kernels.clone().map(|&(_, text, cpp_name)| Symbol {
        text,
        cpp_name: cpp_name.map(Into::into),
    });
    for symbol in symbols.clone() {
        assert_eq!(index.demangle_and_fit(symbol.text), index.fits(&symbol));
    }
    let selected = index.select(symbols);
    let chosen = kernels.filter(|it| selected.contains_key(it.1));
    chosen.map(|it| it.0).collect()
}

#[test]
fn every_spelling_serves_in_every_role() {
    for (name, expected) in [
        ("_ZN4blas5scaleIfEEv6Params", "e"),
        ("void blas::scale<float>(Params)", "e"),
        ("blas::scale<float>", "e"),
        ("blas::scale", "e"),
        ("scale< float >", "e"),
        ("scale", "e"),
        ("fill", "f"),
        ("blas::fill", "f"),
        ("(anonymous namespace)::fill()", "f"),
        ("copy(int (*) [4])", "g"),
        ("sort<int>", "h"),
        ("cale", ""),
        ("scale<double>", ""),
        ("other::scale", ""),
        ("Params", ""),
    ] {
        for role in [Role::Kernel, Role::Family, Role::Selection] {
            assert_eq!(meant(role, name, "efgh"), expected, "{name} {role:?}");
        }
    }
}

#[test]
fn the_closest_fit_wins() {
    for (name, among, kernel, family, selection) in [
        ("scale", "abcde", "a", "a", "abcd"),
        ("scale", "bcde", "bc", "bc", "bcd"),
        ("scale", "de", "de", "de", "d"),
        ("scale(float*)", "abcde", "b", "bc", "bc"),
        ("sc*", "abcde", "", "a", "abcd"),
        ("sc*", "ef", "", "e", "e"),
        ("_Z5*", "abcde", "", "bcd", "bcd"),
        ("blas::*", "abcdef", "", "ef", "ef"),
        ("*f*", "bef", "", "bef", "ef"),
        ("*P*", "be", "", "be", "be"),
        ("*[Py]*", "beg", "", "beg", "g"),
    ] {
        let found = [Role::Kernel, Role::Family, Role::Selection].map(|it| meant(it, name, among));
        assert_eq!(found, [kernel, family, selection], "{name} among {among}");
    }
}

#[test]
fn the_function_is_neither_its_result_nor_an_argument() {
    assert_eq!(qualified_name(KERNELS[7].1).unwrap(), "sort<int>");
    let signature = "(anonymous namespace)::f<(anonymous namespace)::T>(int)";
    assert_eq!(function_name(signature), "f");
}
