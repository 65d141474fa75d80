//! Which kernels a name means.

use std::collections::BTreeSet;

use registry_model::names::{
    NameIndex, PhaseSearch, Role, Symbol, changed_parameters, function_name, is_phase_named,
    qualified_name, successors,
};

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

/// The phases of `kernel` among these functions, as clang mangles them.
fn phases(kernel: &str, required: &[&str], optional: &[&str]) -> Vec<&'static str> {
    let symbols = BTreeSet::from([
        "_Z4minePfm",                 // mine(float*, size_t)
        "_Z9mine_prepPKfm",           // mine_prep(const float*, size_t)
        "_Z10mine_post1Pfm",          // mine_post1(float*, size_t)
        "_Z10mine_post1Pdm",          // mine_post1(double*, size_t)
        "mine_post2",                 // extern "C"
        "_ZN3lib4mineIfEEvPT_",       // lib::mine<float>(float*)
        "_ZN3lib4mineIiEEvPT_",       // lib::mine<int>(int*)
        "_ZN3lib9mine_prepIfEEvPKT_", // lib::mine_prep<float>(const float*)
        "_ZN3lib6detailL5clearEPv",   // static lib::detail::clear(void*)
    ]);
    let found = PhaseSearch::new(&symbols).phases_of(kernel, required, optional);
    for name in required {
        assert!(found.iter().all(|it| is_phase_named(name, kernel, it)));
    }
    Vec::from_iter(found)
}

#[test]
fn a_phase_is_named_in_cpp_and_has_its_kernels_namespaces_and_template_arguments() {
    let none: [&str; 0] = [];
    let (plain, of_float, of_int) = ("_Z4minePfm", "_ZN3lib4mineIfEEvPT_", "_ZN3lib4mineIiEEvPT_");
    assert_eq!(phases(plain, &["{}_prep"], &[]), ["_Z9mine_prepPKfm"]);
    assert_eq!(
        phases(plain, &[], &["{}_post[1-8]"]),
        ["_Z10mine_post1Pfm", "mine_post2"]
    );
    assert_eq!(
        phases(of_float, &["{}_prep"], &[]),
        ["_ZN3lib9mine_prepIfEEvPKT_"]
    );
    assert_eq!(phases(of_int, &["{}_prep"], &[]), none);
    assert_eq!(phases(of_int, &[], &["{}"]), none);
    for name in ["clear", "detail::clear", "lib::detail::clear"] {
        assert_eq!(phases(of_int, &[name], &[]), ["_ZN3lib6detailL5clearEPv"]);
    }
    assert_eq!(phases(of_int, &["lib::clear"], &[]), none);
}

#[test]
fn a_kernel_whose_symbol_is_gone_lives_on_in_the_one_new_kernel_of_its_name() {
    // `f` of (float*), (float*, int), (double*), and then of each platform's (size_t).
    let [floats, wider, doubles, in_dll, in_so] = ["_Z1fPf", "_Z1fPfi", "_Z1fPd", "_Z1fy", "_Z1fm"];
    let [of_int, of_float, nested] = ["_Z1fIiEvv", "_Z1fIfEvv", "_ZN1n1fEPf"];
    let followed = |old: &[&'static str], new: &[&'static str]| {
        Vec::from_iter(successors(old.iter().copied(), new.iter().copied()))
    };
    assert_eq!(
        followed(&[floats, doubles], &[wider, doubles]),
        [(floats, wider)]
    );
    assert_eq!(followed(&["f"], &[floats]), [("f", floats)]);
    assert_eq!(
        followed(&[floats, in_dll], &[wider, in_so]),
        [(floats, wider), (in_dll, in_so)]
    );
    assert_eq!(followed(&[floats], &[wider, doubles]), []);
    assert_eq!(followed(&[floats, of_int], &[nested, of_float]), []);

    assert_eq!(changed_parameters(in_dll, in_so), None);
    assert_eq!(
        changed_parameters(floats, wider).unwrap(),
        ["(float*)", "(float*, int)"]
    );
}
